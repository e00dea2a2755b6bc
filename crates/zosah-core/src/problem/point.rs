//! Points, kept as a shared base and a few changed coordinates.

use std::sync::Arc;

/// A place at which to evaluate the objective.
///
/// The probes of one step share their base, so a batch of n probes need not take n² numbers.
#[derive(Clone, Debug)]
pub struct Point {
    base: Arc<Base>,
    changes: Box<[(usize, f64)]>,
}

#[derive(Debug)]
struct Base {
    coordinates: Vec<f64>,
    key: PointKey,
}

impl Point {
    /// A point that is its own base.
    pub fn new(coordinates: Vec<f64>) -> Self {
        let terms = coordinates.iter().enumerate().map(|(index, &value)| key_term(index, value));
        let key = PointKey(terms.fold(0, u128::wrapping_add));
        Self { base: Arc::new(Base { coordinates, key }), changes: Box::default() }
    }

    /// This point's *base*, with each `(index, value)` put in. No index may come twice.
    ///
    /// # Panics
    ///
    /// If an index is past the last coordinate.
    pub fn base_with(&self, changes: impl IntoIterator<Item = (usize, f64)>) -> Self {
        let changes = changes.into_iter().filter(|&(index, value)| self.base()[index] != value);
        Self { base: Arc::clone(&self.base), changes: changes.collect() }
    }

    /// The number of variables.
    pub fn dimension(&self) -> usize {
        self.base().len()
    }

    /// The coordinates before the changes.
    pub fn base(&self) -> &[f64] {
        &self.base.coordinates
    }

    /// The `(index, value)` of each coordinate that differs from the base.
    pub fn changes(&self) -> &[(usize, f64)] {
        &self.changes
    }

    /// The key of the base alone.
    pub fn base_key(&self) -> PointKey {
        self.base.key
    }

    /// The same for equal coordinates, however they are split into base and changes.
    #[inline]
    pub fn key(&self) -> PointKey {
        if self.changes.is_empty() { self.base.key } else { self.changed_key() }
    }

    fn changed_key(&self) -> PointKey {
        PointKey(self.changes.iter().fold(self.base.key.0, |key, &(index, value)| {
            key.wrapping_sub(key_term(index, self.base()[index]))
                .wrapping_add(key_term(index, value))
        }))
    }

    /// All coordinates. An [`Expander`] is cheaper for many points on one base.
    pub fn to_vec(&self) -> Vec<f64> {
        let mut coordinates = self.base().to_vec();
        self.apply_changes(&mut coordinates);
        coordinates
    }

    fn apply_changes(&self, coordinates: &mut [f64]) {
        for &(index, value) in &self.changes {
            coordinates[index] = value;
        }
    }
}

impl PartialEq for Point {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

/// A 128-bit digest that stands for a point. Among 10⁹ points, two share one with odds of 10⁻²⁰.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PointKey(u128);

/// A key is the sum of these terms, so a change of one coordinate costs two of them.
fn key_term(index: usize, value: f64) -> u128 {
    fn fold(a: u64, b: u64) -> u64 {
        let product = u128::from(a) * u128::from(b);
        (product >> 64) as u64 ^ product as u64
    }
    // Adding zero turns −0 into +0.
    let bits = (value + 0.0).to_bits();
    let place = (index as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let low = fold(
        fold(bits ^ 0xa076_1d64_78bd_642f, 0xe703_7ed1_a0b4_28db) ^ place,
        0x8ebc_6af0_9c88_c6e3,
    );
    let high = fold(
        fold(bits ^ 0x5899_65cc_7537_4cc3, 0xbf58_476d_1ce4_e5b9) ^ place,
        0x94d0_49bb_1331_11eb,
    );
    u128::from(high) << 64 | u128::from(low)
}

/// A worker's buffer. It copies a base once, then touches only the coordinates that change.
#[derive(Debug, Default)]
pub struct Expander {
    coordinates: Vec<f64>,
    held: Option<Point>,
}

impl Expander {
    /// All coordinates of `point`.
    pub fn expand<'a>(&'a mut self, point: &'a Point) -> &'a [f64] {
        if point.changes.is_empty() {
            return point.base();
        }
        match self.held.replace(point.clone()) {
            Some(held) if Arc::ptr_eq(&held.base, &point.base) => {
                for &(index, _) in held.changes() {
                    self.coordinates[index] = held.base()[index];
                }
            }
            _ => point.base().clone_into(&mut self.coordinates),
        }
        point.apply_changes(&mut self.coordinates);
        &self.coordinates
    }
}

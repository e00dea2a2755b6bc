//! Offsets from a centre, and the probes that are made of them.

use super::domain::Space;
use crate::{Point, Vector};

/// An offset in the search space.
#[derive(Clone, Debug)]
pub enum Offset {
    /// A change of one variable. Its probes stay sparse all the way to the worker.
    Axis(usize, f64),
    Dense(Vector),
}

impl Offset {
    pub fn scaled(mut self, factor: f64) -> Self {
        match &mut self {
            Self::Axis(_, length) => *length *= factor,
            Self::Dense(vector) => *vector *= factor,
        }
        self
    }

    /// Each variable that it may change, and by how much.
    pub fn components(&self) -> impl Iterator<Item = (usize, f64)> {
        let (first, values) = match self {
            Self::Axis(i, length) => (*i, std::slice::from_ref(length)),
            Self::Dense(vector) => (0, vector.as_slice()),
        };
        (first..).zip(values.iter().copied())
    }

    pub fn add_to(&self, x: &mut Vector, times: f64) {
        match self {
            Self::Axis(i, length) => x[*i] += times * length,
            Self::Dense(vector) => x.axpy(times, vector, 1.0),
        }
    }

    /// The same as a vector of this `length`.
    pub fn to_vector(&self, length: usize) -> Vector {
        let mut vector = Vector::zeros(length);
        self.add_to(&mut vector, 1.0);
        vector
    }

    pub fn dot(&self, other: &Vector) -> f64 {
        match self {
            Self::Axis(i, length) => length * other[*i],
            Self::Dense(vector) => vector.dot(other),
        }
    }

    /// The variable that it changes, if it changes just one.
    pub fn only_variable(&self) -> Option<usize> {
        let mut changed = self.components().filter(|&(_, part)| part != 0.0);
        changed.next().filter(|_| changed.next().is_none()).map(|(i, _)| i)
    }

    /// The multiple of it, on the side of `sign`, at which it meets a bound from `x`.
    pub fn room(&self, space: &Space, x: &Vector, sign: f64) -> f64 {
        let changed = self.components().filter(|&(_, part)| part != 0.0);
        let rooms = changed.map(|(i, part)| space.room(i, x[i], sign * part) / part.abs());
        rooms.fold(f64::INFINITY, f64::min)
    }

    /// Its largest component, as a share of that variable's size.
    pub fn share_of(&self, sizes: &Vector) -> f64 {
        match self {
            Self::Axis(i, length) => length.abs() / sizes[*i],
            Self::Dense(vector) => largest_ratio(vector.as_slice(), sizes.as_slice()),
        }
    }
}

/// max |a / b|, in four lanes: a stencil takes n of these, and a plain fold does not vectorise.
fn largest_ratio(a: &[f64], b: &[f64]) -> f64 {
    let mut lanes = [0.0; 4];
    let mut take = |a: &[f64], b: &[f64]| {
        for (largest, (a, b)) in lanes.iter_mut().zip(a.iter().zip(b)) {
            let ratio = (a / b).abs();
            *largest = if ratio > *largest { ratio } else { *largest };
        }
    };
    let ((a_fours, a_rest), (b_fours, b_rest)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    a_fours.iter().zip(b_fours).for_each(|(a, b)| take(a, b));
    take(a_rest, b_rest);
    lanes.into_iter().fold(0.0, f64::max)
}

/// A sum of multiples of offsets. No two of its axis offsets change the same variable.
pub type Terms<'a> = [(&'a Offset, f64)];

/// A point around which probes are taken.
#[derive(Clone)]
pub struct Centre {
    pub x: Vector,
    pub point: Point,
}

impl Centre {
    pub fn new(space: &Space, x: Vector) -> Self {
        Self { point: space.point(&x), x }
    }

    pub fn probe(&self, space: &Space, terms: &Terms) -> Point {
        if terms.iter().all(|(offset, _)| matches!(offset, Offset::Axis(..))) {
            let changes = terms.iter().flat_map(|&(offset, times)| {
                offset.components().map(move |(i, change)| (i, self.x[i] + times * change))
            });
            return space.point_beside(&self.point, changes);
        }
        space.point(&self.moved(terms))
    }

    pub fn moved(&self, terms: &Terms) -> Vector {
        let mut x = self.x.clone();
        for (offset, times) in terms {
            offset.add_to(&mut x, *times);
        }
        x
    }
}

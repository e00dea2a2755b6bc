//! Finite differences along each ray and across each pair of rays, in multiples of the rays' h.

use std::collections::HashMap;

/// How far the probes that have a value lie above the centre.
pub struct Differences {
    /// For each ray, up to two (offset, rise).
    along: Vec<[Option<(f64, f64)>; 2]>,
    across: HashMap<(usize, usize), (f64, f64)>,
}

impl Differences {
    pub fn new(rays: usize) -> Self {
        Self { along: vec![[None; 2]; rays], across: HashMap::new() }
    }

    /// Records the `rise` of f at `offset` times one ray, or times the sum of two.
    pub fn record(&mut self, ray: usize, across: Option<usize>, offset: f64, rise: f64) {
        if let Some(other) = across {
            self.across.insert(ordered(ray, other), (offset, rise));
        } else if let Some(free) = self.along[ray].iter_mut().find(|slot| slot.is_none()) {
            *free = Some((offset, rise));
        }
    }

    /// The slope along a ray: a central difference, or a forward one less the `expected` second
    /// difference's share of it.
    pub fn slope(&self, ray: usize, expected: f64) -> Option<f64> {
        let (offset, rise) = self.along[ray][0]?;
        // A probe that changes nothing at all shows no curvature to correct for.
        let second = self.second(ray).unwrap_or(if rise == 0.0 { 0.0 } else { expected });
        Some(rise / offset - second * offset / 2.0)
    }

    /// f(x + d) − 2f(x) + f(x − d), or its like for uneven offsets.
    pub fn second(&self, ray: usize) -> Option<f64> {
        let [Some((a, rise_a)), Some((b, rise_b))] = self.along[ray] else { return None };
        Some(2.0 * (rise_a / a - rise_b / b) / (a - b))
    }

    /// f(x + a + b) − f(x + a) − f(x + b) + f(x).
    pub fn mixed(&self, a: usize, b: usize) -> Option<f64> {
        let (offset, rise) = self.across.get(&ordered(a, b))?;
        Some((rise - self.rise_at(a, *offset)? - self.rise_at(b, *offset)?) / (offset * offset))
    }

    fn rise_at(&self, ray: usize, offset: f64) -> Option<f64> {
        match self.along[ray][0]? {
            (probed, rise) if probed == offset => Some(rise),
            _ => Some(offset * (self.slope(ray, 0.0)? + offset * self.second(ray)? / 2.0)),
        }
    }
}

fn ordered(a: usize, b: usize) -> (usize, usize) {
    (a.min(b), a.max(b))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quadratic_is_recovered_from_any_offsets() {
        let f = |a: f64, b: f64| 3.0 * a - b + 2.5 * a * a + 0.7 * a * b + 0.5 * b * b;
        for [first, second, across] in [[1.0, -1.0, 1.0], [1.0, 2.0, 1.0], [-0.9, 0.81, 0.9]] {
            let mut differences = Differences::new(2);
            differences.record(0, None, first, f(first, 0.0));
            assert!((differences.slope(0, 5.0).unwrap() - 3.0).abs() < 1e-12);
            assert_eq!(differences.slope(1, 1.0), None);

            differences.record(0, None, second, f(second, 0.0));
            [first, second].into_iter().for_each(|t| differences.record(1, None, t, f(0.0, t)));
            differences.record(1, Some(0), across, f(across, across));
            let found =
                [differences.slope(1, 99.0), differences.second(0), differences.mixed(0, 1)];
            for (found, right) in found.into_iter().zip([-1.0, 5.0, 0.7]) {
                assert!((found.unwrap() - right).abs() < 1e-12);
            }
        }
    }
}

//! What the probes say along each ray and across each pair of rays, in multiples of the rays' reach.

use std::collections::HashMap;

use super::Survey;

/// How far the probes that have a value lie above the centre.
pub struct Rises {
    /// For each ray, up to two (offset, rise).
    along: Vec<[Option<(f64, f64)>; 2]>,
    across: HashMap<(usize, usize), (f64, f64)>,
}

impl Rises {
    pub fn new(survey: &Survey, f: f64, values: &[f64]) -> Self {
        let mut rises = Self { along: vec![[None; 2]; survey.rays.len()], across: HashMap::new() };
        for (probe, value) in
            survey.probes.iter().zip(values).filter(|(_, value)| value.is_finite())
        {
            let sample = (probe.times, value - f);
            if let Some(other) = probe.across {
                rises.across.insert(ordered(probe.ray, other), sample);
            } else if let Some(free) = rises.along[probe.ray].iter_mut().find(|slot| slot.is_none())
            {
                *free = Some(sample);
            }
        }
        rises
    }

    /// The slope along a ray. With one probe, the `expected` second difference stands in for another.
    pub fn slope(&self, ray: usize, expected: f64) -> Option<f64> {
        let (offset, rise) = self.along[ray][0]?;
        // A probe that changes nothing at all shows no curvature to correct for.
        let second =
            self.second_difference(ray).unwrap_or(if rise == 0.0 { 0.0 } else { expected });
        Some(rise / offset - second * offset / 2.0)
    }

    pub fn second_difference(&self, ray: usize) -> Option<f64> {
        let [Some((a, rise_a)), Some((b, rise_b))] = self.along[ray] else { return None };
        Some(2.0 * (rise_a / a - rise_b / b) / (a - b))
    }

    pub fn mixed_difference(&self, a: usize, b: usize) -> Option<f64> {
        let (offset, rise) = self.across.get(&ordered(a, b))?;
        Some((rise - self.rise_at(a, *offset)? - self.rise_at(b, *offset)?) / (offset * offset))
    }

    fn rise_at(&self, ray: usize, offset: f64) -> Option<f64> {
        match self.along[ray][0]? {
            (probed, rise) if probed == offset => Some(rise),
            _ => {
                Some(offset * (self.slope(ray, 0.0)? + offset * self.second_difference(ray)? / 2.0))
            }
        }
    }
}

fn ordered(a: usize, b: usize) -> (usize, usize) {
    (a.min(b), a.max(b))
}

//! The values of one output, counted in equal bins.

use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize, Deserialize)]
pub struct Histogram {
    /// The least value and the greatest.
    pub ends: [f64; 2],
    /// Where the first bin begins, and how wide each is.
    pub origin: f64,
    pub width: f64,
    /// In each bin, how many values there are, and how many of them lie beyond a limit.
    pub bins: Vec<[usize; 2]>,
}

impl Histogram {
    /// `None` if there is no value.
    pub fn new(values: &[f64], [lower, upper]: [Option<f64>; 2]) -> Option<Self> {
        let least = values.iter().copied().reduce(f64::min)?;
        let greatest = values.iter().copied().fold(least, f64::max);
        let count = (3 * values.len().isqrt() / 2).clamp(4, 40);
        let width = greatest / count as f64 - least / count as f64;
        // Bins meet at a limit, so that none has values from both of its sides.
        let edge = lower.into_iter().chain(upper).find(|&end| least < end && end < greatest);
        let origin = edge.map_or(least, |edge| edge - width * ((edge - least) / width).ceil());
        let mut bins = vec![[0; 2]; count + usize::from(edge.is_some())];
        for &value in values {
            let place = (((value - origin) / width) as usize).min(bins.len() - 1);
            let is_beyond =
                lower.is_some_and(|end| value < end) || upper.is_some_and(|end| value > end);
            let [all, beyond] = &mut bins[place];
            (*all, *beyond) = (*all + 1, *beyond + usize::from(is_beyond));
        }
        Some(Self { ends: [least, greatest], origin, width, bins })
    }
}

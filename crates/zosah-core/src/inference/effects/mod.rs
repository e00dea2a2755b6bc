//! What each variable does to each output: over a whole sample, and near one point.

mod global;
mod local;

pub use self::{
    global::{Effect, LEAST_EXPLAINED},
    local::{Estimate, LocalEffect, local_effects},
};

/// Effects are found only if no more variables than this vary, and for so many outputs.
pub const MAX_EFFECT_VARIABLES: usize = 200;
/// See [`MAX_EFFECT_VARIABLES`].
pub const MAX_EFFECT_OUTPUTS: usize = 2_000;

/// A point, and the numbers that it gave.
type Row<'a> = (&'a [f64], &'a [f64]);

/// The rows whose numbers are all finite, and each point once.
fn distinct<'a>(x: &'a [Vec<f64>], outputs: &'a [Vec<f64>]) -> impl Iterator<Item = Row<'a>> {
    let mut seen = std::collections::HashSet::new();
    x.iter().zip(outputs).map(|(x, y)| (&x[..], &y[..])).filter(move |(x, y)| {
        x.iter().chain(*y).all(|number| number.is_finite())
            && seen.insert(crate::Point::new(x.to_vec()).key())
    })
}

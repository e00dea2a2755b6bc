//! Draws from the posterior of a fit.

use statrs::statistics::Statistics;

use crate::linalg::order::{quantile, sorted};
use crate::{Point, Uncertainty};

/// The most draws, and the most draws times variables.
pub const MAX_DRAWS: usize = 100_000;
/// See [`MAX_DRAWS`].
pub const MAX_DRAWN_NUMBERS: usize = 100_000_000;

/// Points that are each as likely as the data and the priors make them.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Posterior {
    /// As many as were asked for, even if the run was cut short. With predictions, each is simulated where it ends.
    pub draws: Vec<Draw>,
    /// With predictions, 20 or more draws of the prior, which say what was known before the data.
    pub prior: Vec<Draw>,
    /// Whether the draws have come to their end, and real runs have shown that they fit the data.
    pub is_sound: bool,
    /// The median misfit of those runs, or NaN.
    pub misfit: f64,
}

/// One of them. What is not its place is there only if it was simulated, and did not fail.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Draw {
    /// Where it lies. A variable that would cross a bound is on it.
    pub x: Point,
    /// The part of χ² that comes from the data.
    pub misfit: Option<f64>,
    /// The weighted residuals.
    pub residuals: Vec<f64>,
    /// The predicted numbers.
    pub predictions: Vec<f64>,
}

impl Posterior {
    /// The 5%, 50% and 95% points of each prediction, among those of the `draws` that have any.
    pub fn quantiles(draws: &[Draw]) -> Vec<[f64; 3]> {
        let of = |values: Vec<f64>| [0.05, 0.5, 0.95].map(|share| quantile(&values, share));
        sorted_predictions(draws).map(of).collect()
    }

    /// A row of `count` predictions for each of the `draws`, with NaN where it has none.
    pub fn prediction_rows(draws: &[Draw], count: usize) -> Vec<f64> {
        let entry = |draw: &Draw, k: usize| draw.predictions.get(k).copied().unwrap_or(f64::NAN);
        draws.iter().flat_map(|draw| (0..count).map(move |k| entry(draw, k))).collect()
    }

    /// Gives what is `known` at the result `x` of a fit in the prior's modes the errors that the draws show, if they
    /// are sound. Only they have the modes that the search has never tried.
    pub fn correct(&self, known: &mut Uncertainty, x: &Point) {
        if !self.is_sound || known.modes.is_none() {
            return;
        }
        let deviations = sorted_predictions(&self.draws).map(Statistics::std_dev);
        for (error, deviation) in known.prediction_errors.iter_mut().zip(deviations) {
            *error = deviation.is_finite().then_some(deviation);
        }
        // By chance, the logarithm of a deviation is off by no more than this in any of the variables.
        let extreme = 1.5 + (2.0 * (x.dimension() as f64).ln()).sqrt();
        let doubt = extreme / (2.0 * self.draws.len() as f64).sqrt();
        for (i, (error, centre)) in known.standard_errors.iter_mut().zip(x.to_vec()).enumerate() {
            let values = self.draws.iter().map(|draw| draw.x.base()[i]);
            let drawn = match known.logarithmic[i] {
                true => values.map(f64::ln).std_dev() * centre,
                false => values.std_dev(),
            };
            *error = error
                .map(|linear| if (drawn / linear).ln().abs() > doubt { drawn } else { linear });
        }
    }
}

fn sorted_predictions(draws: &[Draw]) -> impl Iterator<Item = Vec<f64>> {
    let count = draws.iter().map(|draw| draw.predictions.len()).max().unwrap_or(0);
    (0..count).map(|k| sorted(draws.iter().filter_map(|draw| draw.predictions.get(k).copied())))
}

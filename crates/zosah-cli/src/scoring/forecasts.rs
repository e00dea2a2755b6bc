//! What the draws of a fit say of its predictions, before the data and after them.

use serde::{Deserialize, Serialize};
use zosah::{Draw, Posterior, Report};

use super::{Estimate, Scoring, findings::elements};
use crate::text::{counted, number::rounded};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Forecasts {
    /// How many draws there are, how many of them have been simulated, and how many of the prior.
    pub draws: usize,
    pub simulated: usize,
    pub of_prior: usize,
    /// Whether the draws fit the data.
    pub is_sound: bool,
    pub all: Vec<Forecast>,
}

/// The 5%, 50% and 95% points of one number of an output.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Forecast {
    pub name: String,
    pub before: Option<[f64; 3]>,
    pub after: Option<[f64; 3]>,
}

impl Forecasts {
    pub fn new(report: &Report, scoring: &Scoring) -> Option<Self> {
        let Posterior { draws, prior, is_sound, .. } = report.posterior.as_ref()?;
        let [before, after] = [prior, draws].map(|draws| Posterior::quantiles(draws));
        let forecast = |(at, (name, _))| {
            let [before, after] = [&before, &after].map(|all: &Vec<[f64; 3]>| {
                all.get(at).copied().filter(|own: &[f64; 3]| own.iter().all(|q| q.is_finite()))
            });
            Forecast { name, before, after }
        };
        let simulated = |draws: &[Draw]| draws.iter().filter(|draw| draw.misfit.is_some()).count();
        let numbers = scoring.predicted(&report.outputs).flat_map(elements);
        Some(Self {
            draws: draws.len(),
            simulated: simulated(draws),
            of_prior: simulated(prior),
            is_sound: *is_sound,
            all: numbers.enumerate().map(forecast).collect(),
        })
    }

    /// Whether any draw has given one.
    pub fn are_known(&self) -> bool {
        self.all.iter().any(|own| own.before.or(own.after).is_some())
    }

    /// Where the draws are, and whether they can be trusted.
    pub fn sentences(&self) -> String {
        let doubt = match self.is_sound {
            true => "",
            false => " They have not been shown to fit the data, so do not rely on them.",
        };
        let (draws, simulated) = (counted(self.draws, "draw"), self.simulated);
        format!("samples.csv has {draws} from the posterior, {simulated} of them simulated.{doubt}")
    }
}

impl Forecast {
    /// Before and after, each as `6.03 (5.91 to 6.15)`.
    pub fn shown(&self) -> [String; 2] {
        let show = |[low, value, high]: [f64; 3]| {
            if low == high {
                return rounded(value, 7);
            }
            let error = Some((high - low) / 2.0);
            let own = Estimate {
                name: String::new(),
                value,
                error,
                is_logarithmic: false,
                interval: None,
            };
            format!("{} ({})", own.rounded(value), own.range([low, high]))
        };
        [self.before, self.after].map(|own| own.map_or("unknown".to_owned(), show))
    }
}

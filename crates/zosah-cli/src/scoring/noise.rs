//! Priors, and the noise levels that are estimated with the parameters.

use std::{
    collections::{HashMap, HashSet},
    f64::consts::TAU,
    fmt,
};

use serde::{Deserialize, Serialize};
use zosah::{Fitting, Goal, NoiseGroup};

use super::{Fit, Outputs, Scoring, Series};
use crate::text::{listed, number::rounded};

/// The level that all tables without a `sigma` share.
pub const SHARED_LEVEL: &str = "residuals";

/// A [`zosah::Prior`], as the run folder holds it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Prior {
    Normal { mean: f64, sigma: f64 },
    LogNormal { median: f64, sigma: f64 },
}

impl From<Prior> for zosah::Prior {
    fn from(prior: Prior) -> Self {
        match prior {
            Prior::Normal { mean, sigma } => Self::Normal { mean, sigma },
            Prior::LogNormal { median, sigma } => Self::LogNormal { median, sigma },
        }
    }
}

impl fmt::Display for Prior {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Normal { mean, sigma } => {
                write!(f, "prior {} ± {}", rounded(mean, 6), rounded(sigma, 6))
            }
            Self::LogNormal { median, sigma } => {
                write!(
                    f,
                    "prior {} within a factor of {}",
                    rounded(median, 6),
                    rounded(sigma.exp(), 6)
                )
            }
        }
    }
}

/// What the likelihood says of a point.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Likelihood {
    /// χ² at these levels, and with priors the part of it that comes from the data.
    pub chi_square: f64,
    pub misfit: Option<f64>,
    /// That of the measurements in their own units.
    pub negative_logarithm: f64,
    pub noise_levels: Vec<(String, f64)>,
}

impl Likelihood {
    /// None if it has neither levels nor priors.
    pub fn sentences(&self) -> Vec<String> {
        let level = |(name, level): &(String, f64)| match &**name {
            SHARED_LEVEL => format!("{} for the tables without a `sigma`", rounded(*level, 3)),
            name => format!("{} for `{name}`", rounded(*level, 3)),
        };
        let levels = listed("Estimated noise level", self.noise_levels.iter().map(level));
        let parts = self.misfit.map(|misfit| {
            let [misfit, priors] = [misfit, self.chi_square - misfit].map(|part| rounded(part, 6));
            format!("Of χ², {misfit} is the misfit of the data, and {priors} comes from the priors")
        });
        let own = format!("The negative log-likelihood is {}", rounded(self.negative_logarithm, 7));
        let own = (levels.is_some() || parts.is_some()).then_some(own);
        [levels, parts, own].into_iter().flatten().map(|sentence| sentence + ".").collect()
    }
}

/// Measurements beside a point's simulation. Each estimated level is their `sigma`.
#[derive(Default)]
pub struct Comparison<'a> {
    pub series: Vec<Series<'a>>,
    pub likelihood: Option<Likelihood>,
}

impl Scoring {
    /// Adds those of one `[[fit]]`, which has this `number`. Its columns share no level of their own
    /// with an earlier one's of the same name.
    pub fn add_fits(&mut self, mut fits: Vec<Fit>, number: usize) {
        let taken: HashSet<_> = self.levels().filter(|&name| name != SHARED_LEVEL).collect();
        let levels =
            fits.iter_mut().flat_map(|fit| &mut fit.columns).flat_map(|own| &mut own.level);
        levels
            .filter(|name| taken.contains(&***name))
            .for_each(|name| *name += &format!(" in fit {number}"));
        self.fits.append(&mut fits);
    }

    pub fn has_levels(&self) -> bool {
        self.levels().next().is_some()
    }

    fn levels(&self) -> impl Iterator<Item = &str> {
        let columns = self.fits.iter().flat_map(|fit| &fit.columns).map(|column| &column.level);
        columns.chain(self.targets.iter().map(|target| &target.level)).flatten().map(|name| &**name)
    }

    /// What is known of the fit before any simulation.
    pub(super) fn stated_fitting(&self) -> Fitting {
        Fitting {
            priors: self.priors.iter().map(|&(at, prior)| (at, prior.into())).collect(),
            fields: self.fields.iter().filter_map(|field| field.built.clone()).collect(),
            ..self.fitting(&[])
        }
    }

    /// The loss and the noise level of each residual of these `series`.
    pub(super) fn fitting(&self, series: &[Series]) -> Fitting {
        let mut fitting = Fitting { absolute_errors: self.absolute_errors, ..Fitting::default() };
        let mut places = HashMap::new();
        for name in self.levels() {
            places.entry(name).or_insert_with(|| {
                fitting.groups.push(NoiseGroup { name: name.to_owned(), residuals: Vec::new() });
                fitting.groups.len() - 1
            });
        }
        let mut start = 0;
        for series in series {
            let range = start..start + series.rows.len();
            start = range.end;
            if let Some(name) = series.level.filter(|_| !series.is_exact()) {
                fitting.groups[places[name]].residuals.push(range.clone());
            }
            fitting.sections.push((range, series.loss));
        }
        fitting
    }

    /// Empty unless these are the outputs of a fit, and have a value.
    pub fn comparison(&self, goal: &Goal, x: &[f64], outputs: &Outputs) -> Comparison<'_> {
        let mut series = self.compare(outputs).unwrap_or_default();
        let score = goal.judge_at(x, &outputs.to_vec()).ok();
        let likelihood = score.filter(|_| self.absolute_errors).map(|score| {
            let count = score.residuals.map_or(0, |residuals| residuals.len()) as f64;
            let given = (score.value, None, (score.value + count * TAU.ln()) / 2.0, Vec::new());
            let (chi_square, misfit, bare, noise_levels) = score.likelihood.map_or(given, |own| {
                let misfit = (!self.priors.is_empty()).then_some(own.misfit);
                (own.chi_square, misfit, own.negative_log_likelihood, own.noise_levels)
            });
            let negative_logarithm = bare + series.iter().map(scale).sum::<f64>();
            Likelihood { chi_square, misfit, negative_logarithm, noise_levels }
        });
        let levels = likelihood.iter().flat_map(|likelihood| &likelihood.noise_levels);
        let levels: HashMap<_, _> = levels.map(|(name, level)| (&**name, *level)).collect();
        for series in &mut series {
            let level = series.level.and_then(|name| levels.get(name));
            level.iter().for_each(|&&level| series.sigma.fill(level));
        }
        Comparison { series, likelihood }
    }
}

/// What the change from residuals to measurements adds to the negative log-likelihood. A copied
/// column has no part in it.
fn scale(series: &Series) -> f64 {
    if series.is_exact() && series.level.is_some() {
        return -(series.rows.len() as f64) * TAU.ln() / 2.0;
    }
    let logarithms = series.measured.iter().filter(|_| series.is_logarithmic);
    series.sigma.iter().chain(logarithms).map(|value| value.ln()).sum()
}

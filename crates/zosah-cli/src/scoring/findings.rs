//! What a fit says of its parameters and of its tables, in the words that the summary and the page share.

use std::collections::BTreeSet;

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};
use zosah::{Loss, Output, Report};

use super::{Comparison, End, Estimate, Likelihood, Scoring, Series};
use crate::text::{counted, number, shortened};

/// χ² is too large if it exceeds its degrees of freedom by this many of its own deviations, √(2ν).
const UNLIKELY: f64 = 4.0;

/// The median of |r| if r is normal, and the share of χ²'s efficiency that an estimate from it has.
const MEDIAN: f64 = 0.6745;
const EFFICIENCY: f64 = 0.37;

/// How well the parameters are known. Each list goes by their order in the problem file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Findings {
    pub absolute_errors: bool,
    pub degrees_of_freedom: usize,
    pub standard_errors: Vec<Option<f64>>,
    pub covariance: Vec<Vec<Option<f64>>>,
    pub correlations: Vec<Vec<Option<f64>>>,
    /// A group of several is fixed only in combination.
    pub undetermined: Vec<Vec<usize>>,
    pub on_bound: BTreeSet<usize>,
    /// How many times their `sigma` the residuals are, if chance cannot explain it.
    pub excess: Option<f64>,
    /// The compared columns that are no measurements, as they are the same in both tables.
    pub copied_columns: Vec<String>,
    /// The parameters with their intervals, and each number of the outputs that have no target.
    #[serde(default)]
    pub parameters: Vec<Estimate>,
    #[serde(default)]
    pub predictions: Vec<Estimate>,
    /// The probability of the intervals, if there are any.
    #[serde(default)]
    pub level: Option<f64>,
    /// The same in standard errors.
    #[serde(default)]
    pub level_in_errors: f64,
    /// The standard error of each simulated value, in its `sigma`s.
    #[serde(default)]
    pub bands: Vec<f32>,
    #[serde(default)]
    pub likelihood: Option<Likelihood>,
    /// Whether the search was stopped early, and whether the fit is too curved for linear errors.
    #[serde(default)]
    pub is_rough: bool,
    #[serde(default)]
    pub is_nonlinear: bool,
    /// That of neighbouring residuals, if chance cannot explain it.
    #[serde(default)]
    pub autocorrelation: Option<f64>,
    /// How many of the prior's modes were searched, if the parameters were not.
    #[serde(default)]
    pub modes: Option<usize>,
}

impl Findings {
    /// A column such as `time`, which both tables have and no parameter moves, is compared if
    /// nothing says otherwise. Its rows are no degrees of freedom, or errors would come out too small.
    pub fn new<'a>(
        report: &Report,
        (scoring, Comparison { series, likelihood }): (&Scoring, Comparison),
        names: impl Iterator<Item = &'a str>,
    ) -> Option<Self> {
        let uncertainty = report.uncertainty.as_ref()?;
        let mut rows = uncertainty.jacobian.chunks(report.x.len());
        let is_copy = |series: &&Series| {
            let own: Vec<_> = rows.by_ref().take(series.rows.len()).collect();
            series.is_exact() && own.concat().iter().all(|&slope| slope == 0.0)
        };
        let copies: Vec<_> = series.iter().filter(is_copy).collect();
        let copied: usize = copies.iter().map(|series| series.rows.len()).sum();
        let freedom = uncertainty.degrees_of_freedom.saturating_sub(copied);
        let factor = match uncertainty.absolute_errors || copied == 0 {
            true => Some(1.0),
            false => (freedom > 0).then(|| uncertainty.degrees_of_freedom as f64 / freedom as f64),
        };
        let times = |list: &[Option<f64>], factor: Option<f64>| -> Vec<_> {
            list.iter().map(|entry| Some((*entry)? * factor?)).collect()
        };
        let errors = |list| times(list, factor.map(f64::sqrt));
        let standard_errors = errors(&uncertainty.standard_errors);
        let covariance =
            Vec::from_iter(uncertainty.covariance.iter().map(|row| times(row, factor)));
        let intervals = uncertainty.intervals.as_ref();
        let mut parameters = estimates(
            names.map(String::from).zip(report.x.iter().copied()),
            &standard_errors,
            intervals.map(|all| &*all.parameters),
        );
        for (estimate, &is_logarithmic) in parameters.iter_mut().zip(&uncertainty.logarithmic) {
            estimate.is_logarithmic = is_logarithmic && estimate.value > 0.0;
        }
        let given: Vec<_> = series.iter().filter(|series| series.level.is_none()).collect();
        let share = given.iter().map(|series| series.rows.len()).sum::<usize>() as f64
            / series.iter().map(|series| series.rows.len()).sum::<usize>() as f64;
        Some(Self {
            absolute_errors: uncertainty.absolute_errors,
            degrees_of_freedom: freedom,
            correlations: uncertainty.correlations.clone(),
            undetermined: uncertainty.undetermined.clone(),
            on_bound: uncertainty.on_bound.iter().copied().collect(),
            excess: excess(&given, share * freedom as f64).filter(|_| uncertainty.absolute_errors),
            copied_columns: BTreeSet::from_iter(copies.iter().map(|series| series.name.clone()))
                .into_iter()
                .collect(),
            predictions: estimates(
                scoring.predicted(&report.outputs).flat_map(elements),
                &errors(&uncertainty.prediction_errors),
                intervals.map(|all| &*all.predictions),
            ),
            level: intervals.map(|intervals| intervals.level),
            level_in_errors: intervals.map_or(0.0, |intervals| intervals.errors),
            bands: bands(&uncertainty.jacobian, &covariance, &series),
            modes: uncertainty.modes,
            is_rough: uncertainty.is_rough,
            is_nonlinear: uncertainty.is_nonlinear,
            autocorrelation: uncertainty.autocorrelation,
            standard_errors,
            covariance,
            parameters,
            likelihood,
        })
    }

    fn group(&self, index: usize) -> Option<&Vec<usize>> {
        self.undetermined.iter().find(|group| group.contains(&index))
    }

    pub fn is_undetermined(&self, index: usize) -> bool {
        self.group(index).is_some()
    }

    /// The bound that holds a parameter, or else its `value`. The best point may be a probe that
    /// lies a hair inside that bound.
    pub fn snapped(&self, index: usize, value: f64, [lower, upper]: [f64; 2]) -> f64 {
        match self.on_bound.contains(&index) {
            true if value - lower <= upper - value => lower,
            true => upper,
            false => value,
        }
    }

    /// The parameter at this place. Run folders of earlier releases have only its error.
    pub fn parameter(&self, index: usize, name: &str, value: f64) -> Estimate {
        let own = self.parameters.get(index);
        Estimate {
            name: name.to_owned(),
            value,
            error: self.standard_errors.get(index).copied().flatten(),
            is_logarithmic: own.is_some_and(|own| own.is_logarithmic),
            interval: own.and_then(|own| own.interval),
        }
    }

    /// A parameter's `value`, to the digits that the data support.
    pub fn value(&self, index: usize, value: f64) -> String {
        let bare = || number::rounded(value, if self.is_undetermined(index) { 3 } else { 10 });
        self.parameter(index, "", value).with_error().unwrap_or_else(bare)
    }

    /// "95% profile intervals", if there are any.
    pub fn intervals_title(&self) -> Option<String> {
        Some(format!("{}% profile intervals", number::rounded(100.0 * self.level?, 6)))
    }

    /// What the words at the ends of the intervals mean.
    pub fn legend(&self) -> Vec<&'static str> {
        let all = self.parameters.iter().chain(&self.predictions);
        // A fixed parameter has both ends on its one bound.
        let ends = all
            .flat_map(|own| own.interval)
            .filter(|[low, high]| low.value.is_none() || low.value != high.value)
            .flatten();
        let has = |test: fn(End) -> bool| ends.clone().any(test);
        let open = has(|end| end.value.is_none() && !end.is_unsure)
            .then_some("At an open end, the data set no limit.");
        let bound = has(|end| end.is_on_bound)
            .then_some("At a bound, the data would allow more than the bound does.");
        let unsure = has(|end| end.is_unsure).then_some(
            "An unsure end may lie further out: noise, failures or the budget kept it from being settled.",
        );
        [open, bound, unsure].into_iter().flatten().collect()
    }

    /// Why a parameter has no error, if the data are the reason.
    pub fn remark(&self, index: usize, names: &[&str]) -> Option<String> {
        let others = self.group(index)?.iter().filter(|&&other| other != index);
        Some(
            match Vec::from_iter(others.filter_map(|&other| names.get(other).copied())).join(", ") {
                none if none.is_empty() => "undetermined: the data do not fix it".to_owned(),
                others => {
                    format!("undetermined: fixed only in combination with {}", shortened(&others))
                }
            },
        )
    }

    /// Which kind of errors they are, and what speaks against them.
    pub fn sentences(&self) -> Vec<String> {
        let degrees = format!("{} of freedom", counted(self.degrees_of_freedom, "degree"));
        let has_range = self.parameters.iter().any(|own| own.is_logarithmic && own.error.is_some());
        let mark = if has_range { "± or a range" } else { "±" };
        let has_levels = self.likelihood.as_ref().is_some_and(|own| !own.noise_levels.is_empty());
        let kind = match self.absolute_errors {
            true if has_levels => "at the estimated noise levels",
            true => "from `sigma` as absolute errors",
            false => "scaled by the residual",
        };
        let mut sentences = vec![match self.modes.map(|count| counted(count, "mode")) {
            Some(modes) => {
                format!("{mark} is one standard error, from a search in {modes} of the prior.")
            }
            None if self.absolute_errors || self.degrees_of_freedom > 0 => {
                format!("{mark} is one standard error, {kind}; {degrees}.")
            }
            None => "There are no errors: with no degree of freedom, they need a `sigma`.".into(),
        }];
        let lacks_errors = self.predictions.iter().any(|own| own.error.is_none());
        if self.modes.is_some() && lacks_errors {
            sentences.push("Predictions get their errors from sound draws of `--samples`.".into());
        }
        if self.is_rough {
            sentences.push("These errors are rough, because the search was stopped early.".into());
        }
        if self.is_nonlinear {
            let advice = match self.level {
                Some(_) => "go by the profile intervals",
                None if self.modes.is_some() => "go by the draws of `--samples`",
                None => "add `--intervals` to the same command",
            };
            sentences.push(format!(
                "The fit is too curved for these linear errors to be trusted: {advice}."
            ));
        }
        if let Some(correlation) = self.autocorrelation {
            let effect = if correlation > 0.0 { "too small" } else { "wrong" };
            sentences.push(format!(
                "Neighbouring residuals are correlated ({correlation:.2}), so these errors are {effect}: the model lacks something, or the measurements are not independent."
            ));
        }
        if let Some(excess) = self.excess {
            sentences.push(format!(
                "The model misses the measurements by {} times their `sigma`, so these errors are too small.",
                number::rounded(excess, 2)
            ));
        }
        sentences.extend(self.copied_columns.iter().map(|name| {
            format!("`{name}` is the same in both tables, and does not count as measurements.")
        }));
        sentences
    }
}

fn estimates(
    values: impl Iterator<Item = (String, f64)>,
    errors: &[Option<f64>],
    intervals: Option<&[[zosah::End; 2]]>,
) -> Vec<Estimate> {
    let estimate = |(at, (name, value))| Estimate {
        name,
        value,
        error: errors.get(at).copied().flatten(),
        is_logarithmic: false,
        interval: intervals.and_then(|all| all.get(at)).map(|ends: &[_; 2]| ends.map(End::from)),
    };
    values.enumerate().map(estimate).collect()
}

/// Each number of an output, with its name.
pub(super) fn elements((name, output): &(String, Output)) -> impl Iterator<Item = (String, f64)> {
    (1..).zip(output.numbers().unwrap_or_default()).map(move |(number, &value)| match output {
        Output::Number(_) => (name.clone(), value),
        _ => (format!("{name}[{number}]"), value),
    })
}

/// The root of the diagonal of J C Jᵀ. A parameter that has no variance counts as held.
fn bands(jacobian: &[f64], covariance: &[Vec<Option<f64>>], series: &[Series]) -> Vec<f32> {
    let size = covariance.len();
    if jacobian.is_empty() || covariance.iter().flatten().all(Option::is_none) {
        return Vec::new();
    }
    let slopes = DMatrix::from_column_slice(size, jacobian.len() / size, jacobian);
    let spread = DMatrix::from_fn(size, size, |i, j| covariance[i][j].unwrap_or(0.0)) * &slopes;
    let errors =
        slopes.column_iter().zip(spread.column_iter()).map(|(a, b)| a.dot(&b).max(0.0).sqrt());
    // The Jacobian is that of residuals which no estimated level has divided.
    let levels = series
        .iter()
        .flat_map(|own| own.sigma.iter().map(|&sigma| own.level.map_or(1.0, |_| sigma)));
    errors.zip(levels).map(|(error, level)| ((error / level) as f32).min(f32::MAX)).collect()
}

/// A robust loss is there to ignore outliers, so with one the median residual is judged.
fn excess(series: &[&Series], freedom: f64) -> Option<f64> {
    let mut sizes: Vec<_> = series.iter().flat_map(|own| own.residuals()).map(f64::abs).collect();
    let middle = sizes.len() / 2;
    let (variance, worth) = if series.iter().all(|series| series.loss == Loss::default()) {
        (sizes.iter().map(|size| size * size).sum::<f64>() / freedom, freedom)
    } else {
        let median = *sizes.select_nth_unstable_by(middle, f64::total_cmp).1;
        ((median / MEDIAN).powi(2), EFFICIENCY * freedom)
    };
    (freedom > 0.0 && variance > 1.0 + UNLIKELY * (2.0 / worth).sqrt()).then(|| variance.sqrt())
}

/// What one `[[fit]]`, or one output with a target, adds to the sum.
pub struct Share {
    pub title: String,
    pub count: usize,
    pub sum: f64,
    pub percent: f64,
}

pub fn shares(series: &[Series]) -> Vec<Share> {
    let total: f64 = series.iter().map(Series::sum).sum();
    let share = |part: &[Series]| {
        let (first, sum) = (&part[0], part.iter().map(Series::sum).sum::<f64>());
        let names: Vec<_> = part.iter().map(|series| &*series.name).collect();
        Share {
            title: match first.lines {
                [] => first.label(first.source),
                _ => format!("{} ({})", first.label(first.source), shortened(&names.join(", "))),
            },
            count: part.iter().map(|series| series.rows.len()).sum(),
            percent: if total > 0.0 { 100.0 * sum / total } else { 0.0 },
            sum,
        }
    };
    series.chunk_by(|a, b| a.part == b.part).map(share).collect()
}

//! What a fit says of its parameters and of its tables, in the words that the summary and the page share.

use serde::{Deserialize, Serialize};
use zosah::{Loss, Uncertainty};

use super::series::Series;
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
    pub on_bound: Vec<usize>,
    /// How many times their `sigma` the residuals are, if chance cannot explain it.
    pub excess: Option<f64>,
    /// The compared columns that are no measurements, as they are the same in both tables.
    pub copied_columns: Vec<String>,
}

impl Findings {
    /// A column such as `time`, which both tables have and no parameter moves, is compared if
    /// nothing says otherwise. Its rows are no degrees of freedom, or errors would come out too small.
    pub fn new(uncertainty: &Uncertainty, series: &[Series]) -> Self {
        let mut rows = uncertainty.jacobian.chunks(uncertainty.standard_errors.len());
        let is_copy = |series: &&Series| {
            let own: Vec<_> = rows.by_ref().take(series.rows.len()).collect();
            !series.lines.is_empty()
                && series.residuals().all(|residual| residual == 0.0)
                && own.concat().iter().all(|&slope| slope == 0.0)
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
        Self {
            absolute_errors: uncertainty.absolute_errors,
            degrees_of_freedom: freedom,
            standard_errors: times(&uncertainty.standard_errors, factor.map(f64::sqrt)),
            covariance: uncertainty.covariance.iter().map(|row| times(row, factor)).collect(),
            correlations: uncertainty.correlations.clone(),
            undetermined: uncertainty.undetermined.clone(),
            on_bound: uncertainty.on_bound.clone(),
            excess: excess(series, freedom).filter(|_| uncertainty.absolute_errors),
            copied_columns: copies.iter().map(|series| series.name.clone()).collect(),
        }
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

    /// A parameter's `value`, to the digits that the data support.
    pub fn value(&self, index: usize, value: f64) -> String {
        match self.standard_errors.get(index).copied().flatten() {
            Some(error) => with_error(value, error),
            None => number::rounded(value, if self.is_undetermined(index) { 3 } else { 10 }),
        }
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
        let mut sentences = vec![match (self.absolute_errors, self.degrees_of_freedom) {
            (true, _) => {
                format!("± is one standard error, from `sigma` as absolute errors; {degrees}.")
            }
            (false, 0) => {
                "There are no errors: with no degree of freedom, they need a `sigma`.".into()
            }
            (false, _) => format!("± is one standard error, scaled by the residual; {degrees}."),
        }];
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

/// A robust loss is there to ignore outliers, so with one the median residual is judged.
fn excess(series: &[Series], freedom: usize) -> Option<f64> {
    let mut sizes: Vec<_> = series.iter().flat_map(Series::residuals).map(f64::abs).collect();
    let (middle, freedom) = (sizes.len() / 2, freedom as f64);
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
                [] => first.source.to_owned(),
                _ => format!("{} ({})", first.source, shortened(&names.join(", "))),
            },
            count: part.iter().map(|series| series.rows.len()).sum(),
            percent: if total > 0.0 { 100.0 * sum / total } else { 0.0 },
            sum,
        }
    };
    series.chunk_by(|a, b| a.part == b.part).map(share).collect()
}

/// `6.03 ± 0.12`: the error to two digits, and the value to the same place, or to twelve digits.
fn with_error(value: f64, error: f64) -> String {
    let power = |number: f64, decimals: usize| -> i32 {
        let text = format!("{number:.decimals$e}");
        text.split_once('e').and_then(|(_, power)| power.parse().ok()).unwrap_or(0)
    };
    let (size, last) = (power(value.abs().max(error), 11), power(error, 1) - 1);
    if error == 0.0 || size - last >= 12 || last.abs() > 290 {
        return format!("{} ± {}", number::rounded(value, 12), number::rounded(error, 2));
    }
    let shift = if (-3..6).contains(&size) && last <= 0 { 0 } else { size.max(last + 1) };
    let show = |number: f64| {
        let decimals = (shift - last) as usize;
        let digits = (number / 10_f64.powi(last)).round() + 0.0;
        let mantissa = format!("{:.decimals$}", digits / 10_f64.powi(shift - last));
        if shift == 0 { mantissa } else { format!("{mantissa}e{shift}") }
    };
    format!("{} ± {}", show(value), show(error))
}

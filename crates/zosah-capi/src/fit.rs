//! A fit's part of a report, as C reads it.

use zosah::{Goal, Report};

use crate::boundary::Backing;

/// How well a fit's variables are known. It is freed with its report.
#[repr(C)]
pub struct zosah_fit {
    /// The number of residuals, or 0 if no point has any.
    pub m: usize,
    /// The residuals at the report's `x`. Its `f` is the sum of their squares, or of their losses,
    /// and of the priors' terms. With noise levels, each is first divided by its level.
    pub residuals: *const f64,
    /// One for each variable. NaN if there is no finite one, if the variable is pinned or on a
    /// bound, or without `has_uncertainty`.
    pub standard_errors: *const f64,
    /// Whether the residuals were taken to have a variance of 1. If not, the errors are scaled by
    /// their scatter.
    pub absolute_errors: bool,
    /// Whether the errors of `x` were found. If not, all the fields below are null or 0.
    pub has_uncertainty: bool,
    /// n rows of n, with NaN where there is no such number. The three matrices are null for a fit
    /// in the prior's modes, and for one with cases that has over 500 variables.
    pub covariance: *const f64,
    /// The same, scaled to a diagonal of ones.
    pub correlations: *const f64,
    /// The derivative of residual `i` by variable `j` is at `i * n + j`.
    pub jacobian: *const f64,
    /// The number of residuals, less the Jacobian's rank.
    pub degrees_of_freedom: usize,
    /// How many variables the data do not fix.
    pub undetermined_count: usize,
    /// Their indices.
    pub undetermined: *const usize,
    /// A number for each of them, from 0. Those that share one are fixed only in combination.
    pub groups: *const usize,
    /// How many variables ended on a bound. The errors of the others hold with these fixed.
    pub on_bound_count: usize,
    /// Their indices.
    pub on_bound: *const usize,
}

pub(crate) fn lend(report: &Report, goal: &Goal, backing: &mut Backing) -> zosah_fit {
    let known = report.uncertainty.as_ref();
    let number = |entry: &Option<f64>| entry.unwrap_or(f64::NAN);
    let error = |index: usize| number(&known.and_then(|known| known.standard_errors[index]));
    let groups = known.iter().flat_map(|known| &known.undetermined).enumerate();
    let (groups, undetermined): (Vec<_>, Vec<_>) = groups
        .flat_map(|(group, members)| members.iter().map(move |&index| (group, index)))
        .unzip();
    let on_bound = known.map(|known| known.on_bound.clone()).unwrap_or_default();
    zosah_fit {
        m: report.residuals.len(),
        residuals: backing.array(report.residuals.clone()),
        standard_errors: backing.array((0..report.x.len()).map(error)),
        absolute_errors: goal.fitting.absolute_errors,
        has_uncertainty: known.is_some(),
        covariance: backing.array(known.iter().flat_map(|k| &k.covariance).flatten().map(number)),
        correlations: backing
            .array(known.iter().flat_map(|k| &k.correlations).flatten().map(number)),
        jacobian: backing.array(known.map(|known| known.jacobian.to_vec()).unwrap_or_default()),
        degrees_of_freedom: known.map_or(0, |known| known.degrees_of_freedom),
        undetermined_count: undetermined.len(),
        undetermined: backing.array(undetermined),
        groups: backing.array(groups),
        on_bound_count: on_bound.len(),
        on_bound: backing.array(on_bound),
    }
}

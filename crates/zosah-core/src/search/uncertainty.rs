//! How well a fit's parameters are known.

use std::sync::Arc;

use crate::{inference::Ellipsoid, model::Tangent};

/// The most ends that profile intervals may have: two for each free variable and each prediction.
pub const MAX_ENDS: usize = 400;

/// The linear estimate of a fit's errors, from the Jacobian at its solution.
///
/// Everything is in the user's units, and indexed by the user's variables, pinned ones included.
/// A variable that is pinned or on a bound is held there, so the errors of the others are conditional
/// on it. But one that has only drifted to its bound counts as free.
///
/// A fit by cases or in the prior's modes may be too large for a dense Jacobian. It then has its standard errors, but the
/// `jacobian`, the `covariance` and the `correlations` are empty.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Uncertainty {
    /// ∂rᵢ/∂xⱼ at `[i * n + j]`, for the data alone, without any loss or noise level. A pinned variable has zeros.
    pub jacobian: Arc<[f64]>,
    /// The rank of the Jacobian's columns that are not held.
    pub rank: usize,
    /// The number of residuals and priors, less the rank.
    pub degrees_of_freedom: usize,
    /// Whether the residuals were taken to have a variance of 1. If not, the covariance is scaled by
    /// the sum of squares over the degrees of freedom.
    pub absolute_errors: bool,
    /// n rows of n. An entry is `None` if one of its variables is held, or the Jacobian is singular
    /// along it. All are if the errors are scaled and there is no degree of freedom.
    pub covariance: Vec<Vec<Option<f64>>>,
    /// The correlations, which need no degree of freedom. `None` as for the covariance otherwise.
    pub correlations: Vec<Vec<Option<f64>>>,
    /// The root of each variance, however large, if there is one.
    pub standard_errors: Vec<Option<f64>>,
    /// The variables that the data and the priors leave free: χ² rises by less than 1 over a factor of
    /// 10 in a logarithm, over half the bounds, or else as far as the digits tell. A group of several
    /// is fixed only in combination.
    pub undetermined: Vec<Vec<usize>>,
    /// The variables that ended on a bound, pinned ones aside.
    pub on_bound: Vec<usize>,
    /// Which variables are searched in their logarithms. For those, the error over x is that of ln x.
    pub logarithmic: Vec<bool>,
    /// The standard error of each prediction, unless the data leave it free.
    pub prediction_errors: Vec<Option<f64>>,
    /// Whether the run ended before its check, so that all this comes from a model of its points.
    pub is_rough: bool,
    /// Whether the fit is plainly not linear over two standard errors. Only intervals are then true.
    pub is_nonlinear: bool,
    /// The correlation of neighbouring residuals, if it is plain. The errors are then too small.
    pub autocorrelation: Option<f64>,
    /// The profile intervals, if they were asked for and the fit has come to its own end. If the
    /// run was stopped among them, the ends that are left are unsure.
    pub intervals: Option<Intervals>,
    /// If the fit was searched in the prior's modes, how many. The errors hold in that subspace, and
    /// count on no knowledge outside it.
    pub modes: Option<usize>,
    pub(crate) tangent: Option<Arc<Tangent>>,
    pub(crate) ellipsoid: Arc<Ellipsoid>,
}

/// How far each variable and each prediction can go while the others make up for it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Intervals {
    /// The confidence, such as 0.95.
    pub level: f64,
    /// How many standard errors a linear interval at this level reaches: 1.96, or Student's t.
    pub errors: f64,
    /// The low and the high end of each variable. A pinned one has its bounds.
    pub parameters: Vec<[End; 2]>,
    /// Those of each prediction.
    pub predictions: Vec<[End; 2]>,
}

/// The furthest value whose χ² is within the level's rise of the best.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct End {
    /// It is infinite if the end is open.
    pub value: f64,
    /// What ends the interval there.
    pub kind: EndKind,
}

/// What ends an interval.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EndKind {
    /// The data and the priors do.
    Found,
    /// The variable's own bound does.
    Bound,
    /// Nothing does, within 1,000 times the size of the value.
    Open,
    /// The interval reaches at least this far, but its end was not found.
    Unsure,
}

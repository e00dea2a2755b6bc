//! Checks on what the user gives, made before anything is evaluated.

use super::case;
use crate::{Classic, Goal, Method, Planes, Settings, Variable};

/// The most variables that a problem may have.
pub const MAX_VARIABLES: usize = 1_000_000;
/// The most free variables that a design may have. Its QPs are dense.
pub const MAX_DESIGN_VARIABLES: usize = 1_000;
/// The most evaluations that may run at once.
pub const MAX_WIDTH: usize = 1_000_000;
/// The most variables for orthonormal planes, whose frame takes n² numbers.
const MAX_ORTHONORMAL: usize = 2_000;
/// Larger numbers would overflow in the squares of steps.
const MAX_MAGNITUDE: f64 = 1e130;
/// A start this far outside a bound, relative to its size, is off by rounding alone.
const ROUNDING_SLACK: f64 = 1e-12;

/// A variable or a setting that no search can start from. The text names it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct InvalidInput(pub(crate) String);

fn require(holds: bool, otherwise: impl FnOnce() -> String) -> Result<(), InvalidInput> {
    if holds { Ok(()) } else { Err(InvalidInput(otherwise())) }
}

pub(crate) fn check(
    variables: &[Variable],
    settings: &Settings,
    goal: &Goal,
) -> Result<(), InvalidInput> {
    let (n, Settings { width, tolerance, .. }) = (variables.len(), settings);
    require(n > 0, || "the start is empty: there must be at least one variable".into())?;
    require(n <= MAX_VARIABLES, || format!("{n} variables are past the limit of {MAX_VARIABLES}"))?;
    case::check(goal.cases(), n)?;
    require((1..=MAX_WIDTH).contains(width), || {
        format!("width must be from 1 to {MAX_WIDTH}, not {width}")
    })?;
    require((0.0..1.0).contains(tolerance), || {
        format!("tolerance must be at least 0 and below 1, not {tolerance:?}")
    })?;
    if let Some(good_to) = settings.good_to {
        require(good_to.is_valid(), || {
            format!("good_to must be a positive number or a percentage below 100, not {good_to}")
        })?;
    }
    for (index, variable) in variables.iter().enumerate() {
        check_variable(variable).map_err(|InvalidInput(cause)| {
            InvalidInput(format!("{}: {cause}", variable.label(index)))
        })?;
    }
    let is_design = goal.is_design() || variables.iter().any(|v| v.discrete.is_some());
    let free = variables.iter().filter(|v| v.lower < v.upper).count();
    for &(index, prior) in &goal.fitting.priors {
        let unknown =
            || InvalidInput(format!("a prior is for a variable that is not among the {n}"));
        let variable = variables.get(index).ok_or_else(unknown)?;
        if let Some(fault) = prior.fault(variable.start) {
            return Err(InvalidInput(format!("{}: {fault}", variable.label(index))));
        }
    }
    let fault =
        goal.fitting.field_fault(variables).or_else(|| goal.fitting.level_fault(None, free));
    fault.map_or(Ok(()), |fault| Err(InvalidInput(fault)))?;
    match &settings.method {
        Method::Classic(_) if is_design => Err(InvalidInput(
            "the classic method takes no limits, no `reduce` and no discrete variables".into(),
        )),
        Method::Classic(classic) => check_classic(classic, n),
        Method::Adaptive(_) => require(!is_design || free <= MAX_DESIGN_VARIABLES, || {
            format!(
                "with limits, `reduce` or discrete variables, {free} free variables are past the limit \
                 of {MAX_DESIGN_VARIABLES}"
            )
        }),
    }
}

fn check_variable(variable: &Variable) -> Result<(), InvalidInput> {
    let &Variable { start, lower, upper, scale, logarithmic, .. } = variable;
    require(start.abs() <= MAX_MAGNITUDE, || {
        format!("the start must be a number within ±{MAX_MAGNITUDE:?}, not {start:?}")
    })?;
    require(!lower.is_nan() && !upper.is_nan(), || "a bound is NaN".into())?;
    require(lower <= upper, || {
        format!("the lower bound {lower:?} is above the upper bound {upper:?}")
    })?;
    require(
        (start - start.clamp(lower, upper)).abs()
            <= ROUNDING_SLACK * start.abs().max(slack_size(variable)),
        || format!("the start {start:?} is outside the bounds [{lower:?}, {upper:?}]"),
    )?;
    if let Some(fault) = variable.discrete.as_ref().and_then(|d| d.fault(start, lower, upper)) {
        return Err(InvalidInput(fault));
    }
    if let Some(scatter) = variable.scatter {
        require(scatter.sigma(1.0) > 0.0 && scatter.sigma(1.0) <= MAX_MAGNITUDE, || {
            format!("the scatter must be a number above 0, not {scatter}")
        })?;
    }
    if let Some(scale) = scale {
        require(scale > 0.0 && scale <= MAX_MAGNITUDE, || {
            format!("the scale must be above 0 and at most {MAX_MAGNITUDE:?}, not {scale:?}")
        })?;
    }
    require(
        logarithmic != Some(true)
            || start > 0.0 && lower >= 0.0
            || start > 0.0 && lower.is_infinite(),
        || "a logarithmic variable needs a positive start, and no negative lower bound".into(),
    )
}

/// Beside a bound of zero, rounding is judged by the size of a box of ordinary width.
fn slack_size(variable: &Variable) -> f64 {
    1e-3 * (variable.upper - variable.lower).min(1.0)
}

fn check_classic(classic: &Classic, n: usize) -> Result<(), InvalidInput> {
    let &Classic { step_size, difference_step, dimension, period, ridge, planes } = classic;
    for (name, value) in
        [("step_size", step_size.unwrap_or(1.0)), ("difference_step", difference_step)]
    {
        require(value > 0.0 && value.is_finite(), || {
            format!("{name} must be a positive number, not {value:?}")
        })?;
    }
    require(ridge >= 0.0 && ridge.is_finite(), || {
        format!("ridge must be at least 0, not {ridge:?}")
    })?;
    require(period > 0, || "period must be at least 1".into())?;
    let m = dimension.unwrap_or(n);
    require(m == n || (2..n).contains(&m) && m % 2 == 0, || {
        format!(
            "dimension must be {n}, the number of variables, or an even number below it, not {m}"
        )
    })?;
    require(planes == Planes::Coordinate || n <= MAX_ORTHONORMAL, || {
        format!("orthonormal planes are limited to {MAX_ORTHONORMAL} variables, not {n}")
    })
}

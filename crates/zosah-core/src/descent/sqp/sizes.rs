//! The search space of a design, and the sizes of its variables.

use crate::{
    InvalidInput, Method, Settings, Variable, Vector,
    space::{domain::Space, lattice},
    tuning,
};

/// The most free variables that a design may have. Its QPs are dense.
pub const MAX_DESIGN_VARIABLES: usize = 1_000;

/// Sections and lengths act through their powers, so logarithms pay over shorter spans than usual.
pub fn space(variables: &[Variable], settings: &Settings) -> Result<Space, InvalidInput> {
    if let Method::Classic(_) = settings.method {
        let fault = "the classic method takes no limits, no `reduce` and no discrete variables";
        return Err(InvalidInput(fault.into()));
    }
    let mut variables = variables.to_vec();
    for variable in &mut variables {
        lattice::prepare(variable);
        let Variable { lower, upper, .. } = *variable;
        // Such a lower bound means "zero, but for a division".
        let starts_at_zero = variable.typical() <= 2.0 * lower
            && upper > tuning::NEAR_ZERO_SPAN * lower
            && lower < 1e-3;
        let is_count = variable.discrete == Some(crate::Discrete::Integer);
        if lower > 0.0 && upper >= tuning::DESIGN_LOG_SPAN * lower && !starts_at_zero && !is_count {
            variable.logarithmic.get_or_insert(true);
        }
    }
    let space = Space::new(&variables)?;
    match space.dimension() {
        ..=MAX_DESIGN_VARIABLES => Ok(space),
        count => Err(InvalidInput(format!(
            "with limits, `reduce` or discrete variables, {count} free variables are past the limit \
             of {MAX_DESIGN_VARIABLES}"
        ))),
    }
}

/// What each variable's size falls to as it nears zero.
pub fn typical(space: &Space) -> Vector {
    space.map(|j| {
        let (axis, span) = (space.axis(j), space.upper[j] - space.lower[j]);
        match axis.variable.typical().abs() {
            _ if axis.variable.scale.is_some() => space.scale[j],
            _ if axis.logarithmic => 1.0,
            // The start and the box are both rough guesses, so their geometric mean is taken.
            start if span < tuning::DESIGN_LOOSE_BOX * start.max(1.0) => {
                let of_box = tuning::BOX_SHARE * span;
                (of_box * of_box.min(start.max(1.0))).sqrt()
            }
            0.0 => 1.0,
            start => start.max(1e-100),
        }
    })
}

/// What steps and probes at `x` are measured against. It grows with |x|, unless the user, a
/// logarithm or a tight box has settled it.
pub fn at(space: &Space, typical: &Vector, x: &Vector) -> Vector {
    space.map(|j| {
        let (axis, span) = (space.axis(j), space.upper[j] - space.lower[j]);
        let is_settled =
            axis.logarithmic || axis.variable.scale.is_some() || span < 4.0 * typical[j];
        typical[j].max(if is_settled { 0.0 } else { x[j].abs() }).max(space.gap(j, x[j]))
    })
}

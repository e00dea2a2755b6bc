//! A design's part of a report, as C reads it.

use zosah::LimitState;

use crate::boundary::Backing;

/// How the report's `x` stands against its limits. Each array has `k` entries, and is freed with
/// the report.
#[repr(C)]
pub struct zosah_limits {
    /// The count of limited numbers, or 0 if no point has any.
    pub k: usize,
    /// What was simulated.
    pub values: *const f64,
    /// How far each limit is missed, or 0 if it holds.
    pub violations: *const f64,
    /// How far each equality may be missed. It is 0 for an inequality.
    pub tolerances: *const f64,
    /// The change of the best f for a unit rise of each limit: 0 if the limit is not active, and
    /// NaN if the run was stopped before its own end.
    pub multipliers: *const f64,
    /// Whether the limit holds the result where it is.
    pub active: *const bool,
    /// Whether it is one of the limits that could not be met together.
    pub conflicting: *const bool,
}

pub(crate) fn lend(states: &[LimitState], backing: &mut Backing) -> zosah_limits {
    let each = || states.iter();
    zosah_limits {
        k: states.len(),
        values: backing.array(each().map(|state| state.value)),
        violations: backing.array(each().map(|state| state.violation)),
        tolerances: backing.array(each().map(|state| state.tolerance)),
        multipliers: backing.array(each().map(|state| state.multiplier.unwrap_or(f64::NAN))),
        active: backing.array(each().map(|state| state.is_active)),
        conflicting: backing.array(each().map(|state| state.is_conflicting)),
    }
}

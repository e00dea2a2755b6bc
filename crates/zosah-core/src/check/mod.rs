//! When to stop. A success is said only of a point that has passed the check of a minimum.
//!
//! `candidate` is the way in. `minimum` takes stencils and Newton steps, `regular` tests for a bowl,
//! and `irregular` calls the tests for all that is none: kinks, jumps, plateaus and valleys.

pub mod by_case;
pub mod calibration;
pub mod candidate;
pub mod conflict;
pub mod corner;
pub mod finding;
pub mod floor;
pub mod gains;
pub mod gauss_newton;
pub mod good;
pub mod inspection;
pub mod irregular;
pub mod jump;
pub mod lanczos;
pub mod minimum;
pub mod modelled;
pub mod passes;
pub mod poll;
pub mod precision;
pub mod random_poll;
pub mod regular;
pub mod run_off;
pub mod sloppy;
pub mod smoothness;
pub mod unbounded;
pub mod valley;
pub mod witnesses;
pub mod zero;

pub use self::{
    calibration::{Calibration, Standing},
    candidate::{Candidate, Checked, Reduced, examine, leave_chart},
    conflict::{conflict_among, infeasible},
    corner::Corner,
    finding::{Conclusion, Finding, after_outlier},
    gains::{Gains, LAST_ERRORS, fitted, vanishing_gain},
    gauss_newton::Residuals,
    good::{GOOD_SHARE, has_levelled_off},
    jump::{jump_between, jump_of_a_limit},
    modelled::{Assessment, Modelled},
    passes::{FEW_VARIABLES, is_whole_cheap},
    precision::{PATIENCE, Precision, WIDEST_SHELL, WORTH_A_SLOT, most_left},
    run_off::{drifter, far_variables},
    smoothness::WIDE,
    witnesses::Witnesses,
};

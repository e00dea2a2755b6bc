//! The mathematics of zosah, and the words that its crates share.
//!
//! Nothing here reads a clock, opens a file or calls an objective. A [`Search`] asks for batches of
//! points and is given their values. Behind it, each method is an `async fn` that awaits its
//! batches, so that it reads as straight-line code.
//!
//! Only `methods`, `probing` and the check in `termination` ask for values. The rest is pure:
//!
//! | Folder | Holds |
//! |---|---|
//! | `problem` | variables, points, outcomes, goals, limits and settings, and their validation |
//! | `space` | logarithms, scales, bounds and allowed values |
//! | `noise` | the noise level, from printed digits and from difference tables |
//! | `hessian` | the quasi-Newton model: factored BFGS and L-BFGS |
//! | `derivatives` | finite-difference stencils, and the gradients and Hessian blocks that they give |
//! | `step` | QPs, SQP, branch and bound, the line search, the watchdog and hidden constraints |
//! | `surrogate` | models of all outputs: one Gaussian process for a fit, and quadratics for a design |
//! | `strategy` | many starts: several searches, which their owner sees as one |
//! | `dense.rs` | blocked factorisations |
//! | `tuning.rs` | every fitted number |

mod check;
mod descent;
mod differences;
mod driver;
mod inference;
mod linalg;
mod model;
mod noise;
mod problem;
mod search;
mod space;
mod step;
mod strategy;
mod tuning;

pub use descent::sqp::sizes::MAX_DESIGN_VARIABLES;
pub use problem::{
    discrete::{Discrete, MAX_CATALOGUE},
    fitting::{Fitting, Loss, LossKind, MAX_FIT_VARIABLES, MAX_JACOBIAN, MAX_RESIDUALS},
    goal::{Goal, Reply, Score},
    good_to::GoodTo,
    limit::{Limit, LimitState, MAX_LIMITS, Tolerances},
    numbers::Numbers,
    outcome::{Cause, EvalId, Failure, Outcome},
    outputs::{Output, Outputs},
    point::{Expander, Point, PointKey},
    reduce::Reduce,
    settings::{Adaptive, Classic, Method, Planes, Settings},
    validation::{InvalidInput, MAX_VARIABLES, MAX_WIDTH},
    variable::{Rounding, Variable},
};
pub use search::{
    minima::{Minimum, Survey},
    query::{Batch, Need, Query},
    running::{Request, Search},
    solution::{Belief, Reason, Solution, Verdict},
    summary::Iteration,
    uncertainty::Uncertainty,
};
pub use space::scaling::{Scaling, scaling};

type Vector = nalgebra::DVector<f64>;
type Matrix = nalgebra::DMatrix<f64>;

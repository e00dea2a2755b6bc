//! The mathematics of zosah, and the words that its crates share.
//!
//! Nothing here reads a clock, opens a file or calls an objective. A [`Search`] asks for batches of
//! points and is given their values. Behind it, each method is an `async fn` that awaits its
//! batches, so that it reads as straight-line code.
//!
//! A folder uses only those above it. The exception is `search`, whose results hold parts of later ones.
//!
//! | Folder | Holds |
//! |---|---|
//! | `linalg` | blocked factorisations, roots of correlations, and the QP |
//! | `problem` | variables, goals, limits and settings, and the one rule for "better". A new goal begins here |
//! | `space` | logarithms, sizes, bounds, allowed values, and the prior's modes |
//! | `noise` | the noise level, from printed digits and from difference tables |
//! | `search` | the oracle, which is a method's only way to values, and all that a search reports |
//! | `model` | quadratic models and their BFGS updates, and the one Gaussian process of all outputs |
//! | `differences` | the probes behind gradients, Hessians, Jacobians, noise levels and outliers |
//! | `step` | the Newton step, the line search, the trust region, and what counts as small |
//! | `check` | the check of a minimum, by a surrogate or by differences, which is the only way to a success |
//! | `inference` | standard errors, predictions, profile intervals, posterior draws and effects |
//! | `descent` | the ways down: quasi-Newton, ZO-SAH, least squares, SQP, and a fit in its prior's modes. None uses another, or claims a success |
//! | `driver` | the loop of descent, check and restart, and the scheduler of several searches |
//! | `strategy` | the choice of method, and several searches as one: many starts, and discrete variables |
//!
//! Each tuned number stands at the top of the file that owns its idea. σ is the noise level of f. A
//! variable's *size* is the larger of |x| and its scale. A *spacing* h is measured in the Hessian's
//! norm, in which f rises by h²/2.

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

pub use inference::{
    Draws, Ledger,
    effects::{
        Effect, Estimate, LEAST_EXPLAINED, LocalEffect, MAX_EFFECT_OUTPUTS, MAX_EFFECT_VARIABLES,
        local_effects,
    },
    error_of_mean,
};
pub use problem::{
    case::{Case, MAX_CASES},
    discrete::{Discrete, MAX_CATALOGUE},
    field::{Field, Kernel, MAX_COVARIANCE, MAX_ENSEMBLE},
    fitting::{Fitting, Loss, LossKind, MAX_FIT_VARIABLES, MAX_JACOBIAN, MAX_RESIDUALS},
    goal::{Goal, Reply},
    good_to::GoodTo,
    likelihood::{Likelihood, NoiseGroup},
    limit::{ByOutput, Limit, LimitScales, LimitState, MAX_LIMITS},
    numbers::Numbers,
    outcome::{Cause, EvalId, Failure, Outcome},
    outputs::{Output, Outputs},
    point::{Expander, Point, PointKey},
    prior::Prior,
    reduce::Reduce,
    scatter::Scatter,
    scoring::Score,
    settings::{Adaptive, Classic, Method, Planes, Settings},
    validation::{InvalidInput, MAX_DESIGN_VARIABLES, MAX_VARIABLES, MAX_WIDTH},
    variable::{Rounding, Variable},
};
pub use search::{
    message::rounded,
    minima::{Minimum, Survey},
    posterior::{Draw, MAX_DRAWN_NUMBERS, MAX_DRAWS, Posterior},
    query::{Batch, Need, Query},
    reason::{Reason, Verdict},
    running::{Replies, Request, Search},
    solution::{Belief, Solution},
    summary::Iteration,
    uncertainty::{End, EndKind, Intervals, MAX_ENDS, Uncertainty},
};
pub use space::{
    scaling::{Scaling, scaling},
    spread::Spread,
};

type Vector = nalgebra::DVector<f64>;
type Matrix = nalgebra::DMatrix<f64>;

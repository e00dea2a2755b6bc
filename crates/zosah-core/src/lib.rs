//! The mathematics of zosah, and the words that its crates share.
//!
//! Nothing here reads a clock, opens a file or calls an objective. A [`Search`] asks for batches of
//! points and is given their values. Behind it, each method is an `async fn` that awaits its
//! batches, so that it reads as straight-line code.

mod adaptive;
mod classic;
mod ending;
mod input;
mod line;
mod metric;
mod model;
mod noise;
mod outcome;
mod point;
mod run;
mod search;
mod settings;
mod shift;
mod space;
mod spectrum;
mod survey;
mod variable;
mod wall;

pub use input::{InvalidInput, MAX_VARIABLES, MAX_WIDTH};
pub use outcome::{Cause, EvalId, Failure, Outcome};
pub use point::{Expander, Point, PointKey};
pub use search::{Batch, Ending, Query, Request, Search, Verdict};
pub use settings::{Adaptive, Classic, Method, Planes, Settings};
pub use variable::{Rounding, Variable};

type Vector = nalgebra::DVector<f64>;
type Matrix = nalgebra::DMatrix<f64>;

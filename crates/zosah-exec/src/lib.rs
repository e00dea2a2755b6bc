//! Turns points into outcomes, on every core. It knows no mathematics.
//!
//! An [`Evaluator`] takes [`Task`]s and streams back one [`Event`] for each. [`Threads`] is the
//! work-stealing one, and [`on_rayon`] borrows the host's pool. Both call an [`Objective`].
//!
//! ```
//! use zosah_exec::{Outcome, Threads};
//!
//! let points = (0..100).map(|i| vec![f64::from(i), 2.0]);
//! let outcomes = Threads::default().sweep(|x| x[0] * x[1], points)?;
//! assert_eq!(outcomes[21], Outcome::Value(42.0));
//! # Ok::<(), zosah_exec::Halt>(())
//! ```

mod batch;
mod cores;
mod evaluator;
mod halt;
mod objective;
mod rayon_pool;
mod sweep;
mod threads;
mod worker;

pub use cores::default_workers;
pub use evaluator::{Completion, Evaluator, Event, Task};
pub use halt::{Abort, Halt};
pub use objective::{Call, Objective, from_cases, from_fn, with_state};
pub use rayon_pool::on_rayon;
pub use sweep::sweep;
pub use threads::Threads;
pub use zosah_core::{Cause, EvalId, Failure, Outcome, Output, Outputs, Point, PointKey};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/architecture.md")]
struct Manual;

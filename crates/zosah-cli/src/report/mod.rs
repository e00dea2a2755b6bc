//! One self-contained HTML page about a run.
//!
//! Charts are drawn on a grid of pixels, so the page stays small however long the run was.

mod axis;
mod convergence;
mod curves;
mod failures;
mod fit;
mod grid;
mod intervals;
mod limits;
mod minima;
mod page;
mod parameters;
mod quadratic;
mod run;
mod sensitivity;
mod timeline;
mod trace;

pub use self::{run::Run, trace::trace};

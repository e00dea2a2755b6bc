//! One self-contained HTML page about a run.
//!
//! Charts are drawn on a grid of pixels, so the page stays small however long the run was.

mod axis;
mod convergence;
mod curves;
mod failures;
mod fields;
mod fit;
mod folded;
mod forecasts;
mod grid;
mod intervals;
mod limits;
mod local;
mod map;
mod minima;
mod page;
mod parameters;
mod raster;
mod run;
mod study;
mod timeline;
mod trace;

pub use self::{run::Run, trace::trace};

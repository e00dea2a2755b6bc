//! The shell around the engine, which has the clock and the journal. It makes each record, writes
//! it, and applies it.

mod agreement;
mod ask_tell;
mod cases;
mod check;
mod driver;
mod eager;
mod given;
mod meter;
mod minima;
mod open;
mod preamble;
mod reporting;
mod succession;
mod waiting;

pub use ask_tell::Solver;

//! The state of a run, as a fold over the journal's records. It has no clock and no file.
//!
//! A live run and a replay take the same way: [`Engine::apply`]. What a live run should do next is
//! in `decide`, which a replay never asks.

mod approach;
mod best;
mod cases;
mod contenders;
mod counters;
mod decide;
mod incumbent;
mod jobs;
mod lateness;
mod lengths;
mod limits;
mod pace;
mod queue;
mod recast;
mod repeats;
mod scoring;
mod search;
mod sequels;
mod state;
mod streak;
mod sweep;
mod table;
#[cfg(test)]
mod tests;
mod work;

pub(crate) use self::{
    decide::Decision, limits::Limits, pace::Pace, repeats::mean_and_deviation, state::Engine,
    sweep::Sweep,
};
pub use best::Best;
pub use incumbent::Incumbent;
pub use recast::Recast;

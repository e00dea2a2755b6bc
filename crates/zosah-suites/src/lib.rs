//! Test problems and a meter of rounds, quick enough for CI and for tuning.
//!
//! The benchmark against peers is in `benches/rounds`. This crate measures zosah alone, in seconds.

mod basins;
mod clock;
mod data;
mod designs;
mod fits;
mod hunt;
mod large;
mod meter;
mod more_wild;
mod posed;
mod problem;
mod stragglers;
mod suite;
mod traps;

pub use basins::{curves, landscapes};
pub use clock::SimulatedWorkers;
pub use fits::FIT_SUITES;
pub use hunt::{Hunt, hunt, hunt_by_hand};
pub use meter::{
    Reading, Until, geometric_mean, measure, measure_design, rounds_to_the_answer,
    rounds_to_the_stop,
};
pub use posed::{Posed, continuous_designs, discrete_designs};
pub use problem::{Flaw, Problem, normal, six_digits, sum_of_squares};
pub use stragglers::{Course, Kind, LOADS, Load, Timing};
pub use suite::{SUITES, Suite};
pub use traps::{FAMILIES, Family, Grade, Route, Trap, grade};

//! A proximal bundle method, for an output that is the largest of numbers which the simulation keeps to itself.
//!
//! No smooth model follows its kinks. But close to nearly any point, it is one smooth piece. So each trial
//! gets short probes, and leaves a plane: a `cut`. The `pieces` of a step are the cuts as rows of one QP.

mod cut;
mod pieces;
mod steps;

pub use self::steps::Bundle;

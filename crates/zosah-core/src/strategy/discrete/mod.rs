//! Integer and catalogue variables. Neighbouring values give the slopes of the design method's models,
//! and the models choose which designs to try.

pub mod branching;
pub mod candidates;
pub mod continuous;
pub mod ending;
pub mod lone;
pub mod walk;

pub use self::walk::walk_designs;

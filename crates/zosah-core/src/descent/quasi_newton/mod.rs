//! The default method: noise-aware finite-difference quasi-Newton, whose spare workers measure
//! ZO-SAH's planes.

pub mod descent;
pub mod opening;
pub mod restarts;
pub mod schedule;
pub mod speculation;
pub mod trigger;
pub mod watchdog;

//! The default method: noise-aware finite-difference quasi-Newton, whose spare workers measure
//! ZO-SAH's planes.

pub mod method;
pub mod opening;
pub mod schedule;
pub mod speculation;
pub mod steps;
pub mod trigger;
pub mod watchdog;

pub use self::method::QuasiNewton;

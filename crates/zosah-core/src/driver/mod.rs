//! TODO

pub mod restarts;

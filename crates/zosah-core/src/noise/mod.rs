//! The noise level σ of the objective: read from the digits of its values, and measured.

pub mod ceiling;
pub mod digits;
pub mod level;
pub mod outputs;
pub mod table;

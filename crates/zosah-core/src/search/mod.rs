//! A search, seen from both sides: the engine's `Search`, and a method's `Oracle`.

pub mod exchange;
pub mod mailbox;
pub mod minima;
pub mod oracle;
pub mod query;
pub mod running;
pub mod sampler;
pub mod solution;
pub mod summary;
pub mod uncertainty;
pub mod width;

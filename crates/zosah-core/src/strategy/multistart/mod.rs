//! Many starts: local searches side by side, which their owner sees as one.
//!
//! `rounds` fills each batch. `draws` and `screen` choose the starts, `launcher` shares out the
//! workers, `race` says which searches go on, and `basins` and `ridge` which have met.

pub mod basins;
pub mod draws;
pub mod launcher;
pub mod local_search;
pub mod race;
pub mod ridge;
pub mod rounds;
pub mod screen;
pub mod visit;

pub use self::rounds::from_many_starts;

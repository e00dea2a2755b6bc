//! TODO

pub mod basins;
pub mod draws;
pub mod launcher;
pub mod local_search;
pub mod race;
pub mod ridge;
pub mod rounds;
pub mod screen;
pub mod visit;

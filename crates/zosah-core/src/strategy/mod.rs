//! Many starts: searches side by side, which their owner sees as one.
//!
//! | File | Job |
//! |---|---|
//! | `multistart.rs` | the loop that fills each batch from the searches, the ridge tests and the sample |
//! | `sample.rs`, `screen.rs` | drawing points, and choosing starts among them |
//! | `launcher.rs` | making a search, and sharing out the width |
//! | `trail.rs`, `race.rs` | one search, and all of them: which go on, and which wait |
//! | `basins.rs`, `ridge.rs` | which searches share a basin, and the test for that |
//! | `cube.rs`, `visit.rs`, `errand.rs` | the box, a point with its value, and points that await theirs |

mod basins;
mod cube;
mod errand;
mod launcher;
mod multistart;
mod race;
mod ridge;
mod sample;
mod screen;
mod trail;
mod visit;

//! Many starts: searches side by side, which their owner sees as one.
//!
//! | File | Job |
//! |---|---|
//! | `multistart.rs` | the loop that fills each batch from the searches, the ridge tests and the sample |
//! | `sample.rs`, `screen.rs` | drawing points, and choosing starts among them |
//! | `launcher.rs` | making a search, and sharing out the width |
//! | `local.rs`, `race.rs` | one search, and all of them: which go on, and which wait |
//! | `basins.rs`, `ridge.rs` | which searches share a basin, and the test for that |
//! | `cube.rs`, `visit.rs`, `pending.rs` | the box, a point with its value, and points that await theirs |

pub mod discrete;
pub mod multistart;
pub mod pending;

//! Traps for a false success, and the routes by which each is posed.

mod families;
mod routes;
mod trap;

pub use families::{FAMILIES, Family};
pub use routes::{Grade, Route, grade};
pub use trap::Trap;

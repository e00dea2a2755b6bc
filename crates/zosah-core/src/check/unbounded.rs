//! The test for an objective that falls without end.

use crate::{
    Reason,
    space::{Iterate, Space},
};

/// Values past this size would overflow in differences and squares.
const MAX_VALUE: f64 = 1e300;

/// The reason to end, if a variable or f has left all reason behind at `iterate`.
pub fn unbounded(space: &Space, iterate: &Iterate) -> Option<Reason> {
    let (what, value, limit) = match space.runaway(&iterate.x) {
        Some((i, value, limit)) => (space.identify(i).1, value, limit.copysign(value)),
        None if iterate.f < -MAX_VALUE => ("its value".into(), iterate.f, -MAX_VALUE),
        None => return None,
    };
    Some(Reason::Unbounded { what, value, limit })
}

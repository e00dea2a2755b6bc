//! A column of the factor L, as a stencil probes it.

use crate::space::Offset;

/// A direction along which the model's curvature is 1.
#[derive(Clone)]
pub struct Direction {
    pub unit: Offset,
    /// A variable near its bound, which no other direction changes.
    pub own_variable: Option<usize>,
}

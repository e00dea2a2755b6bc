//! ZO-SAH: a gradient and a 2×2 Hessian in each of several orthogonal planes, and the sum of the
//! planes' Newton steps.

pub mod descent;
pub mod fit;
pub mod planes;
pub mod stencil;

pub use self::descent::ZoSah;

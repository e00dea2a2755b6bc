//! Finite differences: which points to probe, and the derivatives that their values give.

pub mod blocks;
pub mod jacobian;
pub mod measurement;
pub mod noise;
pub mod outlier;
pub mod quotients;
pub mod rays;
pub mod rescaling;
pub mod retries;
pub mod stencil;

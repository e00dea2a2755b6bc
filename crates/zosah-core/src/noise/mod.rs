//! The noise level σ of the objective: read from the digits of its values, and measured.

pub mod digits;
pub mod level;
pub mod outputs;
pub mod table;

pub use self::{
    level::{
        AIM, CLEARLY_WORSE, COARSE, LEAST_REPLICATE_NOISE, NOISE_ALLOWANCE, Noise, PRECISE,
        RESOLVED, ROUGH, SIGNIFICANCE, STALE,
    },
    outputs::OutputNoise,
};

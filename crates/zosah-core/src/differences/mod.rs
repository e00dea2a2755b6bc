//! Finite differences: which points to probe, and the derivatives that their values give.

pub mod blocks;
pub mod jacobian;
pub mod kink;
pub mod measurement;
pub mod noise;
pub mod nudges;
pub mod outlier;
pub mod quotients;
pub mod rays;
pub mod rescaling;
pub mod retries;
pub mod roughness;
pub mod start;
pub mod stencil;

pub use self::{
    blocks::{FEW_DIRECTIONS, probes_for_all_curvatures},
    jacobian::{Jacobian, Parabolas, REAL_CHANGE, WEAK},
    measurement::Measurement,
    noise::{
        MOST_REPLICATES, TABLE_POINTS, TABLE_STRIDE, first_look, measure_noise, remeasure_noise,
        replicates, table_stride,
    },
    outlier::{OUTLIER, is_confirmed, is_lowest_a_glitch, stands_out},
    rays::{Flaw, LEAST_SPACING, feasible, measure_jacobian, measure_rays, resolve_faint},
    rescaling::{Block, Purpose},
    retries::{fit_model, retry, samples_around},
    roughness::{CEILING, Roughness},
    start::first_samples,
    stencil::{LEAST_FIRST_SPACING, MAX_PROBE, Probe, Ray, Spacing, Stencil},
};

//! Models of f and of residuals. They ask for no values.

pub mod archive;
pub mod hessian;
pub mod kernel;
pub mod law;
pub mod likelihood;
pub mod posterior;
pub mod process;
pub mod quadratic;
pub mod regression;
pub mod relevance;
pub mod residuals;
pub mod shell;
pub mod subspace;
pub mod tangent;
pub mod wide;

pub use self::{
    archive::{ARCHIVED_NUMBERS, Archive, MODEL_POINTS},
    law::Laws,
    likelihood::{Beliefs, Tuning},
    process::{Neighbourhood, STEP_WORK, Surrogate},
    quadratic::{Depth, KEPT, Maturity, Model},
    residuals::{LEAST_WEIGHT, Weights, residual_variance},
    shell::{Lagrangian, Shell, rim},
    subspace::{Powers, Relevance, SubspaceModel},
    tangent::{Singular, Tangent},
    wide::WideModel,
};

//! Samples of the bounds and draws of the scatter, and what they show. `docs/strategies.md` has the method.

mod failures;
mod plan;
mod sample;
mod yields;

pub(crate) use self::plan::Plan;
pub use self::{
    failures::FailureTrend,
    plan::MAX_SAMPLE,
    sample::{Effects, Sample},
    yields::{Share, Yield},
};

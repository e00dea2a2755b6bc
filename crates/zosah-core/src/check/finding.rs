//! What the check of a minimum can find.

use super::doubt::Doubt;
use crate::{
    Reason, Solution, search::oracle::Oracle, space::iterate::Iterate,
    step::line_search::LineSearch, tuning,
};

pub enum Finding {
    /// A minimum, or a point that is as good as the user asked.
    Success(Solution),
    /// A lower point, from which the measured Hessian can go on.
    Lower(Iterate),
    /// A lower point so far off that the Hessian says nothing about it.
    Elsewhere(Iterate),
    /// The step that was to lead to the point has gained nothing.
    TooSoon,
    Doubt(Doubt),
}

impl Finding {
    /// A minimum whose last step is `line`, and at which the `idle` variables had no effect.
    pub fn minimum(oracle: &Oracle, line: &LineSearch, idle: &[usize]) -> Self {
        let (f, predicted) = (line.origin.f, line.predicted_decrease());
        let limit = oracle.noise.significant_change(f);
        let reason = if predicted <= limit {
            Reason::SmallGain { gain: predicted.max(0.0), limit }
        } else if line.share <= oracle.tolerance {
            Reason::SmallStep { share: line.share, limit: oracle.tolerance }
        } else if line.is_kept(&oracle.thresholds()) {
            let miss = (line.gain() / predicted - 1.0).abs();
            Reason::NewtonStep { share: line.share, miss, limit: tuning::KEPT + limit / predicted }
        } else {
            Reason::SmallGain { gain: 0.0, limit }
        };
        let idle_variables = idle.iter().map(|&i| oracle.space.identify(i)).collect();
        Self::Success(Solution { idle_variables, ..oracle.solution(reason) })
    }

    /// The words for an iteration's summary.
    pub fn describe(&self, oracle: &Oracle) -> String {
        match self {
            Self::Success(solution) => solution.to_string(),
            Self::Lower(_) => "a lower point nearby".into(),
            Self::Elsewhere(_) => "a lower point further off".into(),
            Self::TooSoon => "no gain by the step that led here".into(),
            Self::Doubt(doubt) => doubt.reason(oracle).to_string(),
        }
    }
}

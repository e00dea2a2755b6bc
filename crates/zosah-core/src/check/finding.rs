//! What the check of a minimum can find.

use crate::{
    Reason, Vector,
    model::KEPT,
    noise::PRECISE,
    search::Oracle,
    space::{Iterate, Space},
    step::LineSearch,
};

pub enum Finding {
    /// A minimum, or a point that is as good as the user asked.
    Minimum(Conclusion, Iterate),
    /// A lower point, from which the measured Hessian can go on.
    Lower(Iterate),
    /// A lower point so far off that the Hessian says nothing about it.
    Elsewhere(Iterate),
    /// The step that was to lead to the point has gained nothing.
    TooSoon,
    /// Why the point could not be shown to be a minimum.
    Doubt(Conclusion),
}

/// A reason to end, with the variables that it concerns.
#[derive(Clone)]
pub struct Conclusion {
    pub reason: Reason,
    pub parameter: Option<String>,
    /// The output that is to blame, if not the objective.
    pub output: Option<String>,
    /// The variables that had no effect.
    pub idle: Vec<usize>,
    /// One that may be running off, among the problem's own.
    pub suspect: Option<usize>,
}

impl From<Reason> for Conclusion {
    fn from(reason: Reason) -> Self {
        Self { reason, parameter: None, output: None, idle: Vec::new(), suspect: None }
    }
}

impl Conclusion {
    /// One that blames this `variable`.
    pub fn of(reason: Reason, space: &Space, variable: usize) -> Self {
        Self { parameter: Some(space.identify(variable).1), ..reason.into() }
    }

    /// One that blames the variable which `way` moves most from `x`.
    pub fn along(reason: Reason, space: &Space, x: &Vector, way: &Vector) -> Self {
        let parameter = Some(space.lead(x, way));
        Self { parameter, ..reason.into() }
    }

    pub fn plateau(oracle: &Oracle, along: String) -> Self {
        Reason::Plateau { along, limit: oracle.noise.significant_change(oracle.lowest_value()) }
            .into()
    }

    /// Points fail along `way` from `x`.
    pub fn failures(oracle: &Oracle, x: &Vector, way: &Vector) -> Self {
        Self::along(Reason::Failures { count: oracle.failures }, &oracle.space, x, way)
    }

    /// The noise hides the curvature along `way` from `iterate`.
    pub fn flat_valley(oracle: &Oracle, Iterate { x, f }: &Iterate, way: &Vector) -> Self {
        let (sigma, limit) = (oracle.noise.level(*f), PRECISE * f.abs());
        Self::along(Reason::FlatValley { sigma, limit }, &oracle.space, x, way)
    }
}

impl Finding {
    /// A minimum `at` a point if the `conclusion` is a success, and else a doubt.
    pub fn of(conclusion: Conclusion, at: Iterate) -> Self {
        if conclusion.reason.is_success() {
            Self::Minimum(conclusion, at)
        } else {
            Self::Doubt(conclusion)
        }
    }

    /// A minimum whose last step is `line`, and at which the `idle` variables had no effect.
    pub fn minimum(oracle: &Oracle, line: &LineSearch, idle: &[usize]) -> Self {
        let (f, predicted) = (line.origin.f, line.predicted_decrease());
        let limit = oracle.noise.significant_change(f);
        let reason = if predicted <= limit {
            Reason::SmallGain { gain: predicted.max(0.0), limit }
        } else if line.share <= oracle.tolerance() {
            Reason::SmallStep { share: line.share, limit: oracle.tolerance() }
        } else if line.is_kept(&oracle.thresholds()) {
            let miss = (line.gain() / predicted - 1.0).abs();
            Reason::NewtonStep { share: line.share, miss, limit: KEPT + limit / predicted }
        } else {
            Reason::SmallGain { gain: 0.0, limit }
        };
        let at = oracle.believed(&line.best_iterate(&oracle.space));
        Self::Minimum(Conclusion { idle: idle.to_vec(), ..reason.into() }, at)
    }

    /// The words for an iteration's summary.
    pub fn describe(&self) -> String {
        match self {
            Self::Minimum(conclusion, _) | Self::Doubt(conclusion) => conclusion.reason.to_string(),
            Self::Lower(_) => "a lower point nearby".into(),
            Self::Elsewhere(_) => "a lower point further off".into(),
            Self::TooSoon => "no gain by the step that led here".into(),
        }
    }
}

/// The search goes on from the best point that is left, once an outlier has been rejected.
pub fn after_outlier(oracle: &Oracle) -> Finding {
    let failures = || Finding::Doubt(Reason::Failures { count: oracle.failures }.into());
    oracle.lowest().map_or_else(failures, Finding::Elsewhere)
}

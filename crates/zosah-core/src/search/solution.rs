//! Where a search ended, and why.

use std::{fmt, sync::Arc};

use crate::{Point, Uncertainty};

const MAX_NAMES: usize = 10;

/// The end of a search.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Solution {
    /// Why it ended.
    pub reason: Reason,
    /// The search's own best point, or its start if nothing had a value.
    pub x: Point,
    /// The value there, or NaN.
    pub value: f64,
    /// How far the worst limit is missed there, or 0.
    pub violation: f64,
    /// For each limited number, the change of the score for a unit rise of its limit. It is empty
    /// if they are not known.
    pub multipliers: Vec<f64>,
    /// The index and the name of each variable that had no effect.
    pub idle_variables: Vec<(usize, String)>,
    /// How well a fit's parameters are known at `x`, if a Jacobian could be measured there.
    pub uncertainty: Option<Arc<Uncertainty>>,
}

impl Solution {
    pub(crate) fn new(reason: Reason, x: Point, value: f64) -> Self {
        let (multipliers, idle_variables) = Default::default();
        Self { reason, x, value, violation: 0.0, multipliers, idle_variables, uncertainty: None }
    }
}

/// The reason, and the variables that had no effect.
impl fmt::Display for Solution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.reason.fmt(f)?;
        match &self.idle_variables[..] {
            [] => Ok(()),
            idle => write!(f, "; {} had no effect", Names(idle)),
        }
    }
}

/// The first few of some names.
struct Names<'a>(&'a [(usize, String)]);

impl fmt::Display for Names<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<&str> = self.0.iter().map(|(_, name)| name.as_str()).collect();
        match names.split_at_checked(MAX_NAMES) {
            Some((named, rest @ [_, ..])) => {
                write!(f, "{}, and {} more", named.join(", "), rest.len())
            }
            _ => f.write_str(&names.join(", ")),
        }
    }
}

/// The point that a search believes in, where that need not be the one with the lowest value.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Belief {
    /// The point.
    pub x: Point,
    /// The value that the search has for it.
    pub value: f64,
    /// Whether values scatter, so that the lowest is mostly the luckiest. If not, a lower value was a glitch.
    pub is_noisy: bool,
}

/// The kinds of [`Reason`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The point passed the check of a local minimum.
    Converged,
    /// Less than `good_to` is left to gain.
    Good,
    /// Nothing more is gained, but the point could not be shown to be a minimum.
    Stalled,
    /// No point within the limits was found.
    Infeasible,
    /// The objective falls without end.
    Unbounded,
    /// The start has no value.
    Failed,
}

/// Why a search ended. Each `limit` is what the figure beside it was held against.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's text names its fields")]
pub enum Reason {
    /// There is no free variable.
    Pinned,
    /// The last step changed no variable by more than `share` of its size.
    SmallStep { share: f64, limit: f64 },
    /// A last Newton step, of this `share` of the sizes, gained as predicted but for the share `miss`.
    NewtonStep { share: f64, miss: f64, limit: f64 },
    /// The `gain` that is left is not significant.
    SmallGain { gain: f64, limit: f64 },
    /// The step that a fit has left is this many standard `errors` long.
    Fitted { errors: f64, limit: f64 },
    /// The noise `sigma` of each residual is too heavy for the best fit to be shown.
    NoisyOutputs { sigma: f64 },
    /// The gain that is `left` is below the margin of `good_to`.
    Good { left: f64, limit: f64 },
    /// Every point had this `value`.
    Constant { value: f64 },
    /// The noise `sigma` is too heavy for a minimum to be shown.
    Noise { sigma: f64, limit: f64 },
    /// The model predicts a `gain` that no step delivers.
    UnkeptPrediction { gain: f64, limit: f64 },
    /// The noise `sigma` hides the curvature in some direction.
    FlatValley { sigma: f64, limit: f64 },
    /// From the spacing h to 4h, the `symptom` of a kink showed `by` this much.
    Kink { symptom: &'static str, by: f64, limit: f64 },
    /// Points beside the best one fail, and `count` did in all.
    Failures { count: usize },
    /// The check needed values that never came.
    Unanswered,
    /// f stays level `along` a variable.
    Plateau { along: String, limit: f64 },
    /// The lowest values are exactly level, or lie on a bound, behind a jump of this `height`.
    Jump { height: f64, limit: f64 },
    /// So many `checks` in a row found only gains too small to matter.
    Crawl { checks: usize, limit: f64 },
    /// `what`, a variable or f, has reached `value`.
    Unbounded { what: String, value: f64, limit: f64 },
    /// The limits in `conflict`, by their place among all and their label, could not be met together.
    /// The least worst `violation` is in the units of its output.
    Infeasible { conflict: Vec<(usize, String)>, violation: f64 },
    /// A slope beside the point differs from the Jacobian's `by` this multiple of what noise and
    /// curvature explain.
    Unsmooth { by: f64, limit: f64 },
    /// No multipliers hold the point.
    Cusp,
    /// None is better of the `neighbours`, of which so many `failed`, nor of the `others` that the models
    /// ranked best. If the problem `is_mixed`, its continuous variables have passed their own check.
    Neighbours { neighbours: usize, failed: usize, others: usize, is_mixed: bool },
    /// The outputs times the variables are so many `numbers`.
    TooLarge { numbers: usize, limit: usize },
    /// The start has no value.
    FailedStart,
}

impl Reason {
    /// What this reason means for the point.
    pub fn verdict(&self) -> Verdict {
        match self {
            Self::Fitted { .. } | Self::Neighbours { .. } => Verdict::Converged,
            Self::NoisyOutputs { .. } => Verdict::Stalled,
            Self::Pinned
            | Self::NewtonStep { .. }
            | Self::SmallStep { .. }
            | Self::SmallGain { .. } => Verdict::Converged,
            Self::Constant { .. }
            | Self::Noise { .. }
            | Self::UnkeptPrediction { .. }
            | Self::FlatValley { .. }
            | Self::Kink { .. }
            | Self::Unsmooth { .. }
            | Self::Cusp
            | Self::Failures { .. }
            | Self::Unanswered
            | Self::Plateau { .. }
            | Self::Jump { .. }
            | Self::Crawl { .. } => Verdict::Stalled,
            Self::Unbounded { .. } => Verdict::Unbounded,
            Self::Infeasible { .. } => Verdict::Infeasible,
            Self::Good { .. } => Verdict::Good,
            Self::FailedStart | Self::TooLarge { .. } => Verdict::Failed,
        }
    }

    /// The quantity that decided, and what it was held against.
    pub fn figures(&self) -> (f64, f64) {
        match *self {
            Self::Pinned | Self::Cusp | Self::Constant { .. } => (0.0, 0.0),
            Self::SmallStep { share: value, limit }
            | Self::NewtonStep { miss: value, limit, .. }
            | Self::Good { left: value, limit }
            | Self::SmallGain { gain: value, limit }
            | Self::Noise { sigma: value, limit }
            | Self::UnkeptPrediction { gain: value, limit }
            | Self::FlatValley { sigma: value, limit }
            | Self::Kink { by: value, limit, .. }
            | Self::Unsmooth { by: value, limit }
            | Self::Jump { height: value, limit }
            | Self::Unbounded { value, limit, .. } => (value, limit),
            Self::Fitted { errors, limit } => (errors, limit),
            Self::NoisyOutputs { sigma } => (sigma, 0.0),
            Self::Infeasible { violation, .. } => (violation, 0.0),
            Self::Failures { count } => (count as f64, 0.0),
            Self::Plateau { limit, .. } | Self::Crawl { limit, .. } => (0.0, limit),
            Self::Neighbours { neighbours, .. } => (0.0, neighbours as f64),
            Self::TooLarge { numbers, limit } => (numbers as f64, limit as f64),
            Self::FailedStart | Self::Unanswered => (1.0, 0.0),
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pinned => write!(f, "every variable is pinned by its bounds"),
            Self::SmallStep { share, limit } => write!(
                f,
                "the last step, {share:.1e} of the variables' sizes, is within the tolerance {limit:.1e}"
            ),
            Self::NewtonStep { share, .. } => write!(
                f,
                "f is a bowl here, and a last step to its bottom, {share:.1e} of the variables' sizes, \
                 gained as predicted"
            ),
            Self::SmallGain { gain, limit } => write!(
                f,
                "the gain left, {gain:.1e}, is within four times the noise of f, {limit:.1e}"
            ),
            Self::Fitted { errors, limit } => {
                write!(f, "the step that is left, {errors:.1e} standard errors, is within {limit}")
            }
            Self::NoisyOutputs { sigma } => write!(
                f,
                "noise or rounding of about {sigma:.1e} in each residual hides where the best fit \
                 is. Print more digits, or tighten the simulation's own tolerances"
            ),
            Self::Good { left, limit } => {
                write!(f, "about {left:.1e} is left to gain, and `good_to` allows {limit:.1e}")
            }
            Self::Constant { value } => write!(f, "no value differed from the first, {value:?}"),
            Self::Noise { sigma, .. } => {
                write!(
                    f,
                    "gains are lost in the noise of f, which is about {sigma:.1e}; more digits or a less noisy simulation would help"
                )
            }
            Self::UnkeptPrediction { gain, limit } => write!(
                f,
                "the model promises a gain of {gain:.1e}, above four times the noise of f, \
                 {limit:.1e}, but no step delivers it; f may have a kink or a step here"
            ),
            Self::FlatValley { sigma, .. } => write!(
                f,
                "the noise of f, about {sigma:.1e}, hides its curvature along a flat valley; \
                 more digits would help, or fixing one of the variables that act alike"
            ),
            Self::Kink { symptom, by, limit } => write!(
                f,
                "f has a kink here: at four times the spacing, {symptom} by {by:.2}, against a \
                 limit of {limit}"
            ),
            Self::Failures { .. } => write!(f, "points right beside the best one fail"),
            Self::Unanswered => write!(
                f,
                "evaluations beside the best point never came back, so it could not be checked"
            ),
            Self::Plateau { along, limit } => {
                write!(f, "f stays level, within {limit:.1e}, along {along}")
            }
            Self::Jump { height, .. } => write!(
                f,
                "the best value lies behind a jump of {height:.1e}, so it may not be a real one. \
                 Check that the simulation succeeds at the best point: after a crash, a script may \
                 hand on a line that was printed earlier, or an old result file"
            ),
            Self::Crawl { checks, limit } => {
                write!(f, "{checks} restarts each gained less than {limit:.1e}")
            }
            Self::Unbounded { what, value, limit } => write!(
                f,
                "f keeps improving without end: {what} is at {value:.1e}, past {limit:.1e}"
            ),
            Self::Infeasible { conflict, violation } => write!(
                f,
                "no point was found that meets the {} on {}{}; the nearest misses by {violation:.4e}",
                if conflict.len() == 1 { "limit" } else { "limits" },
                Names(conflict),
                if conflict.len() == 1 { "" } else { " at once" },
            ),
            Self::Cusp => write!(
                f,
                "no multipliers hold the point; the active limits and bounds may be almost parallel here"
            ),
            Self::Unsmooth { by, .. } => write!(
                f,
                "an output has a kink or a step here: its slope changes by {by:.1e} times what noise \
                 and curvature explain. If it is the largest of several numbers, give them all as a \
                 vector, with a limit or with `reduce`"
            ),
            Self::Neighbours { neighbours, failed, others, is_mixed } => {
                write!(
                    f,
                    "no neighbour is better: all {neighbours} designs that differ by one value of one variable were evaluated"
                )?;
                if *failed > 0 {
                    write!(f, " ({failed} failed)")?;
                }
                if *others > 0 {
                    write!(f, ", and the {others} others that the models ranked best")?;
                }
                match is_mixed {
                    true => write!(
                        f,
                        ", each with the continuous variables where the models would have them"
                    ),
                    false => Ok(()),
                }
            }
            Self::TooLarge { numbers, limit } => write!(
                f,
                "the outputs times the variables are {numbers} slopes, and a design may have {limit}"
            ),
            Self::FailedStart => write!(f, "the start has no value"),
        }
    }
}

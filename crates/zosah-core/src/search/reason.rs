//! Why a search ended.

/// The kinds of [`Reason`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The point passed the check of a local minimum.
    Converged,
    /// Less than `good_to` is left to gain, or no more than the noise hides.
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
    /// A model, which fresh points have borne out, rises every way and leaves only this `gain`.
    Bowl { gain: f64, limit: f64 },
    /// The step that a fit has left is this many standard `errors` long.
    Fitted { errors: f64, limit: f64 },
    /// In so many of the prior's `modes`, and by their trend beyond, about so much of χ² is `left` to gain.
    /// It `is_matched` if the misfit is about what the sigmas allow.
    Calibrated { left: f64, limit: f64, modes: usize, is_matched: bool },
    /// A fit in the prior's modes gains no more, though about so much seems `left`.
    Uncalibrated { left: f64, limit: f64 },
    /// Draws from the posterior were wanted, and the fit does not fix one.
    NoPosterior,
    /// The draws from the posterior have this median `misfit`.
    UnfitDraws { misfit: f64, limit: f64 },
    /// The noise `sigma` of each residual is too heavy for the best fit to be shown.
    NoisyOutputs { sigma: f64 },
    /// The residuals of an estimated noise level vanish, which hides the others.
    VanishedLevel,
    /// The gain that is `left` is below the margin of `good_to`.
    Good { left: f64, limit: f64 },
    /// Noise that is worth `sigma` hides any further gain, of which about so much may be `left`.
    Rough { left: f64, sigma: f64 },
    /// Kinks of an output meet here. Their planes promise no gain that matters, and about so much may be `left`.
    Cornered { left: f64, limit: f64 },
    /// A fit only crawls along a valley, in which about so much may be `left`.
    Sloppy { left: f64, limit: f64 },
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
    /// The best design stood out from its neighbours by this `gap`, and gave another value when it was repeated.
    Unrepeatable { gap: f64 },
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
            Self::Fitted { .. } | Self::Bowl { .. } | Self::Neighbours { .. } => Verdict::Converged,
            Self::Calibrated { .. } => Verdict::Converged,
            Self::Uncalibrated { .. } | Self::NoPosterior | Self::UnfitDraws { .. } => {
                Verdict::Stalled
            }
            Self::NoisyOutputs { .. } | Self::VanishedLevel => Verdict::Stalled,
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
            | Self::Unrepeatable { .. }
            | Self::Crawl { .. } => Verdict::Stalled,
            Self::Unbounded { .. } => Verdict::Unbounded,
            Self::Infeasible { .. } => Verdict::Infeasible,
            Self::Good { .. }
            | Self::Rough { .. }
            | Self::Cornered { .. }
            | Self::Sloppy { .. } => Verdict::Good,
            Self::FailedStart | Self::TooLarge { .. } => Verdict::Failed,
        }
    }

    /// About how much may be left to gain, if the point is only [good](Verdict::Good).
    pub fn gain_left(&self) -> Option<f64> {
        match *self {
            Self::Good { limit: left, .. }
            | Self::Rough { left, .. }
            | Self::Cornered { left, .. }
            | Self::Sloppy { left, .. } => Some(left),
            _ => None,
        }
    }

    pub(crate) fn is_success(&self) -> bool {
        matches!(self.verdict(), Verdict::Converged | Verdict::Good)
    }

    /// The quantity that decided, and what it was held against.
    pub fn figures(&self) -> (f64, f64) {
        match *self {
            Self::Pinned
            | Self::NoPosterior
            | Self::Cusp
            | Self::VanishedLevel
            | Self::Constant { .. } => (0.0, 0.0),
            Self::SmallStep { share: value, limit }
            | Self::NewtonStep { miss: value, limit, .. }
            | Self::Good { left: value, limit }
            | Self::Cornered { left: value, limit }
            | Self::Sloppy { left: value, limit }
            | Self::Calibrated { left: value, limit, .. }
            | Self::Uncalibrated { left: value, limit }
            | Self::UnfitDraws { misfit: value, limit }
            | Self::Rough { left: value, sigma: limit }
            | Self::SmallGain { gain: value, limit }
            | Self::Bowl { gain: value, limit }
            | Self::Noise { sigma: value, limit }
            | Self::UnkeptPrediction { gain: value, limit }
            | Self::FlatValley { sigma: value, limit }
            | Self::Kink { by: value, limit, .. }
            | Self::Unsmooth { by: value, limit }
            | Self::Jump { height: value, limit }
            | Self::Unbounded { value, limit, .. } => (value, limit),
            Self::Fitted { errors, limit } => (errors, limit),
            Self::NoisyOutputs { sigma } => (sigma, 0.0),
            Self::Unrepeatable { gap } => (gap, 0.0),
            Self::Infeasible { violation, .. } => (violation, 0.0),
            Self::Failures { count } => (count as f64, 0.0),
            Self::Plateau { limit, .. } | Self::Crawl { limit, .. } => (0.0, limit),
            Self::Neighbours { neighbours, .. } => (0.0, neighbours as f64),
            Self::TooLarge { numbers, limit } => (numbers as f64, limit as f64),
            Self::FailedStart | Self::Unanswered => (1.0, 0.0),
        }
    }
}

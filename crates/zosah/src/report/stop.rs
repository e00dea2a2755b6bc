//! The kinds of stop.

use std::fmt;

/// The reason for which a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stop {
    /// No step gains anything more, and the point has passed the check of a minimum.
    Converged,
    /// Less than [`good_to`](crate::Options::good_to) is left to gain, or no more than noise
    /// or a flat valley hides. [`gain_left`](crate::Report::gain_left) says about how much.
    Good,
    /// A value reached the target.
    Target,
    /// A sweep has an outcome for each of its points.
    Swept,
    /// The evaluations or the steps were used up.
    Budget,
    /// The method makes no progress, and cannot vouch for the point.
    Stalled,
    /// No point was found that meets the limits.
    Infeasible,
    /// The objective goes on improving without end.
    Unbounded,
    /// The time was used up.
    Time,
    /// The caller or the observer stopped the run, or it has not ended yet.
    Interrupted,
    /// The start failed, a long run of points failed, or there was an error.
    Failed,
}

impl Stop {
    /// The word for this reason in every front end.
    pub fn name(self) -> &'static str {
        match self {
            Self::Converged => "converged",
            Self::Good => "good",
            Self::Target => "target",
            Self::Swept => "swept",
            Self::Budget => "budget",
            Self::Stalled => "stalled",
            Self::Infeasible => "infeasible",
            Self::Unbounded => "unbounded",
            Self::Time => "time",
            Self::Interrupted => "interrupted",
            Self::Failed => "failed",
        }
    }

    /// Whether the run did what it was asked to do.
    pub fn success(self) -> bool {
        match self {
            Self::Converged | Self::Good | Self::Target | Self::Swept => true,
            Self::Budget
            | Self::Stalled
            | Self::Infeasible
            | Self::Unbounded
            | Self::Time
            | Self::Interrupted
            | Self::Failed => false,
        }
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

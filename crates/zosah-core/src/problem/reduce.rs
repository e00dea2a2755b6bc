//! Objectives that are stated as a vector of smooth terms.

/// How the numbers of a vector become the objective.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduce {
    /// The largest.
    Max,
    /// The largest absolute value.
    MaxAbs,
    /// The sum of the absolute values.
    AbsSum,
    /// The least.
    Min,
    /// The mean.
    Mean,
    /// The sum.
    Sum,
}

impl Reduce {
    /// Every kind.
    pub const ALL: [Self; 6] =
        [Self::Max, Self::MaxAbs, Self::AbsSum, Self::Min, Self::Mean, Self::Sum];

    /// The word for it in every front end.
    pub fn name(self) -> &'static str {
        match self {
            Self::Max => "max",
            Self::MaxAbs => "max_abs",
            Self::AbsSum => "abs_sum",
            Self::Min => "min",
            Self::Mean => "mean",
            Self::Sum => "sum",
        }
    }

    /// The objective's value for these `terms`.
    pub fn of(self, terms: &[f64]) -> f64 {
        let (count, terms) = (terms.len() as f64, terms.iter().copied());
        match self {
            Self::Max => terms.fold(f64::NEG_INFINITY, f64::max),
            Self::MaxAbs => terms.map(f64::abs).fold(0.0, f64::max),
            Self::AbsSum => terms.map(f64::abs).sum(),
            Self::Min => terms.fold(f64::INFINITY, f64::min),
            Self::Mean => terms.sum::<f64>() / count,
            Self::Sum => terms.sum(),
        }
    }

    /// Whether the objective has kinks, so that a search must see each term.
    pub(crate) fn has_kinks(self) -> bool {
        !matches!(self, Self::Mean | Self::Sum)
    }
}

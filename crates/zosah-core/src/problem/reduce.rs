//! Objectives with kinks, stated as a vector of smooth terms.

/// How the numbers of a vector become the objective.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduce {
    /// The largest.
    Max,
    /// The largest absolute value.
    MaxAbs,
    /// The sum of the absolute values.
    AbsSum,
}

impl Reduce {
    /// Every kind.
    pub const ALL: [Self; 3] = [Self::Max, Self::MaxAbs, Self::AbsSum];

    /// The word for it in every front end.
    pub fn name(self) -> &'static str {
        match self {
            Self::Max => "max",
            Self::MaxAbs => "max_abs",
            Self::AbsSum => "abs_sum",
        }
    }

    /// The objective's value for these `terms`.
    pub fn of(self, terms: &[f64]) -> f64 {
        let terms = terms.iter().copied();
        match self {
            Self::Max => terms.fold(f64::NEG_INFINITY, f64::max),
            Self::MaxAbs => terms.map(f64::abs).fold(0.0, f64::max),
            Self::AbsSum => terms.map(f64::abs).sum(),
        }
    }
}

//! The choices of a least-squares fit: the loss, the priors, and what the weights of the residuals mean.
//!
//! A fit's *terms* are the residuals of its priors, and then those of its data.

use std::ops::Range;

use super::scoring::check_finite;
use crate::{Cause, Failure, Field, InvalidInput, NoiseGroup, Numbers, Prior, Vector};

/// The most residuals that a fit may have.
pub const MAX_RESIDUALS: usize = 1_000_000;
/// The most variables that the least-squares method holds. With more, a fit is searched in its
/// prior's modes. Without priors, the scalar method minimises the sum, and nothing is said of the uncertainty.
pub const MAX_FIT_VARIABLES: usize = 500;
/// The most variables times residuals that it holds, with the same fallback.
pub const MAX_JACOBIAN: usize = 10_000_000;

/// How residuals are summed, and how their errors are read.
///
/// # Examples
///
/// ```
/// use zosah_core::{Fitting, Loss, LossKind};
///
/// let loss = Loss { kind: LossKind::Huber, scale: 1.0 };
/// let fitting = Fitting { loss, ..Fitting::default() };
/// assert_eq!(fitting.sum(&[0.5, -3.0]), 0.25 + 5.0);
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fitting {
    /// The loss of each residual that none of `sections` holds.
    pub loss: Loss,
    /// Residuals with a loss of their own, such as one table's. The ranges ascend and do not overlap.
    pub sections: Vec<(Range<usize>, Loss)>,
    /// Whether each residual was divided by its true standard deviation. If not, the covariance is
    /// scaled by the residual.
    pub absolute_errors: bool,
    /// Each prior, with the index of its variable. Priors are always absolute.
    pub priors: Vec<(usize, Prior)>,
    /// The correlations among the priors. No variable is in two fields.
    pub fields: Vec<Field>,
    /// The residuals whose noise levels are estimated. Any others must have absolute errors. With
    /// priors, no groups and errors that are not absolute, all residuals share one such level.
    pub groups: Vec<NoiseGroup>,
}

/// What a residual r adds to the sum: c²ρ(r²/c²), where c is the `scale`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Loss {
    /// The function ρ.
    pub kind: LossKind,
    /// The size beyond which a residual counts as an outlier: SciPy's `f_scale`.
    pub scale: f64,
}

/// The functions ρ(z), as SciPy defines them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LossKind {
    /// z: plain least squares.
    #[default]
    Linear,
    /// 2(√(1 + z) − 1).
    SoftL1,
    /// z up to 1, and 2√z − 1 beyond.
    Huber,
    /// ln(1 + z).
    Cauchy,
    /// arctan z.
    Arctan,
}

impl LossKind {
    /// Every kind.
    pub const ALL: [Self; 5] =
        [Self::Linear, Self::SoftL1, Self::Huber, Self::Cauchy, Self::Arctan];

    /// SciPy's name for it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Linear => "linear",
            Self::SoftL1 => "soft_l1",
            Self::Huber => "huber",
            Self::Cauchy => "cauchy",
            Self::Arctan => "arctan",
        }
    }
}

impl std::str::FromStr for LossKind {
    type Err = InvalidInput;

    fn from_str(name: &str) -> Result<Self, InvalidInput> {
        Self::ALL.into_iter().find(|kind| kind.name() == name).ok_or_else(|| {
            let names = Self::ALL.map(Self::name).join(", ");
            InvalidInput(format!("the loss must be one of {names}, not {name:?}"))
        })
    }
}

impl Default for Loss {
    fn default() -> Self {
        Self { kind: LossKind::Linear, scale: 1.0 }
    }
}

impl Loss {
    /// What `residual` adds to the sum.
    pub fn of(self, residual: f64) -> f64 {
        let (square, unit) = (residual * residual, self.scale * self.scale);
        let z = square / unit;
        match self.kind {
            LossKind::Linear => square,
            LossKind::SoftL1 => 2.0 * square / (1.0 + (1.0 + z).sqrt()),
            LossKind::Huber if z <= 1.0 => square,
            LossKind::Huber => 2.0 * self.scale * residual.abs() - unit,
            LossKind::Cauchy => unit * z.ln_1p(),
            LossKind::Arctan => unit * z.atan(),
        }
    }

    /// The signed root of the loss, so that any loss is a sum of squares, and its slope by the `residual`.
    pub(crate) fn root(self, residual: f64) -> (f64, f64) {
        match self.of(residual).sqrt().copysign(residual) {
            0.0 => (0.0, 1.0),
            root => (root, self.weights(residual).0 * residual / root),
        }
    }

    /// ρ′ and ρ′ + 2zρ″. Half the loss has the slope ρ′r, and the second is its curvature.
    pub(crate) fn weights(self, residual: f64) -> (f64, f64) {
        let z = (residual / self.scale).powi(2);
        match self.kind {
            LossKind::Linear => (1.0, 1.0),
            LossKind::SoftL1 => ((1.0 + z).sqrt().recip(), (1.0 + z).sqrt().powi(-3)),
            LossKind::Huber if z <= 1.0 => (1.0, 1.0),
            LossKind::Huber => (z.sqrt().recip(), 0.0),
            LossKind::Cauchy => {
                let weight = (1.0 + z).recip();
                (weight, weight * (2.0 * weight - 1.0))
            }
            LossKind::Arctan => {
                let weight = (1.0 + z * z).recip();
                (weight, weight * (4.0 * weight - 3.0))
            }
        }
    }
}

impl Fitting {
    /// The value f of a point with these terms, or NaN if it has failed: if there are none, or
    /// one of them or the sum is not finite. A search ranks points by exactly these bits.
    ///
    /// With the linear loss, f is the sum of squares, and always twice SciPy's `cost`. With estimated
    /// noise levels it is −2 ln L plus the squares of the priors, which may be negative.
    pub fn sum(&self, terms: &[f64]) -> f64 {
        let sum: f64 = match self.estimates_noise() {
            true => self.deviance(&self.levels(terms)),
            false => self.losses().zip(terms).map(|(loss, &r)| loss.of(r)).sum(),
        };
        let is_whole = !terms.is_empty() && terms.iter().all(|r| r.is_finite());
        if is_whole && sum.is_finite() { sum } else { f64::NAN }
    }

    /// The value and the terms of the point `x`, which has these `residuals`. So many of its `variables`
    /// are free.
    pub(super) fn score(
        &self,
        x: &[f64],
        residuals: Numbers,
        variables: usize,
    ) -> Result<(f64, Numbers), Failure> {
        let count = residuals.len();
        let fault = match count {
            1..=MAX_RESIDUALS if !self.estimates_noise() => None,
            1..=MAX_RESIDUALS => self.level_fault(Some(count), variables),
            _ => Some(format!("there are {count} residuals, and a fit takes 1 to {MAX_RESIDUALS}")),
        };
        fault.map_or(Ok(()), |detail| Err(Failure::new(Cause::Unreadable, detail)))?;
        check_finite(&residuals, &"the residuals")?;
        let priors = self.prior_terms(x);
        check_finite(&priors, &"the priors")?;
        let terms = match priors.is_empty() {
            true => residuals,
            false => priors.iter().chain(residuals.iter()).copied().collect(),
        };
        match self.sum(&terms) {
            sum if sum.is_finite() => Ok((sum, terms)),
            _ => Err(Failure::new(Cause::NotFinite, "the sum of the squared residuals overflows")),
        }
    }

    /// The loss of each term in turn, without end.
    pub fn losses(&self) -> impl Iterator<Item = Loss> {
        let mut sections = self.sections.iter().peekable();
        self.priors.iter().map(|_| Loss::default()).chain((0..).map(move |i| {
            while sections.next_if(|(range, _)| range.end <= i).is_some() {}
            sections.peek().filter(|(range, _)| range.start <= i).map_or(self.loss, |own| own.1)
        }))
    }

    /// The [weights](Loss::weights) of each term, over its noise level squared.
    pub(crate) fn weights(&self, terms: &[f64]) -> impl Iterator<Item = (f64, f64)> {
        let levels = self.estimates_noise().then(|| self.levels(terms));
        self.losses().zip(terms).enumerate().map(move |(i, (loss, &r))| {
            let (precision, (weight, curvature)) =
                (levels.as_ref().map_or(1.0, |levels| levels.precision(i)), loss.weights(r));
            (precision * weight, precision * curvature)
        })
    }

    /// One over the noise level of each term. That level is 1 unless it is estimated.
    pub(crate) fn units(&self, terms: &[f64]) -> Vector {
        let levels = self.estimates_noise().then(|| self.levels(terms));
        Vector::from_fn(terms.len(), |i, _| {
            levels.as_ref().map_or(1.0, |all| all.precision(i).sqrt())
        })
    }

    /// The same for the data alone.
    pub(crate) fn data_units(&self, terms: &[f64]) -> Vector {
        self.units(terms).rows_range(self.priors.len()..).into()
    }

    /// The [root](Loss::root) of each datum's loss, and its slope.
    pub(crate) fn rooted(&self, terms: &[f64]) -> (Vector, Vector) {
        let root = |(loss, &r): (Loss, &f64)| loss.root(r);
        let (roots, slopes): (Vec<f64>, Vec<f64>) =
            self.losses().zip(terms).skip(self.priors.len()).map(root).unzip();
        (roots.into(), slopes.into())
    }

    /// χ² at a point with these terms and the value `f`. The two differ only if levels are estimated.
    pub(crate) fn chi_square(&self, terms: &[f64], f: f64) -> f64 {
        if self.estimates_noise() { self.levels(terms).chi_square() } else { f }
    }

    pub(crate) fn is_linear(&self) -> bool {
        self.distinct_losses().all(|loss| loss.kind == LossKind::Linear)
    }

    fn distinct_losses(&self) -> impl Iterator<Item = Loss> {
        self.sections.iter().map(|&(_, loss)| loss).chain([self.loss])
    }

    pub(crate) fn check(&self) -> Result<(), InvalidInput> {
        if let Some(Loss { scale, .. }) =
            self.distinct_losses().find(|loss| !(1e-100..=1e100).contains(&loss.scale))
        {
            return Err(InvalidInput(format!(
                "the scale of a loss must be from 1e-100 to 1e100, not {scale:?}"
            )));
        }
        if !self.sections.iter().flat_map(|(range, _)| [range.start, range.end]).is_sorted() {
            return Err(InvalidInput("the sections of a fit must ascend and not overlap".into()));
        }
        let mut ranges: Vec<_> = self.groups.iter().flat_map(|group| &group.residuals).collect();
        ranges.sort_by_key(|range| range.start);
        if !ranges.iter().flat_map(|range| [range.start, range.end]).is_sorted() {
            return Err(InvalidInput("a residual is in two noise groups".into()));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_weights_are_the_derivatives_of_the_loss() {
        for kind in LossKind::ALL {
            let (loss, h) = (Loss { kind, scale: 0.7 }, 1e-4);
            for r in [-3.0, 0.2, 0.9] {
                let [below, here, above] = [r - h, r, r + h].map(|r| loss.of(r) / 2.0);
                let (weight, curvature) = loss.weights(r);
                assert!(((above - below) / (2.0 * h) - weight * r).abs() < 1e-6);
                assert!(((above + below - 2.0 * here) / (h * h) - curvature).abs() < 1e-6);
            }
        }
    }

    #[test]
    fn each_section_has_its_own_loss() {
        let huber = Loss { kind: LossKind::Huber, scale: 1.0 };
        let fitting =
            Fitting { sections: vec![(1..2, huber), (3..4, huber)], ..Fitting::default() };
        assert_eq!(fitting.sum(&[3.0; 5]), 9.0 + 5.0 + 9.0 + 5.0 + 9.0);
    }

    #[test]
    fn a_bounded_loss_does_not_hide_an_infinite_residual() {
        let loss = Loss { kind: LossKind::Arctan, scale: 1.0 };
        assert!(Fitting { loss, ..Fitting::default() }.sum(&[f64::INFINITY]).is_nan());
    }
}

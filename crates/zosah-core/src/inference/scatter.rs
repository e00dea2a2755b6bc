//! The variance of a fit's residuals, as they show it themselves.

use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

use crate::{
    Fitting, Loss, LossKind, Vector, differences::Jacobian, linalg::dense, model::Weights,
};

/// Residuals are plainly correlated above this, if it is also so many of its own standard errors.
const CORRELATED: (f64, f64) = (0.5, 3.5);

/// How far f may rise.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dispersion {
    /// The factor of (JᵀWJ)⁻¹ in the covariance, and the rise of f for one standard error.
    pub variance: f64,
    pub unit: f64,
    /// The degrees of freedom of the variance, unless it is known.
    freedom: Option<f64>,
    /// The residuals whose levels are estimated.
    estimated: usize,
}

impl Dispersion {
    /// Also gives the `jacobian` the weights W. `None` if the residuals cannot tell their variance.
    pub fn new(fitting: &Fitting, terms: &[f64], jacobian: &mut Jacobian) -> Option<Self> {
        let known = Self { variance: 1.0, unit: 1.0, freedom: None, estimated: 0 };
        let all = || fitting.losses().zip(terms.iter().copied());
        if fitting.estimates_noise() {
            let (levels, mut weights) =
                (fitting.levels(terms), Weights::new(fitting, terms, 1.0).roots);
            let leverages = dense::row_norms(&jacobian.changes(&jacobian.whitened()));
            let (mut unit, mut freedom, mut growth, estimated) =
                (0.0, 0.0, 1.0, levels.counts.iter().sum());
            let mut members = vec![Vec::new(); levels.counts.len()];
            all().enumerate().for_each(|(i, term)| {
                levels.of[i].into_iter().for_each(|k| members[k].push((i, term)))
            });
            for (members, level) in members.into_iter().zip(&levels.variances) {
                let own: f64 = members.iter().map(|&(i, _)| 1.0 - leverages[i].powi(2)).sum();
                // Weights that are estimated widen the errors, by Meier's formula.
                let share = (members.len() as f64 - own) / jacobian.rank().max(1) as f64;
                growth += 4.0 * share * (1.0 - share) / own;
                let (variance, slope) =
                    huber(&Vec::from_iter(members.iter().map(|one| one.1)), own)?;
                members
                    .iter()
                    .for_each(|&(i, _)| weights[i] = variance.max(*level / 2.0).sqrt().recip());
                (unit, freedom) = (unit + own * slope * variance / level, freedom + own);
            }
            jacobian.reweigh(weights)?;
            Some(Self {
                variance: growth,
                unit: unit / estimated as f64,
                freedom: Some(freedom),
                estimated,
            })
        } else if fitting.absolute_errors && (fitting.is_linear() || !fitting.priors.is_empty()) {
            Some(known)
        } else if fitting.absolute_errors {
            // A robust loss rises less than χ² does. The residuals show how much, but normal ones set a floor.
            let unit = |residuals: &[(Loss, f64)]| {
                huber(residuals, residuals.len() as f64).map(|(variance, slope)| variance * slope)
            };
            let normal = |(i, (loss, _)): (usize, (Loss, f64))| {
                (loss, Normal::standard().inverse_cdf(((i as f64 + 1.0) * 0.618_034) % 1.0))
            };
            let own = Vec::from_iter(all());
            let normals =
                Vec::from_iter(own.iter().copied().cycle().take(1000).enumerate().map(normal));
            Some(Self {
                unit: unit(&normals).unwrap_or(1.0).max(unit(&own).unwrap_or(0.0)).min(1.0),
                ..known
            })
        } else {
            jacobian.reweigh(Vector::repeat(terms.len(), 1.0))?;
            let freedom = terms.len().saturating_sub(jacobian.rank()) as f64;
            let (variance, slope) = huber(&Vec::from_iter(all()), freedom)?;
            Some(Self { variance, unit: variance * slope, freedom: Some(freedom), ..known })
        }
    }

    /// The same with so many degrees of freedom less, if any are left.
    pub fn less(self, count: usize) -> Self {
        let Some(freedom) = self.freedom.filter(|&freedom| freedom > count as f64 + 0.5) else {
            return self;
        };
        let left = freedom - count as f64;
        let growth = if self.is_scaled() { freedom / left } else { 1.0 };
        Self {
            variance: self.variance * growth,
            unit: self.unit * growth,
            freedom: Some(left),
            ..self
        }
    }

    /// Whether the variance is in proportion to f.
    pub fn is_scaled(self) -> bool {
        self.freedom.is_some() && self.estimated == 0
    }

    /// How many standard errors a linear interval with this confidence `level` reaches.
    pub fn quantile(self, level: f64) -> f64 {
        quantile(level, self.freedom)
    }

    /// The rise of f at the ends of such an interval. For a linear model and one noise level, they are Student's.
    pub fn rise(self, level: f64) -> f64 {
        let (square, count) = (self.quantile(level).powi(2), self.estimated as f64);
        match self.freedom.filter(|_| count > 0.0) {
            Some(freedom) => self.unit * count * (square / freedom).ln_1p(),
            None => self.unit * square,
        }
    }
}

/// Huber's variance Σψ² / freedom / mean(ψ′)², and mean(ψ′). A fit makes a few residuals nearly vanish, and
/// those would decide the mean, so ψ′ is a secant over a window that shrinks slowly with their number.
fn huber(residuals: &[(Loss, f64)], freedom: f64) -> Option<(f64, f64)> {
    let (count, psi) = (residuals.len() as f64, |loss: Loss, r: f64| loss.weights(r).0 * r);
    let mut sizes: Vec<f64> = residuals.iter().map(|(_, r)| r.abs()).collect();
    // Two in three normal residuals are within σ.
    let sigma = *sizes.select_nth_unstable_by(residuals.len() * 2 / 3, f64::total_cmp).1;
    let window = 2.0 * sigma * count.powf(-0.2);
    let secant = |&(loss, r): &(Loss, f64)| match loss.kind {
        LossKind::Linear => 1.0,
        // Such a loss has a minimum at each clump of residuals, once they scatter beyond its scale.
        LossKind::Cauchy | LossKind::Arctan if sigma > 1.6 * loss.scale => f64::NAN,
        _ if window < 1e-6 * loss.scale => loss.weights(r).1,
        _ => (psi(loss, r + window) - psi(loss, r - window)) / (2.0 * window),
    };
    let slope = residuals.iter().map(secant).sum::<f64>() / count;
    let squares: f64 = residuals.iter().map(|&(loss, r)| psi(loss, r).powi(2)).sum();
    (freedom > 0.5 && slope > 0.0).then(|| (squares / freedom / (slope * slope), slope))
}

/// The correlation of each weighted residual with one of the next few, if it is plain.
pub fn autocorrelation(residuals: &[f64]) -> Option<f64> {
    let product = |lag: usize| {
        residuals.iter().zip(residuals.iter().skip(lag)).map(|(a, b)| a * b).sum::<f64>()
    };
    let (most, (least, errors)) =
        ((1..=4).map(product).fold(0.0, f64::max) / product(0), CORRELATED);
    (most > least && most * (residuals.len() as f64).sqrt() > errors).then_some(most)
}

/// The error of a mean of so many values with this `deviation`. A few values often understate their own
/// scatter, so it is widened by Student's t, until twice the error covers the truth 19 times in 20.
pub fn error_of_mean(deviation: f64, count: usize) -> f64 {
    let widening = quantile(0.95, Some(count as f64 - 1.0)) / quantile(0.95, None);
    widening * deviation / (count as f64).sqrt()
}

/// The half width, in standard errors, of an interval with this confidence `level`: Student's, if the variance
/// was estimated with some degrees of `freedom`, and else the normal one.
fn quantile(level: f64, freedom: Option<f64>) -> f64 {
    let student = freedom.and_then(|freedom| StudentsT::new(0.0, 1.0, freedom).ok());
    let tail = f64::midpoint(level, 1.0);
    student.map_or_else(|| Normal::standard().inverse_cdf(tail), |t| t.inverse_cdf(tail))
}

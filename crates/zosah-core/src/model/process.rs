//! The one model of all outputs: a Gaussian process around a law, with a linear trend.
//!
//! y(s) = y₀ + law(s) + Js + D(s∘s) + Σⱼ k(s·sⱼ)αⱼ, at offsets s from a centre that was evaluated.

use super::{
    kernel::{LocalKernel, diagonals},
    law::Laws,
    likelihood::{Beliefs, Tuning},
    regression::{Points, Regression},
};
use crate::{Matrix, Vector, linalg::dense};

/// The multiplications that a round may spend on its model, and on each step.
pub const STEP_WORK: usize = 300_000_000;

/// What a surrogate is fitted to.
pub struct Neighbourhood {
    /// The outputs at the centre.
    pub centre: Vector,
    /// A column for each point: its offset sⱼ from the centre, and the change of its outputs.
    pub offsets: Matrix,
    pub changes: Matrix,
    /// The last Jacobian. It stands in directions of which the points say nothing.
    pub prior: Matrix,
    /// How many points have come since the last fit.
    pub fresh: usize,
}

#[derive(Clone)]
pub struct Surrogate {
    /// The outputs at the centre, with their noise smoothed away.
    pub centre: Vector,
    pub jacobian: Matrix,
    /// The σ of each output, and those outputs that would have more, but for their ceilings.
    pub noise: Vector,
    pub pressed: Vec<usize>,
    pub(super) points: Points,
    pub(super) groups: Vec<Group>,
    /// y₀, J, D and α.
    level: Vector,
    trend: Matrix,
    diagonal: Matrix,
    weights: Matrix,
    laws: Option<Laws>,
}

/// Outputs that share a nugget.
#[derive(Clone)]
pub struct Group {
    pub outputs: Vec<usize>,
    pub regression: Regression,
    /// For each output, the variance of its curvature, and the part of that which its misfit does not show.
    pub amplitudes: Vector,
    pub presumed: Vector,
}

impl Surrogate {
    /// The plane with these values and slopes.
    pub fn plane(centre: Vector, jacobian: Matrix) -> Self {
        let (outputs, n) = jacobian.shape();
        Self {
            level: centre.clone(),
            trend: jacobian.clone(),
            diagonal: Matrix::zeros(outputs, 0),
            centre,
            jacobian,
            noise: Vector::zeros(outputs),
            pressed: Vec::new(),
            points: Points::new(Matrix::zeros(n, 0)),
            groups: Vec::new(),
            weights: Matrix::zeros(outputs, 0),
            laws: None,
        }
    }

    /// The one that touches it at `s`, with its centre there.
    pub fn plane_at(&self, s: &Vector) -> Self {
        Self::plane(self.at(s), self.jacobian_at(s))
    }

    /// Improves the `tuning` on the way. The `laws` come with their presumed forms, and with the growth that each
    /// output may have.
    pub fn fit(
        around: Neighbourhood,
        tuning: &mut Tuning,
        beliefs: &Beliefs,
        laws: Option<(Laws, Vector)>,
    ) -> Option<Self> {
        let Neighbourhood { centre, offsets, mut changes, prior, fresh } = around;
        let ((n, count), m) = (offsets.shape(), centre.len());
        (count > 0).then_some(())?;
        let (points, zero) = (Points::new(offsets), Vector::zeros(n));
        let work = count * count * (count + if beliefs.is_pooled { 0 } else { 3 * m });
        let laws = laws.map(|(mut laws, growths)| {
            for outputs in tuning.groups(m).into_iter().filter(|_| points.freedom() > 0) {
                let matters = |&i: &usize| beliefs.importance[i] > 0.0;
                let chosen: Vec<usize> = outputs
                    .into_iter()
                    .filter(matters)
                    .take(STEP_WORK / (9 * count * (count + n)))
                    .collect();
                if let Some(&first) = chosen.first() {
                    laws.choose(&chosen, &growths, &points, &changes, tuning.kernel(first));
                }
            }
            laws
        });
        let mut model = Self::plane(centre, prior);
        if let Some(laws) = &laws {
            let base = laws.at(&zero);
            for (mut change, s) in changes.column_iter_mut().zip(points.offsets.column_iter()) {
                change -= laws.at(&s.into()) - &base;
            }
            (model.level, model.trend) = (&model.level - base, Matrix::zeros(m, n));
        } else {
            changes.gemm(-1.0, &model.trend, &points.offsets, 1.0);
        }
        if points.freedom() > 1 || !beliefs.is_pooled {
            model.pressed =
                tuning.improve(&points, &changes, beliefs, fresh, (STEP_WORK / work).max(2));
        }
        (model.weights, model.laws, model.points) = (Matrix::zeros(m, count), laws, points);
        for outputs in tuning.groups(m) {
            model.take_in(
                &changes.select_rows(&outputs),
                tuning.kernel(outputs[0]),
                outputs,
                beliefs,
            )?;
        }
        model.diagonal = &model.weights * diagonals(&model.points.offsets).transpose();
        model.jacobian = model
            .laws
            .as_ref()
            .map_or(model.trend.clone(), |laws| &model.trend + laws.jacobian_at(&zero));
        (dense::is_finite(&model.jacobian) && dense::is_finite(&model.weights)).then_some(model)
    }

    fn take_in(
        &mut self,
        changes: &Matrix,
        kernel: LocalKernel,
        outputs: Vec<usize>,
        beliefs: &Beliefs,
    ) -> Option<()> {
        let (regression, freedom) = (self.points.regress(changes, kernel)?, self.points.freedom());
        let ((slopes, weights), misfits) = (
            regression.coefficients(),
            dense::row_norms(&regression.left).map(|length| length * length),
        );
        let shown = &misfits / freedom.max(1) as f64;
        let amplitudes = match beliefs.is_pooled {
            true => shown.add_scalar(
                (beliefs.amplitude(0, misfits.sum(), freedom, kernel) - shown.sum()).max(0.0)
                    / outputs.len() as f64,
            ),
            false => Vector::from_fn(outputs.len(), |k, _| {
                beliefs.amplitude(outputs[k], misfits[k], freedom, kernel)
            }),
        };
        let smoothing = kernel.nugget * weights.column_sum();
        for (k, &i) in outputs.iter().enumerate() {
            (self.centre[i], self.level[i]) =
                (self.centre[i] + smoothing[k], self.level[i] + smoothing[k]);
            self.noise[i] = (amplitudes[k] * kernel.nugget).sqrt();
        }
        for (to, from) in [(&mut self.trend, slopes), (&mut self.weights, weights)] {
            for (mut to, from) in to.column_iter_mut().zip(from.column_iter()) {
                outputs.iter().zip(&from).for_each(|(&i, part)| to[i] += part);
            }
        }
        let presumed = (&amplitudes - shown).map(|part| part.max(0.0));
        self.groups.push(Group { outputs, regression, amplitudes, presumed });
        Some(())
    }

    /// The number of points behind its curvature.
    pub fn points(&self) -> usize {
        self.points.offsets.ncols()
    }

    pub fn at(&self, s: &Vector) -> Vector {
        let mut outputs = &self.level + &self.trend * s;
        if self.points() > 0 {
            outputs.gemv(1.0, &self.diagonal, &s.component_mul(s), 1.0);
        }
        outputs.gemv(1.0, &self.weights, &self.products(s, LocalKernel::value), 1.0);
        self.laws.iter().for_each(|laws| outputs += laws.at(s));
        outputs
    }

    pub fn jacobian_at(&self, s: &Vector) -> Matrix {
        if self.points() == 0 || s.amax() == 0.0 {
            return self.jacobian.clone();
        }
        let mut jacobian = dense::scaled(&self.diagonal, &(s * 2.0))
            + &self.trend
            + &self.weights * self.weighted_offsets(&self.products(s, LocalKernel::slope));
        self.laws.iter().for_each(|laws| jacobian += laws.jacobian_at(s));
        jacobian
    }

    /// The Hessian at `s` of the sum of the outputs times these `multipliers`.
    pub fn hessian_at(&self, s: &Vector, multipliers: &Vector) -> Matrix {
        let factors = self
            .products(s, LocalKernel::curvature)
            .component_mul(&self.weights.tr_mul(multipliers));
        let mut hessian = &self.points.offsets * self.weighted_offsets(&factors);
        self.diagonal
            .tr_mul(multipliers)
            .iter()
            .enumerate()
            .for_each(|(j, half)| hessian[(j, j)] += 2.0 * half);
        self.laws.iter().for_each(|laws| hessian += laws.hessian_at(s, multipliers));
        hessian
    }

    /// The groups differ only in their nuggets, which play no part here.
    fn products(&self, s: &Vector, through: fn(LocalKernel, f64) -> f64) -> Vector {
        let kernel = self.groups.first().map(|group| group.regression.kernel);
        self.points.offsets.tr_mul(s).map(|u| kernel.map_or(0.0, |kernel| through(kernel, u)))
    }

    /// A row for each point: its offset times its factor.
    fn weighted_offsets(&self, factors: &Vector) -> Matrix {
        let offsets = &self.points.offsets;
        Matrix::from_fn(self.points(), offsets.nrows(), |j, i| offsets[(i, j)] * factors[j])
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;
    use crate::linalg::dense::tests::random;

    /// The surrogate of a function at these offsets, with any noise up to 1 allowed.
    pub fn fitted(at: impl Fn(&Vector) -> Vector, offsets: Matrix, is_pooled: bool) -> Surrogate {
        let (centre, (n, fresh)) = (at(&Vector::zeros(offsets.nrows())), offsets.shape());
        let changes: Vec<_> = offsets.column_iter().map(|s| at(&s.into()) - &centre).collect();
        let (changes, prior) = (Matrix::from_columns(&changes), Matrix::zeros(centre.len(), n));
        let ones = || Vector::repeat(if is_pooled { 1 } else { centre.len() }, 1.0);
        let beliefs = Beliefs {
            is_pooled,
            floors: ones() * 1e-12,
            ceilings: ones(),
            spans: ones(),
            importance: ones(),
        };
        let around = Neighbourhood { centre, offsets, changes, prior, fresh };
        Surrogate::fit(around, &mut Tuning::default(), &beliefs, None).unwrap()
    }

    #[test]
    fn each_output_has_its_own_noise() {
        let at = |s: &Vector| {
            let (smooth, scatter) = (s[0] + s[1] * s[1], (1e6 * (s[0] + 2.0 * s[1])).sin());
            Vector::from(vec![smooth, smooth + 0.03 * scatter])
        };
        let model = fitted(at, random(2, 50, 0), false);
        assert!(model.noise[0] < 1e-3 && (0.01..0.04).contains(&model.noise[1]), "{}", model.noise);
        assert!((model.jacobian[(0, 0)] - 1.0).abs() < 1e-3);
        assert!((model.jacobian[(1, 0)] - 1.0).abs() < 0.1);
    }
}

//! What a fresh Jacobian settles in a fit. Where the data fix the parameters well and Gauss-Newton's
//! Hessian is borne out, nothing is left to probe. The other parameters make the chart that is checked.

use std::ops::Range;

use rand::RngExt;

use super::{
    candidate::{Checked, Reduced},
    finding::{Conclusion, Finding, after_outlier},
    gains::Gains,
};
use crate::{
    Matrix, Reason, Vector,
    differences::{
        FEW_DIRECTIONS, Flaw, Jacobian, LEAST_SPACING, REAL_CHANGE, WEAK, feasible,
        measure_jacobian, measure_rays, resolve_faint,
    },
    linalg::dense,
    model::Weights,
    noise::{AIM, COARSE, LEAST_REPLICATE_NOISE, ROUGH, SIGNIFICANCE, STALE},
    problem::Program,
    search::{Chart, Elimination, Oracle, Sample},
    space::{FAILED, NEARBY},
    step::{DELIVERED, Quadratic, TrustRegion, UNCERTAIN, UNKEPT, VANISHING},
};

/// A size is at most this many times the distance over which the residuals bend.
const BENDS_IN_SIZE: f64 = 20.0;
/// Noise is tolerable at this share of what one standard error gains.
pub const TOLERABLE_NOISE: f64 = 0.1;

/// A sum of squares at `centre`. Limits that do not hold it count by their `penalties`.
pub struct Residuals {
    pub centre: Sample,
    pub program: Program,
    pub penalties: Vector,
    /// The first probes along each axis.
    pub spacings: Vector,
}

struct Linearised {
    fit: Residuals,
    terms: Range<usize>,
    weights: Weights,
    jacobian: Jacobian,
    sizes: Vector,
    gains: Gains,
    chi_square: f64,
}

/// The chart of what is left in doubt, or else the finding that the Jacobian alone leads to.
pub async fn reduce_fit(
    oracle: &mut Oracle,
    fit: Residuals,
) -> Result<(Reduced, Jacobian), Box<Checked>> {
    let (centre, terms) = (&fit.centre, fit.program.terms());
    let weights = Weights::among(&oracle.goal.fitting, &centre.outputs, terms.clone());
    let measured =
        measure_jacobian(oracle, centre, weights.roots.clone(), fit.spacings.clone()).await;
    oracle.forget_riders();
    let jacobian = measured.map_err(|flaw| {
        let finding = match flaw {
            Flaw::Failures(way) => Finding::Doubt(Conclusion::failures(oracle, &centre.x, &way)),
            Flaw::Outlier => after_outlier(oracle),
        };
        Box::new(Checked::new(oracle, finding, None))
    })?;
    let sizes = oracle.space.reaches(&centre.x).inf(&(&jacobian.bends * BENDS_IN_SIZE));
    let gains = Gains::new(oracle, &centre.outputs[terms.clone()], centre.f, jacobian.rank());
    let chi_square = oracle.goal.fitting.chi_square(&centre.outputs[terms.clone()], centre.f);
    let gains = gains.under(&jacobian.noise, &weights, chi_square);
    let mut linear = Linearised { fit, terms, weights, jacobian, sizes, gains, chi_square };
    let reduced = linear.reduce(oracle).await;
    let Linearised { fit, weights, jacobian, gains, .. } = linear;
    let words = match &reduced {
        Ok(reduced) => {
            format!("{} parameters that the Jacobian leaves in doubt", reduced.chart.kept.len())
        }
        Err(finding) => finding.describe(),
    };
    let gradient = 2.0 * jacobian.matrix.tr_mul(&weights.slopes);
    oracle.summarise_check(&fit.centre.iterate(), &gradient, gains.noise, words);
    match reduced {
        Ok(reduced) => Ok((reduced, jacobian)),
        Err(finding) => {
            let (least_gain, sigma, jacobian) = (gains.slight(), gains.noise, Some(jacobian));
            Err(Box::new(Checked {
                jacobian,
                least_gain,
                sigma,
                ..Checked::new(oracle, finding, None)
            }))
        }
    }
}

impl Linearised {
    async fn reduce(&mut self, oracle: &mut Oracle) -> Result<Reduced, Finding> {
        let is_zero = self.chi_square <= (REAL_CHANGE * self.jacobian.noise_length()).powi(2)
            || self.try_step(oracle).await?;
        resolve_faint(oracle, &self.fit.centre, &mut self.jacobian, AIM).await;
        let (centre, rank) = (&self.fit.centre, self.jacobian.rank());
        self.gains.unit =
            Gains::new(oracle, &centre.outputs[self.terms.clone()], centre.f, rank).unit;
        if self.gains.noise > TOLERABLE_NOISE * self.gains.unit && oracle.goal.limits().is_empty() {
            oracle.noise.is_random = self.is_random(oracle).await;
        }
        if let Some(way) = self.uncertain_direction(oracle) {
            let sigma = self.jacobian.noise_length() / (self.terms.len() as f64).sqrt();
            let reason = Reason::NoisyOutputs { sigma };
            return Err(Finding::Doubt(Conclusion::along(reason, &oracle.space, &centre.x, &way)));
        }
        // Zeros that are level one way may come from a crash, whose edge only the whole check can find.
        let has_idle = (0..centre.x.len()).any(|i| self.jacobian.response(i) == 0.0);
        if centre.f == 0.0 && has_idle {
            return Ok(self.chart(oracle, Vec::new(), false));
        }

        if is_zero {
            let times = if oracle.goal.fitting.estimates_noise() { AIM } else { 1.0 };
            self.gains.noise = self.gains.noise.max(times * self.chi_square);
        }
        let basic = self.well_fixed();
        // A gain that no step delivers means a kink, or a valley that is narrower than the probes.
        let is_unkept =
            !is_zero && self.gain_in(&self.factors(&basic).0) > UNKEPT * self.gains.slight();
        let is_trusted = is_zero
            || !is_unkept
                && self.jacobian.kink.is_none()
                && self.is_borne_out(oracle, &basic).await;
        let mut reduced = self.chart(oracle, if is_trusted { basic } else { Vec::new() }, is_zero);
        if is_unkept {
            // The noise that was measured may be that shape, unless six digits explain it.
            let printed = self.jacobian.noise.inf(&(centre.vector().abs() * (ROUGH / 10.0)));
            let noise = self.gains.under(&printed, &self.weights, self.chi_square).noise;
            (reduced.chart.noise, reduced.chart.shift) = (noise, 0.0);
        }
        Ok(reduced)
    }

    /// Tries the Gauss-Newton step if it predicts much, which spares the rest of the check. Tells
    /// whether f is zero within the tolerance, as at a singular root, which steps only ever approach.
    async fn try_step(&self, oracle: &mut Oracle) -> Result<bool, Finding> {
        let (Residuals { centre, program, penalties, .. }, zero) = (&self.fit, &self.sizes * 0.0);
        let (a, b) = self.weights.reduce(dense::scaled(&self.jacobian.matrix, &self.sizes));
        let model = Quadratic::Squares { a, b };
        let region = TrustRegion::around(&oracle.space, &centre.x, &self.sizes, WEAK);
        let step = region.minimise(&model, &zero);
        if -model.at(&step) <= self.gains.slight() {
            return Ok(false);
        }
        let shorter = region.with_radius(step.norm() / 5.0 + 1e-100).minimise(&model, &zero);
        let place = |step: &Vector| TrustRegion::place(&oracle.space, &centre.x, &self.sizes, step);
        let (mut places, way) =
            (vec![place(&step), place(&shorter)], step.component_mul(&self.sizes));
        // Steps only ever approach a singular root. If that lies at zero, zero is a short cut.
        let is_short =
            way.component_div(&oracle.space.sizes(&centre.x)).amax() <= oracle.tolerance().sqrt();
        let zeroed = oracle.space.zeroed(&centre.x, &way);
        if is_short && zeroed != centre.x && -model.at(&step) > VANISHING * self.chi_square {
            places.insert(0, zeroed.clone());
        }
        let resolution = oracle.space.own_digits(&centre.x, oracle.tolerance());
        let merit = |sample: &Sample| program.merit(&sample.vector(), penalties);
        for round in places.chunks(oracle.width.0) {
            let samples = oracle.samples(round).await.into_iter().flatten();
            let lowest = samples.min_by(|a, b| merit(a).total_cmp(&merit(b)));
            if let Some(lower) =
                lowest.filter(|one| merit(centre) - merit(one) > self.gains.slight())
            {
                if lower.x == zeroed {
                    oracle.space.shrink_scales(&centre.x, &zeroed, lower.f / centre.f);
                }
                // As an estimated level heads for zero, f falls without end.
                let is_endless = oracle.goal.fitting.estimates_noise()
                    || (STALE..0.5).contains(&(lower.f / centre.f))
                        && centre.f + model.at(&step) < DELIVERED * lower.f;
                let is_spent = is_endless && (&lower.x - &centre.x).abs() <= resolution;
                return if is_spent { Ok(true) } else { Err(Finding::Lower(lower.iterate())) };
            }
        }
        Ok(false)
    }

    /// Whether the noise of f shows even in a replicate, as rounding would not.
    async fn is_random(&self, oracle: &mut Oracle) -> bool {
        let (centre, noise) = (&self.fit.centre, self.gains.noise);
        // Residuals that are down to round-off differ too.
        noise > oracle.first() * LEAST_REPLICATE_NOISE.powi(2) && {
            let beside = oracle.value_at(&(&centre.x + oracle.space.float_grain(&centre.x))).await;
            (1e-3 * noise..FAILED).contains(&(beside - centre.f).abs())
        }
    }

    /// A direction in which the noise leaves the point uncertain, beside its standard errors and its size.
    fn uncertain_direction(&self, oracle: &Oracle) -> Option<Vector> {
        let (Self { jacobian, gains, .. }, centre) = (self, &self.fit.centre);
        let (noise, sizes) = (
            jacobian.noise_length(),
            self.sizes.zip_map(&centre.x, |size, x| size.min(x.abs().max(1.0))),
        );
        // A slope that holds only between very short probes pins nothing down.
        let sizes = sizes.inf(&(jacobian.spacings() / LEAST_SPACING));
        let response = oracle.space.map(|i| jacobian.response(i) * sizes[i]).max();
        if gains.noise <= (TOLERABLE_NOISE * gains.unit).max(gains.margin / SIGNIFICANCE)
            || noise <= LEAST_REPLICATE_NOISE * response
            || centre.f == 0.0
        {
            return None;
        } else if jacobian.rank() < jacobian.free.len().min(self.terms.len()) {
            return Some(jacobian.frame.column(0).into());
        }
        let level = gains.significant().sqrt().max(noise);
        let is_uncertain = |axis: &Vector| level * axis.component_div(&sizes).amax() > UNCERTAIN;
        jacobian.whitened().column_iter().map(Vector::from).find(is_uncertain)
    }

    /// The variables whose standard errors are small while the others are held. Among very many, only
    /// the weakest few are left out.
    fn well_fixed(&self) -> Vec<usize> {
        let Self { jacobian, sizes, gains, .. } = self;
        let columns = dense::triangle(
            &jacobian.changes(&Matrix::from_diagonal(sizes).select_columns(&jacobian.free)),
        );
        let strong = dense::pivots(columns.clone(), gains.unit.sqrt() / WEAK).len();
        let count = strong.max(jacobian.rank().saturating_sub(FEW_DIRECTIONS)).min(jacobian.rank());
        dense::pivots(columns, 0.0).into_iter().take(count).map(|k| jacobian.free[k]).collect()
    }

    /// Q and R⁻¹ of the weighted columns of these variables. Each column of R⁻¹ changes the residuals by 1.
    fn factors(&self, basic: &[usize]) -> (Matrix, Matrix) {
        let (q, r) =
            dense::orthonormalise(self.weights.apply(self.jacobian.matrix.select_columns(basic)));
        (
            q,
            dense::divide_by_lower(Matrix::identity(r.nrows(), r.nrows()), &r.transpose())
                .transpose(),
        )
    }

    /// The gain of the Gauss-Newton step in the variables that have this Q.
    fn gain_in(&self, q: &Matrix) -> f64 {
        q.tr_mul(
            &self
                .weights
                .slopes
                .zip_map(&self.weights.roots, |slope, root| slope / root.max(1e-300)),
        )
        .norm_squared()
    }

    /// Whether one random ray in the `basic` variables shows little of the
    /// curvature that Gauss-Newton leaves out: Σψᵢ∇²rᵢ.
    async fn is_borne_out(&self, oracle: &mut Oracle, basic: &[usize]) -> bool {
        let (Self { jacobian, gains, sizes, .. }, centre) = (self, &self.fit.centre);
        let axes = self.factors(basic).1;
        if basic.is_empty() {
            return false;
        }
        let (rise, mut test) = ((AIM * gains.noise).max(0.01 * gains.unit).sqrt(), sizes * 0.0);
        for axis in axes.column_iter() {
            let length = rise.min(NEARBY / axis.component_div(&sizes.select_rows(basic)).amax());
            let times =
                length * oracle.rng.random_range(0.7..1.3) * oracle.random_vector(1)[0].signum();
            basic.iter().zip(&axis).for_each(|(&i, part)| test[i] += times * part);
        }
        let test = feasible(oracle, &centre.x, &test);
        measure_rays(oracle, centre, &[test], Some(&jacobian.matrix)).await.remove(0).is_some_and(
            |ray| {
                let each = ray.first.component_mul(&jacobian.importance).norm_squared()
                    / basic.len() as f64;
                self.weights.slopes.dot(&ray.second).abs() <= each / 2.0 + gains.significant()
            },
        )
    }

    /// The chart of all but the `basic` variables and those that a bound clearly holds. If f `is_zero`,
    /// it can fall no further, and only the variables without any effect are in doubt.
    fn chart(&self, oracle: &Oracle, basic: Vec<usize>, is_zero: bool) -> Reduced {
        let Self {
            fit: Residuals { centre, program, penalties, .. },
            jacobian,
            weights,
            sizes,
            gains,
            ..
        } = self;
        let gradient = 2.0 * jacobian.matrix.tr_mul(&weights.slopes);
        let is_loose = |(i, offset, _): &(usize, Vector, f64)| {
            let unit =
                oracle.space.roomier_side(*i, centre.x[*i]) / offset.component_div(sizes).amax();
            gradient.dot(offset) * unit * LEAST_SPACING <= 3.0 * gains.significant()
        };
        let loose = jacobian.compensated().into_iter().filter(is_loose).map(|(i, ..)| i);
        let mut kept: Vec<usize> = jacobian.free.iter().copied().chain(loose).collect();
        kept.retain(|i| !basic.contains(i) && (!is_zero || jacobian.response(*i) == 0.0));
        kept.sort_unstable();
        let (q, axes) = self.factors(&basic);
        let (gain, gauge) = (self.gain_in(&q), axes * weights.apply(q).transpose());
        let (level, release) = (Vector::zeros(basic.len()), Matrix::zeros(basic.len(), 0));
        // Noise of a tenth of `unit` is coarse beside an f of this size, and less is not.
        let size = (TOLERABLE_NOISE * gains.unit).max(gains.slight()) / COARSE;
        let chart = Chart {
            centre: centre.clone(),
            elimination: Elimination::new(&jacobian.matrix, basic, &kept, gauge, level, &release),
            kept,
            slacks: Vec::new(),
            shares: Some(Vector::zeros(program.rows.len())),
            program: program.clone(),
            penalties: penalties.clone(),
            shift: if centre.f == 0.0 { 0.0 } else { size - centre.f },
            noise: gains.negligible() / SIGNIFICANCE,
            reach: (gains.unit / 2.0).max(gains.slight()),
        };
        let (frame, success) = (chart.frame(), gains.success(oracle, centre.f, gain));
        let changes = jacobian.changes(&frame);
        let (gradient, hessian) = (frame.tr_mul(&gradient), 2.0 * dense::inner(&changes, &changes));
        Reduced { chart, gradient, hessian, success: Some(success), slight: gains.slight() }
    }
}

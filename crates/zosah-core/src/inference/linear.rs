//! The ellipsoid of one standard error, from a fit's Jacobian.

use super::scatter::Dispersion;
use crate::{
    Fitting, Matrix, Vector,
    differences::{Jacobian, REAL_CHANGE},
    linalg::dense,
    model::{Weights, residual_variance},
    space::Space,
};

/// Noise is heavy at this share of what the variables do over their sizes.
const HEAVY: f64 = 1e-3;

/// A level has vanished if the variables move its residuals by so many times that level. A gain of χ² above
/// the next is then a fit that is unfinished.
const VANISHED: f64 = 1e5;
const UNFITTED: f64 = 0.05;

/// A fit at `x`, in the search space's units.
pub struct Linear<'a> {
    pub fitting: &'a Fitting,
    pub terms: &'a [f64],
    pub x: &'a Vector,
    pub sizes: Vector,
    pub jacobian: Jacobian,
    pub on_bound: Vec<usize>,
    pub scatter: Option<Dispersion>,
    /// Offsets that each raise the weighted sum of squares by 1, and those that the noise hides.
    pub axes: Matrix,
    pub null: Matrix,
    /// Whether some axis is held by the curvature of the residuals, and not by their slopes.
    pub is_curved: bool,
}

/// What is kept of it. Its rows are the user's variables, in their units.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ellipsoid {
    pub scatter: Option<Dispersion>,
    /// The axes, cut at the bounds, and the directions that are free without end.
    pub axes: Matrix,
    pub endless: Matrix,
    /// The weight of each term.
    pub weights: Vector,
    /// See [`Linear::hides_misfit`].
    pub hides_misfit: bool,
}

impl<'a> Linear<'a> {
    pub fn new(
        space: &Space,
        x: &'a Vector,
        mut jacobian: Jacobian,
        fitting: &'a Fitting,
        terms: &'a [f64],
    ) -> Option<Self> {
        let (on_bound, sizes) = (jacobian.held().collect(), space.sizes(x));
        jacobian.release(&loosely_held(space, x, &jacobian, fitting, terms))?;
        // Heavy noise has been measured well, and its length varies little among many residuals.

        if jacobian.noise_length() > HEAVY * jacobian.changes(&Matrix::from_diagonal(&sizes)).norm()
        {
            jacobian.resolution = REAL_CHANGE.min(0.75 + REAL_CHANGE / (terms.len() as f64).sqrt());
        }
        let scatter = Dispersion::new(fitting, terms, &mut jacobian);
        let axes = upright(jacobian.whitened(), &sizes.map(f64::recip))?;
        let mut null = jacobian.frame.columns(0, jacobian.nullity()) / jacobian.noise_length();
        // Noise alone gives a null direction a part along each variable as large as its error.
        for (mut row, error) in null.row_iter_mut().zip(&dense::row_norms(&axes)) {
            row *= f64::from(row.amax() > REAL_CHANGE * error);
        }
        let null = upright(null, &sizes.map(f64::recip))?;
        Some(Self {
            fitting,
            terms,
            x,
            sizes,
            jacobian,
            on_bound,
            scatter,
            axes,
            null,
            is_curved: false,
        })
    }

    /// Whether some estimated level has vanished while the other terms are not fitted. Its weight is then so
    /// great that its round-off hides them, so this takes a Gauss-Newton step with a cap on the weights.
    pub fn hides_misfit(&self) -> bool {
        let Self { fitting, terms, jacobian, sizes, .. } = self;
        if !fitting.estimates_noise() {
            return false;
        }
        let Weights { slopes, roots } = Weights::new(fitting, terms, 1.0);
        let responses =
            dense::row_norms(&dense::scaled(&jacobian.matrix, sizes)).component_mul(&roots);
        let caps = responses.map(|response| (VANISHED / response).min(1.0));
        let ways = dense::orthonormalise(dense::scaled_rows(
            jacobian.frame.clone(),
            &sizes.map(f64::recip),
        ))
        .0;
        let changes = dense::scaled(&jacobian.matrix, sizes) * ways;
        let span =
            dense::orthonormalise(dense::scaled_rows(changes, &roots.component_mul(&caps))).0;
        let misses = slopes.component_div(&roots).component_mul(&caps);
        let left = &misses - &span * span.tr_mul(&misses);
        let gain = |i: usize| if caps[i] < 1.0 { 0.0 } else { misses[i].powi(2) - left[i].powi(2) };
        caps.min() < 1.0 && (0..caps.len()).map(gain).sum::<f64>() > UNFITTED
    }

    /// The standard deviation of a weighted residual, or 0 if it is unknown.
    pub fn deviation(&self) -> f64 {
        self.scatter.map_or(0.0, |scatter| scatter.variance.sqrt())
    }

    /// The axes and the null directions at one standard error, each cut so that it fits between the bounds,
    /// and the null directions that no bound stops. So it hardly matters which of the two a faint one is.
    pub fn within_bounds(&self, space: &Space) -> Option<(Matrix, Matrix)> {
        let tightness = (&space.upper - &space.lower).map(f64::recip);
        let stops = self.sizes.zip_map(&tightness, |size, tight| f64::from(tight > 0.0) / size);
        let mut axes = Vec::from_iter(self.axes.column_iter().map(|axis| axis * self.deviation()));
        let mut endless = Vec::new();
        for way in upright(self.null.clone(), &stops)?.column_iter() {
            match way.component_mul(&stops).amax() > 1e-6 * way.component_div(&self.sizes).amax() {
                true => axes.push(way * (1e4 / way.component_mul(&tightness).amax())),
                false => endless.push(way.into_owned()),
            }
        }
        let mut axes = upright(dense::columns(self.x.len(), &axes), &tightness)?;
        for mut axis in axes.column_iter_mut() {
            axis /= axis.component_mul(&tightness).amax().max(1.0);
        }
        Some((axes, dense::columns(self.x.len(), &endless)))
    }
}

/// The same ellipsoid, with `axes` that are orthogonal once each row is times its entry of `metric`.
fn upright(axes: Matrix, metric: &Vector) -> Option<Matrix> {
    let turn = dense::orthogonalise(dense::scaled_rows(axes.clone(), metric))?.1;
    Some(axes * turn)
}

/// The variables that have only drifted to a bound: leaving it by their size would cost less than
/// one standard error does. To hold them would hide that they are undetermined.
fn loosely_held(
    space: &Space,
    x: &Vector,
    jacobian: &Jacobian,
    fitting: &Fitting,
    terms: &[f64],
) -> Vec<usize> {
    let gradient = 2.0 * jacobian.matrix.tr_mul(&Weights::new(fitting, terms, 1.0).slopes);
    let variance = match fitting.absolute_errors || fitting.estimates_noise() {
        true => 1.0,
        false => residual_variance(fitting, terms, jacobian.free.len()),
    };
    let sizes = space.sizes(x);
    let is_loose = |(i, offset, response): &(usize, Vector, f64)| {
        let stride = sizes[*i] * space.roomier_side(*i, x[*i]);
        gradient.dot(offset) * stride + (response * stride).powi(2) <= variance
    };
    jacobian.compensated().into_iter().filter(is_loose).map(|(i, ..)| i).collect()
}

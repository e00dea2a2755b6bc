//! The points of a round: a few trials, and probes around the boldest.

use rand::rngs::ChaCha8Rng;

use super::{bounds::confine, linearisation::Linearisation, relevance::weights};
use crate::{
    Matrix, Vector,
    linalg::dense,
    model::{Powers, Relevance, Tangent},
};

/// Marquardt's dampings, beside the prior's own 1.
const DAMPINGS: [f64; 8] = [0.0, 1.0, 3.0, 10.0, 30.0, 100.0, 1e3, 1e4];

pub struct Trials {
    /// The bold one first, and then the safe one.
    pub points: Vec<Vector>,
    /// The length of the bold step, and the Φ that the model promises for it.
    pub length: f64,
    pub promised: f64,
    /// The tangent's minimum inside the bounds.
    pub aim: Vector,
}

impl Linearisation {
    /// So many, for a trust region of this `radius`. A draw of the prior has a length of 1.
    pub fn trials(&self, count: usize, radius: f64) -> Trials {
        let Tangent { modes, centre, residuals, jacobian, .. } = &*self.tangent;
        let inverse = |k: usize, columns: &Matrix| {
            jacobian.precision(1.0 + DAMPINGS[k], -1.0, columns) / (1.0 + DAMPINGS[k])
        };
        let pull = jacobian.left.tr_mul(residuals).component_mul(&jacobian.values);
        let end = |k: usize| {
            // The data's part apart, which would be lost to round-off where the slopes are steep.
            let data = pull.zip_map(&jacobian.values, |pull, s| pull / (1.0 + DAMPINGS[k] + s * s));
            centre
                - &jacobian.right * data
                - inverse(k, &Matrix::from_columns(std::slice::from_ref(centre))).column(0)
        };
        let ends = confine(
            modes,
            Matrix::from_columns(&Vec::from_iter((0..DAMPINGS.len()).map(end))),
            inverse,
        );
        let steps = Vec::from_iter(ends.column_iter().map(|end| end - centre));

        let shares = weights(modes, 1.0, |_| 1.0).each;
        let length = |step: &Vector| step.component_mul(step).dot(&shares).sqrt();
        let damping =
            steps.iter().position(|step| length(step) <= 2.0 * radius).unwrap_or(steps.len() - 1);
        let bold = &steps[damping] * (radius / length(&steps[damping])).min(1.0);

        let offsets = Matrix::from_columns(&[std::slice::from_ref(&bold), &steps].concat());
        let (predicted, variances) = self.model.at(&offsets);
        let promised = |k: usize| {
            predicted.column(k).norm_squared() + (offsets.column(k) + centre).norm_squared()
        };
        let feared = Vector::from_fn(steps.len(), |k, _| {
            promised(k + 1) + variances[k + 1] * self.amplitude()
        });
        let safe = &steps[feared.argmin().0];
        let safe = if safe.metric_distance(&bold) < 0.01 * bold.norm() {
            &bold * 0.6
        } else {
            safe.clone()
        };

        let damped = |more: usize| steps[(damping + more).min(steps.len() - 1)].clone();
        let all = [
            bold.clone(),
            safe,
            &bold * 1.4,
            damped(2),
            &bold * 0.5,
            &bold * 0.8,
            damped(4),
            &bold * 2.0,
        ];
        Trials {
            points: all.into_iter().take(count).map(|step| step + centre).collect(),
            length: length(&bold),
            promised: promised(0),
            aim: ends.column(0).into(),
        }
    }

    /// So many directions in which the slopes `around` a point are least known, weighed by how far a step may go
    /// along them. This one rule takes new modes, and measures stale ones again.
    pub fn directions(&self, around: &Vector, count: usize, rng: &mut ChaCha8Rng) -> Matrix {
        let Tangent { centre, residuals, jacobian, .. } = &*self.tangent;
        let heat =
            ((residuals.norm_squared() + centre.norm_squared()) / residuals.len() as f64).max(1.0);
        let (knowledge, presumed) =
            (self.model.knowledge(&(around - centre)), self.model.presumed());
        let reach = |columns: &Matrix| jacobian.precision(heat, -0.5, columns);
        let doubt = |columns: &Matrix| {
            let ways = reach(columns);
            let known = &knowledge * dense::inner(&knowledge, &ways);
            reach(&(dense::scaled_rows(ways, &presumed) - known))
        };
        reach(&leading(doubt, centre.len(), count, rng))
    }
}

/// About the leading eigenvectors of a `matrix` of this `order`, so many at most, by subspace iteration.
pub fn leading(
    matrix: impl Fn(&Matrix) -> Matrix,
    order: usize,
    count: usize,
    rng: &mut ChaCha8Rng,
) -> Matrix {
    let mut basis = dense::normal(order, (count + (count / 2).max(8)).min(order), rng);
    for _ in 0..2 {
        let next = dense::orthonormalise(matrix(&basis)).0;
        basis = if dense::is_finite(&next) { next } else { dense::orthonormalise(basis).0 };
    }
    let (image, count) = (matrix(&basis), count.min(order));
    let Some((_, vectors)) = dense::eigen(dense::inner(&basis, &image)) else {
        return basis.columns(0, count).into();
    };
    let best = vectors.select_columns(&Vec::from_iter((0..basis.ncols()).rev().take(count)));
    if basis.ncols() < order { image * best } else { basis * best }
}

/// The probes along these `directions`, `around` a point. Noise makes them wider.
pub fn probes(
    around: &Vector,
    directions: &Matrix,
    relevance: &Relevance,
    powers: Powers,
) -> Vec<Vector> {
    let spacing = (6.0 * powers.kernel().nugget.powf(0.25)).clamp(0.01, 0.2);
    let lengths = relevance
        .squares(directions)
        .map(f64::sqrt)
        .sup(&(dense::column_norms(directions) / 100.0));
    let each = directions.column_iter().zip(&lengths).filter(|(_, length)| length.is_normal());
    each.map(|(direction, length)| around + direction * (spacing / length)).collect()
}

/// Makes the last of the `directions` a witness: a random mixture of all modes in use. The others each go
/// after a few modes, and so would never show a field that matters more than was presumed.
pub fn add_witness(directions: &mut Matrix, relevance: &Relevance, rng: &mut ChaCha8Rng) {
    let mixture = dense::normal(directions.nrows(), 1, rng)
        .column(0)
        .component_mul(&relevance.slopes.map(f64::sqrt));
    directions.set_column(directions.ncols() - 1, &mixture);
}

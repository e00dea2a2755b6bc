//! Points that are taken for what they teach the surrogate.

use rand::{rngs::ChaCha8Rng, seq::SliceRandom};

use super::model::LocalModel;
use crate::{Matrix, Vector, linalg::dense, search::Oracle};

/// The probes' length as a share of the step's. A trial must differ from the others by as much.
pub const PROBE_SHARE: f64 = 0.05;

/// Up to `count` probes along `directions` at this `spacing`, both in the model's sizes: around the
/// first of the `centres`, and around the next if slots are left.
pub fn around(
    oracle: &mut Oracle,
    model: &LocalModel,
    centres: &[Vector],
    directions: &Matrix,
    spacing: f64,
    count: usize,
) -> Vec<Vector> {
    let spacings = (&model.sizes * spacing).sup(&oracle.space.grain(&model.x));
    let directions = Matrix::from_diagonal(&spacings) * directions;
    let mut places = Vec::new();
    for centre in centres {
        let offsets = stencil(&directions, count - places.len(), &mut oracle.rng);
        places.extend(offsets.iter().map(|offset| oracle.space.beside(centre, offset)));
    }
    places
}

/// From the covariance of the slopes, the largest standard deviation, and orthonormal directions from
/// that one on. Their signs are random, so that probes do not all fall on one side.
pub fn stalest(covariance: Matrix, rng: &mut ChaCha8Rng) -> Option<(f64, Matrix)> {
    let (variances, mut directions) = dense::eigen(-covariance)?;
    directions.column_iter_mut().for_each(|mut direction| direction *= dense::sign(rng));
    Some((variances[0].abs().sqrt(), directions))
}

/// Up to `count` offsets: the columns of `directions`, their opposites, and the diagonals of their
/// planes in random order.
pub fn stencil(directions: &Matrix, count: usize, rng: &mut ChaCha8Rng) -> Vec<Vector> {
    let n = directions.ncols();
    let both_ways =
        [1.0, -1.0].into_iter().flat_map(|sign| directions.column_iter().map(move |d| d * sign));
    let mut offsets: Vec<Vector> = both_ways.take(count).collect();
    if count > 2 * n {
        let mut planes: Vec<_> = (0..n).flat_map(|i| (0..i).map(move |j| (i, j))).collect();
        planes.shuffle(rng);
        let diagonals =
            planes.into_iter().map(|(i, j)| directions.column(i) + directions.column(j));
        offsets.extend(diagonals.take(count - 2 * n));
    }
    offsets
}

//! The plane of each output at one point, from short probes.

use rand::RngExt;

use crate::{
    Matrix, Query, Vector,
    differences::{REAL_CHANGE, samples_around},
    linalg::dense,
    search::{Oracle, Sample},
};

/// A plane may miss the point among its probes by this share of what they change.
const IMPURITY: f64 = 3e-3;

pub struct Cut {
    pub at: Sample,
    /// In the search space's own units.
    pub jacobian: Matrix,
    /// For each output, whether all probes lie on one piece. The slopes across a kink are those of neither side.
    pub is_pure: Vec<bool>,
}

/// A probe along each axis from `x`, and their centroid. A convex function that meets their plane there is that plane.
pub struct Simplex {
    x: Vector,
    offsets: Vec<Vector>,
}

impl Simplex {
    pub fn new(oracle: &mut Oracle, x: &Vector, spacings: &Vector) -> Self {
        let (n, x) = (x.len(), oracle.space.settle(x));
        let strides =
            spacings.sup(&oracle.space.grain(&x)).map(|h| if oracle.rng.random() { h } else { -h });
        let strides = oracle.space.beside(&x, &strides) - &x;
        let axes = (0..n).map(|j| dense::unit_vector(n, j) * strides[j]);
        Self { offsets: axes.chain([&strides / (n + 1) as f64]).collect(), x }
    }

    pub fn queries(&self, oracle: &Oracle) -> Vec<Query> {
        let probes = self.offsets.iter().map(|offset| oracle.space.beside(&self.x, offset));
        [self.x.clone()].into_iter().chain(probes).map(|x| oracle.space.point(&x).into()).collect()
    }

    /// The outputs have noise of these `sigmas`. `None` if points keep failing.
    pub async fn cut(&self, oracle: &mut Oracle, sigmas: &Vector) -> Option<Cut> {
        let n = self.x.len();
        let mut samples = samples_around(oracle, &self.x, &self.offsets, n).await?;
        let centroid = samples.pop()?;
        let mut probes: Vec<Sample> = samples.into_iter().collect::<Option<_>>()?;
        let at = probes.remove(0);
        let changes =
            Matrix::from_columns(&Vec::from_iter(probes.iter().map(|one| one.change_from(&at))));
        let steps = Vector::from_fn(n, |j, _| probes[j].x[j] - at.x[j]);
        let jacobian =
            dense::scaled(&changes, &steps.map(|h| if h == 0.0 { 0.0 } else { h.recip() }));

        let allowed = sigmas * REAL_CHANGE + dense::row_norms(&changes) * IMPURITY;
        let misses = centroid
            .map_or(sigmas * 0.0, |one| one.change_from(&at) - &jacobian * (&one.x - &at.x));
        let is_pure =
            misses.iter().zip(&allowed).map(|(miss, allowed)| miss.abs() <= *allowed).collect();
        Some(Cut { at, jacobian, is_pure })
    }
}

impl Cut {
    /// How far each output of the `sample` lies above its plane: the linearisation error.
    pub fn errors(&self, sample: &Sample) -> Vector {
        sample.change_from(&self.at) - &self.jacobian * (&sample.x - &self.at.x)
    }
}

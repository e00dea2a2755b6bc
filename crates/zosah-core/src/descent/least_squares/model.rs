//! The surrogate of one round, and what it says of its own gaps.

use rand::RngExt;

use super::fit::Fit;
use crate::{
    Matrix, Vector,
    linalg::dense,
    model::{Archive, Kernel, Surrogate, Weights},
    search::{Oracle, Sample},
};

/// The multiplications that a round may spend on its kernel, and on each step.
pub const STEP_WORK: usize = 300_000_000;

pub struct LocalModel {
    pub surrogate: Surrogate,
    pub x: Vector,
    /// The units of the surrogate's offsets.
    pub sizes: Vector,
    /// Orthonormal directions, from the one in which the slope is known least.
    pub stalest: Matrix,
    /// Roughly, the distance to the points that tell the slope in that direction.
    pub doubt: f64,
    /// The gradient of f, in the search space's own units.
    pub gradient: Vector,
    /// A change of f up to this much may be noise.
    pub slack: f64,
}

impl LocalModel {
    /// Fits the points nearest to `centre`, from the last `kernel`. The archive keeps the Jacobian.
    pub fn at(
        oracle: &mut Oracle,
        fit: &Fit,
        archive: &mut Archive,
        centre: &Sample,
        kernel: Kernel,
    ) -> Option<Self> {
        let x = centre.x.clone();
        let sizes = fit.sizes(&oracle.space, &x, &archive.responses());
        let around = archive.around(&x, &sizes, fit.plan.neighbours);
        let tries = (STEP_WORK / (around.offsets.ncols() + 1).pow(3)).max(2);
        let surrogate = Surrogate::fit(around, kernel, tries)?;
        archive.learn(&surrogate.jacobian, &sizes);

        let (variances, mut stalest) = dense::eigen(-&surrogate.slope_covariance)?;
        for mut direction in stalest.column_iter_mut() {
            direction *= if oracle.rng.random() { 1.0 } else { -1.0 };
        }
        let slopes = Weights::new(&fit.plan.fitting, surrogate.centre.as_slice(), 1.0).slopes;
        let gradient = 2.0 * surrogate.jacobian.tr_mul(&slopes).component_div(&sizes);
        let slack = 4.0 * surrogate.noise * slopes.norm() / (centre.outputs.len() as f64).sqrt();
        Some(Self {
            surrogate,
            x,
            sizes,
            stalest,
            doubt: variances[0].abs().sqrt(),
            gradient,
            slack,
        })
    }

    /// The spacing below which noise beats curvature.
    pub fn noise_spacing(&self) -> f64 {
        self.surrogate.kernel.noise_spacing()
    }
}

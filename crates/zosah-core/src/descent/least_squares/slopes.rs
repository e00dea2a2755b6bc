//! The Jacobian behind a fit's standard errors. It is the surrogate's, and only its faint directions are measured.

use super::{fit::Fit, model::LocalModel, outlook::Outlook, steps::TrustRegionSteps};
use crate::{
    Vector,
    differences::{Jacobian, LEAST_SPACING, Parabolas, resolve_faint},
    linalg::dense,
    model::{Shell, Weights},
    search::Oracle,
};

/// A slope must be so many times its error, without and under noise.
const CLARITY: [f64; 2] = [100.0, 10.0];

impl Outlook {
    fn clarity(&self) -> f64 {
        CLARITY[usize::from(self.precision.is_noisy())]
    }

    /// Whether the `model`'s slopes are clear along each axis of the `shell`.
    pub fn has_clear_slopes(&self, model: &LocalModel, shell: &Shell) -> bool {
        let least = self.clarity() * model.surrogate.amplitude(&model.units);
        let is_clear = |axis: &Vector| {
            (&model.weighted_jacobian * axis).norm() >= least * (&model.slope_root * axis).norm()
        };
        shell.axes.iter().all(is_clear)
    }
}

impl TrustRegionSteps {
    pub async fn last_jacobian(
        &mut self,
        oracle: &mut Oracle,
        fit: &Fit,
        model: &LocalModel,
        outlook: &Outlook,
    ) -> Option<Jacobian> {
        let mut jacobian = self.modelled_jacobian(oracle, fit, model, outlook.sigmas.clone())?;
        let roughness = &mut self.rest.roughness;
        // Rays are judged against the noise, which a model of wide probes may not feel.
        if jacobian.weaker_than(outlook.clarity()) > 0
            && !roughness.is_known_at(&self.centre, &model.sizes)
        {
            let stride = roughness.stride(oracle, &model.x, &model.sizes, Some(LEAST_SPACING));
            roughness.measure(oracle, &self.centre, &stride, &jacobian.importance, &[]).await;
            let noise = roughness.allowed()?.sup(&outlook.sigmas);
            drop(jacobian);
            jacobian = self.modelled_jacobian(oracle, fit, model, noise)?;
        }
        resolve_faint(oracle, &self.centre, &mut jacobian, outlook.clarity()).await;
        Some(jacobian)
    }

    fn modelled_jacobian(
        &self,
        oracle: &Oracle,
        fit: &Fit,
        model: &LocalModel,
        noise: Vector,
    ) -> Option<Jacobian> {
        let LocalModel { surrogate, sizes, x, .. } = model;
        let importance = Weights::new(&fit.fitting, &self.centre.outputs, 1.0).roots;
        let weights = if fit.budget.is_rotated { &model.units } else { &importance };
        let errors =
            dense::scaled(&model.slope_root, &sizes.map(f64::recip)) * surrogate.amplitude(weights);
        let h = model.blur.max(LEAST_SPACING);
        let bends = oracle.space.map(|j| {
            let change =
                |t: f64| surrogate.at(&(dense::unit_vector(x.len(), j) * t)) - &surrogate.centre;
            let ray = Parabolas::through(
                Vector::zeros(0),
                &[h, -h].map(|t| (t, change(t).component_mul(weights))),
            );
            sizes[j] * (ray.first.norm() / ray.second.norm()).max(h)
        });
        Jacobian::modelled(self.archive.jacobian(), noise, importance, &oracle.space, x)?
            .with_errors(&errors, bends)
    }
}

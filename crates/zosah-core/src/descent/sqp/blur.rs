//! Noise that hides the curvature. A Newton step from such a Hessian promises little wherever it is
//! taken, so it shows no minimum until the probes have been widened.

use super::{
    opening::raise_tiny_sizes, reduced::Frame, sizes, state::State, study::Study,
    subproblem::Subproblem,
};
use crate::{Reason, Vector, tuning};

/// How far the noise moves the eigenvalues of a reduced Hessian.
pub struct Blur {
    pub level: f64,
    /// Whether one of them is no larger than that.
    hides_curvature: bool,
}

impl Blur {
    pub fn new(state: &State, curvatures: &Vector) -> Self {
        let level = 5.0 * state.sigma() * (curvatures.len() as f64).sqrt();
        Self { level, hides_curvature: curvatures.iter().any(|one| one.abs() <= level) }
    }

    /// Allows wider probes if they would show more than those along `frame`, and tells whether it has.
    pub fn widen(&self, study: &mut Study, state: &State, frame: &Frame) -> bool {
        let has_raised = study.noise.exceeds_digits() && raise_tiny_sizes(study, state);
        // Where the bounds kept them all short, wider ones would not fit.
        let has_room = (frame.offsets.column_iter())
            .any(|offset| state.share(&offset.into()) > 0.3 * study.widest_spacing());
        let hides_forces = state.force_error() > tuning::DESIGN_FIRM_FORCE * state.force();
        let is_due = state.is_coarse() && (self.hides_curvature && has_room || hides_forces);
        if !(has_raised || is_due && !study.is_widened) {
            return false;
        }
        study.is_widened = true;
        study.typical = study.typical.sup(&sizes::typical(study.space()));
        true
    }

    /// How the search ends if the noise is large beside f and its slope: it then hides any minimum,
    /// unless f is clearly a bowl and has fallen far, or `good_to` asks for less.
    pub fn heavy_noise(&self, study: &Study, state: &State, frame: &Frame) -> Option<Reason> {
        let (sigma, f) = (state.sigma(), state.centre.f);
        // A variable that a bound holds says nothing of how sharply the others are fixed.
        let mut free_sizes = state.sizes.clone();
        frame.firm.held.iter().for_each(|&j| free_sizes[j] = 0.0);
        let slope = |sizes: &Vector| {
            Subproblem { sizes, ..state.subproblem() }.at_centre(&state.forces).unit
        };
        let scale = match self.hides_curvature {
            true => slope(&free_sizes),
            false => slope(&state.sizes).max((study.first - f).abs()),
        };
        let limit = tuning::DESIGN_HEAVY_NOISE * scale.max(f.abs());
        if !(sigma > limit && state.is_coarse() && limit > 0.0) {
            return None;
        }
        let (left, margin) = (2.0 * state.resolution(), study.sampler.oracle.margin(f));
        Some(match left <= margin / 2.0 {
            true => Reason::Good { left, limit: margin },
            false => Reason::Noise { sigma, limit },
        })
    }
}

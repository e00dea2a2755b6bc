//! When planes are due, and how far apart probes lie.

use crate::{
    Adaptive, Vector,
    differences::{Spacing, Stencil, probes_for_all_curvatures},
    model::{Depth, Model},
    search::Oracle,
    space::Iterate,
};

/// The least spacing in √σ, which balances truncation against noise: for slopes, and for curvature.
const NOISE_SPACING: f64 = 3.3;
const NOISE_SPACING_DEEP: f64 = 6.0;
/// The least spacing as a share of the step. Wide central differences smooth over ripples.
const STEP_SPACING: f64 = 1e-4;
const STEP_SPACING_DEEP: f64 = 0.03;
/// Steps between two measurements of every plane, if spare slots have not paid for one.
const PLANE_PERIOD: usize = 12;
/// Noise threatens a forward gradient when a step gains less than this many σ for each variable.
const THREAT: f64 = 20.0;

#[derive(Default)]
pub struct Schedule {
    steps_since_planes: usize,
}

/// What a stencil is planned for.
pub struct Occasion<'a> {
    pub parent: &'a Model,
    /// The centre, and about what value it has.
    pub iterate: Iterate,
    /// The slope of f along the step that leads there, sign dropped.
    pub gain: f64,
    /// The slope at the end of that step, if it is known without a probe.
    pub end_slope: Option<f64>,
    /// How many other points share the batch.
    pub others: usize,
}

impl Schedule {
    pub fn note(&mut self, model: &Model) {
        self.steps_since_planes =
            if model.depth >= Depth::Planes { 0 } else { self.steps_since_planes + 1 };
    }

    pub fn demand_planes(&mut self) {
        self.steps_since_planes = PLANE_PERIOD;
    }

    /// A stencil that measures planes if they are due, and fills its last round with curvature.
    pub fn plan(&self, oracle: &mut Oracle, options: &Adaptive, occasion: Occasion) -> Stencil {
        let Occasion { parent, iterate: Iterate { x, f }, gain, end_slope, others } = occasion;
        let (n, sigma) = (x.len(), oracle.noise.level(f));
        let is_threatened = (oracle.noise.scatter(f) > 0.0 || oracle.thresholds().is_coarse(f))
            && gain < THREAT * sigma * n as f64;
        let is_due = options.planes && (is_threatened || self.steps_since_planes >= PLANE_PERIOD);
        let is_deep = is_due
            || options.planes
                && oracle.width.spare_slots(n + others) >= probes_for_all_curvatures(n);
        let (noise_spacing, share) = if is_deep {
            (NOISE_SPACING_DEEP, STEP_SPACING_DEEP)
        } else {
            (NOISE_SPACING, STEP_SPACING)
        };
        // Where f itself is printed, its parts are only perhaps rounded, and wider forward differences
        // cost accuracy that a lone worker cannot make up for.
        let is_wary = oracle.width.0 > 1 || oracle.thresholds().is_precise(f);
        let presumed = if is_wary { oracle.noise.presumed(f, gain) } else { sigma };
        let spacing =
            Spacing::of((noise_spacing * presumed.sqrt()).max(share * (gain / n as f64).sqrt()));

        let mut stencil = match end_slope.filter(|_| !is_due && saves_a_round(oracle, &x)) {
            Some(slope) => Stencil::after_step(oracle, parent, x, spacing, slope),
            None => Stencil::new(oracle, parent, x, spacing),
        };
        if options.planes {
            let due = if is_due { stencil.cost_of(Depth::Planes) } else { 0 };
            let spare = oracle.width.spare_slots(others + stencil.len() + due);
            stencil.deepen(&mut oracle.rng, due + spare);
        }
        stencil
    }
}

/// Whether to leave out the probe along the step. In a wide round its slot is free anyway.
fn saves_a_round(oracle: &Oracle, x: &Vector) -> bool {
    oracle.width.0 == 1 && x.len() > 1
}

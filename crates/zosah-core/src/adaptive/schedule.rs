//! When planes are due, and how far apart probes lie.

use crate::{
    Adaptive, Vector,
    model::{Depth, Model},
    run::{Run, Site},
    survey::{Spacing, Survey, probes_for_all_curvatures},
};

/// Steps between two measurements of every plane, if spare slots have not paid for one.
const PERIOD: usize = 12;
/// Noise threatens a forward gradient when a step gains less than this many σ for each variable.
const THREAT: f64 = 20.0;
/// Up to this many variables it is then worth measuring the whole Hessian.
const WHOLE_UNDER_NOISE: usize = 5;
/// The least spacing in √σ: for slopes alone, and where curvature is measured too.
const NOISE_SPACING: f64 = 3.3;
const NOISE_SPACING_DEEP: f64 = 6.0;
/// The least spacing as a share of the step. Wide central differences smooth over ripples.
const STEP_SHARE: f64 = 1e-4;
const STEP_SHARE_DEEP: f64 = 0.03;

#[derive(Default)]
pub struct Schedule {
    steps_since_planes: usize,
}

/// What a survey is planned for.
pub struct Occasion<'a> {
    pub parent: &'a Model,
    /// The point to survey, and about what value it has.
    pub site: Site,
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
        self.steps_since_planes = PERIOD;
    }

    /// A survey that measures planes if they are due, and fills its last round with curvature.
    pub fn plan(&self, run: &mut Run, options: &Adaptive, occasion: Occasion) -> Survey {
        let Occasion { parent, site: Site { x, f }, gain, end_slope, others } = occasion;
        let (n, sigma) = (x.len(), run.noise.level(f));
        let is_threatened = gain < THREAT * sigma * n as f64;
        let is_due = options.planes && (is_threatened || self.steps_since_planes >= PERIOD);
        let is_deep =
            is_due || options.planes && run.spare_slots(n + others) >= probes_for_all_curvatures(n);
        let (noise_spacing, share) = if is_deep {
            (NOISE_SPACING_DEEP, STEP_SHARE_DEEP)
        } else {
            (NOISE_SPACING, STEP_SHARE)
        };
        let spacing =
            Spacing::of((noise_spacing * sigma.sqrt()).max(share * (gain / n as f64).sqrt()));

        let mut survey = match end_slope.filter(|_| !is_due && saves_a_round(run, &x)) {
            Some(slope) => Survey::after_step(run, parent, x, spacing, slope),
            None => Survey::new(run, parent, x, spacing),
        };
        if options.planes {
            let is_whole = is_threatened && n <= WHOLE_UNDER_NOISE;
            let due = if is_due {
                survey.cost_of(if is_whole { Depth::Whole } else { Depth::Planes })
            } else {
                0
            };
            let spare = run.spare_slots(others + survey.len() + due);
            survey.deepen(run, due + spare);
        }
        survey
    }
}

/// Whether to leave out the probe along the step. In a wide round its slot is free anyway.
fn saves_a_round(run: &Run, x: &Vector) -> bool {
    run.width == 1 && x.len() > 1
}

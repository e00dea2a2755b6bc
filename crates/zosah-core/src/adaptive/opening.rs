//! The first model, when nothing is known but the variables' scales.

use crate::{
    Adaptive, Query, Vector,
    model::{Depth, Model},
    noise::{self, twins},
    run::{FAILED, Run, Site},
    survey::{Spacing, Survey},
};

// Spacings are shares of the scales. Round ones would give round values, which read as few digits.
/// Wide enough for noise that has not been seen yet.
const BLIND_SPACING: f64 = 0.0187654321;
const LEAST_SPACING: f64 = 0.0000987654321;
const MOST_SPACING: f64 = 0.0987654321;
/// In square roots of the relative noise.
const NOISE_SPACING: f64 = 1.987654321;
/// Up to this width, looking at the noise before the first probes costs no round.
const NARROW: usize = 2;
const MOST_TWINS: usize = 8;

/// The model at the start, or `None` if the start has no value.
pub async fn open(run: &mut Run, options: &Adaptive) -> Option<Model> {
    let start = run.space.start();
    let model = first_model(run, options, start.clone()).await?;
    if run.space.raise_idle_scales(&model.gradient, model.site.f) {
        return first_model(run, options, start).await;
    }
    Some(model)
}

/// A model from a fresh metric, or `None` if `x` has no value.
pub async fn first_model(run: &mut Run, options: &Adaptive, x: Vector) -> Option<Model> {
    let mut site = Site { x, f: FAILED };
    let mut spacing = BLIND_SPACING;
    if run.width <= NARROW && !run.noise.is_measured() {
        site.f = noise::first_look(run, &site.x).await?;
        // So few values may look short by chance, so their digits count as six at the least.
        let relative = (run.noise.level(site.f) / site.f.abs()).min(1e-6);
        let relative = relative.max(run.noise.scatter(site.f) / site.f.abs());
        spacing = (NOISE_SPACING * relative.sqrt()).clamp(LEAST_SPACING, MOST_SPACING);
    }
    let blank = Model::blank(&run.space, site);
    let mut survey = Survey::new(run, &blank, blank.site.x.clone(), Spacing::of(spacing));

    let mut queries: Vec<Query> = Vec::new();
    if blank.site.f == FAILED {
        queries.push(survey.centre.point.clone().into());
    }
    let centres = queries.len();
    let wants_twins = !run.noise.is_measured();
    if options.planes {
        // Without a dense metric to learn in, the planes are worth their own rounds.
        let due = if blank.metric.is_dense() { 0 } else { survey.cost_of(Depth::Planes) };
        let spare = run.spare_slots(centres + survey.len() + due);
        survey.deepen(run, due + spare.saturating_sub(usize::from(wants_twins)));
    }
    queries.extend(survey.queries(run));
    let twin_count = if wants_twins { run.spare_slots(queries.len()).min(MOST_TWINS) } else { 0 };
    queries.extend(twins(run, &blank.site.x, twin_count));

    let values = run.evaluate(queries).await;
    let (centre, rest) = values.split_at(centres);
    let (probes, twins) = rest.split_at(survey.len());
    let f = Some(centre.first().copied().unwrap_or(blank.site.f)).filter(|f| f.is_finite())?;
    run.noise.read_twins(f, twins);
    Some(survey.into_model(run, &blank, f, probes).await)
}

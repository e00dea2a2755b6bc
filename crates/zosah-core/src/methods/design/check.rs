//! The check of a constrained minimum: a Jacobian that two rays bear out, a short Newton step from a
//! measured reduced Hessian, and nothing lower along the directions in which that is not clearly upward.

use super::{
    descent::plan_step,
    reduced::Frame,
    smoothness::{Rays, measure_noise},
    state::State,
    study::Study,
};
use crate::{
    Matrix, Reason, Vector, dense, probing::sampler::Sample, problem::program::Kind,
    step::sqp::Forces, surrogate::quadratic::scaled, tuning,
};

pub enum Finding {
    /// The centre, or the `last` step from it, is a minimum with this `merit`.
    Minimum {
        reason: Reason,
        merit: f64,
        last: Option<Sample>,
    },
    /// The descent should go on from here.
    Lower(Sample),
    /// The Lagrangian is lower here, further off. The curvature on the way may be clearly `downward`.
    Escape {
        sample: Sample,
        downward: Option<Reason>,
    },
    /// The noise is not what the Jacobian was measured for.
    OtherNoise,
    Doubt(Reason),
}

/// `has_escaped` says that an escape along a flat direction has just led back here.
pub async fn check_minimum(study: &mut Study<'_>, state: &mut State, has_escaped: bool) -> Finding {
    state.radius = state.radius.max(tuning::DESIGN_CHECK_RADIUS);
    plan_step(study, state);
    let finding = inspect(study, state, has_escaped).await;
    let failures = Reason::Failures { count: study.sampler.oracle.failures };
    let finding = finding.unwrap_or(Finding::Doubt(failures));
    let summary = match &finding {
        Finding::Minimum { reason, .. } | Finding::Doubt(reason) => reason.to_string(),
        Finding::Lower(_) => "a step still gains".into(),
        Finding::Escape { .. } => "a direction along the limits leads lower".into(),
        Finding::OtherNoise => "the noise is other than the digits showed".into(),
    };
    let gradient = state.model.jacobian.tr_mul(&state.weights());
    study.sampler.oracle.summarise_check(&state.centre.iterate(), &gradient, summary);
    finding
}

/// `None` if failed points are in the way.
async fn inspect(study: &mut Study<'_>, state: &mut State, has_escaped: bool) -> Option<Finding> {
    let (rays, frame) = (Rays::new(study, state), Frame::new(study, state)?);
    study.sampler.send_ahead(&frame.first_places(state));
    study.at(&rays.places(state)).await;
    let symptoms = rays.measure(study, state).await?;
    // Noise that was measured elsewhere may be too large for this place.
    let is_suspect =
        symptoms.is_rough || symptoms.slope_error > 1.0 || study.noise.measured.amax() > 0.0;
    if is_suspect && measure_noise(study, state).await {
        return Some(Finding::OtherNoise);
    }
    let by = rays.measure(study, state).await?.slope_error;
    if by > 1.0 {
        return Some(Finding::Doubt(Reason::Unsmooth { by, limit: 1.0 }));
    }

    let reduced = frame.measure(study, state).await?;
    let (curvatures, vectors) = dense::eigen(reduced.hessian)?;
    let blur =
        (5.0 * state.sigma() * (curvatures.len() as f64).sqrt()).max(1e-3 * curvatures.amax());
    let upward = curvatures.map(|curvature| curvature.abs().max(state.sigma()));
    frame.refine(
        study,
        state,
        &reduced.slopes,
        &(scaled(&vectors, &upward) * vectors.transpose()),
    )?;
    let step = state.step(study, state.radius);
    state.set_penalties(&step.prices);
    let d = state.lowest_on(&step.path);
    let (here, predicted) = (state.merit(&state.model.values), state.predicted_merit(&d));
    let (gain, share, resolution) = (here - predicted, state.share(&d), state.resolution());

    let doubtful = curvatures.iter().take_while(|&&curvature| curvature <= blur).count();
    let directions = poll_directions(study, &(&frame.offsets * vectors.columns(0, doubtful)));
    let rungs: Vec<Vector> =
        (directions.iter().map(|direction| direction / state.share(direction)))
            .flat_map(|unit| {
                [1.0, -1.0]
                    .into_iter()
                    .flat_map(|side| tuning::DESIGN_RUNGS.map(|t| side * t))
                    .map(move |t| &unit * t)
            })
            .map(|offset| &state.model.x + offset)
            .collect();
    study.sampler.send_ahead(&rungs);
    let mut last = study.at(&[&state.model.x + &d]).await.remove(0);
    if last.is_none() {
        last = study.at(&[&state.model.x + &d * 0.99]).await.remove(0);
    }
    let gained = here - state.merit(&last.as_ref()?.vector());

    let margin = study.sampler.oracle.margin(here);
    let slack = resolution + 3.0 * tuning::DESIGN_MARGIN * state.force();
    let miss = ((gained - gain).abs() - slack).max(0.0) / gain.abs();
    let is_inside = share < 0.9 * state.radius;
    let reason = match study.sampler.oracle.tolerance.sqrt() {
        _ if gain <= resolution && gained <= 2.0 * slack => {
            Reason::SmallGain { gain: gain.max(0.0), limit: resolution }
        }
        limit if share <= limit * limit => Reason::SmallStep { share, limit: limit * limit },
        limit if share <= limit && miss <= 0.3_f64 => {
            Reason::NewtonStep { share, miss, limit: 0.3_f64 }
        }
        _ if is_inside && gain.max(gained) <= margin / 2.0 && miss <= 0.5 => {
            Reason::Good { left: gain, limit: margin }
        }
        _ if gained > resolution => return last.map(Finding::Lower),
        // What a step of the whole way does not deliver, the noise has promised.
        _ if gain <= 3.0 * resolution => {
            Reason::SmallGain { gain: gained.max(0.0), limit: resolution }
        }
        _ => return Some(Finding::Doubt(Reason::UnkeptPrediction { gain, limit: resolution })),
    };

    let samples = study.at(&rungs).await;
    let significant = (2.0 * slack + 2.0 * gain.abs()).max(margin / 2.0);
    let fall = |sample: &Sample| -blocked_rise(state, &frame.firm, &sample.vector());
    let lowest = samples.iter().flatten().max_by(|a, b| fall(a).total_cmp(&fall(b)));
    let is_downward = curvatures.iter().any(|&curvature| curvature < -blur);
    if let Some(sample) =
        lowest.filter(|sample| fall(sample) > significant && (is_downward || !has_escaped))
    {
        let downward = is_downward
            .then(|| Reason::UnkeptPrediction { gain: fall(sample), limit: significant });
        return Some(Finding::Escape { sample: sample.clone(), downward });
    }
    let count = 2 * tuning::DESIGN_RUNGS.len();
    for (direction, (places, samples)) in
        directions.iter().zip(rungs.chunks(count).zip(samples.chunks(count)))
    {
        let lead = direction.component_div(&state.sizes).iamax();
        if is_plateau(study, state, &frame.firm, lead, places, samples)
            && !matches!(reason, Reason::Good { .. })
        {
            return Some(Finding::Doubt(Reason::Plateau {
                along: study.space().identify(lead).1,
                limit: resolution,
            }));
        }
    }
    state.forces = step.forces;
    Some(Finding::Minimum { reason, merit: predicted, last })
}

/// The first of the `doubtful` directions, and random mixtures of them all if they are many.
fn poll_directions(study: &mut Study, doubtful: &Matrix) -> Vec<Vector> {
    let (count, most) = (doubtful.ncols(), tuning::DESIGN_POLLS);
    let direction = |a: usize| match count > most && a >= most / 2 {
        true => doubtful * study.sampler.oracle.random_vector(count),
        false => doubtful.column(a).into(),
    };
    // A valley that is flat in each direction may still fall between them, as xyz does.
    let mut directions: Vec<Vector> = (0..count.min(most)).map(direction).collect();
    if (2..=most).contains(&count) {
        directions.push(doubtful * study.sampler.oracle.random_vector(count).abs().add_scalar(0.5));
    }
    directions
}

/// The Lagrangian's rise, with what the rows that are not `firm` add to the merit.
fn blocked_rise(state: &State, firm: &Forces, outputs: &Vector) -> f64 {
    let blocking = |outputs: &Vector| {
        let rows = || state.program.rows.iter().zip(&firm.multipliers).enumerate();
        let pieces = rows().filter(|(_, (row, _))| row.kind == Kind::Piece);
        let level: f64 =
            pieces.map(|(_, (row, multiplier))| multiplier * row.excess(outputs)).sum();
        let loose = rows().filter(|(k, _)| !firm.active.contains(k));
        let each = loose.map(|(k, (row, multiplier))| match row.kind {
            Kind::Limit => state.penalties[k] * row.excess(outputs).max(0.0),
            Kind::Piece => (row.excess(outputs) - level).max(0.0),
            Kind::Absolute => row.excess(outputs) - multiplier * row.value(outputs),
        });
        each.sum::<f64>()
    };
    state.rise(outputs) + blocking(outputs) - blocking(&state.model.values)
}

/// Whether f has levelled out along the variable `lead`, so that the minimum may lie at infinity.
fn is_plateau(
    study: &Study,
    state: &State,
    firm: &Forces,
    lead: usize,
    places: &[Vector],
    samples: &[Option<Sample>],
) -> bool {
    let level = 2.0 * state.resolution();
    let side = |side: usize| {
        let range = side * places.len() / 2..(side + 1) * places.len() / 2;
        let (place, far) = (&places[range.end - 1], samples[range.end - 1].as_ref());
        let outputs = || samples[range.clone()].iter().flatten().map(Sample::vector);
        let is_open = far.is_some()
            && study
                .space()
                .room(lead, place[lead], place[lead] - state.model.x[lead])
                .is_infinite();
        let is_level = outputs().all(|outputs| blocked_rise(state, firm, &outputs).abs() <= level);
        (is_open && is_level, outputs().any(|outputs| state.rise(&outputs) > level))
    };
    let ((level_ahead, rises_ahead), (level_behind, rises_behind)) = (side(0), side(1));
    let has_faded = study.had_effect[lead] && state.model.jacobian.column(lead).amax() == 0.0;
    level_ahead && (rises_behind || has_faded) || level_behind && (rises_ahead || has_faded)
}

//! The check of a constrained minimum: a Jacobian that two rays bear out, a short Newton step from a
//! measured reduced Hessian, and nothing lower along the directions in which that is not clearly upward.

use super::{
    blur::Blur,
    descent::plan_step,
    poll::{Poll, blocked_rise},
    reduced::Frame,
    smoothness::{Rays, measure_output_noise},
    state::State,
    step,
    study::Study,
    walls,
};
use crate::{Reason, linalg::dense, search::sampler::Sample, tuning};

pub enum SqpFinding {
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
    /// It hides too much at these spacings. The next Jacobian will have wider ones.
    Blurred,
    Doubt(Reason),
}

/// `has_escaped` says that an escape along a flat direction has just led back here.
pub async fn sqp_check(study: &mut Study<'_>, state: &mut State, has_escaped: bool) -> SqpFinding {
    state.radius = state.radius.max(tuning::DESIGN_CHECK_RADIUS).max(2.0 * study.widest_spacing());
    plan_step(state);
    let finding = if walls::is_at_wall(study, state) {
        None
    } else {
        inspect(study, state, has_escaped).await
    };
    let finding = finding
        .unwrap_or(SqpFinding::Doubt(Reason::Failures { count: study.sampler.oracle.failures }));
    let summary = match &finding {
        SqpFinding::Minimum { reason, .. } | SqpFinding::Doubt(reason) => reason.to_string(),
        SqpFinding::Lower(_) => "a step still gains".into(),
        SqpFinding::Escape { .. } => "a direction along the limits leads lower".into(),
        SqpFinding::OtherNoise => "the noise is other than the digits showed".into(),
        SqpFinding::Blurred => "the noise calls for wider probes".into(),
    };
    study.sampler.oracle.summarise_check(&state.centre.iterate(), &state.gradient(), summary);
    study.sampler.oracle.amend_noise(state.sigma());
    finding
}

/// `None` if failed points are in the way.
async fn inspect(
    study: &mut Study<'_>,
    state: &mut State,
    has_escaped: bool,
) -> Option<SqpFinding> {
    let (rays, frame) = (Rays::new(study, state), Frame::new(study, state)?);
    // One batch for both. They then find their points in the engine's memo.
    study.at(&[rays.places(state), frame.first_places(state)].concat()).await;
    let symptoms = rays.measure(study, state).await?;
    // Noise that was measured elsewhere may be too large for this place.
    let is_suspect =
        symptoms.is_rough || symptoms.slope_error > 1.0 || study.noise.exceeds_digits();
    if is_suspect && measure_output_noise(study, state).await {
        return Some(SqpFinding::OtherNoise);
    }
    let by = rays.measure(study, state).await?.slope_error;
    if by > 1.0 {
        return Some(SqpFinding::Doubt(Reason::Unsmooth { by, limit: 1.0 }));
    }

    let reduced = frame.measure(study, state).await?;
    let (curvatures, vectors) = dense::eigen(reduced.hessian)?;
    let (sigma, blur) = (state.sigma(), Blur::new(state, &curvatures));
    if blur.widen(study, state, &frame) {
        return Some(SqpFinding::Blurred);
    }
    let flat = blur.level.max(tuning::DESIGN_FLAT * curvatures.amax());
    let upward =
        dense::from_spectrum(&curvatures.map(|curvature| curvature.abs().max(sigma)), &vectors);
    frame.refine(state, &reduced.slopes, &upward)?;
    // The margins depend on the multipliers, which the measured Hessian may have changed.
    let forces = state.step(state.radius).forces;
    let step = step::solve(&state.subproblem(), state.radius, &forces, tuning::DESIGN_QPS);
    if step.has_failed {
        return Some(SqpFinding::Doubt(Reason::Cusp));
    }
    state.set_penalties(&step.prices);
    let d = state.lowest_on(&step.path);
    let doubtful = curvatures.iter().take_while(|&&curvature| curvature <= flat).count();
    // Wide probes take a wall on one side and a plateau on the other for a bowl.
    let doubtful = doubtful.max(usize::from(study.is_widened).min(curvatures.len()));
    let poll = Poll::new(study, state, &(&frame.offsets * vectors), doubtful, &d);

    // The poll waits for the step's verdict, unless they fit into one round.
    let riders =
        if poll.places.len() < study.sampler.oracle.width.0 { &poll.places[..] } else { &[] };
    let mut last = study.at(&[&[&state.model.x + &d], riders].concat()).await.remove(0);
    for shorter in [0.99, 0.5, 0.0] {
        if last.is_none() {
            last = study.at(&[&state.model.x + &d * shorter]).await.remove(0);
        }
    }
    let (last, here, merit) = (last?, state.merit_here(), state.predicted_merit(&d));
    let newton =
        Newton { share: state.share(&d), gain: here - merit, gained: here - state.merit(&last) };
    let reason = match newton.verdict(study, state) {
        Ok(reason) => reason,
        Err(doubt) if newton.gained <= state.resolution() => {
            // Wide probes may have hidden noise that so short a step runs into.
            let is_noise = !is_suspect && measure_output_noise(study, state).await;
            return Some(if is_noise { SqpFinding::OtherNoise } else { SqpFinding::Doubt(doubt) });
        }
        Err(_) => {
            let subproblem = state.subproblem();
            let hessian = subproblem.hessian(&subproblem.at_centre(&state.forces), &state.forces);
            state.secants.restart_from(dense::scaled_twice(&hessian, &state.sizes.map(f64::recip)));
            return Some(SqpFinding::Lower(last));
        }
    };

    let samples = study.at(&poll.places).await;
    let limit =
        (2.0 * (slack(state) + newton.gain.abs())).max(study.sampler.oracle.margin(here) / 2.0);
    let falls = samples
        .iter()
        .flatten()
        .map(|sample| (-blocked_rise(state, &frame.firm, &sample.vector()), sample));
    let is_downward = curvatures.iter().any(|&curvature| curvature < -flat);
    if let Some((gain, sample)) = falls
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .filter(|&(gain, _)| gain > limit && (is_downward || !has_escaped))
    {
        let downward = is_downward.then_some(Reason::UnkeptPrediction { gain, limit });
        return Some(SqpFinding::Escape { sample: sample.clone(), downward });
    }
    if let Some(lead) = poll
        .plateau(study, state, &frame.firm, &samples)
        .filter(|_| !matches!(reason, Reason::Good { .. }))
    {
        return Some(SqpFinding::Doubt(Reason::Plateau {
            along: study.space().identify(lead).1,
            limit: state.resolution(),
        }));
    }
    state.forces = step.forces;
    let reason = blur.heavy_noise(study, state, &frame).unwrap_or(reason);
    // A step that has lost is no place to land from.
    Some(match newton.gained < -slack(state) {
        true => SqpFinding::Minimum { reason, merit: here, last: None },
        false => SqpFinding::Minimum { reason, merit, last: Some(last) },
    })
}

/// The last step: its length as a share of the sizes, and what it was to gain and has gained.
struct Newton {
    share: f64,
    gain: f64,
    gained: f64,
}

impl Newton {
    /// Why it shows a minimum, or else why not.
    fn verdict(&self, study: &Study, state: &State) -> Result<Reason, Reason> {
        let Self { share, gain, gained } = *self;
        let (resolution, tolerance) = (state.resolution(), study.sampler.oracle.tolerance);
        let margin = study.sampler.oracle.margin(state.merit_here());
        let miss = ((gained - gain).abs() - slack(state)).max(0.0) / gain.abs();
        let is_inside = share < 0.9 * state.radius;
        Ok(match tuning::DESIGN_NEWTON_MISS {
            // A step that must lose has not solved the models' problem, as at a cusp of the limits.
            _ if gain < -3.0 * slack(state) && share > tolerance => {
                return Err(Reason::Cusp);
            }
            _ if gain <= resolution && gained <= 2.0 * slack(state) => {
                Reason::SmallGain { gain: gain.max(0.0), limit: resolution }
            }
            _ if share <= tolerance => Reason::SmallStep { share, limit: tolerance },
            // Newton's method squares the error.
            limit if share * share <= tolerance && miss <= limit => {
                Reason::NewtonStep { share, miss, limit }
            }
            limit if is_inside && gain.max(gained) <= margin / 2.0 && miss <= limit => {
                Reason::Good { left: gain, limit: margin }
            }
            // Noise makes up a small promise as easily as it hides one.
            _ if gain <= 3.0 * resolution && gained <= resolution => {
                Reason::SmallGain { gain: gained.max(0.0), limit: resolution }
            }
            _ => return Err(Reason::UnkeptPrediction { gain, limit: resolution }),
        })
    }
}

/// The change of the merit that is lost in the noise, and in the margins inside the limits.
fn slack(state: &State) -> f64 {
    state.resolution() + 3.0 * state.margin_cost()
}

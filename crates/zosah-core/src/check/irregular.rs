//! The tests for a point at which no step gains, but which is no regular minimum: it may lie on a kink,
//! in a valley, on a plateau or behind a jump.

use super::{
    finding::{Conclusion, Finding},
    floor::follow_floor,
    jump::{dip_beside_bound, jump_between, step_beside_bound},
    passes::WHOLE_IF_NEEDED,
    poll::{Poll, expanding_poll},
    precision::MOST_LEFT,
    regular::Evidence,
    run_off,
    smoothness::{WIDE, find_kink},
    valley::{loosely_held, search_valley},
};
use crate::{
    Reason,
    differences::{FEW_DIRECTIONS, is_confirmed},
    model::{Depth, Model},
    noise::{COARSE, NOISE_ALLOWANCE},
    search::Oracle,
    space::{FIRST_STRIDE, Iterate, Space},
    step::{UNKEPT, VANISHING},
};

/// What the stencil and its step leave in doubt. `is_zero` if f is zero within the tolerance, and
/// `was_stationary` if an earlier stencil here predicted no gain.
pub async fn doubt_in(
    oracle: &mut Oracle,
    evidence: &Evidence,
    is_zero: bool,
    was_stationary: bool,
) -> Option<Conclusion> {
    // A misfit that has come down to zero can fall no further, whatever its shape.
    if is_zero && oracle.first() > 0.0 {
        return None;
    }
    let Evidence { inspection, line, .. } = evidence;
    let (thresholds, Iterate { x, f }) = (oracle.thresholds(), &line.origin);
    let (predicted, significant) = (line.predicted_decrease(), oracle.noise.significant_change(*f));
    let resolved = inspection.resolution(&oracle.noise);
    let is_minute = predicted > significant
        && (thresholds.is_negligible(*f, line.share, predicted)
            || oracle.space.is_within_grain(x, &line.direction));
    let is_zero =
        is_zero || f.abs() <= 2.0 * significant && inspection.widest(&oracle.space) <= FIRST_STRIDE;
    let is_precise = thresholds.is_precise(*f) || is_zero || is_minute;
    // Around a minimum without curvature, as of x⁴, any wide stencil predicts a gain that is its own bias.
    let is_biased =
        was_stationary && thresholds.is_precise(*f) && line.norm() < inspection.widest_norm();
    // Under heavy noise, a flat direction may be a valley's floor however far it was probed.
    let is_hidden = inspection.model.depth < Depth::Whole
        || thresholds.is_coarse(*f) && inspection.flat(resolved).next().is_some();
    if let Some(ray) = inspection.uncertain_ray(&thresholds).filter(|_| !is_minute) {
        let (sigma, limit) = (oracle.noise.level(*f), COARSE * f.abs());
        Some(Conclusion::along(
            Reason::Noise { sigma, limit },
            &oracle.space,
            x,
            &ray.to_vector(x.len()),
        ))
    } else if predicted.is_nan()
        || !is_minute && !is_zero && !is_biased && predicted > UNKEPT * significant
    {
        let reason = Reason::UnkeptPrediction { gain: predicted, limit: significant };
        Some(Conclusion::along(reason, &oracle.space, x, &line.direction))
    } else if let Some(way) = &inspection.lost {
        Some(Conclusion::failures(oracle, x, way))
    } else if !is_precise && is_hidden
        || !is_zero
            && !is_minute
            && inspection.is_unresolved_within(&oracle.space, resolved, thresholds.flat_share(*f))
    {
        let way = inspection.axes(&oracle.space).first().map_or(&line.direction, |(way, _)| way);
        Some(Conclusion::flat_valley(oracle, &line.origin, way))
    } else {
        // Along a level valley every ray shows the same few curvatures, and the poll tests the rest.
        let is_level = inspection.flat(resolved).next().is_some()
            && inspection.flat(-resolved).next().is_none();
        let mut probes = if is_level { Vec::new() } else { inspection.probes() };
        if is_level || !is_precise {
            probes.extend(
                inspection.principal.iter().filter(|(_, second)| second.abs() >= resolved).cloned(),
            );
        }
        find_kink(oracle, inspection, &probes, is_precise).await
    }
}

/// Looks further afield. If the point `is_regular`, only the idle variables are left to poll. If f `has_vanished`
/// within the tolerance, no valley can matter.
pub async fn look_around(
    oracle: &mut Oracle,
    model: &mut Model,
    evidence: &Evidence,
    doubt: Option<Conclusion>,
    is_regular: bool,
    has_vanished: bool,
) -> Finding {
    let Evidence { inspection, line, .. } = evidence;
    let (f, floor) = (model.iterate.f, line.best().f.min(model.iterate.f));
    let flat: Vec<_> = inspection.flat(inspection.resolution(&oracle.noise)).cloned().collect();

    let (poll, off_level) =
        expanding_poll(oracle, model, floor, flat, &inspection.idle, is_regular).await;
    for higher in &off_level {
        if let Some(jump) = jump_between(oracle, &model.iterate, higher).await {
            return Finding::Doubt(jump);
        }
    }
    // A penalty that has fallen continuously to a level zero can fall no further. But a jump may pass for heavy noise.
    let is_seen = oracle.noise.significant_change(f) <= MOST_LEFT * oracle.first().abs();
    let is_zero = !off_level.is_empty() && f == 0.0 && (is_seen || oracle.first() == 0.0);
    match (poll, doubt) {
        (Poll::Lower(lower), _) => Finding::Elsewhere(lower),
        (Poll::Enclosed { idle, .. }, _) if is_zero => Finding::minimum(oracle, line, &idle),
        _ if is_zero => Finding::minimum(oracle, line, &[]),
        (_, Some(doubt)) | (Poll::Doubt(doubt), _) => Finding::Doubt(doubt),
        (Poll::Enclosed { idle, .. }, None) => {
            let may_be_valley =
                |space: &Space| !has_vanished && (!is_regular || evidence.may_be_valley(space));
            conclude(oracle, model, evidence, &idle, may_be_valley).await
        }
    }
}

/// The last tests, which every minimum must pass: at its bounds, and against the lowest value seen.
pub async fn conclude(
    oracle: &mut Oracle,
    model: &mut Model,
    evidence: &Evidence,
    idle: &[usize],
    may_be_valley: impl Fn(&Space) -> bool,
) -> Finding {
    let Evidence { inspection, line, .. } = evidence;
    let (f, floor) = (model.iterate.f, line.best().f);
    let sigma = oracle.noise.level(f);
    if let Some(higher) =
        step_beside_bound(&oracle.space, inspection, oracle.noise.significant_change(f))
        && let Some(jump) = jump_between(oracle, &model.iterate, &higher).await
    {
        return Finding::Doubt(jump);
    }
    if let Some(lower) = dip_beside_bound(oracle, inspection, floor).await {
        return Finding::Lower(lower);
    }
    let share_to =
        |oracle: &Oracle, to: &Iterate| oracle.space.share(&to.x, &(&to.x - &line.origin.x));
    let loose = loosely_held(inspection, sigma, line.norm());
    if !loose.is_empty()
        && line.direction.len() <= WHOLE_IF_NEEDED
        && let Some(lower) = search_valley(oracle, model, &loose, floor).await
    {
        let is_slight =
            oracle.thresholds().is_last_step(f, share_to(oracle, &lower), floor - lower.f, false)
                && (f < 0.0 || lower.f >= 0.0);
        return if is_slight {
            Finding::minimum(oracle, line, idle)
        } else {
            Finding::Lower(lower)
        };
    }

    // A precise f hides no valley, unless its step has failed. One that took most of f came down no floor.
    if (!oracle.thresholds().is_precise(f) || !line.is_kept(&oracle.thresholds()))
        && line.gain() < VANISHING * f.abs()
        && f != 0.0
        && may_be_valley(&oracle.space)
        && let Some(finding) = look_for_valley(oracle, model, evidence).await
    {
        return finding;
    }
    // The run reports its lowest point, so that must be the one that was checked.
    while let Some(lowest) = oracle.lowest() {
        let (gain, share) = (floor - lowest.f - NOISE_ALLOWANCE * sigma, share_to(oracle, &lowest));
        let is_same = gain <= -line.slope
            || oracle.thresholds().is_negligible(f, share, gain)
            || share <= oracle.tolerance() && gain <= f.abs();
        if is_same {
            break;
        } else if is_confirmed(oracle, &lowest).await {
            return Finding::Lower(lowest);
        }
    }
    let mut finding = Finding::minimum(oracle, line, idle);
    if let Finding::Minimum(conclusion, _) = &mut finding {
        conclusion.suspect = run_off::suspect(oracle, inspection);
    }
    finding
}

/// A lower point along a valley that the digits of f may hide. Among many variables, the flattest
/// direction is too uncertain to be followed, so it is measured again with longer probes.
async fn look_for_valley(
    oracle: &mut Oracle,
    model: &mut Model,
    Evidence { inspection, line, .. }: &Evidence,
) -> Option<Finding> {
    let end = line.best_iterate(&oracle.space);
    let weak = WIDE * inspection.resolution(&oracle.noise);
    if model.gradient.len() > FEW_DIRECTIONS && model.depth == Depth::Whole {
        inspection.flat(weak).next()?;
        inspection.lengthen_flat(model, weak);
        return search_valley(oracle, model, &[], end.f).await.map(Finding::Lower);
    }
    follow_floor(oracle, inspection, &end).await.map(Finding::Elsewhere)
}

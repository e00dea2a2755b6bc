//! The tests for a point at which no step gains, but which is no regular minimum: it may lie on a kink,
//! in a valley, on a plateau or behind a jump.

use super::{
    doubt::Doubt,
    finding::Finding,
    inspection::Inspection,
    jump::{jump_between, step_beside_bound},
    poll::{Poll, expanding_poll},
    regular::Evidence,
    smoothness::find_kink,
    valley::{loosely_held, search_valley},
};
use crate::{
    differences::outlier::is_confirmed,
    model::quadratic::{Depth, Model},
    search::oracle::Oracle,
    space::iterate::Iterate,
    tuning,
};

/// What the stencil and its step leave in doubt. `is_zero` if f is zero within the tolerance, and
/// `was_stationary` if an earlier stencil here predicted no gain.
pub async fn doubt_in(
    oracle: &mut Oracle,
    evidence: &Evidence,
    is_zero: bool,
    was_stationary: bool,
) -> Option<Doubt> {
    // A misfit that has come down to zero can fall no further, whatever its shape.
    if is_zero && oracle.first > 0.0 {
        return None;
    }
    let Evidence { inspection, line, .. } = evidence;
    let (thresholds, Iterate { x, f }) = (oracle.thresholds(), &line.origin);
    let (predicted, significant) = (line.predicted_decrease(), oracle.noise.significant_change(*f));
    let resolved = inspection.resolution(&oracle.noise);
    let is_minute = predicted > significant
        && (line.share <= thresholds.finest() || oracle.space.is_within_grain(x, &line.direction));
    let is_zero = is_zero
        || f.abs() <= 2.0 * significant && inspection.widest(&oracle.space) <= tuning::FIRST_STRIDE;
    let is_precise = thresholds.is_precise(*f) || is_zero || is_minute;
    // Around a minimum without curvature, as of x⁴, any wide stencil predicts a gain that is its own bias.
    let is_biased =
        was_stationary && thresholds.is_precise(*f) && line.norm() < inspection.widest_norm();
    if inspection.is_noisy(&thresholds) && !is_minute {
        Some(Doubt::Noise)
    } else if predicted.is_nan()
        || !is_minute && !is_zero && !is_biased && predicted > tuning::UNKEPT * significant
    {
        Some(Doubt::UnkeptPrediction(predicted))
    } else if !inspection.is_complete {
        Some(Doubt::Failures)
    } else if !is_precise
        && (inspection.model.depth < Depth::Whole
            || inspection.is_blurred(&oracle.space, resolved, tuning::FIRST_STRIDE))
    {
        Some(Doubt::FlatValley)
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

/// Looks further afield. If the point `is_regular`, only the idle variables are left to poll.
pub async fn look_around(
    oracle: &mut Oracle,
    model: &mut Model,
    evidence: &Evidence,
    doubt: Option<Doubt>,
    is_regular: bool,
) -> Finding {
    let Evidence { inspection, line, .. } = evidence;
    let (f, floor) = (model.iterate.f, line.best().f.min(model.iterate.f));
    let flat: Vec<_> = inspection.flat(inspection.resolution(&oracle.noise)).cloned().collect();
    let may_hide =
        !flat.is_empty() && model.depth == Depth::Whole && !oracle.thresholds().is_precise(f);
    let axes_rise = is_regular
        || doubt.is_none() && f != 0.0 && inspection.do_axes_rise(&oracle.space, &oracle.noise);
    let (poll, off_level) =
        expanding_poll(oracle, model, floor, flat, &inspection.idle, axes_rise).await;
    if let Some(higher) = &off_level
        && let Some(height) = jump_between(oracle, &model.iterate, higher).await
    {
        return Finding::Doubt(Doubt::Jump(height));
    }
    // A penalty that has fallen continuously to a level zero can fall no further.
    let is_zero = off_level.is_some() && f == 0.0;
    match (poll, doubt) {
        (Poll::Lower(lower), _) => Finding::Elsewhere(lower),
        (Poll::Enclosed { idle }, _) if is_zero => Finding::minimum(oracle, line, &idle),
        _ if is_zero => Finding::minimum(oracle, line, &[]),
        (_, Some(doubt)) | (Poll::Doubt(doubt), _) => Finding::Doubt(doubt),
        (Poll::Enclosed { idle }, None) => {
            if may_hide {
                inspection.lengthen_flat(model, inspection.resolution(&oracle.noise));
                if let Some(lower) = search_valley(oracle, model, &[], floor).await {
                    return Finding::Lower(lower);
                }
            }
            conclude(oracle, model, evidence, &idle).await
        }
    }
}

/// The last tests, which every minimum must pass: at its bounds, and against the lowest value seen.
pub async fn conclude(
    oracle: &mut Oracle,
    model: &mut Model,
    evidence: &Evidence,
    idle: &[usize],
) -> Finding {
    let Evidence { inspection, line, .. } = evidence;
    let (f, floor) = (model.iterate.f, line.best().f);
    let sigma = oracle.noise.level(f);
    if let Some(doubt) = doubt_at_bounds(oracle, model, inspection).await {
        return Finding::Doubt(doubt);
    }
    let share_to =
        |oracle: &Oracle, to: &Iterate| oracle.space.share(&to.x, &(&to.x - &line.origin.x));
    let loose = loosely_held(inspection, sigma, line.norm());
    if !loose.is_empty()
        && line.direction.len() <= tuning::WHOLE_IF_NEEDED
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
    // The run reports its lowest point, so that must be the one that was checked.
    while let Some(lowest) = oracle.lowest() {
        let (gain, share) =
            (floor - lowest.f - tuning::NOISE_ALLOWANCE * sigma, share_to(oracle, &lowest));
        let is_same = gain <= -line.slope
            || oracle.thresholds().is_negligible(f, share, gain)
            || share <= oracle.tolerance && gain <= f.abs();
        if is_same {
            break;
        } else if is_confirmed(oracle, &lowest).await {
            return Finding::Lower(lowest);
        }
    }
    Finding::minimum(oracle, line, idle)
}

async fn doubt_at_bounds(
    oracle: &mut Oracle,
    model: &Model,
    inspection: &Inspection,
) -> Option<Doubt> {
    let significant = oracle.noise.significant_change(model.iterate.f);
    let higher = step_beside_bound(&oracle.space, inspection, significant)?;
    jump_between(oracle, &model.iterate, &higher).await.map(Doubt::Jump)
}

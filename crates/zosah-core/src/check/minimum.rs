//! The check of a minimum: stencils and Newton steps, until one of them settles what the point is.

use super::{
    finding::{Conclusion, Finding, after_outlier},
    good::check_good,
    inspection::Inspection,
    irregular::{conclude, doubt_in, look_around},
    passes::Passes,
    random_poll::RandomPoll,
    regular::{CONJUGATE, Evidence, LEFT},
    smoothness::WideProbes,
    zero::{is_zero, try_zeros},
};
use crate::{
    Need,
    differences::{MAX_PROBE, is_confirmed, remeasure_noise},
    model::{Depth, Model},
    noise::NOISE_ALLOWANCE,
    search::{Oracle, RETRIES},
    space::{HiddenConstraint, Iterate, NEARBY},
    step::{DELIVERED, LineSearch, search_line, try_lengths},
};

/// An edge this near, in the variables' sizes, is what ended the descent.
const AT_EDGE: f64 = 1e-3;

/// Checks `model`'s iterate, and leaves in `model` what was measured. With the `ratio` by which its
/// Newton step should lower the predicted decrease, the end of that step is checked instead.
pub async fn check_minimum(oracle: &mut Oracle, model: &mut Model, ratio: Option<f64>) -> Finding {
    let finding = check(oracle, model, ratio).await;
    oracle.forget_riders();
    let sigma = oracle.noise.level(model.iterate.f);
    oracle.summarise_check(&model.iterate, &model.gradient, sigma, finding.describe());
    finding
}

async fn check(oracle: &mut Oracle, model: &mut Model, ratio: Option<f64>) -> Finding {
    let is_near = |edge: &HiddenConstraint| edge.distance(&model.iterate.x) < AT_EDGE;
    if let Some(edge) = oracle.hidden.take().filter(is_near) {
        let way = edge
            .normal
            .component_mul(&oracle.space.sizes(&model.iterate.x).map(|size| size * size));
        return Finding::Doubt(Conclusion::failures(oracle, &model.iterate.x, &way));
    }
    let mut before = None;
    if let Some(ratio) = ratio {
        let line = oracle.newton_line(model);
        let ahead = Iterate { x: line.at(&oracle.space, 1.0), f: line.forecast(ratio) };
        before = Some(model.clone());
        model.move_to(ahead, ratio);
    } else if let Some(zeroed) = try_zeros(oracle, model).await {
        if zeroed.f != 0.0 {
            return Finding::Lower(zeroed);
        }
        model.iterate = zeroed;
    } else if oracle.thresholds().has_scatter(model.iterate.f) {
        remeasure_noise(oracle, model).await;
    }
    let mut passes = Passes::first(oracle, model).await;
    loop {
        let Some((evidence, random_poll)) =
            measure(oracle, model, &mut passes, before.take()).await
        else {
            return Finding::TooSoon;
        };
        if let Some(finding) = judge(oracle, model, &mut passes, &evidence, random_poll).await {
            return finding;
        }
    }
}

/// One stencil and its Newton step. The tests that may follow ride in their spare slots.
///
/// If `model` is a forecast, its centre is evaluated too. `None` if that is above the model `before`.
async fn measure(
    oracle: &mut Oracle,
    model: &mut Model,
    passes: &mut Passes,
    before: Option<Model>,
) -> Option<(Evidence, RandomPoll)> {
    let stencil = passes.stencil(oracle, model);
    let (x, expected) = (model.iterate.x.clone(), oracle.newton_line(model).norm());
    let shared = stencil.rays.iter().filter(|ray| ray.is_shared());
    let planned: Vec<_> = shared.map(|ray| (ray.probe(), ray.expected)).collect();
    let mut wide = WideProbes::new(&oracle.space, &x, &planned, 2.0 * expected);
    let random_poll = RandomPoll::new(oracle, &stencil);
    let later = |wide: &WideProbes| [wide.queries.clone(), random_poll.queries.clone()].concat();
    if let Some(before) = before {
        oracle.send_ahead([stencil.queries(&oracle.space), later(&wide)].concat());
        model.iterate.f = oracle.value_at(&x).await;
        oracle.step += 1;
        let allowance = NOISE_ALLOWANCE * oracle.noise.level(before.iterate.f);
        if model.iterate.f > before.iterate.f + allowance {
            *model = before;
            return None;
        }
    }
    oracle.send_ahead(later(&wide));
    let inspection = Inspection::of(oracle, stencil, model).await;
    model.clone_from(&inspection.model);
    let diagonal = inspection.resolved_diagonal(inspection.resolution(&oracle.noise));
    oracle.space.correct_scales(&model.iterate, &diagonal);
    let strides = oracle.space.reaches(&x) - oracle.space.modest_sizes(&x);
    let change =
        strides.zip_map(&diagonal, |size, second| second * (MAX_PROBE * size).powi(2) / 2.0);
    oracle.space.finds_shift(&x, change.max(), oracle.first().abs().max(model.iterate.f.abs()));

    let mut line = oracle.newton_line(model);
    // Probes that are wide enough for noise bias the mixed differences, so a flat valley may lie between
    // rays that look conjugate.
    let (thresholds, f) = (oracle.thresholds(), model.iterate.f);
    let is_coarse = thresholds.is_coarse(f) || thresholds.has_scatter(f);
    let is_conjugate =
        inspection.conjugacy >= CONJUGATE && !is_coarse || model.depth < Depth::Whole;
    let probes = if is_conjugate { inspection.probes() } else { inspection.principal.clone() };
    if !is_conjugate || line.norm() > 3.0 * expected {
        wide = WideProbes::new(&oracle.space, &x, &probes, line.norm());
    }
    oracle.send_ahead(later(&wide));
    take_step(oracle, &mut line).await;
    let is_whole = model.depth == Depth::Whole || passes.is_recheck() && inspection.is_unchanged();
    // A search that keeps coming to rest would pass for a bowl sooner or later.
    let is_troubled = passes.is_troubled() || oracle.checks >= RETRIES;
    Some((Evidence { inspection, line, is_whole, is_troubled, probes, wide }, random_poll))
}

/// The whole step if it may be the last, and a line search if not, or if it does not gain as predicted.
async fn take_step(oracle: &mut Oracle, line: &mut LineSearch) {
    let (f, predicted) = (line.origin.f, line.predicted_decrease());
    if predicted > oracle.noise.level(f) {
        let is_last = oracle.thresholds().lenient().is_last_step(f, line.share, predicted, true);
        if is_last {
            try_lengths(oracle, line, &[1.0], [Need::Needed; 2]).await;
        }
        if !is_last || !line.is_kept(&oracle.thresholds()) {
            search_line(oracle, line).await;
        }
    } else if oracle.goal.is_fit()
        && oracle.shift() != 0.0
        && predicted > 0.0
        && line.share <= NEARBY
    {
        // A fit's chart takes for noise what does not matter, but one more point still buys digits.
        try_lengths(oracle, line, &[1.0], [Need::Needed; 2]).await;
    }
}

/// The finding, or `None` if `passes` has planned another stencil.
async fn judge(
    oracle: &mut Oracle,
    model: &mut Model,
    passes: &mut Passes,
    evidence: &Evidence,
    random_poll: RandomPoll,
) -> Option<Finding> {
    let Evidence { inspection, line, .. } = evidence;
    let is_regular = evidence.is_regular(oracle).await;
    let best = line.best_iterate(&oracle.space);
    if is_regular && inspection.idle.is_empty() {
        return Some(match random_poll.lower_than(oracle, model, best.f).await {
            Some(lower) => Finding::Elsewhere(lower),
            None => {
                conclude(oracle, model, evidence, &[], |space| evidence.may_be_valley(space)).await
            }
        });
    } else if !is_regular && let Some(finding) = check_good(oracle, model, evidence).await {
        return Some(finding);
    }
    oracle.send_ahead(Vec::new());
    // Steps that gain as predicted, and little of f, are following a valley at a finer scale.
    let is_delivered = line.gain() > DELIVERED * line.predicted_decrease();
    // The walls of a narrow valley double f too, but its stencil predicts next to none of f.
    let is_within_reach = line.predicted_decrease() >= LEFT * line.origin.f;
    let may_be_zero = !is_regular && is_within_reach && (line.is_vanishing() || !is_delivered);
    let is_zero = may_be_zero && is_zero(oracle, model, &line.origin).await;
    if is_zero && !is_confirmed(oracle, &line.origin).await {
        return Some(after_outlier(oracle));
    }
    let is_open = !is_regular && !is_zero;
    let has_gained =
        is_open && !oracle.thresholds().is_negligible(line.origin.f, line.share, line.gain());
    if has_gained && passes.follow(oracle, model, inspection, line).await {
        return None;
    } else if has_gained && is_delivered {
        return Some(Finding::Lower(best));
    }
    if passes.wakes(oracle, model, &inspection.idle).await
        || is_open && passes.go_on(oracle, model, inspection, line).await
    {
        return None;
    } else if has_gained {
        return Some(Finding::Lower(best));
    }
    let doubt = if is_regular {
        None
    } else {
        doubt_in(oracle, evidence, is_zero, passes.was_stationary).await
    };
    Some(look_around(oracle, model, evidence, doubt, is_regular, is_zero).await)
}

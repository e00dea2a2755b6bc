//! A trust-region descent on an ℓ₁ merit, which ends once its surrogate has shown all that it can.

use super::{
    headway::Headway,
    outputs::measure_roughness,
    plan::Plan,
    result::{gains_from, result},
    state::{NEGLIGIBLE_SHARE, State},
    trials::{Pace, Round, blurs, try_round},
};
use crate::{
    Reason,
    check::{
        Assessment, Conclusion, GOOD_SHARE, LEFT_DOUBT, LEFT_NOISE, Modelled, ROUGH_CAP, SETTLED,
        SMOOTH_CAP, has_levelled_off, may_be_bowl, rough_end, shell_level,
    },
    descent::method::Ending,
    differences::{RETRIES, TABLE_POINTS},
    model::rim,
    noise::SIGNIFICANCE,
    search::{Oracle, Sample},
};

knob!(
/// Noise matters once the promise is below this many times what it is worth.
NOISE_MATTERS = 10.0);

knob!(TRUSTED = 2.0);

/// Unless it `may_show` what its point is, it comes to rest as soon as its model promises nothing.
pub async fn take_steps(
    oracle: &mut Oracle,
    state: &mut State,
    may_show: bool,
    halts: impl Fn(&Oracle, &State) -> bool,
) -> Ending {
    let may_show = may_show && !state.is_large();
    let (mut headway, mut pace) = (Headway::new(oracle, state), Pace::default());
    loop {
        if halts(oracle, state) || oracle.space.runaway(&state.centre.x).is_some() {
            return Ending::Halted;
        }
        oracle.narrow(0);
        state.wall = pace.failed.wall(state);
        let mut plan = Plan::new(oracle, state);
        headway.add(oracle, state, &plan);
        plan.negligible *= if plan.is_rough { headway.leniency() } else { 1.0 };
        let result = result(oracle, state);
        oracle.history.chosen = result.clone().filter(|_| state.roughness.is_random);
        let is_stuck = headway.is_stuck(state.sizes.len(), plan.is_rough)
            || oracle.space.is_within_grain(&state.centre.x, &(&state.sizes * state.radius))
            || state.radius
                < NEGLIGIBLE_SHARE * state.share(&oracle.space.modest_sizes(&state.centre.x))
            || pace.witnesses.are_against() && !plan.is_rough;
        trace!(
            "ev {} f {:.9e} ex {:.1e} prom {:.2e} g {:.1e} sig {:.1e} r {:.1e} len {:.1e} h {:.1e} N {} idle {:.1} rough {} left {:.2?} bend {:.0e}",
            oracle.evaluations,
            state.centre.f,
            oracle.rank_of(&state.centre).excess,
            plan.promise,
            plan.negligible,
            plan.sigma,
            state.radius,
            state.share(&plan.optimum),
            state.spacings.max(),
            state.model.surrogate.points(),
            headway.idle,
            plan.is_rough,
            result.as_ref().map(|r| gains_from(state, &plan, r).0 / plan.negligible),
            state.tuning.kernel(0).bend
        );

        let is_hearsay = plan.is_hearsay;
        let weights = state.sensitivities();
        let is_pressed = pace.failures > 0
            && state.roughness.is_stale(oracle)
            && state.model.surrogate.pressed.iter().any(|&i| weights[i] != 0.0);
        let needs_table = is_hearsay
            && (plan.promise < *NOISE_MATTERS * plan.sigma
                || pace.failures > 1 && state.roughness.is_stale(oracle))
            || is_pressed;

        let is_free = plan.length < 0.9 * state.radius
            || plan.is_rough && state.radius > 1.98 * state.spacings.max();
        // The check by differences is dear, so it is left as little as can be.
        let is_spent = plan.promise.abs() < plan.negligible
            && (plan.is_noisy || plan.length < oracle.tolerance().sqrt() || !state.is_large());
        if is_spent && is_free && !may_show && !is_hearsay && state.model.surrogate.freedom() > 0 {
            return Ending::Settled;
        }
        let allowed = plan.negligible * if state.roughness.is_random { 2.0 } else { 1.0 };
        let is_quiet = |result: &Sample| {
            let (seen, modelled) = gains_from(state, &plan, result);
            seen < allowed && modelled.abs() < SIGNIFICANCE * allowed + state.tolerated()
        };
        let rest = result.filter(|result| {
            may_show
                && !plan.is_elastic
                && (!plan.is_walled || plan.is_rough)
                && (is_free && is_quiet(result) || is_stuck && plan.is_rough)
        });
        if plan.is_walled
            && !plan.is_rough
            && plan.promise < plan.negligible
            && is_free
            && !pace.doubts_wall()
            && let Some(wall) = &state.wall
        {
            let conclusion = Conclusion::failures(
                oracle,
                &state.centre.x,
                &wall.normal.component_mul(&state.sizes.map(|size| size * size)),
            );
            if let Some(best) = oracle.best().filter(|_| may_show && oracle.has_feasible_point()) {
                return shown(conclusion, &best, &plan);
            }
        }
        let mut purpose = Round::Descent;
        if let Some(result) = rest {
            let (lagrangian, cap) = (
                state.lagrangian(),
                if plan.is_rough {
                    ROUGH_CAP.min(*TRUSTED * state.spacings.max())
                } else if plan.is_noisy || oracle.settings.good_to.is_some() {
                    *ROUGH_CAP
                } else {
                    *SMOOTH_CAP
                },
            );
            let Some(shell) = lagrangian.shell(
                &plan.optimum.component_div(&state.sizes),
                shell_level(plan.negligible, plan.sigma, plan.is_rough),
                cap,
            ) else {
                return Ending::Stuck;
            };
            let assessment = Assessment::of(
                &lagrangian,
                &shell,
                &rim(&shell.axes, &mut oracle.rng),
                plan.negligible,
                plan.is_rough,
            );

            let mut is_going_on = false;
            let is_borne_out = assessment.is_sure && pace.witnesses.are_enough();
            if plan.is_rough && !is_hearsay && (is_borne_out || is_stuck) {
                let left = gains_from(state, &plan, &result).1.abs()
                    + *LEFT_DOUBT * assessment.doubt.min(RETRIES as f64 * plan.negligible)
                    + *LEFT_NOISE * plan.sigma;
                return shown(rough_end(oracle, result.f, left, plan.sigma), &result, &plan);
            } else if !plan.is_rough
                && !is_hearsay
                && (assessment.is_sure && !assessment.is_bowl
                    || !may_be_bowl(&oracle.space, &result.x, &shell))
            {
                // With `good_to`, the check by differences needs a run that has levelled off.
                let margin = oracle.margin(result.f);
                if margin == 0.0 || has_levelled_off(oracle, result.f, margin, 0) {
                    return if assessment.is_sure || pace.witnesses.are_enough() {
                        Ending::Settled
                    } else {
                        Ending::Stuck
                    };
                }
                is_going_on = true;
            } else if is_borne_out && !is_hearsay && plan.promise < *SETTLED * shell.level {
                let (gain, limit) = (plan.promise.max(0.0), plan.negligible);
                let is_good = GOOD_SHARE * oracle.margin(result.f) >= 0.99 * limit;
                let reason = match plan.is_noisy {
                    _ if is_good => Reason::Good {
                        left: gain + assessment.doubt,
                        limit: oracle.margin(result.f),
                    },
                    true => Reason::SmallGain { gain, limit },
                    false => Reason::Bowl { gain, limit },
                };
                return shown(reason, &result, &plan);
            }
            purpose = if is_going_on {
                Round::Descent
            } else if assessment.is_sure {
                Round::Witness(shell)
            } else {
                Round::Probe(shell)
            };
        }
        if is_stuck {
            return if plan.promise.abs() < plan.negligible {
                Ending::Settled
            } else {
                Ending::Stuck
            };
        }

        let stride = needs_table.then(|| {
            state.roughness.stride(
                oracle,
                &state.centre.x,
                &state.sizes,
                (!is_pressed).then(|| blurs(state, plan.sigma).max()),
            )
        });
        let next = match &stride {
            Some(_) if oracle.width.0 <= TABLE_POINTS => state.centre.clone(),
            _ => try_round(oracle, state, &plan, purpose, &mut pace, stride.as_ref()).await,
        };
        if let Some(stride) = stride {
            measure_roughness(oracle, state, &stride).await;
            if is_hearsay && !state.roughness.is_known_at(&state.centre, &state.sizes) {
                // What passed for noise is a shape that the model could not follow so far out.
                state.radius = state.radius.min(TABLE_POINTS as f64 * state.share(&stride));
                state.spacings = state.spacings.inf(&state.spacings.map(|_| state.radius));
            }
        }
        oracle.take_late();
        let from = state.centre.x.clone();
        match state.is_large() && (next.x != from || pace.failures % RETRIES == RETRIES - 1) {
            true => state.difference_at(oracle, next, &plan).await,
            false => state.move_to(oracle, next),
        }
        if from != state.centre.x {
            oracle.step += 1;
            oracle.summarise(&from, &state.centre.iterate(), &state.gradient(), 1.0, state.sigma());
        }
    }
}

fn shown(conclusion: impl Into<Conclusion>, result: &Sample, plan: &Plan) -> Ending {
    let (negligible, sigma) = (plan.negligible, plan.sigma);
    Ending::Shown(Box::new(Modelled {
        conclusion: conclusion.into(),
        at: result.iterate(),
        negligible,
        sigma,
        jacobian: None,
    }))
}

//! A trust-region descent on an ℓ₁ merit, which ends once its surrogate has shown all that it can.

use std::ops::ControlFlow;

use super::{
    headway::Headway, outputs::measure_roughness, pace::Pace, plan::Plan, rest::weigh,
    round::try_round, state::State,
};
use crate::{
    Vector,
    descent::method::Ending,
    differences::TABLE_POINTS,
    search::{Oracle, RETRIES},
};

/// Noise is measured once the promise is below this many times what it is worth.
const NOISE_MATTERS: f64 = 10.0;

/// Unless it `may_show` what its point is, it comes to rest as soon as its model promises nothing.
pub async fn take_steps(
    oracle: &mut Oracle,
    state: &mut State,
    may_show: bool,
    halts: impl Fn(&Oracle, &State) -> bool,
) -> Ending {
    let ending = step_on_model(oracle, state, may_show, &halts).await;
    // A kink passes for noise, or keeps steps from gaining. So it is looked for before either is said.
    let lines = match &ending {
        Ending::Shown(shown) if !shown.conclusion.reason.is_success() => RETRIES,
        Ending::Shown(shown) => {
            RETRIES * usize::from(shown.precision.is_noisy() && state.is_strained(oracle))
        }
        Ending::Halted => 0,
        _ => usize::from(state.is_strained(oracle)),
    };
    state.look_across(oracle, lines).await;
    let Some(mut bundle) = state.bundle.take() else { return ending };
    let ending = bundle.descend(oracle, state, may_show, halts).await;
    state.bundle = Some(bundle);
    ending
}

/// It halts too once an output has shown a kink.
async fn step_on_model(
    oracle: &mut Oracle,
    state: &mut State,
    may_show: bool,
    halts: impl Fn(&Oracle, &State) -> bool,
) -> Ending {
    let (mut headway, mut pace) = (Headway::new(oracle, state), Pace::default());
    loop {
        if state.bundle.is_some()
            || halts(oracle, state)
            || oracle.space.runaway(&state.centre.x).is_some()
        {
            return Ending::Halted;
        }
        oracle.narrow(0);
        if may_show && state.follow_margins(oracle) {
            headway = Headway::new(oracle, state);
        }
        state.wall = pace.failed.wall(state);
        let mut plan = Plan::new(oracle, state);
        headway.add(oracle, state, &mut plan);

        // Among many variables, the check by differences is dear, so it is left as little as can be.
        let is_short = !state.is_large()
            || plan.precision.is_noisy()
            || plan.length < oracle.tolerance().sqrt();
        let assessment = match may_show && !state.is_large() {
            true => match weigh(oracle, state, &plan, &pace, &mut headway) {
                ControlFlow::Break(ending) => return ending,
                ControlFlow::Continue(assessment) => assessment,
            },
            false
                if plan.promises_nothing()
                    && plan.is_free(state)
                    && is_short
                    && !plan.is_hearsay
                    && state.model.surrogate.freedom() > 0 =>
            {
                return Ending::Settled;
            }
            false => None,
        };
        if headway.is_stuck(oracle, state, &plan)
            || pace.witnesses.are_against() && !plan.precision.is_rough
        {
            return if plan.promises_nothing() { Ending::Settled } else { Ending::Stuck };
        }

        let stride = table_stride(oracle, state, &plan, pace.failures);
        let next = match &stride {
            Some(_) if oracle.width.0 <= TABLE_POINTS => state.centre.clone(),
            _ => {
                try_round(oracle, state, &plan, assessment.as_ref(), &mut pace, stride.as_ref())
                    .await
            }
        };
        if let Some(stride) = stride {
            measure_roughness(oracle, state, &stride).await;
            state.read_table(oracle).await;
            if plan.is_hearsay && !state.has_seen(oracle, plan.precision.sigma) {
                // What passed for noise is a shape that the model could not follow so far out.
                state.radius = state.radius.min(TABLE_POINTS as f64 * state.share(&stride));
                state.spacings.apply(|spacing| *spacing = spacing.min(state.radius));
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

/// That of a table, if the model rests on noise that nothing has shown, or if steps have had so many
/// `failures` that it may have taken jumps for curvature.
fn table_stride(
    oracle: &mut Oracle,
    state: &State,
    plan: &Plan,
    failures: usize,
) -> Option<Vector> {
    let (weights, sigma, is_stale) =
        (state.sensitivities(), plan.precision.sigma, state.roughness.is_stale(oracle));
    let is_pressed = failures > 0
        && is_stale
        && state.model.surrogate.pressed.iter().any(|&i| weights[i] != 0.0);
    let is_due = is_pressed
        || is_stale && !plan.precision.is_rough && failures > RETRIES
        || plan.is_hearsay && (plan.promise < NOISE_MATTERS * sigma || failures > 1 && is_stale);
    is_due.then(|| {
        state.roughness.stride(
            oracle,
            &state.centre.x,
            &state.sizes,
            (!is_pressed && plan.is_hearsay).then(|| state.blurs(sigma).max()),
        )
    })
}

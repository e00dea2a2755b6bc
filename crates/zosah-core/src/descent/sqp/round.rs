//! One round: trial steps, with probes in the slots that they leave.

use super::{
    fitting::capacity,
    pace::{Pace, Performance},
    plan::Plan,
    probes::add_probes,
    state::State,
    trials::{trial_count, trial_steps},
};
use crate::{
    Need, Vector,
    check::{Assessment, most_left},
    noise::NOISE_ALLOWANCE,
    problem::{Program, Row},
    search::{Oracle, Sample},
};

/// No point is taken that breaks a limit by more than this share of its size and span, or by more than
/// the centre does. A violation that grows faster than its price falls would lead ever further out.
const FUNNEL: f64 = 0.5;

/// Gives the next centre. A descent that is at `rest` probes its shell. A table along `stride` rides along.
pub async fn try_round(
    oracle: &mut Oracle,
    state: &mut State,
    plan: &Plan,
    rest: Option<&Assessment>,
    pace: &mut Pace,
    stride: Option<&Vector>,
) -> Sample {
    let (n, precision, width) = (state.sizes.len(), plan.precision, oracle.width.0);
    let table = stride
        .map(|stride| state.roughness.queries(oracle, &state.centre.x, stride))
        .unwrap_or_default();
    let slots = (width - table.len()).min(capacity(n, state.sigmas.len()) / 2);
    oracle.send_ahead(table);
    let (aimed, steps) =
        trial_steps(state, plan, pace, trial_count(state, plan, pace, rest.is_some(), slots));
    (pace.owed, pace.walled) = (
        pace.owed.saturating_sub(1),
        if state.is_walled() { pace.walled + steps.len().min(1) } else { 0 },
    );
    let length = steps.first().map_or(plan.length, |first| state.share(first));
    state.space_probes(plan, pace, length, width);

    let mut offsets: Vec<Vector> = steps.iter().map(|d| d.component_div(&state.sizes)).collect();
    let (room, origin) = (
        slots - steps.len(),
        offsets.first().filter(|_| pace.lost == 0).map_or(Vector::zeros(n), Vector::clone),
    );
    match rest {
        _ if state.is_large() => {}
        None => add_probes(oracle, state, precision, pace, &mut offsets, slots, state.radius),
        Some(rest) if rest.calls_witnesses(&pace.witnesses) => offsets.extend(pace.witnesses.call(
            &state.lagrangian(),
            &rest.shell,
            room,
            &mut oracle.rng,
        )),
        Some(_) if precision.is_rough => add_probes(
            oracle,
            state,
            precision,
            pace,
            &mut offsets,
            slots,
            1.5 * state.spacings.max(),
        ),
        Some(rest) => offsets.extend(rest.probes(&state.lagrangian(), &offsets, 1.0, room)),
    }
    let mut places: Vec<Vector> = offsets
        .iter()
        .map(|s| state.place(&oracle.space, &s.component_mul(&state.sizes)))
        .collect();
    oracle.keep_within(&mut places, steps.len());
    if state.is_large() {
        state.speculate(oracle, &places, plan);
    }
    let failures = oracle.failures;
    let samples =
        oracle.samples_eagerly(&places, |k| if k == 0 { Need::Needed } else { Need::Spare }).await;
    for k in (0..places.len()).filter(|&k| samples[k].is_none() && oracle.failures > failures) {
        pace.failed.add(state, &places[k], k < steps.len(), precision.is_rough);
    }

    let (trials, probes) = samples.split_at(steps.len());
    let seen = |sample: &Sample| {
        (
            (&sample.x - &state.model.x).component_div(&state.sizes),
            state.program.lagrangian(&sample.vector(), &state.multipliers.rows),
        )
    };
    let found: Vec<(Vector, f64)> = probes.iter().flatten().map(seen).collect();
    let (promise, needed) = if rest.is_some() || plan.is_ending() {
        (0.0, n)
    } else {
        (plan.promise.max(1e-300), n + 1)
    };
    pace.witnesses.hear(&state.lagrangian(), &origin, &found, precision, promise, needed);
    let weights = state.sensitivities();
    let miss = |sample: &Sample| {
        let d = &sample.x - &state.model.x;
        (sample.vector() - state.model.at(&d)).abs().dot(&weights) / state.share(&d)
    };
    let missed = samples
        .iter()
        .flatten()
        .map(|sample| (miss(sample), sample))
        .filter(|one| one.0.is_finite())
        .max_by(|a, b| a.0.total_cmp(&b.0));
    let missed = missed.map(|(_, sample)| sample.x.clone());
    state.roughness.missed = missed.or(state.roughness.missed.take());

    // Noise that nothing has shown is no reason to take a far worse point.
    let slack = (NOISE_ALLOWANCE * precision.sigma).min(if plan.is_hearsay {
        most_left(oracle, state.centre.f)
    } else {
        f64::INFINITY
    });
    let (here, merits) =
        (aimed.merit(&state.model.values, &state.penalties), merits(state, &aimed, &samples));
    match steps.first() {
        Some(first) if rest.is_none() || precision.is_rough => {
            let gain = here
                - aimed.merit(&state.model.at(first), &state.penalties)
                - state.model.extra(first);
            let ratio = trials[0]
                .is_some()
                .then(|| (here - merits[0] + slack) / (gain.max(0.0) + slack + 1e-300));
            let has_landed =
                trials.iter().flatten().any(|sample| oracle.rank_of(sample).is_feasible());
            pace.adapt(
                oracle,
                state,
                plan,
                Performance {
                    length,
                    ratio,
                    has_value: trials.iter().any(Option::is_some),
                    has_landed,
                },
            );
        }
        Some(_) => pace.owed = usize::from(merits[0] >= here),
        None => {}
    }

    // A trial is preferred to a probe that beats it by luck alone.
    let handicapped =
        |k: usize| merits[k] + slack * if k >= steps.len() { 2.0 } else { k.min(1) as f64 };
    let best = (0..samples.len()).min_by(|&a, &b| handicapped(a).total_cmp(&handicapped(b)));
    let is_taken = |&k: &usize| merits[k] < here + if k < steps.len() { slack } else { -slack };
    let next = best
        .filter(is_taken)
        .and_then(|k| samples[k].clone())
        .unwrap_or_else(|| state.centre.clone());
    state.radius = state.radius.max(state.share(&(&next.x - &state.model.x)).min(1.0));
    if !state.is_large() {
        state.rebalance();
    }
    next
}

/// That of each of the `samples` in the `aimed` program, or infinity for one that cannot be taken.
fn merits(state: &State, aimed: &Program, samples: &[Option<Sample>]) -> Vec<f64> {
    let spans = state.model.spans(&state.sizes);
    let excess = |outputs: &Vector| {
        let share = |(_, row): (_, &Row)| {
            row.excess(outputs)
                / (spans[row.output] + row.lower.abs().min(row.upper.abs()) + 1e-300)
        };
        aimed.limits().map(share).fold(0.0, f64::max)
    };
    let funnel = 1.01 * excess(&state.model.values).max(FUNNEL);
    let taken = |sample: &Option<Sample>| {
        Some(sample.as_ref()?.vector()).filter(|outputs| excess(outputs) <= funnel)
    };
    samples
        .iter()
        .map(|sample| {
            taken(sample).map_or(f64::INFINITY, |outputs| aimed.merit(&outputs, &state.penalties))
        })
        .collect()
}

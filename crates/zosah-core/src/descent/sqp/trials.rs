//! One round: trial steps that aim inside the limits, and probes where the model is least sure.

use super::{fitting::capacity, opening::FIRST_SPACING, plan::Plan, state::State, wall::Failed};
use crate::{
    Need, Vector,
    check::{ROUGH_CAP, SHELL, Witnesses, most_left, shell_level},
    differences::CEILING,
    model::{MODEL_POINTS, Shell, rim},
    noise::NOISE_ALLOWANCE,
    problem::Program,
    search::{Oracle, Sample},
};

knob!(MOST_TRIALS = 4.0);
knob!(pub RADIUS_GROWTH = 2.0);
knob!(MOST_RADIUS = 3.0);
knob!(
/// The probes' spacing over the step, and at least over the last spacing unless the model predicts well.
FOLLOW = 0.2);
knob!(NARROWING = 0.7);
knob!(FAST_NARROWING = 0.1);

knob!(LAST = 0.02);
knob!(BLUR = 4.0);
knob!(SKEW = 0.35);
knob!(LONE = 0.5);
knob!(LONE_SMOOTH = 0.0);
knob!(ENDING = 5.0);
knob!(pub PROBE_LEVEL = 10.0);
knob!(RIDE = 1e-3);
/// The multiples of the step that are tried while trials fail.
const DETOURS: [f64; 6] = [1.0, 0.8, 0.4, 1.5, 0.15, 2.5];

/// What a round is for.
pub enum Round {
    Descent,
    /// The model sees no gain, but is unsure on this shell, or has yet to be borne out there.
    Probe(Shell),
    Witness(Shell),
}

/// How the latest rounds went.
pub struct Pace {
    /// The rounds in a row whose first trial fell short, and those in which no trial had a value.
    pub failures: usize,
    lost: usize,
    /// The probes that a lone worker takes before its next trial.
    owed: usize,
    /// The factor on the insets, which grows while last steps land outside the limits.
    boost: f64,
    predicts_well: bool,
    pub witnesses: Witnesses,
    pub failed: Failed,
    /// The rounds in a row in which a wall held the step.
    walled: usize,
}

impl Default for Pace {
    fn default() -> Self {
        Self {
            failures: 0,
            lost: 0,
            owed: 0,
            boost: 1.0,
            predicts_well: false,
            witnesses: Witnesses::default(),
            failed: Failed::default(),
            walled: 0,
        }
    }
}

impl Pace {
    /// Whether it is time for a step through the wall, which may be thin, or only a run of bad luck.
    pub fn doubts_wall(&self) -> bool {
        self.walled.is_power_of_two() && self.walled > 1
    }
}

/// Gives the next centre. The points of a table along `stride` ride along.
pub async fn try_round(
    oracle: &mut Oracle,
    state: &mut State,
    plan: &Plan,
    purpose: Round,
    pace: &mut Pace,
    stride: Option<&Vector>,
) -> Sample {
    let (n, insets) = (state.sizes.len(), plan.insets(state) * pace.boost);
    let table = stride
        .map(|stride| state.roughness.queries(oracle, &state.centre.x, stride))
        .unwrap_or_default();
    let width =
        oracle.width.0.min(capacity(n, insets.len()) / 2).max(table.len() + 1).min(oracle.width.0)
            - table.len();
    oracle.send_ahead(table);
    let is_ending = !plan.is_elastic && plan.promise < *ENDING * plan.negligible && pace.lost == 0;
    let is_resting = !matches!(purpose, Round::Descent);

    let count = match width {
        _ if state.is_large() => 1 + usize::from(pace.failures > 0).min(width - 1),
        1 => usize::from(
            pace.owed == 0
                && (!is_resting
                    || !plan.is_rough && plan.promise > plan.sigma.max(*LAST * plan.negligible)),
        ),
        _ if is_resting && !plan.is_rough => {
            usize::from(width > 2 && plan.promise > *RIDE * plan.negligible)
        }
        _ => (*MOST_TRIALS as usize).min(width.saturating_sub(n).max(1 + usize::from(width > 2))),
    };
    pace.owed = pace.owed.saturating_sub(1);
    let is_through = plan.is_walled && pace.doubts_wall();
    pace.walled = if plan.is_walled { pace.walled + count.min(1) } else { 0 };
    let (aimed, mut steps) = trial_steps(state, plan, &insets, count, is_ending);
    if is_through && count > 0 {
        let wall = state.wall.take();
        let last = steps.len() - 1;
        steps[last] = state.lowest_on(&state.step(state.radius.max(*FIRST_SPACING)).path);
        state.wall = wall;
    } else if !plan.is_walled {
        steps.iter_mut().for_each(|d| *d *= DETOURS[pace.lost % DETOURS.len()]);
    }
    let length = state.share(steps.first().unwrap_or(&plan.optimum));
    let blur = space_probes(state, plan, length, pace.predicts_well);

    let lagrangian = state.lagrangian();
    let mut offsets: Vec<Vector> = steps.iter().map(|d| d.component_div(&state.sizes)).collect();
    let zero = &state.sizes * 0.0;
    let ahead = offsets.first().filter(|_| pace.lost == 0).unwrap_or(&zero).clone();
    match &purpose {
        _ if state.is_large() => {}
        Round::Witness(shell) if !plan.is_rough => offsets.extend(pace.witnesses.call(
            &lagrangian,
            shell,
            width - steps.len(),
            &mut oracle.rng,
        )),
        Round::Probe(shell) if !plan.is_rough => {
            let wider = (*PROBE_LEVEL * plan.sigma / shell.level).sqrt().max(1.0);
            let rim: Vec<Vector> =
                rim(&shell.axes, &mut oracle.rng).into_iter().map(|d| d * wider).collect();
            offsets.extend(lagrangian.probes(&shell.centre, &rim, &offsets, width - steps.len()));
        }
        _ => {
            let centres: Vec<Vector> = [ahead.clone()]
                .into_iter()
                .chain(offsets.iter().skip(1).cloned())
                .chain([zero.clone()])
                .collect();
            for centre in &centres {
                let room = if plan.is_rough {
                    width - offsets.len()
                } else {
                    (width - offsets.len()).min(n * (n + 3) / 2 + 2)
                };
                let Some(shell) = (room > 0)
                    .then(|| lagrangian.shell(centre, *SHELL * plan.negligible, *ROUGH_CAP))
                    .flatten()
                else {
                    break;
                };
                let stretch = |axis: &Vector| {
                    let unit = axis.normalize();
                    &unit
                        * unit.component_mul(&state.spacings).norm().max(if plan.is_rough {
                            axis.norm().min(if is_resting {
                                1.5 * state.spacings.max()
                            } else {
                                state.radius
                            })
                        } else {
                            0.0
                        })
                };
                let axes: Vec<Vector> = shell.axes.iter().map(stretch).collect();
                let mut rim = rim(&axes, &mut oracle.rng);
                while rim.len() < 2 * room.min(MODEL_POINTS) {
                    rim.push(
                        axes.iter()
                            .zip(&oracle.random_vector(n).normalize())
                            .map(|(axis, &part)| axis * part)
                            .sum(),
                    );
                }
                pace.failed.spare(state, centre, &mut rim, room);
                offsets.extend(lagrangian.probes(centre, &rim, &offsets, room));
            }
        }
    }
    let places: Vec<Vector> = offsets
        .iter()
        .map(|s| state.place(&oracle.space, &s.component_mul(&state.sizes)))
        .collect();
    if state.is_large() {
        state.speculate(oracle, &places, plan);
    }
    let lagrangian = state.lagrangian();
    let failures = oracle.failures;
    let samples =
        oracle.samples_eagerly(&places, |k| if k == 0 { Need::Needed } else { Need::Spare }).await;
    let has_failed = oracle.failures > failures;

    for (k, x) in places.iter().enumerate().filter(|&(k, _)| samples[k].is_none() && has_failed) {
        pace.failed.add(state, x, k < steps.len(), plan.is_rough);
    }
    let seen = |sample: &Sample| {
        (
            (&sample.x - &state.model.x).component_div(&state.sizes),
            state.program.lagrangian(&sample.vector(), &state.multipliers.rows),
        )
    };
    let found: Vec<(Vector, f64)> = samples[steps.len()..].iter().flatten().map(seen).collect();
    let is_late = is_ending || is_resting;
    let stake = shell_level(plan.negligible, plan.sigma, plan.is_rough).max(if is_late {
        0.0
    } else {
        plan.promise
    });
    if !is_late {
        pace.witnesses.dismiss();
    }
    if !found.is_empty() {
        pace.witnesses.hear(
            &lagrangian,
            &ahead,
            &found,
            (stake, plan.sigma),
            if plan.is_rough { 1 } else { n + usize::from(!is_late) },
        );
    }

    let merit = |outputs: &Vector| aimed.merit(outputs, &state.penalties);
    // A violation that grows faster than its price falls would lead ever further out.
    let spans = state.model.spans(&state.sizes);
    let excess = |outputs: &Vector| {
        aimed
            .limits()
            .map(|(_, row)| {
                row.excess(outputs)
                    / (spans[row.output] + row.lower.abs().min(row.upper.abs()) + 1e-300)
            })
            .fold(0.0, f64::max)
    };
    knob!(FUNNEL = 0.5);
    let funnel = excess(&state.model.values).max(*FUNNEL);
    let merit =
        |outputs: &Vector| if excess(outputs) > 1.01 * funnel { f64::MAX } else { merit(outputs) };
    let merits: Vec<f64> = samples
        .iter()
        .map(|sample| sample.as_ref().map_or(f64::INFINITY, |sample| merit(&sample.vector())))
        .collect();
    let (here, slack) = (
        merit(&state.model.values),
        (NOISE_ALLOWANCE * plan.sigma).min(if plan.is_hearsay {
            most_left(oracle, state.centre.f)
        } else {
            f64::INFINITY
        }),
    );
    if let Some(first) = steps.first().filter(|_| !is_resting || plan.is_rough) {
        let gain = (here
            - aimed.merit(&state.model.at(first), &state.penalties)
            - state.model.extra(first))
        .max(0.0);
        let ratio = (here - merits[0] + slack) / (gain + slack + 1e-300);
        trace!(
            "   trial len {length:.1e} gain {gain:.2e} ratio {ratio:.2} boost {:.1}",
            pace.boost
        );
        pace.lost =
            if samples[..steps.len()].iter().all(Option::is_none) { pace.lost + 1 } else { 0 };
        if merits[0].is_finite() {
            let kept = (state.radius / 2.0).max(state.radius.min(2.0 * blur));
            state.radius = match ratio {
                0.7.. => kept.max(*RADIUS_GROWTH * length),
                0.2.. => kept.max(length),
                _ if plan.is_rough && is_ending => kept,
                _ => (length / 2.0).max(state.radius / 5.0),
            };
            pace.failures = if ratio > 0.2 { 0 } else { pace.failures + 1 };
            pace.predicts_well = (0.8..1.25).contains(&ratio);
            if !(0.7..1.43).contains(&ratio) && !is_late {
                pace.witnesses.dismiss();
            }
            if is_ending {
                let has_landed = samples[..steps.len()]
                    .iter()
                    .flatten()
                    .any(|sample| oracle.rank_of(sample).is_feasible());
                pace.boost = if has_landed { 1.0 } else { (1.6 * pace.boost).min(6.0) };
            } else {
                pace.boost = pace.boost.sqrt();
            }
        } else if pace.lost > 1 && !plan.is_walled {
            state.radius = (state.radius / 2.0).max(state.radius.min(*FIRST_SPACING) * 0.8);
        }
        if width == 1 && plan.is_rough && (is_ending || ratio < 0.5 && pace.lost != 1) {
            pace.owed = (*LONE * (n + 1) as f64) as usize;
        } else if width == 1 {
            pace.owed = ((*LONE_SMOOTH * (n + 1) as f64) as usize * pace.failures.min(1))
                .max((1 << pace.failures.min(20)) / 4)
                .min(n);
        }
    } else if !steps.is_empty() {
        pace.owed = usize::from(merits[0] >= here);
    }

    // A trial is preferred to a probe that beats it by luck alone.
    let handicap = |k: usize| {
        merits[k]
            + slack * f64::from(u8::from(k > 0 || steps.is_empty()) + u8::from(k >= steps.len()))
    };
    let best = (0..samples.len()).min_by(|&a, &b| handicap(a).total_cmp(&handicap(b)));
    let least = if best.is_some_and(|k| k < steps.len()) { here + slack } else { here - slack };
    let next = best
        .filter(|&k| merits[k] < least)
        .and_then(|k| samples[k].clone())
        .unwrap_or_else(|| state.centre.clone());
    knob!(RADIUS_FLOOR = 0.3);
    let floor = if plan.is_rough
        && state.roughness.shown().is_some_and(|shown| {
            state.worth(shown) > *CEILING * state.worth(&state.visible_sigmas(oracle))
        }) {
        *RADIUS_FLOOR * blur
    } else {
        0.0
    };
    state.radius =
        state.radius.max(floor).max(state.share(&(&next.x - &state.model.x))).min(*MOST_RADIUS);
    if !state.is_large() {
        rebalance(state);
    }
    next
}

/// Up to `count` steps, and the program that the first was aimed at. The others take other radii,
/// or if the run `is_ending`, other insets.
fn trial_steps(
    state: &mut State,
    plan: &Plan,
    insets: &Vector,
    count: usize,
    is_ending: bool,
) -> (Program, Vec<Vector>) {
    let (base, radius) = (state.program.clone(), state.radius);
    let has_inequality = base.limits().any(|(_, row)| !row.is_equality());
    let mut aim = |radius: f64, times: f64| {
        state.program = base.inset(&(insets * times));
        let step = state.step(radius);
        let d = state.lowest_on(&step.path);
        let aimed = std::mem::replace(&mut state.program, base.clone());
        // The limits may leave no room.
        (!step.is_elastic || plan.is_elastic).then_some((aimed, d))
    };
    let first = (count > 0 && has_inequality).then(|| aim(radius, 1.0)).flatten();
    let has_room = f64::from(u8::from(first.is_some()));
    let (aimed, first) = first.unwrap_or_else(|| (base.clone(), plan.optimum.clone()));

    let mut steps = Vec::from_iter((count > 0).then_some(first));
    let length = plan.length;
    let others = match is_ending {
        true if plan.is_random => [(radius, 1.06), (radius, 2.0), (radius, 0.85)],
        true => [(radius, 0.2), (radius, 2.0), (radius, -0.5)],
        false if length > 0.99 * radius => {
            [(0.4 * length, 1.0), (2.5 * radius, 1.0), (radius, 3.0)]
        }
        false => [(0.4 * length, 1.0), (radius, 3.0), (radius, 0.0)],
    };
    for (radius, times) in others {
        if steps.len() < count
            && let Some((_, d)) = aim(radius, times * has_room)
            && !steps.contains(&d)
        {
            steps.push(d);
        }
    }
    (aimed, steps)
}

/// The curvature that each axis has, or may have beside its slope.
fn bends(state: &State) -> Vector {
    let slopes = state.model.surrogate.jacobian.abs().tr_mul(&state.sensitivities());
    (state.curvatures() + 0.1 * slopes).add_scalar(1e-100)
}

/// The spacing along each axis at which its curvature stands clear of the noise `sigma`.
pub fn blurs(state: &State, sigma: f64) -> Vector {
    bends(state).map(|bend| (2.0 * *BLUR * sigma / bend).sqrt().min(*ROUGH_CAP))
}

/// Spaces the probes for a step of this `length`. It gives the widest spacing that noise asks for.
fn space_probes(state: &mut State, plan: &Plan, length: f64, predicts_well: bool) -> f64 {
    let blurs = blurs(state, plan.sigma);
    let narrowing = if predicts_well { *FAST_NARROWING } else { *NARROWING };
    let narrowing = narrowing.powf((plan.width as f64 / state.sizes.len() as f64).min(1.0));
    let radius = state.radius;
    state.spacings.zip_apply(&blurs, |h, blur| {
        let followed = (*FOLLOW * length).max(narrowing * *h).min(*FIRST_SPACING).min(radius);
        *h = blur.min(radius).min(2.0 * *h).max(followed).max(1e-14);
    });
    blurs.max()
}

/// Lets the sizes drift to where the curvatures are more even.
fn rebalance(state: &mut State) {
    let bends = bends(state).component_div(&state.balance.component_mul(&state.balance));
    let mut sorted = bends.as_slice().to_vec();
    sorted.sort_by(f64::total_cmp);
    let median = (sorted[sorted.len() / 2] * sorted[(sorted.len() - 1) / 2]).sqrt();
    state.balance.zip_apply(&bends, |factor, bend| {
        *factor = (*factor * (bend / median).powf(-*SKEW).clamp(0.2, 3.0)).sqrt()
    });
}

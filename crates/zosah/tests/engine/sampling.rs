//! Samples of the bounds, draws of the scatter, and what they show.

use std::f64::consts::PI;

use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use zosah::{
    Case, Goal, LocalEffect, Options, Outcome, Sample, Scatter, Solver, Stop, Variable,
    journal::Purpose,
};

use crate::{Calls, START, Scratch, journalled, solve, valley};

fn sampled<O: Into<Outcome>>(mut solver: Solver, mut objective: impl FnMut(&[f64]) -> O) -> Sample {
    while let Some(tasks) = solver.ask() {
        for task in tasks {
            solver.tell(task.id, objective(&task.point.to_vec())).unwrap();
        }
    }
    solver.sample()
}

fn at(starts: &[f64]) -> Vec<Variable> {
    starts.iter().copied().map(Variable::new).collect()
}

fn unit_sampler(variables: usize, n: usize, seed: u64) -> Solver {
    let options = Options::new().seed(seed).bounds(&vec![0.0; variables], &vec![1.0; variables]);
    options.sampler(at(&vec![f64::NAN; variables]), n).unwrap()
}

fn worst(found: &[f64], truth: &[f64]) -> f64 {
    found.iter().zip(truth).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max)
}

#[test]
fn a_larger_sample_extends_a_smaller_one_and_a_search_uses_it() {
    let (scratch, calls) = (Scratch::new(), Calls::default());
    let options = scratch.options().trust_journal(true).bounds(&[-2.0; 4], &[2.0; 4]);
    let few = sampled(options.sampler(at(&START), 10).unwrap(), |x| calls.valley(x));
    let more = sampled(options.sampler(at(&[0.0; 4]), 30).unwrap(), |x| calls.valley(x));
    assert_eq!(
        (calls.count(), &more.x[..10], &more.names[..]),
        (30, &few.x[..], &["f".into()][..])
    );
    assert!(journalled(&scratch.journal).iter().all(|done| done.purpose == Purpose::Sample));

    let least = more.outputs.iter().map(|row| row[0]).fold(f64::INFINITY, f64::min);
    let solver = options.solver(&START).unwrap();
    assert_eq!(solver.progress().f, least);
    let report = solve(solver, |x| calls.valley(x));
    assert!(report.success() && report.notes.is_empty() && calls.repeats() == 0, "{report}");
}

#[test]
fn a_sample_is_even_over_logarithms_and_allowed_values_and_keeps_to_limits_on_parameters() {
    let options = Options::new()
        .bounds(&[1e-3, 1.0, 0.0, 7.0, 1.0], &[1e3, 4.0, 10.0, 7.0, 9.0])
        .integers(&[false, true, false, false, false])
        .catalogue(2, &[1.0, 2.2, 4.7, 10.0, 22.0]);
    let Sample { x, .. } = sampled(options.sampler(at(&[f64::NAN; 5]), 64).unwrap(), |_| 0.0);
    let count = |holds: &dyn Fn(&[f64]) -> bool| x.iter().filter(|x| holds(x)).count();
    assert_eq!(
        [count(&|x| x[0] < 1.0), count(&|x| x[3] == 7.0), count(&|x| x[4] < 5.0)],
        [32, 64, 32]
    );
    assert_eq!([1.0, 2.0, 3.0, 4.0].map(|value| count(&|x| x[1] == value)), [16; 4]);
    assert_eq!([1.0, 2.2, 4.7, 10.0].map(|value| count(&|x| x[2] == value)), [16; 4]);

    let goal = Goal::default().limit_parameters("gap", 4.0, 5.0, |x| x[4] - x[1]);
    let Sample { x, .. } =
        sampled(options.goal(goal).sampler(at(&[1.0, 1.0, 1.0, 7.0, 5.5]), 40).unwrap(), |_| 0.0);
    assert!(x.len() == 40 && x.iter().all(|x| (4.0..=5.0).contains(&(x[4] - x[1]))));

    let grid = Options::new().bounds(&[0.0; 2], &[2.0; 2]).integers(&[true; 2]);
    assert_eq!(sampled(grid.sampler(at(&[0.0; 2]), 50).unwrap(), |_| 0.0).x.len(), 9);
}

#[test]
fn each_case_has_its_own_effects() {
    let cases = vec![Case::new("a").variables(vec![0, 1]), Case::new("b").variables(vec![1, 2])];
    let options = Options::new().bounds(&[0.0; 3], &[1.0; 3]).cases(cases);
    let sample = sampled(options.sampler(at(&[0.5; 3]), 20).unwrap(), |x| 2.0 * x[0] - x[1]);
    assert_eq!(sample.names, ["f", "f[a]", "f[b]"]);
    let effect = &sample.effects().outputs[2];
    assert!(worst(effect.indices.as_ref().unwrap(), &[0.0, 0.8, 0.2]) < 0.005, "{effect:?}");
    assert!(worst(&effect.directions, &[0.0, 1.0, -1.0]) < 0.01, "{effect:?}");
}

#[test]
fn indices_include_interactions() {
    let ishigami = |u: &[f64]| {
        let [a, b, c] = [0, 1, 2].map(|i| PI * (2.0 * u[i] - 1.0));
        a.sin() * (1.0 + 0.1 * c.powi(4)) + 7.0 * b.sin().powi(2)
    };
    let effect = &sampled(unit_sampler(3, 200, 0), ishigami).effects().outputs[0];
    assert!(
        worst(effect.indices.as_ref().unwrap(), &[0.5576, 0.4424, 0.2437]) < 0.03,
        "{effect:?}"
    );
    assert!(effect.directions[1].abs() < 0.1, "{effect:?}");
}

#[test]
fn a_product_of_powers_needs_few_points() {
    // With m = E y and s = E y² of each factor, an index is (1 − m²/s) / (1 − Π m²/s).
    let moment = |power: f64| (3f64.powf(power + 1.0) - 1.0) / (2.0 * (power + 1.0));
    let powers = [3.0, -2.0, 1.0, 0.5];
    let kept = powers.map(|power| moment(power).powi(2) / moment(2.0 * power));
    let truth = kept.map(|own| (1.0 - own) / (1.0 - kept.iter().product::<f64>()));
    let sag =
        |x: &[f64]| -x.iter().zip(powers).map(|(x, p)| (1.0 + 2.0 * x).powf(p)).product::<f64>();
    let effect = &sampled(unit_sampler(4, 32, 0), sag).effects().outputs[0];
    assert!(worst(effect.indices.as_ref().unwrap(), &truth) < 0.03, "{effect:?} {truth:?}");
    assert!(worst(&effect.directions, &[-1.0, 1.0, -1.0, -1.0]) < 0.05, "{effect:?}");
}

#[test]
fn a_sum_is_explained_though_its_terms_are_sampled_in_logarithms() {
    let options = Options::new().bounds(&[0.1; 6], &[35.0; 6]);
    let mass = |x: &[f64]| x[0] + x.iter().sum::<f64>();
    let effect = &sampled(options.sampler(at(&[1.0; 6]), 30).unwrap(), mass).effects().outputs[0];
    let truth = [4.0, 1.0, 1.0, 1.0, 1.0, 1.0].map(|part| part / 9.0);
    assert!(worst(effect.indices.as_ref().unwrap(), &truth) < 0.01, "{effect:?}");
}

#[test]
fn noise_and_steps_get_no_wrong_index() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for seed in 0..10 {
        let noise =
            &sampled(unit_sampler(8, 48, seed), |_| rng.random::<f64>()).effects().outputs[0];
        assert!(noise.explained < 0.3 && noise.indices.is_none(), "{noise:?}");
        let step = sampled(unit_sampler(4, 60, seed), |x| f64::from(x[0] + x[1] > 1.0)).effects();
        let indices = step.outputs[0].indices.as_ref();
        assert!(
            indices.is_none_or(|found| worst(found, &[0.667, 0.667, 0.0, 0.0]) < 0.1),
            "{step:?}"
        );
    }
    for (n, constant) in [(20, 1.0), (1, 0.0), (4, 0.0)] {
        let sample = sampled(unit_sampler(3, n, 0), |x| x[0] * (1.0 - constant));
        assert!(sample.effects().outputs[0].explained.is_nan());
    }
}

#[test]
fn failures_are_gone_around_and_traced_to_their_variable() {
    let sample = sampled(unit_sampler(4, 60, 0), |x| if x[2] > 0.8 { f64::NAN } else { x[0] });
    let effects = sample.effects();
    let [trend] = effects.failures[..] else { panic!("{effects:?}") };
    assert!(trend.variable == 2 && trend.is_above && (trend.threshold - 0.8).abs() < 0.02);
    assert!(effects.outputs[0].indices.as_ref().unwrap()[0] > 0.99);

    let mut rng = ChaCha8Rng::seed_from_u64(2);
    let mut at_random = |seed| {
        let flaky = |_: &[f64]| if rng.random_bool(0.2) { f64::NAN } else { 1.0 };
        sampled(unit_sampler(4, 60, seed), flaky).effects().failures.len()
    };
    assert!((0..40).map(&mut at_random).sum::<usize>() <= 2);
}

#[test]
fn the_closed_form_of_a_yield_lies_in_its_interval() {
    // The sum has a σ of 0.5, and the limit is one σ away. The draws pass the bounds.
    let options = Options::new()
        .bounds(&[0.0; 2], &[10.0, 20.0])
        .scatter(&[Some(Scatter::Absolute(0.3)), Some(Scatter::Relative(0.02))])
        .limits(&[0.0, 0.0], &[30.5, 99.0]);
    let covers = |&seed: &u64| {
        let solver = options.clone().seed(seed).scatterer(at(&[10.0, 20.0]), 200).unwrap();
        let found = sampled(solver, |x| (0.0, vec![x[0] + x[1], x[0]])).yields();
        assert_eq!([found.limits[0].1.count, found.limits[1].1.count], [found.passed.count, 200]);
        (found.passed.interval[0]..found.passed.interval[1]).contains(&0.841_345)
    };
    let count = (0..100).filter(covers).count();
    assert!((90..=99).contains(&count), "{count}");
}

#[test]
fn a_draw_without_a_value_does_not_pass() {
    let goal = Goal::default().limit_parameters("wall", 0.0, f64::INFINITY, |x| x[0]);
    let options = Options::new().goal(goal).scatter(&[Some(Scatter::Absolute(1.0)); 2]);
    let sample = sampled(options.scatterer(at(&[0.0; 2]), 100).unwrap(), |x| {
        assert!(x[0] >= 0.0);
        x[1].sqrt()
    });
    let (found, signs) = (sample.yields(), sample.x.iter().map(|x| x[0].min(x[1]) >= 0.0));
    assert!(signs.eq(sample.passes.iter().copied()) && found.failed > 10 && found.unsimulated > 30);
    assert_eq!(found.passed.count + found.failed + found.unsimulated, 100);
}

#[test]
fn draws_extend_and_leave_a_run_as_it_was() {
    let (scratch, calls) = (Scratch::new(), Calls::default());
    let options = scratch.options().trust_journal(true).bounds(&[-2.0; 4], &[0.9, 2.0, 2.0, 2.0]);
    let options = options.scatter(&[Some(Scatter::Absolute(0.01)), None, None, None]);
    let start = [0.5; 4];
    let run = solve(options.solver(&start).unwrap(), valley);
    sampled(options.scatterer(at(&run.x), 20).unwrap(), |x| calls.valley(x));
    let draws = sampled(options.scatterer(at(&run.x), 50).unwrap(), |x| calls.valley(x));
    assert!(draws.outputs.iter().any(|row| row[0] < run.f));
    assert!(draws.effects().outputs[0].indices.as_ref().is_some_and(|found| found[0] > 0.95));
    let again = solve(options.solver(&start).unwrap(), |x| calls.valley(x));
    assert_eq!(
        (again.x, again.stop, again.notes, calls.count()),
        (run.x, Stop::Converged, vec![], 50)
    );
}

#[test]
fn what_a_sample_lacks_is_named() {
    let refusal = |opened: Result<Solver, zosah::Error>| opened.unwrap_err().to_string();
    let open = Options::new().bounds(&[0.0; 2], &[1.0, f64::INFINITY]);
    assert!(refusal(open.sampler(at(&[0.5; 2]), 9)).starts_with("x[1] needs an upper bound"));
    assert!(refusal(open.scatterer(at(&[0.5; 2]), 9)).contains("no parameter has one"));
    let relative = open.scatter(&[None, Some(Scatter::Relative(0.01))]);
    assert!(refusal(relative.scatterer(at(&[0.0; 2]), 9)).starts_with("x[1]: the scatter"));
    assert!(refusal(relative.scatterer(at(&[0.5; 2]), 0)).contains("from 1 to"));
}

/// The effects of steps of 0.01 at the end of a search in the unit box, and that point.
fn local(
    objective: impl Fn(&[f64]) -> f64,
    start: &[f64],
    width: usize,
) -> (Vec<LocalEffect>, Vec<f64>) {
    let n = start.len();
    let options =
        Options::new().bounds(&vec![0.0; n], &vec![1.0; n]).width(width).keep_history(true);
    let report = solve(options.solver(start).unwrap(), objective);
    let mut sample = Sample::new(&at(start), &Goal::default());
    report.history.iter().for_each(|evaluation| sample.add(evaluation));
    let effects = sample.local_effects(&report.x, &vec![0.01; n]).remove(0);
    (effects.into_iter().map(Option::unwrap).collect(), report.x)
}

#[test]
fn local_effects_are_right_within_their_errors_however_outputs_are_rounded() {
    let objectives: [fn(&[f64]) -> f64; 4] = [
        |x| 9.73499 + x[0] + x[1] + x[2],
        |x| 40.0 * (x[0] - 0.3).powi(2) + 9.0 * (x[1] - x[0]).powi(2) + 5.0 * x[2],
        |x| valley(&[1.5 * x[0], 1.5 * x[1], 1.5 * x[2]]),
        |x| (3.0 * x[0]).exp() - 7.0 * x[0] + (4.0 * x[1]).cos() / (0.5 + x[2]),
    ];
    for (k, exact) in objectives.into_iter().enumerate() {
        for (unit, width) in
            [1e2, 1e3, 1e5, 1e16].into_iter().flat_map(|unit| [(unit, 1), (unit, 8)])
        {
            let (effects, x) = local(|x| (exact(x) * unit).round() / unit, &[0.5, 0.4, 0.6], width);
            for (i, effect) in effects.iter().enumerate() {
                let change = |step: f64| {
                    exact(&Vec::from_iter((0..3).map(|j| x[j] + step * f64::from(i == j))))
                        - exact(&x)
                };
                for (found, truth) in [(effect.down, change(-0.01)), (effect.up, change(0.01))] {
                    let is_sharp = found.error < 2e-3_f64.min(0.03 * truth.abs() + 2.0 / unit);
                    assert!(
                        is_sharp && (found.value - truth).abs() < 3.5 * found.error,
                        "{k} {unit} {found:?} {truth}"
                    );
                }
            }
        }
    }
}

#[test]
fn local_effects_find_each_curvature_and_ignore_a_masked_crash() {
    let weight = |i: usize| 10f64.powi(i as i32 % 3);
    let bowl = |x: &[f64]| {
        let terms = x.iter().enumerate().map(|(i, x)| weight(i) * (x - 0.31).powi(2));
        (1e4 * terms.sum::<f64>()).round() / 1e4 + if x[0] > 0.4 { 1e12 } else { 0.0 }
    };
    let (effects, x) = local(bowl, &[0.4; 9], 4);
    for (i, LocalEffect { up, .. }) in effects.iter().enumerate() {
        let truth = weight(i) * (1e-4 + 0.02 * (x[i] - 0.31));
        assert!((up.value - truth).abs() < 3.5 * up.error && up.error < 1e-3, "{i} {up:?} {truth}");
    }
}

#[test]
fn a_sample_that_finds_nothing_better_leaves_a_finished_run_finished() {
    let scratch = Scratch::new();
    let options = scratch.options().width(4).bounds(&[-2.0; 4], &[2.0; 4]);
    let first = options.minimize(valley, &START).unwrap();
    sampled(options.sampler(at(&START), 10).unwrap(), valley);
    let again = options.minimize(valley, &START).unwrap();
    assert_eq!((again.stop, again.evaluations), (first.stop, first.evaluations + 10));
}

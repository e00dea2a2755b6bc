//! Points that are several simulations.

use std::{
    collections::HashSet,
    fs,
    ops::ControlFlow,
    sync::{
        Mutex,
        atomic::{AtomicU64, Ordering},
    },
    time::{Duration, Instant},
};

use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use zosah::{
    Case, Cause, ErrorKind, Goal, MAX_CASES, Options, Outcome, Reduce, Report, Simulation, Solver,
    Stop, Task,
    exec::{Abort, Call, Completion, Halt, Objective, from_cases},
    journal::{Incumbent, Reader, Record},
};

use crate::{Scratch, essence};

/// Experiments that share a rate, and each have a height of their own.
fn experiments(count: usize) -> Vec<Case> {
    (0..count).map(|k| Case::new(format!("e{k}")).variables([0, 1 + k])).collect()
}

fn decay(x: &[f64], case: usize) -> Vec<f64> {
    let residual = |i: usize| {
        let (t, error) = (i as f64 / 3.0, 0.01 * ((7 * i + 3 * case) % 5) as f64 - 0.02);
        x[1] * (-x[0] * t).exp() - (2 + case) as f64 * (-0.7 * t).exp() - error
    };
    (0..8).map(residual).collect()
}

fn corners(count: usize) -> Vec<Case> {
    ["tt", "ss", "ff", "sf", "fs", "hot"].into_iter().take(count).map(Case::new).collect()
}

/// Later corners need more of the product of the two variables.
fn amplifier(x: &[f64], corner: usize) -> Outcome {
    let (power, gain) =
        (x[0] + 4.0 * x[1] + 0.1 * corner as f64, x[0] * x[1] / (1.0 + corner as f64));
    Outcome::outputs([("power", power.into()), ("gain", gain.into())])
}

fn sizing(corners: Vec<Case>) -> Options {
    let goal =
        Goal::default().objective("power").reduce(Reduce::Max).limit("gain", 1.0, f64::INFINITY);
    Options::new().goal(goal).cases(corners).bounds(&[0.1; 2], &[20.0; 2]).width(10)
}

fn simulate<O: Into<Outcome>>(
    solver: &mut Solver,
    task: &Task,
    objective: impl Fn(&[f64], usize) -> O,
) {
    solver.tell(task.id, objective(&task.point.to_vec(), task.case.unwrap())).unwrap();
}

fn solve<O: Into<Outcome>>(mut solver: Solver, objective: impl Fn(&[f64], usize) -> O) -> Report {
    while let Some(tasks) = solver.ask_at_most(1) {
        simulate(&mut solver, &tasks[0], &objective);
    }
    solver.finish().unwrap()
}

fn simulations(scratch: &Scratch) -> Vec<Simulation> {
    let records = Reader::open(&scratch.journal).unwrap().map(Result::unwrap);
    records
        .filter_map(|record| if let Record::Simulation(one) = record { Some(one) } else { None })
        .collect()
}

/// How many repeat an earlier one.
fn repeats(simulations: &[Simulation]) -> usize {
    let distinct: HashSet<_> =
        simulations.iter().map(|one| format!("{:?}", (one.case, &one.x))).collect();
    simulations.len() - distinct.len()
}

#[test]
fn a_fit_joins_the_residuals_of_its_cases_and_counts_simulations() {
    let calls = Mutex::new(0);
    let counted = |x: &[f64], case| {
        *calls.lock().unwrap() += 1;
        decay(x, case)
    };
    let options = Options::new().width(8).keep_history(true);
    let report =
        options.clone().cases(experiments(4)).least_squares_cases(counted, &[1.0; 5]).unwrap();
    let all = |x: &[f64]| (0..4).flat_map(|k| decay(&[x[0], x[1 + k]], k)).collect::<Vec<_>>();
    let whole = options.least_squares(all, &[1.0; 5]).unwrap();

    assert_eq!((report.stop, &report.residuals), (Stop::Converged, &all(&report.x)), "{report}");
    assert!((report.f / whole.f - 1.0).abs() < 1e-3);
    let errors = [&report, &whole].map(|one| one.uncertainty.clone().unwrap().standard_errors);
    assert!(
        errors[0].iter().zip(&errors[1]).all(|(a, b)| (a.unwrap() / b.unwrap() - 1.0).abs() < 0.02)
    );
    assert_eq!(report.evaluations, *calls.lock().unwrap());
    assert_eq!(
        (report.simulations.len() as u64, report.history.len() as u64),
        (report.evaluations, report.points)
    );
    assert!(report.evaluations < 4 * whole.evaluations && repeats(&report.simulations) == 0);
    assert!(report.rounds >= report.evaluations.div_ceil(8));
    assert_eq!(report.outputs[2].0, "residuals[e2]");
}

#[test]
fn each_limit_holds_in_each_case() {
    let report = solve(sizing(corners(5)).solver(&[3.0, 3.0]).unwrap(), amplifier);
    assert!(report.success() && (report.f - 0.4 - 4.0 * 5_f64.sqrt()).abs() < 1e-4, "{report}");
    let active = report.limits.iter().filter(|limit| limit.is_active);
    assert_eq!(
        Vec::from_iter(active.map(|limit| (limit.label(), limit.case))),
        [("gain[fs]".into(), Some(4))]
    );
    assert_eq!(Case::split(&corners(5), &report.outputs)[1][1].0, "gain");
}

#[test]
fn values_are_summed_unless_they_are_reduced_otherwise() {
    let well = |x: &[f64], case: usize| (x[0] - [0.0, 1.0, 5.0][case]).powi(2);
    let options = Options::new().cases(corners(3)).width(6);
    for (reduce, sign, x, f) in [
        (None, 1.0, 2.0, 14.0),
        (Some(Reduce::Mean), 1.0, 2.0, 14.0 / 3.0),
        (Some(Reduce::Max), 1.0, 2.5, 6.25),
        (Some(Reduce::Min), -1.0, 2.5, -6.25),
    ] {
        let options =
            reduce.into_iter().fold(options.clone().maximize(sign < 0.0), Options::reduce);
        let report = options.minimize_cases(|x, case| sign * well(x, case), &[-1.0]).unwrap();
        assert!(
            report.success() && (report.x[0] - x).abs() < 1e-3 && (report.f - f).abs() < 1e-4,
            "{report}"
        );
    }
}

#[test]
fn a_case_that_fails_is_named_and_spares_those_that_have_not_begun() {
    let broken = |x: &[f64], corner| match corner {
        1 => Outcome::failed(Cause::Crash, "no operating point"),
        _ => amplifier(x, corner),
    };
    let scratch = Scratch::new();
    let options = sizing(corners(5)).width(5).journal(&scratch.journal);
    let report = solve(options.solver(&[3.0, 3.0]).unwrap(), broken);
    assert_eq!(report.message, "the start failed: case `ss`: no operating point");
    assert_eq!((report.points, report.evaluations, report.failures), (1, 2, 1));
    assert!(solve(options.solver(&[3.0, 3.0]).unwrap(), amplifier).success());
}

#[test]
fn slow_cases_go_first_and_change_no_result() {
    let run = |slow: usize| {
        let (mut solver, mut firsts) =
            (sizing(corners(3)).solver(&[3.0, 3.0]).unwrap(), Vec::new());
        while let Some(tasks) = solver.ask() {
            firsts.push(tasks[0].case.unwrap());
            for Task { id, point, case, .. } in tasks {
                let (outcome, started) =
                    (amplifier(&point.to_vec(), case.unwrap()), Instant::now());
                let duration = Duration::from_secs(if case == Some(slow) { 9 } else { 1 });
                solver.complete(Completion { id, outcome, worker: 0, started, duration }).unwrap();
            }
        }
        assert!(firsts.len() > 3 && firsts[1..].iter().all(|&case| case == slow));
        essence(&solver.finish().unwrap())
    };
    assert_eq!(run(1), run(2));
}

#[test]
fn the_budget_counts_simulations() {
    let report =
        sizing(corners(5)).max_evaluations(23).minimize_cases(amplifier, &[3.0, 3.0]).unwrap();
    assert_eq!((report.stop, report.evaluations, report.points), (Stop::Budget, 20, 4));
}

#[test]
fn an_observer_sees_every_simulation_and_every_point() {
    let mut solver =
        Options::new().residuals(true).cases(experiments(3)).workers(4).solver(&[1.0; 4]).unwrap();
    let (mut simulated, mut points) = (HashSet::new(), 0);
    let report = solver.run_on_threads(&from_cases(decay), |progress| {
        simulated.extend(progress.simulation.map(|one| one.id));
        if let Some(point) = progress.latest {
            assert!(
                point.simulations.len() == 3
                    && point.simulations.iter().all(|id| simulated.contains(id))
            );
            points += 1;
        }
        ControlFlow::Continue(())
    });
    let report = report.unwrap();
    assert_eq!((simulated.len() as u64, points), (report.evaluations, report.points));
}

#[test]
fn a_sweep_pays_for_each_case_once_at_its_own_variables() {
    let options = Options::new().residuals(true).cases(experiments(2));
    let points =
        [[1.0, 1.0, 1.0], [1.0, 2.0, 1.0], [1.0, 1.0, 2.0], [1.0, 2.0, 2.0]].map(Vec::from);
    let report =
        solve(options.sweeper(vec![zosah::Variable::new(1.0); 3], points.into()).unwrap(), decay);
    assert_eq!((report.stop, report.points, report.evaluations), (Stop::Swept, 4, 4));
    assert!(report.swept.iter().all(|point| point.as_ref().unwrap().outcome.value().is_some()));
}

#[test]
fn cases_that_make_no_sense_are_refused() {
    let many = (0..=MAX_CASES).map(|k| Case::new(k.to_string())).collect();
    for (cases, expected) in [
        (vec![Case::new("a"), Case::new("a")], "two cases are named `a`"),
        (vec![Case::new("a"), Case::new("")], "case 2 has no name"),
        (vec![Case::new("a").variables([2])], "case `a` has a variable that is not among the 2"),
        (vec![Case::new("a").variables([1, 1])], "case `a` has a variable twice"),
        (many, "10001 cases are past the limit of 10000"),
    ] {
        assert_eq!(
            Options::new().cases(cases).solver(&[0.0; 2]).unwrap_err().to_string(),
            expected
        );
    }
    let error = sizing(corners(5)).max_evaluations(4).solver(&[1.0; 2]).unwrap_err();
    assert!(error.to_string().contains("too few for one point of 5 cases"));
}

#[test]
fn a_corner_that_is_added_or_removed_repeats_nothing() {
    let scratch = Scratch::new();
    let run = |cases| {
        solve(sizing(cases).journal(&scratch.journal).solver(&[3.0, 3.0]).unwrap(), amplifier)
    };
    let five = run(corners(5));
    let one_more =
        sizing(corners(6)).journal(&scratch.journal).max_evaluations(five.evaluations + 1);
    let brief = solve(one_more.solver(&[3.0, 3.0]).unwrap(), amplifier);
    assert_eq!((brief.stop, &brief.x, brief.feasible), (Stop::Budget, &five.x, false));
    assert!(
        brief.notes[0].starts_with("the cases have changed") && brief.resumed == five.evaluations
    );
    let six = run(corners(6));
    assert!(six.success() && (six.f - 0.5 - 4.0 * 6_f64.sqrt()).abs() < 1e-4, "{six}");
    let all = simulations(&scratch);
    let at_old_best = all[five.evaluations as usize..].iter().filter(|one| one.x == five.x);
    assert_eq!(Vec::from_iter(at_old_best.map(|one| one.case)), [5]);
    assert_eq!(run(corners(6)).evaluations, six.evaluations);

    let four = run(corners(4));
    assert!(four.success() && (four.f - 8.3).abs() < 1e-4, "{four}");
    assert_eq!(repeats(&simulations(&scratch)), 0);
}

#[test]
fn an_experiment_that_is_added_brings_its_own_variable() {
    let scratch = Scratch::new();
    let options = |cases| scratch.options().residuals(true).cases(cases);
    let two = solve(options(experiments(2)).solver(&[1.0; 3]).unwrap(), decay);
    // The new one comes first, and so does its variable.
    let cases =
        [("e2", 1), ("e0", 2), ("e1", 3)].map(|(name, own)| Case::new(name).variables([0, own]));
    let three = solve(options(cases.into()).solver(&[1.0; 4]).unwrap(), |x, case| {
        decay(x, [2, 0, 1][case])
    });
    assert!(
        three.success() && (three.x[1] - 4.0).abs() < 0.05 && (three.x[2] - 2.0).abs() < 0.05,
        "{three}"
    );
    let next = &simulations(&scratch)[two.evaluations as usize];
    assert_eq!((next.case, &next.x), (0, &vec![two.x[0], 1.0]));

    let error = options(vec![Case::new("e0")]).solver(&[1.0; 4]).unwrap_err();
    assert!(
        error.kind() == ErrorKind::OtherObjective
            && error.to_string().contains("case `e0` with other variables")
    );
}

#[test]
fn a_new_case_that_fails_at_the_old_best_point_sends_the_search_to_the_start() {
    let scratch = Scratch::new();
    let fussy = |x: &[f64], corner| {
        if corner == 2 && x[0] * x[1] < 2.5 { f64::NAN.into() } else { amplifier(x, corner) }
    };
    let run = |count| {
        solve(sizing(corners(count)).journal(&scratch.journal).solver(&[3.0, 3.0]).unwrap(), fussy)
    };
    assert!(run(2).success());
    let three = run(3);
    assert!(three.success() && (three.f - 0.2 - 4.0 * 3_f64.sqrt()).abs() < 1e-4, "{three}");
}

#[test]
fn a_reader_finds_the_result_of_a_run_with_cases() {
    let scratch = Scratch::new();
    let solver = sizing(corners(3)).journal(&scratch.journal).solver(&[3.0, 3.0]).unwrap();
    let goal = solver.goal().clone();
    let report = solve(solver, amplifier);
    let mut records = Reader::open(&scratch.journal).unwrap().map(Result::unwrap);
    let Some(Record::Run(run)) = records.next() else { panic!("a journal begins with its run") };
    let mut incumbent = Incumbent::with_goal(goal, &run);
    records.for_each(|record| _ = incumbent.offer(&record));
    assert_eq!(incumbent.result().unwrap().outputs, report.outputs);
}

/// Asks in parts and tells in any order. After `life` outcomes, the solver is dropped with its tasks out.
fn live(
    mut solver: Solver,
    life: usize,
    objective: impl Fn(&[f64], usize) -> Outcome,
    rng: &mut ChaCha8Rng,
) -> Option<Report> {
    let mut out = Vec::new();
    for _ in 0..life {
        if out.is_empty() || rng.random_bool(0.5) {
            match solver.ask_at_most(rng.random_range(1..12)) {
                Some(tasks) => out.extend(tasks),
                None => return Some(solver.finish().unwrap()),
            }
        }
        assert_eq!(solver.pending().len(), out.len());
        simulate(&mut solver, &out.swap_remove(rng.random_range(0..out.len())), &objective);
    }
    None
}

#[test]
fn neither_order_nor_cuts_at_any_byte_change_a_run_or_repeat_a_simulation() {
    let mut resumes = 0;
    for seed in 0..60 {
        let (rng, scratch) = (&mut ChaCha8Rng::seed_from_u64(seed), Scratch::new());
        let (kind, has_failures) = (seed % 3, seed % 2 == 1);
        let objective = |x: &[f64], case: usize| match kind {
            _ if has_failures
                && x != [1.0; 2]
                && ((x[0] * x[1]).to_bits() >> 8) % 41 == case as u64 =>
            {
                f64::NAN.into()
            }
            0 => decay(x, case).into(),
            1 => decay(x, case).iter().map(|r| r * r).sum::<f64>().into(),
            _ => amplifier(x, case),
        };
        let (mut options, start) = match kind {
            2 => (sizing(corners(3)), vec![1.0; 2]),
            _ => (Options::new().residuals(kind == 0).cases(experiments(3)), vec![1.0; 4]),
        };
        options = options
            .seed(seed)
            .width(rng.random_range(1..20))
            .cache_bytes(rng.random_range(0..2000));
        if rng.random_bool(0.2) {
            options = options.bounds(&vec![0.1; start.len()], &vec![9.0; start.len()]).starts(3);
        }
        if !has_failures && rng.random_bool(0.3) {
            options = options.max_evaluations(rng.random_range(20..100));
        }
        let unbroken = solve(options.solver(&start).unwrap(), objective);

        let options = options.journal(&scratch.journal);
        let report = loop {
            let life = rng.random_range(0..60);
            if let Some(report) = live(options.solver(&start).unwrap(), life, objective, rng) {
                break report;
            }
            let bytes = fs::read(&scratch.journal).unwrap();
            fs::write(
                &scratch.journal,
                &bytes[..bytes.len().saturating_sub(rng.random_range(0..2000))],
            )
            .unwrap();
            resumes += 1;
        };
        // How many cases of a failed point had begun is a matter of timing.
        let kept = |one: &Report| {
            format!(
                "{:?}",
                (&one.x, one.f, one.stop, one.points, (!has_failures).then(|| essence(one)))
            )
        };
        assert_eq!(kept(&report), kept(&unbroken), "seed {seed}");
        assert_eq!(report.notes, [""; 0], "seed {seed}");
        let all = simulations(&scratch);
        let ids: HashSet<_> = all.iter().map(|one| one.id).collect();
        assert_eq!([all.len(), ids.len()], [report.evaluations as usize; 2], "seed {seed}");
        let searched = Vec::from_iter(all.into_iter().filter(|one| !one.purpose.is_replicate()));
        assert_eq!(repeats(&searched), 0, "seed {seed}");
    }
    assert!(resumes > 100, "{resumes}");
}

#[test]
fn an_eager_run_goes_on_without_a_case_that_hangs() {
    let now = std::sync::Arc::new(Mutex::new(Duration::ZERO));
    let mut solver = sizing(corners(3)).width(12).eager(true).solver(&[3.0, 3.0]).unwrap();
    let clock = now.clone();
    solver.set_clock(move || *clock.lock().unwrap());
    let (mut count, mut hung) = (0, 0);
    while let Some(tasks) = solver.ask_at_most(12 - hung) {
        *now.lock().unwrap() += Duration::from_secs(1);
        assert!(*now.lock().unwrap() < Duration::from_secs(500));
        for task in tasks {
            count += 1;
            match [20, 45].contains(&count) {
                true => hung += 1,
                false => simulate(&mut solver, &task, amplifier),
            }
        }
    }
    let report = solver.finish().unwrap();
    assert!(report.success() && report.late >= 1 && hung == 2, "{report}");
}

#[test]
fn a_retry_repeats_only_the_cases_that_failed() {
    let scratch = Scratch::new();
    let points = vec![vec![1.0, 2.0], vec![3.0, 4.0]];
    let sweep = |options: Options, lost: bool| {
        let solver = options
            .journal(&scratch.journal)
            .sweeper(vec![zosah::Variable::new(1.0); 2], points.clone());
        solve(solver.unwrap(), |x, k| {
            if lost && k == 2 && x[0] == 3.0 { f64::NAN.into() } else { amplifier(x, k) }
        })
    };
    let first = sweep(sizing(corners(3)), true);
    assert_eq!((first.evaluations, first.failures), (6, 1));
    assert_eq!(sweep(sizing(corners(3)), false).evaluations, 6);
    let retried = sweep(sizing(corners(3)).retry_failed(true), false);
    assert!(
        retried.evaluations == 7 && retried.swept[1].as_ref().unwrap().outcome.value().is_some()
    );
}

#[test]
fn an_eager_run_ends_the_cases_that_hang() {
    struct Hanging(AtomicU64);
    impl Objective for Hanging {
        type State = ();

        fn state(&self, _: usize) -> Result<(), Abort> {
            Ok(())
        }

        fn evaluate(&self, (): &mut (), call: &Call<'_>) -> Result<Outcome, Halt> {
            let count = self.0.fetch_add(1, Ordering::SeqCst);
            // So many that they would take all the workers.
            while (30..36).contains(&count) {
                if call.is_cancelled() {
                    return Err(Halt::Cancelled);
                }
                std::thread::sleep(Duration::from_millis(5));
            }
            Ok(amplifier(call.x, call.case.unwrap()))
        }
    }
    let scratch = Scratch::new();
    let options = sizing(corners(3)).width(6).workers(6).eager(true).journal(&scratch.journal);
    let mut solver = options.solver(&[3.0, 3.0]).unwrap();
    let report = solver.run_on_threads(&Hanging(AtomicU64::new(0)), crate::unobserved).unwrap();
    assert!(report.success() && report.abandoned > 0, "{report}");
    let again = solve(options.solver(&[3.0, 3.0]).unwrap(), amplifier);
    assert_eq!((again.f, again.evaluations), (report.f, report.evaluations));
}

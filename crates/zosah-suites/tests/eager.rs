//! Eager runs on a simulated clock.

use std::{
    collections::HashSet,
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    ops::ControlFlow,
    path::Path,
    time::Duration,
};

use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use zosah::{
    Classic, Evaluation, Method, Options, Outcome, Point, Reason, Report, Rounding, Solver, Stop,
    StopReason, Variable,
    journal::{Reader, Record},
};
use zosah_suites::{Course, LOADS, SimulatedWorkers, normal, six_digits, sum_of_squares};

const START: [f64; 3] = [-1.2, 1.0, 0.5];
const UNIT: Duration = Duration::from_millis(100);
const NEVER: f64 = 1e7;

/// A curved valley, whose least sum of squares is 1.
fn valley(x: &[f64]) -> Vec<f64> {
    x.windows(2).flat_map(|x| [1.0 - x[0], 4.0 * (x[1] - x[0] * x[0])]).chain([1.0]).collect()
}

fn luck(x: &[f64]) -> ChaCha8Rng {
    let mut hasher = DefaultHasher::new();
    x.iter().for_each(|x| x.to_bits().hash(&mut hasher));
    ChaCha8Rng::seed_from_u64(hasher.finish())
}

/// Uneven times, stragglers and hangs, but never at the start.
fn rough(x: &[f64]) -> f64 {
    let luck = &mut luck(x);
    match luck.random_range(0..50) {
        0 if x != START => NEVER,
        1 => 8.0,
        _ => (0.3 * normal(luck)).exp(),
    }
}

/// Runs on the valley, and gives the report and the points that were begun.
fn run(mut solver: Solver, mut units: impl FnMut(&[f64]) -> f64) -> (Report, Vec<Point>) {
    let (width, is_fit, mut begun) = (solver.width(), solver.goal().is_fit(), Vec::new());
    let mut workers = SimulatedWorkers::new(&mut solver, width, |x: &[f64]| {
        begun.push(Point::new(x.to_vec()));
        let outcome: Outcome =
            if is_fit { valley(x).into() } else { sum_of_squares(valley(x)).into() };
        (outcome, UNIT.mul_f64(units(x)))
    });
    let report = solver.run(&mut workers, |progress| {
        assert!(progress.elapsed < 20_000 * UNIT, "the run waits for ever");
        ControlFlow::Continue(())
    });
    (report.unwrap(), begun)
}

fn eager(width: usize) -> Options {
    Options::new().width(width).eager(true)
}

fn many_starts(options: Options) -> Options {
    options.bounds(&[-3.0; 3], &[3.0; 3]).starts(6)
}

fn journalled(path: &Path) -> Vec<Evaluation> {
    let evaluation = |record: Result<Record, _>| match record.unwrap() {
        Record::Evaluation(evaluation) => Some(evaluation),
        _ => None,
    };
    Reader::open(path).unwrap().filter_map(evaluation).collect()
}

#[test]
fn times_that_only_jitter_give_the_points_of_the_default() {
    for (width, is_fit) in [(1, false), (3, false), (8, true), (20, false)] {
        let points = |eager| {
            let options = Options::new().width(width).residuals(is_fit).eager(eager);
            run(options.solver(&START).unwrap(), |x| luck(x).random_range(1.0..1.5)).1
        };
        assert_eq!(points(true), points(false));
    }
}

#[test]
fn every_method_gets_past_hangs_at_any_width() {
    let classic = Options::new().method(Method::Classic(Classic::default())).target(1.01);
    let starts = Options::new().bounds(&[-2.0; 3], &[2.0; 3]).starts(4);
    for width in [1, 2, 5, 16] {
        let (sum, fit) = (Options::new(), Options::new().residuals(true));
        for options in [
            many_starts(sum.clone()),
            many_starts(fit.clone()),
            sum,
            fit,
            classic.clone(),
            starts.clone(),
        ] {
            let (report, _) = run(options.width(width).eager(true).solver(&START).unwrap(), rough);
            let least = if report.stop == Stop::Target { 1.01 } else { 1.0 + 1e-7 };
            assert!(report.success() && report.f <= least && report.failures == 0, "{report}");
        }
    }
}

#[test]
fn a_cut_at_any_byte_loses_and_repeats_nothing() {
    let (mut late, mut abandoned) = (0, 0);
    for seed in 0..30 {
        let (rng, folder) = (&mut ChaCha8Rng::seed_from_u64(seed), tempfile::tempdir().unwrap());
        let path = folder.path().join("journal");
        let options = eager(rng.random_range(1..24)).seed(seed).residuals(seed % 2 == 1);
        let options = if seed % 3 == 2 { many_starts(options) } else { options };
        let starts = if seed % 3 == 0 { 4 } else { 1 };
        let options = options.bounds(&[-2.0; 3], &[2.0; 3]).starts(starts);
        let options = options.journal(&path).trust_journal(true);
        let (mut report, _) = run(options.solver(&START).unwrap(), rough);
        for _ in 0..4 {
            let bytes = fs::read(&path).unwrap();
            fs::write(&path, &bytes[..rng.random_range(bytes.len() / 8..bytes.len())]).unwrap();
            let kept = journalled(&path);
            // A run without the option takes up an eager one too, if nothing hangs.
            let is_eager = rng.random_bool(0.8);
            let units = |x: &[f64]| if is_eager { rough(x) } else { 1.0 };
            // With nothing to compare it with, a first evaluation that hangs cannot be told from a slow one.
            let mut count = 0;
            let units = |x: &[f64]| (count += 1, if count == 1 { 1.0 } else { units(x) }).1;
            let begun;
            (report, begun) = run(options.clone().eager(is_eager).solver(&START).unwrap(), units);

            assert_eq!((report.stop, &report.notes[..]), (Stop::Converged, &[][..]), "seed {seed}");
            assert!(kept.iter().all(|done| !begun.contains(&done.point)), "seed {seed}");
            let paid = journalled(&path);
            assert_eq!(paid[..kept.len()], kept);
            let points: HashSet<_> = paid.iter().map(|done| done.point.key()).collect();
            let ids: HashSet<_> = paid.iter().map(|done| done.id).collect();
            assert_eq!([points.len(), ids.len(), paid.len()], [report.evaluations as usize; 3]);
        }
        let (replayed, begun) = run(options.solver(&START).unwrap(), rough);
        let state =
            |r: &Report| format!("{:?}", (&r.x, r.f, &r.reason, r.steps, r.late, r.cache_hits));
        assert_eq!((state(&replayed), begun), (state(&report), Vec::new()), "seed {seed}");
        (late, abandoned) = (late + report.late, abandoned + report.abandoned);
    }
    assert!(late > 100 && abandoned > 20, "{late} {abandoned}");
}

#[test]
fn a_check_that_lacks_values_is_not_passed() {
    // With rounded variables, no other point can stand in for one that hangs.
    let rounded = |start| {
        let mut variable = Variable::new(start);
        variable.rounding = Some(Rounding::new(six_digits));
        variable
    };
    let solver = || eager(8).solver_for(START.map(rounded).to_vec()).unwrap();
    let (whole, points) = run(solver(), |_| 1.0);
    assert_eq!(whole.stop, Stop::Converged);
    let last = points.last().unwrap().to_vec();
    let (report, _) = run(solver(), |x| if x == last { NEVER } else { 1.0 });
    let StopReason::Solved(solution) = &report.reason else { panic!("{report}") };
    assert_eq!((report.stop, &solution.reason), (Stop::Stalled, &Reason::Unanswered));
}

#[test]
fn a_region_that_is_slow_is_waited_for() {
    for width in [1, 4] {
        let units = |x: &[f64]| if x[0] > 0.5 { 50.0 } else { 1.0 };
        let (report, _) = run(eager(width).solver(&START).unwrap(), units);
        assert!(report.stop == Stop::Converged && report.f < 1.0 + 1e-8, "{report}");
    }
}

#[test]
fn a_late_point_that_is_better_is_searched_from() {
    // A lone trial of an early line search lies in a deeper well, and comes late, or after the search's end.
    let (first, points) = run(eager(16).solver(&START).unwrap(), |_| 1.0);
    let points: Vec<Vec<f64>> = points.iter().map(Point::to_vec).collect();
    let is_near = |a: &[f64], b: &[f64]| a.iter().zip(b).all(|(a, b)| (a - b).abs() < 0.05);
    let is_alone = |x: &&Vec<f64>| points.iter().filter(|other| is_near(x, other)).count() == 1;
    let well = points[..48].iter().find(is_alone).unwrap().clone();
    let f = |x: &[f64]| {
        let distance = sum_of_squares(x.iter().zip(&well).map(|(x, well)| x - well - 0.01));
        if distance < 0.001 { distance - 5.0 } else { sum_of_squares(valley(x)) }
    };
    for delay in [5.0, 500.0] {
        let mut solver = eager(16).solver(&START).unwrap();
        let simulate = |x: &[f64]| (f(x).into(), UNIT.mul_f64(if x == well { delay } else { 1.0 }));
        let mut workers = SimulatedWorkers::new(&mut solver, 16, simulate);
        workers.can_end = false;
        let report = solver.run(&mut workers, |_| ControlFlow::Continue(())).unwrap();
        assert!(report.stop == Stop::Converged && report.f < -5.0 + 1e-8, "{report}");
        // One that comes in time spares the search the rest of its way to the first minimum.
        assert_eq!(report.evaluations < first.evaluations, delay == 5.0, "{report}");
    }
}

#[test]
fn the_end_waits_for_no_hang_and_the_budget_holds() {
    for budget in 20..60 {
        let mut count = 0;
        let units = |_: &[f64]| (count += 1, if count % 9 == 7 { NEVER } else { 1.0 }).1;
        let (report, _) = run(eager(8).max_evaluations(budget).solver(&START).unwrap(), units);
        assert!(report.stop == Stop::Budget && report.evaluations <= budget, "{report}");
        assert!(report.elapsed < 25 * UNIT, "{report}");
    }
}

#[test]
fn the_default_says_what_waiting_has_cost() {
    let waits =
        |units: fn(&[f64]) -> f64| run(Options::new().width(8).solver(&START).unwrap(), units).0;
    let even = waits(|_| 1.0);
    assert!(even.waited.is_zero() && even.notes.is_empty());
    let uneven = waits(|x| if luck(x).random_bool(0.05) { 20.0 } else { 1.0 });
    assert_eq!((&uneven.x, uneven.evaluations), (&even.x, even.evaluations));
    let lost = uneven.elapsed - even.elapsed;
    assert!((0.9..=1.0).contains(&uneven.waited.div_duration_f64(lost)), "{uneven}");
    assert!(uneven.notes[0].contains("`eager`"));
}

#[test]
fn designs_are_solved_under_every_load() {
    for course in Course::designs().iter().step_by(2) {
        for load in LOADS {
            let timing = course.time(load, (12, true), true, 0);
            assert!(timing.is_solved, "{}, {}: {}", course.name, load.0, timing.report);
        }
    }
}

#[test]
fn twins_leave_a_variable_without_effect_as_it_is() {
    let check = |seed| {
        let mut solver = eager(64).seed(seed).solver(&[-1.2, 1.0, 0.5, 0.7]).unwrap();
        let mut workers = SimulatedWorkers::new(&mut solver, 64, |x: &[f64]| {
            let units = (0.5 * normal(&mut luck(x))).exp();
            (sum_of_squares(valley(&x[..3])).into(), UNIT.mul_f64(units))
        });
        let report = solver.run(&mut workers, |_| ControlFlow::Continue(())).unwrap();
        assert!(report.stop == Stop::Converged && report.idle_variables == [3], "{seed}: {report}");
    };
    (0..8).for_each(check);
}

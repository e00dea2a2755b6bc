//! A simulated world that shuffles, delays and fails outcomes, and cuts the journal anywhere.

use std::{collections::HashSet, fs};

use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng, seq::IndexedRandom};
use zosah::{Classic, Evaluation, Method, Options, Outcome, Report, Solver, Task};

use crate::{START, Scratch, essence, journalled, solve, valley};

/// Fails at about one point in thirteen, always the same ones. A fit has more ways to fail.
fn patchy(x: &[f64], is_fit: bool) -> Outcome {
    let value = valley(x);
    let link = |x: &[f64]| [1.0 - x[0], 20_f64.sqrt() * (x[1] - x[0] * x[0])];
    let residuals: Vec<_> = x.windows(2).flat_map(link).chain([1.0]).collect();
    match if x == START { 38 } else { (value.to_bits() >> 8) % 39 } {
        0 if is_fit => residuals[1..].to_vec().into(),
        1 if is_fit => [&residuals[1..], &[f64::NAN]].concat().into(),
        0..3 => Err::<f64, _>("lost\nin two lines").into(),
        _ if is_fit => residuals.into(),
        _ => value.into(),
    }
}

/// Every third run is a fit.
fn is_fit(seed: u64) -> bool {
    seed % 3 == 2
}

/// Draws a run's options, with and without each thing that can cut a batch short.
fn options(is_fit: bool, rng: &mut ChaCha8Rng) -> Options {
    let mut options = Options::new().seed(rng.random()).width(rng.random_range(1..10));
    options = options.max_evaluations(rng.random_range(40..400));
    if is_fit {
        options = options.residuals(true).cache_bytes(rng.random_range(0..2000));
    }
    if rng.random_bool(0.3) {
        options = options.method(Method::Classic(Classic::default()));
    }
    if rng.random_bool(0.3) {
        options = options.bounds(&[-2.0; 4], &[0.8, 2.0, 2.0, 2.0]);
    }
    if rng.random_bool(0.3) {
        options = options.bounds(&[-2.0; 4], &[2.0; 4]).starts(rng.random_range(2..12));
        options = options.max_evaluations(rng.random_range(100..1000));
    }
    if rng.random_bool(0.3) {
        options = options.target(rng.random_range(1.0..20.0));
    }
    if rng.random_bool(0.3) {
        options = options.cache_size(rng.random_range(0..30));
    }
    if rng.random_bool(0.3) {
        options = options.max_failures_in_a_row(1);
    }
    if rng.random_bool(0.2) {
        options = options.max_steps(rng.random_range(1..10));
    }
    options
}

/// Asks in parts, holds tasks back, and tells them in any order. After `life` outcomes the
/// solver is dropped with its tasks still out.
fn live(mut solver: Solver, life: usize, is_fit: bool, rng: &mut ChaCha8Rng) -> Option<Report> {
    let mut out: Vec<Task> = Vec::new();
    for _ in 0..life {
        if out.is_empty() || rng.random_bool(0.5) {
            match solver.ask_at_most(rng.random_range(1..12)) {
                Some(tasks) => out.extend(tasks),
                None => return Some(solver.finish().unwrap()),
            }
        }
        assert_eq!(solver.pending().len(), out.len());
        let task = out.swap_remove(rng.random_range(0..out.len()));
        solver.tell(task.id, patchy(&task.point.to_vec(), is_fit)).unwrap();
    }
    None
}

#[test]
fn the_order_of_outcomes_never_changes_a_run() {
    for seed in 0..150 {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let options = options(is_fit(seed), rng).keep_history(true);
        let orderly = solve(options.solver(&START).unwrap(), |x| patchy(x, is_fit(seed)));
        let shuffled =
            live(options.solver(&START).unwrap(), usize::MAX, is_fit(seed), rng).unwrap();
        assert_eq!(essence(&shuffled), essence(&orderly), "seed {seed}");
        let points = |report: Report| report.history.into_iter().map(|done| (done.id, done.point));
        assert!(points(shuffled).eq(points(orderly)), "seed {seed}");
    }
}

#[test]
fn kills_and_cuts_at_any_byte_never_change_a_run() {
    let mut resumes = 0;
    for seed in 0..80 {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let options = options(is_fit(seed), rng);
        let unbroken = solve(options.solver(&START).unwrap(), |x| patchy(x, is_fit(seed)));

        let scratch = Scratch::new();
        let options = options.journal(&scratch.journal);
        let report = loop {
            let life = rng.random_range(0..100);
            if let Some(report) = live(options.solver(&START).unwrap(), life, is_fit(seed), rng) {
                break report;
            }
            let bytes = fs::read(&scratch.journal).unwrap();
            let kept = bytes.len().saturating_sub(rng.random_range(0..2000));
            fs::write(&scratch.journal, &bytes[..kept]).unwrap();
            resumes += 1;
        };
        assert_eq!(essence(&report), essence(&unbroken), "seed {seed}");
        assert_eq!(report.notes, [""; 0], "seed {seed}");
        let ids: HashSet<_> = journalled(&scratch.journal).iter().map(|done| done.id).collect();
        assert_eq!(ids.len() as u64, report.evaluations, "seed {seed}");
    }
    assert!(resumes > 100);
}

#[test]
fn no_point_is_lost_or_paid_for_twice_however_the_options_change() {
    for seed in 0..40 {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let scratch = Scratch::new();
        let mut last = None;
        for life in [30, 30, 30, 30, usize::MAX] {
            let options = options(is_fit(seed), rng)
                .cache_size(10_000)
                .bounds(&[-2.0; 4], &[2.0; 4])
                .max_failures_in_a_row(1000);
            last = live(
                options.journal(&scratch.journal).solver(&START).unwrap(),
                life,
                is_fit(seed),
                rng,
            );
        }
        let (report, paid) = (last.unwrap(), journalled(&scratch.journal));
        let points: HashSet<_> = paid.iter().map(|done| done.point.key()).collect();
        let ids: HashSet<_> = paid.iter().map(|done| done.id).collect();
        assert_eq!([points.len(), ids.len(), paid.len()], [report.evaluations as usize; 3]);
        // A short vector that came before the start's is journalled with a value, and fails later.
        let is_whole = |done: &&Evaluation| {
            done.outputs.iter().all(|(_, output)| output.numbers().unwrap().len() == 7)
        };
        let least = paid
            .iter()
            .filter(is_whole)
            .filter_map(|done| done.outcome.value())
            .fold(f64::NAN, f64::min);
        assert_eq!(report.f, least, "seed {seed}");
    }
}

#[test]
fn each_prefix_of_a_journal_replays_to_the_live_state() {
    let mut prefixes = 0;
    for seed in 0..12 {
        let (rng, scratch) = (&mut ChaCha8Rng::seed_from_u64(seed), Scratch::new());
        let options = options(is_fit(seed), rng).max_evaluations(80).trust_journal(true);
        let mut solver = options.clone().journal(&scratch.journal).solver(&START).unwrap();
        let state = |solver: &mut Solver| {
            solver.ask();
            let open: Vec<_> =
                solver.pending().iter().map(|task| (task.id, task.point.to_vec())).collect();
            (essence(&solver.report()), open)
        };
        while let Some(id) = state(&mut solver).1.choose(rng).map(|(id, _)| *id) {
            let task = solver.pending().into_iter().find(|task| task.id == id).unwrap();
            solver.tell(id, patchy(&task.point.to_vec(), is_fit(seed))).unwrap();
            let copy = scratch.folder.path().join("copy");
            fs::copy(&scratch.journal, &copy).unwrap();
            let mut replayed = options.clone().journal(copy).solver(&START).unwrap();
            assert_eq!(state(&mut replayed), state(&mut solver), "seed {seed}");
            prefixes += 1;
        }
    }
    assert!(prefixes > 500, "{prefixes}");
}

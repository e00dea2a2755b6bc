//! Designs in the engine: the best point under limits, whatever the order, the cuts and the resumes.

use std::{cell::Cell, collections::HashSet, fs};

use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use zosah::{
    Goal, Options, Outcome, Report, Solver, Stop,
    journal::{Incumbent, Reader, Record},
};

use crate::{START, Scratch, essence, journalled, solve, valley};

/// The valley, a sphere for an equality at 0, and a plane. About one point in thirteen fails.
fn simulate(x: &[f64]) -> Outcome {
    let radius = x.iter().map(|x| x * x).sum::<f64>();
    match x != START && (valley(x).to_bits() >> 8).is_multiple_of(13) {
        true => f64::NAN.into(),
        false => (valley(x), vec![radius - 2.0, x[0] + x[3]]).into(),
    }
}

fn design(most: f64) -> Options {
    Options::new().limits(&[0.0, f64::NEG_INFINITY], &[0.0, most])
}

/// Tells each batch in a random order, and gives up after `life` outcomes.
fn live(mut solver: Solver, mut life: usize, rng: &mut ChaCha8Rng) -> Option<Report> {
    while let Some(mut tasks) = solver.ask_at_most(rng.random_range(1..12)) {
        while !tasks.is_empty() {
            life = life.checked_sub(1)?;
            let task = tasks.swap_remove(rng.random_range(0..tasks.len()));
            solver.tell(task.id, simulate(&task.point.to_vec())).unwrap();
        }
    }
    Some(solver.finish().unwrap())
}

#[test]
fn order_kills_and_cuts_never_change_a_design() {
    for seed in 0..24 {
        let (rng, scratch) = (&mut ChaCha8Rng::seed_from_u64(seed), Scratch::new());
        let options =
            design(0.9).width(rng.random_range(1..10)).max_evaluations(rng.random_range(30..300));
        let options = options.integers(&[false, seed % 3 == 0, false, false]);
        let unbroken = solve(options.solver(&START).unwrap(), simulate);

        let options = options.journal(&scratch.journal);
        let report = loop {
            if let Some(report) =
                live(options.solver(&START).unwrap(), rng.random_range(0..80), rng)
            {
                break report;
            }
            let bytes = fs::read(&scratch.journal).unwrap();
            fs::write(
                &scratch.journal,
                &bytes[..bytes.len().saturating_sub(rng.random_range(0..2000))],
            )
            .unwrap();
        };
        assert_eq!(
            (essence(&report), &report.limits),
            (essence(&unbroken), &unbroken.limits),
            "seed {seed}"
        );
    }
}

#[test]
fn a_reader_of_the_journal_finds_the_same_point_under_an_equality() {
    let scratch = Scratch::new();
    let report =
        solve(design(0.9).width(4).journal(&scratch.journal).solver(&START).unwrap(), simulate);
    assert!(report.stop == Stop::Converged && report.limits[0].tolerance > 0.0, "{report}");

    let goal = Goal::default().limit_each("constraints", &[0.0, f64::NEG_INFINITY], &[0.0, 0.9]);
    let mut records = Reader::open(&scratch.journal).unwrap().map(Result::unwrap);
    let Some(Record::Run(run)) = records.next() else { panic!("a journal begins with its run") };
    let mut incumbent = Incumbent::with_goal(goal, &run);
    records.for_each(|record| _ = incumbent.offer(&record));
    assert_eq!(
        incumbent.result().map(|best| (best.id, best.violation)),
        Some((report.best_id, 0.0))
    );
}

#[test]
fn a_resume_with_other_limits_repeats_only_the_check() {
    let (scratch, calls) = (Scratch::new(), Cell::new(0));
    let run = |most: f64| {
        let counted = |x: &[f64]| (calls.set(calls.get() + 1), simulate(x)).1;
        solve(design(most).width(4).journal(&scratch.journal).solver(&START).unwrap(), counted)
    };
    let (loose, tight) = (run(0.9), run(-1.5));
    assert!(
        tight.stop == Stop::Converged && tight.x[0] + tight.x[3] <= -1.5 && tight.f > loose.f,
        "{tight}"
    );
    let points: HashSet<_> =
        journalled(&scratch.journal).iter().map(|done| done.point.key()).collect();
    assert_eq!((points.len() as u64, calls.get()), (tight.evaluations, tight.evaluations + 1));
}

#[test]
fn a_journal_that_lacks_a_limited_number_is_refused() {
    let scratch = Scratch::new();
    solve(
        design(0.9).max_evaluations(9).journal(&scratch.journal).solver(&START).unwrap(),
        simulate,
    );
    let refusal =
        Options::new().limits(&[0.0; 3], &[1.0; 3]).journal(&scratch.journal).solver(&START);
    assert!(refusal.unwrap_err().to_string().contains("has 2 numbers, but there are limits for 3"));
}

#[test]
fn only_a_feasible_point_reaches_a_target() {
    let options = Options::new().limits(&[f64::NEG_INFINITY], &[-1.0]).target(0.5).width(2);
    let report = solve(options.solver(&[0.0]).unwrap(), |x: &[f64]| (x[0] * x[0], vec![x[0]]));
    assert!(report.stop == Stop::Converged && report.feasible, "{report}");
}

//! A simulated world that compares all of the engine's state with that of a replay, after batches
//! are closed, evaluations are ended and searches are cancelled at random.

use std::{collections::HashSet, time::Duration};

use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng, seq::IndexedRandom};
use zosah_cache::{
    Abandon, Cancel, Close, Evaluation, Journal, Launch, Memo, Reader, Record, TaskId,
};
use zosah_core::Variable;

use super::{decide::Decision, limits::Limits, state::Engine};
use crate::{options::Options, problem::Problem, report::Stop};

/// Two wells, at x = ±1, of which the left is deeper. It fails at about one point in thirteen.
fn wells(x: &[f64]) -> f64 {
    let value = (x[0] * x[0] - 1.0).powi(2) + 0.1 * x[0] + (x[1] - x[2]).powi(2) + x[2] * x[2];
    if x[1] != 0.5 && (value.to_bits() >> 8).is_multiple_of(13) { f64::NAN } else { value }
}

fn engine(cache_size: usize) -> Engine {
    let problem = Problem::new(vec![Variable::new(0.0); 3], &Options::new().width(2)).unwrap();
    let limits = Limits {
        is_uncounted: None,
        target: None,
        evaluations: u64::MAX,
        steps: None,
        failures_in_a_row: Some(u64::MAX),
        is_eager: false,
    };
    Engine::new(problem, limits, Memo::new(cache_size), Options::new().residual_store())
}

fn launch(task: u32, first: f64) -> Launch {
    let start = vec![first, 0.5, -0.25];
    Launch { task: TaskId(task), width: 2, start, seed: Some(task.into()), pinned: Vec::new() }
}

/// Hands out all that can go out, and evaluates one point of those that are out.
fn finish_any(engine: &mut Engine, rng: &mut ChaCha8Rng) -> Option<Record> {
    engine.poll_work(usize::MAX, Duration::ZERO);
    let id = engine.tasks_out().choose(rng)?.id;
    let entry = engine.entry(id)?;
    Some(Record::Evaluation(Evaluation {
        id,
        purpose: entry.purpose,
        task: entry.task,
        point: entry.point.clone(),
        outcome: wells(&entry.point.to_vec()).into(),
        outputs: Vec::new(),
        step: entry.step,
        round: entry.round,
        worker: None,
        started: 0.0,
        duration: Duration::ZERO,
    }))
}

/// All of the state but which points are out. The methods show theirs by the points they ask for.
fn state(engine: &mut Engine) -> String {
    engine.number();
    let entries = engine.table.searched.entries().iter();
    let entries =
        entries.filter(|entry| !entry.is_late || engine.searches.contains_key(&entry.task));
    let entries: Vec<_> =
        entries.map(|e| (e.id, e.point.key(), e.task, e.step, e.reply(), e.is_late)).collect();
    let searches = engine.searches.iter();
    let searches: Vec<_> =
        searches.map(|(task, s)| (task, s.verdict, &s.streak, &s.answers)).collect();
    let best = engine.incumbent.best().map(|best| (best.point.key(), best.value, best.id));
    let solution = engine.incumbent.solution().map(|solution| (solution.x.key(), &solution.reason));
    format!("{:?}", (&engine.counters, best, solution, engine.next_id(), searches, entries))
}

#[test]
fn each_prefix_replays_to_the_live_state_with_searches_side_by_side() {
    let mut late = 0;
    for seed in 0..16 {
        let (rng, folder) = (&mut ChaCha8Rng::seed_from_u64(seed), tempfile::tempdir().unwrap());
        let cache_size = [1000, 5][seed as usize % 2];
        let (mut live, path) = (engine(cache_size), folder.path().join("journal"));
        let mut journal = Journal::open(&path, &live.problem.header([].into()), drop).unwrap();
        let mut states = Vec::new();
        for turn in 0..120 {
            let task = TaskId(rng.random_range(0..3));
            let record = match turn {
                0 => Record::Launch(launch(0, 1.5)),
                1 => Record::Launch(launch(1, -1.5)),
                // It shares points with the first search.
                2 => Record::Launch(Launch { pinned: vec![2], ..launch(2, 1.5) }),
                80 => Record::Cancel(Cancel { task: TaskId(1), joined: None }),
                _ if seed >= 4 && rng.random_bool(0.05) => {
                    let ids = live.tasks_out().into_iter().map(|task| task.id.0);
                    let close = Close { task, late: ids.collect() };
                    late += close.late.len();
                    Record::Close(close)
                }
                _ if seed >= 8 && rng.random_bool(0.03) && live.out() > 0 => {
                    let id = live.tasks_out().choose(rng).unwrap().id.0;
                    Record::Abandon(Abandon { id, seconds: 1.0 })
                }
                _ => match finish_any(&mut live, rng) {
                    Some(record) => record,
                    None => break,
                },
            };
            journal.add(&record);
            live.apply(&record).unwrap();
            states.push(state(&mut live));
        }
        drop(journal);

        let records: Vec<_> = Reader::open(&path).unwrap().map(Result::unwrap).collect();
        assert!(records.len() == states.len() && records.len() > 20);
        for (last, expected) in states.iter().enumerate() {
            let mut replayed = engine(cache_size);
            records[..=last].iter().for_each(|record| replayed.apply(record).unwrap());
            assert_eq!(&state(&mut replayed), expected, "seed {seed}, record {last}");
        }
    }
    assert!(late > 20, "{late}");
}

#[test]
fn searches_side_by_side_share_their_points_and_end_alike_in_any_order() {
    let ends = [0, 1, 2].map(|seed| {
        let (rng, mut engine) = (&mut ChaCha8Rng::seed_from_u64(seed), engine(10_000));
        engine.history = Some(Vec::new());
        for launch in [launch(0, 1.5), launch(1, -1.5), launch(2, 1.5)] {
            engine.apply(&Record::Launch(launch)).unwrap();
        }
        while let Some(record) = finish_any(&mut engine, rng) {
            engine.apply(&record).unwrap();
        }
        let Some(Decision::Stop(reason)) = engine.poll_decision() else { panic!("it goes on") };
        assert!(matches!(reason.stop(), Stop::Converged | Stop::Stalled), "{reason}");
        assert!(engine.incumbent.solution().unwrap().x.to_vec()[0] < -1.0);
        let history = engine.history.take().unwrap();
        let points: HashSet<_> = history.iter().map(|done| done.point.key()).collect();
        assert_eq!(points.len(), history.len());
        engine.counters.last_failure = None;
        state(&mut engine)
    });
    assert!(ends[0] == ends[1] && ends[1] == ends[2]);
}

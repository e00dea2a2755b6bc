//! A simulated world that compares all of the engine's state with that of a replay, after batches
//! are closed and evaluations are ended at random, with one start and with several.

use std::time::Duration;

use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng, seq::IndexedRandom};
use zosah_cache::{Abandon, Close, Evaluation, Journal, Launch, Reader, Record};
use zosah_core::Variable;

use super::{limits::Limits, state::Engine};
use crate::{options::Options, problem::Problem};

/// Two wells, at x = ±1, of which the left is deeper. It fails at about one point in thirteen.
fn wells(x: &[f64]) -> f64 {
    let value = (x[0] * x[0] - 1.0).powi(2) + 0.1 * x[0] + (x[1] - x[2]).powi(2) + x[2] * x[2];
    if x[1] != 0.5 && (value.to_bits() >> 8).is_multiple_of(13) { f64::NAN } else { value }
}

fn engine(cache_size: usize, starts: u64) -> Engine {
    let mut variable = Variable::new(0.0);
    (variable.lower, variable.upper) = (-2.0, 2.0);
    let problem = Problem::new(vec![variable; 3], &Options::new().starts(starts)).unwrap();
    let limits = Limits {
        is_uncounted: None,
        target: None,
        evaluations: u64::MAX,
        steps: None,
        failures_in_a_row: Some(u64::MAX),
        is_eager: false,
    };
    Engine::new(problem, limits, &Options::new().cache_size(cache_size))
}

/// Hands out all that can go out, and evaluates one point of those that are out.
fn finish_any(engine: &mut Engine, rng: &mut ChaCha8Rng) -> Option<Record> {
    engine.poll_work(usize::MAX, Duration::ZERO);
    let id = engine.tasks_out().choose(rng)?.id;
    let entry = engine.entry(id)?;
    Some(Record::Evaluation(Evaluation {
        id,
        purpose: entry.purpose,
        point: entry.point.clone(),
        outcome: wells(&entry.point.to_vec()).into(),
        outputs: Vec::new(),
        simulations: Vec::new(),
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
    let entries: Vec<_> =
        entries.map(|e| (e.id, e.point.key(), e.step, e.reply(), e.is_late)).collect();
    let search = engine.search.as_ref().map(|s| (s.verdict, &s.streak, &s.answers, s.survey()));
    let best = engine.incumbent.best().map(|best| (best.point.key(), best.value, best.id));
    let solution = engine.solution().map(|solution| (solution.x.key(), &solution.reason));
    format!("{:?}", (&engine.counters, best, solution, engine.next_id(), search, entries))
}

#[test]
fn each_prefix_replays_to_the_live_state() {
    let mut late = 0;
    for seed in 0..16 {
        let (rng, folder) = (&mut ChaCha8Rng::seed_from_u64(seed), tempfile::tempdir().unwrap());
        let (cache_size, starts) = ([1000, 5][seed as usize % 2], [1, 5][seed as usize / 2 % 2]);
        let (mut live, path) = (engine(cache_size, starts), folder.path().join("journal"));
        let mut journal = Journal::open(&path, &live.problem.header([].into()), drop).unwrap();
        let mut states = Vec::new();
        for turn in 0..120 {
            let record = match turn {
                0 => Record::Launch(Launch {
                    width: 6,
                    start: vec![1.5, 0.5, -0.25],
                    ..Launch::default()
                }),
                _ if seed >= 4 && rng.random_bool(0.05) => {
                    let ids = live.tasks_out().into_iter().map(|task| task.id.0);
                    let close = Close { late: ids.collect() };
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
            let mut replayed = engine(cache_size, starts);
            records[..=last].iter().for_each(|record| replayed.apply(record).unwrap());
            assert_eq!(&state(&mut replayed), expected, "seed {seed}, record {last}");
        }
    }
    assert!(late > 20, "{late}");
}

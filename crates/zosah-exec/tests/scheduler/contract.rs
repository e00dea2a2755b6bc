//! What every evaluator promises, tried on each of them with two workers.

use std::{
    io,
    sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    thread,
};

use tracing::{Subscriber, span};
use tracing_subscriber::{Layer, layer::Context, prelude::*, registry::LookupSpan};
use zosah_exec::{Cause, Threads, from_fn, on_rayon, sweep};

use super::*;

#[derive(Clone, Copy)]
enum Kind {
    Threads,
    Acknowledged,
    Rayon,
}

const KINDS: [Kind; 3] = [Kind::Threads, Kind::Acknowledged, Kind::Rayon];

impl Kind {
    fn run<R>(
        self,
        objective: &impl Objective<State: Send>,
        body: impl FnOnce(&mut dyn Evaluator) -> R,
    ) -> R {
        let threads = Threads::new(2);
        match self {
            Self::Threads => threads.run(objective, body),
            Self::Acknowledged => threads.acknowledged(true).run(objective, body),
            Self::Rayon => {
                let _turn = global_pool();
                on_rayon(objective, body)
            }
        }
        .unwrap()
    }
}

#[test]
fn a_sweep_keeps_the_order_of_its_points_and_their_failures() {
    let objective = from_fn(|x| match x[0] {
        7.0 => Err("no mesh"),
        8.0 => Ok(f64::NAN),
        x => Ok(x * x),
    });
    let expected = (0..500).map(|index| match index {
        7 => Outcome::failed(Cause::Error, "no mesh"),
        8 => Outcome::failed(Cause::NotFinite, "the value is NaN"),
        _ => Outcome::Value(f64::from(index * index)),
    });
    for kind in KINDS {
        let outcomes = kind.run(&objective, |evaluator| sweep(evaluator, points(500))).unwrap();
        assert_eq!(outcomes, expected.clone().collect::<Vec<_>>());
    }
}

#[test]
fn sparse_points_reach_the_objective_whole() {
    let bases = [Point::new(vec![1.0; 50]), Point::new(vec![2.0; 50])];
    let task = |id: usize| Task {
        case: None,
        id: EvalId(id as u64),
        point: bases[id / 7 % 2].base_with([(id % 50, -1.0), ((id + 3) % 50, id as f64)]),
        plane: Some(id / 3),
    };
    let objective = script(|call| {
        assert_eq!(call.x, task(call.id.0 as usize).point.to_vec());
        Ok(0.0.into())
    });
    for kind in KINDS {
        kind.run(&objective, |evaluator| {
            evaluator.submit((0..300).map(task).collect());
            assert_eq!(drain(evaluator).completed, Vec::from_iter(0..300));
        });
    }
}

#[test]
fn cancelling_keeps_what_finishes_and_fails_nothing() {
    for kind in KINDS {
        let begun = AtomicUsize::new(0);
        let objective = script(|call| {
            begun.fetch_add(1, SeqCst);
            wait_until(|| call.id.0 >= 10 || call.is_cancelled());
            if call.id.0 == 0 { Err(Halt::Cancelled) } else { Ok(1.0.into()) }
        });
        kind.run(&objective, |evaluator| {
            evaluator.submit(tasks(0..10, None));
            wait_until(|| begun.load(SeqCst) == 2);
            assert!(evaluator.receive(Duration::from_millis(5)).is_none());
            evaluator.cancel();
            evaluator.submit(tasks(10..12, None));
            let drained = drain(evaluator);
            assert_eq!(drained.completed, [1, 10, 11]);
            assert_eq!(drained.cancelled, [0, 2, 3, 4, 5, 6, 7, 8, 9]);
        });
        assert_eq!(begun.into_inner(), 4);
    }
}

#[test]
fn a_panic_aborts_the_queue_but_the_running_call_is_delivered() {
    for kind in KINDS {
        let other_begun = AtomicBool::new(false);
        let objective = script(|call| {
            if call.id.0 == 0 {
                wait_until(|| other_begun.load(SeqCst));
                panic!("cell {} is inverted", call.id);
            }
            other_begun.store(true, SeqCst);
            wait_until(|| call.is_cancelled());
            Ok(1.0.into())
        });
        let drained = kind.run(&objective, |evaluator| {
            evaluator.submit(tasks(0..6, None));
            drain(evaluator)
        });
        assert_eq!((drained.completed, drained.cancelled), (vec![1], vec![2, 3, 4, 5]));
        assert_eq!(drained.aborts[0].to_string(), "the objective panicked: cell 0 is inverted");
    }
}

#[test]
fn an_error_of_the_host_comes_back_with_its_type() {
    let full = || Abort::error(io::Error::from(io::ErrorKind::StorageFull));
    for kind in KINDS {
        let objective = script(|_| Err(full().into()));
        let halt = kind.run(&objective, |evaluator| sweep(evaluator, points(9))).unwrap_err();
        let Halt::Aborted(abort) = halt else { panic!("{halt}") };
        let error = abort.resume_panic().downcast::<io::Error>().unwrap();
        assert_eq!(error.kind(), io::ErrorKind::StorageFull);
    }
}

#[test]
fn leaving_early_interrupts_the_running_calls_and_drops_the_rest() {
    #[derive(Default)]
    struct Blocking {
        begun: AtomicUsize,
        interrupted: AtomicBool,
    }
    impl Objective for Blocking {
        type State = ();
        fn state(&self, _: usize) -> Result<(), Abort> {
            Ok(())
        }
        fn evaluate(&self, (): &mut (), _: &Call) -> Result<Outcome, Halt> {
            self.begun.fetch_add(1, SeqCst);
            wait_until(|| self.interrupted.load(SeqCst));
            Ok(0.0.into())
        }
        fn interrupt(&self) {
            self.interrupted.store(true, SeqCst);
        }
    }
    for kind in KINDS {
        let objective = Blocking::default();
        kind.run(&objective, |evaluator| {
            evaluator.submit(tasks(0..100, Some(0)));
            wait_until(|| objective.begun.load(SeqCst) == 2);
        });
        assert!(objective.interrupted.into_inner());
        assert_eq!(objective.begun.into_inner(), 2);
    }
}

#[test]
fn each_evaluation_has_a_span_under_its_batch_on_the_workers_thread() {
    struct Spans(std::sync::mpsc::Sender<(String, thread::ThreadId)>);
    impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for Spans {
        fn on_new_span(&self, attributes: &span::Attributes, id: &span::Id, context: Context<S>) {
            if let Some(parent) = context.span(id).unwrap().parent() {
                let name = attributes.metadata().name();
                let text = format!("{}/{name} {}", parent.name(), attributes.values());
                self.0.send((text, thread::current().id())).unwrap();
            }
        }
    }
    // With just one subscriber, `tracing` lets another test's thread decide that nobody listens.
    let _second = tracing::Dispatch::new(tracing::subscriber::NoSubscriber::new());
    for kind in KINDS {
        let (sender, spans) = std::sync::mpsc::channel();
        let _guard = tracing_subscriber::registry().with(Spans(sender)).set_default();
        kind.run(&from_fn(|x| x[0]), |evaluator| {
            tracing::info_span!("batch").in_scope(|| evaluator.submit(tasks(0..20, Some(3))));
            drain(evaluator);
        });
        let spans: Vec<_> = spans.try_iter().collect();
        assert_eq!(spans.len(), 20);
        for (text, thread) in spans {
            assert!(text.starts_with("batch/evaluation"), "{text}");
            assert!(text.contains("worker: ") && text.contains("plane: 3"), "{text}");
            assert_ne!(thread, thread::current().id());
        }
    }
}

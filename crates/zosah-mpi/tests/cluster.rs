//! Each test starts itself again under `mpirun`, on three ranks.

use std::{
    collections::BTreeSet,
    env,
    ops::ControlFlow,
    panic,
    process::Command,
    thread,
    time::{Duration, Instant},
};

use zosah_exec::{
    Abort, Call, Cause, EvalId, Evaluator, Event, Halt, Objective, Outcome, Output, Point, Task,
    Threads, from_fn, sweep, with_state,
};
use zosah_mpi::Cluster;

fn on_three_ranks(test: impl FnOnce(Cluster)) {
    if env::var_os("ZOSAH_TEST_RANK").is_some() {
        return test(Cluster::initialize().unwrap());
    }
    let output = Command::new("mpirun")
        .args(["--allow-run-as-root", "--oversubscribe", "--timeout", "120", "-n", "3"])
        .arg(env::current_exe().unwrap())
        .args(["--exact", thread::current().name().unwrap()])
        .env("ZOSAH_TEST_RANK", "yes")
        .output()
        .expect("mpirun is installed");
    let printed = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && printed.matches("1 passed").count() == 3, "{printed}");
}

fn points(count: u32) -> impl Iterator<Item = Vec<f64>> {
    (0..count).map(|index| vec![f64::from(index)])
}

fn submit(evaluator: &mut dyn Evaluator, points: impl Iterator<Item = Point>) {
    let task = |(id, point)| Task::new(EvalId(id), point);
    evaluator.submit((0..).zip(points).map(task).collect());
}

fn drain(evaluator: &mut dyn Evaluator) -> Vec<Event> {
    (0..evaluator.pending()).map(|_| evaluator.receive(Duration::from_secs(100)).unwrap()).collect()
}

#[test]
fn every_worker_of_every_rank_takes_part_under_its_own_number() {
    on_three_ranks(|mut cluster| {
        let rank = cluster.rank();
        let objective = with_state(|worker| worker, |worker, _| (10 * rank + *worker) as f64);
        let body = |all: &mut dyn Evaluator| {
            assert_eq!(all.workers(), 3);
            sweep(all, points(3)).unwrap()
        };
        let outcomes = cluster.run(&Threads::new(1), &objective, body).unwrap();
        assert_eq!(outcomes, (rank == 0).then(|| [0.0, 11.0, 22.0].map(Outcome::Value).to_vec()));

        let built = std::sync::Mutex::new(BTreeSet::new());
        let objective = with_state(|worker| built.lock().unwrap().insert(worker), |_, x| x[0]);
        let total = cluster.run(&Threads::new(rank + 1), &objective, |all| all.workers());
        assert_eq!(total.unwrap(), (rank == 0).then_some(6));
        assert!(built.lock().unwrap().iter().copied().eq([0..1, 1..3, 3..6][rank].clone()));
    });
}

#[test]
fn large_points_and_long_failures_cross_unchanged() {
    on_three_ranks(|mut cluster| {
        let bases = [0.1, -1e-310].map(|value| Point::new(vec![value; 20_000]));
        let point = |id: usize| bases[id / 5 % 2].base_with([(id, (id as f64).sqrt())]);
        let outcome = |x: &[f64]| match x.iter().position(|&value| value != x[0]).unwrap() {
            id if id % 3 == 0 => Outcome::failed(Cause::Timeout, "é".repeat(50_000)),
            id => Outcome::Value(x[id] + x[19_999]),
        };
        let body = |all: &mut dyn Evaluator| {
            submit(all, (1..100).map(point));
            for event in drain(all) {
                let Event::Completed(done) = event else { panic!("{event:?}") };
                assert_eq!(done.outcome, outcome(&point(done.id.0 as usize + 1).to_vec()));
            }
        };
        cluster.run(&Threads::new(2), &from_fn(outcome), body).unwrap();
    });
}

/// The point 0 has a value at once. Every other one runs until it is cancelled.
struct Endless;

impl Objective for Endless {
    type State = ();

    fn state(&self, _: usize) -> Result<(), Abort> {
        Ok(())
    }

    fn evaluate(&self, (): &mut (), call: &Call) -> Result<Outcome, Halt> {
        if call.x[0] == 0.0 {
            return Ok(7.0.into());
        }
        while !call.is_cancelled() {
            thread::sleep(Duration::from_millis(20));
        }
        Err(Halt::Cancelled)
    }
}

#[test]
fn cancelling_reaches_every_rank_and_later_tasks_still_run() {
    on_three_ranks(|mut cluster| {
        let body = |all: &mut dyn Evaluator| {
            submit(all, points(20).skip(1).map(Point::new));
            assert!(all.receive(Duration::from_millis(50)).is_none());
            all.cancel();
            let events = drain(all);
            assert_eq!(events.iter().filter(|e| matches!(e, Event::Cancelled(_))).count(), 19);
            assert_eq!(sweep(all, vec![vec![0.0]; 9]).unwrap(), vec![Outcome::Value(7.0); 9]);
        };
        cluster.run(&Threads::new(2), &Endless, body).unwrap();
    });
}

#[cfg(target_os = "linux")]
#[test]
fn waiting_ranks_do_not_spin() {
    let cpu_time = || {
        let statistics = std::fs::read_to_string("/proc/thread-self/schedstat").unwrap();
        Duration::from_nanos(statistics.split(' ').next().unwrap().parse().unwrap())
    };
    on_three_ranks(|mut cluster| {
        let (start, used) = (Instant::now(), cpu_time());
        let body = |all: &mut dyn Evaluator| {
            submit(all, points(4).skip(1).map(Point::new));
            assert!(all.receive(Duration::from_secs(1)).is_none());
        };
        cluster.run(&Threads::new(1), &Endless, body).unwrap();
        assert!(cpu_time() - used < start.elapsed() / 5);
    });
}

#[test]
fn a_panic_on_any_rank_reaches_the_leader_with_its_message() {
    on_three_ranks(|mut cluster| {
        let rank = cluster.rank();
        let check = |result: Result<(), String>, expected: &str| {
            assert_eq!(result, if rank == 0 { Err(expected.to_string()) } else { Ok(()) });
        };
        let in_call = from_fn(|x| if rank == 2 { panic!("no disk") } else { x[0] });
        let swept = cluster.run(&Threads::new(1), &in_call, |all| sweep(all, points(9))).unwrap();
        let swept = swept.transpose().map(drop).map_err(|halt| halt.to_string());
        check(swept, "rank 2: the objective panicked: no disk");

        for (culprit, prefix) in [(0, ""), (1, "rank 1: ")] {
            let in_state = with_state(|_| assert!(rank != culprit, "no licence"), |(), x| x[0]);
            let run = cluster.run(&Threads::new(2), &in_state, |_| unreachable!());
            let expected = format!("{prefix}the objective panicked: no licence");
            check(run.map(drop).map_err(|abort| abort.to_string()), &expected);
        }
    });
}

#[test]
fn a_leader_that_panics_sends_the_others_home() {
    on_three_ranks(|mut cluster| {
        let body = |all: &mut dyn Evaluator| {
            submit(all, points(9).map(Point::new));
            panic!("the observer broke")
        };
        let run = panic::AssertUnwindSafe(|| cluster.run(&Threads::new(1), &Endless, body));
        assert_eq!(panic::catch_unwind(run).is_err(), cluster.rank() == 0);
    });
}

#[test]
fn a_rank_that_leaves_early_hangs_nobody() {
    on_three_ranks(|mut cluster| {
        if cluster.rank() == 1 {
            return;
        }
        match cluster.run(&Threads::new(1), &Endless, |_| unreachable!()) {
            Err(abort) => assert_eq!(abort.to_string(), "rank 1 left before the run began"),
            Ok(_) => assert_eq!(cluster.rank(), 2),
        }
    });
}

#[test]
fn outputs_arrive_as_they_were_simulated() {
    on_three_ranks(|mut cluster| {
        let simulate = |x: &[f64]| {
            let table = Output::Table { columns: vec![("t".into(), vec![x[0], f64::NAN].into())] };
            Outcome::outputs([
                ("f", x[0].into()),
                ("field", vec![x[0]; 100_000].into()),
                ("t", table),
            ])
        };
        let body = |all: &mut dyn Evaluator| {
            assert!(sweep(all, points(9)).unwrap().into_iter().eq(points(9).map(|x| simulate(&x))));
        };
        cluster.run(&Threads::new(1), &from_fn(simulate), body).unwrap();
    });
}

#[test]
fn a_fit_has_the_same_bits_as_on_threads() {
    on_three_ranks(|mut cluster| {
        let rational = |x: &[f64]| -> Vec<f64> {
            let measured = (0..).zip([4.1, 2.9, 2.5, 2.2, 2.0, 1.8]);
            measured.map(|(t, y)| x[0] / (1.0 + x[1] * f64::from(t)) + x[2] - y).collect()
        };
        let options = zosah::Options::new().seed(11).width(6).residuals(true);
        let essence = |fit: zosah::Report| (fit.evaluations, fit.x, fit.uncertainty.unwrap());
        let body = |all: &mut dyn Evaluator| {
            let spread = options.solver(&[1.0; 3]).unwrap().run(all, |_| ControlFlow::Continue(()));
            let on_threads = options.least_squares(rational, &[1.0; 3]);
            assert_eq!(essence(spread.unwrap()), essence(on_threads.unwrap()));
        };
        cluster.run(&Threads::new(2), &from_fn(rational), body).unwrap();
    });
}

#[test]
fn a_design_has_the_same_bits_as_on_threads() {
    on_three_ranks(|mut cluster| {
        let simulate = |x: &[f64]| (x[0] + 2.0 * x[1], vec![x[0] * x[0] + x[1] * x[1], x[0]]);
        let options = zosah::Options::new().width(6).limits(&[0.0, -9.0], &[5.0, 9.0]);
        let essence = |design: zosah::Report| (design.evaluations, design.x, design.limits);
        let body = |all: &mut dyn Evaluator| {
            let spread = options.solver(&[3.0; 2]).unwrap().run(all, |_| ControlFlow::Continue(()));
            let on_threads = options.minimize(simulate, &[3.0; 2]).unwrap();
            assert!(on_threads.feasible && (on_threads.f + 5.0).abs() < 1e-6, "{on_threads}");
            assert_eq!(essence(spread.unwrap()), essence(on_threads));
        };
        cluster.run(&Threads::new(2), &from_fn(simulate), body).unwrap();
    });
}

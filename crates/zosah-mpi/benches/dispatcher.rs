//! How many evaluations a second rank 0 can hand out, take back and journal.
//!
//! ```sh
//! cargo bench -p zosah-mpi --features mpi --bench dispatcher \
//!     --config 'target."cfg(unix)".runner = "mpirun -n 4 --oversubscribe --bind-to none"'
//! ```

use std::{env, fs, ops::ControlFlow, process};

use zosah::{
    Evaluator, Options,
    exec::{Threads, from_fn},
};
use zosah_mpi::Cluster;

const EVALUATIONS: u64 = 50_000;

/// It costs next to nothing, and takes long to minimise.
fn rosenbrock(x: &[f64]) -> f64 {
    x.windows(2).map(|x| 100.0 * (x[1] - x[0] * x[0]).powi(2) + (1.0 - x[0]).powi(2)).sum()
}

fn rate(all: &mut dyn Evaluator, dimension: usize) -> f64 {
    let journal = env::temp_dir().join(format!("zosah-dispatcher-{}", process::id()));
    let options =
        Options::new().width(all.workers()).max_evaluations(EVALUATIONS).journal(&journal);
    let mut solver = options.solver(&vec![-1.0; dimension]).unwrap();
    let report = solver.run(all, |_| ControlFlow::Continue(())).unwrap();
    fs::remove_file(journal).unwrap();
    report.evaluations as f64 / report.elapsed.as_secs_f64()
}

fn main() {
    let (threads, objective) = (Threads::new(16), from_fn(rosenbrock));
    let mut cluster = Cluster::initialize().unwrap();
    for dimension in [30, 127, 1000] {
        let measure = |all: &mut dyn Evaluator| (all.workers(), rate(all, dimension));
        if let Some((workers, rate)) = cluster.run(&threads, &objective, measure).unwrap() {
            println!("n = {dimension}, {workers} workers: {rate:.0} evaluations a second");
        }
    }
}

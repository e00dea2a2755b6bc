//! Minimises on the workers of every rank.
//!
//! ```sh
//! cargo build -p zosah-mpi --features mpi --example ranks
//! mpirun -n 3 --bind-to none target/debug/examples/ranks
//! ```

use std::ops::ControlFlow;

use zosah::{
    Evaluator, Options,
    exec::{Threads, from_fn},
};
use zosah_mpi::Cluster;

fn rosenbrock(x: &[f64]) -> f64 {
    x.windows(2).map(|x| 100.0 * (x[1] - x[0] * x[0]).powi(2) + (1.0 - x[0]).powi(2)).sum()
}

fn main() -> Result<(), zosah::Error> {
    let start = [0.0; 5];
    // Only rank 0 runs this, so only it would open a journal.
    let lead = |all: &mut dyn Evaluator| {
        let mut solver = Options::new().default_workers(all.workers()).solver(&start)?;
        solver.run(all, |_| ControlFlow::Continue(()))
    };
    let mut cluster = Cluster::initialize()?;
    let Some(report) = cluster.run(&Threads::new(2), &from_fn(rosenbrock), lead)?.transpose()?
    else {
        return Ok(());
    };
    println!("{report}");

    let on_threads = Options::new().width(report.width).minimize(rosenbrock, &start)?;
    assert!(report.f < 1e-6 && report.x == on_threads.x);
    Ok(())
}

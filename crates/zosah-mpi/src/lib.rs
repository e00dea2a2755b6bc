//! Spreads evaluations over the ranks of an MPI job. It needs the feature `mpi`.
//!
//! Every rank runs the same program and calls [`Cluster::run`], which starts that rank's workers.
//! Rank 0, the leader, also gets an [`Evaluator`](zosah_exec::Evaluator) over the workers of all.
//!
//! ```no_run
//! use zosah_exec::{Threads, from_fn, sweep};
//! use zosah_mpi::Cluster;
//!
//! let objective = from_fn(|x| x[0] * x[0]);
//! let points = (0..1000).map(|i| vec![f64::from(i)]);
//! let mut cluster = Cluster::initialize()?;
//! if let Some(outcomes) = cluster.run(&Threads::new(4), &objective, |all| sweep(all, points))? {
//!     println!("{:?}", outcomes?);
//! }
//! # Ok::<(), zosah_exec::Halt>(())
//! ```
#![cfg(feature = "mpi")]

mod cluster;
mod follower;
mod leader;
mod link;
mod message;

pub use cluster::Cluster;
pub use mpi;

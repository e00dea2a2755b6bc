//! A run that is cut short goes on from its journal, and ends where an unbroken one does.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use zosah::{Options, Stop};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let calls = AtomicU64::new(0);
    let simulate = |x: &[f64]| {
        calls.fetch_add(1, Relaxed);
        (x[0] - 1.0).powi(2) + 10.0 * (x[1] - x[0] * x[0]).powi(2) + (x[2] - x[1]).cosh()
    };
    let start = [-1.0, 2.0, 0.0];
    let options = Options::new().workers(4);
    let unbroken = options.minimize(simulate, &start)?;

    let folder = tempfile::tempdir()?;
    let options = options.journal(folder.path().join("run.journal"));
    calls.store(0, Relaxed);
    // A kill would leave the same journal as this budget does.
    let first = options.clone().max_evaluations(30).minimize(simulate, &start)?;
    println!("{first}\n");
    let second = options.minimize(simulate, &start)?;
    println!("{second}");

    assert_eq!((first.stop, second.resumed), (Stop::Budget, 30));
    assert_eq!((second.x, second.f), (unbroken.x, unbroken.f));
    // The one more is the check that the journal belongs to this objective.
    assert_eq!(calls.into_inner(), unbroken.evaluations + 1);
    Ok(())
}

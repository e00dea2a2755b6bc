//! A program that owns its parallelism asks for points, and tells their outcomes as they come.

use std::{sync::mpsc, thread};

use zosah::Options;

/// Has no value where its first variable is not positive.
fn simulate(x: &[f64]) -> Result<f64, &'static str> {
    if x[0] <= 0.0 {
        return Err("the mesh folded over");
    }
    Ok(x[0] - 2.0 * x[0].ln() + (x[1] - 1.0).powi(2))
}

fn main() -> Result<(), zosah::Error> {
    let mut solver = Options::new().width(4).solver(&[9.0, 4.0])?;
    while let Some(tasks) = solver.ask() {
        let (sender, outcomes) = mpsc::channel();
        for task in tasks {
            let sender = sender.clone();
            thread::spawn(move || sender.send((task.id, simulate(&task.point.to_vec()))));
        }
        drop(sender);
        for (id, outcome) in outcomes {
            solver.tell(id, outcome)?;
        }
    }
    let report = solver.finish()?;
    println!("{report}\nx = {:.6?}", report.x);
    assert!(report.success());
    assert!((report.x[0] - 2.0).abs() < 1e-3 && (report.x[1] - 1.0).abs() < 1e-3);
    Ok(())
}

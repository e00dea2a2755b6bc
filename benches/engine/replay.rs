//! Very long runs and their journals, at n = 30.

use std::{fs, time::Instant};

use zosah::{Classic, Method, Options, Report, Solver};

use crate::{Outcome, chain, in_new_process, peak_megabytes};

/// Steps this short never arrive, so the run is as long as its budget.
fn crawl() -> Options {
    let classic = Classic { step_size: Some(1e-6), ..Classic::default() };
    Options::new().method(Method::Classic(classic)).width(8)
}

const START: [f64; 30] = [-1.2; 30];

pub fn measure() -> Outcome {
    let folder = tempfile::tempdir()?;
    for evaluations in [100_000, 1_000_000] {
        let path = folder.path().join(format!("{evaluations}.journal"));
        let options = crawl().max_evaluations(evaluations);
        let bare = evaluate(options.solver(&START)?)?;
        let journalled = evaluate(options.journal(&path).solver(&START)?)?;
        let each = |report: &Report| report.elapsed.as_secs_f64() * 1e6 / report.evaluations as f64;
        println!(
            "replay: {} evaluations at {:.1} µs each ({:.1} without a journal), {} bytes each",
            journalled.evaluations,
            each(&journalled),
            each(&bare),
            fs::metadata(&path)?.len() / journalled.evaluations
        );
        in_new_process(&["replay", &path.to_string_lossy()])?;
    }
    Ok(())
}

pub fn resume(journal: &str) -> Outcome {
    let began = Instant::now();
    let solver = crawl().journal(journal).solver(&START)?;
    let seconds = began.elapsed().as_secs_f64();
    // A note would mean that the method had not followed the journal to its end.
    assert_eq!(solver.notes(), [""; 0]);
    println!(
        "  resumed {} in {seconds:.2} s and {:.0} MB",
        solver.progress().resumed,
        peak_megabytes()
    );
    Ok(())
}

/// A run four times as long as the cache.
pub fn evict() -> Outcome {
    let report = evaluate(crawl().max_evaluations(4_000_000).solver(&START)?)?;
    println!("eviction: {} evaluations in {:.0} MB", report.evaluations, peak_megabytes());
    Ok(())
}

fn evaluate(mut solver: Solver) -> Result<Report, zosah::Error> {
    while let Some(tasks) = solver.ask() {
        for task in tasks {
            solver.tell(task.id, chain(&task.point.to_vec()))?;
        }
    }
    solver.finish()
}

//! Recovers the conductivities of a wall's 32 layers from 16 noisy temperature sensors.

mod wall;

use std::ops::ControlFlow;

use wall::{Experiment, LAYERS};
use zosah::{Options, Progress, Stop};

fn main() -> Result<(), zosah::Error> {
    let experiment = Experiment::conduct();
    let start = [40.0; LAYERS];
    println!("misfit at the start: {:.4}", experiment.misfit(&start));

    let mut shown = 0;
    let show = |&Progress { steps, evaluations, f, .. }: &Progress| {
        if steps > shown {
            shown = steps;
            println!("step {steps:3}: misfit {f:11.7} after {evaluations} evaluations");
        }
        ControlFlow::Continue(())
    };
    let report = Options::new().bounds(&[2.0; LAYERS], &[200.0; LAYERS]).minimize_observed(
        |conductivities| experiment.misfit(conductivities),
        &start,
        show,
    )?;

    println!("\nlayer   found    true  W/(m K)");
    for (layer, (found, truth)) in (1..).zip(report.x.iter().zip(wall::true_conductivities())) {
        println!("{layer:5} {found:7.1} {truth:7.1}  {}", "#".repeat((found / 2.0) as usize));
    }
    println!("\n{report}\nmisfit {:.7}", report.f);
    assert_eq!(report.stop, Stop::Converged);
    assert!(report.f < 0.00265);
    Ok(())
}

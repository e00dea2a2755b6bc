//! The designs, with their limits known from the variables alone.

use std::sync::Arc;

use zosah::{Goal, Options, Outcome, Outputs, Report};
use zosah_suites::{Posed, continuous_designs, discrete_designs};

fn outputs(posed: &Posed, x: &[f64]) -> Outputs {
    let Outcome::Outputs(outputs) = posed.evaluate(x).0 else { unreachable!() };
    outputs
}

fn run(posed: &Posed, options: Options, simulate: impl Fn(&[f64]) -> Outputs) -> Report {
    let mut solver =
        options.width(8).max_evaluations(5000).solver_for(posed.variables.clone()).unwrap();
    while let Some(tasks) = solver.ask() {
        for task in tasks {
            solver.tell(task.id, Outcome::Outputs(simulate(&task.point.to_vec()))).unwrap();
        }
    }
    solver.finish().unwrap()
}

#[test]
fn they_are_never_broken_and_cost_about_what_simulated_limits_do() {
    // The first ten are exact, and have inequalities.
    let designs =
        continuous_designs().into_iter().take(10).chain(discrete_designs().into_iter().take(10));
    let mut ratios = Vec::new();
    for (number, posed) in designs.map(Arc::new).enumerate() {
        let simulated = run(&posed, posed.options(), |x| outputs(&posed, x));
        let goal = (0..simulated.limits.len()).fold(Goal::default(), |goal, k| {
            let posed = Arc::clone(&posed);
            let value = move |x: &[f64]| outputs(&posed, x)[1].1.numbers().unwrap()[k];
            goal.limit_parameters(k.to_string(), f64::NEG_INFINITY, 1.0, value)
        });
        let known = run(&posed, Options::new().goal(goal.clone()), |x| {
            assert!(goal.allows(x), "design {number}");
            outputs(&posed, x)[..1].into()
        });
        assert!(known.success() && posed.evaluate(&known.x).1, "design {number}: {known}");
        ratios.push((known.rounds as f64 / simulated.rounds as f64).ln());
    }
    let ratio = (ratios.iter().sum::<f64>() / ratios.len() as f64).exp();
    assert!(ratio < 1.3, "{ratio}");
}

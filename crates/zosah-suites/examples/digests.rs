//! Prints a digest of every point that whole runs ask for, and of their reports. A change that is
//! meant to leave results alone must leave this output alone, on one machine.
//!
//! `cargo run -p zosah-suites --example digests > before.txt`

use std::hash::{DefaultHasher, Hash, Hasher};

use zosah::{Classic, Method, Options, Outcome, Planes, Rounding, Variable};
use zosah_suites::{
    FIT_SUITES, Problem, SUITES, continuous_designs, discrete_designs, landscapes, six_digits,
};

fn main() {
    let orthonormal = Classic { planes: Planes::Orthonormal, ..Classic::default() };
    let fixed_step = Classic { step_size: Some(0.5), ..Classic::default() };
    let methods = [
        ("adaptive", Method::default(), 1, 7000),
        ("classic", Method::Classic(Classic::default()), 3, 1500),
        ("orthonormal", Method::Classic(orthonormal), 9, 1000),
        ("fixed-step", Method::Classic(fixed_step), 9, 1000),
    ];
    let suites = SUITES.into_iter().chain([("special", special as fn() -> _)]);
    for (suite, problems) in suites.map(|(suite, problems)| (suite, problems())) {
        for (name, method, every, budget) in &methods {
            for width in [1, 3, 8, 64] {
                let options = Options::new().method(method.clone()).width(width).seed(5);
                let mut digest = DefaultHasher::new();
                for problem in problems.iter().step_by(*every) {
                    let options = options.clone().max_evaluations(*budget);
                    run(&problem.variables, &options, &mut digest, |x| problem.shown(x).into());
                }
                println!("{suite:9} {name:12} {width:2} {:016x}", digest.finish());
            }
        }
    }
    for width in [1, 8, 64] {
        let mut digests: [DefaultHasher; 4] = Default::default();
        let options = Options::new().width(width);
        for problem in FIT_SUITES.into_iter().flat_map(|(_, all)| all()) {
            let fit = options.clone().residuals(true);
            run(&problem.variables, &fit, &mut digests[0], |x| problem.shown_residuals(x).into());
        }
        for (designs, digest) in
            [continuous_designs(), discrete_designs()].iter().zip(&mut digests[1..])
        {
            for posed in designs {
                run(&posed.variables, &posed.options().width(width), digest, |x| {
                    posed.evaluate(x).0
                });
            }
        }
        for problem in landscapes(0) {
            let many = options.clone().starts(5);
            run(&problem.variables, &many, &mut digests[3], |x| problem.shown(x).into());
        }
        for (name, digest) in ["fits", "designs", "discrete", "starts"].iter().zip(digests) {
            println!("{name:22} {width:2} {:016x}", digest.finish());
        }
    }
}

fn run(
    variables: &[Variable],
    options: &Options,
    digest: &mut DefaultHasher,
    simulate: impl Fn(&[f64]) -> Outcome,
) {
    let mut solver = options.solver_for(variables.to_vec()).expect("a valid problem");
    while let Some(tasks) = solver.ask() {
        tasks.len().hash(digest);
        for task in tasks {
            task.point.key().hash(digest);
            solver.tell(task.id, simulate(&task.point.to_vec())).expect("it was asked for");
        }
    }
    let report = solver.report();
    let counts = (report.evaluations, report.rounds, report.steps);
    format!("{:?}", (report.x, report.f, report.stop, report.message, counts)).hash(digest);
}

/// What the suites do not reach: a wall of failures, a kink, logarithms, rounded inputs, a pinned
/// and an idle variable, and limited memory.
fn special() -> Vec<Problem> {
    let bowl =
        |x: &[f64]| x.iter().zip(1..).map(|(x, i)| (x - 2.0) * f64::from(i % 7 + 1)).collect();
    let walled = move |x: &[f64]| if x[0] + x[1] > 3.0 { vec![f64::NAN] } else { bowl(x) };
    let kinked = |x: &[f64]| vec![(x[0] - x[1]).abs().sqrt(), x[0] + x[1] - 1.0, 1.0];
    let mut mixed = Problem::new("mixed", &[50.0, 0.3, 1.0, 0.7], 0.0, move |x| bowl(&x[..3]));
    (mixed.variables[0].lower, mixed.variables[0].upper) = (1e-3, 1e3);
    mixed.variables[1].rounding = Some(Rounding::new(six_digits));
    (mixed.variables[2].lower, mixed.variables[2].upper) = (1.0, 1.0);
    vec![
        Problem::new("walled", &[0.0; 3], 0.0, walled),
        Problem::new("limited", &[0.0; 1501], 0.0, bowl),
        Problem::new("kinked", &[3.0, 1.0], 1.0, kinked),
        mixed,
    ]
}

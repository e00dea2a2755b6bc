//! Random problems with extreme numbers. Whatever comes back, a run asks only for finite points
//! inside the bounds, and ends.

use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng, seq::IndexedRandom};
use zosah::{Adaptive, Classic, Method, Options, Planes, Rounding, Variable};

use crate::{OPEN, case, rosenbrock, scramble, to_digits};

const PROBLEMS: u64 = 1000;
const SIZES: [f64; 9] = [0.0, 5e-324, 1e-200, 1e-12, 1e-3, 1.0, 37.0, 1e9, 1e120];

const OBJECTIVES: [fn(&[f64]) -> f64; 10] = [
    rosenbrock,
    scramble,
    |x| f64::MAX * (2.0 * scramble(x) - 1.0),
    |x| 1e-320 * rosenbrock(x),
    |x| (1400.0 * scramble(x) - 700.0).exp(),
    |x| x.iter().product(),
    |x| x.iter().map(|value| (1e3 * value).exp() - value).sum(),
    |x| x.iter().map(|value| value.abs().ln()).sum(),
    |x| x.iter().map(|value| value.sin().round()).sum(),
    |x| x.iter().map(|value| -value.abs().sqrt()).sum(),
];

fn variable(rng: &mut ChaCha8Rng) -> Variable {
    let size = |rng: &mut ChaCha8Rng| SIZES.choose(rng).unwrap() * rng.random_range(0.5..2.0);
    let room = |rng: &mut ChaCha8Rng| {
        if rng.random_bool(0.4) { *[OPEN, f64::MAX].choose(rng).unwrap() } else { size(rng) }
    };
    let mut variable = Variable::new(size(rng) * if rng.random_bool(0.3) { -1.0 } else { 1.0 });
    match rng.random_range(0..6) {
        0 => variable.scale = Some(size(rng)).filter(|&scale| scale > 0.0),
        1 if variable.start > 0.0 => {
            variable.logarithmic = Some(true);
            return variable;
        }
        2 => {
            variable.rounding = Some(Rounding::new(|value| to_digits(value, 3)));
            return variable;
        }
        _ => {}
    }
    (variable.lower, variable.upper) = (variable.start - room(rng), variable.start + room(rng));
    variable
}

fn method(rng: &mut ChaCha8Rng) -> Method {
    if rng.random_bool(0.7) {
        let mut on = || rng.random_bool(0.9);
        return Method::Adaptive(Adaptive { planes: on(), secant: on(), speculation: on() });
    }
    let planes = *[Planes::Coordinate, Planes::Orthonormal].choose(rng).unwrap();
    Method::Classic(Classic {
        planes,
        step_size: rng.random_bool(0.3).then_some(0.7),
        ..Classic::default()
    })
}

#[test]
fn no_objective_breaks_a_run() {
    for seed in 0..PROBLEMS {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let (objective, failing) =
            (*OBJECTIVES.choose(rng).unwrap(), *[0.0, 0.0, 0.2, 0.7].choose(rng).unwrap());
        let mut hostile =
            case(&[], |x| if scramble(&[scramble(x)]) < failing { f64::NAN } else { objective(x) });
        hostile.variables = (0..rng.random_range(1..7)).map(|_| variable(rng)).collect();
        let options = Options::new().method(method(rng)).width(*[1, 2, 5, 40].choose(rng).unwrap());
        let run = hostile.run(
            options
                .tolerance(*[0.0, 1e-8, 0.5].choose(rng).unwrap())
                .seed(seed)
                .max_evaluations(500),
        );

        let values = run.points.iter().map(|x| (hostile.objective)(x)).filter(|f| f.is_finite());
        let is_failed = run.report.stop == zosah::Stop::Failed;
        assert!(
            is_failed || values.reduce(f64::min) == Some(run.report.f),
            "seed {seed}: {:?}",
            run.report
        );
    }
}

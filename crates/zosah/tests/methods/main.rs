//! The two methods and the stopping rule, on objectives whose answers are known.

mod bounds;
mod cases;
mod classic;
mod designs;
mod discrete;
mod endings;
mod errors;
mod failures;
mod fields;
mod good;
mod hostile;
mod intervals;
mod kinks;
mod knowledge;
mod luck;
mod margins;
mod masked;
mod noise;
mod rough;
mod scales;
mod sizes;
mod starts;

use zosah::{Classic, Method, Options, Outcome, Report, Stop, Variable};

const WIDTHS: [usize; 4] = [1, 3, 8, 64];
const SEEDS: u64 = 2;
const OPEN: f64 = f64::INFINITY;

/// An objective, its variables, and the methods that must solve it.
struct Case<F> {
    objective: F,
    variables: Vec<Variable>,
    options: Options,
    methods: Vec<Method>,
}

/// A finished run, with every point that it paid for.
struct Run {
    report: Report,
    points: Vec<Vec<f64>>,
}

fn case<F: Fn(&[f64]) -> R, R>(start: &[f64], objective: F) -> Case<F> {
    let variables = start.iter().map(|&value| Variable::new(value)).collect();
    Case { objective, variables, options: Options::new(), methods: vec![Method::default()] }
}

impl<F: Fn(&[f64]) -> R, R: Into<Outcome>> Case<F> {
    fn within(mut self, bounds: &[(f64, f64)]) -> Self {
        for (variable, &(lower, upper)) in self.variables.iter_mut().zip(bounds.iter().cycle()) {
            (variable.lower, variable.upper) = (lower, upper);
        }
        self
    }

    fn with(self, options: Options) -> Self {
        Self { options, ..self }
    }

    fn limited(self, limits: &[(f64, f64)]) -> Self {
        let (lower, upper): (Vec<f64>, Vec<f64>) = limits.iter().copied().unzip();
        Self { options: self.options.limits(&lower, &upper), ..self }
    }

    fn classic_too(mut self) -> Self {
        self.methods.push(Method::Classic(Classic::default()));
        self
    }

    /// Every point must be finite and inside the bounds, whatever else a test asks.
    fn run(&self, options: Options) -> Run {
        let mut solver = options.solver_for(self.variables.clone()).unwrap();
        let mut points = Vec::new();
        while let Some(tasks) = solver.ask() {
            for task in tasks {
                let x = task.point.to_vec();
                for (value, variable) in x.iter().zip(&self.variables) {
                    assert!(
                        value.is_finite() && (variable.lower..=variable.upper).contains(value),
                        "{x:?}"
                    );
                }
                solver.tell(task.id, (self.objective)(&x)).unwrap();
                points.push(x);
            }
        }
        Run { report: solver.finish().unwrap(), points }
    }

    /// Runs at several widths and seeds, and lists the runs that are not `right`.
    #[track_caller]
    fn must(&self, right: impl Fn(&Run) -> bool) {
        let mut wrong = Vec::new();
        for method in &self.methods {
            for (width, seed) in
                WIDTHS.into_iter().flat_map(|width| (0..SEEDS).map(move |seed| (width, seed)))
            {
                let run =
                    self.run(self.options.clone().method(method.clone()).width(width).seed(seed));
                if !right(&run) {
                    let Report { x, f, stop, message, evaluations, .. } = &run.report;
                    let name =
                        if matches!(method, Method::Classic(_)) { "classic" } else { "adaptive" };
                    wrong.push(format!("{name}, width {width}, seed {seed}: {stop:?} after {evaluations} at {f:?} {x:?}: {message}"));
                }
            }
        }
        assert!(
            wrong.is_empty(),
            "{} wrong runs:\n{}",
            wrong.len(),
            wrong[..wrong.len().min(4)].join("\n")
        );
    }

    #[track_caller]
    fn must_converge_to(&self, x: &[f64], f: f64) {
        self.must(|run| run.converged() && run.is_at(x, f));
    }
}

impl Run {
    fn converged(&self) -> bool {
        self.report.stop == Stop::Converged
    }

    fn ended_by_itself(&self) -> bool {
        matches!(self.report.stop, Stop::Converged | Stop::Stalled)
    }

    /// Whether it ended as good, and what is truly `left` is within so many `times` what it said.
    fn is_good_within(&self, left: f64, times: f64) -> bool {
        self.report.stop == Stop::Good
            && self.report.gain_left.is_some_and(|said| left <= times * said)
    }

    fn is_at(&self, x: &[f64], f: f64) -> bool {
        is_close(self.report.f, f, 1e-6) && self.is_near(x, 1e-3)
    }

    fn is_near(&self, x: &[f64], tolerance: f64) -> bool {
        self.report.x.iter().zip(x).all(|(&found, &right)| is_close(found, right, tolerance))
    }
}

/// Relative, but absolute at zero.
fn is_close(found: f64, right: f64, tolerance: f64) -> bool {
    (found - right).abs() <= tolerance * if right == 0.0 { 1.0 } else { right.abs() }
}

fn square(value: f64) -> f64 {
    value * value
}

fn rosenbrock(x: &[f64]) -> f64 {
    x.windows(2).map(|pair| 100.0 * square(pair[1] - square(pair[0])) + square(1.0 - pair[0])).sum()
}

/// Σ dᵢ² + (Σ dᵢ)² with dᵢ = xᵢ − i, counting from 1.
fn coupled_bowl(x: &[f64]) -> f64 {
    let offsets = || x.iter().zip(1..).map(|(value, i)| value - f64::from(i));
    offsets().map(square).sum::<f64>() + square(offsets().sum())
}

/// The lowest point of [`coupled_bowl`].
fn counting(n: usize) -> Vec<f64> {
    (1..=n).map(|i| i as f64).collect()
}

/// A number in [0, 1) that is fixed by `x` and looks random.
fn scramble(x: &[f64]) -> f64 {
    let mix = |hash: u64, value: &f64| {
        let hash = (hash ^ value.to_bits()).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (hash ^ hash >> 31).wrapping_mul(0xbf58_476d_1ce4_e5b9).rotate_left(27)
    };
    (x.iter().chain(&[1.0]).fold(7, mix) >> 11) as f64 / (1u64 << 53) as f64
}

fn to_digits(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap()
}

const VESSEL_BOUNDS: [(f64, f64); 4] = [(0.0625, 6.0), (0.0625, 6.0), (10.0, 200.0), (10.0, 200.0)];

/// The cost of a pressure vessel, and what its plates and its volume have to spare, under relative `noise`.
fn vessel(x: &[f64], noise: f64) -> (f64, Vec<f64>) {
    let &[shell, head, r, length] = x else { unreachable!() };
    let cost = 0.6224 * shell * r * length
        + 1.7781 * head * r * r
        + (3.1661 * length + 19.84 * r) * shell * shell;
    let volume = std::f64::consts::PI * r * r * (length + 4.0 / 3.0 * r);
    let seen = |one: f64| one * (1.0 + noise * (scramble(&[r, length, one]) - 0.5));
    (
        seen(cost),
        vec![seen(shell - 0.0193 * r), seen(head - 0.00954 * r), seen(volume) - 1_296_000.0],
    )
}

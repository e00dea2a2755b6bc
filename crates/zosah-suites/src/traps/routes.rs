//! The ways to pose a trap. Each leads through another descent, and all must end alike.

use rand::SeedableRng;
use zosah::{Case, Classic, Discrete, Method, Options, Outcome, Prior, Reduce, Report, Variable};

use super::{
    families::Family,
    trap::{Rng, Trap},
};

/// How a trap is posed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Route {
    /// As one number.
    Number,
    /// With a limit that always holds.
    Limit,
    /// Times 1 + y, for one more variable y that a limit keeps above 0.
    ActiveLimit,
    /// Times 1 + y + z, with a limit on the lesser of y and z: a kink that nothing declares.
    Kink,
    /// Times 1 + (k − 3)²/10, for an integer k.
    Integer,
    /// As residuals.
    Fit,
    /// As residuals, with a limit that always holds.
    LimitedFit,
    /// As the residuals of one case, beside a case that has a variable of its own.
    Cases,
    /// As the larger of two numbers.
    Largest,
    /// As residuals, beside a variable that has only a prior.
    Prior,
    /// As one number, for ZO-SAH.
    Classic,
}

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Grade {
    /// Near the least value, or without success where that cannot be reached.
    Right,
    /// It missed, and claims no success, or has said that so much may be left.
    Honest,
    /// It missed, and claims success.
    False,
}

impl Route {
    /// Every route.
    pub const ALL: [Self; 11] = [
        Self::Number,
        Self::Limit,
        Self::ActiveLimit,
        Self::Kink,
        Self::Integer,
        Self::Fit,
        Self::LimitedFit,
        Self::Cases,
        Self::Largest,
        Self::Prior,
        Self::Classic,
    ];

    fn is_fit(self) -> bool {
        matches!(self, Self::Fit | Self::LimitedFit | Self::Cases | Self::Prior)
    }

    fn extra_variables(self) -> Vec<Variable> {
        let within = |start: f64, lower: f64, upper: f64| {
            let mut variable = Variable::new(start);
            (variable.lower, variable.upper) = (lower, upper);
            variable
        };
        match self {
            Self::ActiveLimit => vec![within(0.5, -0.5, f64::INFINITY)],
            Self::Kink => [0.5, 0.3].map(|start| within(start, -0.25, f64::INFINITY)).into(),
            Self::Integer => {
                let mut count = within(3.0, 0.0, 9.0);
                count.discrete = Some(Discrete::Integer);
                vec![count]
            }
            Self::Cases | Self::Prior => vec![Variable::new(0.5)],
            _ => Vec::new(),
        }
    }

    /// For a trap of `n` variables.
    fn options(self, options: &Options, n: usize) -> Options {
        let options = options.clone().residuals(self.is_fit());
        match self {
            Self::Number | Self::Integer | Self::Fit => options,
            Self::Largest => options.reduce(Reduce::Max),
            Self::Prior => {
                options.prior(n, Prior::Normal { mean: 1.0, sigma: 1.0 }).absolute_errors(true)
            }
            Self::Classic => options.method(Method::Classic(Classic::default())),
            Self::Cases => options
                .cases(vec![Case::new("trap").variables(0..n), Case::new("line").variables([n])]),
            Self::Limit | Self::ActiveLimit | Self::Kink | Self::LimitedFit => {
                options.limits(&[0.0], &[f64::INFINITY])
            }
        }
    }

    fn simulate(self, trap: &mut Trap, point: &[f64]) -> Outcome {
        let (x, extra) = point.split_at(trap.variables.len());
        let mut printed = if self.is_fit() { (trap.numbers)(x) } else { vec![trap.truth(x)] };
        (trap.spoil)(x, &mut printed);
        let f = printed[0];
        match self {
            Self::Number | Self::Classic => f.into(),
            Self::Largest => vec![f, f - f.abs() / 2.0 - 1.0].into(),
            Self::Limit => (f, vec![1.0]).into(),
            Self::ActiveLimit => (f + f.abs() * extra[0], extra.to_vec()).into(),
            Self::Kink => {
                (f + f.abs() * (extra[0] + extra[1]), vec![extra[0].min(extra[1])]).into()
            }
            Self::Integer => (f + f.abs() * (extra[0] - 3.0).powi(2) / 10.0).into(),
            Self::Fit | Self::Cases | Self::Prior => printed.into(),
            Self::LimitedFit => (printed, vec![1.0]).into(),
        }
    }
}

/// Runs the problem that `seed` draws from `family`, unless that has no residuals for this `route`.
pub fn grade(
    family: Family,
    route: Route,
    seed: u64,
    options: &Options,
) -> Option<(Grade, Report)> {
    let mut trap = family.1(&mut Rng::seed_from_u64(seed));
    if route.is_fit() && !trap.has_residuals {
        return None;
    }
    let variables: Vec<Variable> =
        trap.variables.iter().cloned().chain(route.extra_variables()).collect();
    let mut solver = route
        .options(options, trap.variables.len())
        .solver_for(variables)
        .expect("a valid problem");
    while let Some(tasks) = solver.ask() {
        for task in tasks {
            let x = task.point.to_vec();
            let outcome = match task.case {
                Some(1) => vec![x[0] - 1.0].into(),
                _ => route.simulate(&mut trap, &x),
            };
            solver.tell(task.id, outcome).expect("it was asked for");
        }
    }
    let report = solver.report();
    let miss = trap.truth(&report.x[..trap.variables.len()]) - trap.goal;
    let is_as_said = report.gain_left.is_some_and(|left| miss <= left);
    let grade = match miss <= 0.0 {
        true => Grade::Right,
        // At a kink nothing converges, so there it is enough to say truly what is left.
        false if is_as_said && route == Route::Kink => Grade::Right,
        false if is_as_said => Grade::Honest,
        false if report.success() => Grade::False,
        false if trap.is_solvable => Grade::Honest,
        false => Grade::Right,
    };
    Some((grade, report))
}

//! From options by name to a solver.

use std::path::PathBuf;

use zosah::{Adaptive, Classic, Method, Options, Planes, Solver, Trace, Variable};

use super::{
    value::{Checked, Value},
    zosah_options,
};
use crate::status::{Fault, Result};

#[derive(Clone, Default)]
pub(crate) struct Choices {
    options: Options,
    one_based: bool,
    is_classic: bool,
    adaptive: Adaptive,
    classic: Classic,
    trace: Option<PathBuf>,
    lower: Option<Vec<f64>>,
    upper: Option<Vec<f64>>,
    scales: Option<Vec<f64>>,
    logarithmic: Option<Vec<f64>>,
    known_x: Vec<f64>,
    known_f: Vec<f64>,
}

impl Choices {
    pub fn of(options: Option<&zosah_options>) -> Self {
        options.map(|options| options.0.clone()).unwrap_or_else(|| {
            // A legacy code keeps global state, so more than one worker must be asked for.
            let options = Options::new().default_workers(1).stack_size(default_stack_size());
            Self { options, ..Self::default() }
        })
    }

    pub(super) fn set(&mut self, name: &str, value: Value<'_>) -> Result<()> {
        self.set_here(name, value).map_err(|reason| Fault::input(format!("{name} {reason}")))
    }

    /// The options that wait here until the number of variables and the method are known.
    fn set_here(&mut self, name: &str, value: Value<'_>) -> Checked<()> {
        let planes = [("coordinate", Planes::Coordinate), ("orthonormal", Planes::Orthonormal)];
        match name {
            "lower" => self.lower = Some(value.array()?),
            "upper" => self.upper = Some(value.array()?),
            "scales" => self.scales = Some(value.array()?),
            "logarithmic" => self.logarithmic = Some(value.array()?),
            "known_x" => self.known_x = value.array()?,
            "known_f" => self.known_f = value.array()?,
            "one_based" => self.one_based = value.switch()?,
            "trace" => self.trace = Some(value.path()?),
            "method" => self.is_classic = value.one_of([("adaptive", false), ("classic", true)])?,
            "adaptive.planes" => self.adaptive.planes = value.switch()?,
            "adaptive.secant" => self.adaptive.secant = value.switch()?,
            "adaptive.speculation" => self.adaptive.speculation = value.switch()?,
            "classic.step_size" => self.classic.step_size = Some(value.real()?),
            "classic.difference_step" => self.classic.difference_step = value.real()?,
            "classic.dimension" => self.classic.dimension = Some(value.count()?),
            "classic.period" => self.classic.period = value.count()?,
            "classic.ridge" => self.classic.ridge = value.real()?,
            "classic.planes" => self.classic.planes = value.one_of(planes)?,
            _ => self.options = set_on(self.options.clone(), name, value)?,
        }
        Ok(())
    }

    pub fn create_trace(&self) -> Result<Option<Trace>> {
        Ok(self.trace.as_ref().map(Trace::create).transpose()?)
    }

    pub fn solver(&self, start: &[f64]) -> Result<Solver> {
        let (n, count) = (start.len(), self.known_f.len());
        check_length("known_x", &self.known_x, n * count, &format!("{count} points of {n}"))?;
        let points = self.known_x.chunks(n.max(1)).map(Vec::from);
        let options = self.options.clone().known(points.zip(self.known_f.iter().copied()));
        Ok(options.method(self.method()?).solver_for(self.variables(start)?)?)
    }

    fn method(&self) -> Result<Method> {
        let misplaced = |name| Fault::input(format!("{name}.* options need method = \"{name}\""));
        match self.is_classic {
            true if self.adaptive != Adaptive::default() => Err(misplaced("adaptive")),
            false if self.classic != Classic::default() => Err(misplaced("classic")),
            true => Ok(Method::Classic(self.classic.clone())),
            false => Ok(Method::Adaptive(self.adaptive.clone())),
        }
    }

    fn variables(&self, start: &[f64]) -> Result<Vec<Variable>> {
        let mut variables: Vec<_> = start.iter().copied().map(Variable::new).collect();
        for (variable, number) in variables.iter_mut().zip(1..) {
            variable.name = self.one_based.then(|| format!("x({number})"));
        }
        let mut fill = |name, values: &Option<Vec<f64>>, set: fn(&mut Variable, f64)| {
            let Some(values) = values else { return Ok(()) };
            check_length(name, values, start.len(), &start.len().to_string())?;
            variables.iter_mut().zip(values).for_each(|(variable, &value)| set(variable, value));
            Result::Ok(())
        };
        fill("lower", &self.lower, |variable, value| variable.lower = value)?;
        fill("upper", &self.upper, |variable, value| variable.upper = value)?;
        fill("scales", &self.scales, |variable, value| variable.scale = Some(value))?;
        fill("logarithmic", &self.logarithmic, |variable, value| {
            variable.logarithmic = Some(value != 0.0);
        })?;
        Ok(variables)
    }
}

fn set_on(options: Options, name: &str, value: Value<'_>) -> Checked<Options> {
    Ok(match name {
        "maximize" => options.maximize(value.switch()?),
        "seed" => options.seed(value.count()?),
        "tolerance" => options.tolerance(value.real()?),
        "target" => options.target(value.real()?),
        "max_evaluations" => options.max_evaluations(value.count()?),
        "max_steps" => options.max_steps(value.count()?),
        "max_time" => options.max_time(value.seconds()?),
        "max_failures_in_a_row" => options.max_failures_in_a_row(value.count()?),
        "workers" => options.workers(value.count()?),
        "width" => options.width(value.count()?),
        "stack_size" => options.stack_size(value.count()?),
        "pinned" => options.pinned(value.switch()?),
        "journal" => options.journal(value.path()?),
        "fingerprint" => options.fingerprint(name, value.text()?.to_string_lossy()),
        "trust_journal" => options.trust_journal(value.switch()?),
        "retry_failed" => options.retry_failed(value.switch()?),
        "cache_size" => options.cache_size(value.count()?),
        "keep_history" => options.keep_history(value.switch()?),
        _ => return Err("is not an option: zosah.h lists them".into()),
    })
}

fn check_length(name: &str, values: &[f64], expected: usize, variables: &str) -> Result<()> {
    let length = values.len();
    let message = || format!("{name}: the length is {length}, but there are {variables} variables");
    if length == expected { Ok(()) } else { Err(Fault::input(message())) }
}

/// Fortran's automatic arrays live on the stack, and its users raise `ulimit -s` until they fit.
fn default_stack_size() -> usize {
    const LEAST: usize = 256 << 20;
    const FOR_UNLIMITED: usize = 2 << 30;
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: it writes only `limit`.
    unsafe { libc::getrlimit(libc::RLIMIT_STACK, &mut limit) };
    match limit.rlim_cur {
        libc::RLIM_INFINITY => FOR_UNLIMITED,
        bytes => LEAST.max(bytes as usize),
    }
}

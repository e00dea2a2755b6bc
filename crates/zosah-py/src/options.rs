//! Keyword arguments as the facade's options.

use std::{collections::BTreeMap, path::PathBuf, time::Duration};

use pyo3::{
    conversion::FromPyObjectOwned,
    exceptions::{PyTypeError, PyValueError},
    prelude::*,
    types::PyDict,
};
use zosah::{Adaptive, Classic, Method, Options, Planes, Variable};

/// The interpreter overflows a stack much smaller than this.
const LEAST_STACK: usize = 1 << 20;

/// All that the keywords describe.
pub struct Setup {
    pub options: Options,
    pub variables: Vec<Variable>,
    pub trace: Option<PathBuf>,
}

impl Setup {
    pub fn new(start: Vec<f64>, keywords: &Bound<'_, PyDict>) -> PyResult<Self> {
        let variables = start.into_iter().map(Variable::new).collect();
        let mut setup = Self { options: Options::new(), variables, trace: None };
        for (name, value) in keywords {
            let argument = Argument { name: name.extract()?, value };
            match argument.name.as_str() {
                "bounds" => setup.each(&argument, |v, pair| (v.lower, v.upper) = pair)?,
                "scales" => setup.each(&argument, |v, scale| v.scale = scale)?,
                "logarithmic" => setup.each(&argument, |v, choice| v.logarithmic = choice)?,
                "names" => setup.each(&argument, |v, name| v.name = name)?,
                "trace" => setup.trace = argument.get()?,
                _ => setup.options = argument.apply(setup.options)?,
            }
        }
        Ok(setup)
    }

    /// Applies an argument that has an entry for each variable.
    fn each<'py, T: FromPyObjectOwned<'py>>(
        &mut self,
        argument: &Argument<'py>,
        set: impl Fn(&mut Variable, T),
    ) -> PyResult<()> {
        let Some(entries): Option<Vec<T>> = argument.get()? else { return Ok(()) };
        let (given, needed) = (entries.len(), self.variables.len());
        if given != needed {
            return Err(argument.wrong(&format!("has {given} entries, but x0 has {needed}")));
        }
        self.variables.iter_mut().zip(entries).for_each(|(variable, entry)| set(variable, entry));
        Ok(())
    }
}

struct Argument<'py> {
    name: String,
    value: Bound<'py, PyAny>,
}

impl<'py> Argument<'py> {
    fn apply(&self, options: Options) -> PyResult<Options> {
        match self.name.as_str() {
            "method" => Ok(options.method(self.method()?)),
            "seed" => self.set(options, Options::seed),
            "maximize" => self.set(options, Options::maximize),
            "known" => self.set(options, Options::known::<f64> as fn(_, Vec<_>) -> _),
            "tolerance" => self.set(options, Options::tolerance),
            "target" => self.set(options, Options::target),
            "max_evaluations" => self.set(options, Options::max_evaluations),
            "max_steps" => self.set(options, Options::max_steps),
            "max_time" => Ok(self.seconds()?.into_iter().fold(options, Options::max_time)),
            "max_failures_in_a_row" => self.set(options, Options::max_failures_in_a_row),
            "workers" => self.set(options, Options::workers),
            "width" => self.set(options, Options::width),
            "stack_size" if self.get::<Option<usize>>()?.is_some_and(|size| size < LEAST_STACK) => {
                Err(self.wrong(&format!("must be at least {LEAST_STACK} bytes")))
            }
            "stack_size" => self.set(options, Options::stack_size),
            "pinned" => self.set(options, Options::pinned),
            "journal" => self.set(options, |options, path: PathBuf| options.journal(path)),
            "fingerprint" => self.set(options, |options, parts: BTreeMap<String, String>| {
                parts.into_iter().fold(options, |all, (part, digest)| all.fingerprint(part, digest))
            }),
            "trust_journal" => self.set(options, Options::trust_journal),
            "retry_failed" => self.set(options, Options::retry_failed),
            "cache_size" => self.set(options, Options::cache_size),
            "history" => self.set(options, Options::keep_history),
            name => Err(PyTypeError::new_err(format!("unexpected keyword argument '{name}'"))),
        }
    }

    /// `None` leaves the default.
    fn set<T: FromPyObjectOwned<'py>>(
        &self,
        options: Options,
        set: impl Fn(Options, T) -> Options,
    ) -> PyResult<Options> {
        Ok(self.get::<Option<T>>()?.into_iter().fold(options, set))
    }

    fn get<T: FromPyObjectOwned<'py>>(&self) -> PyResult<T> {
        self.value.extract::<T>().map_err(|error| {
            let (py, error): (_, PyErr) = (self.value.py(), error.into());
            if error.is_instance_of::<PyTypeError>(py) {
                PyTypeError::new_err(format!("{}: {}", self.name, error.value(py)))
            } else {
                self.wrong(&format!("cannot be {}: {}", self.value, error.value(py)))
            }
        })
    }

    fn wrong(&self, complaint: &str) -> PyErr {
        PyValueError::new_err(format!("{} {complaint}", self.name))
    }

    fn seconds(&self) -> PyResult<Option<Duration>> {
        match self.get::<Option<f64>>()? {
            Some(seconds) if seconds.is_nan() || seconds < 0.0 => {
                Err(self.wrong(&format!("must be 0 seconds or more, not {seconds}")))
            }
            // Too long for a `Duration` is as good as no limit.
            seconds => Ok(seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())),
        }
    }

    fn field<T: FromPyObjectOwned<'py>>(&self, name: &str) -> PyResult<T> {
        Self { name: format!("method.{name}"), value: self.value.getattr(name)? }.get()
    }

    /// From a `zosah.Adaptive` or a `zosah.Classic`.
    fn method(&self) -> PyResult<Method> {
        if self.value.hasattr("secant")? {
            return Ok(Method::Adaptive(Adaptive {
                planes: self.field("planes")?,
                secant: self.field("secant")?,
                speculation: self.field("speculation")?,
            }));
        }
        let usual = Classic::default();
        let or = |name, usual: f64| self.field::<Option<f64>>(name).map(|set| set.unwrap_or(usual));
        Ok(Method::Classic(Classic {
            step_size: self.field("step_size")?,
            difference_step: or("difference_step", usual.difference_step)?,
            dimension: self.field("dimension")?,
            period: self.field::<Option<_>>("period")?.unwrap_or(usual.period),
            ridge: or("ridge", usual.ridge)?,
            planes: match self.field::<String>("planes")?.as_str() {
                "coordinate" => Planes::Coordinate,
                "orthonormal" => Planes::Orthonormal,
                _ => return Err(self.wrong("takes planes 'coordinate' or 'orthonormal'")),
            },
        }))
    }
}

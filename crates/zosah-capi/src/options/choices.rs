//! The options of a run, with the two that only this interface has.

use std::{
    ffi::{CStr, OsStr},
    mem::take,
    os::unix::ffi::OsStrExt,
    path::PathBuf,
};

use zosah::{Case, Field, Options, Solver, Trace, Value, Variable};

use crate::status::{Fault, Result};

#[derive(Clone)]
pub(crate) struct Choices {
    options: Options,
    one_based: bool,
    trace: Option<PathBuf>,
    pub predictions: usize,
    cases: Vec<Case>,
    /// The `m` of each case.
    pub counts: Vec<usize>,
    prior_sigma: Value,
    /// The fields that have sigmas of their own.
    pub(super) sized_fields: Vec<Field>,
}

impl Default for Choices {
    fn default() -> Self {
        // A legacy code keeps global state, so more than one worker must be asked for.
        let options = Options::new().default_workers(1).stack_size(default_stack_size());
        Self {
            options,
            one_based: false,
            trace: None,
            predictions: 0,
            cases: Vec::new(),
            counts: Vec::new(),
            prior_sigma: Value::Unset,
            sized_fields: Vec::new(),
        }
    }
}

impl Choices {
    pub(super) fn set(&mut self, name: &str, value: Value) -> Result<()> {
        let must_be = |what, value| Fault::input(format!("{name} must be {what}, not {value}"));
        match (name, value) {
            ("one_based", Value::Integer(on @ (0 | 1))) => self.one_based = on == 1,
            ("one_based", value) => return Err(must_be("the integer 0 or 1", value)),
            ("trace", Value::Text(path)) if !path.is_empty() => self.trace = Some(path.into()),
            ("trace", value) => return Err(must_be("a path", value)),
            ("noise_groups", Value::Reals(labels)) => self.options.set(name, texts(&labels)?)?,
            ("prior_sigma", sigma) => {
                self.options.set(name, sigma.clone())?;
                self.prior_sigma = sigma;
            }
            ("predictions", Value::Integer(count)) => {
                self.options.set(name, Value::Integer(count))?;
                self.predictions = count as usize;
            }
            (_, value) => self.options.set(name, value)?,
        }
        Ok(())
    }

    pub(super) fn set_catalogue(&mut self, index: usize, values: &[f64]) {
        self.options = take(&mut self.options).catalogue(index, values);
    }

    pub(super) fn add_case(&mut self, case: Case, m: usize) {
        self.cases.push(case);
        self.counts.push(m);
    }

    pub(super) fn add_field(&mut self, field: Field) {
        self.options = take(&mut self.options).field(field);
    }

    pub fn for_fit(self, is_fit: bool) -> Self {
        Self { options: self.options.residuals(is_fit), ..self }
    }

    pub fn create_trace(&self) -> Result<Option<Trace>> {
        Ok(self.trace.as_ref().map(Trace::create).transpose()?)
    }

    pub fn solver(&self, start: &[f64]) -> Result<Solver> {
        let mut variables: Vec<_> = start.iter().copied().map(Variable::new).collect();
        for (variable, number) in variables.iter_mut().zip(1..) {
            variable.name = self.one_based.then(|| format!("x({number})"));
        }
        let mut options = self.options.clone().cases(self.cases.clone());
        options.set("prior_sigma", self.sigmas(start.len()))?;
        let options = if self.one_based { options.count_from_one() } else { options };
        Ok(options.solver_for(variables)?)
    }

    /// prior_sigma for `n` variables, with the fields' own where it has none.
    fn sigmas(&self, n: usize) -> Value {
        let mut sigmas = match &self.prior_sigma {
            Value::Reals(sigmas) => sigmas.clone(),
            &Value::Real(sigma) => vec![sigma; n],
            Value::Unset if !self.sized_fields.is_empty() => vec![f64::INFINITY; n],
            other => return other.clone(),
        };
        let fields = self.sized_fields.iter();
        for (&index, &own) in fields.flat_map(|field| field.variables().iter().zip(field.sigmas()))
        {
            // Fortran writes none as `huge`.
            if let Some(sigma) = sigmas.get_mut(index).filter(|sigma| **sigma >= f64::MAX) {
                *sigma = own;
            }
        }
        sigmas.into()
    }
}

/// A label is a whole number here. A negative one stands for none.
fn texts(labels: &[f64]) -> Result<Value> {
    let text = |&label: &f64| match label {
        ..0.0 => Ok(Value::Unset),
        _ if label == f64::from(label as u32) => Ok(Value::Text((label as u32).to_string().into())),
        _ => Err(Fault::input(format!("noise_groups must hold whole numbers, not {label}"))),
    };
    labels.iter().map(text).collect::<Result<_>>().map(Value::List)
}

pub(super) fn text(text: &CStr) -> Value {
    Value::Text(OsStr::from_bytes(text.to_bytes()).into())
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

//! Every option by name. Python and C have no list of their own, so a row here serves them all.

use std::mem::take;

use super::{
    Options,
    value::{Checked, Given, OptionError, Value},
};
use crate::{Error, LossKind, Planes, Reduce};

type Setter = fn(&mut Options, Given<'_>) -> Checked<()>;

/// Each row is a name, and what a value `v` does to the options `o`.
macro_rules! table {
    (|$o:ident, $v:ident| $($name:literal => $effect:expr,)*) => {
        &[$(($name, |$o, $v| {
            $effect;
            Ok(())
        })),*]
    };
}

const METHODS: &[(&str, bool)] = &[("adaptive", false), ("classic", true)];
const PLANES: &[(&str, Planes)] =
    &[("coordinate", Planes::Coordinate), ("orthonormal", Planes::Orthonormal)];

const TABLE: &[(&str, Setter)] = table! { |o, v|
    "lower" => o.variables.lower = Some(v.each_or_all(|v| v.real())?),
    "upper" => o.variables.upper = Some(v.each_or_all(|v| v.real())?),
    "scales" => o.variables.scales = Some(v.each_or_all(|v| v.real())?),
    "logarithmic" => o.variables.logarithmic = Some(v.each_or_all(|v| v.switch())?),
    "scatter" => o.variables.scatter = Some(v.each_or_all(|v| v.scatter())?),
    "names" => o.variables.names = Some(v.each(|v| v.text())?),
    "integers" => o.variables.integers = Some(v.each_or_all(|v| v.switch())?),
    "catalogues" => o.variables.catalogues = Some(v.each(|v| v.reals())?),
    "maximize" => o.goal.maximize = v.switch()?,
    "known_x" => o.known_arrays.x = v.reals()?,
    "known_f" => o.known_arrays.f = v.reals()?,
    "known_residuals" => o.known_arrays.residuals = v.reals()?,
    "known_constraints" => o.known_arrays.constraints = v.reals()?,
    "known_predictions" => o.known_arrays.predictions = v.reals()?,

    "lower_limits" => o.ends.lower = Some(v.each_or_all(|v| v.real())?),
    "upper_limits" => o.ends.upper = Some(v.each_or_all(|v| v.real())?),
    "margin" => o.goal = take(&mut o.goal).margin(v.real()?),
    "reduce" => {
        let reduce = v.one_of(&Reduce::ALL.map(|kind| (kind.name(), kind)))?;
        o.goal = take(&mut o.goal).reduce(reduce)
    },

    "residuals" => o.set_residuals(v.switch()?),
    "loss" => o.goal.fitting.loss.kind = v.one_of(&LossKind::ALL.map(|kind| (kind.name(), kind)))?,
    "loss_scale" => o.goal.fitting.loss.scale = v.real()?,
    "absolute_errors" => o.goal.fitting.absolute_errors = v.switch()?,
    "prior_mean" => o.priors.means = Some(v.each_or_all(|v| v.real())?),
    "prior_sigma" => o.priors.sigmas = Some(v.each_or_all(|v| v.real())?),
    "prior_logarithmic" => o.priors.logarithmic = Some(v.each_or_all(|v| v.switch())?),
    "noise_groups" => o.noise_labels = v.words()?,
    "predictions" => o.predictions = Some(v.count()?),
    "samples" => o.samples = Some(v.count()?),
    "intervals" => o.intervals = Some(v.real()?),

    "starts" => o.starts = Some(v.limit()?),
    "seed" => o.settings.seed = v.count()?,
    "method" => o.methods.is_classic = v.one_of(METHODS)?,
    "adaptive.planes" => o.methods.adaptive.planes = v.switch()?,
    "adaptive.secant" => o.methods.adaptive.secant = v.switch()?,
    "adaptive.speculation" => o.methods.adaptive.speculation = v.switch()?,
    "classic.step_size" => o.methods.classic.step_size = Some(v.real()?),
    "classic.difference_step" => o.methods.classic.difference_step = v.real()?,
    "classic.dimension" => o.methods.classic.dimension = Some(v.count()?),
    "classic.period" => o.methods.classic.period = v.count()?,
    "classic.ridge" => o.methods.classic.ridge = v.real()?,
    "classic.planes" => o.methods.classic.planes = v.one_of(PLANES)?,

    "tolerance" => o.settings.tolerance = v.real()?,
    "good_to" => o.settings.good_to = Some(v.good_to()?),
    "target" => o.target = Some(v.real()?),
    "max_evaluations" => o.max_evaluations = Some(v.limit()?),
    "max_steps" => o.max_steps = Some(v.limit()?),
    "max_time" => o.max_time = v.seconds()?,
    "max_failures_in_a_row" => o.max_failures_in_a_row = Some(v.limit()?),

    "workers" => o.workers = Some(v.count()?),
    "width" => o.width = Some(v.count()?),
    "eager" => o.eager = v.switch()?,
    "stack_size" => o.stack_size = Some(v.count()?),
    "pinned" => o.pinned = v.switch()?,

    "journal" => o.journal = Some(v.path()?),
    "fingerprint" => o.fingerprint.extend(v.texts()?),
    "trust_journal" => o.trust_journal = v.switch()?,
    "retry_failed" => o.retry_failed = v.switch()?,
    "cache_size" => o.cache_size = Some(v.count()?),
    "cache_bytes" => o.cache_bytes = Some(v.count()?),
    "keep_history" => o.keep_history = v.switch()?,
    "keep_outputs" => o.keep_outputs = v.switch()?,
};

/// # Options by name
impl Options {
    /// Sets an option by its name, as a binding or a configuration file has it.
    ///
    /// ```
    /// let mut options = zosah::Options::new();
    /// options.set("upper", vec![2.0, 5.0])?;
    /// options.set("max_evaluations", 1e3)?;
    /// let report = options.minimize(|x| (x[0] - 3.0).powi(2) + x[1] * x[1], &[1.0, 1.0])?;
    /// assert_eq!(report.x[0], 2.0);
    /// # Ok::<(), zosah::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// An [`OptionError`] for an unknown name or a wrong value, which changes nothing. Whether
    /// the options fit together is checked when a run begins.
    pub fn set(&mut self, name: &str, value: impl Into<Value>) -> Result<(), Error> {
        let row = TABLE.iter().find(|(known, _)| *known == name);
        let &(name, set) = row.ok_or_else(|| Error::input(OptionError::Unknown(name.into())))?;
        match &value.into() {
            Value::Unset => Ok(()),
            value => set(self, Given { name, value }).map_err(Error::input),
        }
    }

    /// The names that [`set`](Self::set) takes.
    pub fn names() -> impl Iterator<Item = &'static str> {
        TABLE.iter().map(|&(name, _)| name)
    }
}

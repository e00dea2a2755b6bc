//! Outputs that are worked out and not simulated: from other outputs, or from the variables alone.

use std::{fmt, sync::Arc};

use super::scoring::check_finite;
use crate::{Case, Failure, Goal, InvalidInput, Limit, Output, Outputs};

type Formula = Arc<dyn Fn(&[f64]) -> f64 + Send + Sync>;
type Derivation = Arc<dyn Fn(&[f64], usize, &Outputs) -> Result<Output, Failure> + Send + Sync>;

#[derive(Clone, Default)]
pub struct Formulas {
    derived: Vec<(String, Derivation)>,
    pub known: Vec<KnownLimit>,
}

/// A limit on the variables alone.
#[derive(Clone)]
pub struct KnownLimit {
    pub name: String,
    pub lower: f64,
    pub upper: f64,
    pub value: Formula,
}

impl KnownLimit {
    pub fn holds_at(&self, x: &[f64]) -> bool {
        let value = (self.value)(x);
        value.is_finite() && (self.lower..=self.upper).contains(&value)
    }
}

impl Formulas {
    pub fn is_empty(&self) -> bool {
        self.derived.is_empty() && self.known.is_empty()
    }

    pub fn is_known(&self, output: &str) -> bool {
        self.known.iter().any(|limit| limit.name == output)
    }

    pub(super) fn check(&self) -> Result<(), InvalidInput> {
        self.known.iter().find(|limit| limit.lower == limit.upper).map_or(Ok(()), |limit| {
            Err(InvalidInput(format!(
                "{}: a limit on parameters alone must leave some room, for no point beyond it is \
                 simulated. Work out one of the parameters from the others instead",
                limit.name
            )))
        })
    }
}

impl fmt::Debug for Formulas {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let derived = self.derived.iter().map(|(name, _)| name);
        f.debug_list().entries(derived).entries(self.known.iter().map(|limit| &limit.name)).finish()
    }
}

/// # Formulas
///
/// What they give is not journalled, so they may change on a resume.
impl Goal {
    /// Adds an output, which `formula` works out from all variables, the index of the case (or 0)
    /// and that case's outputs so far. It must use no variable that the case does not see.
    pub fn derive(
        mut self,
        name: impl Into<String>,
        formula: impl Fn(&[f64], usize, &Outputs) -> Result<Output, Failure> + Send + Sync + 'static,
    ) -> Self {
        self.formulas.derived.push((name.into(), Arc::new(formula)));
        self
    }

    /// Keeps a function of the variables alone within [lower, upper]. The search slides along this
    /// limit, and no point beyond it is simulated. A start beyond it is moved onto it.
    pub fn limit_parameters(
        mut self,
        name: impl Into<String>,
        lower: f64,
        upper: f64,
        value: impl Fn(&[f64]) -> f64 + Send + Sync + 'static,
    ) -> Self {
        let name = name.into();
        self.limits.push(Limit::new(name.clone(), &[lower], &[upper], false));
        self.formulas.known.push(KnownLimit { name, lower, upper, value: Arc::new(value) });
        self
    }

    /// Whether `x` meets every limit on parameters alone.
    pub fn allows(&self, x: &[f64]) -> bool {
        self.broken_by(x).is_none()
    }

    /// The name of a limit on parameters alone that `x` breaks.
    pub fn broken_by(&self, x: &[f64]) -> Option<&str> {
        self.formulas.known.iter().find(|limit| !limit.holds_at(x)).map(|limit| &*limit.name)
    }

    /// Whether there are limits on parameters alone.
    pub fn limits_parameters(&self) -> bool {
        !self.formulas.known.is_empty()
    }

    pub(crate) fn known_limits(&self) -> &[KnownLimit] {
        &self.formulas.known
    }

    /// Whether any output is worked out by a formula.
    pub fn has_formulas(&self) -> bool {
        !self.formulas.is_empty()
    }

    /// Whether a formula gives the `output` with this name.
    pub fn works_out(&self, output: &str) -> bool {
        self.formulas.is_known(output)
            || self.formulas.derived.iter().any(|(name, _)| name == output)
    }

    /// Whether an output of the joined cases with this `label` is a derived one.
    pub(super) fn derives(&self, label: &str) -> bool {
        self.formulas.derived.iter().any(|(name, _)| match label.strip_prefix(name) {
            Some(rest) if !self.cases().is_empty() => rest.starts_with('[') && rest.ends_with(']'),
            rest => rest == Some(""),
        })
    }

    /// Adds what the formulas give at `x` to the `outputs` that were simulated there.
    ///
    /// # Errors
    ///
    /// If a formula fails, or gives a number that is not finite. The outputs then stay as they are.
    pub fn complete(&self, x: &[f64], outputs: &mut Outputs) -> Result<(), Failure> {
        if self.formulas.is_empty() {
            return Ok(());
        }
        let mut each = self.each_case(outputs, |case, own| {
            let mut own = self.simulated(own);
            // A case that was not simulated has nothing to derive from.
            let derived = if own.is_empty() { &[] } else { self.formulas.derived.as_slice() };
            for (name, formula) in derived {
                let output = formula(x, case, &own)?;
                check_finite(output.numbers().unwrap_or_default(), &format_args!("`{name}`"))?;
                own.push((name.clone(), output));
            }
            Ok(own)
        })?;
        *outputs =
            if self.cases().is_empty() { each.remove(0) } else { Case::join(self.cases(), each) };
        let known = self.formulas.known.iter().filter(|limit| !self.derives(&limit.name));
        outputs.extend(known.map(|limit| (limit.name.clone(), (limit.value)(x).into())));
        Ok(())
    }

    /// The outputs of one case, less those that formulas have added.
    pub fn simulated(&self, outputs: &Outputs) -> Outputs {
        outputs.iter().filter(|(name, _)| !self.works_out(name)).cloned().collect()
    }
}

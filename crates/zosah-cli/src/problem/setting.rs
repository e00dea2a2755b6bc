//! What one simulation is given: a value for each parameter, and the cells of its case.

use std::path::{Path, PathBuf};

use zosah::{Failure, Variable};

use super::{Files, Problem};
use crate::{
    scoring::{At, Origin},
    text::{spelling::Spelling, template::Placeholder},
};

/// A parameter as the simulator sees it, be it searched or worked out.
#[derive(Debug)]
pub struct Written {
    pub variable: Variable,
    pub spelling: Spelling,
}

pub struct Setting<'a> {
    pub problem: &'a Problem,
    /// 0 if there are no cases.
    pub case: usize,
    /// One for each of [`Problem::written`].
    pub values: Vec<f64>,
}

impl Problem {
    /// It fails if the formula of a parameter gives no number.
    pub fn setting(&self, at: At, case: usize) -> Result<Setting<'_>, Failure> {
        let mut values = self.scope.values(at, case, &[]);
        let values = (0..self.written.len()).map(|slot| values.number(slot));
        Ok(Setting { problem: self, case, values: values.collect::<Result<_, _>>()? })
    }

    /// The name and the value of each parameter that has a formula, in each case that it differs by.
    pub fn tied(&self, x: &[f64]) -> Vec<(String, f64)> {
        let mut all = Vec::new();
        for (at, slot) in self.scope.slots[..self.written.len()].iter().enumerate() {
            if let Origin::Worked(_) = slot.origin {
                let value = |case| {
                    self.scope.values(At::Point(x), case, &[]).number(at).unwrap_or(f64::NAN)
                };
                let labels = self.scope.labels(at).into_iter().enumerate();
                all.extend(labels.map(|(case, label)| (label, value(case))));
            }
        }
        all
    }
}

impl Written {
    pub fn name(&self) -> &str {
        self.variable.name.as_deref().unwrap_or_default()
    }

    pub fn is_fixed(&self) -> bool {
        self.variable.lower == self.variable.upper
    }

    /// The value, if a driver gets it as an integer. A fixed parameter may stand in for one.
    pub fn driver_integer(&self, value: f64) -> Option<i64> {
        let stands_in = self.is_fixed() && self.variable.discrete.is_none();
        if stands_in { Spelling::Integer } else { self.spelling }.integer(value)
    }
}

impl<'a> Setting<'a> {
    pub fn files(&self) -> &'a Files {
        self.problem.files.of(self.case)
    }

    pub fn parameters(&self) -> impl Iterator<Item = (&'a Written, f64)> {
        self.problem.written.iter().zip(self.values.iter().copied())
    }

    /// What stands for a placeholder. A field of fixed width is aligned to the right.
    pub fn text(&self, Placeholder { slot, width }: Placeholder) -> String {
        if let Some((pest, width)) = self.problem.pest().zip(width) {
            return pest.text(slot, self.values[slot], width);
        }
        let text = match (self.problem.written.get(slot), width) {
            (Some(own), Some(width)) => own.spelling.in_field(self.values[slot], width),
            (Some(own), None) => own.spelling.exact(self.values[slot]),
            (None, _) => self.problem.scope.cases.rows[self.case][slot - self.values.len()].clone(),
        };
        format!("{text:>0$}", width.unwrap_or(0))
    }

    /// The name that a file of outputs has in this case.
    pub fn path(&self, path: &Path) -> PathBuf {
        let cases = &self.problem.scope.cases;
        if cases.is_empty() {
            path.into()
        } else {
            cases.fill(&path.to_string_lossy(), self.case).into()
        }
    }
}

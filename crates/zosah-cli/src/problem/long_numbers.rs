//! Numbers that are too long for some simulators, though the start is short.

use zosah::Variable;

use super::{Problem, discrete::catalogue_of};
use crate::text::{counted, number, template::Template};

/// The most characters of a number that CalculiX reads.
const LONGEST: usize = 20;

impl Problem {
    /// Whether the simulator is given a number of more than 20 characters at `x`.
    pub fn has_long_number(&self, x: &[f64]) -> bool {
        self.unbounded_fields().any(|index| is_long(x[index]))
    }

    /// What to write for the parameters that a run may give so many characters, if there are any.
    pub fn advice_on_long_numbers(&self) -> Option<String> {
        let mut indices: Vec<_> = self.unbounded_fields().collect();
        indices.sort_unstable();
        indices.dedup();
        indices.retain(|&index| may_be_long(&self.variables[index]));
        let name = self.names().nth(*indices.first()?)?;
        let others = match indices.len() - 1 {
            0 => String::new(),
            count => format!(", and likewise for {}", counted(count, "more parameter")),
        };
        Some(format!(
            "a run writes numbers of up to 24 characters. If the simulator reads at most {LONGEST}, \
             as CalculiX does, write `{{{{{name}:{LONGEST}}}}}` for `{{{{{name}}}}}`{others}"
        ))
    }

    /// The parameter of each placeholder that has no width.
    fn unbounded_fields(&self) -> impl Iterator<Item = usize> {
        let files = self.files.templates.iter().map(|file| &file.template);
        let placeholders = files.chain(self.command.templates()).flat_map(Template::placeholders);
        placeholders.filter(|place| place.width.is_none()).map(|place| place.parameter)
    }
}

fn is_long(value: f64) -> bool {
    number::exact(value).len() > LONGEST
}

fn may_be_long(variable: &Variable) -> bool {
    let &Variable { start, lower, upper, .. } = variable;
    match catalogue_of(variable) {
        Some(values) => values.iter().copied().any(is_long),
        None if variable.discrete.is_some() || variable.rounding.is_some() || lower == upper => {
            false
        }
        // Seventeen digits fit after `0.0` and after `-0.`, but not before an exponent.
        None => (lower < 0.01 && upper > -0.1) || start.abs() > 1e14,
    }
}

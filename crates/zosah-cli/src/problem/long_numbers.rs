//! Numbers that are too long for some simulators, though the start is short.

use std::collections::BTreeSet;

use zosah::Variable;

use super::{Problem, discrete::catalogue_of};
use crate::scoring::At;
use crate::text::{counted, number, template::Template};

/// The most characters of a number that CalculiX reads.
const LONGEST: usize = 20;

impl Problem {
    /// Whether the simulator is given a number of more than 20 characters at `x`, in any case.
    pub fn has_long_number(&self, x: &[f64]) -> bool {
        let fields = self.unbounded_fields();
        let mut settings =
            (0..self.scope.cases.count()).flat_map(|case| self.setting(At::Point(x), case));
        settings.any(|setting| fields.iter().any(|&slot| is_long(setting.values[slot])))
    }

    /// What to write for the parameters that a run may give so many characters, if there are any.
    pub fn advice_on_long_numbers(&self) -> Option<String> {
        let mut indices = self.unbounded_fields();
        indices.retain(|&slot| may_be_long(&self.written[slot].variable));
        let name = self.written[*indices.first()?].name();
        let others = match indices.len() - 1 {
            0 => String::new(),
            count => format!(", and likewise for {}", counted(count, "more parameter")),
        };
        Some(format!(
            "a run writes numbers of up to 24 characters. If the simulator reads at most {LONGEST}, \
             as CalculiX does, write `{{{{{name}:{LONGEST}}}}}` for `{{{{{name}}}}}`{others}"
        ))
    }

    /// The parameter of each placeholder that has no width. With one, the numbers of an array would touch.
    fn unbounded_fields(&self) -> BTreeSet<usize> {
        let templates = self.files.templates().chain(self.command.templates());
        let templates = templates.filter(|template| template.layouts().is_empty());
        let fields =
            templates.flat_map(Template::placeholders).filter(|place| place.width.is_none());
        fields.map(|place| place.slot).filter(|&slot| slot < self.written.len()).collect()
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

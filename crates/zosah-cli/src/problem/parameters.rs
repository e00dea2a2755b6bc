//! The `[parameters]` table.

use std::path::Path;

use anyhow::Result;
use zosah::{Rounding, Variable};

use super::{discrete, document::Entry, prior};
use crate::scoring::Prior;
use crate::text::{
    counted, field,
    spelling::Spelling,
    template::{Names, Placeholder},
};

/// Each parameter, with its place in the file.
pub struct Parameters<'a>(Vec<Parameter<'a>>);

struct Parameter<'a> {
    entry: Entry<'a>,
    variable: Variable,
    spelling: Spelling,
    prior: Option<Prior>,
}

impl<'a> Parameters<'a> {
    pub fn read(table: Entry<'a>, folder: &Path) -> Result<Self> {
        let read = |entry| parameter(entry, folder);
        let parameters: Vec<_> = table.entries()?.map(read).collect::<Result<_>>()?;
        if parameters.is_empty() {
            return Err(table.mistake("there is no parameter: add one, as in `a = { start = 1 }`"));
        }
        Ok(Self(parameters))
    }

    /// Each prior, with its parameter's entry and place.
    pub fn priors(&self) -> impl Iterator<Item = (Entry<'a>, (usize, Prior))> {
        self.0.iter().enumerate().filter_map(|(at, own)| Some((own.entry, (at, own.prior?))))
    }

    pub fn entries(&self) -> impl Iterator<Item = Entry<'a>> {
        self.0.iter().map(|parameter| parameter.entry)
    }

    pub fn names(&self) -> Names<'a> {
        Names::new(self.entries().map(|entry| entry.key).zip(self.spellings()))
    }

    pub fn spellings(&self) -> Vec<Spelling> {
        self.0.iter().map(|parameter| parameter.spelling).collect()
    }

    /// With no placeholder and no template, all the values go to standard input.
    pub fn check_all_used(&self, placeholders: &[Placeholder], has_templates: bool) -> Result<()> {
        let mut used = vec![placeholders.is_empty() && !has_templates; self.0.len()];
        for placeholder in placeholders {
            used[placeholder.parameter] = true;
        }
        let Some((entry, _)) = self.entries().zip(used).find(|(_, used)| !used) else {
            return Ok(());
        };
        Err(entry.mistake(format_args!(
            "`{0}` is used nowhere: put `{{{{{0}}}}}` in a template or in the command, or remove it",
            entry.key
        )))
    }

    /// The variables, each held to the values that its narrowest field can show.
    pub fn into_variables(mut self, placeholders: &[Placeholder]) -> Result<Vec<Variable>> {
        let mut narrowest = vec![usize::MAX; self.0.len()];
        for &Placeholder { parameter, width, .. } in placeholders {
            narrowest[parameter] = narrowest[parameter].min(width.unwrap_or(usize::MAX));
        }
        for (Parameter { entry, variable, spelling, .. }, width) in self.0.iter_mut().zip(narrowest)
        {
            let narrowed = match variable.discrete {
                _ if width == usize::MAX => Ok(()),
                Some(_) => narrow_discrete(variable, *spelling, width),
                None => narrow(variable, width)
                    .ok_or("give a start that it can hold within the bounds".to_owned()),
            };
            narrowed.map_err(|advice| {
                let (name, characters) = (entry.key, counted(width, "character"));
                entry.mistake(format_args!(
                    "a field of {characters} is too narrow for `{name}`: widen it, or {advice}"
                ))
            })?;
        }
        Ok(self.0.into_iter().map(|parameter| parameter.variable).collect())
    }
}

/// An allowed value is never rounded. An integer's open side ends where its field does.
fn narrow_discrete(
    variable: &mut Variable,
    spelling: Spelling,
    width: usize,
) -> Result<(), String> {
    let is_cut = |value: &f64| {
        let text = spelling.in_field(*value, width);
        text.len() > width || text.parse() != Ok(*value)
    };
    let cut = match discrete::catalogue_of(variable) {
        Some(values) => values.iter().copied().find(is_cut),
        None => {
            let given = [variable.start, variable.lower.ceil(), variable.upper.floor()];
            // No search gets as far as a wider field's end.
            if width <= 12 {
                let largest = |digits: usize| 10_f64.powi(digits as i32) - 1.0;
                variable.lower = variable.lower.max(0.0 - largest(width - 1));
                variable.upper = variable.upper.min(largest(width));
            }
            given.into_iter().filter(|value| value.is_finite()).find(is_cut)
        }
    };
    cut.map_or(Ok(()), |value| {
        Err(format!("rule out {}, which it cannot hold", spelling.exact(value)))
    })
}

fn narrow(variable: &mut Variable, width: usize) -> Option<()> {
    let start = field::round(variable.start, width);
    let is_near = (start - variable.start).abs() <= 0.5 * variable.start.abs();
    if variable.lower == variable.upper {
        (variable.lower, variable.upper) = (start, start);
    }
    // A start that rounds across a bound is the solver's to move inside.
    variable.start = start.clamp(variable.lower, variable.upper);
    variable.rounding = Some(Rounding::new(move |value| field::round(value, width)));
    is_near.then_some(())
}

fn parameter<'a>(entry: Entry<'a>, folder: &Path) -> Result<Parameter<'a>> {
    let name = entry.key;
    let is_unfit = |c: char| c.is_control() || "{}:\u{fffd}".contains(c);
    if name.is_empty() || name.trim() != name || name.contains(is_unfit) {
        return Err(entry.mistake(format_args!(
            "{name:?} cannot be a name: use UTF-8 text without braces, colons or outer spaces"
        )));
    }
    if !entry.is_table() && super::KEYS.contains(&name) {
        return Err(entry.mistake(format_args!("`{name}` belongs above the first [table]")));
    }
    if !entry.is_table() {
        return Err(entry.mistake(format_args!(
            "write `{name} = {{ start = 1, lower = 0, upper = 10 }}`; the bounds are optional"
        )));
    }
    let keys = [
        "start", "lower", "upper", "scale", "log", "fixed", "integer", "values", "column", "prior",
    ];
    let table = entry.table(&keys)?;
    let start = table.require("start", "start = 1")?;
    let mut variable = Variable::new(start.number()?);
    let (discrete, spelling) = discrete::read(&table, start, folder)?;
    variable.discrete = discrete;
    variable.name = Some(name.to_owned());
    variable.lower = table.number("lower")?.unwrap_or(f64::NEG_INFINITY);
    variable.upper = table.number("upper")?.unwrap_or(f64::INFINITY);
    variable.scale = table.number("scale")?;
    variable.logarithmic = table.flag("log")?;
    if let Some(fault) = fault(&variable) {
        return Err(entry.mistake(format_args!("`{name}`: {fault}")));
    }
    if table.flag("fixed")? == Some(true) {
        (variable.lower, variable.upper) = (variable.start, variable.start);
    }
    let prior = table.get("prior").map(|entry| prior::read(entry, &variable)).transpose()?;
    Ok(Parameter { entry, variable, spelling, prior })
}

/// The solver refuses these too, but cannot give the line.
fn fault(variable: &Variable) -> Option<String> {
    let Variable { start, lower, upper, .. } = *variable;
    if !start.is_finite() {
        Some("`start` must be finite".to_owned())
    } else if lower > upper {
        Some(format!("`lower` ({lower:?}) is above `upper` ({upper:?}): swap them"))
    } else if !(lower..=upper).contains(&start) {
        Some(format!("`start` ({start:?}) must lie between {lower:?} and {upper:?}"))
    } else if variable.scale.is_some_and(|scale| !(scale > 0.0 && scale.is_finite())) {
        Some("`scale` must be above zero: it is the size of a change that matters".to_owned())
    } else if variable.logarithmic == Some(true) && start <= 0.0 {
        Some("`log = true` needs a start above zero".to_owned())
    } else {
        discrete::objection(variable, start).map(|why| format!("`start` ({start:?}) {why}"))
    }
}

//! The `[parameters]` table, and after those the cells of the fields.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    ops::Range,
    path::Path,
};

use anyhow::Result;
use zosah::{Discrete, Rounding, Variable};

use super::{
    Written,
    cases::Sheet,
    discrete,
    document::{Entry, Table},
    fields::{self, Declared},
    formulas::{self, Binder},
    prior, scatter,
};
use crate::{
    scoring::{Origin, Prior, Scope},
    text::{
        counted, field,
        spelling::Spelling,
        template::{Names, Placeholder},
    },
};

const KEYS: &[&str] = &[
    "start",
    "lower",
    "upper",
    "scale",
    "log",
    "fixed",
    "integer",
    "values",
    "column",
    "prior",
    "formula",
    "each_case",
    "scatter",
];

/// Each parameter, with its place in the file.
pub struct Parameters<'a> {
    all: Vec<Parameter<'a>>,
    pub fields: Vec<Declared<'a>>,
}

struct Parameter<'a> {
    /// Its own, or that of its field.
    entry: Entry<'a>,
    variable: Variable,
    spelling: Spelling,
    prior: Option<Prior>,
    origin: Origin,
    /// Its places among the solver's variables: none, one, or one for each case.
    places: Range<usize>,
}

impl<'a> Parameters<'a> {
    /// The parameters, and then the columns of the cases, become the first slots of the `binder`.
    pub fn read(top: &Table<'a>, folder: &Path, binder: &mut Binder<'a>) -> Result<Self> {
        let table =
            top.get("fields").map_or_else(|| top.require("parameters", "[parameters]"), Ok)?;
        let entries = |key| top.get(key).map(Entry::entries).transpose();
        let cases = binder.scope.cases.clone();
        let (mut all, mut declared, mut seen, mut count) = (Vec::new(), Vec::new(), 0, 0);
        // It gives the next slot, and the next place among the variables.
        let mut add = |mut parameter: Parameter<'a>| {
            if let Origin::Searched { own, first, for_each_case } = &mut parameter.origin {
                (*own, *first) = (seen, count);
                (seen, count) = (seen + 1, count + if *for_each_case { cases.count() } else { 1 });
                parameter.places = *first..count;
            }
            binder.add(parameter.name(), parameter.origin.clone(), Some(parameter.entry));
            all.push(parameter);
            (all.len(), count)
        };
        let (mut next, mut arrays) = ((0, 0), Vec::new());
        for entry in entries("parameters")?.into_iter().flatten() {
            next = add(parameter(entry, folder, !cases.is_empty())?);
        }
        for entry in entries("fields")?.into_iter().flatten() {
            let (field, cells) = fields::read(entry, next, folder)?;
            cells.into_iter().for_each(|cell| next = add(Parameter::of_field(entry, cell)));
            declared.push(field);
            arrays.push((entry.key, entry));
        }
        check_distinct(
            all.iter().map(|own| (own.name(), own.entry)).chain(arrays),
            &cases.columns,
        )?;
        if count == 0 {
            return Err(table
                .mistake("there is no parameter to search: add one, as in `a = { start = 1 }`"));
        }
        for (at, column) in cases.columns.iter().enumerate() {
            binder.add(column, Origin::Column(at), None);
        }
        binder.bind(if cases.is_empty() {
            "parameter"
        } else {
            "parameter and no column of the cases"
        })?;
        Ok(Self { all, fields: declared })
    }

    /// Each prior, with its parameter's entry and the place of its variable.
    pub fn priors(&self) -> impl Iterator<Item = (Entry<'a>, (usize, Prior))> {
        let all = self.all.iter().flat_map(|own| own.places.clone().map(move |at| (own, at)));
        all.filter_map(|(own, at)| Some((own.entry, (at, own.prior?))))
    }

    pub fn entries(&self) -> impl Iterator<Item = Entry<'a>> {
        self.all.iter().map(|parameter| parameter.entry)
    }

    /// What placeholders may name.
    pub fn names<'b>(&'b self, sheet: &'b Sheet) -> Names<'b> {
        Names::new(self.all.iter().map(|own| (own.name(), own.spelling)))
            .with_columns(&sheet.cases.columns)
            .with_arrays(self.fields.iter().map(|own| own.array.clone()))
    }

    /// Whether any of these is that of a parameter.
    pub fn are_among(&self, placeholders: &[Placeholder]) -> bool {
        placeholders.iter().any(|placeholder| placeholder.slot < self.all.len())
    }

    /// Refuses a parameter that is not among the `used` slots.
    pub fn check_all_used(&self, used: &BTreeSet<usize>) -> Result<()> {
        let Some((at, entry)) = self.entries().enumerate().find(|(at, _)| !used.contains(at))
        else {
            return Ok(());
        };
        let is_whole = |own: &&Declared| own.array.slots.clone().all(|at| !used.contains(&at));
        let field = self.fields.iter().find(|own| own.array.slots.start == at).filter(is_whole);
        let (name, or) =
            field.map_or((self.all[at].name(), ""), |_| (entry.key, ", give it a `file`"));
        Err(entry.mistake(format_args!(
            "`{name}` is used nowhere: put `{{{{{name}}}}}` in a template or in the command{or}, or remove it"
        )))
    }

    /// Holds each variable to the values that its narrowest field can show.
    pub fn fit_into(&mut self, placeholders: &[Placeholder], sheet: &Sheet) -> Result<()> {
        let mut narrowest = BTreeMap::new();
        for &Placeholder { slot, width } in placeholders {
            let least = narrowest.entry(slot).or_insert(usize::MAX);
            *least = width.unwrap_or(usize::MAX).min(*least);
        }
        let first_column = self.all.len();
        for (slot, width) in narrowest {
            let characters = counted(width, "character");
            let Some(Parameter { entry, variable, spelling, places, .. }) = self.all.get_mut(slot)
            else {
                let fault = format!("is wider than its field of {characters}");
                sheet.check_cells(
                    slot - first_column,
                    |cell| cell.chars().count() <= width,
                    &fault,
                )?;
                continue;
            };
            let narrowed = match variable.discrete {
                _ if width == usize::MAX || places.start == places.end => Ok(()),
                Some(_) => narrow_discrete(variable, *spelling, width),
                None => narrow(variable, width)
                    .ok_or("give a start that it can hold within the bounds".to_owned()),
            };
            narrowed.map_err(|advice| {
                let name = entry.key;
                entry.mistake(format_args!(
                    "a field of {characters} is too narrow for `{name}`: widen it, or {advice}"
                ))
            })?;
        }
        Ok(())
    }

    /// The solver's variables, and how each is spelt.
    pub fn variables(&self, scope: &Scope) -> (Vec<Variable>, Vec<Spelling>) {
        let searched = self.all.iter().enumerate().filter(|(_, own)| !own.places.is_empty());
        let labelled = searched
            .flat_map(|(slot, own)| scope.labels(slot).into_iter().map(move |label| (own, label)));
        let named = |(own, label): (&Parameter, String)| {
            let mut variable = own.variable.clone();
            variable.name = Some(label);
            (variable, own.spelling)
        };
        labelled.map(named).unzip()
    }

    pub fn into_written(self) -> Vec<Written> {
        let written = |Parameter { variable, spelling, .. }| Written { variable, spelling };
        self.all.into_iter().map(written).collect()
    }
}

impl<'a> Parameter<'a> {
    fn of_field(entry: Entry<'a>, (variable, prior): fields::Cell) -> Self {
        let origin = Origin::Searched { own: 0, first: 0, for_each_case: false };
        Self { entry, variable, spelling: Spelling::Real, prior, origin, places: 0..0 }
    }

    fn name(&self) -> &str {
        self.variable.name.as_deref().unwrap_or_default()
    }
}

/// A placeholder must mean one thing.
fn check_distinct<'a>(
    names: impl Iterator<Item = (&'a str, Entry<'a>)>,
    columns: &[String],
) -> Result<()> {
    let (columns, mut taken) =
        (HashSet::<_>::from_iter(columns.iter().map(String::as_str)), HashSet::new());
    for (name, entry) in names {
        let other = match columns.contains(name) {
            true => "a column of the cases",
            false if taken.insert(name) => continue,
            false => "the name of another parameter, field or cell",
        };
        return Err(entry.mistake(format_args!("`{name}` is {other} too: rename one")));
    }
    Ok(())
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

/// Says why a name cannot be that of a placeholder.
pub fn check_name(name: &str) -> Result<(), String> {
    let is_unfit = |c: char| c.is_control() || "{}:\u{fffd}".contains(c);
    match name.is_empty() || name.trim() != name || name.contains(is_unfit) {
        true => Err(format!(
            "{name:?} cannot be a name: use UTF-8 text without braces, colons or outer spaces"
        )),
        false => Ok(()),
    }
}

fn parameter<'a>(entry: Entry<'a>, folder: &Path, has_cases: bool) -> Result<Parameter<'a>> {
    let name = entry.key;
    check_name(name).map_err(|why| entry.mistake(why))?;
    if !entry.is_table() && super::KEYS.contains(&name) {
        return Err(entry.mistake(format_args!("`{name}` belongs above the first [table]")));
    }
    if !entry.is_table() {
        return Err(entry.mistake(format_args!(
            "write `{name} = {{ start = 1, lower = 0, upper = 10 }}`; the bounds are optional"
        )));
    }
    let table = entry.table(KEYS)?;
    if let Some(formula) = table.get("formula") {
        return tied(entry, formula, &table);
    }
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
    variable.scatter = table.get("scatter").map(|own| scatter::read(own, name)).transpose()?;
    let for_each_case = table.flag("each_case")?.unwrap_or(false);
    if for_each_case && !has_cases {
        return Err(entry.mistake(
            r#"`each_case` needs cases: add `cases = "cases.csv"` above the first [table]"#,
        ));
    }
    let origin = Origin::Searched { own: 0, first: 0, for_each_case };
    Ok(Parameter { entry, variable, spelling, prior, origin, places: 0..0 })
}

/// A parameter that is not searched, because a `formula` gives its value.
fn tied<'a>(entry: Entry<'a>, formula: Entry, table: &Table) -> Result<Parameter<'a>> {
    if let Some(other) = table.other_than(&["formula", "integer"]) {
        return Err(other.mistake(format_args!(
            "a parameter with a `formula` is not searched, so it takes no `{}`. To limit it, add `limited = {{ formula = \"{}\", lower = … }}` under [outputs]",
            other.key, entry.key
        )));
    }
    let (mut variable, is_integer) = (Variable::new(0.0), table.flag("integer")?.unwrap_or(false));
    variable.name = Some(entry.key.to_owned());
    variable.discrete = is_integer.then_some(Discrete::Integer);
    let spelling = if is_integer { Spelling::Integer } else { Spelling::Real };
    let origin = formulas::worked(formula, None, is_integer)?;
    Ok(Parameter { entry, variable, spelling, prior: None, origin, places: 0..0 })
}

/// The solver refuses these too, but cannot give the line.
pub(super) fn fault(variable: &Variable) -> Option<String> {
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

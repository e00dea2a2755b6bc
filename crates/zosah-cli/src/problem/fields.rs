//! A table under `[fields]`: many parameters with one prior, which are written as an array.

use std::path::Path;

use anyhow::Result;
use zosah::Variable;

use super::{
    cells::Cells,
    correlation,
    document::{Entry, Table},
    parameters::{check_name, fault},
    prior,
    sigma::Sigma,
};
use crate::{
    scoring::{Correlation, Field, Prior},
    text::template::Array,
};

const KEYS: &[&str] = &[
    "shape",
    "spacing",
    "table",
    "coordinates",
    "prior",
    "log",
    "kernel",
    "length",
    "covariance",
    "ensemble",
    "start",
    "lower",
    "upper",
    "file",
    "per_line",
];

/// The centre and the width of a normal prior, and of a log-normal one.
const NORMAL: [&str; 2] = ["mean", "sigma"];
const LOG_NORMAL: [&str; 2] = ["median", "factor"];

/// A field, as the problem file declares it.
pub struct Declared<'a> {
    pub field: Field,
    pub array: Array,
    /// The file that holds nothing but the array.
    pub file: Option<Entry<'a>>,
}

/// A fixed cell has no prior.
pub type Cell = (Variable, Option<Prior>);

/// Its cells take the slots from `slot` on, and the places among the variables from `place` on.
pub(super) fn read<'a>(
    entry: Entry<'a>,
    (slot, place): (usize, usize),
    folder: &Path,
) -> Result<(Declared<'a>, Vec<Cell>)> {
    check_name(entry.key).map_err(|why| entry.mistake(why))?;
    if !entry.is_table() {
        return Err(entry.mistake("give each field a table of its own, as in `[fields.k]`"));
    }
    let keys = entry.table(KEYS)?;
    // A covariance or an ensemble has the widths.
    let has_widths = keys.get("covariance").or(keys.get("ensemble")).is_some();
    let widths = if has_widths { &[][..] } else { &["sigma", "factor"] };
    let columns = [&["start", "lower", "upper", "mean", "median"], widths].concat();
    let cells = Cells::read(entry, &keys, &columns, folder)?;
    let stated = Stated::read(entry, &keys, &cells, has_widths)?;

    let count = cells.names.len();
    let is_free = |&cell: &usize| stated.bounds(cell)[0] != stated.bounds(cell)[1];
    let (free, fixed): (Vec<_>, Vec<_>) = (0..count).partition(is_free);
    if free.is_empty() {
        return Err(entry.mistake("each cell of this field has equal bounds, so none is searched"));
    }
    let correlation = correlation::read(&keys, (&cells, &free), stated.is_logarithmic, folder)?;
    let axes = cells.axes.len();
    let coordinates = free.iter().flat_map(|cell| &cells.coordinates[cell * axes..][..axes]);
    let places = |cells: &[usize]| cells.iter().map(|cell| place + cell).collect();
    let field = Field::new(
        entry.key,
        places(&free),
        cells.axes.clone(),
        coordinates.copied().collect(),
        correlation,
    );
    let mut field = field.map_err(|why| entry.mistake(format_args!("`{}`: {why}", entry.key)))?;
    field.fixed = places(&fixed);

    let cell = |cell: usize| {
        let prior = free.binary_search(&cell).ok().map(|at| stated.prior(cell, (&field, at)));
        let prior = prior.transpose()?;
        Ok((stated.variable(cell, prior)?, prior))
    };
    let all = (0..count).map(|at| cell(at).map_err(|why: String| cells.mistake(at, why)));
    let all = all.collect::<Result<_>>()?;
    let per_line = keys.get("per_line").map_or(Ok(cells.per_line), Entry::count)?;
    let array = Array { name: entry.key.to_owned(), slots: slot..slot + count, per_line };
    Ok((Declared { field, array, file: keys.get("file") }, all))
}

/// What the keys say of all cells. A table may say otherwise of each.
struct Stated<'a> {
    cells: &'a Cells<'a>,
    is_logarithmic: bool,
    has_widths: bool,
    centre: Option<f64>,
    width: Option<Sigma>,
    start: Option<f64>,
    bounds: [f64; 2],
}

impl<'a> Stated<'a> {
    fn read(field: Entry, keys: &Table, cells: &'a Cells<'a>, has_widths: bool) -> Result<Self> {
        let prior = keys.get("prior").map(prior::table).transpose()?;
        let get = |key: &str| prior.as_ref().and_then(|prior| prior.get(key));
        let is_given =
            |keys: [&str; 2]| keys.iter().any(|key| get(key).is_some() || cells.has(key));
        let is_logarithmic = keys.flag("log")?.unwrap_or(is_given(LOG_NORMAL));
        if is_given(if is_logarithmic { NORMAL } else { LOG_NORMAL }) {
            return Err(field.mistake(
                "in `prior` and in its table, a field has either `mean` and `sigma`, or in its logarithm `median` and `factor`",
            ));
        }
        let [centre, width] = if is_logarithmic { LOG_NORMAL } else { NORMAL }.map(get);
        if let Some(width) = width.filter(|_| has_widths) {
            return Err(width.mistake(format_args!(
                "a `covariance` or an `ensemble` gives the width of the prior: remove `{}`",
                width.key
            )));
        }
        let width = width.map(|own| match is_logarithmic {
            true => own.number().map(Sigma::Absolute),
            false => Sigma::read(own),
        });
        Ok(Self {
            cells,
            is_logarithmic,
            has_widths,
            centre: centre.map(Entry::number).transpose()?,
            width: width.transpose()?,
            start: keys.number("start")?,
            bounds: [
                keys.number("lower")?.unwrap_or(f64::NEG_INFINITY),
                keys.number("upper")?.unwrap_or(f64::INFINITY),
            ],
        })
    }

    fn bounds(&self, cell: usize) -> [f64; 2] {
        let [lower, upper] = ["lower", "upper"].map(|column| self.cells.get(column, cell));
        [lower.unwrap_or(self.bounds[0]), upper.unwrap_or(self.bounds[1])]
    }

    /// That of a `cell`, which is `at` this place among the variables of its `field`.
    fn prior(&self, cell: usize, (field, at): (&Field, usize)) -> Result<Prior, String> {
        let [centre_key, width_key] = if self.is_logarithmic { LOG_NORMAL } else { NORMAL };
        let lack = |key| format!("`{}` has no `{key}`: {}", self.cells.names[cell], prior::FORMS);
        let unwarp = |value: f64| if self.is_logarithmic { value.exp() } else { value };
        let drawn = || {
            let Correlation::Ensemble(draws) = &field.correlation else { return None };
            let own = draws[at..].iter().step_by(field.variables.len());
            Some(unwarp(own.clone().sum::<f64>() / own.len() as f64))
        };
        let centre = self.cells.get(centre_key, cell).or(self.centre).or_else(drawn);
        let centre = centre.ok_or_else(|| lack(centre_key))?;
        let width = match self.has_widths {
            true => Some(unwarp(field.sigmas()[at])),
            false => self.cells.get(width_key, cell).or(self.width.map(|own| own.of(centre))),
        };
        let width = width.ok_or_else(|| lack(width_key))?;
        let prior = if self.is_logarithmic { prior::log_normal } else { prior::normal };
        prior(centre, width).map_err(|why| format!("`{}`: {why}", self.cells.names[cell]))
    }

    /// Without a `start`, it sets out from the centre of its prior, or as near as its bounds allow.
    fn variable(&self, cell: usize, prior: Option<Prior>) -> Result<Variable, String> {
        let (name, [lower, upper]) = (&self.cells.names[cell], self.bounds(cell));
        let start = prior.map_or(lower, |prior| {
            let (Prior::Normal { mean: centre, .. } | Prior::LogNormal { median: centre, .. }) =
                prior;
            self.cells.get("start", cell).or(self.start).unwrap_or(centre.max(lower).min(upper))
        });
        let mut variable = Variable::new(start);
        (variable.name, variable.lower, variable.upper) = (Some(name.clone()), lower, upper);
        let unfit = prior.and_then(|prior| prior::objection(prior, start)).map(String::from);
        fault(&variable).or(unfit).map_or(Ok(variable), |why| Err(format!("`{name}`: {why}")))
    }
}

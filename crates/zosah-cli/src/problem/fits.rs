//! `[[fit]]`, and the table of measurements that it names.

use std::{collections::HashSet, path::Path};

use anyhow::{Error, Result};
use zosah::{LossKind, journal::Numbers};

use super::{
    by_case,
    document::{Entry, Table as Entries},
    files::reply_name,
    outputs::{Form, Reading},
    sigma::{Sigma, is_estimate},
    source::{self, Source},
};
use crate::{
    scoring::{Beyond, Cases, Fit, Key, Measured, SHARED_LEVEL, units},
    text::{
        dates::Kind,
        suggestion,
        table::{Column, Keys, Table, Wanted, names},
    },
};

const KEYS: &[&str] = &[
    "simulated",
    "measured",
    "match",
    "sigma",
    "columns",
    "loss",
    "log",
    "missing",
    "beyond",
    "check_units",
];

const MAX_COLUMNS: usize = 2_000;

/// What the simulated table is called if it has no file.
const STANDARD_OUTPUT: &str = "standard output";

/// A column that the problem file names.
struct Choice<'a> {
    name: Wanted,
    entry: Entry<'a>,
    sigma: Option<Entry<'a>>,
}

/// The fit of each case that has measurements, the reading of its simulated table, and whether it
/// has a `sigma`.
pub(super) fn read(
    entry: Entry,
    folder: &Path,
    cases: &Cases,
) -> Result<(Vec<Fit>, Reading, bool)> {
    let keys = entry.table(KEYS)?;
    let mut fits = Vec::new();
    if cases.is_empty() || keys.get("measured").is_some_and(Entry::has_placeholder) {
        for case in 0..cases.count() {
            fits.push(Fit { case, ..fit(entry, &keys.in_case(cases, case), folder, false)?.0 });
        }
    } else {
        let (whole, names) = fit(entry, &keys, folder, true)?;
        fits = by_case::split(&whole, &names, cases).map_err(|why| entry.mistake(why))?;
    }
    let reading = simulated(keys.get("simulated"), &fits, cases)?;
    fits.iter_mut().for_each(|fit| fit.simulated.clone_from(&reading.name));
    Ok((fits, reading, keys.get("sigma").is_some()))
}

/// One file of measurements. If it is that of `all_cases`, also the case of each row.
fn fit(entry: Entry, keys: &Entries, folder: &Path, all_cases: bool) -> Result<(Fit, Vec<f64>)> {
    let pairs_blindly = keys.get("match").is_some_and(|entry| entry.flag().is_ok_and(|is| !is));
    let key = keys
        .get("match")
        .filter(|_| !pairs_blindly)
        .map(|entry| choice(entry, None))
        .transpose()?;
    let choices = choices(keys)?;
    let wanted = key.iter().chain(&choices).map(|choice| choice.name.clone());
    // Beside the column of `match`, there is at least one more.
    let second = (key.is_some() && choices.is_empty()).then_some(Wanted::Number(2));
    let mut sheet = Sheet::read(
        keys,
        wanted.chain(second).chain(all_cases.then(by_case::column)).collect(),
        folder,
    )?;
    let case_place =
        all_cases.then(|| by_case::locate(&sheet.table, &sheet.source.name)).transpose();
    let case_place = case_place.map_err(|why| entry.mistake(why))?;
    // Its cells are neither measurements nor marks of gaps.
    let names = case_place.map(|at| std::mem::take(&mut sheet.table.columns[at]).identities());
    case_place
        .into_iter()
        .for_each(|at| sheet.table.columns[at].values = vec![f64::NAN; sheet.table.lines.len()]);

    let key_place = key.as_ref().map(|key| sheet.locate(&key.name, key.entry)).transpose()?;
    sheet.mark_gaps(&keys.items("missing"), key_place);
    let mut columns = match choices.is_empty() {
        true => sheet.all_columns(key_place, keys.get("sigma"))?,
        false => sheet.chosen_columns(key_place, &choices)?,
    };
    let sigmas = choices.iter().map(|choice| choice.sigma).chain([keys.get("sigma")]).flatten();
    let mut named: Vec<_> =
        sigmas.filter_map(|entry| sheet.error_column(entry)).collect::<Result<_>>()?;
    columns.retain(|column| !choices.is_empty() || !named.contains(&column.place));
    named.extend(key_place);
    let compared =
        columns.iter().filter(|column| column.fault.is_none()).map(|column| column.place);
    let used: Vec<_> = compared.chain(named.iter().copied()).collect();
    sheet.table.check_marks(&used, &sheet.source.keys).map_err(|why| sheet.source.mistake(why))?;

    let key = key.zip(key_place).map(|(key, place)| sheet.key(key.name, place, &columns));
    let others = sheet.others(if choices.is_empty() { &named } else { &used }, key.is_some());
    let fit = Fit {
        measured: sheet.source.name.clone(),
        layout: sheet.table.describe(),
        left_out: sheet.table.left_out(&sheet.source.text),
        width: sheet.table.columns.len(),
        beyond: keys.get("beyond").map(|entry| beyond(entry, key.is_some())).transpose()?,
        key: key.transpose()?,
        ignores_units: !sheet.checks_units,
        lines: sheet.table.lines,
        columns,
        others,
        takes_shared: choices.is_empty(),
        loss: keys.get("loss").map(loss).transpose()?.unwrap_or_default().name().to_owned(),
        pairs_blindly,
        is_logarithmic: sheet.is_logarithmic,
        ..Fit::default()
    };
    if fit.count() == 0 {
        let fault = fit.columns.iter().find_map(|column| column.fault.as_ref());
        let why = fault.map(|fault| format!(". {fault}")).unwrap_or_default();
        return Err(
            entry.mistake(format_args!("{} has no measurement to compare{why}", fit.measured))
        );
    }
    Ok((fit, names.unwrap_or_default()))
}

fn simulated(entry: Option<Entry>, fits: &[Fit], cases: &Cases) -> Result<Reading> {
    let (file, table) =
        entry.map(|entry| source::parts(entry, &[])).transpose()?.unwrap_or_default();
    let file = file.map(|entry| reply_name(entry, cases)).transpose()?;
    let written = file.as_ref().map(|file| format!("file = {file:?}, ")).unwrap_or_default();
    let keys = source::keys(table.as_ref(), format!("simulated = {{ {written}"))?;
    let keys =
        Keys { wanted: distinct(fits.iter().flat_map(Fit::wanted)), is_simulated: true, ..keys };
    let text = fits
        .iter()
        .flat_map(|fit| fit.key.iter().chain(&fit.others))
        .filter(|column| column.kind == Kind::Name);
    Ok(Reading {
        name: file.as_ref().map_or(STANDARD_OUTPUT.into(), |file| file.display().to_string()),
        form: Form::Table(keys, distinct(text.map(|column| &column.wanted))),
        file,
        reduce: None,
    })
}

fn distinct<'a>(all: impl Iterator<Item = &'a Wanted>) -> Vec<Wanted> {
    let mut seen = HashSet::new();
    all.filter(|wanted| seen.insert(wanted.to_string())).cloned().collect()
}

fn beyond(entry: Entry, has_key: bool) -> Result<Beyond> {
    let way = [Beyond::Hold, Beyond::Extend][entry.choice(&["hold", "extend"])?];
    if has_key {
        Ok(way)
    } else {
        Err(entry.mistake("`beyond` needs `match`, the column to go along"))
    }
}

fn choice<'a>(entry: Entry<'a>, sigma: Option<Entry<'a>>) -> Result<Choice<'a>> {
    Ok(Choice { name: source::wanted(entry)?, entry, sigma })
}

/// The columns to compare. None stands for all that both tables have.
fn choices<'a>(keys: &Entries<'a>) -> Result<Vec<Choice<'a>>> {
    let (sigma, columns) = (keys.get("sigma"), keys.get("columns"));
    let (entry, choices): (_, Vec<_>) = match (sigma.filter(|sigma| sigma.is_table()), columns) {
        (Some(_), Some(columns)) => Err(columns.mistake("`sigma` names the columns already"))?,
        (Some(table), None) => {
            let own = |entry: Entry<'a>| Choice {
                name: Wanted::Name(entry.key.into()),
                entry,
                sigma: Some(entry),
            };
            (table, table.entries()?.map(own).collect())
        }
        (None, Some(list)) => {
            (list, list.items().into_iter().map(|item| choice(item, sigma)).collect::<Result<_>>()?)
        }
        (None, None) => return Ok(Vec::new()),
    };
    match choices.is_empty() {
        true => Err(entry.mistake(format_args!("`{}` names no column", entry.key))),
        false => Ok(choices),
    }
}

fn loss(entry: Entry) -> Result<LossKind> {
    let written = entry.text()?;
    written.to_lowercase().parse().map_err(|_| {
        let advice = suggestion(written, LossKind::ALL.map(LossKind::name));
        entry.mistake(format_args!("unknown loss `{written}`: {advice}"))
    })
}

/// A file of measurements.
struct Sheet {
    source: Source,
    table: Table,
    checks_units: bool,
    is_logarithmic: bool,
}

impl Sheet {
    fn read(keys: &Entries, wanted: Vec<Wanted>, folder: &Path) -> Result<Self> {
        let entry = keys.require("measured", r#"measured = "measured.csv""#)?;
        let mut source = Source::read(entry, &[], folder)?;
        let words = keys.items("missing").into_iter().filter(|mark| mark.number().is_err());
        source.keys.missing =
            words.map(|word| Ok(word.text()?.trim().into())).collect::<Result<_>>()?;
        source.keys.wanted = wanted;
        let table = Table::read(&source.text, &source.keys).map_err(|why| source.mistake(why))?;
        if table.columns.len() > MAX_COLUMNS {
            return Err(source
                .mistake(format_args!("there are more than the limit of {MAX_COLUMNS} columns")));
        }
        let checks_units = keys.flag("check_units")?.unwrap_or(true);
        Ok(Self { source, table, checks_units, is_logarithmic: keys.flag("log")?.unwrap_or(false) })
    }

    /// A number that marks a gap is still a place in the `key` column, where 0 or −1 is common.
    fn mark_gaps(&mut self, marks: &[Entry], key: Option<usize>) {
        let marks: Vec<_> = marks.iter().filter_map(|mark| mark.number().ok()).collect();
        let columns = self.table.columns.iter_mut().enumerate().filter(|(at, _)| Some(*at) != key);
        let values = columns.flat_map(|(_, column)| &mut column.values);
        values.filter(|value| marks.contains(value)).for_each(|value| *value = f64::NAN);
    }

    /// The columns that hold something, but for those `used`. With a `match`, only text can matter.
    fn others(&self, used: &[usize], has_key: bool) -> Vec<Key> {
        let columns = self.table.columns.iter().enumerate();
        let is_blank = |column: &Column| column.is_empty() && column.name.is_empty();
        let others = columns.filter(|(at, column)| !used.contains(at) && !is_blank(column));
        let other = |(at, column): (usize, &Column)| {
            let key = self.as_key(Wanted::Name(column.name.clone()), at);
            if has_key && column.kind != Kind::Name {
                Key { values: Numbers::default(), ..key }
            } else {
                key
            }
        };
        others.map(other).collect()
    }

    fn as_key(&self, wanted: Wanted, place: usize) -> Key {
        let Column { name, unit, kind, values, .. } = &self.table.columns[place];
        Key {
            wanted,
            name: name.clone(),
            unit: unit.clone(),
            place,
            kind: *kind,
            values: values.clone().into(),
        }
    }

    fn in_row(&self, row: usize, column: usize, why: impl std::fmt::Display) -> Error {
        let (line, title) = (self.table.lines[row], self.table.title(column));
        self.source.mistake(format_args!("line {line}: {title} {why}"))
    }

    fn locate(&self, wanted: &Wanted, entry: Entry) -> Result<usize> {
        names::locate(&self.table.names(), wanted).map_err(|why| {
            let line = self.table.header_line.unwrap_or(self.table.lines[0]);
            entry.mistake(format_args!("{}, in line {line}, has {why}", self.source.name))
        })
    }

    fn check_cells(&self, place: usize) -> Result<()> {
        let values = &self.table.columns[place].values;
        match (self.table.fault(place), values.iter().position(|value| value.is_infinite())) {
            (Some(fault), _) if fault.ends_with("not a number") => Err(self
                .source
                .mistake(format_args!("{fault}. If it marks a gap, list it in `missing`"))),
            (Some(fault), _) => Err(self.source.mistake(fault)),
            (None, Some(row)) => Err(self.in_row(row, place, "is infinite")),
            (None, None) => Ok(()),
        }
    }

    fn check_sign(&self, place: usize) -> Result<()> {
        let row = self.table.columns[place].values.iter().position(|&value| value <= 0.0);
        let why = "is not above zero, and has no logarithm: remove `log`, or list it in `missing`";
        row.filter(|_| self.is_logarithmic).map_or(Ok(()), |row| Err(self.in_row(row, place, why)))
    }

    fn key(&self, wanted: Wanted, place: usize, compared: &[Measured]) -> Result<Key> {
        let column = &self.table.columns[place];
        if column.kind != Kind::Name {
            self.check_cells(place)?;
            self.table.check_totals(&self.source.keys).map_err(|why| self.source.mistake(why))?;
        }
        let has_measurement = |row: usize| compared.iter().any(|c| !c.values[row].is_nan());
        let mut rows = 0..column.values.len();
        if let Some(row) = rows.find(|&row| column.values[row].is_nan() && has_measurement(row)) {
            return Err(self.in_row(row, place, "is empty, so its measurement has no place"));
        }
        Ok(self.as_key(wanted, place))
    }

    fn chosen_columns(&self, key: Option<usize>, choices: &[Choice]) -> Result<Vec<Measured>> {
        let mut columns: Vec<Measured> = Vec::new();
        for Choice { name, entry, sigma } in choices {
            let place = self.locate(name, *entry)?;
            self.check_cells(place).and_then(|()| self.check_sign(place))?;
            let (kind, title) = (self.table.columns[place].kind, self.table.title(place));
            if Some(place) == key || columns.iter().any(|column| column.place == place) {
                return Err(entry.mistake(format_args!("{title} is used twice in this [[fit]]")));
            } else if kind != Kind::Number {
                let kind = kind.plural();
                return Err(entry.mistake(format_args!("{title} holds {kind}: use it as `match`")));
            } else if self.table.columns[place].values.iter().all(|value| value.is_nan()) {
                return Err(entry.mistake(format_args!("{title} is empty in {}", self.source.name)));
            }
            columns.push(self.measured(name, place, *sigma)?);
        }
        Ok(columns)
    }

    /// Every column that the simulated table might have too.
    fn all_columns(&self, key: Option<usize>, sigma: Option<Entry>) -> Result<Vec<Measured>> {
        let mut columns = Vec::new();
        for (place, column) in self.table.columns.iter().enumerate() {
            let is_unnamed = self.table.header_line.is_some() && column.name.is_empty();
            let is_moment = ![Kind::Number, Kind::Name].contains(&column.kind);
            if Some(place) == key || is_moment || column.is_empty() || is_unnamed {
                continue;
            }
            let wanted = match self.table.header_line {
                Some(_) => Wanted::Name(column.name.clone()),
                None => Wanted::Number(place + 1),
            };
            let cells = self.check_cells(place);
            let may_pass = cells.is_ok() || column.kind == Kind::Name;
            columns.push(match cells.and_then(|()| self.check_sign(place)) {
                // Such a fault matters only in a column that is compared, and remarks seldom are.
                Err(fault) if may_pass => Measured {
                    fault: Some(fault.to_string()),
                    values: column.values.iter().map(|_| f64::NAN).collect(),
                    ..self.measured(&wanted, place, None)?
                },
                checked => checked.and_then(|()| self.measured(&wanted, place, sigma))?,
            });
        }
        Ok(columns)
    }

    fn measured(&self, wanted: &Wanted, place: usize, sigma: Option<Entry>) -> Result<Measured> {
        let column = &self.table.columns[place];
        Ok(Measured {
            wanted: wanted.clone(),
            unit: column.unit.clone(),
            name: column.name.clone(),
            place,
            values: column.values.iter().copied().collect(),
            level: match sigma {
                None => Some(SHARED_LEVEL.to_owned()),
                Some(entry) if is_estimate(entry) => Some(self.table.title(place).replace('`', "")),
                Some(_) => None,
            },
            sigma: match sigma.filter(|&entry| !is_estimate(entry)) {
                Some(entry) => self.errors(place, entry)?,
                None => column.values.iter().map(|_| 1.0).collect(),
            },
            fault: None,
        })
    }

    /// The column that a `sigma` names, if it is no number and no percentage.
    fn error_column(&self, entry: Entry) -> Option<Result<usize>> {
        let is_name = |text: &&str| entry.number().is_err() && !text.trim_end().ends_with('%');
        let name = entry.text().ok().filter(is_name).filter(|_| !is_estimate(entry))?;
        Some(self.locate(&Wanted::Name(name.into()), entry))
    }

    /// The error of each row: a number, a percentage, or what another column holds.
    fn errors(&self, place: usize, entry: Entry) -> Result<Numbers> {
        let values = &self.table.columns[place].values;
        // In logarithms, each error is a share already.
        let size = |value: f64| if self.is_logarithmic { 1.0 } else { value };
        let (errors, own_column): (Numbers, _) = match self.error_column(entry).transpose()? {
            Some(own) => {
                self.check_cells(own)?;
                let [one, other] = [place, own].map(|at| &self.table.columns[at]);
                let is_share = other.unit == "%"
                    && (self.is_logarithmic || (one.unit != "%" && !one.name.contains('%')));
                if self.is_logarithmic
                    && self.checks_units
                    && !is_share
                    && !units::is_bare((&other.name, &other.unit))
                {
                    return Err(entry.mistake(format_args!("with `log = true` an error is relative, and {} has a unit: give it as a share, such as 0.1 or 10%", self.table.title(own))));
                }
                let conflict = units::conflict((&one.name, &one.unit), (&other.name, &other.unit));
                if let Some([unit, own_unit]) =
                    conflict.filter(|_| self.checks_units && !is_share && !self.is_logarithmic)
                {
                    let title = self.table.title(place);
                    return Err(entry.mistake(format_args!(
                        "{title} is in `{unit}`, and its error in `{own_unit}`: the units must \
                         agree. If those are the same, write `check_units = false`"
                    )));
                }
                let error = |(&error, &value): (&f64, &f64)| match is_share {
                    true => Sigma::Share(error / 100.0).of(size(value)),
                    false => error,
                };
                (other.values.iter().zip(values).map(error).collect(), Some(own))
            }
            None => {
                let sigma = Sigma::read(entry)?;
                (values.iter().map(|&value| sigma.of(size(value))).collect(), None)
            }
        };
        let is_unfit =
            |&row: &usize| !values[row].is_nan() && (errors[row].is_nan() || errors[row] <= 0.0);
        match ((0..values.len()).find(is_unfit), own_column) {
            (None, _) => Ok(errors),
            (Some(row), Some(own)) => Err(self.in_row(row, own, "must be an error above zero")),
            (Some(row), None) => Err(self.in_row(
                row,
                place,
                "is 0, so a percentage of it is no error: give `sigma` as a number, or as a column",
            )),
        }
    }
}

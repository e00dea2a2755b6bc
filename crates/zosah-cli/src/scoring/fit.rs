//! A table of measurements against a simulated one.

use serde::{Deserialize, Serialize};
use zosah::{Cause, Loss, journal::Numbers};

use super::{
    interpolation::{Beyond, Position},
    pairing::{Shared, is_one_way},
    series::{Key, Mismatch, Series},
    simulated::Simulated,
    units::{self, Heading},
};
use crate::text::{
    counted,
    dates::Kind,
    shortened,
    table::{Wanted, names},
};

/// One `[[fit]]`, with its measurements. Run folders of earlier releases lack some fields.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Fit {
    /// The case that it is for, or 0 if there are none.
    pub case: usize,
    /// The name of the output that is the simulated table.
    pub simulated: String,
    /// The file of measurements, how it was read, and the line of each of its rows.
    pub measured: String,
    pub layout: String,
    pub lines: Vec<usize>,
    /// Its lines that are no rows.
    pub left_out: Vec<String>,
    pub width: usize,
    pub key: Option<Key>,
    pub columns: Vec<Measured>,
    /// Its columns that the problem file does not name. They may show where a row belongs.
    pub others: Vec<Key>,
    /// Whether a column that the simulated table lacks is passed over.
    pub takes_shared: bool,
    pub loss: String,
    pub beyond: Option<Beyond>,
    /// Whether rows are paired, and columns compared, whatever else the tables say.
    pub pairs_blindly: bool,
    pub ignores_units: bool,
    /// Whether logarithms are compared.
    pub is_logarithmic: bool,
}

/// A column of measurements.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Measured {
    /// Its name or number in the simulated table.
    pub wanted: Wanted,
    /// Its name in its own header, if there is one, and its place there from 0.
    pub name: String,
    pub place: usize,
    #[serde(default)]
    pub unit: String,
    /// NaN where a cell is empty.
    pub values: Numbers,
    pub sigma: Numbers,
    /// The name of the noise level that stands in for its `sigma`, and is estimated.
    #[serde(default)]
    pub level: Option<String>,
    /// Why it cannot be compared, should the simulated table have it too.
    pub fault: Option<String>,
}

/// A simulated table, with the columns that fit each of the measured ones.
struct Table<'a> {
    columns: Vec<Simulated<'a>>,
    names: Vec<&'a str>,
    for_columns: Vec<Vec<usize>>,
    for_others: Vec<Vec<usize>>,
}

impl Measured {
    pub fn count(&self) -> usize {
        self.values.iter().filter(|value| !value.is_nan()).count()
    }
}

impl Fit {
    pub fn loss(&self) -> Loss {
        Loss { kind: self.loss.parse().unwrap_or_default(), ..Loss::default() }
    }

    /// How many measurements it has.
    pub fn count(&self) -> usize {
        self.columns.iter().map(Measured::count).sum()
    }

    /// What it compares, and then what it matches by.
    pub fn wanted(&self) -> impl Iterator<Item = &Wanted> {
        self.columns.iter().map(|column| &column.wanted).chain(self.key.iter().map(|k| &k.wanted))
    }

    pub(super) fn compare<'a>(
        &'a self,
        part: usize,
        stored: &[(String, Numbers)],
    ) -> Result<Vec<Series<'a>>, Mismatch> {
        let table = self.table(stored);
        let locate =
            |key: &Key| self.column(&table, (&key.wanted, &[]), (&key.name, &key.unit), key.kind);
        let key = self.key.as_ref().zip(self.key.as_ref().map(locate).transpose()?);
        let pairs = self.pairs(&table)?;
        let rows = table.columns[pairs[0].1].values.len();
        let positions = match key.map(|(key, at)| (key, at, table.columns[at].values)) {
            None => self.row_by_row(rows, &self.shared(&table, &pairs)?)?,
            // Rows that are the measured ones may come in any order, as in a loop of hysteresis.
            Some((key, _, places)) if *places == key.values && !is_one_way(places) => {
                let mut shared = self.shared(&table, &pairs)?;
                shared.retain(|both| both.measured.kind == Kind::Name);
                self.row_by_row(rows, &shared)?
            }
            Some((key, _, names)) if key.kind == Kind::Name => self.look_up(key, names)?,
            Some((key, column, places)) => self.interpolate(key, column, places)?,
        };
        let axis = key.filter(|(key, _)| key.kind != Kind::Name);
        let series = |(measured, column): (&'a Measured, usize)| {
            let values = table.columns[column].values;
            let name = [&*measured.name, table.names[column]].into_iter().find(|n| !n.is_empty());
            let name = name.map_or_else(|| format!("column {}", column + 1), str::to_owned);
            let rows: Vec<_> =
                (0..self.lines.len()).filter(|&row| !measured.values[row].is_nan()).collect();
            let value = |&row: &usize| match positions[row].and_then(|at| at.value(values)) {
                Some(value) if value.is_finite() && (value > 0.0 || !self.is_logarithmic) => {
                    Ok(value)
                }
                value => Err(self.gap(&name, column, row, value)),
            };
            let is_beyond = |&&row: &&usize| matches!(positions[row], Some(Position::Beyond(..)));
            Ok(Series {
                names: &[],
                part,
                case: None,
                source: &self.simulated,
                loss: self.loss(),
                is_logarithmic: self.is_logarithmic,
                level: measured.level.as_deref(),
                lines: &self.lines,
                key: axis.map(|(key, _)| key),
                place: measured.place,
                beyond: rows.iter().filter(is_beyond).count(),
                measured: rows.iter().map(|&row| measured.values[row]).collect(),
                sigma: rows.iter().map(|&row| measured.sigma[row]).collect(),
                simulated: rows.iter().map(value).collect::<Result<_, _>>()?,
                curve: axis.map(|(_, at)| [table.columns[at].values.clone(), values.clone()]),
                name,
                rows,
            })
        };
        let has_any = |(measured, _): &(&Measured, usize)| {
            measured.values.iter().any(|value| !value.is_nan())
        };
        pairs.into_iter().filter(has_any).map(series).collect()
    }

    fn table<'a>(&self, stored: &'a [(String, Numbers)]) -> Table<'a> {
        let columns: Vec<_> = stored.iter().map(Simulated::new).collect();
        let names: Vec<_> = columns.iter().map(|column| column.name).collect();
        let wanted = self.others.iter().map(|other| &other.wanted).chain(self.wanted());
        let mut for_others = names::matching(&names, &Vec::from_iter(wanted.cloned()));
        let for_columns = for_others.split_off(self.others.len());
        Table { columns, names, for_columns, for_others }
    }

    /// Each compared column, and its place in the simulated table. There is at least one.
    fn pairs(&self, table: &Table) -> Result<Vec<(&Measured, usize)>, Mismatch> {
        let has_headers = self.columns.iter().any(|column| !column.name.is_empty())
            && table.names.iter().any(|name| !name.is_empty());
        let goes_by_place = self.takes_shared && !has_headers;
        if goes_by_place && self.width != table.names.len() {
            return Err(self.has(format_args!(
                "{}, and {} has {}: give both a header, or list the `columns` to compare",
                counted(table.names.len(), "column"),
                self.measured,
                self.width
            )));
        }
        let mut pairs = Vec::new();
        for (measured, found) in self.columns.iter().zip(&table.for_columns) {
            let wanted = match goes_by_place {
                true => (&Wanted::Number(measured.place + 1), &[measured.place][..]),
                false => (&measured.wanted, &found[..]),
            };
            // A sensor that is called `2` is not the second column.
            let is_named = |&at: &usize| {
                measured.wanted.number().is_none() || table.names[at] == measured.name
            };
            if self.takes_shared && has_headers && !found.iter().any(is_named) {
                continue;
            }
            let column = self.column(table, wanted, (&measured.name, &measured.unit), Kind::Number);
            match (&measured.fault, column) {
                (None, column) => pairs.push((measured, column?)),
                (Some(fault), Ok(_)) => return Err(Mismatch::new(fault.clone())),
                // Text on both sides, such as the names of the wells.
                (Some(_), Err(_)) => {}
            }
        }
        if pairs.is_empty() {
            let own: Vec<_> = self.columns.iter().map(|column| &*column.name).collect();
            return Err(self.has(format_args!(
                "none of the columns of {} (`{}`), only `{}`",
                self.measured,
                shortened(&own.join("`, `")),
                shortened(&table.names.join("`, `"))
            )));
        }
        Ok(pairs)
    }

    /// The columns that both tables have under one name, though the problem file does not name
    /// them.
    fn shared<'a>(
        &'a self,
        table: &'a Table,
        pairs: &[(&Measured, usize)],
    ) -> Result<Vec<Shared<'a>>, Mismatch> {
        let mut shared = Vec::new();
        for (measured, found) in self.others.iter().zip(&table.for_others) {
            let &[column] = &found[..] else { continue };
            let Simulated { name, unit, kind, values } = table.columns[column];
            let is_compared = pairs.iter().any(|&(_, compared)| compared == column);
            let is_alone = is_compared && pairs.len() == 1;
            if kind == measured.kind
                && values.len() == measured.values.len()
                && !is_alone
                && measured.wanted.number().is_none()
            {
                let is_first =
                    shared.is_empty() && pairs.iter().all(|(own, _)| own.place >= measured.place);
                if is_first && !self.pairs_blindly && is_one_way(&measured.values) {
                    self.check_units((name, unit), (&measured.name, &measured.unit))?;
                }
                shared.push(Shared { measured, simulated: values, is_first, is_compared });
            }
        }
        Ok(shared)
    }

    /// The simulated column that is `wanted`, which may have been `found` already.
    fn column(
        &self,
        table: &Table,
        (wanted, found): (&Wanted, &[usize]),
        measured: Heading,
        kind: Kind,
    ) -> Result<usize, Mismatch> {
        let column = match *found {
            [column] => column,
            _ => names::locate(&table.names, wanted).map_err(|why| self.has(why))?,
        };
        let own = &table.columns[column];
        if own.values.is_empty() {
            Err(self.in_column(column, format_args!("no numbers under `{wanted}`")))
        } else if own.kind != kind {
            let (own, kind, measured) = (own.kind.plural(), kind.plural(), &self.measured);
            let first = self.lines[0];
            Err(self.in_column(
                column,
                format_args!(
                    "{own} under `{wanted}`, and {measured} has {kind} from line {first} on"
                ),
            ))
        } else {
            self.check_units((own.name, own.unit), measured).map(|()| column)
        }
    }

    fn check_units(&self, simulated: Heading, measured: Heading) -> Result<(), Mismatch> {
        let Some([own, other]) =
            units::conflict(simulated, measured).filter(|_| !self.ignores_units)
        else {
            return Ok(());
        };
        Err(self.has(format_args!(
            "`{}`, and {} has `{}`: the units must agree. If `{own}` and `{other}` are the same, \
             write `check_units = false`",
            simulated.0, self.measured, measured.0
        )))
    }

    /// The simulated `value` for a measured `row` cannot be compared, or there are two.
    fn gap(&self, name: &str, column: usize, row: usize, value: Option<f64>) -> Mismatch {
        let place = format!("for the measurement in line {} of {}", self.lines[row], self.measured);
        match value {
            None => self.has(format_args!("two values under `{name}` {place}")),
            Some(value) if value.is_finite() => self
                .has(format_args!("{value:?} under `{name}` {place}, which has no logarithm"))
                .of(Cause::NotFinite),
            Some(value) => self
                .in_column(column, format_args!("{value} under `{name}` {place}"))
                .of(Cause::NotFinite),
        }
    }

    pub(super) fn has(&self, what: impl std::fmt::Display) -> Mismatch {
        Mismatch::new(format!("{} has {what}", self.simulated))
    }

    pub(super) fn in_column(&self, column: usize, what: impl std::fmt::Display) -> Mismatch {
        Mismatch { column: Some((self.simulated.clone(), column)), ..self.has(what) }
    }
}

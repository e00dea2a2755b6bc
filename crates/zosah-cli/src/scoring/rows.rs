//! Which simulated row, or which two, each row of a table of measurements is compared with.

use std::collections::HashMap;

use zosah::Cause;

use super::{
    fit::Fit,
    interpolation::{Grid, Position},
    pairing::Shared,
    series::{Key, Mismatch},
};
use crate::text::{counted, dates::Kind};

/// `None` for a row that has no measurement.
pub type Positions = Vec<Option<Position>>;

impl Fit {
    /// Rows one by one, unless a column that both tables have speaks against it.
    pub(super) fn row_by_row(&self, rows: usize, shared: &[Shared]) -> Result<Positions, Mismatch> {
        if rows != self.lines.len() {
            return Err(self.has(format_args!(
                "{}, and {} has {}: without `match`, they are compared row by row",
                counted(rows, "row"),
                self.measured,
                self.lines.len()
            )));
        }
        let mut conflicts = shared.iter().filter_map(|both| Some((both, both.first_conflict()?)));
        let Some((both, row)) = conflicts.next().filter(|_| !self.pairs_blindly) else {
            return Ok((0..rows).map(|row| Some(Position::On(row, row))).collect());
        };
        let Key { name, kind, values, .. } = both.measured;
        let [own, other] = match kind {
            Kind::Name => ["one name".to_owned(), "another".to_owned()],
            _ => [both.simulated[row], values[row]].map(|place| kind.show(place)),
        };
        Err(self.has(format_args!(
            "{own} under `{name}` in its row {}, and {} has {other} in line {}: write `match = \
             {name:?}` to go by that column, or `match = false` to pair the rows as they stand",
            row + 1,
            self.measured,
            self.lines[row]
        )))
    }

    /// Each row by its name.
    pub(super) fn look_up(&self, key: &Key, names: &[f64]) -> Result<Positions, Mismatch> {
        let mut rows = HashMap::new();
        for (row, name) in names.iter().enumerate().filter(|(_, name)| !name.is_nan()) {
            if let Some(first) = rows.insert(name.to_bits(), row) {
                let (name, first, row) = (&key.wanted, first + 1, row + 1);
                return Err(
                    self.has(format_args!("the same `{name}` in its rows {first} and {row}"))
                );
            }
        }
        self.each_measured(key, |name, line| {
            let row = rows.get(&name.to_bits()).ok_or_else(|| {
                self.has(format_args!(
                    "no row for the `{}` in line {line} of {}",
                    key.wanted, self.measured
                ))
            })?;
            Ok(Position::On(*row, *row))
        })
    }

    /// Where each measured row lies among the simulated `places`.
    pub(super) fn interpolate(
        &self,
        key: &Key,
        column: usize,
        places: &[f64],
    ) -> Result<Positions, Mismatch> {
        let (name, show) = (&key.wanted, |place| key.kind.show(place));
        if let Some(row) = places.iter().position(|place| !place.is_finite()) {
            let what = format_args!("no value under `{name}` in its row {}", row + 1);
            return Err(self.in_column(column, what).of(Cause::NotFinite));
        }
        let is_common_year =
            key.kind == Kind::Day && !has_leap_day(places) && !has_leap_day(&key.values);
        let along = |place: f64| if is_common_year && place >= MARCH { place - DAY } else { place };
        let axis: Vec<_> = places.iter().copied().map(along).collect();
        let grid = Grid::new(&axis).map_err(|row| {
            self.has(format_args!(
                "`{name}` going from {} back to {} in its row {}: `match` needs a column that only \
                 rises or only falls",
                show(places[row - 1]),
                show(places[row]),
                row + 1
            ))
        })?;
        self.each_measured(key, |place, line| {
            let beyond = || grid.beyond(along(place), self.beyond?);
            grid.position(along(place)).or_else(beyond).ok_or_else(|| {
                self.has(format_args!(
                    "`{name}` from {} to {}, which does not reach the measurement at {} ({}, line \
                     {line}). Nothing is extrapolated, unless you write `beyond = \"hold\"`, or \
                     `\"extend\"` for a table of two rows or more",
                    show(places[0]),
                    show(places[places.len() - 1]),
                    show(place),
                    self.measured,
                ))
            })
        })
    }

    /// `find` takes the place and the line of a row.
    fn each_measured(
        &self,
        key: &Key,
        find: impl Fn(f64, usize) -> Result<Position, Mismatch>,
    ) -> Result<Positions, Mismatch> {
        let is_measured =
            |row: usize| self.columns.iter().any(|column| !column.values[row].is_nan());
        let position =
            |(row, &place)| is_measured(row).then(|| find(place, self.lines[row])).transpose();
        key.values.iter().enumerate().map(position).collect()
    }
}

const DAY: f64 = 86_400.0;
/// 1 March 2000, the year in which dates without a year are placed.
const MARCH: f64 = 11_017.0 * DAY;

/// The very start of 29 February may be 24:00 on the 28th.
fn has_leap_day(days: &[f64]) -> bool {
    days.iter().any(|&day| day > MARCH - DAY && day < MARCH)
        || (days.contains(&(MARCH - DAY)) && days.contains(&MARCH))
}

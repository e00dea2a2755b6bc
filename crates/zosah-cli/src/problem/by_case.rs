//! One table of measurements for all cases, whose column `case` says which each row belongs to.

use std::collections::HashMap;

use zosah::journal::Numbers;

use super::cases::CASE;
use crate::{
    scoring::{Cases, Fit, Key, Measured},
    text::{
        listed,
        table::{Column, Keys, Table, Wanted, names},
    },
};

pub(super) fn column() -> Wanted {
    Wanted::Name(CASE.to_owned())
}

pub(super) fn locate(table: &Table, file: &str) -> Result<usize, String> {
    names::locate(&table.names(), &column()).map_err(|_| {
        format!(
            "with cases, {file} needs one column `{CASE}` that names the case of each row. Or give a \
             file for each, as in `measured = \"data/{{{{{CASE}}}}}.csv\"`"
        )
    })
}

/// A fit for each case that has measurements. The `names` are those of the rows, as
/// [`Column::identities`] gives them.
pub(super) fn split(whole: &Fit, names: &[f64], cases: &Cases) -> Result<Vec<Fit>, String> {
    let mut own = Column::default();
    cases.names().enumerate().for_each(|(row, name)| own.push(name, row, &Keys::default()));
    let places: HashMap<_, _> = own.identities().into_iter().map(f64::to_bits).zip(0..).collect();
    if places.len() < cases.count() {
        return Err(format!(
            "two cases have names that are the same number, so {} cannot tell them apart",
            whole.measured
        ));
    }
    let (mut rows, mut others) = (vec![Vec::new(); cases.count()], Vec::new());
    for (row, name) in names.iter().enumerate() {
        let is_measured = whole.columns.iter().any(|column| !column.values[row].is_nan());
        match places.get(&name.to_bits()) {
            Some(&case) => rows[case as usize].push(row),
            None if name.is_nan() && is_measured => {
                return Err(format!(
                    "{}, line {}: `{CASE}` is empty: name the case in each row",
                    whole.measured, whole.lines[row]
                ));
            }
            None => others.push(whole.lines[row]),
        }
    }
    let lacking = rows.iter().position(Vec::is_empty).and_then(|case| cases.name(case));
    if let Some((name, line)) = lacking.zip(others.first()) {
        return Err(format!(
            "{} has no row of the case `{name}`, and in line {line} a `{CASE}` that is not among the cases: spell them alike, or remove such rows",
            whole.measured
        ));
    }
    let parts = rows.iter().enumerate().map(|(case, rows)| part(whole, case, rows));
    let mut fits: Vec<_> = parts.filter(|fit| fit.count() > 0).collect();
    let first = fits.first_mut().ok_or_else(|| {
        format!("no row of {} has the name of a case under `{CASE}`", whole.measured)
    })?;
    let others = listed("line", others.iter())
        .map(|lines| format!("{lines}, whose `{CASE}` is not among the cases"));
    first.left_out = whole.left_out.iter().cloned().chain(others).collect();
    Ok(fits)
}

fn part(whole: &Fit, case: usize, rows: &[usize]) -> Fit {
    let chosen = |all: &Numbers| rows.iter().filter_map(|&row| all.get(row).copied()).collect();
    let key = |key: &Key| Key { values: chosen(&key.values), ..key.clone() };
    let column = |own: &Measured| Measured {
        values: chosen(&own.values),
        sigma: chosen(&own.sigma),
        ..own.clone()
    };
    Fit {
        case,
        lines: rows.iter().map(|&row| whole.lines[row]).collect(),
        key: whole.key.as_ref().map(key),
        columns: whole.columns.iter().map(column).collect(),
        others: whole.others.iter().map(key).collect(),
        left_out: Vec::new(),
        simulated: String::new(),
        measured: whole.measured.clone(),
        layout: whole.layout.clone(),
        loss: whole.loss.clone(),
        width: whole.width - 1,
        ..*whole
    }
}

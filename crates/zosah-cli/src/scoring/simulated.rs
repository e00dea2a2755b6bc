//! A simulated table as the journal holds it: named lists of numbers.

use zosah::journal::Numbers;

use crate::text::{dates::Kind, table::Column};

/// The name carries what numbers cannot: the unit from a row of units, and the kind.
pub fn stored_name(column: &Column) -> String {
    let unit = Some(&column.unit).filter(|unit| !unit.is_empty());
    let unit = unit.map(|unit| format!("{UNIT}{unit}}}")).unwrap_or_default();
    format!("{}{unit}{}", column.name, suffix(column.kind))
}

const UNIT: &str = " {in ";

fn suffix(kind: Kind) -> String {
    if kind == Kind::Number { String::new() } else { format!(" {{{}}}", kind.plural()) }
}

/// A column of text has no values, unless the measurements have one of its name.
pub struct Simulated<'a> {
    pub name: &'a str,
    pub unit: &'a str,
    pub kind: Kind,
    pub values: &'a Numbers,
}

impl<'a> Simulated<'a> {
    pub fn new((stored, values): &'a (String, Numbers)) -> Self {
        let strip = |kind| Some((stored.strip_suffix(&suffix(kind))?, kind));
        let (rest, kind) =
            Kind::ALL.into_iter().rev().find_map(strip).unwrap_or((stored, Kind::Number));
        let parts = rest.strip_suffix('}').and_then(|rest| rest.rsplit_once(UNIT));
        let (name, unit) = parts.unwrap_or((rest, ""));
        Self { name, unit, kind, values }
    }

    /// Its key in a result, if it holds numbers: its name and kind, or else its `number`.
    pub fn key(&self, number: usize) -> Option<String> {
        let name = format!("{}{}", self.name, suffix(self.kind));
        let has_numbers = !self.values.is_empty() && self.kind != Kind::Name;
        has_numbers.then(|| if name.is_empty() { number.to_string() } else { name })
    }
}

//! Which column a name or a number means.

use std::{collections::HashMap, fmt};

use serde::{Deserialize, Serialize};

use crate::text::{counted, suggestion};

/// A column as the user names it. Each is read as the other if it fits no column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Wanted {
    Name(String),
    /// Its place from 1.
    Number(usize),
}

impl Wanted {
    pub fn number(&self) -> Option<usize> {
        self.to_string().parse().ok()
    }
}

impl fmt::Display for Wanted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => name.fmt(f),
            Self::Number(number) => number.fmt(f),
        }
    }
}

/// A name without the mark of a comment, as NumPy writes a header, or of text.
pub fn plain(name: &str) -> &str {
    name.strip_prefix(['#', '\'']).unwrap_or(name).trim_start()
}

/// A name without the unit after it, and that unit: `head [m]` or `Q(m3/s)`, but not `x[2]`.
pub fn without_unit(name: &str) -> (&str, &str) {
    let square = name.rsplit_once('[').and_then(|(a, b)| Some((a, b.split_once(']')?.0)));
    let round = || name.strip_suffix(')').and_then(|n| n.split_once(" (").or(n.split_once('(')));
    let is_unit = |(stem, unit): &(&str, &str)| !stem.is_empty() && unit.parse::<usize>().is_err();
    square.or_else(round).filter(is_unit).map_or((name, ""), |(stem, unit)| (stem.trim_end(), unit))
}

/// Whether a word is more likely a unit than a name or part of a message.
pub fn is_common_unit(word: &str) -> bool {
    const UNITS: &str = "s ms sec seconds min minutes h hours d days - m mm cm km in ft \
                         g kg N kN K C V mV A mA W kW Hz Pa kPa MPa %";
    let is_marked = word.starts_with(['(', '[', '°', 'µ']) || word.contains('/');
    is_marked || UNITS.split(' ').any(|unit| unit == word)
}

/// The columns that fit each of the `wanted` best, but none that fits another of them better.
/// Letter case and units count only where they tell names apart.
pub fn matching(names: &[impl AsRef<str>], wanted: &[Wanted]) -> Vec<Vec<usize>> {
    let mut index: HashMap<_, Vec<_>> = HashMap::new();
    for (at, name) in names.iter().map(AsRef::as_ref).enumerate().filter(|(_, n)| !n.is_empty()) {
        let stem = without_unit(name).0;
        let keys = [name.into(), stem.into(), name.to_lowercase(), stem.to_lowercase()];
        (1..).zip(keys).for_each(|key| index.entry(key).or_default().push(at));
    }
    let best = |wanted: &Wanted| {
        let name = plain(&wanted.to_string()).to_owned();
        let place = wanted.number().filter(|number| (1..=names.len()).contains(number));
        let place = place.map(|number| (0, vec![number - 1]));
        let (lower, stem) = (name.to_lowercase(), without_unit(&name).0.to_lowercase());
        let mut keys = (1..).zip([name.clone(), name.clone(), lower, stem]);
        let named = keys.find_map(|key| Some((key.0, index.get(&key)?.clone())));
        // `v(x)` is neither `v(in)` nor `v(out)`.
        let named = named.filter(|(rank, all)| *rank < 4 || all.len() == 1 || !name.ends_with(')'));
        if matches!(wanted, Wanted::Number(_)) { place.or(named) } else { named.or(place) }
    };
    let found = Vec::from_iter(wanted.iter().map(|wanted| best(wanted).unwrap_or_default()));
    let mut claims = vec![usize::MAX; names.len()];
    for (rank, columns) in found.iter().filter(|(rank, _)| *rank > 0) {
        columns.iter().for_each(|&at| claims[at] = claims[at].min(*rank));
    }
    let own =
        |(rank, all): (_, Vec<usize>)| all.into_iter().filter(|&at| rank <= claims[at]).collect();
    found.into_iter().map(own).collect()
}

/// The one column that is `wanted`. The error goes on from "it has".
pub fn locate(names: &[&str], wanted: &Wanted) -> Result<usize, String> {
    let mut choices = names.iter().copied().filter(|name| !name.is_empty()).peekable();
    Err(match &*matching(names, std::slice::from_ref(wanted))[0] {
        &[column] => return Ok(column),
        [_, _, ..] => format!("more than one column `{wanted}`: give the number of one"),
        [] if wanted.number().is_some() => {
            format!("no column {wanted}: they go from 1 to {}", names.len())
        }
        [] if choices.peek().is_none() => format!(
            "no column `{wanted}`, and no header with one name for each of its {}: add one, \
             give the column's number, or set `row_names` if only the first has no name",
            counted(names.len(), "column")
        ),
        [] => format!("no column `{wanted}`: {}", suggestion(&wanted.to_string(), choices)),
    })
}

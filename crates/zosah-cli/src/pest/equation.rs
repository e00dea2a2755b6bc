//! The equations of prior information.

use anyhow::Result;
use regex::regex;

use super::{
    Index, Observation,
    lines::{Line, Place, words},
    parameters::find,
    records::{self, Record},
};
use crate::text::shortened;

const FORM: &str = "write `label 1.0 * a - 2.0 * log(b) = value weight group`";

#[derive(Debug)]
pub struct Equation {
    pub terms: Vec<Term>,
    /// Its label, right side, weight and group.
    pub observation: Observation,
}

#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub struct Term {
    pub factor: f64,
    pub parameter: usize,
    pub is_log: bool,
}

impl Term {
    /// What it adds where its parameter has this `value`.
    pub fn of(self, value: f64) -> f64 {
        self.factor * if self.is_log { value.log10() } else { value }
    }
}

/// The equations of a classic section's `lines`, and then those of the external `tables`.
pub fn read(lines: &[Line], tables: Vec<Record>, parameters: &Index) -> Result<Vec<Equation>> {
    let mut joined: Vec<Line> = Vec::new();
    for line in lines {
        match (line.text.strip_prefix('&'), joined.last_mut()) {
            (Some(rest), Some(last)) => last.text.extend([" ", rest]),
            _ => joined.push(line.clone()),
        }
    }
    let (header, mut all) = (records::header(&["name", "value", "weight", "group"]), Vec::new());
    for Line { place, text } in joined {
        let sides = text.split_once(char::is_whitespace);
        let sides = sides.and_then(|(label, rest)| Some((label, rest.rsplit_once('=')?)));
        let (label, (left, right)) = sides.ok_or_else(|| place.mistake(FORM))?;
        let terms = terms(left, &place, parameters)?;
        let record =
            Record::classic(&Line { place, text: format!("{label} {right}") }, &header, 4)?;
        all.push(Equation {
            terms,
            observation: Observation::new(&record, record.number("value")?)?,
        });
    }
    for record in tables {
        let (place, sides) = (&record.place, record.text("equation")?.rsplit_once('='));
        let (left, right) = sides.ok_or_else(|| place.mistake("the equation has no `=`"))?;
        let value = place.number(&words(right).join(" "), "the right side")?;
        let observation = Observation::new(&record, value)?;
        all.push(Equation { terms: terms(left, place, parameters)?, observation });
    }
    records::index(all.iter().map(|own| (&own.observation.name, &own.observation.place)))?;
    Ok(all)
}

fn terms(left: &str, place: &Place, parameters: &Index) -> Result<Vec<Term>> {
    let term = regex!(
        r"^([-+]?)\s*([-+]?[0-9.]+(?:[ed][-+]?[0-9]+)?)\s*\*\s*(?:log\s*\(\s*(\S+)\s*\)|(\S+))\s*"
    );
    let (left, mut all) = (left.to_lowercase(), Vec::new());
    let mut rest = left.trim();
    while !rest.is_empty() || all.is_empty() {
        let found = term.captures(rest).filter(|found| all.is_empty() || !found[1].is_empty());
        let found = found.ok_or_else(|| {
            place.mistake(format_args!("`{}` begins no term: {FORM}", shortened(rest)))
        })?;
        let sign = if &found[1] == "-" { -1.0 } else { 1.0 };
        let name = found.get(3).or(found.get(4)).map_or("", |name| name.as_str());
        all.push(Term {
            factor: sign * place.number(&found[2], "a factor")?,
            parameter: find(parameters, name, place)?,
            is_log: found.get(3).is_some(),
        });
        rest = &rest[found[0].len()..];
    }
    Ok(all)
}

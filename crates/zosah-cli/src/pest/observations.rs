//! The observation data.

use anyhow::Result;

use super::{
    Index,
    lines::{Line, Place},
    records::{self, Record},
};

/// How the groups of inequalities begin.
const LESS: [&str; 3] = ["l_", "less", "<@"];
const GREATER: [&str; 3] = ["g_", "greater", ">@"];

/// What a simulated number, or the left side of an equation, should be.
#[derive(Debug)]
pub struct Observation {
    pub place: Place,
    pub name: String,
    pub group: String,
    pub value: f64,
    pub weight: f64,
    /// The values that cost nothing. Both ends are `value`, unless it is an inequality.
    pub range: [f64; 2],
    /// That of its noise, if a table gives one besides the weight.
    pub deviation: Option<f64>,
}

impl Observation {
    pub(super) fn new(record: &Record, value: f64) -> Result<Self> {
        let (group, weight) = (record.name("group")?, record.number("weight")?);
        let begins = |starts: [&str; 3]| starts.iter().any(|start| group.starts_with(start));
        let range = match (record.optional("greater_than")?, record.optional("less_than")?) {
            (None, None) if begins(LESS) => [f64::NEG_INFINITY, value],
            (None, None) if begins(GREATER) => [value, f64::INFINITY],
            (None, None) => [value; 2],
            (low, high) => [low.unwrap_or(f64::NEG_INFINITY), high.unwrap_or(f64::INFINITY)],
        };
        if weight < 0.0 {
            return Err(record.place.mistake("a weight cannot be negative"));
        } else if range[0] > range[1] {
            return Err(record.place.mistake("`greater_than` is above `less_than`: swap them"));
        }
        let deviation = record.optional("standard_deviation")?.filter(|&own| own > 0.0);
        let (place, name) = (record.place.clone(), record.name("name")?);
        Ok(Self { place, name, group, value, weight, range, deviation })
    }

    pub fn is_weighted(&self) -> bool {
        self.weight.recip().is_finite()
    }

    pub fn is_inequality(&self) -> bool {
        self.range[0] < self.range[1]
    }

    /// Measured less `modelled`, without the weight.
    pub fn residual(&self, modelled: f64) -> f64 {
        modelled.clamp(self.range[0], self.range[1]) - modelled
    }
}

/// The observations of a classic section's `lines`, and then those of the external `tables`.
pub fn read(lines: &[Line], tables: Vec<Record>) -> Result<(Vec<Observation>, Index)> {
    let header = records::header(&["name", "value", "weight", "group"]);
    let classic = lines.iter().map(|line| Record::classic(line, &header, header.len()));
    let observation = |record: Record| Observation::new(&record, record.number("value")?);
    let all = classic.chain(tables.into_iter().map(Ok)).map(|record| observation(record?));
    let all: Vec<_> = all.collect::<Result<_>>()?;
    let index = records::index(all.iter().map(|own| (&own.name, &own.place)))?;
    Ok((all, index))
}

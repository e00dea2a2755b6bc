//! The parameter data.

use anyhow::Result;

use super::{
    Index,
    lines::{Line, Place, words},
    records::{self, Record},
};
use crate::text::shortened;

const COLUMNS: [&str; 10] = [
    "name",
    "transform",
    "change_limit",
    "value",
    "lower_bound",
    "upper_bound",
    "group",
    "scale",
    "offset",
    "dercom",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Transform {
    None,
    Log,
    Fixed,
    /// It keeps the ratio of the starts to the parameter at this place.
    Tied(usize),
}

#[derive(Debug)]
pub struct Parameter {
    pub place: Place,
    pub name: String,
    pub transform: Transform,
    pub start: f64,
    pub lower: f64,
    pub upper: f64,
    pub group: String,
    /// The model gets value × scale + offset.
    pub scale: f64,
    pub offset: f64,
    /// That of its prior, in log10 if it is `log`.
    pub deviation: Option<f64>,
    /// Whether PEST would take its derivatives with another command than the first.
    pub has_own_command: bool,
}

impl Parameter {
    /// Equal bounds leave nothing to adjust.
    pub fn is_adjustable(&self) -> bool {
        matches!(self.transform, Transform::None | Transform::Log) && self.lower < self.upper
    }

    pub fn is_log(&self) -> bool {
        self.transform == Transform::Log
    }

    fn read(record: &Record) -> Result<Self> {
        let transform = match &*record.name("transform")? {
            "none" => Transform::None,
            "log" => Transform::Log,
            "fixed" => Transform::Fixed,
            "tied" => Transform::Tied(UNTIED),
            other => Err(record.place.mistake(format_args!(
                "`{}` is no transform: choose from `none`, `log`, `fixed`, `tied`",
                shortened(other)
            )))?,
        };
        let parameter = Self {
            place: record.place.clone(),
            name: record.name("name")?,
            transform,
            start: record.number("value")?,
            lower: record.number("lower_bound")?,
            upper: record.number("upper_bound")?,
            group: record.name("group").unwrap_or_default(),
            scale: record.optional("scale")?.unwrap_or(1.0),
            offset: record.optional("offset")?.unwrap_or(0.0),
            deviation: record.optional("standard_deviation")?.filter(|&own| own > 0.0),
            has_own_command: record.optional("dercom")?.is_some_and(|number| number > 1.0),
        };
        match parameter.fault() {
            Some(fault) => Err(record.place.mistake(format_args!("`{}`: {fault}", parameter.name))),
            None => Ok(parameter),
        }
    }

    fn fault(&self) -> Option<String> {
        let Self { start, lower, upper, .. } = *self;
        Some(match self.transform {
            Transform::Fixed | Transform::Tied(_) => None?,
            _ if lower > upper => {
                format!("the lower bound ({lower:?}) is above the upper ({upper:?}): swap them")
            }
            _ if !(lower..=upper).contains(&start) => {
                format!("the start ({start:?}) must lie between {lower:?} and {upper:?}")
            }
            Transform::Log if lower <= 0.0 => "`log` needs a lower bound above zero".into(),
            _ if self.scale == 0.0 => "a scale of 0 leaves nothing to adjust".into(),
            _ => None?,
        })
    }
}

/// The parent of a tied parameter, until that has been read.
const UNTIED: usize = usize::MAX;

/// The parameters of a classic section's `lines`, and then those of the external `tables`.
pub fn read(lines: &[Line], tables: Vec<Record>) -> Result<(Vec<Parameter>, Index)> {
    let (header, mut records, mut ties) = (records::header(&COLUMNS), Vec::new(), Vec::new());
    for line in lines {
        match words(&line.text)[..] {
            [child, parent] => {
                ties.push((&line.place, child.to_lowercase(), parent.to_lowercase()))
            }
            _ => records.push(Record::classic(line, &header, COLUMNS.len() - 1)?),
        }
    }
    records.extend(tables);
    let mut all: Vec<_> = records.iter().map(Parameter::read).collect::<Result<_>>()?;
    let index = records::index(all.iter().map(|own| (&own.name, &own.place)))?;
    for (record, own) in records.iter().zip(&all) {
        ties.extend(record.name("partied").ok().map(|to| (&record.place, own.name.clone(), to)));
    }
    for (place, child, parent) in ties {
        let child = find(&index, &child, place)?;
        // A parameter that was tied once often keeps its parent's name.
        if matches!(all[child].transform, Transform::Tied(_)) {
            let at = find(&index, &parent, place)?;
            if matches!(all[at].transform, Transform::Tied(_)) || all[at].start == 0.0 {
                return Err(place.mistake(format_args!(
                    "`{parent}` cannot be a parent, as it is tied itself or starts at 0"
                )));
            }
            all[child].transform = Transform::Tied(at);
        }
    }
    match all.iter().find(|own| own.transform == Transform::Tied(UNTIED)) {
        Some(Parameter { place, name, .. }) => Err(place.mistake(format_args!(
            "`{name}` is tied, and has no parent: add a line `{name} PARENT`, or a column `partied`"
        ))),
        None => Ok((all, index)),
    }
}

pub fn find(index: &Index, name: &str, place: &Place) -> Result<usize> {
    index.get(name).copied().ok_or_else(|| {
        place.mistake(format_args!("the control file has no parameter `{}`", shortened(name)))
    })
}

//! Variables that take only some values.

/// Doubles count in ones up to here.
const MAX_INTEGER: f64 = 9e15;
/// The most values in a catalogue.
pub const MAX_CATALOGUE: usize = 1_000_000;

/// The values that a variable may take inside its bounds. No other reaches the objective.
#[derive(Clone, Debug, PartialEq)]
pub enum Discrete {
    /// The whole numbers.
    Integer,
    /// These numbers, in any order.
    Catalogue(Vec<f64>),
}

impl Discrete {
    /// Whether `value` is one of them.
    pub fn allows(&self, value: f64) -> bool {
        match self {
            Self::Integer => value.fract() == 0.0 && value.abs() <= MAX_INTEGER,
            Self::Catalogue(values) => values.contains(&value),
        }
    }

    /// The allowed value in [lower, upper] that is nearest to `value`, if there is any.
    pub fn nearest(&self, value: f64, lower: f64, upper: f64) -> Option<f64> {
        match self {
            Self::Integer => {
                let (least, most) =
                    (lower.ceil().max(-MAX_INTEGER), upper.floor().min(MAX_INTEGER));
                (least <= most).then(|| value.round().clamp(least, most) + 0.0)
            }
            Self::Catalogue(values) => {
                let inside = values.iter().copied().filter(|v| (lower..=upper).contains(v));
                inside.min_by(|a, b| (a - value).abs().total_cmp(&(b - value).abs()))
            }
        }
    }

    /// What is wrong with it for a variable with this start and these bounds.
    pub(super) fn fault(&self, start: f64, lower: f64, upper: f64) -> Option<String> {
        if let Self::Catalogue(values) = self {
            if !(1..=MAX_CATALOGUE).contains(&values.len()) {
                return Some(match values.len() {
                    0 => "the catalogue is empty".into(),
                    count => format!("{count} values are past the limit of {MAX_CATALOGUE}"),
                });
            }
            if let Some(value) = values.iter().find(|value| !value.is_finite()) {
                return Some(format!("the catalogue holds {value}"));
            }
        }
        let Some(nearest) = self.nearest(start, lower, upper) else {
            return Some(format!("no allowed value is inside the bounds [{lower:?}, {upper:?}]"));
        };
        (nearest != start).then(|| match self {
            Self::Integer => format!("the start {start:?} is not an integer"),
            Self::Catalogue(_) => {
                format!("the start {start:?} is not in the catalogue; the nearest is {nearest:?}")
            }
        })
    }
}

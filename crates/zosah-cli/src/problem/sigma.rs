//! The error of a measurement, as the problem file gives it.

use anyhow::Result;

use super::document::Entry;
use crate::text::number;

#[derive(Clone, Copy)]
pub enum Sigma {
    Absolute(f64),
    /// A share of the measured value.
    Share(f64),
}

/// Whether a `sigma` asks for a level that is estimated with the parameters.
pub fn is_estimate(entry: Entry) -> bool {
    entry.text().is_ok_and(|text| text.trim().eq_ignore_ascii_case("estimate"))
}

impl Sigma {
    /// `0.02` or `"3%"`.
    pub fn read(entry: Entry) -> Result<Self> {
        let percent = entry.text().ok().and_then(|text| text.trim().strip_suffix('%'));
        let size = percent.map_or(entry.number().ok(), |percent| number::parse(percent.trim()));
        match size.filter(|size| *size > 0.0 && size.is_finite()) {
            Some(size) if percent.is_some() => Ok(Self::Share(size / 100.0)),
            Some(size) => Ok(Self::Absolute(size)),
            None => Err(entry.mistake(format_args!(
                r#"`{}` must be an error above zero, such as 0.02 or "3%""#,
                entry.key
            ))),
        }
    }

    pub fn of(self, measured: f64) -> f64 {
        match self {
            Self::Absolute(error) => error,
            Self::Share(share) => share * measured.abs(),
        }
    }
}

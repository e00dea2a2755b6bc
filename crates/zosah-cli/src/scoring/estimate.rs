//! A parameter or a prediction, with its error and its interval.

use serde::{Deserialize, Serialize};
use zosah::EndKind;

use crate::text::number;

/// One number that a fit has found.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Estimate {
    pub name: String,
    pub value: f64,
    pub error: Option<f64>,
    /// Whether it was searched in its logarithm.
    pub is_logarithmic: bool,
    pub interval: Option<[End; 2]>,
}

/// One end of a profile interval.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct End {
    /// `None` if it is open.
    pub value: Option<f64>,
    pub is_on_bound: bool,
    pub is_unsure: bool,
}

impl From<zosah::End> for End {
    fn from(end: zosah::End) -> Self {
        Self {
            value: Some(end.value).filter(|value| value.is_finite()),
            is_on_bound: end.kind == EndKind::Bound,
            is_unsure: end.kind == EndKind::Unsure,
        }
    }
}

impl Estimate {
    /// The values that lie so many standard `errors` below and above it.
    pub fn linear(&self, errors: f64) -> Option<[f64; 2]> {
        let (value, step) = (self.value, errors * self.error?);
        Some([-step, step].map(|step| match self.is_logarithmic {
            true => value * (step / value).exp(),
            false => value + step,
        }))
    }

    /// `6.03 ± 0.12`, or in a logarithm `6.03 (5.91 to 6.15)`, which never crosses zero.
    pub fn with_error(&self) -> Option<String> {
        Some(match self.is_logarithmic {
            true => format!("{} ({})", self.rounded(self.value), self.range(self.linear(1.0)?)),
            false => with_error(self.value, self.error?),
        })
    }

    /// A value near its own, to the digits that tell it from that.
    pub fn rounded(&self, value: f64) -> String {
        let ends = self.interval.iter().flatten().filter_map(|end| end.value);
        let gaps = ends.map(|end| (end - self.value).abs()).chain(self.error);
        let gap = gaps.filter(|&gap| gap > 0.0).reduce(f64::min);
        let gap = gap.unwrap_or(1e-3 * value.abs()).max((value - self.value).abs() / 5.0);
        let digits = 2.0 + value.abs().log10().floor() - gap.log10().floor();
        let digits = (digits.max(2.0) as usize).min(12);
        let text = format!("{:.*e}", digits - 1, value + 0.0);
        match text.split_once('e').and_then(|(_, power)| power.parse::<i32>().ok()) {
            Some(power @ -3..6) => {
                let decimals = (digits as i32 - 1 - power).max(0) as usize;
                format!("{:.decimals$}", text.parse().unwrap_or(value))
            }
            _ => text,
        }
    }

    pub fn range(&self, [low, high]: [f64; 2]) -> String {
        format!("{} to {}", self.rounded(low), self.rounded(high))
    }

    /// The ends of its interval, infinite where they are open.
    pub fn ends(&self) -> Option<[f64; 2]> {
        let [low, high] = self.interval?.map(|end| end.value);
        Some([low.unwrap_or(f64::NEG_INFINITY), high.unwrap_or(f64::INFINITY)])
    }

    /// Its interval, and a word on each end that was not plainly found.
    pub fn profile(&self) -> Option<String> {
        let shown = |end: End| match end.value {
            None if end.is_unsure => "unknown (unsure)".to_owned(),
            None => "open".to_owned(),
            Some(value) if end.is_unsure => format!("{} (unsure)", self.rounded(value)),
            Some(value) if end.is_on_bound => format!("{} (its bound)", number::rounded(value, 10)),
            Some(value) => self.rounded(value),
        };
        Some(self.interval?.map(shown).join(" to "))
    }

    pub fn is_unsure(&self) -> bool {
        self.interval.iter().flatten().any(|end| end.is_unsure)
    }
}

/// `6.03 ± 0.12`: the error to two digits, and the value to the same place, or to twelve digits.
fn with_error(value: f64, error: f64) -> String {
    let power = |number: f64, decimals: usize| -> i32 {
        let text = format!("{number:.decimals$e}");
        text.split_once('e').and_then(|(_, power)| power.parse().ok()).unwrap_or(0)
    };
    let (size, last) = (power(value.abs().max(error), 11), power(error, 1) - 1);
    if error == 0.0 || size - last >= 12 || last.abs() > 290 {
        return format!("{} ± {}", number::rounded(value, 12), number::rounded(error, 2));
    }
    let shift = if (-3..6).contains(&size) && last <= 0 { 0 } else { size.max(last + 1) };
    let show = |number: f64| {
        let decimals = (shift - last) as usize;
        let digits = (number / 10_f64.powi(last)).round() + 0.0;
        let mantissa = format!("{:.decimals$}", digits / 10_f64.powi(shift - last));
        if shift == 0 { mantissa } else { format!("{mantissa}e{shift}") }
    };
    format!("{} ± {}", show(value), show(error))
}

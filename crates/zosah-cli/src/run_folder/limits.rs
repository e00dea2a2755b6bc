//! `limits.csv`: how each limited number stands at the best point.

use anyhow::Result;
use csv::Writer;
use zosah::LimitState;

use super::table::text_cell;
use crate::text::number;

const HEADER: [&str; 8] =
    ["name", "value", "lower", "upper", "tolerance", "violation", "status", "multiplier"];

pub fn table(states: &[LimitState]) -> Result<Vec<u8>> {
    let mut writer = Writer::from_writer(Vec::new());
    let has_margin = states.iter().any(|state| state.margin > 0.0);
    writer.write_record(HEADER.into_iter().chain(has_margin.then_some("margin")))?;
    let cell = |value: f64| if value.is_finite() { number::exact(value) } else { String::new() };
    for state in states {
        let status = match () {
            () if state.is_conflicting => "conflicting",
            () if state.violation > 0.0 => "broken",
            () if state.is_active => "active",
            () => "slack",
        };
        let numbers = [state.value, state.lower, state.upper, state.tolerance, state.violation];
        let last = [status.to_owned(), state.multiplier.map(cell).unwrap_or_default()];
        let last = last.into_iter().chain(has_margin.then(|| cell(state.margin)));
        writer.write_record(
            [text_cell(&state.label())].into_iter().chain(numbers.map(cell)).chain(last),
        )?;
    }
    Ok(writer.into_inner()?)
}

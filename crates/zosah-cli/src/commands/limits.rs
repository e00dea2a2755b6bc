//! The limits at a point, for people and as JSON.

use std::io::{self, Write};

use serde_json::{Value, json};
use zosah::LimitState;

use crate::scoring::standing;

/// The most limits that are listed, and the fewest.
const MOST: usize = 20;
const FEWEST: usize = 3;

/// The limits that are broken or active, or else the nearest. `place` says where the rest are.
pub fn print(out: &mut impl Write, states: &[LimitState], place: &str) -> io::Result<()> {
    if states.is_empty() {
        return Ok(());
    }
    let ranked = standing::ranked(states);
    let mattering = ranked.partition_point(|state| standing::matters(state));
    let shown = if mattering == 0 { FEWEST.min(states.len()) } else { mattering.min(MOST) };
    let nearest = if mattering == 0 && shown < states.len() { " The nearest are:" } else { "" };
    writeln!(out, "{}{nearest}", standing::headline(states))?;
    let width =
        ranked[..shown].iter().map(|state| state.label().chars().count()).max().unwrap_or(0);
    for state in &ranked[..shown] {
        let (value, remark) = (standing::value(state), standing::remark(state));
        writeln!(out, "  {:width$} = {value}  ({remark})", state.label())?;
    }
    match mattering.saturating_sub(shown) {
        0 => Ok(()),
        more => writeln!(out, "  and {more} more{place}"),
    }
}

/// An open end is null.
pub fn json(states: &[LimitState]) -> Value {
    let object = |state: &LimitState| {
        json!({
            "name": state.label(),
            "value": state.value,
            "lower": state.lower,
            "upper": state.upper,
            "tolerance": state.tolerance,
            "margin": state.margin,
            "violation": state.violation,
            "active": state.is_active,
            "multiplier": state.multiplier,
            "conflicting": state.is_conflicting,
        })
    };
    states.iter().map(object).collect()
}

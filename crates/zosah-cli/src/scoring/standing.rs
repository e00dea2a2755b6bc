//! How a point stands against the limits, in words.

use std::collections::HashMap;

use zosah::LimitState;

use crate::text::number::rounded;

/// One sentence on all the limits.
pub fn headline(states: &[LimitState]) -> String {
    let count = |test: fn(&LimitState) -> bool| states.iter().filter(|state| test(state)).count();
    let are = |count: usize| format!("{count} {}", if count == 1 { "is" } else { "are" });
    let all = match states.len() {
        1 => "The limit holds".to_owned(),
        limits => format!("All {limits} limits hold"),
    };
    match (count(|state| state.violation > 0.0), count(|state| state.is_active)) {
        (0, 0) => format!("{all}."),
        (0, _) if states.len() == 1 => format!("{all}, and is active."),
        (0, active) => format!("{all}, and {} active.", are(active)),
        _ if states.len() == 1 => "Not feasible: the limit is broken.".to_owned(),
        (broken, _) => {
            format!("Not feasible: of {} limits, {} broken.", states.len(), are(broken))
        }
    }
}

/// What a margin of so many `sigmas` has `cost`, where the value is `f`.
pub fn margin_cost(sigmas: f64, cost: Option<f64>, f: f64) -> String {
    let margin = format!("The margin of {sigmas} sigmas");
    match cost.map(|cost| (cost, 100.0 * cost / f.abs())) {
        None => format!(
            "{margin} counts as part of each limit. Its cost is known once the search has ended."
        ),
        Some((0.0, _)) => format!("{margin} has cost nothing."),
        Some((cost, percent)) => {
            let share = if percent < 100.0 {
                format!(", or {}% of f", rounded(percent, 2))
            } else {
                String::new()
            };
            format!("{margin} has cost about {}{share}.", rounded(cost, 2))
        }
    }
}

/// Whether a limit is broken, in conflict or active.
pub fn matters(state: &LimitState) -> bool {
    state.violation > 0.0 || state.is_conflicting || state.is_active
}

/// The conflicting limits, the broken ones, the active ones by their worth, and the rest by their
/// nearness. Outputs have different units, so each is measured by its limit's size.
pub fn ranked(states: &[LimitState]) -> Vec<&LimitState> {
    let mut largest = HashMap::new();
    for state in states {
        let held = largest.entry(&state.output).or_insert(f64::MIN_POSITIVE);
        *held = state.value.abs().max(*held);
    }
    let key = |state: &LimitState| {
        let (_, end, margin) = nearer_end(state);
        let size = if end.is_normal() { end.abs() } else { largest[&state.output] };
        let worth = state.multiplier.filter(|_| state.is_active && state.violation == 0.0);
        let group = [state.is_conflicting, state.violation > 0.0, state.is_active].map(|is| !is);
        (group, worth.map_or((margin - state.margin) / size, |worth| -worth.abs() * size))
    };
    let mut keyed: Vec<_> = states.iter().map(|state| (key(state), state)).collect();
    keyed.sort_by(|(a, _), (b, _)| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    keyed.into_iter().map(|(_, state)| state).collect()
}

/// The value, with enough digits to tell it from a limit that it breaks.
pub fn value(state: &LimitState) -> String {
    let hidden =
        if state.violation > 0.0 { (state.value / state.violation).abs().log10() } else { 0.0 };
    rounded(state.value + 0.0, (hidden + 3.0).clamp(7.0, 17.0) as usize)
}

/// Where the value lies, and what easing the limit would gain.
pub fn remark(state: &LimitState) -> String {
    let (side, end, margin) = nearer_end(state);
    let (limit, gap) = (rounded(end, 10), rounded(margin.abs(), 3));
    let (is_equality, is_broken) = (state.lower == state.upper, state.violation > 0.0);
    let direction = if state.value < end { "below" } else { "above" };
    let place = match () {
        () if end.is_infinite() => "it has no limit".to_owned(),
        () if is_equality && is_broken => format!("broken: {gap} {direction} the required {limit}"),
        () if is_equality => format!("equal to {limit} within {}", rounded(state.tolerance, 2)),
        () if state.margin > 0.0 && margin >= 0.0 => {
            let (needed, place) =
                (rounded(state.margin, 3), format!("{direction} its {side} limit of {limit}"));
            match (is_broken, state.is_active) {
                (true, _) => format!("broken: {gap} {place}, and its margin is {needed}"),
                (false, true) => format!("at its margin, {gap} {place}"),
                (false, false) => format!("{gap} {place}, and its margin is {needed}"),
            }
        }
        () if is_broken => format!("broken: {gap} {direction} its {side} limit of {limit}"),
        () if state.is_active => format!("at its {side} limit of {limit}"),
        () => format!("{gap} {direction} its {side} limit of {limit}"),
    };
    match state.multiplier.filter(|&rate| rate != 0.0 && !is_broken) {
        _ if state.is_conflicting => format!("{place}; it is part of the conflict"),
        Some(rate) if is_equality => {
            format!("{place}; raising that changes f by {} per unit", rounded(rate, 3))
        }
        Some(rate) => format!("{place}; easing it gains {} per unit", rounded(rate.abs(), 3)),
        None => place,
    }
}

/// `≥ 75`, or `-0.5 to 0.5`.
pub fn ends(lower: f64, upper: f64) -> String {
    let [from, to] = [lower, upper].map(|end| rounded(end, 7));
    match (lower.is_finite(), upper.is_finite()) {
        _ if lower == upper => format!("= {from}"),
        (true, true) => format!("{from} to {to}"),
        (true, false) => format!("≥ {from}"),
        (false, _) => format!("≤ {to}"),
    }
}

/// Its name, its number, and how far the value lies inside it.
pub fn nearer_end(state: &LimitState) -> (&'static str, f64, f64) {
    let (above_lower, below_upper) = (state.value - state.lower, state.upper - state.value);
    match above_lower < below_upper {
        true => ("lower", state.lower, above_lower),
        false => ("upper", state.upper, below_upper),
    }
}

/// Whether `x` is on a `bound` of a range of this `width`. The best point may be a probe a hair inside it.
pub fn is_on(x: f64, bound: f64, width: f64) -> bool {
    x == bound || (bound.is_finite() && (x - bound).abs() <= 1e-5 * bound.abs().min(width))
}

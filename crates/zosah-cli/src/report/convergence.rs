//! Every value, and the best so far.

use std::{
    cmp::{self, Ordering},
    collections::BTreeMap,
};

use maud::{Markup, html};

use super::{
    axis::{self, Axis, LEFT, RIGHT, TOP},
    run::Run,
};

const BOTTOM: f64 = 300.0;

pub fn section(run: &Run, best: f64) -> Markup {
    let across = Axis::new([0.0, run.evaluations.len().max(7) as f64], [LEFT, RIGHT], false);
    let up = value_axis(run, best).onto([BOTTOM, TOP]);
    let outcomes =
        || run.evaluations.iter().zip(1..).map(|(e, count)| (across.pixel(f64::from(count)), e));
    let valued = |is_feasible: bool| {
        let chosen = outcomes().filter(move |(_, e)| (run.violation(e) == 0.0) == is_feasible);
        chosen.filter_map(|(x, e)| Some((x, e.outcome.value()?)))
    };
    let dots =
        |is_feasible| axis::dots(valued(is_feasible).map(|(x, value)| (x, up.pixel(value))), 3);
    let failures =
        outcomes().filter(|(_, e)| e.outcome.value().is_none()).map(|(x, _)| (x, TOP as i32 - 6));

    let beats_result = |value: f64| run.goal.rank(value, best).is_lt();
    let counting = valued(true).filter(|&(_, value)| !beats_result(value));
    let has_limits = !run.limits.is_empty();
    let plot = html! {
        @if has_limits { path.dots.infeasible d=(dots(false)) {} }
        path.dots d=(dots(true)) {}
        path.dots.failed d=(axis::dots(failures, 3)) {}
        path.line d=(record_line(counting, up, |a, b| run.goal.rank(a, b))) {}
    };
    html! {
        section #convergence {
            h2 { "Convergence" }
            p {
                "The line is the best " @if has_limits { "feasible " } "value so far"
                @if up.is_logarithmic { ", on a logarithmic scale" }
                ". Grey dots are " (run.noun()) "s, " @if has_limits { "orange ones break a limit, " }
                "and red ones " @if has_limits { "are " } "failures. Values off the scale lie on its edge."
                @if run.has_levels() { " Noise levels are estimated, so from here on a value is −2 ln of the likelihood times the priors, less a constant." }
                @if valued(true).any(|(_, value)| beats_result(value)) {
                    " The line leaves out values that beat the result but do not count: lucky noise, a glitch, or a point that is no longer allowed."
                }
            }
            (axis::chart("Value against evaluations", (&across.labels(), &format!("{}s", run.noun())), (&up.labels(), BOTTOM), plot))
            @if let Some(chart) = violations(run, across) { (chart) }
        }
    }
}

/// The way to the first feasible point, if the start was none.
fn violations(run: &Run, across: Axis) -> Option<Markup> {
    const BOTTOM: f64 = 160.0;
    let valued = run.evaluations.iter().zip(1..).filter(|(e, _)| e.outcome.value().is_some());
    let all = valued.map(|(e, count)| (across.pixel(f64::from(count)), run.violation(e)));
    let missed = all.clone().filter(|&(_, violation)| violation > 0.0);
    let (_, first) = all.clone().next().filter(|&(_, violation)| violation > 0.0)?;
    let least = missed.clone().fold(first, |least, (_, violation)| violation.min(least));
    let up = Axis::new([least.max(1e-12 * first) / 10.0, 10.0 * first], [BOTTOM, TOP], true);
    let plot = html! {
        path.dots.infeasible d=(axis::dots(missed.map(|(x, violation)| (x, up.pixel(violation))), 3)) {}
        path.line d=(record_line(all, up, |a, b| a.total_cmp(&b))) {}
    };
    Some(html! {
        p #violations { "The start broke a limit. This is how far each evaluation missed its worst one. The line is the least so far, and falls to the edge at the first feasible point." }
        (axis::chart("Violation against evaluations", (&across.labels(), &format!("{}s", run.noun())), (&up.labels(), BOTTOM), plot))
    })
}

/// The path of the best so far, from values at their pixels across.
fn record_line(
    values: impl Iterator<Item = (i32, f64)>,
    up: Axis,
    rank: impl Fn(f64, f64) -> Ordering,
) -> String {
    let (mut record, mut records) = (f64::NAN, BTreeMap::new());
    for (x, value) in values {
        record = cmp::min_by(record, value, |&a, &b| rank(a, b));
        records.insert(x, up.pixel(record));
    }
    let first = records.first_key_value().map(|(x, y)| format!("M{x} {y}"));
    first.into_iter().chain(records.iter().map(|(x, y)| format!("H{x}V{y}"))).collect()
}

/// From the best value to the first, or to most values if they are worse. Wild ones are left out.
pub fn value_axis(run: &Run, best: f64) -> Axis {
    let mut values: Vec<_> = run.values().map(|(_, value)| run.goal.score(value)).collect();
    let (first, rank) = (values[0], values.len() * 9 / 10);
    let worst = run.goal.value(values.select_nth_unstable_by(rank, f64::total_cmp).1.max(first));
    // Values that break a limit may be better than the best.
    let infeasible = run.values().filter(|(evaluation, _)| run.violation(evaluation) > 0.0);
    let mut beyond: Vec<_> =
        infeasible.map(|(_, value)| run.goal.score(value)).chain([run.goal.score(best)]).collect();
    let rank = beyond.len() / 10;
    let least = run.goal.value(*beyond.select_nth_unstable_by(rank, f64::total_cmp).1);
    let (low, high) = (best.min(worst).min(least), best.max(worst).max(least));
    let is_logarithmic = low > 0.0 && high > 30.0 * low;
    let margin = (high - low) / 20.0;
    let ends = if is_logarithmic { [low / 1.5, high * 2.0] } else { [low - margin, high + margin] };
    Axis::new(ends, [0.0, 1.0], is_logarithmic)
}

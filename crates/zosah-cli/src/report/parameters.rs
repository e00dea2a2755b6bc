//! Each parameter against its bounds, and its sensitivity.

use std::cell::LazyCell;

use maud::{Markup, html};
use zosah::{Point, Variable};

use super::{
    axis::{self, Axis},
    convergence,
    quadratic::{MOST_PARAMETERS, Quadratic},
    run::{Parameter, Run},
    sensitivity::{Evidence, SHARE, coordinate},
};
use crate::text::number::rounded;

/// The most parameters on a page.
const ROWS: usize = 200;

struct Row<'a> {
    index: usize,
    parameter: &'a Parameter,
    best: f64,
    /// The bounds, or on an open side the farthest value tried.
    ends: [f64; 2],
}

pub fn section(run: &Run, best: &Point, value: f64) -> Markup {
    let parameters = run.parameters.iter().enumerate().take(ROWS);
    let rows: Vec<_> =
        parameters.map(|(index, parameter)| Row::new(run, index, parameter, best)).collect();
    let up = convergence::value_axis(run, value).onto([40.0, 4.0]);
    let bound = |bound: Option<f64>| bound.map_or("none".to_owned(), |bound| rounded(bound, 6));
    html! {
        section #parameters {
            h2 { "Parameters" }
            p {
                "Each chart runs from bound to bound, or over the values tried where there is none. "
                "Dots are evaluations, on the value scale above. The dashed line is the start, and the solid one the best."
                @if run.parameters.len() > ROWS { " These are the first " (ROWS) "; best.csv has them all." }
            }
            table {
                tr { th { "Name" } th.number { "Start" } th.number { "Best" } th.number { "Lower" } th {} th { "Upper" } th {} }
                @for row in &rows {
                    tr {
                        th { (row.parameter.name) }
                        td.number { (rounded(row.parameter.start, 6)) }
                        td.number title=(row.best) { strong { (rounded(row.best, 6)) } }
                        td.number { (bound(row.parameter.lower)) }
                        td.scatter { (row.scatter(run, up)) }
                        td { (bound(row.parameter.upper)) }
                        td.note { (row.parameter.note(row.best)) }
                    }
                }
            }
        }
        (sensitivity(run, &rows, best, value))
    }
}

fn sensitivity(run: &Run, rows: &[Row], best: &Point, value: f64) -> Markup {
    let evidence = Evidence::new(run);
    let quadratic = LazyCell::new(|| Quadratic::fit(run, best, value));
    let measure = |row: &Row| {
        let [first, last] = [row.parameter.start, row.best].map(|at| SHARE * row.range(at));
        let fitted = || quadratic.as_ref()?.change(row.index, last);
        let near_best = evidence.near_best(row.index, last).or_else(fitted);
        [(evidence.at_start(row.index, first), first), (near_best, last)]
    };
    let mut measured: Vec<_> = rows
        .iter()
        .filter(|row| !row.parameter.is_fixed())
        .map(|row| (row, measure(row)))
        .collect();
    // A few chance pairs rank nothing.
    let is_shown = |&column: &usize| {
        2 * measured.iter().filter(|(_, effects)| effects[column].0.is_some()).count()
            > measured.len()
    };
    let columns: Vec<_> = (0..2).filter(is_shown).collect();
    let size = |(change, _): (Option<f64>, f64)| change.map_or(0.0, f64::abs);
    let first = columns.first().copied().unwrap_or(0);
    measured.sort_by(|a, b| size(b.1[first]).total_cmp(&size(a.1[first])));
    let sizes =
        measured.iter().flat_map(|(_, effects)| columns.iter().map(|&at| size(effects[at])));
    let largest = sizes.fold(f64::MIN_POSITIVE, f64::max);
    html! {
        section #sensitivity {
            h2 { "Sensitivity" }
            p {
                "The change of the value when one parameter alone moves by 1% of its range, estimated from evaluations that differ in it alone, or from a quadratic through the last ones. "
                @if !run.limits.is_empty() { "Such a move may break a limit. " }
                @if columns.is_empty() {
                    "This run has too few of those."
                } @else {
                    "All bars share one scale. "
                    @if !columns.contains(&1) { "Near the best point there are too few of those: a run of up to " (MOST_PARAMETERS) " parameters makes them when it checks its result." }
                }
            }
            @if !columns.is_empty() {
                table {
                    tr { th { "Name" } @for &column in &columns { th colspan="2" { (["At the start", "Near the best point"][column]) } } }
                    @for (row, effects) in &measured {
                        tr {
                            th { (row.parameter.name) }
                            @for &column in &columns {
                                @if let (Some(change), moved) = effects[column] {
                                    td.bar { div style={ "width:" (rounded(100.0 * change.abs() / largest, 3)) "%" } {} }
                                    td { (rounded(change + 0.0, 3)) span.note { " for a move of " (rounded(moved, 2)) } }
                                } @else {
                                    td.note colspan="2" { "it never moved alone here" }
                                }
                            }
                        }
                    }
                }
            }
        }
    }
}

impl<'a> Row<'a> {
    fn new(run: &Run, index: usize, parameter: &'a Parameter, best: &Point) -> Self {
        let tried = || run.values().map(|(evaluation, _)| coordinate(&evaluation.point, index));
        let low = parameter.lower.unwrap_or_else(|| tried().fold(parameter.start, f64::min));
        let high = parameter.upper.unwrap_or_else(|| tried().fold(parameter.start, f64::max));
        Self { index, parameter, best: coordinate(best, index), ends: [low, high] }
    }

    /// The distance between the bounds. Without them, or if they are far away, the parameter's size.
    /// On a logarithmic scale, it is the same ratio wherever the parameter is `at`.
    fn range(&self, at: f64) -> f64 {
        let Parameter { start, lower, upper, .. } = *self.parameter;
        if lower.and(upper).is_some() && self.is_logarithmic() {
            return at * (self.ends[1] / self.ends[0]).ln();
        }
        let size = Some(start.abs().max(self.best.abs())).filter(|&size| size > 0.0).unwrap_or(1.0);
        let width = lower.zip(upper).map(|(lower, upper)| upper - lower);
        width.filter(|&width| width <= 1000.0 * size.max(1.0)).unwrap_or(size)
    }

    fn is_logarithmic(&self) -> bool {
        let mut variable = Variable::new(self.ends[0]);
        [variable.lower, variable.upper] = self.ends;
        zosah::scaling(&[variable])[0].logarithmic
    }

    fn scatter(&self, run: &Run, up: Axis) -> Markup {
        let across = Axis::new(self.ends, [4.0, 296.0], self.is_logarithmic());
        let dots = |is_feasible: bool| {
            let chosen = run.values().filter(|(e, _)| (run.violation(e) == 0.0) == is_feasible);
            axis::dots(
                chosen.map(|(e, value)| {
                    (across.pixel(coordinate(&e.point, self.index)), up.pixel(value))
                }),
                3,
            )
        };
        html! {
            svg viewBox="0 0 300 44" role="img" aria-label={ "Value against " (self.parameter.name) } {
                rect.frame width="300" height="44" rx="3" {}
                @if !run.limits.is_empty() { path.dots.infeasible d=(dots(false)) {} }
                path.dots d=(dots(true)) {}
                path.start d={ "M" (across.pixel(self.parameter.start)) " 0v44" } {}
                path.line d={ "M" (across.pixel(self.best)) " 0v44" } {}
                @if across.is_logarithmic { text x="294" y="38" text-anchor="end" { "log" } }
            }
        }
    }
}

//! Each parameter against its bounds.

use maud::{Markup, html};
use zosah::Point;

use super::{
    axis::{self, Axis},
    convergence,
    run::{Parameter, Run, is_logarithmic},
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
    if run.singles.is_empty() {
        return html! {};
    }
    let parameters = run.singles.iter().take(ROWS).map(|&at| (at, &run.parameters[at]));
    let rows: Vec<_> =
        parameters.map(|(index, parameter)| Row::new(run, index, parameter, best)).collect();
    let up = convergence::value_axis(run, value).onto([40.0, 4.0]);
    let bound = |bound: Option<f64>| bound.map_or("none".to_owned(), |bound| rounded(bound, 6));
    html! {
        section #parameters {
            h2 { "Parameters" }
            p {
                "Each chart runs from bound to bound, or over the values tried where there is none. "
                "Dots are " (run.noun()) "s, as high as their value" @if !run.limits.is_empty() { ", and orange if they break a limit" } ". Red ones at the top have failed. The dashed line is the start, and the solid one the best."
                @if run.singles.len() > ROWS { " These are the first " (ROWS) "; best.csv has them all." }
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
    }
}

fn coordinate(point: &Point, parameter: usize) -> f64 {
    let change = point.changes().iter().find(|&&(index, _)| index == parameter);
    change.map_or(point.base()[parameter], |&(_, value)| value)
}

impl<'a> Row<'a> {
    fn new(run: &Run, index: usize, parameter: &'a Parameter, best: &Point) -> Self {
        let tried = || run.values().map(|(evaluation, _)| coordinate(&evaluation.point, index));
        let low = parameter.lower.unwrap_or_else(|| tried().fold(parameter.start, f64::min));
        let high = parameter.upper.unwrap_or_else(|| tried().fold(parameter.start, f64::max));
        Self { index, parameter, best: coordinate(best, index), ends: [low, high] }
    }

    fn scatter(&self, run: &Run, up: Axis) -> Markup {
        let across = Axis::new(self.ends, [4.0, 296.0], is_logarithmic(self.ends));
        let dots = |is_feasible: bool| {
            let chosen = run.values().filter(|(e, _)| (run.violation(e) == 0.0) == is_feasible);
            axis::dots(
                chosen.map(|(e, value)| {
                    (across.pixel(coordinate(&e.point, self.index)), up.pixel(value))
                }),
                3,
            )
        };
        let failed = run.evaluations.iter().filter(|own| own.outcome.value().is_none());
        let failed = failed.map(|own| (across.pixel(coordinate(&own.point, self.index)), 2));
        html! {
            svg viewBox="0 0 300 44" role="img" aria-label={ "Value against " (self.parameter.name) } {
                rect.frame width="300" height="44" rx="3" {}
                @if !run.limits.is_empty() { path.dots.infeasible d=(dots(false)) {} }
                path.dots d=(dots(true)) {}
                path.dots.failed d=(axis::dots(failed, 3)) {}
                path.start d={ "M" (across.pixel(self.parameter.start)) " 0v44" } {}
                path.line d={ "M" (across.pixel(self.best)) " 0v44" } {}
                @if across.is_logarithmic { text x="294" y="38" text-anchor="end" { "log" } }
            }
        }
    }
}

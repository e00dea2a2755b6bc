//! Each profile interval beside the linear one of the same probability.

use maud::{Markup, html};

use super::{axis::Axis, run::Run};
use crate::scoring::{Estimate, Findings};

/// The most intervals on a page.
const ROWS: usize = 200;

/// The edges of a picture, and where finite ends may lie, in pixels.
const EDGES: [f64; 2] = [2.0, 298.0];
const INSIDE: [f64; 2] = [24.0, 276.0];

/// Empty unless the run was asked for intervals.
pub fn section(run: &Run, findings: &Findings) -> Markup {
    let Some(title) = findings.intervals_title() else {
        return html! {};
    };
    let free = findings.parameters.iter().zip(&run.parameters).filter(|(_, own)| !own.is_fixed());
    let all = free.map(|(estimate, _)| estimate).chain(&findings.predictions);
    let all: Vec<_> = all.filter(|estimate| estimate.interval.is_some()).collect();
    html! {
        section #intervals {
            h2 { (title) }
            p {
                "The blue bar holds the values at which the fit is nearly as good, if the other parameters make up for them. "
                "The grey one is what the standard error would give. Where they differ, go by the blue one. "
                (findings.legend().join(" "))
                @if all.len() > ROWS { " These are the first " (ROWS) "; errors.json has them all." }
            }
            table {
                tr { th { "Name" } th.number { "Value" } th { "Profile" } th {} th { "Linear" } }
                @for estimate in all.into_iter().take(ROWS) {
                    @let linear = estimate.linear(findings.level_in_errors);
                    tr {
                        th { (estimate.name) }
                        td.number title=(estimate.value) { (estimate.rounded(estimate.value)) }
                        td.remark { strong { (estimate.profile().unwrap_or_default()) } }
                        td.scatter { (picture(estimate, linear)) }
                        td.note { (linear.map_or("none".to_owned(), |ends| estimate.range(ends))) }
                    }
                }
            }
        }
    }
}

fn picture(estimate: &Estimate, linear: Option<[f64; 2]>) -> Markup {
    let profile = estimate.ends().unwrap_or_default();
    let is_drawn = |end: &f64| end.is_finite() && (*end > 0.0 || !estimate.is_logarithmic);
    let drawn = profile.into_iter().chain(linear.into_iter().flatten()).filter(is_drawn);
    let ends = [f64::min, f64::max].map(|further| drawn.clone().fold(estimate.value, further));
    let across = Axis::new(ends, INSIDE, estimate.is_logarithmic);
    let pixels = |ends: [f64; 2]| {
        [0, 1]
            .map(|side| if is_drawn(&ends[side]) { across.place(ends[side]) } else { EDGES[side] })
    };
    let bar = |ends: [f64; 2], y: i32| {
        let [from, to] = pixels(ends);
        format!("M{from:.1} {y}H{to:.1}")
    };
    let marks = estimate.interval.into_iter().flatten().zip(pixels(profile)).zip([1, -1]);
    html! {
        svg viewBox="0 0 300 30" role="img" aria-label={ "The intervals of " (estimate.name) } {
            rect.frame width="300" height="30" rx="3" {}
            path.profile d=(bar(profile, 11)) {}
            @if let Some(ends) = linear { path.linear d=(bar(ends, 22)) {} }
            @for ((end, x), inward) in marks {
                @if end.value.is_none() {
                    path.line.open d=(format!("M{x:.1} 11m{0} -8l{1} 8l{0} 8", 9 * inward, -9 * inward)) {}
                } @else if end.is_on_bound {
                    path.bars d=(format!("M{x:.1} 2v18")) {}
                }
                @if end.is_unsure { text x=(x as i32 - 8 * inward) y="15" text-anchor="middle" { "?" } }
            }
            path.start d={ "M" (across.pixel(estimate.value)) " 0v30" } {}
            @if across.is_logarithmic { text x="297" y="28" text-anchor="end" { "log" } }
        }
    }
}

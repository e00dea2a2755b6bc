//! How the best point stands against the limits.

use maud::{Markup, html};
use zosah::LimitState;

use super::{folded, run::Run};
use crate::{scoring::standing, text::number::rounded};

/// The most limits on a page, and the fewest that are in sight.
const ROWS: usize = 100;
const SHOWN: usize = 8;

/// `None` unless the run has limits.
pub fn section(run: &Run) -> Option<Markup> {
    let states = Some(&run.limits).filter(|states| !states.is_empty())?;
    let end = |end: f64| if end.is_finite() { rounded(end, 7) } else { "none".to_owned() };
    let is_searching = run.manifest.ending.is_none();
    let mattering = states.iter().filter(|state| standing::matters(state)).count();
    let header = html! { tr { th { "Output" } th.number { "Lower" } th.number { "Value" } th.number { "Upper" } th {} } };
    let row = |state: &LimitState| {
        html! {
            tr.broken[state.violation > 0.0].slack[!standing::matters(state)] {
                th { (state.label()) }
                td.number { (end(state.lower)) }
                td.number title=(state.value) { strong { (standing::value(state)) } }
                td.number { (end(state.upper)) }
                td.remark { (standing::remark(state)) }
            }
        }
    };
    let rows = Vec::from_iter(standing::ranked(states).into_iter().take(ROWS).map(row));
    Some(html! {
        section #limits {
            h2 { "Limits" }
            p {
                strong { (standing::headline(states)) }
                @if let Some(cost) = run.margin_cost() { " " strong #margin { (cost) } }
                " Those that matter most come first."
                @if is_searching { " Which of them hold the result back, and what easing each would gain, is known once the search has ended." }
                @if states.len() > ROWS { " These are the first " (ROWS) "; limits.csv has them all." }
            }
            (folded::table("limits", &header, &rows, mattering.max(SHOWN), "limits that hold with room"))
        }
    })
}

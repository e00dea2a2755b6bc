//! How the best point stands against the limits.

use maud::{Markup, html};

use super::run::Run;
use crate::{scoring::standing, text::number::rounded};

/// The most limits on a page.
const ROWS: usize = 100;

/// `None` unless the run has limits.
pub fn section(run: &Run) -> Option<Markup> {
    let states = Some(&run.limits).filter(|states| !states.is_empty())?;
    let end = |end: f64| if end.is_finite() { rounded(end, 7) } else { "none".to_owned() };
    let is_searching = run.manifest.ending.is_none();
    Some(html! {
        section #limits {
            h2 { "Limits" }
            p {
                strong { (standing::headline(states)) }
                " Those that matter most come first."
                @if is_searching { " Which of them hold the result back, and what easing each would gain, is known once the search has ended." }
                @if states.len() > ROWS { " These are the first " (ROWS) "; limits.csv has them all." }
            }
            table {
                tr { th { "Output" } th.number { "Lower" } th.number { "Value" } th.number { "Upper" } th {} }
                @for state in standing::ranked(states).into_iter().take(ROWS) {
                    tr.broken[state.violation > 0.0].slack[!standing::matters(state)] {
                        th { (state.label()) }
                        td.number { (end(state.lower)) }
                        td.number title=(state.value) { strong { (standing::value(state)) } }
                        td.number { (end(state.upper)) }
                        td.remark { (standing::remark(state)) }
                    }
                }
            }
        }
    })
}

//! The minima that several starts have found.

use maud::{Markup, html};

use super::run::Run;
use crate::text::number::rounded;

/// The most minima and parameters on a page.
const ROWS: usize = 30;
const COLUMNS: usize = 30;

/// `None` unless the run has ended, and had several starts.
pub fn section(run: &Run) -> Option<Markup> {
    let minima = &run.manifest.ending.as_ref()?.minima;
    let most = minima.iter().map(|minimum| minimum.count).max()?;
    let free = run.parameters.iter().enumerate().filter(|(_, parameter)| !parameter.is_fixed());
    let free: Vec<_> = free.collect();
    let shown = &free[..free.len().min(COLUMNS)];
    Some(html! {
        section #minima {
            h2 { "Minima" }
            p {
                "Where the starts ended, the best first. The rest of this page is about the first. "
                "One that was not checked is a point where a search came to rest."
                @if minima.len() > ROWS || free.len() > COLUMNS { " This is a part; run.json has them all." }
            }
            table {
                tr {
                    th.number { "f" } th.number { "Starts" } th {} th { "Checked" }
                    @for (_, parameter) in shown { th.number { (parameter.name) } }
                }
                @for minimum in minima.iter().take(ROWS) {
                    tr.broken[minimum.violation > 0.0] {
                        td.number title=(minimum.f) { strong { (rounded(minimum.f, 7)) } }
                        td.number { (minimum.count) }
                        td.bar { div style={ "width: " (100 * minimum.count / most.max(1)) "%" } {} }
                        td { @if minimum.violation > 0.0 { "infeasible" } @else if minimum.is_checked { "yes" } @else { "no" } }
                        @for x in shown.iter().filter_map(|&(at, _)| minimum.x.get(at)) {
                            td.number title=(x) { (rounded(*x, 5)) }
                        }
                    }
                }
            }
        }
    })
}

//! Failures by cause.

use std::collections::{BTreeMap, HashSet};

use maud::{Markup, html};

use super::run::Run;

/// The latest failures of each cause that are shown, if their texts differ.
const SHOWN: usize = 3;

pub fn section(run: &Run) -> Markup {
    let mut by_cause = BTreeMap::<_, Vec<_>>::new();
    for evaluation in run.evaluations.iter().chain(&run.drawn) {
        if let Some(failure) = evaluation.outcome.failure() {
            by_cause.entry(failure.cause).or_default().push((evaluation.id, &failure.detail));
        }
    }
    html! {
        section #failures {
            h2 { "Failures" }
            @if by_cause.is_empty() { p { "No evaluation failed." } }
            @for (cause, failures) in &by_cause {
                h3 { (cause.name()) ": " (failures.len()) " of " (run.evaluations.len() + run.drawn.len()) " " (run.noun()) "s" }
                @let mut seen = HashSet::new();
                @for (id, detail) in failures.iter().rev().filter(|(_, detail)| seen.insert(detail)).take(SHOWN) {
                    pre { span.note { (run.noun()) " " (id) ": " } (detail) }
                }
            }
        }
    }
}

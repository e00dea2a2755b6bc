//! Each limit in each case.

use std::collections::HashMap;

use maud::{Markup, html};
use zosah::LimitState;

use super::run::Run;
use crate::{
    scoring::standing,
    text::{number::rounded, shortened},
};

/// The most limits and cases on a page, and the most cases side by side.
const ROWS: usize = 60;
const CASES: usize = 48;
const ACROSS: usize = 6;

/// `None` unless the run has cases, and limits in them.
pub fn section(run: &Run) -> Option<Markup> {
    let (cases, mut cells) = (run.cases()?, HashMap::new());
    let (unlabel, mut rows, mut columns) = (cases.unlabeller(), Vec::new(), Vec::new());
    let place = |state: &LimitState| {
        let (name, case) = unlabel(&state.output)?;
        Some((format!("{name}{}", &state.label()[state.output.len()..]), case))
    };
    // Where there are too many, those that matter most are shown.
    for state in standing::ranked(&run.limits) {
        let Some((row, case)) = place(state) else { continue };
        rows.extend((rows.len() < ROWS && !rows.contains(&row)).then(|| row.clone()));
        columns.extend((columns.len() < CASES && !columns.contains(&case)).then_some(case));
        cells.insert((row, case), state);
    }
    let first = *columns.iter().min()?;
    columns.sort_unstable();
    let in_order = run.limits.iter().filter_map(|state| Some((place(state)?, state)));
    let rows: Vec<_> =
        in_order.filter(|((row, case), _)| *case == first && rows.contains(row)).collect();
    let starts: HashMap<_, _> =
        run.first_limits.iter().filter_map(|own| Some((place(own)?, own))).collect();
    Some(html! {
        section #grid {
            h2 { "Limits by case" }
            p {
                "Each cell has the value at the best point, its margin to the nearer limit, and the value at the start. "
                "Blue ones hold the result back, and red ones are broken."
                @if rows.len() * columns.len() < cells.len() { " These are the ones that matter most; limits.csv has them all." }
            }
            @for columns in columns.chunks(ACROSS) {
                table.cases {
                    tr { th {} @for &case in columns { th.number { (shortened(cases.name(case).unwrap_or_default())) } } }
                    @for ((row, _), state) in &rows {
                        tr {
                            th { (row) br; span.note { (standing::ends(state.lower, state.upper)) } }
                            @for key in columns.iter().map(|&case| (row.clone(), case)) {
                                @if let Some(state) = cells.get(&key) { (cell(state, starts.get(&key).copied())) } @else { td {} }
                            }
                        }
                    }
                }
            }
        }
    })
}

fn cell(state: &LimitState, start: Option<&LimitState>) -> Markup {
    let (.., margin) = standing::nearer_end(state);
    let is_broken = state.violation > 0.0;
    html! {
        td.number.broken[is_broken].active[state.is_active && !is_broken] title=(standing::remark(state)) {
            strong { (rounded(state.value + 0.0, 5)) }
            div.note { "margin " (rounded(margin + 0.0, 2)) }
            @if state.margin > 0.0 { div.note { "needed " (rounded(state.margin, 2)) } }
            @if let Some(start) = start {
                div.note.broken[start.violation > 0.0] { "start " (rounded(start.value + 0.0, 4)) }
            }
        }
    }
}

//! A long table whose later rows open at a click.

use maud::{Markup, html};

/// Fewer rows than these are not worth a click.
const FEWEST: usize = 4;

/// The first `shown` of the `rows` are in sight. The `rest` is what the others are called.
pub fn table(class: &str, header: &Markup, rows: &[Markup], shown: usize, rest: &str) -> Markup {
    let (first, others) =
        rows.split_at(if rows.len() < shown + FEWEST { rows.len() } else { shown });
    let table =
        |rows: &[Markup]| html! { table class=(class) { (header) @for row in rows { (row) } } };
    html! {
        (table(first))
        @if !others.is_empty() {
            details { summary { (others.len()) " more " (rest) } (table(others)) }
        }
    }
}

//! Each forecast before the data, above the same after them.

use maud::{Markup, html};

use super::{axis::Axis, folded, run::Run};
use crate::scoring::Forecast;

/// The most forecasts on a page, and how many are in sight at first.
const ROWS: usize = 200;
const SHOWN: usize = 20;

/// Empty unless the run was asked for draws.
pub fn section(run: &Run) -> Markup {
    let Some(forecasts) = &run.forecasts else { return html! {} };
    let header =
        html! { tr { th { "Name" } th { "Before the data" } th {} th { "After the data" } } };
    let rows = Vec::from_iter(forecasts.all.iter().take(ROWS).map(row));
    html! {
        section #forecasts {
            h2 { "Forecasts" }
            p { @if forecasts.is_sound { (forecasts.sentences()) } @else { strong.broken { (forecasts.sentences()) } } }
            @if forecasts.all.is_empty() {
                p { "There are no forecasts, as each output has a target." }
            } @else if forecasts.are_known() {
                p {
                    "Each bar runs from the 5% point to the 95% point, with a mark at the median. "
                    "The grey one is before the data, from " (forecasts.of_prior) " draws of the prior, and the blue one after them."
                    @if forecasts.all.len() > ROWS { " These are the first " (ROWS) "; forecasts.json has them all." }
                }
                (folded::table("", &header, &rows, SHOWN, "forecasts"))
            }
        }
    }
}

fn row(forecast: &Forecast) -> Markup {
    let [before, after] = forecast.shown();
    html! {
        tr {
            th { (forecast.name) }
            td.slack { (before) }
            td.scatter { (picture(forecast)) }
            td { strong { (after) } }
        }
    }
}

fn picture(Forecast { name, before, after }: &Forecast) -> Markup {
    let all = before.iter().chain(after).flatten().copied();
    let ends = [f64::min, f64::max].map(|further| all.clone().reduce(further).unwrap_or(0.0));
    let across = Axis::new(ends, [8.0, 292.0], false).logarithmic_if_wide();
    html! {
        svg viewBox="0 0 300 30" role="img" aria-label={ "The forecast of " (name) } {
            rect.frame width="300" height="30" rx="3" {}
            @for (points, class, y) in [(before, "linear", 8), (after, "profile", 20)] {
                @if let Some([low, median, high]) = points.map(|own| own.map(|point| across.place(point))) {
                    path class=(class) d=(format!("M{low:.1} {y}H{high:.1}")) {}
                    path.bars d=(format!("M{median:.1} {}v12", y - 6)) {}
                }
            }
            @if across.is_logarithmic { text x="297" y="28" text-anchor="end" { "log" } }
        }
    }
}

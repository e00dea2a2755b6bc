//! What a sample or draws have shown: the yield, each output against its limits, and the effects.

use maud::{Markup, html};

use super::{axis::Axis, folded, run::Run};
use crate::{
    study::{Histogram, Share, Spread, Study, arrow, percent},
    text::{listed, number::rounded},
};

/// The most outputs or parameters in one table, and the most parameters side by side.
const ROWS: usize = 200;
const ACROSS: usize = 12;

/// The rows of a table that are in sight.
const SHOWN: usize = 12;

/// A smaller index would be shown as 0.00.
const VISIBLE: f64 = 0.005;

/// A limit is drawn if it lies within so many widths of the histogram.
const REACH: f64 = 3.0;

/// Empty unless there are draws.
pub fn of_draws(run: &Run) -> Markup {
    let Some((study, centre)) =
        run.draws.as_ref().and_then(|own| Some((own, own.centre.as_ref()?)))
    else {
        return html! {};
    };
    let drawn =
        study.parameters.iter().zip(&centre.x).filter_map(|(own, x)| Some((own, x, own.sigma?)));
    html! {
        section #yield {
            h2 { "Yield as built" }
            p {
                strong { (percent(study.passed.value())) " of the parts pass: with 95% confidence, " (study.passed.range()) "." }
                " " (study.headline())
                @if !run.are_draws_current() { " " strong.broken { "They are not around the best point of this page." } }
                @for trend in &study.trends { " " (trend) }
            }
            (spreads(study))
            details {
                summary { "What was drawn" }
                table.narrow {
                    tr { th { "Parameter" } th.number { "Centre" } th.number { "One sigma" } }
                    @for (own, &x, sigma) in drawn.take(ROWS) {
                        tr { th { (own.name) } td.number { (rounded(x, 6)) } td.number { (rounded(sigma, 3)) } }
                    }
                }
            }
        }
        section #causes {
            h2 { "Whose scatter matters" }
            (effects(study, "yield.json"))
        }
    }
}

/// Empty unless there is a sample of the bounds.
pub fn of_sample(run: &Run) -> Markup {
    let Some(study) = &run.sample else { return html! {} };
    html! {
        section #effects {
            h2 { "Effects across the bounds" }
            p { strong { (study.headline()) } @for trend in &study.trends { " " (trend) } }
            (effects(study, "effects.json"))
        }
        section #spreads {
            h2 { "Outputs across the bounds" }
            (spreads(study))
        }
    }
}

fn effects(study: &Study, file: &str) -> Markup {
    let (outputs, unexplained) = (study.explained(), study.unexplained());
    if outputs.is_empty() {
        return html! { @for sentence in unexplained { p { (sentence) } } };
    }
    let largest = |at: usize| {
        outputs.iter().filter_map(|own| Some(own.effects.as_ref()?[at].0)).fold(0.0, f64::max)
    };
    let mut columns = Vec::from_iter((0..study.parameters.len()).map(|at| (at, largest(at))));
    columns.sort_by(|a, b| b.1.total_cmp(&a.1));
    let (columns, idle) = columns.split_at(columns.partition_point(|&(_, index)| index >= VISIBLE));
    let (columns, crowded_out) =
        columns.split_at(if columns.len() > ACROSS { ACROSS * 2 / 3 } else { columns.len() });
    let name = |&(at, _): &(usize, f64)| &*study.parameters[at].name;
    let others = |own: &Spread| {
        let all = study.strongest(own).into_iter();
        let all = all.filter(|(own, ..)| columns.iter().all(|column| name(column) != *own));
        Vec::from_iter(all.take(4).map(Study::effect)).join(", ")
    };
    let header = html! {
        tr {
            th { "Output" } th.number { "Explained" }
            @for &(at, _) in columns { th { (study.parameters[at].name) } }
            @if !crowded_out.is_empty() { th { "Others" } }
        }
    };
    let row = |own: &&Spread| {
        html! {
            tr {
                th { (own.name) }
                td.number.slack { (own.explained()) }
                @for effects in own.effects.iter() { @for &(at, _) in columns { (cell(effects[at])) } }
                @if !crowded_out.is_empty() { td.remark { (others(own)) } }
            }
        }
    };
    let rows = Vec::from_iter(outputs.iter().take(ROWS).map(row));
    let in_sight = if study.centre.is_some() { SHOWN } else { 4 * SHOWN };
    html! {
        p {
            "Each figure is a total Sobol index: the share of the output's variance that the parameter has a part in, alone or with others. "
            (Study::LEGEND.replace("↑ ", "↑\u{a0}"))
            " They come from a model, and “explained” is the share of the variance that it predicts at points that it has not seen."
            @if outputs.len() > ROWS { " These are the first " (ROWS) " outputs; " (file) " has them all." }
        }
        (folded::table("effects", &header, &rows, in_sight, "outputs"))
        @for sentence in unexplained { p { (sentence) } }
        @if let Some(names) = listed("parameter", idle.iter().map(name)) {
            p { "With next to no effect on these outputs: " (names) "." }
        }
    }
}

fn cell((index, direction): (f64, f64)) -> Markup {
    let colour = match arrow(direction) {
        "↑" => "accent",
        "↓" => "infeasible",
        _ => "faint",
    };
    html! {
        @if index < VISIBLE {
            td.slack { "·" }
        } @else {
            td style=(format!("--tint:var(--{colour});--share:{:.0}%", 4.0 + 56.0 * index.min(1.0))) {
                (format!("{index:.2}\u{a0}{}", arrow(direction)))
            }
        }
    }
}

fn spreads(study: &Study) -> Markup {
    let (all, has_limits) = (study.ranked(), study.has_limits());
    let header = html! {
        tr {
            th { "Output" }
            @if has_limits { th { "Limit" } th.number { "Passed" } }
            th.number { "Mean ± sigma" } th {}
        }
    };
    let row = |own: &&Spread| {
        html! {
            tr {
                th { (own.name) }
                @if let Some(limit) = &own.limit {
                    td { (limit.ends()) } (passed(limit.passed))
                } @else if has_limits {
                    td.slack { "none" } td {}
                }
                td.number { (own.mean_and_sigma()) div.note { (own.distance()) } }
                td.scatter { (histogram(own)) }
            }
        }
    };
    let rows = Vec::from_iter(all.iter().take(ROWS).map(row));
    html! {
        p {
            "Each histogram has the values of one output."
            @if has_limits { " The limits that pass least often come first. A line is a limit, and red bars lie beyond it." }
            @if all.len() > ROWS { " These are " (ROWS) " of " (all.len()) " outputs." }
        }
        (folded::table("spreads", &header, &rows, SHOWN, "outputs"))
    }
}

fn passed(share: Share) -> Markup {
    html! {
        td.number.broken[share.count < share.of] {
            strong { (percent(share.value())) } div.note { (share.range()) }
        }
    }
}

fn histogram(output: &Spread) -> Markup {
    const FLOOR: f64 = 40.0;
    let Histogram { origin: least, width: breadth, ref bins, .. } = output.histogram;
    let width = breadth * bins.len() as f64;
    let greatest = least + width;
    let limits = output.limit.iter().flat_map(|limit| [limit.lower, limit.upper]).flatten();
    let is_near = |end: &f64| {
        width == 0.0 || (least - REACH * width..=greatest + REACH * width).contains(end)
    };
    let limits = Vec::from_iter(limits.filter(is_near));
    let ends = [f64::min, f64::max]
        .map(|further| limits.iter().copied().fold(further(least, greatest), further));
    let across = Axis::new(ends, [8.0, 292.0], false);
    let tallest = bins.iter().map(|&[all, _]| all).max().unwrap_or(1) as f64;
    let bars = |part: usize| -> String {
        let edge = |at: usize| across.place(least + breadth * at as f64);
        let bar = |(at, bin): (usize, &[usize; 2])| {
            let height = (36.0 * bin[part] as f64 / tallest).max(2.0);
            let breadth = (edge(at + 1) - edge(at) - 0.6).max(2.0);
            format!("M{:.1} {FLOOR}v-{height:.1}h{breadth:.1}V{FLOOR}", edge(at))
        };
        bins.iter().enumerate().filter(|(_, bin)| bin[part] > 0).map(bar).collect()
    };
    html! {
        svg viewBox="0 0 300 55" role="img" aria-label={ "Histogram of " (output.name) } {
            rect.frame width="300" height=(FLOOR) rx="3" {}
            path.within d=(bars(0)) {}
            path.beyond d=(bars(1)) {}
            @for end in limits { path.limit d={ "M" (across.pixel(end)) " 0v43" } {} }
            text x="4" y="53" { (output.rounded(ends[0])) }
            text x="296" y="53" text-anchor="end" { (output.rounded(ends[1])) }
        }
    }
}

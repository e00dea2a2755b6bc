//! What a fit found: the parameters with their errors, the tables, and the correlations.

use maud::{Markup, html};
use zosah::journal::Best;

use super::{
    curves::{self, PANELS},
    intervals,
    run::Run,
};
use crate::{
    scoring::{Comparison, Findings, shares},
    text::number::rounded,
};

/// The most parameters in the list and in the matrix, and the most whose cells have room for text.
const LISTED: usize = 200;
const IN_MATRIX: usize = 60;
const WITH_TEXT: usize = 16;

/// A parameter at the best point, with a word on its bounds if it is on one.
struct Found<'a> {
    name: &'a str,
    value: f64,
    bound: &'static str,
}

/// `None` unless the run is a fit.
pub fn sections(run: &Run, best: &Best) -> Option<Markup> {
    let (compared, has_sigma) = run.comparison()?;
    let estimate = |(index, value): (usize, f64)| {
        let parameter = &run.parameters[index];
        let bounds = [parameter.lower.unwrap_or(f64::MIN), parameter.upper.unwrap_or(f64::MAX)];
        let value = run.findings.as_ref().map_or(value, |f| f.snapped(index, value, bounds));
        Found { name: &parameter.name, value, bound: parameter.note(value) }
    };
    let all: Vec<_> = best.point.to_vec().into_iter().enumerate().map(estimate).collect();
    Some(html! {
        (estimates(run, &all))
        @if let Some(findings) = &run.findings { (intervals::section(run, findings)) }
        (comparison(run, &compared, has_sigma))
        @if let Some(findings) = &run.findings { (correlations(&all, &run.singles, findings)) }
    })
}

fn estimates(run: &Run, estimates: &[Found]) -> Markup {
    let singles = run.scoring.iter().flat_map(|scoring| scoring.singles(estimates.len()));
    let names: Vec<_> = estimates.iter().map(|estimate| estimate.name).collect();
    html! {
        section #estimates {
            h2 { "What the data say" }
            @if let Some(findings) = &run.findings {
                p { (findings.sentences().join(" ").replace('`', "")) }
                table {
                    tr { th { "Name" } th { "Value" } th {} }
                    @for (index, estimate) in singles.take(LISTED).map(|at| (at, &estimates[at])) {
                        @let remark = findings.remark(index, &names).unwrap_or_default();
                        tr {
                            th { (estimate.name) }
                            td title=(estimate.value) { (findings.value(index, estimate.value)) }
                            td.note { (Vec::from_iter([estimate.bound, &remark].into_iter().filter(|part| !part.is_empty())).join("; ")) }
                        }
                    }
                    @for prediction in findings.predictions.iter().take(LISTED).filter(|_| findings.modes.is_none()) {
                        tr.prediction {
                            th { (prediction.name) }
                            td title=(prediction.value) { (prediction.with_error().unwrap_or_else(|| rounded(prediction.value, 7))) }
                            td.note { "a prediction" }
                        }
                    }
                }
            } @else {
                p { "There are no standard errors yet. They are worked out when the run ends." }
            }
        }
    }
}

fn comparison(
    run: &Run,
    Comparison { series, likelihood }: &Comparison,
    has_sigma: bool,
) -> Markup {
    let bands = run.bands();
    html! {
        section #fit {
            h2 { "Measured and simulated" }
            p {
                "Dots are measurements" @if has_sigma { ", with bars of one sigma" } ", and the line is the simulation at the best point. "
                @if !bands.is_empty() { "The band is two standard errors of the simulation, from those of the parameters, at each measurement. " }
                "Below each are the residuals, (simulated − measured) / sigma"
                @if series.iter().any(|series| series.is_logarithmic) { ", in logarithms where those are compared" }
                ". A pattern in them is something that the model lacks."
                @if series.len() > PANELS { " These are the first " (PANELS) " columns; residuals.csv has them all." }
            }
            @if let Some(likelihood) = likelihood { p #likelihood { (likelihood.sentences().join(" ").replace('`', "")) } }
            @for (file, lines) in run.left_out().into_iter().take(LISTED) {
                p.left-out { "Left out of " (file) ": " (lines.replace('`', "")) "." }
            }
            (curves::picture(series, bands, has_sigma, false))
            table #shares {
                tr { th { "Compared" } th.number { "Residuals" } th.number { "Sum" } th.number { "Share" } th.bar {} }
                @for share in shares(series).iter().take(LISTED) {
                    tr {
                        th { (share.title) }
                        td.number { (share.count) }
                        td.number { (rounded(share.sum, 4)) }
                        td.number { (format!("{:.0}%", share.percent)) }
                        td.bar { div style={ "width:" (rounded(share.percent, 3)) "%" } {} }
                    }
                }
            }
        }
    }
}

fn correlations(estimates: &[Found], singles: &[usize], findings: &Findings) -> Markup {
    let of = |row: usize, column: usize| *findings.correlations.get(row)?.get(column)?;
    let known = singles.iter().copied().filter(|&index| of(index, index).is_some());
    let (count, shown) = (known.clone().count(), Vec::from_iter(known.take(IN_MATRIX)));
    let cell = |row: usize, column: usize, value: f64| {
        let colour = if value < 0.0 { "failed" } else { "accent" };
        let style = format!(
            "background:color-mix(in srgb,var(--{colour}) {:.0}%,transparent)",
            60.0 * value.abs()
        );
        let title = format!("{}, {}: {value:.3}", estimates[row].name, estimates[column].name);
        html! { td style=(style) title=(title) { @if shown.len() <= WITH_TEXT { (format!("{value:.2}")) } } }
    };
    html! {
        @if count > 1 {
            section #correlations {
                h2 { "Correlations" }
                p {
                    "Blue is positive, and red negative. Near ±1, a change of one parameter can be made up for by the other. "
                    "Parameters that are held, or have no effect of their own, are left out."
                    @if count > IN_MATRIX { " These are the first " (IN_MATRIX) "; errors.json has them all." }
                }
                table.matrix.dense[shown.len() > WITH_TEXT] {
                    tr { th {} @for &column in &shown { th { span { (estimates[column].name) } } } }
                    @for &row in &shown {
                        tr {
                            th { (estimates[row].name) }
                            @for &column in &shown { (cell(row, column, of(row, column).unwrap_or(0.0))) }
                        }
                    }
                }
            }
        }
    }
}

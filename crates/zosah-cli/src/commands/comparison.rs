//! The tables of a fit as `zosah check` shows them: how they were read, and how they were matched.

use std::io::{self, Write};

use crate::{
    scoring::{Comparison, Scoring, Series},
    text::{counted, dates::Kind, number, printable},
};

/// How many columns are shown, and how many rows at each end of one.
const COLUMNS: usize = 30;
const ROWS: usize = 3;

pub fn show(out: &mut impl Write, scoring: &Scoring, comparison: &Comparison) -> io::Result<()> {
    let all = &comparison.series;
    for (part, fit) in scoring.fits.iter().enumerate().take(COLUMNS) {
        writeln!(out, "Read from `{}`: {}", fit.measured, fit.layout)?;
        let matched = match &fit.key {
            Some(key) if key.kind == Kind::Name => format!("by the names under `{}`", key.wanted),
            Some(key) => format!("interpolated along `{}`", key.wanted),
            None => "row by row".to_owned(),
        };
        let scale = if fit.is_logarithmic { "in logarithms, " } else { "" };
        writeln!(
            out,
            "Fit of {} to {}, {matched}, {scale}{} loss:",
            scoring.scope.cases.label(&fit.simulated, fit.case),
            fit.measured,
            fit.loss
        )?;
        let own: Vec<_> = all.iter().filter(|series| series.part == part).collect();
        own.iter().take(COLUMNS).try_for_each(|series| show_series(out, series))?;
        if own.len() > COLUMNS {
            writeln!(out, "  and {}", counted(own.len() - COLUMNS, "more column"))?;
        }
    }
    if scoring.fits.len() > COLUMNS {
        writeln!(out, "and {}", counted(scoring.fits.len() - COLUMNS, "more fit"))?;
    }
    let targets: Vec<_> = all.iter().filter(|series| series.part >= scoring.fits.len()).collect();
    if !targets.is_empty() {
        writeln!(out, "Targets:")?;
    }
    targets.iter().take(COLUMNS).try_for_each(|series| show_series(out, series))?;
    print_likelihood(out, comparison)
}

pub fn print_likelihood(out: &mut impl Write, comparison: &Comparison) -> io::Result<()> {
    let sentences = comparison.likelihood.iter().flat_map(|likelihood| likelihood.sentences());
    sentences
        .into_iter()
        .try_for_each(|sentence| writeln!(out, "{}", printable(sentence.as_bytes())))
}

fn show_series(out: &mut impl Write, series: &Series) -> io::Result<()> {
    let (count, is_table) = (series.rows.len(), !series.lines.is_empty());
    let empty = match series.lines.len().saturating_sub(count) {
        0 => String::new(),
        empty => format!(" ({} left out)", counted(empty, "empty cell")),
    };
    let (name, sum) =
        (printable(series.label(&series.name).as_bytes()), number::rounded(series.sum(), 6));
    writeln!(out, "  {name}: {sum} from {}{empty}", counted(count, "residual"))?;
    let place = series.key.map_or("row".into(), |key| key.wanted.to_string());
    let [line, wanted] = if is_table { ["line", "measured"] } else { ["", "target"] };
    let mut rows = vec![[line, &place, wanted, "simulated", "sigma", "residual"].map(String::from)];
    for (at, (place, residual)) in series.places().zip(series.residuals()).enumerate() {
        if at < ROWS || at + ROWS >= count || count == 2 * ROWS + 1 {
            rows.push([
                series.lines.get(series.rows[at]).map(usize::to_string).unwrap_or_default(),
                series.names.get(series.rows[at]).cloned().unwrap_or(series.kind().show(place)),
                number::rounded(series.measured[at], 8),
                number::rounded(series.simulated[at], 8),
                number::rounded(series.sigma[at], 4),
                number::rounded(residual, 4),
            ]);
        } else if at == ROWS {
            rows.push(["…"; 6].map(String::from));
        }
    }
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    for row in &rows {
        let cell = |(at, cell)| format!("  {cell:>0$}", width(at).unwrap_or(0));
        writeln!(out, "  {}", row.iter().enumerate().map(cell).collect::<String>())?;
    }
    Ok(())
}

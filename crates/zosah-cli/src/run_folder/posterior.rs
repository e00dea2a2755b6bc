//! `samples.csv` and `fields.csv`: the draws of a fit, and the cells of its fields.

use std::io::Write;

use anyhow::Result;
use csv::Writer;
use zosah::Draw;

use super::table::{own_column, text_cell};
use crate::{
    problem::Problem,
    scoring::{Findings, Forecasts},
    text::number,
};

/// A row for each draw. Where it was simulated, its misfit and its forecasts follow.
pub fn write_samples(
    out: &mut dyn Write,
    problem: &Problem,
    draws: &[Draw],
    forecasts: &Forecasts,
) -> Result<()> {
    let mut writer = Writer::from_writer(out);
    let names = problem.names().map(text_cell).chain([own_column("misfit", problem)]);
    writer.write_record(names.chain(forecasts.all.iter().map(|own| text_cell(&own.name))))?;
    for draw in draws {
        let predictions = (0..forecasts.all.len()).map(|at| draw.predictions.get(at).copied());
        let results = [draw.misfit].into_iter().chain(predictions).map(cell);
        writer.write_record(problem.spell(&draw.x.to_vec()).into_iter().chain(results))?;
    }
    Ok(writer.flush()?)
}

/// A row for each cell that is searched, with a column for each axis that any field has.
pub fn write_fields(
    out: &mut dyn Write,
    problem: &Problem,
    x: &[f64],
    findings: Option<&Findings>,
) -> Result<()> {
    let (mut writer, mut axes) = (Writer::from_writer(out), Vec::new());
    for axis in problem.fields().iter().flat_map(|field| &field.axes) {
        axes.extend((!axes.contains(&&**axis)).then_some(&**axis));
    }
    let header = [&["field", "name"][..], &axes, &["value", "standard_error"]].concat();
    writer.write_record(header.into_iter().map(text_cell))?;
    let names = Vec::from_iter(problem.names());
    for field in problem.fields() {
        let own =
            Vec::from_iter(axes.iter().map(|axis| field.axes.iter().position(|own| own == axis)));
        for (row, &at) in field.variables.iter().enumerate() {
            let place =
                own.iter().map(|&axis| Some(field.coordinates[row * field.axes.len() + axis?]));
            let error = findings.and_then(|findings| *findings.standard_errors.get(at)?);
            let numbers = place.chain([Some(x[at]), error]).map(cell);
            writer.write_record(
                [&*field.name, names[at]].map(text_cell).into_iter().chain(numbers),
            )?;
        }
    }
    Ok(writer.flush()?)
}

fn cell(value: Option<f64>) -> String {
    value.map(number::exact).unwrap_or_default()
}

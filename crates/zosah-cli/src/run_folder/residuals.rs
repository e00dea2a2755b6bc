//! `residuals.csv`: each measurement beside what the best point simulates for it.

use anyhow::Result;
use csv::Writer;

use super::table::text_cell;
use crate::{
    scoring::Series,
    text::{dates::Kind, number},
};

const HEADER: [&str; 9] = [
    "table",
    "column",
    "line",
    "at",
    "measured",
    "simulated",
    "sigma",
    "residual",
    "simulated_error",
];

/// The `bands` are those of the fit's findings, or none.
pub fn table(all: &[Series], bands: &[f32]) -> Result<Vec<u8>> {
    let mut bands = bands.iter();
    let mut writer = Writer::from_writer(Vec::new());
    writer.write_record(
        HEADER.into_iter().chain(all.first().and_then(|own| own.case).map(|_| "case")),
    )?;
    for series in all {
        let [source, name] = [series.source, &series.name].map(text_cell);
        let case = series.case.map(text_cell);
        for (at, (place, residual)) in series.places().zip(series.residuals()).enumerate() {
            let line = series.lines.get(series.rows[at]).map(usize::to_string).unwrap_or_default();
            let place = match series.kind() {
                _ if !series.names.is_empty() => text_cell(&series.names[series.rows[at]]),
                _ if series.key.is_none() => place.to_string(),
                Kind::Number => number::exact(place),
                kind => kind.show(place),
            };
            let numbers = [series.measured[at], series.simulated[at], series.sigma[at], residual];
            let numbers = numbers.map(number::exact);
            let error = |&band: &f32| number::rounded(f64::from(band) * series.sigma[at], 6);
            let error = bands.next().map(error).unwrap_or_default();
            let cells = [&source, &name, &line, &place].into_iter().chain(&numbers);
            writer.write_record(cells.chain([&error]).chain(&case))?;
        }
    }
    Ok(writer.into_inner()?)
}

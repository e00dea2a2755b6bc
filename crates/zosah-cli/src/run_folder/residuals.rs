//! `residuals.csv`: each measurement beside what the best point simulates for it.

use anyhow::Result;
use csv::Writer;

use super::table::text_cell;
use crate::{
    scoring::Series,
    text::{dates::Kind, number},
};

const HEADER: [&str; 8] =
    ["table", "column", "line", "at", "measured", "simulated", "sigma", "residual"];

pub fn table(all: &[Series]) -> Result<Vec<u8>> {
    let mut writer = Writer::from_writer(Vec::new());
    writer.write_record(HEADER)?;
    for series in all {
        let [source, name] = [series.source, &series.name].map(text_cell);
        for (at, (place, residual)) in series.places().zip(series.residuals()).enumerate() {
            let line = series.lines.get(series.rows[at]).map(usize::to_string).unwrap_or_default();
            let place = match series.kind() {
                _ if series.key.is_none() => place.to_string(),
                Kind::Number => number::exact(place),
                kind => kind.show(place),
            };
            let numbers = [series.measured[at], series.simulated[at], series.sigma[at], residual];
            let numbers = numbers.map(number::exact);
            writer.write_record([&source, &name, &line, &place].into_iter().chain(&numbers))?;
        }
    }
    Ok(writer.into_inner()?)
}

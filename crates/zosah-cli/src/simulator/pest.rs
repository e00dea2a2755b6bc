//! Gives a PEST model its folder, and reads its observations.

use std::{fs, io, path::Path};

use zosah::{Outcome, journal::Outputs};

use super::{outcome::unreadable, outputs::Evidence, process::SPAWNING, sources::place};
use crate::{
    problem::{Pest, is_executable},
    text::{self, counted},
};

/// Adds what the problem's own files leave out of the copy of the `source`.
pub fn complete(pest: &Pest, source: &Path, folder: &Path) -> io::Result<()> {
    pest.model.folders.iter().try_for_each(|name| fs::create_dir_all(folder.join(name)))?;
    for name in &pest.model.unwatched {
        let source = source.join(name);
        let _no_spawning = is_executable(&source).then(|| SPAWNING.write());
        match fs::copy(source, folder.join(name)) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => {}
        }
    }
    Ok(())
}

/// Each observation is an output of its own.
pub fn read(pest: &Pest, folder: &Path, evidence: &mut Vec<Evidence>) -> Result<Outputs, Outcome> {
    let control = &pest.control;
    let mut values = vec![f64::NAN; control.observations.len()];
    for report in &pest.exchange.reports {
        let (path, place) = (folder.join(&report.name), place(Some(&report.name)));
        if !path.is_file() {
            return Err(unreadable(format!("the simulator wrote no {place}")));
        }
        let output = text::read(&path).map_err(|error| unreadable(format!("{error:#}")))?;
        let read = report.instructions.read(&output, &control.options.delimiters, &mut values);
        read.map_err(|why| unreadable(format!("{place}: {why}")))?;
        let layout = Some(counted(report.instructions.observations().count(), "observation"));
        evidence.push(Evidence { place, layout, ..Evidence::default() });
    }
    Ok(pest
        .order
        .iter()
        .map(|&at| (control.observations[at].name.clone(), values[at].into()))
        .collect())
}

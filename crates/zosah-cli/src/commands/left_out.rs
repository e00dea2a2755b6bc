//! What a problem does not use of the user's files, as `check` and the summary list it.

use std::{
    collections::{BTreeMap, BTreeSet},
    io::{self, Write},
};

use crate::{
    problem::Problem,
    scoring::{Beyond, Fit, Measured, Series},
    text::{counted, listed},
};

/// Each file, and the lines, columns and cells that are left out of it.
pub fn all(problem: &Problem, series: &[Series]) -> Vec<(String, Vec<String>)> {
    let fits = problem.scoring.iter().flat_map(|scoring| &scoring.fits);
    let mut fits: Vec<Compared> = fits.map(|fit| (fit, Vec::new())).collect();
    for series in series {
        fits.get_mut(series.part).into_iter().for_each(|(_, own)| own.push(series));
    }
    // Several fits may share a file.
    fits.sort_by_key(|(fit, _)| &fit.measured);
    let files = fits.chunk_by(|(a, _), (b, _)| a.measured == b.measured);
    let files = files.map(|sharing| (sharing[0].0.measured.clone(), of_file(sharing)));
    let lists = problem.accounts.iter().map(|file| (file.name.clone(), file.left_out.clone()));
    files.chain(lists).filter(|(_, parts)| !parts.is_empty()).collect()
}

/// A fit, and the columns that it has compared.
type Compared<'a> = (&'a Fit, Vec<&'a Series<'a>>);

fn passes_over((fit, series): &Compared, place: usize) -> bool {
    // Without a comparison, it is not known which columns the simulator has.
    fit.others.iter().any(|other| other.place == place)
        && !series.is_empty()
        && series.iter().all(|series| series.place != place)
}

fn of_file(sharing: &[Compared]) -> Vec<String> {
    let others = sharing[0].0.others.iter();
    let others = others.filter(|other| sharing.iter().all(|one| passes_over(one, other.place)));
    let titles = others.map(|other| match &*other.name {
        "" => (other.place + 1).to_string(),
        name => format!("`{name}`"),
    });
    let mut gaps = BTreeMap::<_, BTreeSet<&usize>>::new();
    for (fit, series) in sharing {
        let is_compared =
            |own: &&Measured| series.iter().any(|one| one.place == own.place) || !fit.takes_shared;
        for column in fit.columns.iter().filter(is_compared) {
            let lines =
                fit.lines.iter().zip(column.values.iter()).filter(|(_, value)| value.is_nan());
            gaps.entry((column.place, &column.name))
                .or_default()
                .extend(lines.map(|(line, _)| line));
        }
    }
    let gaps = gaps.into_iter().filter_map(|((place, name), lines)| {
        let name = if name.is_empty() { &format!("column {}", place + 1) } else { name };
        Some(format!("the gaps under `{name}` in {}", listed("line", lines.into_iter())?))
    });
    let mut seen = BTreeSet::new();
    let lines = sharing.iter().flat_map(|(fit, _)| &fit.left_out).filter(|&part| seen.insert(part));
    lines.cloned().chain(listed("column", titles)).chain(gaps).collect()
}

pub fn print(out: &mut impl Write, place: &str, parts: &[String]) -> io::Result<()> {
    if !parts.is_empty() {
        writeln!(out, "Left out of {place}:")?;
    }
    parts.iter().try_for_each(|part| writeln!(out, "  {part}"))
}

/// All that is left out, and the measurements that the simulation does not reach.
pub fn print_all(out: &mut impl Write, problem: &Problem, series: &[Series]) -> io::Result<()> {
    for (name, parts) in all(problem, series) {
        print(out, &format!("`{name}`"), &parts)?;
    }
    let fits = problem.scoring.as_ref().map_or(&[][..], |scoring| &scoring.fits);
    for own in series.chunk_by(|a, b| a.part == b.part) {
        let Some(fit) = fits.get(own[0].part) else { continue };
        let count: usize = own.iter().map(|series| series.beyond).sum();
        let way = if fit.beyond == Some(Beyond::Hold) { "held" } else { "extended" };
        if count > 0 {
            let (count, name) = (counted(count, "measurement"), own[0].label(&fit.measured));
            writeln!(out, "The simulated table does not reach {count} of `{name}`, and is {way}.")?;
        }
    }
    Ok(())
}

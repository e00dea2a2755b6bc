//! What a problem does not use of the user's files, as `check` and the summary list it.

use std::io::{self, Write};

use crate::{
    problem::Problem,
    scoring::{Beyond, Fit, Series},
    text::{counted, listed},
};

/// Each file, and the lines, columns and cells that are left out of it.
pub fn all(problem: &Problem, series: &[Series]) -> Vec<(String, Vec<String>)> {
    let fits = problem.scoring.iter().flat_map(|scoring| &scoring.fits).enumerate();
    let fits: Vec<Compared> =
        fits.map(|(part, fit)| (fit, series.iter().filter(|s| s.part == part).collect())).collect();
    let mut files: Vec<(String, Vec<String>)> = Vec::new();
    for (fit, series) in &fits {
        let mut parts = of_fit(fit, series, &fits);
        // Several fits may share a file.
        let earlier = files.iter().filter(|(name, _)| *name == fit.measured);
        earlier.for_each(|(_, said)| parts.retain(|part| !said.contains(part)));
        files.push((fit.measured.clone(), parts));
    }
    let lists = problem.accounts.iter().map(|file| (file.name.clone(), file.left_out.clone()));
    files.into_iter().chain(lists).filter(|(_, parts)| !parts.is_empty()).collect()
}

/// A fit, and the columns that it has compared.
type Compared<'a> = (&'a Fit, Vec<&'a Series<'a>>);

fn passes_over((fit, series): &Compared, place: usize) -> bool {
    // Without a comparison, it is not known which columns the simulator has.
    fit.others.iter().any(|other| other.place == place)
        && !series.is_empty()
        && series.iter().all(|series| series.place != place)
}

fn of_fit(fit: &Fit, series: &[&Series], all: &[Compared]) -> Vec<String> {
    let sharing = || all.iter().filter(|(other, _)| other.measured == fit.measured);
    let others =
        fit.others.iter().filter(|other| sharing().all(|one| passes_over(one, other.place)));
    let titles = others.map(|other| match &*other.name {
        "" => (other.place + 1).to_string(),
        name => format!("`{name}`"),
    });
    let gaps = series.iter().filter_map(|series| {
        let rows = (0..fit.lines.len()).filter(|row| series.rows.binary_search(row).is_err());
        Some(format!(
            "the gaps under `{}` in {}",
            series.name,
            listed("line", rows.map(|row| fit.lines[row]))?
        ))
    });
    fit.left_out.iter().cloned().chain(listed("column", titles)).chain(gaps).collect()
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
    for (part, fit) in problem.scoring.iter().flat_map(|scoring| &scoring.fits).enumerate() {
        let count: usize = series.iter().filter(|s| s.part == part).map(|s| s.beyond).sum();
        let way = if fit.beyond == Some(Beyond::Hold) { "held" } else { "extended" };
        if count > 0 {
            let (count, name) = (counted(count, "measurement"), &fit.measured);
            writeln!(out, "The simulated table does not reach {count} of `{name}`, and is {way}.")?;
        }
    }
    Ok(())
}

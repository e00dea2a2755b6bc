//! `zosah check`

use std::{
    fs,
    io::{self, Write},
    path::{self, Path, PathBuf},
    time::Instant,
};

use anyhow::{Result, ensure};
use walkdir::WalkDir;
use zosah::{EvalId, Outcome, Scaling};

use super::{Exit, comparison, left_out, limits, say, signals, summary::print_outputs};
use crate::{
    arguments::Check,
    problem::{Account, Problem, catalogue_of},
    simulator::{Environment, Evidence, Scratch, Simulator},
    text::{self, counted, number, printable, shortened},
};

const LISTED_PARAMETERS: usize = 200;
const LISTED_FILES: usize = 30;
const SHOWN_LINES: usize = 12;

pub fn check(arguments: &Check) -> Result<Exit> {
    let problem = Problem::read(&arguments.problem)?;
    // Beside the problem, as a run's folders are: a cluster's /tmp is small, and local to one node.
    let temporary = tempfile::Builder::new().prefix(".zosah-check").tempdir_in(&problem.folder);
    let temporary = temporary.or_else(|_| tempfile::tempdir())?;
    let folder =
        path::absolute(arguments.keep.clone().unwrap_or(temporary.path().join("work/start")))?;
    ensure!(!folder.exists(), "{} exists already: --keep needs a new folder", folder.display());
    fs::create_dir_all(folder.parent().unwrap_or(&folder))?;

    let scratch = Scratch::new(temporary.path(), &problem);
    let environment = Environment::new(&problem, Environment::default_workers(&problem));
    let simulator = Simulator::new(&problem, scratch, environment, signals::stop_flag()?)?;
    let started = Instant::now();
    let ran = simulator.run_in(&folder, &problem.start(), (EvalId(0), 0), &|| false)?;
    let Some((reply, finished)) = ran else { return Ok(Exit::Stopped) };
    let seconds = started.elapsed().as_secs_f64();
    finished.save_output(&folder)?;

    let out = &mut io::stdout().lock();
    writeln!(out, "Command: {}", problem.command.show(&problem.start()))?;
    show_parameters(out, &problem)?;
    show_files(out, &problem, &folder)?;
    writeln!(out, "Time: {}", text::duration(seconds))?;
    reply.evidence.iter().try_for_each(|evidence| show_lines(out, evidence))?;
    print_outputs(out, &reply.outputs, &[])?;
    let compared = problem.comparison(&problem.start(), &reply.outputs);
    problem.fit().map_or(Ok(()), |scoring| comparison::show(out, scoring, &compared))?;
    for Account { name, count, .. } in &problem.accounts {
        writeln!(out, "Read from `{name}`: {}", counted(count, "number"))?;
    }
    left_out::print_all(out, &problem, &compared.series)?;
    if reply.outcome.value().is_some() {
        limits::print(out, &problem.goal.limit_states(&reply.outputs), "")?;
    }
    simulator.check_unchanged(started, Some(&reply)).map_err(anyhow::Error::msg)?;
    simulator.advice_on_writes().iter().for_each(|advice| say(format_args!("note: {advice}")));
    let outcome = reply.outcome;
    let Outcome::Failed(failure) = outcome else {
        let value = compared.likelihood.map(|likelihood| likelihood.chi_square).or(outcome.value());
        writeln!(out, "Value: {}", value.map(number::exact).unwrap_or_default())?;
        return Ok(Exit::Done);
    };
    let advice = problem.advice_on(&failure.detail);
    say(format_args!("error: the start failed: {failure}{advice}"));
    let long =
        problem.advice_on_long_numbers().filter(|_| problem.has_long_number(&problem.start()));
    long.iter().for_each(|advice| say(format_args!("note: {advice}")));
    Ok(Exit::Failed)
}

fn show_parameters(out: &mut impl Write, problem: &Problem) -> io::Result<()> {
    writeln!(out, "Parameters:")?;
    let names = || problem.names().take(LISTED_PARAMETERS);
    let width = names().map(|name| name.chars().count()).max().unwrap_or(0);
    let scalings = problem.goal.scaling(&problem.variables);
    for (index, (name, scaling)) in names().zip(scalings).enumerate() {
        let Scaling { scale, logarithmic } = scaling;
        let (variable, spelling) = (&problem.variables[index], problem.spellings[index]);
        let search = match (catalogue_of(variable), logarithmic) {
            _ if problem.is_fixed(index) => "fixed".to_owned(),
            (Some(all @ [first, .., last]), _) => {
                let [first, last] = [first, last].map(|&value| spelling.exact(value));
                format!("one of {} from {first} to {last}", counted(all.len(), "value"))
            }
            (Some(_), _) => "its only allowed value".to_owned(),
            _ if variable.discrete.is_some() => "an integer".to_owned(),
            (_, true) => {
                format!("logarithmic, scale {} in the logarithm", number::rounded(scale, 3))
            }
            (_, false) => format!("linear, scale {}", number::rounded(scale, 3)),
        };
        let start = spelling.exact(variable.start);
        let mut priors = problem.scoring.iter().flat_map(|scoring| &scoring.priors);
        let prior = priors.find(|(at, _)| *at == index).map(|(_, prior)| format!("; {prior}"));
        writeln!(out, "  {name:width$} = {start}: {search}{}", prior.unwrap_or_default())?;
    }
    match problem.variables.len().saturating_sub(LISTED_PARAMETERS) {
        0 => Ok(()),
        more => writeln!(out, "  and {more} more"),
    }
}

fn show_lines(out: &mut impl Write, evidence: &Evidence) -> io::Result<()> {
    let Evidence { place, name, layout, left_out, source, near } = evidence;
    let name = name.as_ref().map(|name| format!(" for `{name}`")).unwrap_or_default();
    let read = format!("Read from {place}{name}:");
    layout.iter().try_for_each(|layout| writeln!(out, "{read} {layout}"))?;
    left_out::print(out, place, left_out)?;
    for (title, lines) in [(&*read, source), ("Nearly matched, not read:", near)] {
        if !lines.is_empty() {
            writeln!(out, "{title}")?;
        }
        lines.iter().try_for_each(|(number, line)| writeln!(out, "  {number:>5} | {line}"))?;
    }
    Ok(())
}

fn show_files(out: &mut impl Write, problem: &Problem, folder: &Path) -> Result<()> {
    writeln!(out, "Files:")?;
    let entries = WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter().flatten();
    let mut files = entries.filter(|entry| !entry.file_type().is_dir());
    for entry in files.by_ref().take(LISTED_FILES) {
        let name = entry.path().strip_prefix(folder)?;
        let shown = printable(name.as_os_str().as_encoded_bytes());
        let size = entry.metadata()?.len();
        if let Some(file) = problem.files.templates.iter().find(|file| file.name == name) {
            writeln!(out, "  {shown}: {size} bytes, from its template")?;
            let (text, lines) =
                (file.template.fill(&problem.start()), file.template.lines_with_values());
            let text: Vec<_> = text.split(|&byte| byte == b'\n').collect();
            for &line in lines.iter().take(SHOWN_LINES) {
                writeln!(out, "  {line:>5} | {}", shortened(printable(text[line - 1]).trim_end()))?;
            }
            if lines.len() > SHOWN_LINES {
                writeln!(
                    out,
                    "        | and {} more lines with values",
                    lines.len() - SHOWN_LINES
                )?;
            }
        } else if entry.path_is_symlink() {
            let target: PathBuf = fs::read_link(entry.path())?.components().collect();
            writeln!(out, "  {shown}: a link to {}", target.display())?;
        } else {
            writeln!(out, "  {shown}: {size} bytes")?;
        }
    }
    match files.count() {
        0 => Ok(()),
        more => Ok(writeln!(out, "  and {more} more")?),
    }
}

//! `zosah check`

use std::{
    fs,
    io::{self, Write},
    path::{self, Path, PathBuf},
    time::Instant,
};

use anyhow::{Result, ensure};
use walkdir::WalkDir;
use zosah::{Case, EvalId, Outcome, Scaling};

use super::{
    Exit, comparison, left_out, limits,
    outputs::{print_more, print_outputs, print_tied},
    say, signals,
};
use crate::{
    arguments::Check,
    problem::{Account, Problem, Purpose, Setting, catalogue_of},
    run_folder::folder_name,
    scoring::At,
    simulator::{Environment, Evidence, Reply, Scratch, Simulator},
    text::{self, counted, number, printable, shortened},
};

const LISTED_PARAMETERS: usize = 200;
const LISTED_FILES: usize = 30;
const SHOWN_LINES: usize = 12;

pub fn check(arguments: &Check) -> Result<Exit> {
    let problem = Problem::read(&arguments.problem, &Purpose::default())?;
    problem.notes().iter().for_each(|note| say(format_args!("note: {note}")));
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
    let (out, start) = (&mut io::stdout().lock(), problem.start());
    if let Some(name) = problem.goal.broken_by(&start) {
        show_parameters(out, &problem)?;
        say(format_args!(
            "error: the start breaks the limit on `{name}`, so it is not simulated. A run moves it \
             onto the limit; to check the simulator, give a start within it"
        ));
        return Ok(Exit::Failed);
    }
    let (cases, mut each, mut outcome) =
        (problem.scope.solver_cases(), Vec::new(), Outcome::Value(0.0));
    if problem.has_cases() {
        fs::create_dir(&folder)?;
    }
    while each.len() < cases.len().max(1) && outcome.value().is_some() {
        let (at, case) = (each.len(), cases.get(each.len()));
        let folder = case.map_or(folder.clone(), |case| folder.join(folder_name(&case.name)));
        let Some(reply) = simulate(out, (&problem, &simulator), at, &folder)? else {
            return Ok(Exit::Stopped);
        };
        outcome = match (reply.outcome, case) {
            (Outcome::Failed(failure), Some(case)) => Outcome::Failed(case.blame(&failure)),
            (outcome, _) => outcome,
        };
        each.push(reply.outputs);
        if arguments.keep.is_none() {
            let _ = fs::remove_dir_all(folder);
        }
    }
    let mut outputs = if cases.is_empty() { each.concat() } else { Case::join(&cases, each) };
    if problem.scoring.is_some() && outcome.value().is_some() {
        let score = problem
            .goal
            .complete(&start, &mut outputs)
            .and_then(|()| problem.goal.judge_at(&start, &outputs));
        outcome = score.map_or_else(Outcome::Failed, |score| Outcome::Value(score.value));
    }

    print_outputs(out, &problem, &outputs, &[])?;
    let compared = problem.comparison(&start, &outputs);
    problem.fit().map_or(Ok(()), |scoring| comparison::show(out, scoring, &compared))?;
    for Account { name, amount, .. } in &problem.accounts {
        writeln!(out, "Read from `{name}`: {amount}")?;
    }
    left_out::print_all(out, &problem, &compared.series)?;
    if outcome.value().is_some() {
        limits::print(out, &problem.goal.limit_states(&outputs), "")?;
    }
    simulator.advice_on_writes().iter().for_each(|advice| say(format_args!("note: {advice}")));
    let Outcome::Failed(failure) = outcome else {
        let value = compared.likelihood.map(|likelihood| likelihood.chi_square).or(outcome.value());
        writeln!(out, "Value: {}", value.map(number::exact).unwrap_or_default())?;
        return Ok(Exit::Done);
    };
    let advice = problem.advice_on(&failure.detail);
    say(format_args!("error: the start failed: {failure}{advice}"));
    let long = problem.advice_on_long_numbers().filter(|_| problem.has_long_number(&start));
    long.iter().for_each(|advice| say(format_args!("note: {advice}")));
    Ok(Exit::Failed)
}

/// Runs one `case` at the start. It shows each step of the first, and of one that fails.
fn simulate(
    out: &mut impl Write,
    (problem, simulator): (&Problem, &Simulator),
    case: usize,
    folder: &Path,
) -> Result<Option<Reply>> {
    let (start, started) = (problem.start(), Instant::now());
    let own = Vec::from_iter(problem.scope.seen_by(case).map(|at| start[at]));
    let setting = match problem.setting(At::Own(&own), case) {
        Ok(setting) => setting,
        Err(failure) => return Ok(Some(Outcome::Failed(failure).into())),
    };
    let ran = simulator.run_in(folder, (&setting, &own), (EvalId(case as u64), 0), &|| false)?;
    let Some((reply, finished)) = ran else { return Ok(None) };
    let time = text::duration(started.elapsed().as_secs_f64());
    finished.save_output(folder)?;

    let (name, is_shown) =
        (problem.scope.cases.name(case), case == 0 || reply.outcome.value().is_none());
    name.iter().try_for_each(|name| {
        writeln!(out, "Case `{name}`:{}", if is_shown { String::new() } else { format!(" {time}") })
    })?;
    if is_shown {
        writeln!(out, "Command: {}", problem.command.show(&setting))?;
        (case == 0).then(|| show_parameters(out, problem)).transpose()?;
        show_files(out, &setting, folder)?;
        writeln!(out, "Time: {time}")?;
        reply.evidence.iter().try_for_each(|evidence| show_lines(out, evidence))?;
    }
    simulator.check_unchanged(started, Some(&reply)).map_err(anyhow::Error::msg)?;
    Ok(Some(reply))
}

fn show_parameters(out: &mut impl Write, problem: &Problem) -> io::Result<()> {
    writeln!(out, "Parameters:")?;
    let (names, singles, start) =
        (Vec::from_iter(problem.names()), problem.singles(), problem.start());
    let shown = &singles[..singles.len().min(LISTED_PARAMETERS)];
    let width = shown.iter().map(|&at| names[at].chars().count()).max().unwrap_or(0);
    let prior = |at: usize| problem.scoring.as_ref()?.prior(at);
    let scalings = problem.goal.scaling(&problem.variables);
    for &index in shown {
        let (name, Scaling { scale, logarithmic }) = (names[index], scalings[index]);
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
        let prior = prior(index).map(|prior| format!("; {prior}"));
        writeln!(out, "  {name:width$} = {start}: {search}{}", prior.unwrap_or_default())?;
    }
    print_more(out, singles.len(), LISTED_PARAMETERS)?;
    for field in problem.fields().iter().take(LISTED_PARAMETERS) {
        let first = field
            .variables
            .first()
            .and_then(|&at| Some(format!("; `{}` has the {}", names[at], prior(at)?)));
        let (extent, correlation) = (field.extent(&start), field.describe());
        writeln!(out, "  {}: {extent}; {correlation}{}", field.name, first.unwrap_or_default())?;
    }
    print_more(out, problem.fields().len(), LISTED_PARAMETERS)?;
    print_tied(out, problem, &start)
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

fn show_files(out: &mut impl Write, setting: &Setting, folder: &Path) -> Result<()> {
    writeln!(out, "Files:")?;
    let entries = WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter().flatten();
    let mut files = entries.filter(|entry| !entry.file_type().is_dir());
    for entry in files.by_ref().take(LISTED_FILES) {
        let name = entry.path().strip_prefix(folder)?;
        let shown = printable(name.as_os_str().as_encoded_bytes());
        let size = entry.metadata()?.len();
        if let Some(file) = setting.files().templates.iter().find(|file| file.name == name) {
            writeln!(out, "  {shown}: {size} bytes, from its template")?;
            let (text, lines) = (
                file.template.fill(|placeholder, _| setting.text(placeholder)),
                file.template.lines_with_values(),
            );
            let text: Vec<_> = text.split(|&byte| byte == b'\n').collect();
            for &line in lines.iter().take(SHOWN_LINES) {
                writeln!(
                    out,
                    "  {line:>5} | {}",
                    shortened(
                        printable(text.get(line - 1).copied().unwrap_or_default()).trim_end()
                    )
                )?;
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

//! The result of `zosah run`, for people and as JSON.

use std::io::{self, Write};

use serde_json::{Map, Value, json};
use zosah::{Output, Outputs, Report, Stop, Variable};

use super::{left_out, limits, minima};
use crate::{
    problem::{Problem, catalogue_of},
    run_folder::RunFolder,
    scoring::{Findings, Series, Share, Simulated, shares},
    text::{self, counted, number},
};

/// The most parameters, outputs and tables that the summary lists.
const LISTED: usize = 50;

pub struct Summary<'a> {
    pub problem: &'a Problem,
    pub report: &'a Report,
    pub findings: Option<&'a Findings>,
}

impl Summary<'_> {
    pub fn print_json(&self) -> io::Result<()> {
        let Self { problem, report, .. } = self;
        let mut object = json!({
            "x": minima::point(problem, &report.x),
            "f": report.f,
            "f_error": report.f_error,
            "evaluations": report.evaluations,
            "failures": report.failures,
            "rounds": report.rounds,
            "late": report.late,
            "abandoned": report.abandoned,
            "stop": report.stop.name(),
            "success": report.success(),
            "message": report.message,
            "gain_left": report.gain_left,
            "outputs": report.outputs.iter().map(|(name, output)| (name.clone(), plain(output))).collect::<Map<_, _>>(),
        });
        if problem.has_limits() {
            object["feasible"] = json!(report.feasible);
            object["violation"] = json!(report.violation);
            object["limits"] = limits::json(&report.limits);
        }
        if !report.minima.is_empty() {
            object["minima"] = minima::json(problem, &report.minima);
            object["starts"] = json!(report.starts);
            object["may_have_missed"] = json!(report.may_have_missed);
        }
        if let Some(scoring) = problem.fit() {
            let findings = self.findings;
            let names = |is_named: &dyn Fn(usize) -> bool| -> Value {
                problem
                    .names()
                    .enumerate()
                    .filter(|&(at, _)| is_named(at))
                    .map(|(_, n)| n)
                    .collect()
            };
            let share = |share: Share| json!({ "name": share.title, "residuals": share.count, "sum": share.sum });
            object["standard_errors"] =
                self.by_name(|at| json!(findings.and_then(|f| f.standard_errors[at])));
            object["undetermined"] = names(&|at| findings.is_some_and(|f| f.is_undetermined(at)));
            object["on_bound"] = names(&|at| self.bound(at).is_some() && !problem.is_fixed(at));
            object["covariance"] = json!(findings.map(|findings| &findings.covariance));
            object["correlations"] = json!(findings.map(|findings| &findings.correlations));
            object["absolute_errors"] = json!(scoring.absolute_errors);
            object["degrees_of_freedom"] =
                json!(findings.map(|findings| findings.degrees_of_freedom));
            object["shares"] = shares(&self.series()).into_iter().map(share).collect();
        }
        let left_out = left_out::all(problem, &self.series());
        if !left_out.is_empty() {
            let file = |(file, parts)| json!({ "file": file, "parts": parts });
            object["left_out"] = left_out.into_iter().map(file).collect();
        }
        // In one piece: standard output is line-buffered, and this line may be long.
        io::stdout().write_all(format!("{object}\n").as_bytes())
    }

    fn by_name(&self, value: impl Fn(usize) -> Value) -> Value {
        let entries = self.problem.names().enumerate().map(|(at, name)| (name.into(), value(at)));
        Value::Object(entries.collect())
    }

    fn series(&self) -> Vec<Series<'_>> {
        self.problem
            .fit()
            .and_then(|scoring| scoring.compare(&self.report.outputs).ok())
            .unwrap_or_default()
    }

    fn value(&self, index: usize) -> f64 {
        let (Variable { lower, upper, .. }, x) =
            (&self.problem.variables[index], self.report.x[index]);
        self.findings.map_or(x, |findings| findings.snapped(index, x, [*lower, *upper]))
    }

    fn bound(&self, index: usize) -> Option<&'static str> {
        let (variable, x) = (&self.problem.variables[index], self.value(index));
        let ends = catalogue_of(variable)
            .map(|values| [values.first(), values.last()].map(|end| end == Some(&x)));
        // The best point may be a probe a hair inside the bound that holds it.
        let hair = if variable.discrete.is_some() { 0.0 } else { 1e-5 };
        let is_on = |bound: f64| {
            x == bound
                || bound.is_finite()
                    && (x - bound).abs() <= hair * bound.abs().min(variable.upper - variable.lower)
        };
        match (is_on(variable.lower), is_on(variable.upper)) {
            (true, true) => Some("fixed"),
            (true, false) => Some("at its lower bound"),
            (false, true) => Some("at its upper bound"),
            _ if ends == Some([true, false]) => Some("the least of its values"),
            _ if ends == Some([false, true]) => Some("the greatest of its values"),
            (false, false) => None,
        }
    }

    pub fn print(&self, folder: &RunFolder) -> io::Result<()> {
        let (out, report) = (&mut io::stdout().lock(), self.report);
        if report.stop != Stop::Failed {
            writeln!(out, "{}: {}", report.stop, report.message)?;
        }
        if report.f.is_nan() {
            return writeln!(out, "There is no result yet.");
        }
        let title = self.problem.fit().map(|scoring| format!(" ({})", scoring.title()));
        let f = number::rounded(report.f, 6);
        match (report.f_error.map(|error| number::rounded(error, 2)), title) {
            (Some(error), title) => {
                let title = title.unwrap_or_default();
                writeln!(out, "f = {f} ± {error}{title}, the mean of repeats at this point")?;
            }
            (None, Some(title)) => writeln!(out, "f = {f}{title}")?,
            (None, None) => writeln!(out, "f = {}", number::exact(report.f))?,
        }
        self.print_parameters(out)?;
        if self.problem.fit().is_some() {
            self.print_fit(out)?;
        }
        left_out::print_all(out, self.problem, &self.series())?;
        print_outputs(out, &self.report.outputs)?;
        limits::print(out, &report.limits, ", in limits.csv")?;
        minima::print(out, self.problem, &report.minima)?;
        let (evaluations, rounds) =
            (counted(report.evaluations, "evaluation"), counted(report.rounds, "round"));
        let time = text::duration(report.elapsed.as_secs_f64());
        writeln!(
            out,
            "{evaluations} ({} failed) in {rounds}; this call took {time}.",
            report.failures
        )?;
        if let Some(note) = report.note_on_waiting() {
            writeln!(out, "{note}.")?;
        }
        if report.late + report.abandoned > 0 {
            let (late, ended) = (counted(report.late, "slow evaluation"), report.abandoned);
            writeln!(out, "It went on without {late}, and ended {ended} as far overdue.")?;
        }
        let folder = text::quoted(folder.path());
        writeln!(out, "The exact parameters are in best.csv. For a page: zosah report {folder}")
    }

    fn print_parameters(&self, out: &mut impl Write) -> io::Result<()> {
        let names: Vec<_> = self.problem.names().collect();
        let width = names.iter().take(LISTED).map(|name| name.chars().count()).max().unwrap_or(0);
        for (index, name) in names.iter().enumerate().take(LISTED) {
            let x = self.value(index);
            let is_idle =
                self.report.idle_variables.contains(&index) && !self.problem.is_fixed(index);
            let unknown = self.findings.and_then(|findings| findings.remark(index, &names));
            let remarks = match unknown {
                None if is_idle => vec!["has no effect"],
                _ => self.bound(index).into_iter().chain(unknown.as_deref()).collect(),
            };
            let remark = if remarks.is_empty() {
                String::new()
            } else {
                format!("  ({})", remarks.join("; "))
            };
            let value = match (&self.problem.variables[index].discrete, self.findings) {
                (Some(_), _) => self.problem.spellings[index].exact(self.report.x[index]),
                (None, Some(findings)) => findings.value(index, x),
                (None, None) => number::rounded(x, 10),
            };
            writeln!(out, "  {name:width$} = {value}{remark}")?;
        }
        if names.len() > LISTED {
            let is_unknown = |&at: &usize| self.findings.is_some_and(|f| f.is_undetermined(at));
            let unknown: Vec<_> =
                (LISTED..names.len()).filter(is_unknown).map(|at| names[at]).collect();
            let remark = match unknown.len() {
                0 => String::new(),
                count => format!(
                    ", {count} of them undetermined: {}",
                    text::shortened(&unknown.join(", "))
                ),
            };
            writeln!(out, "  and {} more{remark}", names.len() - LISTED)?;
        }
        Ok(())
    }

    fn print_fit(&self, out: &mut impl Write) -> io::Result<()> {
        match self.findings {
            Some(findings) => findings.sentences().iter().try_for_each(|s| writeln!(out, "{s}"))?,
            None => writeln!(
                out,
                "There are no standard errors: they are measured when a least-squares search ends by itself."
            )?,
        }
        let shares = shares(&self.series());
        // Where the problem file does not name the columns, this shows which were compared.
        let mut fits = self.problem.scoring.iter().flat_map(|scoring| &scoring.fits);
        if shares.len() > 1 || fits.any(|fit| fit.takes_shared) {
            writeln!(out, "Shares of f:")?;
            for share in shares.iter().take(LISTED) {
                let (sum, count) =
                    (number::rounded(share.sum, 4), counted(share.count, "residual"));
                writeln!(out, "  {:3.0}%  {}: {sum} from {count}", share.percent, share.title)?;
            }
        }
        Ok(())
    }
}

/// The outputs that are numbers or vectors, if there are any.
pub fn print_outputs(out: &mut impl Write, outputs: &Outputs) -> io::Result<()> {
    const SHOWN: usize = 6;
    let line = |(name, output): &(String, Output)| match output {
        Output::Number(value) => Some(format!("{name} = {}", number::rounded(*value, 10))),
        Output::Vector(values) => {
            let first = values.iter().take(SHOWN).map(|&value| number::rounded(value, 6));
            let more = if values.len() > SHOWN {
                format!(", … ({} numbers)", values.len())
            } else {
                String::new()
            };
            Some(format!("{name} = {}{more}", Vec::from_iter(first).join(", ")))
        }
        Output::Table { .. } => None,
    };
    let lines: Vec<_> = outputs.iter().filter_map(line).collect();
    if !lines.is_empty() {
        writeln!(out, "Outputs:")?;
    }
    lines.iter().take(LISTED).try_for_each(|line| writeln!(out, "  {line}"))?;
    match lines.len().saturating_sub(LISTED) {
        0 => Ok(()),
        more => writeln!(out, "  and {more} more"),
    }
}

/// A number or an array. A table is an object of its columns, by number if they have no names.
fn plain(output: &Output) -> Value {
    match output {
        Output::Number(value) => json!(value),
        Output::Vector(values) => json!(**values),
        Output::Table { columns } => {
            let columns = (1..).zip(columns.iter().map(Simulated::new));
            let entry = |(number, column): (usize, Simulated)| {
                Some((column.key(number)?, json!(**column.values)))
            };
            Value::Object(columns.filter_map(entry).collect())
        }
    }
}

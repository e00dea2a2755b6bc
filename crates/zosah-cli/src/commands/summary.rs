//! The result of `zosah run`, for people.

use std::io::{self, Write};

use zosah::{Report, Stop, Variable};

use super::{
    comparison, left_out, limits, minima,
    outputs::{print_columns, print_more, print_outputs, print_tied},
};
use crate::{
    problem::{Problem, catalogue_of},
    run_folder::RunFolder,
    scoring::{Comparison, Findings, Forecast, Forecasts, shares, standing},
    text::{self, counted, number},
};

/// The most parameters, outputs and tables that the summary lists.
pub const LISTED: usize = 50;

pub struct Summary<'a> {
    pub problem: &'a Problem,
    pub report: &'a Report,
    pub findings: Option<&'a Findings>,
    pub forecasts: Option<&'a Forecasts>,
    pub comparison: Comparison<'a>,
}

impl Summary<'_> {
    fn value(&self, index: usize) -> f64 {
        let (Variable { lower, upper, .. }, x) =
            (&self.problem.variables[index], self.report.x[index]);
        self.findings.map_or(x, |findings| findings.snapped(index, x, [*lower, *upper]))
    }

    pub(super) fn bound(&self, index: usize) -> Option<&'static str> {
        let (variable, x) = (&self.problem.variables[index], self.value(index));
        let ends = catalogue_of(variable)
            .map(|values| [values.first(), values.last()].map(|end| end == Some(&x)));
        let is_on = |bound: f64| match variable.discrete {
            Some(_) => x == bound,
            None => standing::is_on(x, bound, variable.upper - variable.lower),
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
        self.print_fields(out)?;
        if self.problem.fit().is_some() {
            self.print_fit(out)?;
        }
        left_out::print_all(out, self.problem, &self.comparison.series)?;
        print_tied(out, self.problem, &report.x)?;
        let predictions = self.findings.map_or(&[][..], |findings| &findings.predictions);
        print_outputs(out, self.problem, &report.outputs, predictions)?;
        self.print_intervals(out)?;
        self.print_forecasts(out)?;
        limits::print(out, &report.limits, ", in limits.csv")?;
        if self.problem.margin() > 0.0 {
            let cost = standing::margin_cost(self.problem.margin(), report.margin_cost, report.f);
            writeln!(out, "{cost} For the yield, use `zosah sample` with --scatter.")?;
        }
        minima::print(out, self.problem, &report.minima)?;
        let (evaluations, rounds) =
            (counted(report.evaluations, "evaluation"), counted(report.rounds, "round"));
        let evaluations = match self.problem.has_cases() {
            true => format!("{} took {evaluations}", counted(report.points, "point")),
            false => evaluations,
        };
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
        let cells =
            if self.problem.fields().is_empty() { "" } else { ", and the cells in fields.csv" };
        writeln!(
            out,
            "The exact parameters are in best.csv{cells}. For a page: zosah report {folder}"
        )
    }

    fn print_parameters(&self, out: &mut impl Write) -> io::Result<()> {
        let names: Vec<_> = self.problem.names().collect();
        let singles = self.problem.singles();
        let (shown, rest) = singles.split_at(singles.len().min(LISTED));
        let width = shown.iter().map(|&at| names[at].chars().count()).max().unwrap_or(0);
        for &index in shown {
            let (name, x) = (names[index], self.value(index));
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
        if !rest.is_empty() {
            let is_unknown = |&at: &usize| self.findings.is_some_and(|f| f.is_undetermined(at));
            let unknown: Vec<_> =
                rest.iter().copied().filter(is_unknown).map(|at| names[at]).collect();
            let remark = match unknown.len() {
                0 => String::new(),
                count => format!(
                    ", {count} of them undetermined: {}",
                    text::shortened(&unknown.join(", "))
                ),
            };
            writeln!(out, "  and {} more{remark}", rest.len())?;
        }
        Ok(())
    }

    fn print_fields(&self, out: &mut impl Write) -> io::Result<()> {
        let Some(scoring) = self.problem.fit() else { return Ok(()) };
        let errors = self.findings.map_or(&[][..], |findings| &findings.standard_errors);
        for field in scoring.fields.iter().take(LISTED) {
            writeln!(out, "  {}: {}", field.name, field.finding(&self.report.x, errors, scoring))?;
        }
        print_more(out, scoring.fields.len(), LISTED)
    }

    fn print_forecasts(&self, out: &mut impl Write) -> io::Result<()> {
        let Some(forecasts) = self.forecasts else { return Ok(()) };
        if forecasts.are_known() {
            writeln!(out, "Forecasts, as the median (5% to 95%) of the draws:")?;
            let header = ["", "before the data", "after the data"].map(String::from).to_vec();
            let row = |own: &Forecast| [own.name.clone()].into_iter().chain(own.shown()).collect();
            let rows = forecasts.all.iter().take(LISTED).map(row);
            print_columns(out, &Vec::from_iter([header].into_iter().chain(rows)))?;
            print_more(out, forecasts.all.len(), LISTED)?;
        }
        writeln!(out, "{}", forecasts.sentences())
    }

    fn print_intervals(&self, out: &mut impl Write) -> io::Result<()> {
        let Some((findings, title)) = self.findings.and_then(|f| Some((f, f.intervals_title()?)))
        else {
            return Ok(());
        };
        let free =
            findings.parameters.iter().enumerate().filter(|&(at, _)| !self.problem.is_fixed(at));
        let all = free.map(|(_, estimate)| estimate).chain(&findings.predictions);
        let all: Vec<_> = all.filter_map(|own| Some((&own.name, own.profile()?))).collect();
        let (shown, rest) = all.split_at(all.len().min(2 * LISTED));
        let width = shown.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
        writeln!(out, "{title}:")?;
        shown.iter().try_for_each(|(name, ends)| writeln!(out, "  {name:width$}   {ends}"))?;
        if !rest.is_empty() {
            writeln!(out, "  and {} more, in errors.json", rest.len())?;
        }
        findings.legend().iter().try_for_each(|sentence| writeln!(out, "{sentence}"))
    }

    fn print_fit(&self, out: &mut impl Write) -> io::Result<()> {
        match self.findings {
            Some(findings) => findings.sentences().iter().try_for_each(|s| writeln!(out, "{s}"))?,
            None => writeln!(
                out,
                "There are no standard errors: the search has not measured the slopes that they need."
            )?,
        }
        comparison::print_likelihood(out, &self.comparison)?;
        let shares = shares(&self.comparison.series);
        // Where the problem file does not name the columns, this shows which were compared.
        let mut fits = self.problem.scoring.iter().flat_map(|scoring| &scoring.fits);
        if shares.len() > 1 || fits.any(|fit| fit.takes_shared) {
            let has_priors = self.problem.fit().is_some_and(|scoring| !scoring.priors.is_empty());
            writeln!(out, "Shares of {}:", if has_priors { "the misfit" } else { "f" })?;
            for share in shares.iter().take(LISTED) {
                let (sum, count) =
                    (number::rounded(share.sum, 4), counted(share.count, "residual"));
                writeln!(out, "  {:3.0}%  {}: {sum} from {count}", share.percent, share.title)?;
            }
        }
        Ok(())
    }
}

//! A progress bar on a terminal, and plain lines in a batch job's log.

use std::{
    collections::BTreeSet,
    io::{self, IsTerminal},
    path::Path,
    time::{Duration, SystemTime},
};

use indicatif::{ProgressBar, ProgressStyle};
use zosah::{Cause, EvalId, Iteration, Progress, Solver};

use super::say;
use crate::text::{counted, number};

pub struct Display {
    is_quiet: bool,
    is_verbose: bool,
    has_cases: bool,
    bar: Option<ProgressBar>,
    causes_shown: BTreeSet<Cause>,
    notes_shown: usize,
    overdue_shown: Option<EvalId>,
    next_line: Duration,
}

impl Display {
    /// Without `has_end` there is no bar to fill: most runs end far below the default budget.
    pub fn new(is_quiet: bool, is_verbose: bool, has_end: bool) -> Self {
        let template = match has_end {
            true => "{elapsed_precise} {bar:20} {pos}/{len} evaluations{wide_msg}",
            false => "{elapsed_precise} {spinner} {pos} evaluations{wide_msg}",
        };
        let style = ProgressStyle::with_template(template).ok();
        let bar = style.filter(|_| !is_quiet && io::stderr().is_terminal());
        let bar = bar.map(|style| ProgressBar::no_length().with_style(style));
        let bar = bar.filter(|bar| !bar.is_hidden());
        Self {
            is_quiet,
            is_verbose,
            has_cases: false,
            bar,
            causes_shown: BTreeSet::new(),
            notes_shown: 0,
            overdue_shown: None,
            next_line: Duration::ZERO,
        }
    }

    pub fn begin(&mut self, solver: &Solver, workers: usize, folder: &Path) {
        let (parameters, workers) =
            (counted(solver.dimension(), "parameter"), counted(workers, "worker"));
        let cases = Some(solver.cases().len()).filter(|&count| count > 0);
        self.has_cases = cases.is_some();
        let cases = cases.map(|count| format!(", {}", counted(count, "case"))).unwrap_or_default();
        self.line(&format!(
            "{parameters}{cases}, {workers}, width {}, in {}",
            solver.width(),
            folder.display()
        ));
        match solver.progress().resumed {
            0 => {}
            resumed => self.line(&format!("resuming after {}", counted(resumed, "evaluation"))),
        }
        solver.advice().iter().for_each(|advice| self.line(&format!("hint: {advice}")));
        self.show_notes(solver.notes());
    }

    /// Shows the notes that are new, even to a user who asked for quiet.
    pub fn show_notes(&mut self, notes: &[String]) {
        notes[self.notes_shown..].iter().for_each(|note| self.note(note));
        self.notes_shown = notes.len();
    }

    pub fn note(&self, note: &str) {
        match &self.bar {
            Some(bar) => bar.println(format!("note: {note}")),
            None => say(format_args!("note: {note}")),
        }
    }

    pub fn update(&mut self, progress: &Progress) {
        self.show_notes(progress.notes);
        if self.is_verbose && progress.latest.is_some() {
            progress.iterations.iter().for_each(|iteration| self.line(&summary(iteration)));
        }
        // The result tells of a failure that leaves the run without a value.
        if let Some(latest) = progress.latest.filter(|_| !progress.f.is_nan())
            && let Some(failure) = latest.outcome.failure()
            && self.causes_shown.insert(failure.cause)
        {
            let noun = if self.has_cases { "point" } else { "evaluation" };
            self.line(&format!("{noun} {} failed, and the run goes on: {failure}", latest.id));
        }
        if let Some(overdue) = progress.overdue
            && self.overdue_shown.replace(overdue.id) != Some(overdue.id)
        {
            self.line(&overdue.to_string());
        }
        if let Some(bar) = &self.bar {
            bar.set_length(progress.budget);
            bar.set_position(progress.evaluations);
            bar.set_message(standing(progress));
        } else if progress.latest.is_some() && progress.elapsed >= self.next_line {
            self.line(&format!(
                "{}{}",
                counted(progress.evaluations, "evaluation"),
                standing(progress)
            ));
            let gap =
                (progress.elapsed / 10).clamp(Duration::from_secs(2), Duration::from_secs(300));
            self.next_line = progress.elapsed + gap;
        }
    }

    fn line(&self, text: &str) {
        match &self.bar {
            _ if self.is_quiet => {}
            Some(bar) => bar.println(text),
            None => {
                say(format_args!("{} {text}", humantime::format_rfc3339_seconds(SystemTime::now())))
            }
        }
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}

fn standing(progress: &Progress) -> String {
    let Progress { failures, rounds, f, violation, .. } = *progress;
    let failed = if failures > 0 { format!(" ({failures} failed)") } else { String::new() };
    let best = match () {
        () if f.is_nan() => String::new(),
        () if violation > 0.0 => {
            format!(", none feasible yet: a limit is missed by {}", number::rounded(violation, 3))
        }
        () => format!(", best {}", number::rounded(f, 8)),
    };
    format!("{failed}, round {rounds}{best}")
}

fn summary(iteration: &Iteration) -> String {
    let Iteration { index, f, step, gradient, noise, length, .. } = *iteration;
    let state = format!("f {}, gradient {gradient:.1e}, noise {noise:.1e}", number::rounded(f, 10));
    match &iteration.check {
        Some(finding) => format!("check after step {index}: {state}; it found: {finding}"),
        None => {
            format!("step {index}: {state}, step {step:.1e}, length {}", number::rounded(length, 2))
        }
    }
}

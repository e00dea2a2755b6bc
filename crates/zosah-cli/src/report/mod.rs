//! One self-contained HTML page about a run.
//!
//! Charts are drawn on a grid of pixels, so the page stays small however long the run was.

mod axis;
mod convergence;
mod failures;
mod parameters;
mod sensitivity;
mod timeline;
mod trace;

use anyhow::{Context, Result};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use zosah::{
    Evaluation, Point,
    journal::{Reader, Record},
};

pub use self::trace::trace;
use crate::{
    run_folder::{Manifest, RunFolder},
    text::{self, number},
};

/// A run, as far as its journal goes.
pub struct Run {
    manifest: Manifest,
    maximise: bool,
    parameters: Vec<Parameter>,
    evaluations: Vec<Evaluation>,
}

struct Parameter {
    name: String,
    start: f64,
    lower: Option<f64>,
    upper: Option<f64>,
}

impl Run {
    pub fn read(folder: &RunFolder) -> Result<Self> {
        let shown = folder.path().display();
        let manifest = folder.manifest()?.with_context(|| format!("there is no run in {shown}"))?;
        let mut run =
            Self { manifest, maximise: false, parameters: Vec::new(), evaluations: Vec::new() };
        let reader = Reader::open(folder.journal())?;
        let names = reader.header().map(|header| header.names.clone()).unwrap_or_default();
        for record in reader {
            match record? {
                Record::Evaluation(evaluation) => run.evaluations.push(evaluation),
                Record::Run(call) => {
                    let bounds = |index: usize| {
                        [&call.lower, &call.upper].map(|side| side.get(index).copied().flatten())
                    };
                    let parameter = |(index, (name, &start)): (_, (&String, _))| {
                        let [lower, upper] = bounds(index);
                        Parameter { name: name.clone(), start, lower, upper }
                    };
                    run.parameters =
                        names.iter().zip(&call.start).enumerate().map(parameter).collect();
                    run.maximise = call.maximize;
                }
                _ => {}
            }
        }
        run.evaluations.sort_by_key(|evaluation| evaluation.id);
        Ok(run)
    }

    /// The evaluations that have a value.
    fn values(&self) -> impl Iterator<Item = (&Evaluation, f64)> {
        self.evaluations
            .iter()
            .filter_map(|evaluation| Some((evaluation, evaluation.outcome.value()?)))
    }

    /// What turns a value into one to minimise.
    fn sign(&self) -> f64 {
        if self.maximise { -1.0 } else { 1.0 }
    }

    /// The best evaluation inside the latest bounds. As in the solver, a tie goes to the lower id.
    fn best(&self) -> Option<(&Evaluation, f64)> {
        let is_inside = |point: &Point| {
            let mut pairs = point.to_vec().into_iter().zip(&self.parameters);
            pairs.all(|(x, p)| {
                p.lower.is_none_or(|lower| lower <= x) && p.upper.is_none_or(|upper| x <= upper)
            })
        };
        let allowed = self.values().filter(|(evaluation, _)| is_inside(&evaluation.point));
        allowed.min_by(|a, b| (self.sign() * a.1).total_cmp(&(self.sign() * b.1)))
    }

    pub fn page(&self) -> String {
        let best = self.best();
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (self.manifest.problem) " · zosah" }
                    link rel="icon" href="data:,";
                    style { (PreEscaped(include_str!("style.css"))) }
                }
                body {
                    (self.summary(best.map(|(_, value)| value)))
                    @if let Some((best, value)) = best {
                        (convergence::section(self, value))
                        (parameters::section(self, best, value))
                    }
                    (failures::section(self))
                    (timeline::section(self))
                }
            }
        };
        page.into_string()
    }

    fn summary(&self, best: Option<f64>) -> Markup {
        let manifest = &self.manifest;
        let shown =
            |value: Option<f64>| value.map_or("none".to_owned(), |value| number::rounded(value, 8));
        let busy: f64 =
            self.evaluations.iter().map(|evaluation| evaluation.duration.as_secs_f64()).sum();
        html! {
            header {
                h1 { (manifest.problem) }
                p { @if self.maximise { "Maximising " } @else { "Minimising " } code { (text::shortened(&manifest.command)) } }
                p #stop {
                    @match &manifest.ending {
                        Some(ending) => { strong { (ending.stop) } " " (ending.message.lines().next().unwrap_or_default()) }
                        None => { strong { "unfinished" } " The run is still going, or was killed." }
                    }
                }
                dl {
                    div { dt { "Best value" } dd #best { (shown(best)) } }
                    div { dt { "First value" } dd { (shown(self.values().next().map(|(_, value)| value))) } }
                    div { dt { "Evaluations" } dd #evaluations { (self.evaluations.len()) } }
                    div { dt { "Failed" } dd { (self.evaluations.len() - self.values().count()) } }
                    div { dt { "Simulator time" } dd { (text::duration(busy)) } }
                }
            }
        }
    }
}

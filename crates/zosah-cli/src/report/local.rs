//! What a small move of each parameter does to the objective and to each active limit.

use std::collections::BTreeMap;

use anyhow::Result;
use maud::{Markup, html};
use zosah::{Estimate, Evaluation, Goal, LocalEffect, Output, Outputs, Sample};

use super::run::Run;
use crate::{
    run_folder::{Rescorer, RunFolder, evaluations},
    scoring::standing,
    text::number::rounded,
};

/// The most parameters, and the most limits.
const ROWS: usize = 200;
const LIMITS: usize = 20;

/// The model sees the latest points, of so many coordinates in all.
const COORDINATES: usize = 500_000;

/// A change counts as seen if it is so many times its error.
const SEEN: f64 = 2.0;

#[derive(Default)]
pub struct Local {
    steps: Vec<f64>,
    /// Each output's name, and each parameter's effect on it.
    outputs: Vec<(String, Vec<Option<LocalEffect>>)>,
}

impl Local {
    /// For the limits it reads the journal again, since only now is it known which of them matter.
    pub fn read(run: &Run, folder: &RunFolder, rescorer: Option<&Rescorer>) -> Result<Self> {
        let Some(best) = run.best.as_ref().filter(|_| run.is_search() && run.is_itemised()) else {
            return Ok(Self::default());
        };
        let x = best.point.to_vec();
        let ranked = standing::ranked(&run.limits).into_iter();
        let limits = ranked.take_while(|state| standing::matters(state)).take(LIMITS);
        let labels = Vec::from_iter(limits.map(|state| state.label()));
        let variables = Vec::from_iter(run.parameters.iter().map(|own| own.variable()));
        let first = run.evaluations.len().saturating_sub(COORDINATES / x.len().max(1));
        let wanted = run.evaluations.iter().enumerate().filter(|(at, own)| {
            own.outcome.value().is_some() && (*at >= first || Some(own.id) == best.id)
        });
        let mut wanted: BTreeMap<_, _> =
            wanted.map(|(_, own)| (own.id, (own, Outputs::new()))).collect();
        if let Some(rescorer) = rescorer.filter(|_| !labels.is_empty()) {
            for evaluation in evaluations(folder)? {
                let mut evaluation = evaluation?;
                if let Some((_, outputs)) = wanted.get_mut(&evaluation.id) {
                    rescorer.rescore(&mut evaluation);
                    *outputs = limited(run, &evaluation.outputs, &labels);
                }
            }
        }
        let mut sample = Sample::new(&variables, &Goal::default());
        for (evaluation, outputs) in wanted.into_values() {
            sample.add(&Evaluation { outputs, ..evaluation.clone() });
        }
        let steps = Vec::from_iter(run.parameters.iter().zip(&x).map(|(own, &x)| own.step(x)));
        let names = [run.objective()].into_iter().chain(labels);
        Ok(Self { outputs: names.zip(sample.local_effects(&x, &steps)).collect(), steps })
    }
}

/// The values of the limits with these `labels`, named by their places.
fn limited(run: &Run, outputs: &Outputs, labels: &[String]) -> Outputs {
    let mut values = vec![f64::NAN; labels.len()];
    for state in run.goal.limit_states(outputs) {
        let label = state.label();
        labels.iter().position(|own| *own == label).iter().for_each(|&at| values[at] = state.value);
    }
    values.into_iter().enumerate().map(|(at, own)| (at.to_string(), Output::Number(own))).collect()
}

pub fn section(run: &Run) -> Markup {
    let Local { steps, outputs } = &run.local;
    let is_known = outputs.iter().any(|(_, effects)| effects.iter().any(Option::is_some));
    html! {
        section #local {
            h2 { "Effects at the best point" }
            @if is_known {
                p {
                    "The change of the objective" @if outputs.len() > 1 { ", and of each limit that holds it back," }
                    " when one parameter alone moves down or up by its step, which is 1% of its range. "
                    "They come from a model of the evaluations nearby, with one standard error, even past a bound. Grey figures are within two errors of zero. "
                    "An orange bar is the move down, and a blue one the move up."
                }
                @for (at, (name, effects)) in outputs.iter().enumerate() {
                    details open[at < 2] {
                        summary { strong { (name) } span.note { (leaders(run, effects)) } }
                        (table(run, steps, effects))
                    }
                }
            } @else {
                p { "There are too few evaluations near it, or too many parameters, for a model of them." }
            }
        }
    }
}

fn is_seen(change: &Estimate) -> bool {
    change.value.abs() > SEEN * change.error
}

/// The parameters that were varied, those with the largest change that was seen first.
fn ranked(effects: &[Option<LocalEffect>]) -> Vec<(usize, &LocalEffect, f64)> {
    let size = |own: &LocalEffect| {
        let seen = [&own.down, &own.up].into_iter().filter(|change| is_seen(change));
        seen.map(|change| change.value.abs()).fold(0.0, f64::max)
    };
    let all = effects.iter().enumerate().filter_map(|(at, own)| Some((at, own.as_ref()?)));
    let mut all = Vec::from_iter(all.map(|(at, own)| (at, own, size(own))));
    all.sort_by(|a, b| b.2.total_cmp(&a.2));
    all
}

fn leaders(run: &Run, effects: &[Option<LocalEffect>]) -> String {
    let seen = ranked(effects).into_iter().take(3).filter(|&(.., size)| size > 0.0);
    let names = Vec::from_iter(seen.map(|(at, ..)| &*run.parameters[at].name));
    if names.is_empty() { String::new() } else { format!(" moves most with {}", names.join(", ")) }
}

fn table(run: &Run, steps: &[f64], effects: &[Option<LocalEffect>]) -> Markup {
    let rows = ranked(effects);
    let largest = rows.first().map_or(0.0, |&(.., size)| size).max(f64::MIN_POSITIVE);
    let bar = |change: &Estimate, y: i32| {
        let length = if is_seen(change) { 145.0 * change.value / largest } else { 0.0 };
        format!("M150 {y}h{length:.1}")
    };
    html! {
        table.local {
            tr { th { "Parameter" } th.number { "Step" } th.number { "Down" } th.number { "Up" } th {} }
            @for (at, LocalEffect { down, up, .. }, _) in rows.into_iter().take(ROWS) {
                tr {
                    th { (run.parameters[at].name) }
                    td.number.slack { (rounded(steps[at], 2)) }
                    @for change in [down, up] {
                        td.number.slack[!is_seen(change)] { (signed(change)) span.note { " ± " (rounded(change.error, 1)) } }
                    }
                    td.scatter {
                        svg viewBox="0 0 300 18" role="img" aria-label={ "The effect of " (run.parameters[at].name) } {
                            path.down d=(bar(down, 5)) {} path.up d=(bar(up, 13)) {} path.bars d="M150 0v18" {}
                        }
                    }
                }
            }
        }
    }
}

/// With its sign, and no more digits than its error leaves.
fn signed(&Estimate { value, error }: &Estimate) -> String {
    let digits = (value.abs().log10().floor() - error.log10().floor() + 1.0).min(5.0);
    match digits >= 1.0 && value != 0.0 {
        true => {
            format!("{}{}", if value > 0.0 { "+" } else { "" }, rounded(value, digits as usize))
        }
        false => "0".to_owned(),
    }
}

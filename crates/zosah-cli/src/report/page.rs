//! The page's frame and its summary.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::{
    convergence, curves, failures, fields, fit, forecasts, grid, limits, local, minima, parameters,
    run::Run, study, timeline,
};
use crate::{
    study::percent,
    text::{self, number},
};

impl Run {
    /// A fit's curves as an SVG file.
    pub fn plot(&self) -> Option<String> {
        let (comparison, has_sigma) = self.comparison()?;
        Some(
            curves::picture(&comparison.series, self.bands(), has_sigma, true).into_string() + "\n",
        )
    }

    pub fn page(&self) -> String {
        // A best point that the user gave may be the only one, and then there is nothing to draw.
        let drawn = self.best.as_ref().filter(|_| self.values().next().is_some());
        let searched = drawn.filter(|_| self.is_search());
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
                    (self.summary())
                    @if let Some(best) = searched {
                        @if let Some(section) = minima::section(self) { (section) }
                        @if let Some(section) = grid::section(self) { (section) }
                        @if let Some(section) = limits::section(self) { (section) }
                        (forecasts::section(self))
                        (fields::section(self, &best.point.to_vec()))
                        @if let Some(sections) = fit::sections(self, best) { (sections) }
                        (parameters::section(self, &best.point, best.value))
                    }
                    (study::of_draws(self))
                    (study::of_sample(self))
                    @if let Some(best) = searched {
                        @if self.is_itemised() { (local::section(self)) }
                        (convergence::section(self, best.value))
                    } @else if let Some(best) = drawn {
                        (parameters::section(self, &best.point, best.value))
                    }
                    (failures::section(self))
                    (timeline::section(self))
                }
            }
        };
        page.into_string()
    }

    fn summary(&self) -> Markup {
        let best = self.best.as_ref();
        let manifest = &self.manifest;
        let shown =
            |value: Option<f64>| value.map_or("none".to_owned(), |value| number::rounded(value, 8));
        let busy: f64 = self.jobs.iter().map(|job| job.duration.as_secs_f64()).sum();
        html! {
            header {
                h1 { (manifest.problem) }
                p { @if !self.is_search() { "Sampling " } @else { (if self.goal.maximizes() { "Maximising " } else { "Minimising " }) (self.objective()) ", from " } code { (text::shortened(&manifest.command)) } }
                p #stop {
                    @match &manifest.ending {
                        Some(ending) => { strong { (ending.stop) } " " (ending.message.lines().next().unwrap_or_default()) }
                        None => { strong { "unfinished" } " The run is still going, or was killed." }
                    }
                }
                dl {
                    @if best.is_none() && !self.is_search() {
                    } @else if let Some(likelihood) = self.comparison().and_then(|(own, _)| own.likelihood).filter(|_| self.has_levels()) {
                        div { dt { "χ²" } dd #best { (shown(Some(likelihood.chi_square))) } }
                        div { dt { "−ln likelihood" } dd { (shown(Some(likelihood.negative_logarithm))) } }
                    } @else if let Some((mean, error)) = best.and_then(|best| Some((best.value, best.error?))) {
                        div { dt { "Mean at the best point" } dd #best { (number::rounded(mean, 6)) " ± " (number::rounded(error, 2)) } }
                    } @else {
                        div { dt { "Best value" } dd #best { (shown(best.map(|best| best.value))) } }
                    }
                    @if let Some(gain) = manifest.ending.as_ref().and_then(|ending| ending.gain_left) {
                        div { dt { "Left to gain" } dd #gain-left { (number::rounded(gain, 2)) } }
                    }
                    @if let Some(best) = best.filter(|_| !self.limits.is_empty()) {
                        div { dt { "Feasible" } dd #feasible { (if best.violation == 0.0 { "yes" } else { "no" }) } }
                    }
                    @if let Some(draws) = self.draws.as_ref().filter(|_| self.are_draws_current()) {
                        div { dt { "Yield" } dd #passed { (percent(draws.passed.value())) } }
                    }
                    @if !self.has_levels() && self.is_search() {
                        div { dt { "First value" } dd { (shown(self.values().next().map(|(_, value)| value))) } }
                    }
                    div { dt { "Evaluations" } dd #evaluations { (self.jobs.len()) } }
                    @if self.cases().is_some() { div { dt { "Points" } dd #points { (self.evaluations.len() + self.drawn.len()) } } }
                    div { dt { "Failed" } dd { (self.jobs.iter().filter(|job| job.has_failed).count()) } }
                    div { dt { "Simulator time" } dd { (text::duration(busy)) } }
                }
            }
        }
    }
}

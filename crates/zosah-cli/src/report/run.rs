//! What the page and the trace are made from.

use std::{collections::HashMap, time::Duration};

use anyhow::{Context, Result};
use zosah::{
    EvalId, Evaluation, Goal, LimitState, Outputs,
    journal::{self, Best, Incumbent, Reader, Record},
};

use crate::{
    run_folder::{Manifest, Rescorer, RunFolder, records},
    scoring::{Cases, Comparison, Findings, Scoring},
};

/// A run, as far as its journal goes.
pub struct Run {
    pub manifest: Manifest,
    pub goal: Goal,
    pub best: Option<Best>,
    pub parameters: Vec<Parameter>,
    /// Without their outputs, which may be large.
    pub evaluations: Vec<Evaluation>,
    /// What the workers ran: the evaluations, or with cases their simulations.
    pub jobs: Vec<Job>,
    /// Those of the evaluations that are not feasible.
    violations: HashMap<EvalId, f64>,
    /// How the limits stand at the best point.
    pub limits: Vec<LimitState>,
    /// The same at the first point that has a value.
    pub first_limits: Vec<LimitState>,
    pub findings: Option<Findings>,
    scoring: Option<Scoring>,
}

pub struct Job {
    pub id: EvalId,
    pub round: u64,
    pub worker: usize,
    pub started: f64,
    pub duration: Duration,
    /// One case of several has none.
    pub value: Option<f64>,
    pub has_failed: bool,
}

impl Job {
    fn of(record: &Record, has_cases: bool) -> Option<Self> {
        let (id, round, worker, started, duration, outcome) = match record {
            Record::Simulation(own) => {
                (own.id, own.round, own.worker, own.started, own.duration, &own.outcome)
            }
            Record::Evaluation(own) if !has_cases => {
                (own.id, own.round, own.worker, own.started, own.duration, &own.outcome)
            }
            _ => return None,
        };
        let (value, has_failed) = (outcome.value(), outcome.failure().is_some());
        Some(Self { id, round, worker: worker.unwrap_or(0), started, duration, value, has_failed })
    }
}

pub struct Parameter {
    pub name: String,
    pub start: f64,
    pub lower: Option<f64>,
    pub upper: Option<f64>,
}

impl Parameter {
    /// The ends of a catalogue are its bounds.
    fn all(names: Vec<String>, call: &journal::Run) -> Vec<Self> {
        let parameter = |(index, (name, &start))| Self {
            name,
            start,
            lower: call.lower[index],
            upper: call.upper[index],
        };
        let mut all: Vec<_> =
            names.into_iter().zip(&call.start).enumerate().map(parameter).collect();
        for (index, values) in &call.catalogues {
            let Some(Self { lower, upper, .. }) = all.get_mut(*index) else { continue };
            let bounds = lower.unwrap_or(f64::MIN)..=upper.unwrap_or(f64::MAX);
            let inside = values.iter().copied().filter(|value| bounds.contains(value));
            (*lower, *upper) = (inside.clone().reduce(f64::min), inside.reduce(f64::max));
        }
        all
    }

    pub fn is_fixed(&self) -> bool {
        self.lower.is_some() && self.lower == self.upper
    }

    /// Where a `value` stands to the bounds, if it is on one.
    pub fn note(&self, value: f64) -> &'static str {
        match Some(value) {
            _ if self.is_fixed() => "fixed",
            value if value == self.lower => "at its lower bound",
            value if value == self.upper => "at its upper bound",
            _ => "",
        }
    }
}

impl Run {
    pub fn read(folder: &RunFolder) -> Result<Self> {
        let shown = folder.path().display();
        let manifest = folder.manifest()?.with_context(|| format!("there is no run in {shown}"))?;
        let reader = Reader::open(folder.journal())?;
        let mut names = reader.header().map(|header| header.names.clone()).unwrap_or_default();
        let scoring = folder.scoring()?;
        let rescorer =
            scoring.as_ref().map(|scoring| Rescorer::new(folder, scoring)).transpose()?;
        let (mut call, mut plain) = (journal::Run::default(), Vec::new());
        for record in reader {
            match record? {
                // The latest call's goal and bounds hold for all of the evaluations.
                Record::Run(latest) => call = latest,
                // Outputs may be large, so those records are read a second time.
                record => plain.extend(scoring.is_none().then_some(Ok(record))),
            }
        }
        if !call.names.is_empty() {
            names.clone_from(&call.names);
        }
        let again = scoring.as_ref().map(|_| records(folder)).transpose()?;

        let mut goal = rescorer.as_ref().map(|rescorer| rescorer.goal.clone()).unwrap_or_default();
        goal.maximize = call.maximize;
        let mut incumbent = Incumbent::with_goal(goal.clone(), &call);
        let (mut evaluations, mut violations) = (Vec::new(), HashMap::new());
        let mut jobs = Vec::new();
        for record in plain.into_iter().chain(again.into_iter().flatten()) {
            let mut record = record?;
            if let (Record::Evaluation(evaluation), Some(rescorer)) = (&mut record, &rescorer) {
                rescorer.rescore(evaluation);
            }
            incumbent.offer(&record);
            jobs.extend(Job::of(&record, !manifest.cases.is_empty()));
            if let Record::Evaluation(evaluation) = record {
                let violation =
                    evaluation.outcome.value().map(|_| goal.violation(&evaluation.outputs));
                violations.extend(violation.filter(|&by| by > 0.0).map(|by| (evaluation.id, by)));
                evaluations.push(Evaluation { outputs: Outputs::new(), ..evaluation });
            }
        }
        evaluations.sort_by_key(|evaluation| evaluation.id);

        jobs.sort_by_key(|job| job.id);
        let first = rescorer.map(|rescorer| goal.limit_states(&rescorer.sample));

        let best = incumbent.result().cloned();
        let mut limits =
            best.as_ref().map(|best| goal.limit_states(&best.outputs)).unwrap_or_default();
        manifest.ending.iter().for_each(|ending| ending.complete(&mut limits));
        let (parameters, findings) = (Parameter::all(names, &call), folder.findings()?);
        Ok(Self {
            manifest,
            goal,
            best,
            parameters,
            evaluations,
            jobs,
            first_limits: first.unwrap_or_default(),
            violations,
            limits,
            findings,
            scoring,
        })
    }

    /// `None` unless the run has cases.
    pub fn cases(&self) -> Option<&Cases> {
        self.scoring.as_ref().map(|scoring| &scoring.scope.cases).filter(|cases| !cases.is_empty())
    }

    /// What the page calls one of the `evaluations`.
    pub fn noun(&self) -> &'static str {
        if self.cases().is_some() { "point" } else { "evaluation" }
    }

    /// How far an evaluation misses its worst limit, or 0.
    pub fn violation(&self, evaluation: &Evaluation) -> f64 {
        self.violations.get(&evaluation.id).copied().unwrap_or(0.0)
    }

    /// What a fit compares at its best point, and whether the errors are the user's.
    pub fn comparison(&self) -> Option<(Comparison<'_>, bool)> {
        let scoring = self.scoring.as_ref().filter(|scoring| scoring.is_fit())?;
        let best = self.best.as_ref()?;
        let comparison = scoring.comparison(&self.goal, &best.point.to_vec(), &best.outputs);
        (!comparison.series.is_empty()).then_some((comparison, scoring.absolute_errors))
    }

    /// The standard error of each simulated value, if the fit has found them.
    pub fn bands(&self) -> &[f32] {
        self.findings.as_ref().map_or(&[], |findings| &findings.bands)
    }

    /// Whether the values of the evaluations are not χ², but rank them by their likelihood.
    pub fn has_levels(&self) -> bool {
        self.scoring.as_ref().is_some_and(Scoring::has_levels)
    }

    /// The evaluations that have a value.
    pub fn values(&self) -> impl Iterator<Item = (&Evaluation, f64)> {
        self.evaluations
            .iter()
            .filter_map(|evaluation| Some((evaluation, evaluation.outcome.value()?)))
    }
}

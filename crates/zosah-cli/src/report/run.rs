//! What the page and the trace are made from.

use std::{
    collections::{BTreeSet, HashMap},
    time::Duration,
};

use anyhow::{Context, Result};
use zosah::{
    EvalId, Evaluation, Goal, LimitState, Outputs, Point, Variable,
    journal::{self, Best, Incumbent, Purpose, Reader, Record},
};

use super::local::Local;
use crate::{
    run_folder::{Call, Manifest, Rescorer, RunFolder, records},
    scoring::{Cases, Comparison, Findings, Forecasts, Scoring, standing},
    study::Study,
};

/// A run, as far as its journal goes.
pub struct Run {
    pub manifest: Manifest,
    pub goal: Goal,
    pub best: Option<Best>,
    pub parameters: Vec<Parameter>,
    /// The places of those that are no cells of a field, and that the `evaluations` still have.
    pub singles: Vec<usize>,
    /// Without their outputs, which may be large. Draws are no part of the search, and stand apart.
    pub evaluations: Vec<Evaluation>,
    pub drawn: Vec<Evaluation>,
    /// What the workers ran: the evaluations, or with cases their simulations.
    pub jobs: Vec<Job>,
    /// Those of the evaluations that are not feasible.
    violations: HashMap<EvalId, f64>,
    /// How the limits stand at the best point.
    pub limits: Vec<LimitState>,
    /// The same at the first point that has a value.
    pub first_limits: Vec<LimitState>,
    pub findings: Option<Findings>,
    pub forecasts: Option<Forecasts>,
    pub sample: Option<Study>,
    pub draws: Option<Study>,
    pub local: Local,
    pub scoring: Option<Scoring>,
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
    is_integer: bool,
}

/// The step of a local effect, as a share of the parameter's range.
const STEP: f64 = 0.01;

/// Whether a parameter with these bounds is searched in its logarithm, by default.
pub fn is_logarithmic(ends: [f64; 2]) -> bool {
    let mut variable = Variable::new(ends[0]);
    [variable.lower, variable.upper] = ends;
    zosah::scaling(&[variable])[0].logarithmic
}

impl Parameter {
    /// The ends of a catalogue are its bounds.
    fn all(names: Vec<String>, call: &journal::Run) -> Vec<Self> {
        let parameter = |(index, (name, &start))| Self {
            name,
            start,
            lower: call.lower[index],
            upper: call.upper[index],
            is_integer: call.integers.contains(&index),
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

    pub fn variable(&self) -> Variable {
        let mut variable = Variable::new(self.start);
        variable.lower = self.lower.unwrap_or(f64::NEG_INFINITY);
        variable.upper = self.upper.unwrap_or(f64::INFINITY);
        variable
    }

    /// A small move from `x`: a share of the distance between the bounds, or of their logarithms.
    /// Without bounds, or if they are far away, it is a share of the parameter's size.
    pub fn step(&self, x: f64) -> f64 {
        let size = Some(self.start.abs().max(x.abs())).filter(|&size| size > 0.0).unwrap_or(1.0);
        let range = match self.lower.zip(self.upper) {
            Some((lower, upper)) if is_logarithmic([lower, upper]) => x * (upper / lower).ln(),
            Some((lower, upper)) if lower < upper && upper - lower <= 1000.0 * size.max(1.0) => {
                upper - lower
            }
            _ => size,
        };
        if self.is_integer { (STEP * range).ceil() } else { STEP * range }
    }

    pub fn is_fixed(&self) -> bool {
        self.lower.is_some() && self.lower == self.upper
    }

    /// Where a `value` stands to the bounds, if it is on one.
    pub fn note(&self, value: f64) -> &'static str {
        let Variable { lower, upper, .. } = self.variable();
        let is_on = |bound| {
            standing::is_on(value, bound, if self.is_integer { 0.0 } else { upper - lower })
        };
        match [lower, upper].map(is_on) {
            _ if self.is_fixed() => "fixed",
            [true, _] => "at its lower bound",
            [_, true] => "at its upper bound",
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
        let scoring = folder.working_scoring()?;
        let rescorer =
            scoring.as_ref().map(|scoring| Rescorer::new(folder, scoring)).transpose()?;
        let (mut call, mut plain) = (journal::Run::default(), Vec::new());
        for record in reader {
            match record? {
                // The latest call's goal and bounds hold for all of the evaluations.
                Record::Run(mut latest) => {
                    // Draws set out from the result, and the search did not.
                    if latest.method == "draws" && latest.start.len() == call.start.len() {
                        latest.start = call.start;
                    }
                    call = latest;
                }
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
        let kept = scoring.as_ref().and_then(|scoring| scoring.kept(names.len()));
        let start = Point::new(call.start.clone());
        let thin = |point: Point| {
            let Some(kept) = &kept else { return point };
            let x = point.to_vec();
            start.base_with(kept.iter().map(|&at| (at, x[at])))
        };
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
                let (point, outputs) = (thin(evaluation.point), Outputs::new());
                evaluations.push(Evaluation { point, outputs, ..evaluation });
            }
        }
        evaluations.sort_by_key(|evaluation| evaluation.id);
        let (drawn, evaluations): (Vec<_>, Vec<_>) =
            evaluations.into_iter().partition(|own| own.purpose == Purpose::Draw);

        jobs.sort_by_key(|job| job.id);
        let first_id =
            evaluations.first().filter(|own| own.purpose != Purpose::Sample).map(|own| own.id);
        let is_start = first_id.is_some_and(|id| drawn.first().is_none_or(|draw| id < draw.id));
        let first =
            rescorer.as_ref().filter(|_| is_start).map(|own| goal.limit_states(&own.sample));

        let best = incumbent.result().cloned();
        let mut limits =
            best.as_ref().map(|best| goal.limit_states(&best.outputs)).unwrap_or_default();
        manifest.ending.iter().for_each(|ending| ending.complete(&mut limits));
        let (parameters, findings) = (Parameter::all(names, &call), folder.findings()?);
        let count = parameters.len();
        let singles =
            scoring.as_ref().map_or_else(|| (0..count).collect(), |own| own.singles(count));
        let run = Self {
            singles: kept.unwrap_or(singles),
            forecasts: folder.forecasts()?,
            manifest,
            goal,
            best,
            parameters,
            evaluations,
            drawn,
            jobs,
            first_limits: first.unwrap_or_default(),
            violations,
            limits,
            findings,
            sample: folder.study(Call::Sample)?,
            draws: folder.study(Call::Draws)?,
            local: Local::default(),
            scoring,
        };
        Ok(Self { local: Local::read(&run, folder, rescorer.as_ref())?, ..run })
    }

    /// Whether there is more to it than samples and draws.
    pub fn is_search(&self) -> bool {
        !self.manifest.call.is_sample()
            || self.evaluations.iter().any(|own| own.purpose == Purpose::Search)
    }

    /// Whether the page treats each parameter alone.
    pub fn is_itemised(&self) -> bool {
        self.singles.len() == self.parameters.len()
    }

    /// Whether the draws are around the best point, or there is no search that has one.
    pub fn are_draws_current(&self) -> bool {
        let centre = self.draws.as_ref().and_then(|study| study.centre.as_ref());
        let best = self.best.as_ref().filter(|_| self.is_search());
        centre.zip(best).is_none_or(|(centre, best)| centre.x == best.point.to_vec())
    }

    /// A sentence on the margin, if there is one.
    pub fn margin_cost(&self) -> Option<String> {
        let sigmas = self.scoring.as_ref().map(|own| own.margin).filter(|&sigmas| sigmas > 0.0)?;
        let cost = self.manifest.ending.as_ref().and_then(|ending| ending.margin_cost);
        Some(standing::margin_cost(sigmas, cost, self.best.as_ref()?.value))
    }

    /// What the value is called.
    pub fn objective(&self) -> String {
        let scoring = self.scoring.as_ref();
        let name = scoring.and_then(|scoring| scoring.objective.as_deref());
        match (name, scoring.and_then(|scoring| scoring.reduce.as_deref())) {
            (Some(name), Some(reduce)) => format!("f, the {reduce} of {name}"),
            (Some(name), None) if self.cases().is_none() => name.to_owned(),
            _ => "f".to_owned(),
        }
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

    /// The lines of each table of measurements that are not used.
    pub fn left_out(&self) -> BTreeSet<(&str, &str)> {
        let fits = self.scoring.iter().flat_map(|scoring| &scoring.fits);
        fits.flat_map(|fit| fit.left_out.iter().map(|lines| (&*fit.measured, &**lines))).collect()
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

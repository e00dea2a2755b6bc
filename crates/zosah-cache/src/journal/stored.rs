//! Records as they are stored. A probe is a few changes to a base that is written once.

use std::{borrow::Cow, collections::VecDeque, time::Duration};

use serde::{Deserialize, Serialize};
use zosah_core::{Case, Cause, EvalId, Outcome, Point, PointKey};

use super::{coordinates::Coordinates, line};
use crate::{
    OutputStore,
    record::{Evaluation, Given, Launch, Outputs, Purpose, Record, Run, Simulation, is_default},
};

/// How many bases are in force at once, which bounds the memory of a reader.
const BASES_IN_FORCE: usize = 16;

/// The bases in force by id, newest first.
type Recent<T> = VecDeque<(u64, T)>;

fn remember<T>(bases: &mut Recent<T>, id: u64, base: T) {
    bases.push_front((id, base));
    bases.truncate(BASES_IN_FORCE);
}

#[derive(Serialize, Deserialize)]
struct StoredBase<'a> {
    id: u64,
    x: Coordinates<'a>,
}

#[derive(Serialize, Deserialize)]
struct StoredEvaluation<'a> {
    id: u64,
    #[serde(default, skip_serializing_if = "is_default")]
    purpose: Purpose,
    step: u64,
    round: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    x: Option<Coordinates<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    base: Option<u64>,
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    set: Cow<'a, [(usize, f64)]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cause: Option<Cow<'a, str>>,
    #[serde(default, skip_serializing_if = "str::is_empty")]
    detail: Cow<'a, str>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    outputs: Outputs,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    simulations: Vec<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    worker: Option<usize>,
    started: f64,
    seconds: f64,
}

#[derive(Serialize, Deserialize)]
struct StoredSimulation<'a> {
    id: u64,
    case: usize,
    #[serde(default, skip_serializing_if = "is_default")]
    purpose: Purpose,
    round: u64,
    x: Coordinates<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    outputs: Option<Cow<'a, Outputs>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cause: Option<Cow<'a, str>>,
    #[serde(default, skip_serializing_if = "str::is_empty")]
    detail: Cow<'a, str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    worker: Option<usize>,
    started: f64,
    seconds: f64,
}

impl<'a> From<&'a Simulation> for StoredSimulation<'a> {
    fn from(simulation: &'a Simulation) -> Self {
        let Simulation { id, case, purpose, round, worker, started, .. } = *simulation;
        let (outputs, (_, cause, detail)) = match &simulation.outcome {
            Outcome::Outputs(outputs) => (Some(Cow::Borrowed(outputs)), Default::default()),
            other => (None, store(other)),
        };
        let (x, seconds) = (Coordinates((&simulation.x).into()), simulation.duration.as_secs_f64());
        Self { id: id.0, case, purpose, round, x, outputs, cause, detail, worker, started, seconds }
    }
}

impl From<StoredSimulation<'_>> for Simulation {
    fn from(stored: StoredSimulation) -> Self {
        let StoredSimulation { id, case, purpose, round, worker, started, .. } = stored;
        let outcome = match stored.outputs {
            Some(outputs) => Outcome::Outputs(outputs.into_owned()),
            None => restore((None, stored.cause, stored.detail)),
        };
        let (x, duration) = (stored.x.0.into(), duration_of(stored.seconds));
        Self { id: EvalId(id), case, purpose, x, outcome, round, worker, started, duration }
    }
}

fn duration_of(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds).unwrap_or_default()
}

#[derive(Serialize, Deserialize)]
struct StoredGiven<'a> {
    x: Vec<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cause: Option<Cow<'a, str>>,
    #[serde(default, skip_serializing_if = "str::is_empty")]
    detail: Cow<'a, str>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    outputs: Outputs,
}

/// The fields `value`, `cause` and `detail`.
type StoredOutcome<'a> = (Option<f64>, Option<Cow<'a, str>>, Cow<'a, str>);

fn store(outcome: &Outcome) -> StoredOutcome<'_> {
    match outcome {
        Outcome::Value(value) => (Some(*value), None, "".into()),
        Outcome::Outputs(_) => (None, None, "the outputs were not scored".into()),
        Outcome::Failed(failure) => {
            (None, Some(failure.cause.name().into()), (&failure.detail).into())
        }
    }
}

fn restore((value, cause, detail): StoredOutcome) -> Outcome {
    let named = |known: &&Cause| Some(known.name()) == cause.as_deref();
    let failed =
        || Outcome::failed(*Cause::ALL.iter().find(named).unwrap_or(&Cause::Error), detail);
    value.map_or_else(failed, Outcome::from)
}

/// Knows which bases the file already holds.
#[derive(Debug, Default)]
pub(super) struct Encoder {
    bases: Recent<PointKey>,
}

impl Encoder {
    pub fn write(&mut self, out: &mut Vec<u8>, record: &Record) {
        match record {
            Record::Run(run) => line::write(out, "run", run),
            Record::Launch(launch) => line::write(out, "launch", launch),
            Record::Evaluation(evaluation) => self.write_evaluation(out, evaluation),
            Record::Simulation(simulation) => {
                line::write(out, "simulation", &StoredSimulation::from(simulation));
            }
            Record::Given(Given { point, outcome, outputs }) => {
                let (value, cause, detail) = store(outcome);
                let (x, outputs) = (point.to_vec(), outputs.clone());
                line::write(out, "given", &StoredGiven { x, value, cause, detail, outputs });
            }
            Record::Close(close) => line::write(out, "close", close),
            Record::Abandon(abandon) => line::write(out, "abandon", abandon),
            Record::Tolerate(tolerate) => line::write(out, "tolerate", tolerate),
        }
    }

    fn write_evaluation(&mut self, out: &mut Vec<u8>, evaluation: &Evaluation) {
        let Evaluation { id, purpose, ref point, ref outcome, step, round, worker, .. } =
            *evaluation;
        let base = (!point.changes().is_empty()).then(|| self.base_of(point, id.0, out));
        let (value, cause, detail) = store(outcome);
        let stored = StoredEvaluation {
            id: id.0,
            purpose,
            step,
            round,
            x: base.is_none().then(|| Coordinates(point.base().into())),
            base,
            set: point.changes().into(),
            value,
            cause,
            detail,
            outputs: match evaluation.simulations.is_empty() {
                true => evaluation.outputs.clone(),
                false => Outputs::new(),
            },
            simulations: evaluation.simulations.iter().map(|id| id.0).collect(),
            worker,
            started: evaluation.started,
            seconds: evaluation.duration.as_secs_f64(),
        };
        line::write(out, "evaluation", &stored);
    }

    /// A base takes the id of the first evaluation that needs it.
    fn base_of(&mut self, point: &Point, id: u64, out: &mut Vec<u8>) -> u64 {
        if let Some(&(held, _)) = self.bases.iter().find(|(_, key)| *key == point.base_key()) {
            return held;
        }
        remember(&mut self.bases, id, point.base_key());
        line::write(out, "base", &StoredBase { id, x: Coordinates(point.base().into()) });
        id
    }
}

/// Holds the bases and the cases in force. Its errors say what is wrong with a record.
#[derive(Debug, Default)]
pub(super) struct Decoder {
    pub dimension: usize,
    bases: Recent<Point>,
    cases: Vec<Case>,
    simulated: OutputStore,
}

impl Decoder {
    /// Bases, and kinds that a later release adds, give no record.
    pub fn read(&mut self, kind: &str, json: &str) -> Result<Option<Record>, String> {
        Ok(Some(match kind {
            "evaluation" => Record::Evaluation(self.evaluation(line::parse(json)?)?),
            "simulation" => Record::Simulation(self.simulation(line::parse(json)?)?),
            "base" => return self.hold(line::parse(json)?).map(|()| None),
            "run" => {
                let run: Run = line::parse(json)?;
                if !run.cases.is_empty() {
                    (self.dimension, self.bases) = (run.start.len(), Recent::new());
                }
                self.check_indices(run.cases.iter().flat_map(|case| &case.variables).copied())?;
                self.cases.clone_from(&run.cases);
                self.check_length(&run.start)?;
                self.check_length(&run.lower)?;
                self.check_length(&run.upper)?;
                self.check_indices(run.integers.iter().copied())?;
                self.check_indices(run.catalogues.iter().map(|&(index, _)| index))?;
                Record::Run(run)
            }
            "launch" => {
                let launch: Launch = line::parse(json)?;
                self.check_length(&launch.start)?;
                Record::Launch(launch)
            }
            "given" => {
                let StoredGiven { x, value, cause, detail, outputs } = line::parse(json)?;
                self.check_length(&x)?;
                let (point, outcome) = (Point::new(x), restore((value, cause, detail)));
                Record::Given(Given { point, outcome, outputs })
            }
            "close" => Record::Close(line::parse(json)?),
            "abandon" => Record::Abandon(line::parse(json)?),
            "tolerate" => Record::Tolerate(line::parse(json)?),
            "header" => return Err("a second journal begins here".into()),
            _ => return Ok(None),
        }))
    }

    fn hold(&mut self, StoredBase { id, x: Coordinates(x) }: StoredBase) -> Result<(), String> {
        self.check_length(&x)?;
        remember(&mut self.bases, id, Point::new(x.into()));
        Ok(())
    }

    fn simulation(&mut self, stored: StoredSimulation) -> Result<Simulation, String> {
        let simulation = Simulation::from(stored);
        let case = self.cases.get(simulation.case).ok_or("it names a case that does not exist")?;
        if simulation.x.len() != case.indices(self.dimension).count() {
            return Err(format!("it has other variables than the case `{}`", case.name));
        }
        if let Outcome::Outputs(outputs) = &simulation.outcome {
            self.simulated.insert(simulation.id, outputs.clone());
        }
        Ok(simulation)
    }

    fn join(&self, simulations: &[EvalId]) -> Result<Outputs, String> {
        let each: Option<Vec<_>> = simulations.iter().map(|&id| self.simulated.get(id)).collect();
        let each = each.filter(|each| each.len() == self.cases.len());
        Ok(Case::join(&self.cases, each.ok_or("one of its simulations is missing")?))
    }

    fn evaluation(&self, stored: StoredEvaluation) -> Result<Evaluation, String> {
        let StoredEvaluation { id, purpose, step, round, outputs, worker, started, .. } = stored;
        let point = match stored.x {
            Some(Coordinates(x)) => self.check_length(&x).map(|()| Point::new(x.into()))?,
            None => self.probe(stored.base, &stored.set)?,
        };
        let outcome = restore((stored.value, stored.cause, stored.detail));
        let (id, duration) = (EvalId(id), duration_of(stored.seconds));
        let simulations: Vec<_> = stored.simulations.into_iter().map(EvalId).collect();
        let outputs = if simulations.is_empty() { outputs } else { self.join(&simulations)? };
        Ok(Evaluation {
            id,
            purpose,
            point,
            outcome,
            outputs,
            simulations,
            step,
            round,
            worker,
            started,
            duration,
        })
    }

    fn check_indices(&self, mut indices: impl Iterator<Item = usize>) -> Result<(), String> {
        match indices.all(|index| index < self.dimension) {
            true => Ok(()),
            false => Err("it names a variable that does not exist".into()),
        }
    }

    fn check_length<T>(&self, x: &[T]) -> Result<(), String> {
        if x.len() == self.dimension {
            return Ok(());
        }
        Err(format!("it has {} variables, not {}", x.len(), self.dimension))
    }

    fn probe(&self, base: Option<u64>, changes: &[(usize, f64)]) -> Result<Point, String> {
        let (_, base) = self
            .bases
            .iter()
            .find(|(id, _)| Some(*id) == base)
            .ok_or("its base point is missing")?;
        self.check_indices(changes.iter().map(|&(index, _)| index))?;
        Ok(base.base_with(changes.iter().copied()))
    }
}

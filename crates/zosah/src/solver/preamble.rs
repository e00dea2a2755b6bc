//! What comes before the search: the journal and the given evaluations must be confirmed.

use std::time::Instant;

use zosah_cache::{Evaluation, Purpose, Record, Run};
use zosah_core::{Discrete, Method, Reply, Score};

use super::{
    agreement::Agreement,
    ask_tell::{Preamble, Solver},
};
use crate::{
    error::{Error, ErrorKind},
    report::StopReason,
};

impl Solver {
    /// Takes the preamble's next step. No point of it may be out.
    pub(super) fn continue_preamble(&mut self) -> Result<(), Error> {
        let Some(Preamble { check, given, .. }) = &mut self.preamble else { return Ok(()) };
        if let Some(pending) = check {
            match pending.judge() {
                Agreement::Same => *check = None,
                Agreement::Undecided(repeats) => {
                    self.engine.fix(Purpose::Check, vec![pending.best.point.clone(); repeats]);
                }
                Agreement::Fails => {
                    let reason = StopReason::Unconfirmed(pending.last_failure.take());
                    self.conclude(reason);
                }
                Agreement::Differs(change) => {
                    let message = format!(
                        "the journal {} belongs to another objective: its best point had {change} \
                         now. Undo the change, or choose another journal",
                        self.options.journal.clone().unwrap_or_default().display(),
                    );
                    return Err(Error::new(ErrorKind::OtherObjective, message));
                }
            }
            return Ok(());
        }
        if let Some((point, _)) = given.best() {
            // What the journal holds of the point is this objective's word on it.
            let fresh = match self.engine.recall(point) {
                Some(Reply::Value(score)) => Some(self.engine.problem.goal.value(score)),
                Some(Reply::Failed) => None,
                Some(Reply::Late) | None => {
                    self.engine.fix(Purpose::Given, vec![point.clone()]);
                    return Ok(());
                }
            };
            self.notes.extend(given.confirm(fresh, &Vec::new()).err());
        }
        self.begin()
    }

    /// Takes an outcome of the preamble, and gives it back if it counts as an evaluation.
    pub(super) fn tell_preamble(
        &mut self,
        evaluation: Evaluation,
        score: Option<Score>,
    ) -> Result<Option<Evaluation>, Error> {
        self.engine.strike_off(evaluation.id);
        let Some(Preamble { check, given, .. }) = &mut self.preamble else { return Ok(None) };
        if let Some(pending) = check {
            pending.add(evaluation);
            // Judged here too, so that it holds for a run that has been stopped meanwhile.
            check.take_if(|check| {
                !self.engine.has_fixed_points() && check.judge() == Agreement::Same
            });
            return Ok(None);
        }
        let refusal = given.confirm(evaluation.outcome.value(), &evaluation.outputs).err();
        // A value that the table does not have is news, and the search would pay for it again.
        let counts = refusal.is_some() && self.engine.affordable() > 0;
        self.notes.extend(refusal);
        self.begin()?;
        counts.then(|| self.record_evaluation(evaluation, score)).transpose()
    }

    /// Journals this run and the given evaluations, and lines up its sweep or its retries.
    fn begin(&mut self) -> Result<(), Error> {
        let Some(Preamble { given, fixed, .. }) = self.preamble.take() else { return Ok(()) };
        self.record(&Record::Run(self.describe()))?;
        for row in given.rows {
            if self.engine.recall(&row.point).is_none() {
                self.record(&Record::Given(row))?;
            }
        }
        match self.engine.sweep {
            Some(_) => self.engine.fix_sweep(fixed),
            None => self.engine.fix(Purpose::Retry, fixed),
        }
        Ok(())
    }

    fn describe(&self) -> Run {
        let problem = &self.engine.problem;
        let finite = |bound: f64| bound.is_finite().then_some(bound);
        let discrete = || {
            let variables = problem.variables.iter().enumerate();
            variables.filter_map(|(index, variable)| Some((index, variable.discrete.as_ref()?)))
        };
        let method = match (&self.engine.sweep, &self.options.settings.method) {
            (Some(sweep), _) => sweep.method(),
            (None, Method::Adaptive(_)) => "adaptive",
            (None, Method::Classic(_)) => "classic",
        };
        Run {
            started: self.meter.seconds_since_1970(self.meter.age_at(Instant::now())),
            workers: self.meter.workers.unwrap_or(self.engine.width),
            method: method.into(),
            seed: self.options.settings.seed,
            maximize: problem.goal.maximizes(),
            start: problem.start.to_vec(),
            lower: problem.variables.iter().map(|variable| finite(variable.lower)).collect(),
            upper: problem.variables.iter().map(|variable| finite(variable.upper)).collect(),
            integers: discrete()
                .filter(|(_, only)| **only == Discrete::Integer)
                .map(|d| d.0)
                .collect(),
            catalogues: discrete()
                .filter_map(|(index, only)| match only {
                    Discrete::Integer => None,
                    Discrete::Catalogue(values) => Some((index, values.clone().into())),
                })
                .collect(),
            starts: self.options.starts,
            eager: self.options.eager,
            cases: problem.goal.cases().into(),
            names: if self.engine.has_cases() { problem.names() } else { Vec::new() },
            next_id: self.engine.next_id(),
            ..Run::default()
        }
    }
}

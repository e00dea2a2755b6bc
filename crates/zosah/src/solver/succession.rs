//! Resuming a journal whose cases were others: what is refused, and where the search sets out.

use zosah_cache::{Evaluation, Record, Run};
use zosah_core::Case;

use crate::{
    engine::{Engine, Incumbent, Recast},
    problem::Problem,
};

pub(super) struct Succession {
    recast: Recast,
    /// The best of the latest points that lack a case, and which cases those points have.
    heir: Option<(Incumbent, Vec<bool>)>,
    /// Why the journal cannot be resumed.
    pub refusal: Option<String>,
}

impl Succession {
    pub fn new(problem: &Problem) -> Self {
        let recast = Recast::new(problem.goal.cases(), problem.start.base());
        Self { recast, heir: None, refusal: None }
    }

    /// The record as `engine` can apply it. One that it cannot is only counted.
    pub fn take(&mut self, record: Record, engine: &mut Engine) -> Option<Record> {
        if !engine.has_cases() {
            return Some(record);
        }
        let run = if let Record::Run(run) = &record { Some(run.clone()) } else { None };
        let restated = self.recast.restate(record);
        run.inspect(|run| self.begin(run, &engine.problem));
        let (Ok(record) | Err(record)) = &restated.as_ref().map_err(|record| &**record);
        if let Some((heir, _)) = self.heir.as_mut().filter(|_| self.recast.is_changed()) {
            let mut record = (*record).clone();
            if let Record::Evaluation(Evaluation { point, outputs, .. }) = &mut record {
                // What a formula cannot give counts as a limit that is broken.
                let _ = heir.goal().complete(&point.to_vec(), outputs);
            }
            heir.offer(&record);
            engine.heir = heir.result().map(|best| best.point.clone());
        }
        restated.map_err(|record| engine.pass_over(&record)).ok().filter(|_| self.refusal.is_none())
    }

    /// Whether the journal's last run had other cases.
    pub fn is_changed(&self) -> bool {
        self.recast.is_changed()
    }

    fn begin(&mut self, run: &Run, problem: &Problem) {
        let names = problem.names();
        let seen_by = |case: &Case, names: &'_ [String], dimension| -> Vec<Option<String>> {
            case.indices(dimension).map(|index| names.get(index).cloned()).collect()
        };
        for (case, same) in self.recast.pairs() {
            let Some(same) = same else { continue };
            let was = seen_by(same, &run.names, run.start.len());
            let is = seen_by(case, &names, problem.variables.len());
            let is_named = !names.is_empty() && !run.names.is_empty();
            if was.len() != is.len() || is_named && was != is {
                self.refusal = Some(format!("the case `{}` with other variables", case.name));
            }
        }
        let kept: Vec<bool> = self.recast.pairs().map(|(_, same)| same.is_some()).collect();
        let is_new = self.heir.as_ref().is_none_or(|(_, earlier)| *earlier != kept);
        if is_new && kept.contains(&true) && kept.contains(&false) {
            let goal = problem.goal.clone().limited_in(|case| kept[case]);
            self.heir = Some((Incumbent::new(goal, &problem.variables), kept));
        }
    }
}

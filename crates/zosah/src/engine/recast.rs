//! Restating the records of a journal for today's cases.

use zosah_cache::{Evaluation, Record, Run, Simulation};
use zosah_core::{Case, Outputs, Point};

/// Restates a journal's records for other cases than those that they were made for.
///
/// A case is the same if its name and its digest are. Its variables may have moved to other places.
#[derive(Clone, Debug)]
pub struct Recast {
    cases: Vec<Case>,
    start: Vec<f64>,
    /// The cases of the latest run.
    old: Vec<Case>,
    /// For each of today's cases its place among those, and the reverse.
    sources: Vec<Option<usize>>,
    places: Vec<Option<usize>>,
    is_changed: bool,
}

impl Recast {
    /// For these `cases`. Variables that a record knows nothing of take their values from `start`.
    pub fn new(cases: &[Case], start: &[f64]) -> Self {
        let (old, sources, places) = Default::default();
        Self { cases: cases.into(), start: start.into(), old, sources, places, is_changed: false }
    }

    /// Takes the journal's next record. It gives none for a simulation of a case that is gone, for a
    /// point that lacks one of today's cases, and for what steered a search on other cases.
    pub fn apply(&mut self, record: Record) -> Option<Record> {
        self.restate(record).ok()
    }

    /// The same, but a record that is of no use is the error.
    pub(crate) fn restate(&mut self, record: Record) -> Result<Record, Box<Record>> {
        if let Record::Run(run) = &record {
            self.begin(run);
        }
        Ok(match record {
            _ if !self.is_changed => record,
            Record::Run(Run { started, workers, method, seed, maximize, next_id, .. }) => {
                let (open, start, cases) =
                    (vec![None; self.start.len()], self.start.clone(), self.cases.clone());
                let run =
                    Run { started, workers, method, seed, maximize, next_id, ..Run::default() };
                Record::Run(Run { start, lower: open.clone(), upper: open, cases, ..run })
            }
            Record::Simulation(simulation) => match self.places[simulation.case] {
                Some(case) => Record::Simulation(Simulation { case, ..simulation }),
                None => return Err(Record::Simulation(simulation).into()),
            },
            Record::Evaluation(evaluation) => {
                let is_whole = !evaluation.outputs.is_empty() && !self.sources.contains(&None);
                let record = Record::Evaluation(self.point(evaluation));
                if !is_whole {
                    return Err(record.into());
                }
                record
            }
            Record::Tolerate(_) => record,
            _ => return Err(record.into()),
        })
    }

    /// Whether the latest run had other cases.
    pub(crate) fn is_changed(&self) -> bool {
        self.is_changed
    }

    /// For each of today's cases, the same one in the latest run.
    pub(crate) fn pairs(&self) -> impl Iterator<Item = (&Case, Option<&Case>)> {
        self.cases.iter().zip(self.sources.iter().map(|&source| Some(&self.old[source?])))
    }

    fn begin(&mut self, run: &Run) {
        let places_among = |cases: &[Case], others: &[Case]| {
            let key = |case: &Case| (case.name.clone(), case.digest.clone());
            let places: std::collections::HashMap<_, _> = others.iter().map(key).zip(0..).collect();
            cases.iter().map(|case| places.get(&key(case)).copied()).collect()
        };
        self.is_changed = run.cases != self.cases || run.start.len() != self.start.len();
        self.sources = places_among(&self.cases, &run.cases);
        self.places = places_among(&run.cases, &self.cases);
        self.old.clone_from(&run.cases);
    }

    fn point(&self, evaluation: Evaluation) -> Evaluation {
        let (old, mut x) = (evaluation.point.to_vec(), self.start.clone());
        for (case, same) in self.pairs() {
            let values = same.into_iter().flat_map(|same| same.own(&old));
            case.indices(x.len()).zip(values).for_each(|(index, value)| x[index] = value);
        }
        let each = Case::split(&self.old, &evaluation.outputs);
        let each = self
            .sources
            .iter()
            .map(|&source| source.map_or_else(Outputs::new, |k| each[k].clone()));
        let ids = self.sources.iter().filter_map(|&source| evaluation.simulations.get(source?));
        let (outputs, simulations) = (Case::join(&self.cases, each), ids.copied().collect());
        Evaluation { point: Point::new(x), outputs, simulations, ..evaluation }
    }
}

//! With cases, `best` has a folder for each: that of the simulation behind the best point.

use std::{
    collections::{HashMap, HashSet},
    fs, io,
    path::Path,
};

use zosah::{EvalId, Progress};

use crate::{
    problem::Problem,
    scoring::At,
    simulator::{Scratch, write_inputs},
};

/// A simulation whose point is not whole after so many rounds belongs to one that has failed.
const PATIENCE: u64 = 3;

/// The longest name of a folder, in characters.
const LONGEST: usize = 40;

#[derive(Default)]
pub struct CaseFolders {
    /// The round of each simulation whose folder is a candidate.
    waiting: HashMap<EvalId, u64>,
    /// The simulations of the best point, if this call has seen it, and those that are in `best`.
    best: Vec<EvalId>,
    kept: Vec<EvalId>,
}

impl CaseFolders {
    /// Removes the folders that cannot become the best any more.
    pub fn record(&mut self, progress: &Progress, best_has_changed: bool, scratch: &Scratch) {
        self.waiting.extend(progress.simulation.map(|own| (own.id, own.round)));
        let Some(latest) = progress.latest else { return };
        if best_has_changed {
            let is_best = progress.best_id == Some(latest.id);
            self.best = if is_best { latest.simulations.clone() } else { Vec::new() };
        }
        let [best, judged] = [&self.best, &latest.simulations].map(HashSet::<_>::from_iter);
        self.waiting.retain(|id, round| {
            let may_count = !judged.contains(id) && *round + PATIENCE >= latest.round;
            let is_wanted = may_count || best.contains(id);
            if !is_wanted {
                scratch.discard(scratch.candidate(*id));
            }
            is_wanted
        });
    }

    /// Whether the folder `best` lacks a simulation that is waiting, or has a case that is gone.
    pub fn is_stale(&self, best: &Path, problem: &Problem) -> bool {
        let count = fs::read_dir(best).map_or(0, Iterator::count);
        count != problem.scope.cases.count()
            || (self.best != self.kept && self.best.iter().any(|id| self.waiting.contains_key(id)))
    }

    /// Fills the new folder `best` from the candidates, and from the `old` one, which may be of the
    /// same point. A case whose folder is gone gets its inputs at `x`.
    pub fn keep(
        &mut self,
        (best, old, is_same): (&Path, &Path, bool),
        problem: &Problem,
        x: &[f64],
        scratch: &Scratch,
    ) -> io::Result<()> {
        fs::create_dir(best)?;
        for (case, name) in problem.scope.cases.names().enumerate() {
            let (name, id) = (folder_name(name), self.best.get(case));
            let is_kept = is_same || (id.is_some() && self.kept.get(case) == id);
            let candidate = id.map(|&id| scratch.candidate(id));
            let mut sources = candidate.into_iter().chain(is_kept.then(|| old.join(&name)));
            if sources.all(|source| fs::rename(source, best.join(&name)).is_err()) {
                let setting = problem
                    .setting(At::Point(x), case)
                    .map_err(|why| io::Error::other(why.detail))?;
                write_inputs(&setting, &best.join(name), id.copied().unwrap_or(EvalId(0)))?;
            }
        }
        self.kept.clone_from(&self.best);
        Ok(())
    }
}

/// A case's name, or else its plain characters and a digest of it.
pub fn folder_name(case: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "_-+.=, ".contains(c);
    if case.chars().all(is_plain)
        && !case.starts_with(['.', '-'])
        && case.chars().count() <= LONGEST
    {
        return case.to_owned();
    }
    let plain: String = case.chars().filter(|c| c.is_alphanumeric()).take(LONGEST).collect();
    format!("{plain}~{:08x}", xxhash_rust::xxh3::xxh3_64(case.as_bytes()) as u32)
}

//! Keeps the history and the best point current as the run goes, so that a kill leaves them behind.

use std::{
    fs::{self, File},
    io, mem,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use zosah::{EvalId, Limit, Progress, Report, Sample};

use super::{
    call::Call,
    case_folders::CaseFolders,
    folder::{
        Ending, FIELDS, FINDINGS, FORECASTS, LIMITS, Manifest, RESIDUALS, RESULT, RunFolder,
        SAMPLES, SCORING,
    },
    history, limits, pest, posterior, residuals,
    table::{self, EvaluationTable},
};
use crate::{
    problem::Problem,
    scoring::{At, Comparison, Findings, Forecasts, Series},
    simulator::{Scratch, write_inputs},
};

/// A quick simulator sets records faster than `best` is worth rewriting.
const BEST_INTERVAL: Duration = Duration::from_millis(500);

/// What a call has come to.
pub struct Ended {
    pub report: Report,
    pub findings: Option<Findings>,
    pub forecasts: Option<Forecasts>,
    pub sample: Option<Sample>,
}

pub struct Results<'a> {
    folder: &'a RunFolder,
    problem: &'a Problem,
    manifest: Manifest,
    scratch: Scratch,
    history: EvaluationTable,
    notes: Option<String>,
    best: Option<EvalId>,
    /// The best evaluation, while its folder is still a candidate.
    waiting_best: Option<EvalId>,
    next_best: Duration,
    cases: CaseFolders,
    _lock: File,
}

/// Writes this call's `manifest` and scoring, and removes what they outdate. A sample leaves what
/// the search found of its result, and the manifest keeps that ending, while that is still the best.
fn take_over(
    folder: &RunFolder,
    problem: &Problem,
    manifest: &mut Manifest,
    progress: &Progress,
) -> Result<()> {
    let (path, call) = (|name: &str| folder.path().join(name), manifest.call);
    let scoring = problem.scoring.as_ref().map(serde_json::to_vec).transpose()?;
    let is_scored_alike = scoring.is_none() || scoring == fs::read(path(SCORING)).ok();
    match folder.result_table()?.filter(|_| call != Call::Run) {
        Some(table) => folder.replace(RESULT, &fs::read(table)?)?,
        None => drop(fs::remove_file(path(RESULT))),
    }
    let best = fs::read(folder.best_table()).unwrap_or_default();
    let stands =
        is_scored_alike && table::point_of(&best, progress.x.dimension()) == progress.x.to_vec();
    let earlier = folder.manifest()?.filter(|_| stands && call.is_sample());
    manifest.ending = earlier.and_then(|earlier| earlier.ending).filter(Ending::is_of_search);
    folder.write_manifest(manifest)?;

    for own in
        [Call::Sample, Call::Draws].into_iter().filter(|&own| own == call || !is_scored_alike)
    {
        let _ = fs::remove_file(path(own.study()));
    }
    let Some(scoring) = scoring.filter(|_| manifest.ending.is_none()) else { return Ok(()) };
    forget_findings(folder);
    if let Ok(Some(earlier)) = folder.scoring() {
        let own = [(LIMITS, earlier.has_limits()), (FIELDS, !earlier.fields.is_empty())];
        let _ = own.map(|(name, is_own)| is_own.then(|| fs::remove_file(path(name))));
    }
    folder.replace(SCORING, &scoring)
}

/// They may be of other measurements, or of another point.
fn forget_findings(folder: &RunFolder) {
    if folder.path().join(SCORING).exists() {
        let _ = [FINDINGS, RESIDUALS].map(|name| fs::remove_file(folder.path().join(name)));
    }
    if fs::remove_file(folder.path().join(FORECASTS)).is_ok() {
        let _ = fs::remove_file(folder.path().join(SAMPLES));
    }
}

impl<'a> Results<'a> {
    /// Takes over the folder. The caller's solver must hold the journal.
    pub fn open(
        folder: &'a RunFolder,
        problem: &'a Problem,
        mut manifest: Manifest,
        progress: &Progress,
    ) -> Result<Self> {
        // A run that has just let go of the journal may still be tidying up. Where the file system
        // has no locks, that moment is the only risk.
        let lock = File::create(folder.path().join(".lock"))?;
        let _ = lock.lock();
        take_over(folder, problem, &mut manifest, progress)?;
        let (history, notes) = history::rewrite(folder, problem)?;

        let scratch = Scratch::new(folder.absolute(), problem);
        fs::create_dir_all(scratch.work())?;
        let mut results = Self {
            folder,
            problem,
            manifest,
            scratch,
            history,
            notes,
            best: progress.best_id,
            waiting_best: None,
            next_best: Duration::ZERO,
            cases: CaseFolders::default(),
            _lock: lock,
        };
        results.keep_best(progress)?;
        if progress.resumed == 0 {
            let _ = fs::remove_dir_all(results.scratch.failed());
        }
        results.clear_work();
        fs::create_dir_all(results.scratch.work())?;
        Ok(results)
    }

    /// What a user should know of the folder as it was found.
    pub fn notes(&self) -> &[String] {
        self.notes.as_slice()
    }

    /// Takes in the evaluation that has just been journalled, if there is one.
    pub fn record(&mut self, progress: &Progress) -> Result<()> {
        if let Some(latest) = progress.latest {
            let written = match self.history.lacks(latest) {
                true => {
                    history::rewrite(self.folder, self.problem).map(|(new, _)| self.history = new)
                }
                false => self.history.add(latest).and_then(|()| self.history.flush()),
            };
            written.with_context(|| {
                format!("cannot write the history in {}", self.folder.path().display())
            })?;
        }
        // A new tolerance of an equality may also make an earlier evaluation the best.
        let has_changed = progress.latest.is_some()
            && mem::replace(&mut self.best, progress.best_id) != progress.best_id;
        let replaced = has_changed.then(|| mem::replace(&mut self.waiting_best, self.best));
        if has_changed && self.manifest.ending.take().is_some() {
            forget_findings(self.folder);
            self.folder.write_manifest(&self.manifest)?;
        }
        if self.problem.has_cases() {
            self.cases.record(progress, has_changed, &self.scratch);
        } else {
            let beaten = replaced.flatten().into_iter().chain(progress.latest.map(|own| own.id));
            let folders =
                beaten.filter(|&id| Some(id) != self.best).map(|id| self.scratch.candidate(id));
            folders
                .filter(|folder| folder.exists())
                .for_each(|folder| self.scratch.discard(folder));
        }
        if self.waiting_best.is_some() && progress.elapsed >= self.next_best {
            let started = Instant::now();
            self.keep_best(progress)?;
            // A long table of residuals takes at most a tenth of the time.
            let pause = BEST_INTERVAL.max(10 * started.elapsed());
            (self.waiting_best, self.next_best) = (None, progress.elapsed + pause);
        }
        Ok(())
    }

    pub fn ended(&self, report: Report, sample: Option<Sample>) -> Ended {
        let findings = self.problem.fit().and_then(|scoring| {
            let comparison = self.problem.comparison(&report.x, &report.outputs);
            Findings::new(&report, (scoring, comparison), self.problem.names())
        });
        let forecasts = self.problem.fit().and_then(|scoring| Forecasts::new(&report, scoring));
        Ended { report, findings, forecasts, sample }
    }

    pub fn close(mut self, progress: &Progress, ended: &Ended) -> Result<()> {
        let Ended { report, findings, forecasts, .. } = ended;
        if self.manifest.ending.is_some() {
            self.clear_work();
            return Ok(());
        }
        self.keep_best(progress)?;
        if let Some(findings) = findings {
            self.folder.replace(FINDINGS, &serde_json::to_vec(findings)?)?;
            let series = self.problem.comparison(&report.x, &report.outputs).series;
            self.write_residuals(&series, &findings.bands)?;
        }
        if !self.problem.fields().is_empty() && !report.f.is_nan() {
            self.folder.replace_with(FIELDS, |out| {
                posterior::write_fields(out, self.problem, &report.x, findings.as_ref())
            })?;
        }
        if let Some((posterior, forecasts)) = report.posterior.as_ref().zip(forecasts.as_ref()) {
            self.folder.replace(FORECASTS, &serde_json::to_vec(forecasts)?)?;
            self.folder.replace_with(SAMPLES, |out| {
                posterior::write_samples(out, self.problem, &posterior.draws, forecasts)
            })?;
        }
        if let Some(own) = self.problem.pest() {
            pest::write(self.folder, (self.problem, own), report)?;
        }
        if !report.limits.is_empty() {
            self.folder.replace(LIMITS, &limits::table(&report.limits)?)?;
        }
        if self.problem.goal.limits().iter().any(Limit::has_equality) {
            // Its violations were measured before the tolerances were known.
            history::rewrite(self.folder, self.problem)?;
        }
        self.clear_work();
        self.manifest.ending = Some(Ending::of(self.manifest.call, report));
        self.folder.write_manifest(&self.manifest)
    }

    /// Moves the best evaluation's folder to `best`. If that is gone, its inputs are written again.
    fn keep_best(&mut self, progress: &Progress) -> Result<()> {
        if progress.f.is_nan() || self.manifest.ending.is_some() {
            return Ok(());
        }
        let (x, best) = (progress.x.to_vec(), self.folder.absolute().join("best"));
        let Comparison { series, likelihood } = self.problem.comparison(&x, progress.outputs);
        let likelihood = likelihood.filter(|own| !own.noise_levels.is_empty());
        let f = likelihood.map_or(progress.f, |likelihood| likelihood.chi_square);
        let table = table::best(self.problem, &x, f, progress.violation)?;
        // After a resume with other measurements or limits, the same point has another score.
        let point = |table: &[u8]| table::point_of(table, x.len());
        let old = fs::read(self.folder.best_table()).unwrap_or_default();
        if old != table || !self.folder.path().join(RESIDUALS).exists() {
            self.write_residuals(&series, &[])?;
        }
        if self.problem.has_limits() {
            let mut states = self.problem.goal.limit_states(&progress.outputs.to_vec());
            // The solver knows the tolerances of the equalities.
            states
                .iter_mut()
                .for_each(|state| state.violation = state.violation.min(progress.violation));
            self.folder.replace(LIMITS, &limits::table(&states)?)?;
        }
        let is_rescored = self.problem.scoring.is_some() && point(&old) == point(&table);
        let id = progress.best_id.unwrap_or(EvalId(0));
        let candidate = self.scratch.candidate(id);
        let has_candidate = match self.problem.has_cases() {
            true => self.cases.is_stale(&best, self.problem),
            false => progress.best_id.is_some() && candidate.exists(),
        };
        if best.exists() && !has_candidate && (old == table || is_rescored) {
            return if old == table { Ok(()) } else { self.folder.replace("best.csv", &table) };
        }
        // Moved aside first: a simulator may leave files that cannot be removed.
        let aside = self.scratch.folder(id).with_extension("old");
        let has_moved = fs::rename(&best, &aside).is_ok();
        let swapped = match (self.problem.has_cases(), has_candidate) {
            (true, _) => {
                self.cases.keep((&best, &aside, is_rescored), self.problem, &x, &self.scratch)
            }
            (false, true) => fs::rename(&candidate, &best),
            (false, false) => (self.problem.setting(At::Point(&x), 0))
                .map_err(|failure| io::Error::other(failure.detail))
                .and_then(|setting| write_inputs(&setting, &best, id).map(drop)),
        };
        if has_moved {
            self.scratch.discard(aside);
        }
        swapped.with_context(|| format!("cannot write {}", best.display()))?;
        self.folder.replace("best.csv", &table)
    }

    fn write_residuals(&self, series: &[Series], bands: &[f32]) -> Result<()> {
        match series.is_empty() {
            true => Ok(()),
            false => self.folder.replace(RESIDUALS, &residuals::table(series, bands)?),
        }
    }

    /// What cannot be removed now, such as a killed simulator's open files, goes the next time.
    fn clear_work(&self) {
        let _ = fs::remove_dir_all(self.scratch.work());
    }
}

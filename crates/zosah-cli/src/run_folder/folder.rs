//! The folder's names, and its manifest.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{self, Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use zosah::{Case, LimitState, Minimum, Report};

use super::{call::Call, pest};
use crate::{
    problem::Problem,
    scoring::{Field, Findings, Forecasts, Scoring},
    study::Study,
};

const FORMAT: u32 = 1;

/// The files of a problem with named outputs: how the latest call scored them, and what a fit found.
pub(super) const SCORING: &str = "scoring.json";
pub(super) const RESIDUALS: &str = "residuals.csv";
pub(super) const FINDINGS: &str = "errors.json";
pub(super) const LIMITS: &str = "limits.csv";

/// Those of a fit with priors.
pub(super) const SAMPLES: &str = "samples.csv";
pub(super) const FORECASTS: &str = "forecasts.json";
pub(super) const FIELDS: &str = "fields.csv";

/// `best.csv` as the last `run` left it, once another command has followed.
pub(super) const RESULT: &str = "result.csv";

/// What a run replaces or removes, and so must not find in a folder that is not its own.
const OWN_NAMES: &[&str] =
    &["work", "failed", "best", "best.csv", "history.csv", "sweep.csv", "report.html", RESULT];

pub struct RunFolder {
    path: PathBuf,
    absolute: PathBuf,
}

/// `run.json`: what the journal does not say.
#[derive(Debug, Serialize, Deserialize)]
pub struct Manifest {
    format: u32,
    pub problem: String,
    pub command: String,
    #[serde(default)]
    pub call: Call,
    /// The files outside the problem's folder that are part of the fingerprint.
    pub named_inputs: Vec<PathBuf>,
    /// The latest call's cases, and its start if it had any.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cases: Vec<Case>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub start: Vec<f64>,
    /// `None` while the run goes on, or after a kill. A sample leaves that of the result before it.
    pub ending: Option<Ending>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Ending {
    #[serde(default)]
    call: Call,
    pub stop: String,
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gain_left: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub margin_cost: Option<f64>,
    /// The places of the active limits, with their multipliers, and of those in conflict.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    active: Vec<(usize, Option<f64>)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    conflicting: Vec<usize>,
    /// What several starts have found.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub minima: Vec<Minimum>,
}

impl Ending {
    pub(super) fn of(call: Call, report: &Report) -> Self {
        let states = || report.limits.iter().enumerate();
        let active = states().filter(|(_, state)| state.is_active);
        Self {
            call,
            stop: report.stop.to_string(),
            message: report.message.clone(),
            gain_left: report.gain_left,
            margin_cost: report.margin_cost,
            minima: report.minima.clone(),
            active: active.map(|(at, state)| (at, state.multiplier)).collect(),
            conflicting: states()
                .filter(|(_, state)| state.is_conflicting)
                .map(|(at, _)| at)
                .collect(),
        }
    }

    pub fn is_of_search(&self) -> bool {
        self.call == Call::Run
    }

    /// Adds what the search found out to what the outputs alone show.
    pub fn complete(&self, states: &mut [LimitState]) {
        for &(at, multiplier) in &self.active {
            if let Some(state) = states.get_mut(at) {
                (state.is_active, state.multiplier) = (true, multiplier);
            }
        }
        for &at in &self.conflicting {
            states.get_mut(at).into_iter().for_each(|state| state.is_conflicting = true);
        }
    }
}

impl RunFolder {
    /// Only names the folder.
    pub fn at(path: PathBuf) -> io::Result<Self> {
        Ok(Self { absolute: resolve(&path::absolute(&path)?), path })
    }

    /// The default folder of a problem file.
    pub fn beside(problem: &Path) -> PathBuf {
        problem.with_extension("run")
    }

    /// As the user named it.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn absolute(&self) -> &Path {
        &self.absolute
    }

    pub fn journal(&self) -> PathBuf {
        self.path.join("run.journal")
    }

    pub fn best_table(&self) -> PathBuf {
        self.path.join("best.csv")
    }

    /// The table of the result that the last `run` recorded, if there is one.
    pub fn result_table(&self) -> Result<Option<PathBuf>> {
        let table = |manifest: Manifest| match manifest.call {
            Call::Run => self.best_table(),
            _ => self.path.join(RESULT),
        };
        Ok(self.manifest()?.map(table).filter(|table| table.exists()))
    }

    pub fn page(&self) -> PathBuf {
        self.path.join("report.html")
    }

    /// Makes the folder, or checks that it is a run's, and gives the manifest for this call.
    pub fn prepare(&self, problem: &Problem, call: Call) -> Result<Manifest> {
        let shown = self.path.display();
        ensure!(!self.path.is_file(), "{shown} is a file: --out needs a folder");
        let earlier = self.manifest()?;
        let is_taken = |name: &&&str| self.path.join(name).symlink_metadata().is_ok();
        let of_outputs =
            [SCORING, RESIDUALS, FINDINGS].iter().filter(|_| problem.scoring.is_some());
        let of_outputs = of_outputs.chain(problem.has_limits().then_some(&LIMITS));
        let has_priors = problem.fit().is_some_and(|scoring| !scoring.priors.is_empty());
        let of_outputs =
            of_outputs.chain([SAMPLES, FORECASTS, FIELDS].iter().filter(|_| has_priors));
        let of_samples = [Call::Sample, Call::Draws].map(|own| [own.table(), own.study()]);
        let of_outputs = of_outputs.chain(of_samples.as_flattened());
        let of_pest = pest::names(problem);
        let of_pest = Vec::from_iter(of_pest.iter().map(String::as_str));
        let of_outputs = of_outputs.chain(&of_pest);
        if let (None, false, Some(name)) =
            (&earlier, self.journal().exists(), OWN_NAMES.iter().chain(of_outputs).find(is_taken))
        {
            bail!(
                "{shown} is no run folder, and a run would replace its `{name}`: choose another with --out"
            );
        }
        fs::create_dir_all(&self.path)
            .with_context(|| format!("cannot make the run folder {shown}; --out names another"))?;
        let with_values = earlier.filter(|_| self.best_table().exists());
        Ok(Manifest {
            format: FORMAT,
            problem: problem.path.display().to_string(),
            command: problem.command.written.join(" "),
            call,
            named_inputs: with_values
                .map_or_else(|| problem.named_inputs(), |earlier| earlier.named_inputs),
            cases: Vec::new(),
            start: if problem.has_cases() { problem.start() } else { Vec::new() },
            ending: None,
        })
    }

    pub fn manifest(&self) -> Result<Option<Manifest>> {
        let path = self.path.join("run.json");
        if !path.exists() {
            return Ok(None);
        }
        let unfit = || format!("{} is damaged, or is not zosah's: move it away", path.display());
        let value: serde_json::Value =
            serde_json::from_slice(&fs::read(&path)?).with_context(unfit)?;
        let is_later = value["format"].as_u64().is_some_and(|format| format > FORMAT.into());
        ensure!(!is_later, "a later release wrote {}: upgrade zosah", path.display());
        serde_json::from_value(value).with_context(unfit)
    }

    pub fn scoring(&self) -> Result<Option<Scoring>> {
        self.read_json(SCORING)
    }

    /// The same, with its fields made ready to score points.
    pub fn working_scoring(&self) -> Result<Option<Scoring>> {
        let mut scoring = self.scoring()?;
        scoring.iter_mut().flat_map(|own| &mut own.fields).try_for_each(Field::build)?;
        Ok(scoring)
    }

    pub fn forecasts(&self) -> Result<Option<Forecasts>> {
        self.read_json(FORECASTS)
    }

    pub fn findings(&self) -> Result<Option<Findings>> {
        self.read_json(FINDINGS)
    }

    pub fn study(&self, call: Call) -> Result<Option<Study>> {
        self.read_json(call.study())
    }

    pub fn write_study(&self, call: Call, study: &Study) -> Result<()> {
        self.replace(call.study(), &serde_json::to_vec(study)?)
    }

    fn read_json<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let path = self.path.join(name);
        let unfit =
            || format!("{} is damaged: the command that wrote it writes it anew", path.display());
        match path.exists() {
            true => serde_json::from_slice(&fs::read(&path)?).with_context(unfit),
            false => Ok(None),
        }
    }

    pub(super) fn write_manifest(&self, manifest: &Manifest) -> Result<()> {
        self.replace("run.json", (serde_json::to_string_pretty(manifest)? + "\n").as_bytes())
    }

    /// A reader, or the run after a kill, sees the old file or the new one.
    pub(super) fn replace(&self, name: &str, bytes: &[u8]) -> Result<()> {
        self.replace_with(name, |out| Ok(out.write_all(bytes)?))
    }

    /// The same for a file that may be too large to hold in memory.
    pub(super) fn replace_with(
        &self,
        name: &str,
        write: impl FnOnce(&mut dyn Write) -> Result<()>,
    ) -> Result<()> {
        let (draft, path) = (self.path.join(".draft"), self.path.join(name));
        let replace = || -> Result<()> {
            write(&mut File::create(&draft)?)?;
            Ok(fs::rename(&draft, &path)?)
        };
        replace().with_context(|| format!("cannot write {}", path.display()))
    }
}

/// The canonical form of a path whose last parts need not exist yet.
fn resolve(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => resolve(parent).join(name),
        _ => path.to_owned(),
    })
}

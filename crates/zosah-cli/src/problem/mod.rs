//! The problem file: what to run, what to write for it, and where its answer stands.

mod by_case;
mod cases;
mod cells;
mod command;
mod correlation;
mod dakota;
mod discrete;
mod document;
mod fields;
mod files;
mod fingerprint;
mod fits;
mod formulas;
mod goal;
mod limits;
mod lists;
mod long_numbers;
mod nomad;
mod outputs;
mod parameters;
mod pest;
mod prior;
mod protocol;
mod scatter;
mod setting;
mod shell_words;
mod sigma;
mod source;
mod wildcards;

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use zosah::{Goal, Output, Variable};

use self::{
    cases::Sheet,
    document::{Document, Entry, Table},
    formulas::Binder,
    parameters::Parameters,
};
pub use self::{
    command::Command,
    dakota::Dakota,
    discrete::{catalogue_of, nearest_allowed, objection},
    files::{FileSets, Files, Provided, Sharing, is_dangling, is_executable},
    nomad::{Nomad, NomadOutput},
    outputs::{Form, Reading},
    pest::{Pest, Purpose},
    protocol::Protocol,
    scatter::lack_of_scatter,
    setting::{Setting, Written},
    source::Account,
};
use crate::{
    scoring::{Comparison, Field, Scope, Scoring},
    text::{counted, spelling::Spelling, template::Template},
};

const KEYS: &[&str] = &[
    "command",
    "cases",
    "timeout",
    "link",
    "copy",
    "ignore",
    "templates",
    "objective",
    "outputs",
    "fit",
    "parameters",
    "fields",
    "environment",
    "dakota",
    "nomad",
];

/// A problem file, read and checked together with its templates.
#[derive(Debug)]
pub struct Problem {
    /// The file, as the user named it.
    pub path: PathBuf,
    /// The absolute folder from which the file's relative paths start.
    pub folder: PathBuf,
    pub command: Command,
    pub timeout: Option<Duration>,
    pub environment: Vec<(String, String)>,
    pub files: FileSets,
    pub protocol: Protocol,
    /// The named outputs, besides the protocol's own reply.
    pub readings: Vec<Reading>,
    /// `None` if the simulator gives only its value.
    pub scoring: Option<Scoring>,
    /// The files of cases, targets, limits and allowed values.
    pub accounts: Vec<Account>,
    pub goal: Goal,
    pub maximise: bool,
    pub good_to: Option<zosah::GoodTo>,
    /// What is searched. A parameter may have one variable for each case, or none.
    pub variables: Vec<Variable>,
    pub spellings: Vec<Spelling>,
    /// What the simulator is given.
    pub written: Vec<Written>,
    pub scope: Scope,
    /// The slots that decide what the simulator is given.
    given: BTreeSet<usize>,
}

impl Problem {
    /// Reads the file. An error gives the line of the mistake and what to write instead.
    pub fn read(path: &Path, purpose: &Purpose) -> Result<Self> {
        ensure!(!path.is_dir(), "{} is a folder: name the problem file in it", path.display());
        if pest::is_control_file(path) {
            return pest::read(path, purpose);
        }
        let document = Document::read(path)?;
        let tree = document.parse()?;
        let top = Table::top(&document, &tree, KEYS)?;
        let folder = folder_of(path)?;

        let sheet = Sheet::read(top.get("cases"), &folder)?;
        let (cases, mut binder) = (&sheet.cases, Binder::new(&sheet));
        let mut parameters = Parameters::read(&top, &folder, &mut binder)?;
        let names = parameters.names(&sheet);
        let mut files = FileSets::read(&top, (&folder, path), &names, cases)?;
        parameters.fields.iter().try_for_each(|field| files.add_array(field, &names))?;
        let command = top.require("command", r#"command = "./simulator""#)?;
        let command = Command::read(command, &folder, &names.in_one_line(), files.of(0))?;
        let templates = files.templates().chain(command.templates());
        let placeholders: Vec<_> = templates.flat_map(Template::placeholders).collect();
        let objective = top.get("objective").map(objective).transpose()?;
        let objective = objective.as_ref();
        let maximise = objective.map(|table| table.flag("maximise")).transpose()?.flatten();
        let uses_stdin = !parameters.are_among(&placeholders) && files.templates().next().is_none();
        let protocol = Protocol::read(&top, objective, (&parameters, &folder, cases), uses_stdin)?;
        let (readings, mut scoring) =
            goal::read(&top, objective, (&protocol, &parameters), &folder, &mut binder)?;
        let (scope, placed) =
            (binder.scope, placeholders.iter().map(|placeholder| placeholder.slot));
        let given = match protocol {
            Protocol::Plain { uses_stdin: false, .. } => scope.needs(placed),
            _ => scope.needs(placed.chain(0..parameters.entries().count())),
        };
        let scored = scope.needs(scoring.iter().flat_map(|scoring| scoring.formulas()));
        parameters.check_all_used(&(&given | &scored))?;
        parameters.fit_into(&placeholders, &sheet)?;
        let read = readings.iter().filter_map(|reading| reading.file.as_deref());
        let replies: Vec<_> = read.chain(protocol.reply_file()).collect();
        for files in &mut files.sets {
            files
                .make_way(&protocol.own_files().chain(replies.iter().copied()).collect::<Vec<_>>());
            files.add_named(&command.inputs, &folder, &replies);
            files.check_overlaps(&top, &replies)?;
        }
        let (variables, spellings) = parameters.variables(&scope);
        if let Some(entry) = objective.and_then(|table| table.get("margin")) {
            scatter::read_margin(entry, scoring.as_mut(), &variables, &scope)?;
        }
        let of_cases = Account {
            name: sheet.file.clone(),
            amount: counted(cases.count(), "case"),
            left_out: sheet.left_out.clone(),
        };

        Ok(Self {
            path: path.to_owned(),
            timeout: top.get("timeout").map(timeout).transpose()?,
            environment: top.get("environment").map(environment).transpose()?.unwrap_or_default(),
            variables,
            spellings,
            written: parameters.into_written(),
            accounts: (!cases.is_empty())
                .then_some(of_cases)
                .into_iter()
                .chain(document.accounts.take())
                .collect(),
            given,
            scope,
            folder,
            command,
            files,
            protocol,
            readings,
            good_to: objective.and_then(|table| table.get("good_to")).map(good_to).transpose()?,
            goal: scoring.as_ref().map(Scoring::goal).unwrap_or_default(),
            scoring,
            maximise: maximise.unwrap_or(false),
        })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.variables.iter().map(|variable| variable.name.as_deref().unwrap_or_default())
    }

    pub fn fields(&self) -> &[Field] {
        self.scoring.as_ref().map_or(&[], |scoring| &scoring.fields)
    }

    /// The places of the variables that are no cells of a field.
    pub fn singles(&self) -> Vec<usize> {
        let count = self.variables.len();
        self.scoring.as_ref().map_or_else(|| (0..count).collect(), |scoring| scoring.singles(count))
    }

    /// The scoring, if the value is a sum over residuals.
    pub fn fit(&self) -> Option<&Scoring> {
        self.scoring.as_ref().filter(|scoring| scoring.is_fit())
    }

    /// The measurements beside a point's outputs. It is empty unless the problem is a fit.
    pub fn comparison(&self, x: &[f64], outputs: &[(String, Output)]) -> Comparison<'_> {
        self.fit().map(|scoring| scoring.comparison(&self.goal, x, outputs)).unwrap_or_default()
    }

    /// The name of each output, in the order in which they are recorded.
    pub fn output_names(&self) -> Vec<String> {
        let limited = self.protocol.limits().into_iter().map(|limit| limit.output);
        let count = self.protocol.has_count().then_some(Nomad::COUNT);
        let rest = count.into_iter().chain(self.readings.iter().map(|reading| &*reading.name));
        let first = self.protocol.output_name().into_iter().map(String::from);
        first.chain(limited).chain(rest.map(String::from)).collect()
    }

    /// The files from which named outputs are read.
    pub fn output_files(&self) -> impl Iterator<Item = &Path> {
        self.readings.iter().filter_map(|reading| reading.file.as_deref())
    }

    pub fn is_fixed(&self, index: usize) -> bool {
        self.variables.get(index).is_some_and(|variable| variable.lower == variable.upper)
    }

    pub fn has_cases(&self) -> bool {
        !self.scope.cases.is_empty()
    }

    /// The sigmas with which each limit must hold, or 0.
    pub fn margin(&self) -> f64 {
        self.scoring.as_ref().map_or(0.0, |scoring| scoring.margin)
    }

    /// Whether any output has a limit.
    pub fn has_limits(&self) -> bool {
        self.scoring.as_ref().is_some_and(Scoring::has_limits)
    }

    /// The text of each value of a point.
    pub fn spell(&self, x: &[f64]) -> Vec<String> {
        x.iter().zip(&self.spellings).map(|(&value, spelling)| spelling.exact(value)).collect()
    }

    /// A line of advice if the command or a failure's text names a file that only lies beside the
    /// problem file, and not where the simulator runs.
    pub fn advice_on(&self, failure: &str) -> String {
        let words = failure.split(|c: char| c.is_whitespace() || "'\"`:,;()".contains(c));
        let mut names = self.command.inputs.iter().map(String::as_str).chain(words).map(Path::new);
        let is_left_out = |name: &&Path| {
            let is_reply =
                self.output_files().chain(self.protocol.reply_file()).any(|f| f == *name);
            let mut fits = self.scoring.iter().flat_map(|scoring| &scoring.fits);
            // A failure of a fit names the measurements, which zosah reads itself.
            let is_measured = fits.any(|fit| Path::new(&fit.measured) == *name)
                && !self.command.inputs.iter().any(|word| Path::new(word) == *name);
            name.is_relative()
                && self.pest().is_none()
                && !is_measured
                && self.folder.join(name).is_file()
                && !self.files.of(0).holds(name)
                && !is_reply
        };
        names.find(is_left_out).map_or_else(String::new, |name| {
            format!("\nEach evaluation has a fresh folder. If it needs {name:?}, add `link = [{name:?}]`.")
        })
    }

    pub fn start(&self) -> Vec<f64> {
        self.variables.iter().map(|variable| variable.start).collect()
    }
}

fn folder_of(path: &Path) -> Result<PathBuf> {
    fs::canonicalize(Path::new(".").join(path).parent().unwrap_or(path))
        .with_context(|| format!("cannot find the folder of {}", path.display()))
}

fn objective(entry: Entry) -> Result<Table> {
    entry.table(&["label", "whole", "file", "output", "reduce", "maximise", "good_to", "margin"])
}

fn timeout(entry: Entry) -> Result<Duration> {
    let duration = entry.text().ok().and_then(|text| humantime::parse_duration(text).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or_else(|| {
        entry.mistake(r#"`timeout` needs a time with its unit, in quotes: "30s", "5min" or "2h""#)
    })
}

fn environment(table: Entry) -> Result<Vec<(String, String)>> {
    let setting = |entry: Entry| Ok((entry.key.to_owned(), entry.text_or_integer()?));
    table.entries()?.map(setting).collect()
}

/// `good_to` in `[objective]`: a number, or a percentage in quotes.
fn good_to(entry: Entry) -> Result<zosah::GoodTo> {
    let text = entry.number().map(|gain| gain.to_string());
    let text = text.or_else(|_| entry.text().map(Into::into)).map_err(|_| {
        entry.mistake(r#"`good_to` needs a number, or a percentage in quotes: 0.5 or "1%""#)
    })?;
    text.parse().map_err(|cause| entry.mistake(format!("good_to: {cause}")))
}

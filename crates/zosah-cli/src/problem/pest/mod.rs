//! A PEST control file as a problem.

mod covariance;
mod ensemble;
mod exchange;
mod folder;
mod goal;
mod model;
mod prior;
mod spread;
mod variables;

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use anyhow::{Result, anyhow};

use self::{
    exchange::Exchange,
    folder::Folder,
    model::{IGNORE_FILE, Model},
    prior::Priors,
    variables::Variables,
};
use super::{Command, FileSets, Problem, Protocol, files::inside, folder_of};
use crate::{
    pest::Control,
    text::{self, listed, spelling::Spelling},
};

/// What a call asks for. It decides which prior and which predictions a control file gives.
#[derive(Clone, Debug, Default)]
pub struct Purpose {
    pub samples: bool,
    pub intervals: bool,
    /// The absolute path of its run folder, if it has one.
    pub run_folder: Option<PathBuf>,
}

/// What a PEST set-up has beyond an ordinary problem.
#[derive(Debug)]
pub struct Pest {
    pub control: Control,
    pub exchange: Exchange,
    pub model: Model,
    /// The places of the observations as outputs: the forecasts, the other unweighted ones, the rest.
    pub order: Vec<usize>,
    notes: Vec<String>,
}

pub fn is_control_file(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("pst"))
}

pub(super) fn read(path: &Path, purpose: &Purpose) -> Result<Problem> {
    let (text, name) = (text::read_plain(path)?, path.display().to_string());
    let folder = Folder::new(folder_of(path)?);
    let control = Control::parse(&name, &text, &|line| folder.text(line))?;
    let counts = format!("{name} has {}", control.describe());
    problem(path, (control, &counts), &folder, purpose).map_err(|why| anyhow!("{why:#}\n{counts}."))
}

fn problem(
    path: &Path,
    (control, counts): (Control, &str),
    folder: &Folder,
    purpose: &Purpose,
) -> Result<Problem> {
    let forecasts = control.forecasts(&|line| folder.text(line))?;
    goal::check(&control, purpose)?;
    let (exchange, templates) = Exchange::read(&control, folder)?;
    let priors = Priors::read(&control, folder, purpose.samples)?;
    let Variables { searched, written, scope } = Variables::new(&control, &exchange, &priors)?;
    let order = goal::order(&control, &forecasts);
    let mut notes = notes(counts, &control, &priors);
    let scoring = goal::scoring(&control, scope, priors, (&order, forecasts.len()), purpose);

    let (model, mut files) = Model::list(folder, (&exchange, templates), purpose)?;
    notes.extend(model.note());
    let command =
        Command::of_script(model::script(&control.commands, folder), &folder.path, &files)?;
    let outside = |word: &&String| inside(word.as_ref()).is_none();
    files.add_named(
        &Vec::from_iter(command.inputs.iter().filter(outside).cloned()),
        &folder.path,
        &[],
    );

    Ok(Problem {
        path: path.to_owned(),
        folder: folder.path.clone(),
        command,
        timeout: control.options.timeout,
        environment: Vec::new(),
        files: FileSets::one(files),
        readings: Vec::new(),
        accounts: Vec::new(),
        goal: scoring.goal(),
        maximise: false,
        good_to: None,
        spellings: vec![Spelling::Real; searched.len()],
        variables: searched,
        written,
        scope: scoring.scope.clone(),
        scoring: Some(scoring),
        given: BTreeSet::new(),
        protocol: Protocol::Pest(Box::new(Pest { control, exchange, model, order, notes })),
    })
}

fn notes(counts: &str, control: &Control, priors: &Priors) -> Vec<String> {
    let groups =
        control.aims().filter(|own| own.is_weighted() && own.is_inequality()).map(|own| &own.group);
    let groups = listed("group", BTreeSet::from_iter(groups).into_iter());
    let passed_over = &control.options.passed_over;
    let passed_over = (!passed_over.is_empty()).then(|| passed_over.join(", "));
    [counts.to_owned()]
        .into_iter()
        .chain(control.miscounts.iter().cloned())
        .chain(
            groups.map(|groups| {
                format!("the inequalities of the {groups} cost nothing where they hold")
            }),
        )
        .chain(
            passed_over.map(|all| format!("passed over, as settings of PEST's own methods: {all}")),
        )
        .chain([priors.description.clone()])
        .collect()
}

impl Problem {
    pub fn pest(&self) -> Option<&Pest> {
        if let Protocol::Pest(pest) = &self.protocol { Some(pest) } else { None }
    }

    /// How a PEST set-up was understood.
    pub fn notes(&self) -> &[String] {
        self.pest().map_or(&[], |pest| &pest.notes)
    }

    /// Where to name a file that does not affect the value.
    pub fn ignore_list(&self) -> String {
        self.pest().map_or("under `ignore`".into(), |_| {
            format!("in `{IGNORE_FILE}` beside the control file")
        })
    }
}

impl Pest {
    /// The parts of the fingerprint that no other problem has.
    pub(super) fn parts(&self) -> impl Iterator<Item = (String, u128)> {
        self.exchange.parts(&self.control).chain(self.model.carried.iter().cloned())
    }
}

//! How values reach the simulator and how its answer comes back: `[objective]`, `[dakota]`, `[nomad]`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use zosah::EvalId;

use super::{
    dakota::{CALIBRATION_TERMS, Dakota},
    document::Table,
    files::reply_name,
    nomad::Nomad,
    outputs::label,
    parameters::Parameters,
    pest::Pest,
};
use crate::{
    scoring::{Cases, Limit},
    text::labelled::Label,
};

/// The name of the protocol's own value among the outputs.
pub(super) const OBJECTIVE: &str = "objective";

#[derive(Debug)]
pub enum Protocol {
    /// Placeholders or standard input, and one number back.
    Plain {
        uses_stdin: bool,
        label: Option<Label>,
        file: Option<PathBuf>,
    },
    Dakota(Dakota),
    Nomad(Nomad),
    /// Templates and instructions.
    Pest(Box<Pest>),
}

impl Protocol {
    pub(super) fn read(
        top: &Table,
        objective: Option<&Table>,
        (parameters, folder, cases): (&Parameters, &Path, &Cases),
        uses_stdin: bool,
    ) -> Result<Self> {
        let get = |key| objective.and_then(|table| table.get(key));
        if let (Some(_), Some(entry)) = (get("output"), get("label").or(get("file"))) {
            let key = entry.key;
            return Err(entry.mistake(format_args!("give `output` or `{key}`, not both")));
        }
        let protocol = match (top.get("dakota"), top.get("nomad"), get("label").or(get("file"))) {
            // A vector is read as a named output.
            (None, None, _) if get("reduce").is_some() => {
                Self::Plain { uses_stdin, label: None, file: None }
            }
            (None, None, _) => Self::Plain {
                uses_stdin,
                label: label(objective)?,
                file: get("file").map(|entry| reply_name(entry, cases)).transpose()?,
            },
            (Some(_), Some(nomad), _) => Err(nomad.mistake("give [dakota] or [nomad], not both"))?,
            (_, _, Some(entry)) => Err(entry.mistake(format_args!(
                "remove `{}`: the protocol of a Dakota or NOMAD driver says where the value is",
                entry.key
            )))?,
            (Some(dakota), None, None) => Self::Dakota(Dakota::read(dakota, parameters, folder)?),
            (None, Some(nomad), None) => Self::Nomad(Nomad::read(nomad)?),
        };
        Ok(protocol)
    }

    /// What its reply is called among named outputs. `None` if it has no reply of its own then.
    pub fn output_name(&self) -> Option<&str> {
        match self {
            Self::Plain { label: None, file: None, .. } | Self::Pest(_) => None,
            Self::Dakota(Dakota { calibration: Some(_), .. }) => Some(CALIBRATION_TERMS),
            _ => Some(OBJECTIVE),
        }
    }

    /// Whether a driver says which of its evaluations count.
    pub fn has_count(&self) -> bool {
        matches!(self, Self::Nomad(nomad) if nomad.has_count())
    }

    /// The limits on a driver's constraints, each of which is an output.
    pub fn limits(&self) -> Vec<Limit> {
        match self {
            Self::Dakota(dakota) => dakota.constraints.iter().map(|c| c.limit.clone()).collect(),
            Self::Nomad(nomad) if nomad.has_limits() => {
                vec![Limit::new(Nomad::CONSTRAINTS, [f64::NEG_INFINITY, 0.0])]
            }
            Self::Nomad(_) | Self::Plain { .. } | Self::Pest(_) => Vec::new(),
        }
    }

    /// The file that holds the answer, if standard output does not.
    pub fn reply_file(&self) -> Option<&Path> {
        match self {
            Self::Plain { file, .. } => file.as_deref(),
            Self::Dakota(dakota) => Some(Path::new(&dakota.results_file)),
            Self::Nomad(nomad) => (!nomad.redirection).then_some(Path::new(Nomad::REPLY_FILE)),
            Self::Pest(_) => None,
        }
    }

    /// The name that [`Self::reply_file`] has in one evaluation.
    pub fn reply_file_of(&self, id: EvalId) -> Option<PathBuf> {
        match self {
            Self::Dakota(dakota) => Some(dakota.tagged(&dakota.results_file, id).into()),
            _ => self.reply_file().map(Path::to_owned),
        }
    }

    /// The files that the protocol itself puts in an evaluation's folder, or expects there.
    pub(super) fn own_files(&self) -> impl Iterator<Item = &Path> {
        let request = match self {
            Self::Plain { .. } | Self::Pest(_) => None,
            Self::Dakota(dakota) => Some(Path::new(&dakota.parameters_file)),
            Self::Nomad(_) => Some(Path::new(Nomad::INPUT_FILE)),
        };
        request.into_iter().chain(self.reply_file())
    }
}

//! Turns a finished process into a value, or into a failure with its cause.

use std::path::Path;

use zosah::{Cause, EvalId, Outcome, journal::Outputs};

use super::{
    nomad,
    output::Excerpt,
    outputs::{Evidence, Reader},
    process::{Ending, Finished},
    scripts,
    sources::Sources,
};
use crate::problem::{Protocol, Setting};

/// An outcome, and what it was worked out from.
pub struct Reply {
    pub outcome: Outcome,
    /// The named outputs, if all of them could be read.
    pub outputs: Outputs,
    pub evidence: Vec<Evidence>,
}

impl From<Outcome> for Reply {
    fn from(outcome: Outcome) -> Self {
        Self { outcome, outputs: Outputs::new(), evidence: Vec::new() }
    }
}

/// `stdout` is the excerpt of standard output. A failure ends with the simulator's last words.
pub fn read<'a>(
    setting: &'a Setting<'a>,
    (folder, id, x): (&'a Path, EvalId, &[f64]),
    finished: &Finished,
    stdout: Excerpt<'a>,
    is_stopped: &'a dyn Fn() -> bool,
) -> Reply {
    let (problem, protocol) = (setting.problem, &setting.problem.protocol);
    let file = protocol.reply_file_of(id);
    let has_ended_well = match (finished.ending, protocol) {
        (Ending::Exited(0), _) => true,
        // Dakota goes by the results file, so many drivers end with any status. It aborts on 255
        // and on a signal, which a shell reports as 128 plus its number.
        (Ending::Exited(..=128 | 193..=254), Protocol::Dakota(_)) => {
            file.as_ref().is_some_and(|file| folder.join(file).exists())
        }
        _ => false,
    };
    let mut sources = Sources::new(setting, (folder, id), stdout, is_stopped);
    let counted = match protocol {
        Protocol::Nomad(options) if options.has_count() => {
            sources.get(file.as_deref()).ok().map(|kept| (options, kept.start.clone()))
        }
        _ => None,
    };
    let mut reply: Reply = match finished.ending {
        _ if has_ended_well => {
            let mut reader = Reader::new(sources);
            let (outcome, outputs) = reader.read(x);
            Reply { outcome, outputs, evidence: reader.evidence }
        }
        end @ Ending::TimedOut(_) => Outcome::failed(Cause::Timeout, end.to_string()).into(),
        end => Outcome::failed(Cause::Crash, end.to_string()).into(),
    };
    if let Outcome::Failed(failure) = &mut reply.outcome {
        counted.iter().for_each(|(options, text)| nomad::mark_uncounted(options, text, failure));
        let streams = [("error output", &finished.stderr), ("output", &finished.stdout)];
        let mut ends = streams.into_iter().map(|(name, tail)| (name, tail.last_lines()));
        if let Some((name, lines)) = ends.find(|(_, lines)| !lines.is_empty()) {
            failure.detail += &format!("; its {name} ends:\n{lines}");
        }
        if let Some(advice) = scripts::advice(problem, folder, finished) {
            failure.detail += &format!("\n{advice}");
        }
    }
    reply
}

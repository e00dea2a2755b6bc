//! `[nomad]`: what the words of a NOMAD driver's reply mean.

use anyhow::Result;

use super::document::Entry;
use crate::text::suggestion;

#[derive(Debug)]
pub struct Nomad {
    pub outputs: Vec<NomadOutput>,
    /// Whether the reply is on standard output, and not in a file.
    pub redirection: bool,
}

/// The words of NOMAD's `BB_OUTPUT_TYPE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NomadOutput {
    Objective,
    /// It must be at most zero in the result.
    Constraint,
    /// Beside a `Constraint` it is one too. Otherwise a point at which it is above zero has no value.
    Barrier,
    /// Zero if the evaluation does not count towards the budget.
    Count,
    Ignored,
}

impl Nomad {
    pub const INPUT_FILE: &str = "x.txt";
    pub(super) const REPLY_FILE: &str = "x.txt.output";
    /// The names of the constraints and of `CNT_EVAL` among the outputs.
    pub const CONSTRAINTS: &str = "constraints";
    pub const COUNT: &str = "cnt_eval";

    pub fn has_count(&self) -> bool {
        self.outputs.contains(&NomadOutput::Count)
    }

    /// Whether its constraints are limits, which a search may break on its way.
    pub fn has_limits(&self) -> bool {
        self.outputs.contains(&NomadOutput::Constraint)
    }

    pub(super) fn read(entry: Entry) -> Result<Self> {
        let table = entry.table(&["outputs", "redirection"])?;
        let place = table.get("outputs").unwrap_or(entry);
        let words = table.text("outputs")?.unwrap_or("OBJ").split_whitespace();
        let outputs: Vec<_> = words
            .map(NomadOutput::parse)
            .collect::<Result<_, _>>()
            .map_err(|why| place.mistake(why))?;
        if outputs.iter().filter(|&&output| output == NomadOutput::Objective).count() != 1 {
            return Err(place.mistake("`outputs` needs exactly one `OBJ`: zosah has one objective"));
        }
        Ok(Self { outputs, redirection: table.flag("redirection")?.unwrap_or(true) })
    }
}

impl NomadOutput {
    fn parse(word: &str) -> Result<Self, String> {
        // `-R` marks an output for NOMAD's search for discontinuities, and changes nothing in a
        // reply.
        let kind = word.to_uppercase();
        match kind.strip_suffix("-R").unwrap_or(&kind) {
            "OBJ" => Ok(Self::Objective),
            "EB" => Ok(Self::Barrier),
            "PB" | "CSTR" | "RPB" => Ok(Self::Constraint),
            "CNT_EVAL" => Ok(Self::Count),
            "NOTHING" | "EXTRA_O" | "-" | "BBO_UNDEFINED" => Ok(Self::Ignored),
            _ => Err(format!(
                "unknown output `{word}`: {}",
                suggestion(word, ["OBJ", "PB", "EB", "CNT_EVAL", "NOTHING"])
            )),
        }
    }
}

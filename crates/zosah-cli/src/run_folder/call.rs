//! The commands that work in a run folder, and the files that each has for itself.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Call {
    #[default]
    Run,
    Sweep,
    Sample,
    /// `sample --scatter`
    Draws,
}

impl Call {
    pub fn is_sample(self) -> bool {
        matches!(self, Self::Sample | Self::Draws)
    }

    /// The table of its points.
    pub fn table(self) -> &'static str {
        match self {
            Self::Run => "history.csv",
            Self::Sweep => "sweep.csv",
            Self::Sample => "sampled.csv",
            Self::Draws => "draws.csv",
        }
    }

    /// What a sample has shown.
    pub fn study(self) -> &'static str {
        if self == Self::Draws { "yield.json" } else { "effects.json" }
    }
}

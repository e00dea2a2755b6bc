//! The first record of a journal.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::defaults::is_default;

/// Says which objective a journal belongs to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Header {
    /// The number of variables.
    pub dimension: usize,
    /// The variables' names, or none of them.
    pub names: Vec<String>,
    /// A digest of each named thing that decides the objective's values.
    pub fingerprint: BTreeMap<String, String>,
    /// Whether its points have cases. Each run then has its own variables, as cases come and go.
    #[serde(default, skip_serializing_if = "is_default")]
    pub has_cases: bool,
}

impl Header {
    /// What differs from `other`, in words.
    pub(crate) fn differences(&self, other: &Self) -> Vec<String> {
        let parts: BTreeSet<_> = self.fingerprint.keys().chain(other.fingerprint.keys()).collect();
        let differs = |part: &&String| self.fingerprint.get(*part) != other.fingerprint.get(*part);
        let mut changed: Vec<_> = parts.into_iter().filter(differs).cloned().collect();
        if self.has_cases || other.has_cases {
            changed.extend((self.has_cases != other.has_cases).then(|| "the use of cases".into()));
        } else if self.dimension != other.dimension {
            let (was, is) = (self.dimension, other.dimension);
            changed.push(format!("the number of variables (from {was} to {is})"));
        } else if self.names.iter().zip(&other.names).any(|(was, is)| was != is) {
            changed.push("the names of the variables".into());
        }
        changed
    }
}

//! The problem as one process posed it. All of it may change on a resume.

use serde::{Deserialize, Serialize};
use zosah_core::{Case, Numbers};

use super::defaults::is_default;

/// How one process was set up.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Run {
    /// When it began, in seconds since 1970.
    pub started: f64,
    /// How many evaluations it could run at once.
    pub workers: usize,
    /// `adaptive`, `classic`, `sweep`, `sample` or `draws`.
    pub method: String,
    /// The seed of the method.
    pub seed: u64,
    /// Whether greater values were better.
    pub maximize: bool,
    /// The start that the user gave.
    pub start: Vec<f64>,
    /// The lower bounds, where there were any.
    pub lower: Vec<Option<f64>>,
    /// The upper bounds, where there were any.
    pub upper: Vec<Option<f64>>,
    /// The least id that was still free. The check on resuming uses ids, and is not journalled.
    #[serde(default, skip_serializing_if = "is_default")]
    pub next_id: u64,
    /// The indices of the variables that were integers.
    #[serde(default, skip_serializing_if = "is_default")]
    pub integers: Vec<usize>,
    /// The index and the allowed values of each variable that came from a catalogue.
    #[serde(default, skip_serializing_if = "is_default")]
    pub catalogues: Vec<(usize, Numbers)>,
    /// The most starts that it would try, if it tried several.
    #[serde(default, skip_serializing_if = "is_default")]
    pub starts: Option<u64>,
    /// Whether its searches went on without waiting for whole batches.
    #[serde(default, skip_serializing_if = "is_default")]
    pub eager: bool,
    /// Its cases, if it had any.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cases: Vec<Case>,
    /// With cases, the variables' names or none of them. They may differ from the header's.
    #[serde(default, skip_serializing_if = "is_default")]
    pub names: Vec<String>,
    /// The abilities without which a release must not resume the journal.
    #[serde(default, skip_serializing_if = "is_default")]
    pub needs: Vec<String>,
}

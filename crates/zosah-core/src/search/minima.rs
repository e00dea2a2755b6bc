//! What many starts have found.

use std::fmt;

use serde::{Deserialize, Serialize};

/// If the odds that a further start leads somewhere new are above this, the user is warned.
const DOUBTFUL: f64 = 0.1;

/// One of the distinct minima.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Minimum {
    /// The best point that was evaluated there.
    pub x: Vec<f64>,
    /// The value at `x`.
    pub f: f64,
    /// How far the worst limit is missed at `x`, or 0.
    pub violation: f64,
    /// How many starts ended there, or were ended because they had entered its basin.
    pub count: u64,
    /// Whether `x` passed the check of a minimum. If not, it is only where a descent came to rest,
    /// or where the run was stopped.
    #[serde(rename = "checked")]
    pub is_checked: bool,
}

impl Minimum {
    /// A point that one start has reached.
    pub fn new(x: Vec<f64>, f: f64, violation: f64, is_checked: bool) -> Self {
        Self { x, f, violation, count: 1, is_checked }
    }
}

/// The minima that several starts have led to.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Survey {
    /// The best first.
    pub minima: Vec<Minimum>,
    /// How many searches were begun.
    pub starts: u64,
    /// How many of them led where no other did, or had not come to rest.
    pub lone_starts: u64,
}

impl Survey {
    /// So many `starts` have found these `minima`.
    pub fn new(minima: Vec<Minimum>, starts: u64, lone_starts: u64) -> Self {
        Self { minima, starts, lone_starts }
    }

    /// Whether a better minimum may well have been missed: only one start reached the best, or the
    /// odds are above one in ten that a further start would find a new one.
    pub fn may_have_missed(&self) -> bool {
        self.minima.first().is_none_or(|best| best.count <= 1)
            || Self::unseen(self.starts, self.lone_starts) > DOUBTFUL
    }

    /// The odds that one more start leads somewhere new, after Good and Turing.
    pub(crate) fn unseen(starts: u64, lone_starts: u64) -> f64 {
        (lone_starts + 1) as f64 / (starts + 1) as f64
    }
}

/// `20 starts found 3 minima, and 9 reached the best`, and a warning if one is due.
impl fmt::Display for Survey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (starts, minima) = (self.starts, self.minima.len());
        let reached = self.minima.first().map_or(0, |best| best.count);
        write!(f, "{starts} {} found ", if starts == 1 { "start" } else { "starts" })?;
        match minima {
            _ if self.minima.first().is_some_and(|best| best.violation > 0.0) => {
                return write!(f, "no feasible point");
            }
            _ if self.minima.iter().all(|minimum| !minimum.is_checked) => {
                return write!(f, "no point that has passed the check of a minimum");
            }
            1 => write!(f, "1 minimum, and {reached} reached it")?,
            _ => write!(f, "{minima} minima, and {reached} reached the best")?,
        }
        match self.may_have_missed() {
            true => write!(f, "; a better minimum may well have been missed"),
            false => Ok(()),
        }
    }
}

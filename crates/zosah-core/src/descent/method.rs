//! What the driver asks of a descent.

use crate::{
    Reason, Solution,
    check::{Candidate, Checked, Modelled},
    search::Oracle,
    space::Iterate,
};

/// A descent is stuck after so many steps in a row that gain nothing.
pub const MAX_IDLE: usize = 15;
/// Where a gradient takes more rounds than this, a line search in a round of its own pays better.
pub const SPECULATION_ROUNDS: usize = 3;
/// The radius of a descent that begins anew, in the variables' sizes.
pub const RESTART_RADIUS: f64 = 0.3;

pub trait Descent {
    /// Goes down until it sees no more to gain, or until it has a reason to end the search.
    async fn descend(&mut self, oracle: &mut Oracle) -> Result<Candidate, Reason>;

    /// Gets ready to go on from what a check has found, which is no minimum.
    async fn resume(&mut self, oracle: &mut Oracle, checked: &mut Checked);

    /// Makes the oracle's best point one that is as good as the minimum `at`, which was `checked`.
    /// If it cannot, or if a better point lies elsewhere, it gives the point from which to go on.
    async fn arrive(
        &mut self,
        _: &mut Oracle,
        _at: &Iterate,
        _checked: &Checked,
    ) -> Option<Iterate> {
        None
    }

    /// Makes the most of a search that has no success, for this `reason`. Tells whether that has
    /// led to a point from which to try again.
    async fn give_up(&mut self, _: &mut Oracle, _reason: &Reason) -> bool {
        false
    }

    /// Adds what only it knows.
    fn amend(&self, _: &Oracle, _solution: &mut Solution) {}
}

/// How a descent has come to rest.
pub enum Ending {
    /// Its surrogate has shown what the point is.
    Shown(Box<Modelled>),
    /// Its model promises nothing that matters.
    Settled,
    /// The planes of its kinked outputs promise a `negligible` gain at most, and about so much may be `left`.
    Cornered { left: f64, negligible: f64 },
    /// It does, but its steps do not deliver.
    Stuck,
    /// The owner's own condition holds, or a variable has run away.
    Halted,
}

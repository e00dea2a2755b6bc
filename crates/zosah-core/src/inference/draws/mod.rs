//! Draws from the posterior, by randomised maximum likelihood.
//!
//! Each takes a draw ξ of the prior and noise e, and minimises ‖r + e‖² + ‖z − ξ‖². The fit's tangent
//! places it at no cost. A real run then shows how far r departs from the tangent there, and it moves again.

mod ensemble;
mod rounds;
mod tangent;

use std::sync::Arc;

use parking_lot::Mutex;

use self::ensemble::Ensemble;
use crate::{
    Goal, Point, Posterior, Score, Search, Settings, Solution, Uncertainty, Variable, space::Space,
};

/// The draws of one fit. Its copies share them, so one shows what the [`search`](Self::search) of another has done.
#[derive(Clone)]
pub struct Draws(Arc<Mutex<Ensemble>>);

impl Draws {
    /// So many around the result `x`, which has this `score`, from what is `known` there. `None` if
    /// that has no slopes, or a variable is held neither by the data nor by a prior or by bounds.
    pub fn new(
        variables: &[Variable],
        settings: &Settings,
        goal: &Goal,
        (x, score, known): (&Point, &Score, &Uncertainty),
        count: usize,
    ) -> Option<Self> {
        let mut goal = goal.clone();
        goal.catch_up();
        let space = Space::new(variables, &goal).ok()?;
        let terms = goal.split(score.row.as_ref()?).0;
        let dense = || tangent::of_dense_fit(&space, &goal.fitting, x, terms, known).map(Arc::new);
        let tangent = known.tangent.clone().or_else(dense)?;
        let ensemble = Ensemble::new(
            space,
            goal,
            tangent,
            terms,
            known.modes.is_none(),
            (count, settings.seed),
        );
        Some(Self(Arc::new(Mutex::new(ensemble))))
    }

    /// The search that checks and corrects them. It ends with the fit's `solution`, which is no success if they do not fit.
    pub fn search(&self, solution: &Solution, settings: &Settings) -> Search {
        let (ensemble, solution) = (Arc::clone(&self.0), solution.clone());
        let space = ensemble.lock().space.clone();
        Search::passing_rows(space, settings, async move |mut oracle| {
            let doubt = rounds::correct(&mut oracle, &ensemble).await;
            let reason = doubt.filter(|_| solution.reason.is_success());
            Solution { reason: reason.unwrap_or(solution.reason), ..solution }
        })
    }

    /// The draws as they stand.
    pub fn posterior(&self) -> Posterior {
        self.0.lock().posterior()
    }
}

//! Which method suits a problem.

use super::{discrete::walk_designs, multistart::from_many_starts};
use crate::{
    Goal, InvalidInput, Method, Point, Reason, Search, Settings, Solution, Variable,
    descent::{
        classic::ZoSah,
        least_squares::{LeastSquares, cases::Structure},
        quasi_newton::QuasiNewton,
        sqp::Sqp,
        subspace::{Subspace, suits_modes},
    },
    driver::{fit_by_case, minimize, solution_for},
    problem::validation,
    search::{Oracle, holds_residuals},
    space::{Cube, Space},
};

impl Search {
    /// The search that suits `goal`. It has asked for nothing yet.
    ///
    /// A fit's solution says how well each variable is known, unless only the sum was seen: by
    /// [`Method::Classic`], or past [`MAX_FIT_VARIABLES`](crate::MAX_FIT_VARIABLES) or
    /// [`MAX_JACOBIAN`](crate::MAX_JACOBIAN).
    ///
    /// # Errors
    ///
    /// If a variable, a setting or the goal is invalid. The error names it.
    pub fn new(
        variables: &[Variable],
        settings: &Settings,
        goal: &Goal,
    ) -> Result<Self, InvalidInput> {
        let space = checked_space(variables, settings, goal)?;
        Ok(Self::running(space, settings, goal, 1, async move |mut oracle: Oracle| {
            solve(&mut oracle).await
        }))
    }

    /// As [`Self::new`], from at most so many `starts`: that of the variables, and others inside
    /// their bounds. It ends at the best minimum, and its [`survey`](Self::survey) lists them all.
    ///
    /// A point that is `known` to be good is searched from at the end, unless a better one was found.
    ///
    /// # Errors
    ///
    /// As [`Self::new`], or if there are several starts and a variable lacks a bound.
    pub fn with_starts(
        variables: &[Variable],
        settings: &Settings,
        goal: &Goal,
        starts: u64,
        known: Option<Point>,
    ) -> Result<Self, InvalidInput> {
        let space = checked_space(variables, settings, goal)?;
        let cube = (starts > 1)
            .then(|| Cube::new(variables, "`starts` are drawn inside the bounds"))
            .transpose()?;
        let Some(cube) = cube.filter(|cube| cube.dimension() > 0) else {
            return Self::new(variables, settings, goal);
        };
        let variables = variables.to_vec();
        Ok(Self::running(space, settings, goal, starts, move |oracle| {
            from_many_starts(oracle, variables, cube, starts, known)
        }))
    }
}

fn checked_space(
    variables: &[Variable],
    settings: &Settings,
    goal: &Goal,
) -> Result<Space, InvalidInput> {
    goal.check()?;
    validation::check(variables, settings, goal)?;
    let space = Space::new(variables, goal)?;
    let start = space.start();
    let Some(name) = goal.broken_by(space.point(&start).base()) else { return Ok(space) };
    let allowed = space.retract(goal, &start, 1.0).ok_or_else(|| {
        InvalidInput(format!(
            "the start breaks the limit on `{name}`, and no point that meets it was found nearby"
        ))
    })?;
    let moved = |(variable, start): (&Variable, f64)| Variable { start, ..variable.clone() };
    Space::new(
        &Vec::from_iter(variables.iter().zip(space.point(&allowed).to_vec()).map(moved)),
        goal,
    )
}

async fn solve(oracle: &mut Oracle) -> Solution {
    if oracle.space.dimension() == 0 {
        let has_value = oracle.sample_at(&oracle.space.start()).await.is_some();
        return solution_for(
            oracle,
            if has_value { Reason::Pinned } else { Reason::FailedStart }.into(),
        );
    } else if oracle.space.has_discrete() {
        return walk_designs(oracle).await;
    } else if oracle.goal.is_design() {
        let descent = Sqp::open(oracle).await;
        return minimize(oracle, descent).await;
    } else if let Some(structure) = Structure::of(&oracle.space, &oracle.goal, &oracle.settings) {
        return fit_by_case(oracle, structure).await;
    } else if suits_modes(&oracle.space, &oracle.goal, &oracle.settings) {
        let descent = Subspace::open(oracle).await;
        return minimize(oracle, descent).await;
    } else if oracle.goal.is_fit() && holds_residuals(&oracle.space, &oracle.settings) {
        match LeastSquares::open(oracle).await {
            Err(Reason::TooLarge { .. }) => oracle.mailbox.lock().ignores_rows = true,
            descent => return minimize(oracle, descent).await,
        }
    }
    match oracle.settings.method.clone() {
        Method::Classic(options) => minimize(oracle, Ok(ZoSah::new(options))).await,
        Method::Adaptive(options) => {
            let descent = QuasiNewton::open(oracle, options).await;
            minimize(oracle, descent).await
        }
    }
}

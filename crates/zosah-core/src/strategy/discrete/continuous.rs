//! Searches over the continuous variables, with the discrete ones held.

use crate::{
    Point, PointKey, Solution, Vector,
    driver::scheduler::{Event, Job, ranks, run_round},
    problem::Rank,
    search::Oracle,
    space::Space,
};

/// The most of them that run at once.
const SIDE_BY_SIDE: usize = 64;

/// A design is the values of the discrete variables.
pub type Design = PointKey;

pub fn design_of(space: &Space, x: &Vector) -> Design {
    Point::new(space.discrete().map(|j| space.settle_one(j, x[j])).collect()).key()
}

/// The best that a design's continuous variables can do.
pub struct Solved {
    pub rank: Rank,
    pub sigma: f64,
    /// How its search ended, unless that only came to rest.
    pub solution: Option<Solution>,
}

/// Solves the design at each of `places`. It gives those that it has finished.
///
/// If they are `rivals`, each only has to come to rest, and all end once one has the best point.
pub async fn solve_designs(
    oracle: &mut Oracle,

    places: &[Vector],
    are_rivals: bool,
) -> Vec<(Design, Solved)> {
    let (before, mut solved) = (oracle.history.rank(), Vec::new());
    let width = oracle.settings.width;
    for group in places.chunks(width.min(SIDE_BY_SIDE)) {
        let spawn = |x: &Vector| {
            let variables = oracle.space.variables_at(x, |j| oracle.space.is_discrete(j));
            let job = Job::spawn(oracle, &variables, width / group.len())?;
            Some((design_of(&oracle.space, x), job, Rank::NONE))
        };
        let mut running: Vec<(Design, Job, Rank)> = group.iter().filter_map(spawn).collect();
        loop {
            running.retain_mut(|(design, job, rank)| {
                let ranks = ranks(&job.pending, oracle).into_iter();
                *rank = ranks.fold(*rank, |best, other| if other < best { other } else { best });
                let (steps, event) = (job.steps, job.advance(oracle));
                oracle.step += job.steps - steps;
                let solution = match event {
                    Event::Ended(solution) => Some(solution),
                    // A lower iterate may only be a little outside its limits.
                    Event::Settled
                        if are_rivals
                            && (job.f > before.score || *rank == Rank::new(job.f, 0.0)) =>
                    {
                        None
                    }
                    Event::Stepped | Event::Settled => return true,
                };
                solved.push((*design, Solved { rank: *rank, sigma: job.sigma, solution }));
                false
            });
            if are_rivals && oracle.history.rank() < before {
                return solved;
            } else if running.is_empty() {
                break;
            }
            oracle.publish_belief();
            run_round(oracle, running.iter_mut().map(|(_, job, _)| &mut job.pending).collect())
                .await;
        }
    }
    solved
}

//! What may be said of a design that none of its neighbours beats.

use super::{lone::Isolation, walk::Walk};
use crate::{
    Reason, Solution, Vector,
    check::{Conclusion, conflict_among, infeasible, jump_between, jump_of_a_limit},
    driver::solution_for,
    linalg::dense,
    noise::{COARSE, SIGNIFICANCE},
    problem::Rank,
    search::Sample,
};

/// A stride of one value along the variable whose neighbour comes closest, if noise might explain the gap.
pub fn closest_stride(walk: &Walk, neighbours: &[(Vector, Option<Sample>)]) -> Option<Vector> {
    let (space, centre) = (&walk.oracle.space, &walk.state.centre);
    let (_, x) = closest(walk, neighbours).filter(|&(gap, _)| gap <= 0.2 * centre.f.abs())?;
    let j = (x - &centre.x).iamax();
    let stride = space.gap(j, centre.x[j]) * space.roomier_side(j, centre.x[j]);
    Some(dense::unit_vector(x.len(), j) * stride)
}

/// The neighbour that is least above the best point, and by how much. One that ties exactly says
/// only that its variable has no effect.
fn closest<'a>(
    walk: &Walk,
    neighbours: &'a [(Vector, Option<Sample>)],
) -> Option<(f64, &'a Vector)> {
    let gap = |(x, sample): &'a (Vector, Option<Sample>)| {
        let solved = walk.solved.get(&walk.design(x)).map(|solved| solved.rank);
        let rank = solved.or(sample.as_ref().map(|sample| walk.oracle.rank_of(sample)))?;
        Some((rank.score - walk.oracle.lowest_value(), x))
            .filter(|&(gap, _)| rank.is_feasible() && gap != 0.0)
    };
    neighbours.iter().filter_map(gap).min_by(|a, b| a.0.total_cmp(&b.0))
}

pub async fn conclude_walk(
    mut walk: Walk<'_>,
    neighbours: &[(Vector, Option<Sample>)],
    isolation: Isolation,
) -> Solution {
    let (centre, design) = (walk.state.centre.iterate(), walk.design(&walk.state.centre.x));
    if !walk.oracle.has_feasible_point() {
        return solution_for(
            walk.oracle,
            infeasible(
                walk.oracle,
                conflict_among(walk.oracle, &Vec::from_iter(walk.state.archive.samples().cloned())),
            )
            .into(),
        );
    }
    let has_failed = |(x, sample): &&(Vector, Option<Sample>)| {
        sample.is_none()
            && walk.oracle.goal.allows(walk.oracle.space.point(x).base())
            && walk.solved.get(&walk.design(x)).is_none_or(|solved| solved.rank == Rank::NONE)
    };
    let success = Reason::Neighbours {
        neighbours: neighbours.len(),
        failed: neighbours.iter().filter(has_failed).count(),
        others: walk.rejected,
        is_mixed: walk.is_mixed,
    };
    let closest = closest(&walk, neighbours);
    let own = walk.solved.remove(&design).and_then(|solved| Some((solved.solution?, solved.sigma)));
    let (sigma, limit) =
        (own.as_ref().map_or(walk.state.sigma(), |own| own.1), COARSE * centre.f.abs());
    let oracle = walk.oracle;
    // A neighbour is ruled out only by more than the noise, unless that is too slight to matter.
    let matters = sigma > limit && SIGNIFICANCE * sigma > oracle.margin(centre.f);
    let doubt = closest.filter(|&(gap, _)| matters && gap <= SIGNIFICANCE * sigma).map(|(_, x)| {
        let way = oracle
            .space
            .map(|j| if oracle.space.is_discrete(j) { x[j] - centre.x[j] } else { 0.0 });
        Conclusion::along(Reason::Noise { sigma, limit }, &oracle.space, &centre.x, &way)
    });
    match own {
        Some((own, _)) if own.reason.is_success() => {
            let ended = solution_for(oracle, doubt.unwrap_or(success.into()));
            Solution { reason: ended.reason, parameter: ended.parameter, value: ended.value, ..own }
        }
        Some((own, _)) if own.violation == 0.0 && own.value.is_finite() => own,
        Some((own, _)) => {
            let (reason, way) =
                (Reason::Crawl { checks: 1, limit: 0.0 }, oracle.space.locate(&own.x) - &centre.x);
            solution_for(oracle, Conclusion::along(reason, &oracle.space, &centre.x, &way))
        }
        None => {
            let ties = |j: usize| {
                neighbours.iter().any(|(x, sample)| {
                    x[j] != centre.x[j] && sample.as_ref().is_some_and(|one| one.f == centre.f)
                })
            };
            let is_level = oracle.space.discrete().all(ties) && oracle.first() > centre.f;
            if is_level
                && let Some(jump) = jump_between(oracle, &centre, &oracle.space.start()).await
            {
                return solution_for(oracle, jump);
            }
            if let Some(jump) = jump_of_a_limit(oracle).await {
                return solution_for(oracle, jump);
            }
            // A lattice has no points close enough to tell noise from a rough f. The owner's repeat does.
            let lone = match isolation {
                Isolation::Lone(gap) => Some(Reason::Unrepeatable { gap }.into()),
                Isolation::Slight | Isolation::Outlier => None,
            };
            let Some(Conclusion { reason, parameter, .. }) = doubt.or(lone) else {
                return solution_for(oracle, success.into());
            };
            (oracle.noise.is_random, oracle.history.iterate) = (true, oracle.lowest());
            Solution {
                unless_repeatable: Some(Box::new(reason)),
                ..solution_for(oracle, Conclusion { parameter, ..success.into() })
            }
        }
    }
}

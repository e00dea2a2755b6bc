//! Whether the lowest values lie behind a jump of f. A script that masks a crash gives such values:
//! a line printed before the crash, or an old result file.

use super::{finding::Conclusion, inspection::Inspection, poll::POLL_RISE, precision::MOST_LEFT};
use crate::{
    Reason, Vector,
    differences::{FEW_DIRECTIONS, Ray},
    model::Model,
    problem::Program,
    search::{Answer, Oracle, RETRIES},
    space::{FAILED, FIRST_STRIDE, HIDDEN_GRAIN, Iterate, MISJUDGED, Space},
};

/// Over this many times the distance from its edge, a continuous rise at least doubles, even as a
/// square root.
const FURTHER: f64 = 16.0;

/// The jump between `low` and a `higher` point, or `None` if f rises continuously.
pub async fn jump_between(
    oracle: &mut Oracle,
    low: &Iterate,
    higher: &Vector,
) -> Option<Conclusion> {
    find_jump(oracle, low, higher, None).await
}

/// The jump of a limited output that is exactly zero around the best point, and was no count at the start.
/// A script that masks a crash may hand on zeros for only some of the outputs.
pub async fn jump_of_a_limit(oracle: &mut Oracle) -> Option<Conclusion> {
    let (best, first) = (oracle.best()?, &oracle.noise.outputs.as_ref()?.first);
    let rows = Vec::from_iter(oracle.history.best_rows().take(RETRIES));
    let is_level = |&i: &usize| first[i].fract() != 0.0 && rows.iter().all(|row| row[i] == 0.0);
    let program = Program::new(&oracle.goal, &best.outputs);
    let mut level = Vec::from_iter(program.limits().map(|(_, row)| row.output).filter(is_level));
    level.first()?;
    let start = oracle.space.start();
    let beside = oracle.sample_at(&best.x.lerp(&start, FIRST_STRIDE)).await?;
    level.retain(|&i| beside.outputs[i] == 0.0);
    let i = *level.first()?;
    let jump = find_jump(oracle, &best.iterate(), &start, Some(i)).await?;
    Some(Conclusion {
        output: oracle.goal.identify(&best.outputs, i).map(|(_, label)| label),
        ..jump
    })
}

/// How far f is above that at `low` at each of the `places`, or else how far an `output` is from zero.
async fn rises(
    oracle: &mut Oracle,
    low: &Iterate,
    output: Option<usize>,
    places: &[Vector],
) -> Vec<f64> {
    let rise = |answer: Answer| match (answer.value(), output.zip(answer.outputs)) {
        (Some(_), Some((i, row))) => row[i].abs(),
        (f, _) => f.map_or(FAILED, |f| f - low.f),
    };
    let queries = places.iter().map(|x| oracle.space.point(x).into()).collect();
    oracle.ask(queries).await.into_iter().map(rise).collect()
}

/// By bisection, in f or else in an `output` that is zero at `low`.
async fn find_jump(
    oracle: &mut Oracle,
    low: &Iterate,
    higher: &Vector,
    output: Option<usize>,
) -> Option<Conclusion> {
    let (x, significant) = (&low.x, output.map_or(oracle.noise.significant_change(low.f), |_| 0.0));
    let way = higher - x;
    let at = |t: &f64| x + *t * &way;
    if rises(oracle, low, output, std::slice::from_ref(higher)).await[0] <= POLL_RISE * significant
    {
        return None;
    }
    // Any finer, and inputs that the objective rounds would look like jumps.
    let resolution = HIDDEN_GRAIN / oracle.space.share(x, &way);
    let (mut level, mut gap) = (0.0, 1.0);
    while gap > resolution {
        let sections = oracle.width.0.min(15);
        gap /= sections as f64 + 1.0;
        let inner: Vec<f64> = (1..=sections).map(|k| level + k as f64 * gap).collect();
        let found = rises(oracle, low, output, &inner.iter().map(at).collect::<Vec<_>>()).await;
        level += gap * found.iter().take_while(|&&rise| rise <= significant).count() as f64;
    }
    // On a lattice, a rise that is no jump doubles from the first value beyond the edge to the second.
    let moved = oracle.space.discrete().filter(|&i| way[i] != 0.0);
    let cell = moved.map(|i| oracle.space.gap(i, at(&level)[i]) / way[i].abs()).fold(0.0, f64::max);
    let near = 2.0 * gap.max(resolution);
    let found = rises(
        oracle,
        low,
        output,
        &[near, (FURTHER * near).max(near + cell)].map(|t| at(&(level + t))),
    )
    .await;
    let (height, far, limit) = (found[0], found[1], POLL_RISE * significant);
    (height > limit && far + significant < 1.95 * height)
        .then(|| Conclusion::along(Reason::Jump { height, limit }, &oracle.space, x, &way))
}

/// A point inward of a bound, if f is level right beside the bound, or has risen there and rises
/// hardly more at twice the offset.
pub fn step_beside_bound(
    space: &Space,
    inspection: &Inspection,
    significant: f64,
) -> Option<Vector> {
    let model = &inspection.model;
    let (i, h) = inspection.measured().find_map(|(ray, second)| {
        let rise = ray.h * ray.direction.unit.dot(&model.gradient) + second / 2.0;
        let is_step = rise > FURTHER * significant && second < -0.8 * rise;
        Some((ray.direction.own_variable?, ray.h)).filter(|_| is_step || rise.abs() <= significant)
    })?;
    let mut inward = model.iterate.x.clone();
    inward[i] += FIRST_STRIDE * space.sizes(&inward)[i].copysign(h);
    Some(inward)
}

/// A point below `floor` within a probe beside a bound, if that has changed f by much of itself.
pub async fn dip_beside_bound(
    oracle: &mut Oracle,
    inspection: &Inspection,
    floor: f64,
) -> Option<Iterate> {
    let Model { iterate: Iterate { x, f }, gradient, .. } = &inspection.model;
    let is_steep = |ray: &&Ray| {
        !ray.is_shared() && *f != 0.0 && ray.probe().dot(gradient) > MOST_LEFT * f.abs()
    };
    let probes = inspection
        .rays
        .iter()
        .map(|(ray, _)| ray)
        .filter(is_steep)
        .map(|ray| ray.probe().to_vector(x.len()));
    let places = Vec::from_iter(
        probes
            .take(FEW_DIRECTIONS)
            .flat_map(|probe| [1, 2, 3, 4].map(|k| x + &probe / MISJUDGED.powi(k))),
    );
    let values = oracle.values_at(&places).await;
    let (x, f) = places.into_iter().zip(values).min_by(|a, b| a.1.total_cmp(&b.1))?;
    (f < floor - oracle.noise.significant_change(floor)).then_some(Iterate { x, f })
}

//! Follows the floor of a valley that bends. Straight probes climb its walls, so where f has few
//! digits they take a slight fall along it for a bowl.

use super::inspection::Inspection;
use crate::{
    Vector,
    noise::{AIM, SIGNIFICANCE},
    search::{Oracle, RETRIES, values_of},
    space::{Iterate, MISJUDGED, NEARBY},
};

/// The first stride along the floor is at most this share of the sizes, and the last under four times that.
const STRIDE: f64 = 0.1;

/// Whether the walls of a valley could give much of the least curvature of a bowl with this `condition`.
/// If it bends within the sizes, a straight `probe` of the share h leaves its floor by h², which adds h² of
/// the walls' curvature.
pub fn may_be_walled(condition: f64, probe: f64) -> bool {
    condition * probe * probe > NEARBY
}

/// A point clearly below the `end`, along the flattest direction of `inspection`, if there is one. Directions
/// that have no effect above the noise may hide a valley behind them, so the first that has is followed too.
pub async fn follow_floor(
    oracle: &mut Oracle,
    inspection: &Inspection,
    end: &Iterate,
) -> Option<Iterate> {
    let (axes, resolved) = (inspection.axes(&oracle.space), inspection.resolution(&oracle.noise));
    let level = inspection.flat(resolved).count().min(axes.len());
    match follow(oracle, axes, end).await {
        None if level > 0 => follow(oracle, &axes[level..], end).await,
        found => found,
    }
}

/// Along the first of the `axes`, between the walls of the others.
///
/// Each stride sets out from the end of the last, and is three times as long. The first only just shows a
/// bowl, since the floor of a narrow valley cannot be found again much further off.
async fn follow(
    oracle: &mut Oracle,
    axes: &[(Vector, f64)],
    &Iterate { ref x, f: floor }: &Iterate,
) -> Option<Iterate> {
    let (flattest, across) = axes.split_first()?;
    let (significant, rise) =
        (oracle.noise.significant_change(floor), AIM * oracle.noise.level(floor));
    let wall = |(axis, second): &(Vector, f64)| axis * (rise / second).sqrt().min(STRIDE);
    let walls: Vec<Vector> = across.iter().map(wall).collect();
    let first = oracle.space.share(x, &wall(flattest));
    for side in [1.0, -1.0].into_iter().filter(|_| !walls.is_empty() && first > 0.0) {
        let (mut from, mut way) = (x.clone(), &flattest.0 * side);
        for stride in (0..).map(|k| first * 3f64.powi(k)).take_while(|&s| s < 4.0 * STRIDE) {
            way *= stride / oracle.space.share(&from, &way);
            let ahead = &from + &way * oracle.space.reach(&from, &way).min(1.0);
            match descend_walls(oracle, ahead, &walls, floor + significant).await {
                Some(lower) if lower.f < floor - significant => return Some(lower),
                Some(level) if level.x != from => (way, from) = (&level.x - from, level.x),
                _ => break,
            }
        }
    }
    None
}

/// Newton steps from `x` along each of the conjugate `walls`, until f is below `goal` or clearly stays above it.
async fn descend_walls(
    oracle: &mut Oracle,
    mut x: Vector,
    walls: &[Vector],
    goal: f64,
) -> Option<Iterate> {
    let mut walls = walls.to_vec();
    for _ in 0..=RETRIES {
        x = oracle.space.settle(&x);
        let probes = walls.iter().flat_map(|wall| [&x + wall, &x - wall]);
        let points = [x.clone()].into_iter().chain(probes).map(|x| oracle.space.point(&x).into());
        let values = values_of(&oracle.merits(points.collect()).await);
        let (here, mut gain) = (Iterate { x: x.clone(), f: values[0] }, 0.0);
        for (wall, pair) in walls.iter_mut().zip(values[1..].chunks(2)) {
            let (slope, second) = ((pair[0] - pair[1]) / 2.0, pair[0] + pair[1] - 2.0 * here.f);
            if second.is_finite() && second > SIGNIFICANCE * oracle.noise.level(here.f) {
                x.axpy(-slope / second, wall, 1.0);
                gain += slope * slope / second / 2.0;
            } else if slope.is_finite()
                && (slope.abs() > oracle.noise.significant_change(here.f)
                    || MISJUDGED * oracle.space.share(&x, wall) < STRIDE)
            {
                // The probes are too short to show the wall.
                *wall *= MISJUDGED;
                gain = f64::INFINITY;
            }
        }
        if here.f <= goal && gain <= oracle.noise.significant_change(goal)
            || here.f < goal - 2.0 * oracle.noise.significant_change(goal)
        {
            return Some(here);
        } else if here.f - 2.0 * gain > goal {
            break;
        }
    }
    None
}

//! Whether f is a parabola along each ray, judged by probing again at four times the spacing.

use super::{Doubt, curvature::RESOLVED};
use crate::{
    run::{Run, Site},
    shift::Centre,
    survey::{Inspection, Ray},
};

pub const WIDE: f64 = 4.0;
/// A parabola's second difference grows 16 times from h to 4h, and one across a kink 4 times.
const LEAST_GROWTH: f64 = 8.0;
/// One that grows this much is held up by the walls of a curved valley, not by its floor.
const QUARTIC_GROWTH: f64 = 40.0;
/// A kink beside the centre may grow at any rate, but it tilts the slope by 6% or more of the
/// second difference.
const MOST_TILT: f64 = 0.05;

/// If the values are not precise, a valley's floor may fall unseen, which is a doubt too.
pub async fn check(run: &mut Run, inspection: &Inspection) -> Option<Doubt> {
    let Site { x, f } = &inspection.model.site;
    let centre = Centre::new(&run.space, x.clone());
    let (sigma, nothing) = (run.noise.level(*f), run.noise.nothing(*f));
    let rays: Vec<(&Ray, f64)> = inspection.measured().filter(|(ray, _)| ray.is_shared()).collect();
    let offsets: Vec<_> = rays
        .iter()
        .flat_map(|(ray, _)| [WIDE, -WIDE].map(|times| (&ray.direction.unit, times * ray.reach)))
        .collect();
    let values = run.values_around(&centre, &offsets).await;

    rays.iter().zip(values.chunks(2)).find_map(|(&(ray, second), pair)| {
        let wide_second =
            Some((pair[0] - f) + (pair[1] - f)).filter(|second| second.is_finite())?;
        let growth = (second >= RESOLVED * sigma).then(|| wide_second / (second - nothing));
        let slope = ray.reach * ray.direction.unit.dot(&inspection.model.gradient);
        let tilt = ((pair[0] - pair[1]) / (2.0 * WIDE) - slope).abs() - nothing;
        match growth {
            Some(growth) if growth < LEAST_GROWTH => {
                Some(Doubt::Kink("a second difference grows", growth, LEAST_GROWTH))
            }
            Some(growth) if growth > QUARTIC_GROWTH && !run.is_precise(*f) => Some(Doubt::Blur),
            _ if tilt > MOST_TILT * wide_second.abs() => {
                Some(Doubt::Kink("a slope tilts", tilt / wide_second.abs(), MOST_TILT))
            }
            _ => None,
        }
    })
}

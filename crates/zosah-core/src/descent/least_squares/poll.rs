//! Strides along doubtful directions until f rises. It finds what lies beyond a saddle or a plateau.

use super::{fit::Fit, thresholds::Stakes};
use crate::{Vector, search::sampler::Sample, tuning};

/// A logarithm changes by at most this much.
const LONGEST_LOGARITHM: f64 = 40.0;

/// One way along a direction.
struct Arm {
    offset: Vector,
    stride: f64,
    /// The stride at which a bound is met, and that at which a level f counts as level for good.
    limit: f64,
    last: f64,
    /// The longest stride at which f had not risen, with its value, and the shortest at which it had.
    level: (f64, f64),
    risen: f64,
    /// Whether the residuals were as good as unchanged at the level stride.
    is_still: bool,
    bisections: usize,
    is_done: bool,
}

/// Polls each of `one_way` ahead, and each of `both_ways` in both senses. What it finds lower is
/// left in the sampler. Returns the main variable of a direction in which f stays level without end,
/// though it rises the other way.
pub async fn poll(
    fit: &mut Fit<'_>,
    centre: &Sample,
    both_ways: &[Vector],
    one_way: &[Vector],
    stakes: Stakes,
) -> Option<usize> {
    let sizes = fit.sizes.unbent(fit.sampler.space(), &centre.x);
    let offsets = both_ways
        .iter()
        .flat_map(|offset| [offset.clone(), -offset])
        .chain(one_way.iter().cloned());
    let mut arms: Vec<Arm> = offsets.map(|offset| Arm::new(fit, centre, &sizes, offset)).collect();
    while arms.iter().any(|arm| !arm.is_done) {
        let mut active: Vec<&mut Arm> = arms.iter_mut().filter(|arm| !arm.is_done).collect();
        let places: Vec<Vector> =
            active.iter().map(|arm| &centre.x + &arm.offset * arm.stride).collect();
        for (arm, sample) in active.iter_mut().zip(fit.sampler.at(&places).await) {
            arm.go_on(centre, sample.as_ref(), stakes);
        }
        let lowest = fit.sampler.best.f;
        if lowest < centre.f - stakes.slight() {
            arms.retain(|arm| arm.level.1 <= lowest);
        }
    }
    let pairs = arms.chunks_exact(2).take(both_ways.len());
    let mut lopsided = pairs.filter(|both| {
        both.iter().any(|arm| arm.level.0 >= arm.last)
            && both.iter().any(|arm| arm.risen < 1e-2 * arm.last)
    });
    lopsided.next().map(|both| both[0].offset.component_div(&sizes).iamax())
}

impl Arm {
    fn new(fit: &Fit, centre: &Sample, sizes: &Vector, mut offset: Vector) -> Self {
        let space = fit.sampler.space();
        let share = offset.component_div(sizes).amax();
        // Such parts are round-off, and one beside a bound would stop the whole arm.
        offset.zip_apply(sizes, |part, size| *part *= f64::from(part.abs() > 1e-9 * share * size));
        let farthest = space.map(|i| match space.axis(i).logarithmic {
            true => LONGEST_LOGARITHM,
            // A tiny size may be a zero in disguise.
            false => (tuning::FIT_LAST_STRIDE * sizes[i]).max(1.0),
        });
        let last = offset.component_div(&farthest).amax().recip();
        let limit = space.reach(&centre.x, &offset) * (1.0 + 1e-12);
        let (stride, level) = (limit.min(1.0), (0.0, centre.f));
        let is_done = !(stride > 0.0 && share.is_normal());
        Self {
            offset,
            stride,
            limit,
            last,
            level,
            risen: f64::INFINITY,
            is_still: false,
            bisections: 0,
            is_done,
        }
    }

    fn go_on(&mut self, centre: &Sample, sample: Option<&Sample>, stakes: Stakes) {
        let mut is_falling = false;
        match sample.filter(|sample| sample.f <= self.level.1.min(centre.f) + stakes.negligible()) {
            Some(sample) => {
                is_falling = sample.f < self.level.1 - stakes.significant();
                self.level = (self.stride, sample.f);
                self.is_still = sample.change_from(centre).norm_squared() <= stakes.negligible();
            }
            // A first point that fails may have failed by chance.
            None if sample.is_none() && self.stride == 1.0 => return self.stride = 0.7,
            None => self.risen = self.stride,
        }
        if self.risen.is_finite() {
            // A dip may lie at the edge of a plateau.
            self.bisections += 1;
            self.is_done = !self.is_still || self.bisections > tuning::FIT_POLL_BISECTIONS;
            self.stride = f64::midpoint(self.level.0, self.risen);
        } else {
            self.is_done = self.stride >= self.limit
                || self.stride >= self.last && !is_falling
                || self.stride > 1e30;
            self.stride = (tuning::FIT_POLL_GROWTH * self.stride).min(self.limit);
        }
    }
}

//! Limits on the variables alone. No point beyond one is simulated.
//!
//! A method need not know that. The outputs at a point beyond are continued from two points within:
//! the nearest, and the mirror image in that. So they stay smooth across the limit, which then holds
//! the search as any other does.

use super::{exchange::Answer, oracle::Oracle};
use crate::{Goal, Point, Query, Reply, Vector, problem::Program, space::Space};

/// The most steps back to the limits. Each aims twice as far inside as the last, from round-off on.
const STEPS: i32 = 60;
/// The spacing of a formula's differences, as a share of the sizes.
const SPACING: f64 = 1e-7;

/// A point near `x` that the `goal` allows, as it does the one so many `times` as far from `x`.
/// Discrete variables stay as they are.
pub fn retract(space: &Space, goal: &Goal, x: &Vector, times: f64) -> Option<Vector> {
    let (mut way, sizes) = (x * 0.0, space.reaches(x));
    for step in 0..STEPS {
        let broken = [1.0, times].into_iter().find_map(|times| {
            let place = space.settle(&(x + &way * times));
            let point = space.point(&place);
            Some((
                goal.known_limits().iter().find(|limit| !limit.holds_at(point.base()))?,
                place,
                times,
            ))
        });
        let Some((limit, place, far)) = broken else { return Some(space.settle(&(x + way))) };
        let point = space.point(&place);
        let value = (limit.value)(point.base());
        let miss = value - value.clamp(limit.lower, limit.upper);
        let (mut beside, spacings) = (point.to_vec(), (&sizes * SPACING).sup(&space.grain(&place)));
        let slopes = space.map(|i| {
            let (index, to) = (
                space.axis(i).index,
                space.settle_one(i, place[i] + spacings[i] * space.roomier_side(i, place[i])),
            );
            beside[index] = space.outward(i, to);
            let slope = ((limit.value)(&beside) - value) / (to - place[i]) * sizes[i];
            beside[index] = point.base()[index];
            let is_free = !space.is_discrete(i)
                && slope.is_finite()
                && !space.is_held(i, x[i] + way[i] * times, miss * slope);
            if is_free { slope } else { 0.0 }
        });
        let distance = miss / slopes.norm();
        distance.is_finite().then_some(())?;
        let inset = (f64::EPSILON * 2f64.powi(step)).min(1.0).copysign(miss);
        way -= slopes.normalize().component_mul(&sizes) * ((distance + inset) / far);
        way = (x + way * times)
            .sup(&space.lower)
            .inf(&space.upper)
            .zip_map(x, |end, x| (end - x) / times);
    }
    None
}

impl Oracle {
    /// Moves each of the `places` that is beyond a limit on the variables: the first so many `trials`
    /// onto it, and the others to their mirror images, which tell the slopes across it.
    pub fn keep_within(&self, places: &mut [Vector], trials: usize) {
        for (k, x) in places.iter_mut().enumerate().filter(|_| self.goal.limits_parameters()) {
            let times = if k < trials { 1.0 } else { 2.0 };
            if let Some(near) = retract(&self.space, &self.goal, x, times).filter(|near| near != x)
            {
                *x = if k < trials { near } else { near * 2.0 - &*x };
            }
        }
    }

    /// Sends the `queries`, each of those beyond a limit on the variables as two points within.
    pub(super) async fn send_within(&mut self, queries: Vec<Query>) -> Vec<Answer> {
        let (mut sent, mut beyond) = (Vec::new(), Vec::new());
        for query in queries {
            let is_allowed = self.goal.allows(&query.point.to_vec());
            let x = self.space.locate(&query.point);
            match (!is_allowed).then(|| retract(&self.space, &self.goal, &x, 2.0)).flatten() {
                Some(near) => {
                    let pair = [self.space.point(&near), self.space.point(&(near * 2.0 - x))];
                    sent.extend(pair.map(|point| Query { point, ..query.clone() }));
                    beyond.push(Some(query.point));
                }
                // The owner of a search answers a point that is not allowed as a failure.
                None => {
                    sent.push(query);
                    beyond.push(None);
                }
            }
        }
        let mut answers = self.send_as_they_are(sent).await.into_iter();
        let answer = |beyond: Option<Point>| match beyond {
            Some(point) => Some(self.continued(point, answers.next()?, answers.next()?)),
            None => answers.next(),
        };
        beyond.into_iter().filter_map(answer).collect()
    }

    /// The answer at `point`, from those at the `near` one and at its `mirror` image.
    fn continued(&self, point: Point, near: Answer, mirror: Answer) -> Answer {
        let pair = near
            .value()
            .and(near.outputs.as_ref())
            .zip(mirror.value().and(mirror.outputs.as_ref()));
        let Some((at_near, at_mirror)) = pair else {
            let is_late = near.reply == Reply::Late || mirror.reply == Reply::Late;
            return Answer {
                point,
                reply: if is_late { Reply::Late } else { Reply::Failed },
                outputs: None,
            };
        };
        let mut row: Vec<f64> =
            at_near.iter().zip(at_mirror.iter()).map(|(a, b)| a + (a - b)).collect();
        let x = point.to_vec();
        for (limit, place) in self.goal.limits().iter().zip(self.goal.layout(&row).limited) {
            let known = self.goal.known_limits().iter().find(|known| known.name == limit.output);
            known.inspect(|known| row[place.start] = (known.value)(&x));
        }
        row[0] = Program::new(&self.goal, &row).f(&Vector::from_column_slice(&row));
        match row.iter().all(|number| number.is_finite()) {
            true => Answer { point, reply: Reply::Value(row[0]), outputs: Some(row.into()) },
            false => Answer { point, reply: Reply::Failed, outputs: None },
        }
    }
}

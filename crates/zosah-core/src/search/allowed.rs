//! Limits on the variables alone. No point beyond one is simulated.
//!
//! A method need not know that. The outputs at a point beyond are continued from two points within:
//! the nearest, and the mirror image in that. So they stay smooth across the limit, which then holds
//! the search as any other does.

use super::{exchange::Answer, oracle::Oracle};
use crate::{Point, Query, Reply, Vector, problem::Program};

impl Oracle {
    /// Moves each of the `places` that is beyond a limit on the variables: the first so many `trials`
    /// onto it, and the others to their mirror images, which tell the slopes across it.
    pub fn keep_within(&self, places: &mut [Vector], trials: usize) {
        for (k, x) in places.iter_mut().enumerate().filter(|_| self.goal.limits_parameters()) {
            let times = if k < trials { 1.0 } else { 2.0 };
            if let Some(near) = self.space.retract(&self.goal, x, times).filter(|near| near != x) {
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
            match (!is_allowed).then(|| self.space.retract(&self.goal, &x, 2.0)).flatten() {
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

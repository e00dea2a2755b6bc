//! The oracle inside a [chart](super::chart): its space, its values and its best point are the chart's.

use std::collections::HashMap;

use super::{
    chart::{Chart, Reading},
    exchange::Answer,
    history::{Entry, History},
    oracle::Oracle,
    query::values_of,
    sample::Sample,
};
use crate::{
    Point, PointKey, Query, Reply, Vector,
    noise::Noise,
    problem::Rank,
    search::RETRIES,
    space::{Centre, Iterate, Offset, Space},
};

/// A lean grows as the square of a step, up to this share of the sizes.
const FURTHEST_LEAN: f64 = 0.1;

pub struct View {
    chart: Chart,
    /// The problem's own, until the oracle leaves.
    space: Space,
    noise: Noise,
    history: History,
    /// The chart's origin as its points locate it, and what was read there.
    origin: Vector,
    at_origin: Reading,
    visits: HashMap<PointKey, Lift>,
    /// Whether a point would have been the lowest, but for a limit that the chart ignores.
    is_blocked: bool,
    /// Whether much of the latest batch has failed.
    has_failed: bool,
}

/// A point of the chart, in the problem's own space.
struct Lift {
    evaluated: Point,
    corrected: Vector,
    /// The smooth value with its penalty, and how far the correction may have misled that.
    merit: f64,
    error: f64,
    corrections: usize,
}

impl View {
    /// Drops the points behind these `outliers` of the chart from the problem's own history, and gives them.
    pub(super) fn reject(&mut self, outliers: &[Entry]) -> Vec<Entry> {
        let lifts = outliers.iter().filter_map(|outlier| self.visits.get(&outlier.point.key()));
        let points: Vec<&Point> = lifts.map(|lift| &lift.evaluated).collect();
        self.history.reject(|entry| points.contains(&&entry.point))
    }
}

impl Oracle {
    /// Shows `chart` to all that follows, and gives the iterate at its origin.
    pub fn enter(&mut self, chart: Chart) -> Iterate {
        let (space, x) = (self.space.subspace(&chart.kept, &chart.slacks), chart.origin());
        let at_origin = chart.read(&self.space, &(&x * 0.0), &chart.centre);
        let (point, f) = (space.point(&x), at_origin.f);
        let mut history = self.history.shifted(chart.shift);
        let (evaluated, corrected) = (self.space.point(&chart.centre.x), at_origin.x.clone());
        let lift = Lift { evaluated, corrected, merit: f, error: 0.0, corrections: RETRIES };
        let rank = Rank::new(f, 0.0);
        history.offer(rank, || Entry { point: point.clone(), rank, outputs: None, place: None });
        self.view = Some(Box::new(View {
            noise: self.noise.in_chart(chart.noise, chart.reach.is_infinite()),
            origin: space.locate(&point),
            visits: HashMap::from([(point.key(), lift)]),
            is_blocked: false,
            has_failed: false,
            chart,
            space,
            history,
            at_origin,
        }));
        self.swap_spaces();
        self.forget_riders();
        Iterate { x, f }
    }

    /// Goes back to the problem's own space, with the scales that were mended in the chart. It gives
    /// the chart, and where its `iterate` lies.
    pub fn leave(&mut self, iterate: Option<Iterate>) -> Option<(Chart, Option<Iterate>)> {
        self.swap_spaces();
        let View { chart, space, origin, visits, .. } = *self.view.take()?;
        self.space.take_scales(&space, &chart.kept);
        self.forget_riders();
        self.hidden = None;
        let lift = |Iterate { x, f }: Iterate| {
            let along = || chart.along_tangent(&(&x - origin), 0.0);
            let x = visits
                .get(&space.point(&x).key())
                .map_or_else(along, |lift| lift.corrected.clone());
            Iterate { x: self.space.settle(&x), f: f - chart.shift }
        };
        let lifted = iterate.map(lift);
        Some((chart, lifted))
    }

    /// Whether a clearly lower point lies further from the origin than this `share` of the sizes,
    /// in a chart that rests on the derivatives there.
    pub fn has_moved_in_chart(&self, share: f64) -> bool {
        self.view.as_ref().zip(self.lowest()).is_some_and(|(view, Iterate { x, f })| {
            view.chart.reach.is_finite()
                && view.at_origin.f - f > self.noise.significant_change(f)
                && self.space.share(&x, &(&x - &view.origin)) > share
        })
    }

    pub fn chart(&self) -> Option<&Chart> {
        self.view.as_ref().map(|view| &view.chart)
    }

    /// The problem's own space, and about where in it the point `x` lies.
    pub fn outer_place<'a>(&'a self, x: &'a Vector) -> (&'a Space, &'a Vector) {
        self.view.as_ref().map_or((&self.space, x), |view| (&view.space, &view.chart.centre.x))
    }

    /// What the chart adds to f.
    pub fn shift(&self) -> f64 {
        self.chart().map_or(0.0, |chart| chart.shift)
    }

    /// Whether the search has met a limit that its chart ignores, or has gained more than that allows for.
    pub fn has_outrun_chart(&self) -> bool {
        self.is_past_chart(self.lowest_value())
    }

    /// The same, for a point at which the chart reads `f`. Far from its origin, a reading may be false.
    pub fn is_past_chart(&self, f: f64) -> bool {
        self.view
            .as_ref()
            .is_some_and(|view| view.is_blocked || view.at_origin.f - f > view.chart.reach)
    }

    /// The replies for points that are candidates, and not probes of a derivative. In a chart, the
    /// limits that it ignores count too, and a point whose correction matters is really corrected.
    pub async fn merits(&mut self, queries: Vec<Query>) -> Vec<Reply> {
        let points: Vec<Point> = queries.iter().map(|query| query.point.clone()).collect();
        let replies = self.replies(queries).await;
        while let Some(view) = &self.view {
            let (f, significant) =
                (view.at_origin.f, self.noise.significant_change(view.at_origin.f));
            let in_doubt = |point: &Point| {
                let lift = view.visits.get(&point.key())?;
                let is_unsure = lift.error > significant.max(0.1 * (lift.merit - f).abs());
                (is_unsure && lift.corrections < RETRIES)
                    .then(|| (Query::from(point.clone()), lift.corrected.clone()))
            };
            let (queries, places): (Vec<Query>, Vec<Vector>) =
                points.iter().filter_map(in_doubt).unzip();
            if queries.is_empty() {
                let merit = |(point, reply): (&Point, Reply)| match (
                    reply,
                    view.visits.get(&point.key()),
                ) {
                    (Reply::Value(_), Some(lift)) if lift.corrections == RETRIES => {
                        Reply::Value(lift.merit + lift.error)
                    }
                    (Reply::Value(_), Some(lift)) => Reply::Value(lift.merit),
                    _ => reply,
                };
                return points.iter().zip(replies).map(merit).collect();
            }
            self.visit(queries, places, true).await;
        }
        replies
    }

    /// The same as numbers, at a multiple of each offset from `centre`.
    pub async fn merits_around(&mut self, centre: &Centre, offsets: &[(&Offset, f64)]) -> Vec<f64> {
        let points = offsets.iter().map(|&offset| centre.probe(&self.space, &[offset]).into());
        values_of(&self.merits(points.collect()).await)
    }

    pub(super) async fn send_through_chart(&mut self, queries: Vec<Query>) -> Vec<Answer> {
        let Some(view) = &self.view else { return Vec::new() };
        let sizes = self.space.sizes(&view.origin);
        let place = |query: &Query| {
            let step = self.space.locate(&query.point) - &view.origin;
            let share = step.component_div(&sizes).norm().min(FURTHEST_LEAN);
            let lean = if self.leans { 3.0 * share.powi(2) } else { 0.0 };
            (view.chart.along_tangent(&step, lean), share < FURTHEST_LEAN)
        };
        let (places, are_near): (Vec<Vector>, Vec<bool>) = queries.iter().map(place).unzip();
        let answers = self.visit(queries, places, false).await;
        // The errors of a lean pass for curvature, so failures far off or by chance must not bring one on.
        let near = answers.iter().zip(are_near).filter(|(_, is_near)| *is_near);
        let failed = near.filter(|(answer, _)| answer.reply == Reply::Failed).count();
        let has_failed = failed > 1 && RETRIES * failed > answers.len();
        if let Some(view) = &mut self.view {
            self.leans |= std::mem::replace(&mut view.has_failed, has_failed) && has_failed;
        }
        answers
    }

    /// Evaluates each query at its place in the problem's own space, and answers with the smooth f.
    async fn visit(
        &mut self,
        queries: Vec<Query>,
        places: Vec<Vector>,
        is_correction: bool,
    ) -> Vec<Answer> {
        self.swap_spaces();
        let Some(mut view) = self.view.take() else { return Vec::new() };
        let real = |(query, x): (&Query, &Vector)| {
            // The variables that stay are passed on to the bit.
            let mut point = self.space.point(x).to_vec();
            let kept = view.chart.kept.iter().zip(query.point.to_vec());
            kept.for_each(|(&j, value)| point[self.space.axis(j).index] = value);
            Query { point: Point::new(point), ..query.clone() }
        };
        let found = self.send_plain(queries.iter().zip(&places).map(real).collect()).await;
        let (mut answers, sizes) = (Vec::new(), view.space.sizes(&view.origin));
        for ((Query { point, .. }, x), answer) in queries.into_iter().zip(places).zip(found) {
            let (step, key) = (view.space.locate(&point) - &view.origin, point.key());
            let sample =
                answer.value().map(|f| Sample::new(self.space.settle(&x), f, answer.outputs));
            let reading = sample.map(|sample| view.chart.read(&self.space, &step, &sample));
            let corrections = view.visits.get(&key).map(|lift| lift.corrections);
            let Some(Reading { x, f, penalty, correction, miss }) =
                reading.filter(|one| one.f.is_finite())
            else {
                view.visits.entry(key).and_modify(|lift| lift.corrections = RETRIES);
                let reply = if answer.reply == Reply::Late { Reply::Late } else { Reply::Failed };
                answers.push(Answer { point, reply, outputs: None });
                continue;
            };
            if is_correction || corrections.is_none() {
                // The Jacobian that corrects is the centre's, so it errs in proportion to the distance.
                let distance = step.component_div(&sizes).amax().min(1.0) + miss;
                let error =
                    (correction - view.at_origin.correction).abs().min(correction.abs()) * distance;
                let merit = f + (penalty - view.at_origin.penalty).max(0.0);
                let (lowest, significant) =
                    (view.history.rank().score, view.noise.significant_change(f));
                view.is_blocked |= f + error < lowest - significant && merit - f > significant;
                let rank = Rank::new(merit + error, 0.0);
                view.history.offer(rank, || Entry {
                    point: point.clone(),
                    rank,
                    outputs: None,
                    place: None,
                });
                view.noise.read(f, None);
                let corrections = corrections.map_or(0, |count| count + 1);
                view.visits.insert(
                    key,
                    Lift { evaluated: answer.point, corrected: x, merit, error, corrections },
                );
            }
            answers.push(Answer { point, reply: Reply::Value(f), outputs: None });
        }
        view.history.mark(self.evaluations);
        self.view = Some(view);
        self.swap_spaces();
        answers
    }

    fn swap_spaces(&mut self) {
        if let Some(view) = &mut self.view {
            std::mem::swap(&mut self.space, &mut view.space);
            std::mem::swap(&mut self.noise, &mut view.noise);
            std::mem::swap(&mut self.history, &mut view.history);
        }
    }
}

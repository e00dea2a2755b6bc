//! What close points have shown of each output's noise. A model's own estimate is kept near that, or
//! it would take curvature for noise, and then a poor point for the best.

use super::noise::{Line, TABLE_POINTS, difference_table, table_places};
use crate::{
    Query, Vector,
    noise::{COARSE, LEAST_REPLICATE_NOISE, ROUGH, table},
    search::{Answer, Oracle, RETRIES, RETRY_SHARE, Sample},
    space::MAX_TABLE_STRIDE,
};

/// The model's σ stays within this factor of a table's.
pub const CEILING: f64 = 3.0;
/// A table's first stride, as a share of the sizes. A mesh is smooth under a far shorter one.
const WIDE_STRIDE: f64 = 0.03;

/// One rough output lets the others have jumps of at most this share of their size.
const MOST_JUMP: f64 = 0.01;

#[derive(Default)]
pub struct Roughness {
    latest: Option<Table>,
    /// Whether a point gives other outputs when it is evaluated again.
    pub is_random: bool,
    /// The latest point that a model has missed most. If the outputs jump, they do on the way there.
    pub missed: Option<Vector>,
    /// How many tables there were, and the evaluations up to the last.
    pub count: u32,
    pub is_jagged: bool,
    evaluations: usize,
}

struct Table {
    centre: Sample,
    /// The σ that each output may have, and the σ that it has for certain.
    allowed: Vector,
    shown: Vector,
    /// Whether the outputs that count showed noise, and not only their shape.
    is_noise: bool,
    /// Each output's size and span.
    scales: Vector,
    line: Line,
}

impl Roughness {
    /// The least and the most σ of these `outputs`, whose digits make so much `visible`. Before a
    /// table there is no ceiling, unless the outputs are `presumed_smooth`.
    pub fn bounds(
        &self,
        outputs: &Vector,
        visible: &Vector,
        presumed_smooth: bool,
    ) -> (Vector, Vector) {
        let Some(Table { centre, allowed, shown, scales, .. }) = &self.latest else {
            return (
                visible.clone(),
                visible.map(|sigma| if presumed_smooth { CEILING * sigma } else { f64::INFINITY }),
            );
        };
        // A line meets few of the jumps of a mesh, so each output may have as large ones as any.
        let share =
            |i: usize| if shown[i] > CEILING * visible[i] { shown[i] / scales[i] } else { 0.0 };
        let roughest = (0..shown.len()).map(share).fold(0.0, f64::max).min(MOST_JUMP);
        let jumps = scales
            * if roughest < COARSE || self.is_random || presumed_smooth { 0.0 } else { roughest };
        (
            visible.sup(&(fallen(shown, centre, outputs) / CEILING)),
            allowed.sup(visible).sup(&jumps) * CEILING,
        )
    }

    /// The least and the most length of the noise of these `outputs`, if they are pooled.
    pub fn pooled_bounds(&self, outputs: &Vector) -> (f64, f64) {
        let round_off = outputs.norm() * f64::EPSILON;
        self.latest.as_ref().map_or(
            (round_off, f64::INFINITY),
            |Table { centre, allowed, shown, .. }| {
                (
                    (fallen(shown, centre, outputs).norm() / CEILING).max(round_off),
                    allowed.norm().max(round_off) * CEILING,
                )
            },
        )
    }

    /// Noise of this `length`, shared among the `outputs` as the last table had it, and hardly more.
    pub fn spread(&self, outputs: &Vector, length: f64) -> Vector {
        match self.latest.as_ref().map(|table| fallen(&table.allowed, &table.centre, outputs)) {
            Some(sigmas) if sigmas.amax() > 0.0 => {
                &sigmas * (length / sigmas.norm()).min(CEILING / 2.0)
            }
            _ => outputs.map(|_| 1.0).normalize() * length,
        }
    }

    /// Whether a table has shown noise near `centre`.
    pub fn is_known_at(&self, centre: &Sample, sizes: &Vector) -> bool {
        self.latest.as_ref().is_some_and(|table| {
            let is_alike = (table.centre.f - centre.f).abs()
                < 0.7 * table.centre.f.abs().max(centre.f.abs()) + 1e-300;
            table.is_noise
                && is_alike
                && (&table.centre.x - &centre.x).component_div(sizes).amax() < 1.0
        })
    }

    /// The σ of each output that the last table has shown.
    pub fn shown(&self) -> Option<&Vector> {
        self.latest.as_ref().map(|table| &table.shown)
    }

    /// The σ of each output that it leaves room for.
    pub fn allowed(&self) -> Option<&Vector> {
        self.latest.as_ref().map(|table| &table.allowed)
    }

    /// The points of the last table.
    pub fn line(&self) -> Option<&Line> {
        self.latest.as_ref().map(|table| &table.line)
    }

    pub fn has_shown_noise(&self) -> bool {
        self.shown().is_some_and(|shown| shown.amax() > 0.0)
    }

    /// Whether it is time to doubt the ceilings. The wait doubles with each table.
    pub fn is_stale(&self, oracle: &Oracle) -> bool {
        oracle.evaluations
            >= self.evaluations + ((oracle.space.dimension() + 1) << self.count.min(20))
    }

    /// A random stride from `x` into the box: well within the `blur`, at which the noise that a model
    /// believes in would match its curvature. Without one, every other stride is narrow, for slight
    /// noise may hide under the shape of a wide table.
    pub fn stride(
        &self,
        oracle: &mut Oracle,
        x: &Vector,
        sizes: &Vector,
        blur: Option<f64>,
    ) -> Vector {
        let narrows = self.count > 1 && self.count.is_multiple_of(2);
        let share = blur
            .map_or(if narrows { MAX_TABLE_STRIDE } else { 1.0 }, |blur| blur / 5.0)
            .min(WIDE_STRIDE);
        let random = oracle.random_vector(x.len()).normalize();
        let way = self
            .missed
            .as_ref()
            .and_then(|missed| (missed - x).component_div(sizes).try_normalize(0.0));
        let way = way.map_or(random.clone(), |way| (way + 0.2 * random).normalize());
        let (stride, space) = (way.component_mul(sizes) * share, &oracle.space);
        space.map(|j| {
            if space.room(j, x[j], stride[j]) > TABLE_POINTS as f64 * stride[j].abs() {
                stride[j]
            } else {
                -stride[j]
            }
        })
    }

    /// The points that [`Self::measure`] will ask for.
    pub fn queries(&self, oracle: &Oracle, x: &Vector, stride: &Vector) -> Vec<Query> {
        let query = |x: Vector| Query::from(oracle.space.point(&oracle.space.settle(&x)));
        let line = |stride: &Vector, count: usize| {
            table_places(&oracle.space, x, stride, count).into_iter().map(query)
        };
        let narrow = line(&(stride / 10.0), if oracle.width.0 > 2 * TABLE_POINTS { 3 } else { 0 });
        line(stride, TABLE_POINTS - 1).chain(self.replicate(oracle, x)).chain(narrow).collect()
    }

    fn replicate(&self, oracle: &Oracle, x: &Vector) -> Vec<Query> {
        let beside = oracle.space.stand_in(&oracle.space.point(x)).filter(|_| !self.is_random);
        beside.into_iter().map(Query::from).collect()
    }

    /// Takes a table along `stride`, and a replicate if that shows noise. The `weights` say how much
    /// each output counts, and the table widens for those that it `matters` to see move.
    pub async fn measure(
        &mut self,
        oracle: &mut Oracle,
        centre: &Sample,
        stride: &Vector,
        weights: &Vector,
        matters: &[bool],
    ) {
        let replicate = self.replicate(oracle, &centre.x);
        oracle.send_ahead(self.queries(oracle, &centre.x, stride));
        let has_centre = !oracle.space.has_discrete();
        let numbers = |sample: &Sample| {
            sample
                .outputs
                .iter()
                .zip(matters)
                .filter(|(_, matters)| **matters)
                .map(|(y, _)| *y)
                .collect()
        };
        let line = difference_table(
            oracle,
            &centre.x,
            stride,
            TABLE_POINTS - usize::from(has_centre),
            numbers,
        )
        .await;
        (self.count, self.evaluations) = (self.count + 1, oracle.evaluations);
        let mut line = line.filter(|line| line.places.len() > 3).unwrap_or_default();
        if has_centre && !line.samples.is_empty() {
            line.samples.insert(0, centre.clone());
            line.places.insert(0, -1.0);
        }
        let roughest = weights.component_mul(&read(centre, &line).0).iamax();
        if has_centre {
            line = extended(oracle, centre, roughest, &line).await.unwrap_or(line);
        }
        line.drop_glitch(oracle, |sample| sample.outputs[roughest]);
        let (mut allowed, mut shown) = read(centre, &line);
        let is_beyond_round_off =
            (0..shown.len()).any(|i| shown[i] > LEAST_REPLICATE_NOISE * centre.outputs[i].abs());
        if weights.dot(&shown) > 0.3 * weights.dot(&allowed) && is_beyond_round_off {
            let answer =
                oracle.ask(replicate).await.pop().filter(|answer| answer.value().is_some());
            if let Some(Answer { outputs: Some(again), .. }) = answer {
                let differs = |i: usize| {
                    (again[i] - centre.outputs[i]).abs()
                        > (1e-3 * shown[i]).max(LEAST_REPLICATE_NOISE * centre.outputs[i].abs())
                };
                self.is_random = (0..shown.len()).any(|i| shown[i] > 0.0 && differs(i));
            }
            if !self.is_random
                && has_centre
                && !self.is_known_at(centre, &oracle.space.reaches(&centre.x))
                && is_aliased(oracle, centre, stride, &shown, weights).await
            {
                shown.fill(0.0);
            }
        }
        // A line may miss the jumps that the last one met.
        if let Some(old) = self
            .latest
            .as_ref()
            .filter(|_| self.is_known_at(centre, &oracle.space.reaches(&centre.x)))
        {
            let old = fallen(&old.shown, &old.centre, &centre.vector());
            [&mut allowed, &mut shown].into_iter().for_each(|new| {
                new.zip_apply(&old, |new, old| *new = new.hypot(old) / 2f64.sqrt())
            });
        }
        let is_noise = weights.dot(&shown) > 0.3 * weights.dot(&allowed);
        // A shape says only that the noise is well below it.
        allowed *= if is_noise { 1.0 } else { CEILING.powi(-2) };
        allowed = allowed.sup(&shown);
        oracle.forget_riders();
        let length = TABLE_POINTS as f64 * oracle.space.share(&centre.x, stride);
        let scales = line
            .samples
            .last()
            .map_or(weights * 0.0, |last| last.change_from(centre).abs() / length)
            + centre.vector().abs();
        self.latest =
            Some(Table { scales, centre: centre.clone(), allowed, shown, is_noise, line });
    }
}

/// The `line` with a point beyond one end, if that shows a break in its last interval there to be a
/// jump of output `i`, and neither a kink nor a glitch.
async fn extended(oracle: &mut Oracle, centre: &Sample, i: usize, line: &Line) -> Option<Line> {
    let (sigma, last) =
        (table::sigma_along_line(&line.places, &line.values(i))?, line.samples.len() - 1);
    let odd = |line: &Line| table::odd_interval(&line.places, &line.values(i));
    let (end, inner, at) = match odd(line).filter(|_| sigma > ROUGH * centre.outputs[i].abs())? {
        0 => (0, 1, 0),
        k if k + 1 == last => (last, k, last + 1),
        _ => return None,
    };
    let (x, mut longer) = (&line.samples[end].x, line.clone());
    let way = Some(x - &line.samples[inner].x).filter(|way| oracle.space.reach(x, way) >= 1.0)?;
    longer.samples.insert(at, oracle.samples(&[x + way]).await.pop()??);
    longer.places.insert(at, 2.0 * line.places[end] - line.places[inner]);
    odd(&longer).filter(|k| (1..last).contains(k)).map(|_| longer)
}

/// For each output, the σ that the `line` allows, and the σ that is no shape.
fn read(centre: &Sample, line: &Line) -> (Vector, Vector) {
    let (mut allowed, mut shown) = (centre.vector() * 0.0, centre.vector() * 0.0);
    for i in 0..allowed.len() {
        let (places, values) = (&line.places, line.values(i));
        allowed[i] = table::sigma_along_line(places, &values).unwrap_or(0.0);
        // A line up a steep wall shows the last digits of values that are far larger than the centre's.
        let largest = values.iter().fold(1e-300, |largest: f64, y| largest.max(y.abs()));
        let share = if allowed[i] < COARSE * largest {
            (centre.outputs[i].abs() / largest).min(1.0)
        } else {
            1.0
        };
        shown[i] = if table::shows_shape(places, &values) { 0.0 } else { share * allowed[i] };
    }
    (allowed, shown)
}

/// These `sigmas` at `centre`, if they have fallen in proportion to the `outputs` since.
fn fallen(sigmas: &Vector, centre: &Sample, outputs: &Vector) -> Vector {
    Vector::from_fn(sigmas.len(), |i, _| {
        sigmas[i] * ((outputs[i].abs() + sigmas[i]) / (centre.outputs[i].abs() + 1e-300)).min(1.0)
    })
}

/// Whether the scatter that a table has `shown` along `stride` is a smooth shape that it skipped over,
/// such as narrow peaks. A third difference at a tenth of the stride then accounts for it, a thousandfold.
/// Noise would be as large there, and a mesh nearly straight.
async fn is_aliased(
    oracle: &mut Oracle,
    centre: &Sample,
    stride: &Vector,
    shown: &Vector,
    weights: &Vector,
) -> bool {
    let outputs = centre.vector();
    let digits = oracle
        .noise
        .outputs
        .as_ref()
        .map_or(&outputs * 0.0, |noise| noise.visible(&outputs, &outputs.abs()) * CEILING);
    if weights.dot(shown) < weights.dot(&digits) {
        return false;
    }
    for share in (0..RETRIES as i32).map(|pass| RETRY_SHARE.powi(pass)) {
        let places = table_places(&oracle.space, &centre.x, &(stride * share / 10.0), 3);
        if let [Some(a), Some(b), Some(c)] = &oracle.samples(&places).await[..] {
            let third = (c.change_from(centre) - 3.0 * b.change_from(a)) / 20f64.sqrt();
            let third = third.zip_map(&digits, |third, digits| (third.abs() - digits).max(0.0));
            return (5e-4..0.1).contains(&(weights.dot(&third) / weights.dot(shown)));
        }
    }
    false
}

//! The search for one end: where the model has it, how sure that is, and which points would help.

use super::{
    extreme::{Aim, Extreme},
    region::Region,
};
use crate::{End, EndKind, Matrix, Vector, linalg::dense};

/// An end is open beyond this many sizes from the best fit.
pub const FAR: f64 = 1e3;
/// The errors that the model may have at an end, as a share of its reach: at first, and at most.
const DOUBTS: [f64; 2] = [0.015, 0.06];
/// A witness lies within this share of the reach from the end, and this share of the rise above the level.
const WITNESS: [f64; 2] = [0.08, 0.2];
/// The length of a probe, as a share of the region's own along it.
const PROBE: f64 = 0.4;

/// Leaving the anchor by 1 costs this share of the rise, so that an end does not drift along what hardly matters to it.
const PULL: f64 = 0.01;

pub struct Quest {
    pub aim: Aim,
    /// The point around which the model is trusted, and how far.
    anchor: Vector,
    radius: f64,
    /// Where the model has the end.
    pub x: Vector,
    pub visits: usize,
    /// The trials in a row that have failed.
    lost: usize,
    pub end: Option<End>,
}

/// A point to evaluate. The trial of an end moves its anchor.
pub struct Wish {
    pub need: f64,
    pub x: Vector,
    pub is_trial: bool,
}

/// What the model's errors may do to an end, as shares of its reach.
struct Doubt {
    /// That of the value, and that of the slopes across the end's own direction.
    blur: f64,
    tilt: f64,
    /// Offsets along which the slope is in doubt, each with its part of the tilt. The worst comes first.
    probes: Vec<(f64, Vector)>,
}

impl Quest {
    pub fn new(aim: Aim, centre: &Vector) -> Self {
        Self {
            aim,
            anchor: centre.clone(),
            radius: 1.0,
            x: centre.clone(),
            visits: 0,
            lost: 0,
            end: None,
        }
    }

    /// The real point of the region that lies furthest out, and its value.
    fn furthest(&self, region: &Region) -> (usize, f64) {
        let (values, sign) = (region.quantities.row(self.aim.quantity), self.aim.sign);
        let inside = (0..values.len()).filter(|&j| region.is_within(j, 0.01));
        let j = inside
            .max_by(|&a, &b| (sign * values[a]).total_cmp(&(sign * values[b])))
            .unwrap_or(region.best);
        (j, values[j])
    }

    /// The end as far as real points show it. One that lies beyond the level counts as if f rose in a straight line.
    pub fn guess(&self, region: &Region) -> End {
        let (values, sign, rise) =
            (region.quantities.row(self.aim.quantity), self.aim.sign, region.known.rise);
        let best = values[0];
        let reach = |j: usize| {
            sign * (values[j] - best) / (1.0 + (region.values[j] - region.level).max(0.0) / rise)
        };
        let near = (0..values.len()).filter(|&j| region.is_within(j, 1.0));
        End { value: best + sign * near.map(reach).fold(0.0, f64::max), kind: EndKind::Unsure }
    }

    /// Solves for the end, and either settles it or gives the points that it wants. With `spare` workers, it wants more.
    pub fn review(&mut self, region: &Region, spare: bool) -> Vec<Wish> {
        let (Aim { quantity: k, sign }, known, n) = (self.aim, &region.known, region.dimension());
        let (frame, best, (j, inner)) =
            (&known.frame, region.quantities[(k, 0)], self.furthest(region));
        let (wall, far) = match k.checked_sub(n) {
            None => (if sign > 0.0 { frame.upper[k] } else { frame.lower[k] }, frame.far[k]),
            Some(k) => (f64::NAN, FAR * best.abs().max(known.spans[known.predicted.start + k])),
        };
        let (earlier, was_done) = (self.end, self.end.take().is_some());
        if sign * (inner - best) > far {
            self.end = Some(End { value: sign * f64::INFINITY, kind: EndKind::Open });
            return Vec::new();
        } else if inner == wall {
            self.end = Some(End { value: wall, kind: EndKind::Bound });
            return Vec::new();
        }
        let anchored = known.samples.iter().position(|sample| sample.x == self.anchor);
        if anchored.is_none_or(|i| sign * (inner - region.quantities[(k, i)]) > 0.0) {
            (self.anchor, self.x) = (known.samples[j].x.clone(), known.samples[j].x.clone());
        }
        let fits = |found: &Extreme| {
            known.program.f(&found.outputs) < region.level + 0.05 * known.rise
                && known.excess(&found.outputs) < 0.01
        };
        let mut found = self.solve(region, &self.x, self.radius);
        if !fits(&found) {
            self.anchor = known.samples[j].x.clone();
            found = self.solve(region, &self.anchor, self.radius);
        }
        // The region may have another ridge, which shows from other points.
        for start in if was_done { self.other_starts(region) } else { Vec::new() } {
            let rival = Self {
                anchor: start.clone(),
                x: start.clone(),
                radius: self.radius.max(1.0),
                ..*self
            };
            let other = rival.solve(region, &start, rival.radius);
            let [own, theirs] = [&found, &other].map(|one| self.value(region, one) - best);
            if fits(&other) && sign * theirs > (1.0 + 2.0 * DOUBTS[0]) * sign * own {
                (*self, found) = (rival, other);
            }
        }
        self.x = region.outward(&found.u);
        let value = self.value(region, &found);

        // A limit may hold an end at the best fit itself.
        let least = 0.05
            * k.checked_sub(n)
                .map_or_else(|| frame.spreads[k], |k| known.spans[known.predicted.start + k]);
        let reach =
            (value - best).abs().max(least * if k < n { region.warp.slope(k, best) } else { 1.0 });
        // An end many decades below the best fit is judged in its logarithm.
        let slope = if k < n { region.warp.slope(k, value) } else { 1.0 };
        let reach_in_u = if k < n { found.u[k].abs().max(least) } else { reach };
        let share = (slope / reach).max(reach_in_u.recip());
        let from_anchor = (&found.u - region.warp.inward(&self.anchor)).abs();
        let room = (&found.u - &region.warp.lower).inf(&(&region.warp.upper - &found.u));
        let is_cut = |i: usize| from_anchor[i] > 0.98 * self.radius && room[i] > 1e-6;
        let cut: f64 = (0..n).filter(|&i| is_cut(i)).map(|i| found.pressures[i]).sum();
        let is_cramped = share * cut * self.radius.max(1.0) > 0.005;
        let is_free = |&i: &usize| is_cut(i) || share * found.pressures[i] < DOUBTS[0];
        let Doubt { blur, tilt, probes } =
            doubt(region, &found, &Vec::from_iter((0..n).filter(is_free)), share);

        // A model that has only grown less sure, from points elsewhere, does not undo an end.
        if blur.max(tilt) > 2.0 * DOUBTS[0]
            && earlier.is_some_and(|end| {
                (value - end.value).abs() * share < slope * blur.max(tilt).min(WITNESS[0])
            })
        {
            self.end = earlier;
            return Vec::new();
        }
        let witnesses = |j: usize| {
            (region.quantities[(k, j)] - value).abs() * share < WITNESS[0] * slope
                && region.values[j] < region.level + WITNESS[1] * known.rise
        };
        let allowed = DOUBTS[0]
            * (1.0 + (self.visits as f64 / 4.0).powi(2))
            * if was_done { 2.0 } else { 1.0 };
        let is_inside = value != wall && reach < far && !is_cramped && fits(&found);
        let is_confirmed = is_inside && blur < allowed && (0..region.values.len()).any(witnesses);
        if is_confirmed && tilt < allowed {
            let is_sure = blur.max(tilt) < DOUBTS[1];
            self.end = Some(if is_sure {
                End { value, kind: EndKind::Found }
            } else {
                self.guess(region)
            });
            return Vec::new();
        }

        let mut wishes = Vec::from_iter((!is_confirmed || probes.is_empty()).then(|| Wish {
            need: 0.0,
            x: self.x.clone(),
            is_trial: true,
        }));
        let beside = |(need, offset): (f64, Vector)| {
            let beyond =
                |u: &Vector| (&region.warp.lower - u).sup(&(u - &region.warp.upper)).max().max(0.0);
            let (ahead, behind) = (&found.u + &offset, &found.u - &offset);
            Wish {
                need,
                x: region.outward(if beyond(&ahead) > beyond(&behind) { &behind } else { &ahead }),
                is_trial: false,
            }
        };
        wishes.extend(probes.into_iter().map(beside));
        wishes[0].need = f64::INFINITY;
        if spare && !is_confirmed && (is_cramped || blur > 0.1) {
            let further =
                |times: f64| region.outward(&self.solve(region, &self.x, times * self.radius).u);
            wishes.extend([3.0, 9.0].map(|times| Wish {
                need: 0.6,
                x: further(times),
                is_trial: false,
            }));
        }
        wishes
    }

    /// The aim's value at a point that was `found`.
    fn value(&self, region: &Region, found: &Extreme) -> f64 {
        match self.aim.quantity.checked_sub(found.u.len()) {
            Some(k) => found.outputs[region.known.predicted.start + k],
            None => region.outward(&found.u)[self.aim.quantity],
        }
    }

    /// The best fit, the point near the region that lies furthest out, and the one in it that is furthest from here.
    fn other_starts(&self, region: &Region) -> Vec<Vector> {
        let (samples, here) = (&region.known.samples, region.warp.inward(&self.x));
        let most = |rises: f64, of: &dyn Fn(usize) -> f64| {
            let near = (0..samples.len())
                .filter(|&j| region.values[j] < region.level + rises * region.known.rise);
            near.max_by(|&a, &b| of(a).total_cmp(&of(b)))
        };
        let outmost = most(2.0, &|j| self.aim.sign * region.quantities[(self.aim.quantity, j)]);
        let remotest = most(0.2, &|j| (region.warp.inward(&samples[j].x) - &here).norm());
        [Some(region.best), outmost, remotest]
            .into_iter()
            .flatten()
            .map(|j| samples[j].x.clone())
            .collect()
    }

    /// The end on the model, from `start` and within this `radius` of the anchor.
    fn solve(&self, region: &Region, start: &Vector, radius: f64) -> Extreme {
        let (warp, frame) = (&region.warp, &region.known.frame);
        let anchor = warp.inward(&self.anchor);
        let (mut lower, mut upper) = (
            anchor.add_scalar(-radius).sup(&warp.lower),
            anchor.add_scalar(radius).inf(&warp.upper),
        );
        if let k = self.aim.quantity
            && k < anchor.len()
        {
            let far = |side: f64| warp.inward(&(&frame.centre + &frame.far * (1.1 * side)))[k];
            (lower[k], upper[k]) =
                (lower[k].max(far(-1.0)).min(anchor[k]), upper[k].min(far(1.0)).max(anchor[k]));
        }
        region.extreme(
            self.aim,
            [&lower, &upper],
            &warp.inward(start),
            (&anchor, PULL / radius.max(1.0)),
        )
    }

    /// Moves the anchor and the radius after a trial at `x`, which had the value `f` unless it failed.
    pub fn learn(&mut self, region: &Region, x: &Vector, f: Option<f64>) {
        let step = (region.warp.inward(x) - region.warp.inward(&self.anchor)).amax();
        self.lost = if f.is_none() { self.lost + 1 } else { 0 };
        if f.is_some_and(|f| f < region.level + 2.0 * region.known.rise) {
            (self.anchor, self.radius) = (x.clone(), self.radius.max(2.5 * step));
        } else if self.lost != 1 {
            self.radius = (0.7 * step).max(if f.is_some() { 0.05 } else { 1e-4 });
        }
    }
}

/// From the model's errors at the end and at probes across it, in the `free` variables. The aim's `share`
/// is its unit over the reach.
fn doubt(region: &Region, found: &Extreme, free: &[usize], share: f64) -> Doubt {
    let (n, known) = (found.u.len(), &region.known);
    let hessian = known.program.gauss_newton(&found.outputs, &found.jacobian) / (2.0 * known.rise)
        + Matrix::identity(n, n);
    let (values, vectors) =
        dense::eigen(hessian.select_rows(free).select_columns(free)).unwrap_or_default();
    let white = Matrix::identity(n, n).select_columns(&free[..values.len()])
        * dense::scaled(&vectors, &values.map(|value| value.abs().sqrt().recip()));
    let normal = white.tr_mul(&found.slopes).try_normalize(0.0);
    let across = normal.and_then(|normal| dense::eigen(&normal * normal.transpose()));
    let axes =
        across.map_or(white.clone(), |(_, turn)| &white * turn.remove_column(values.len() - 1));

    // The errors of the slopes are those of short secants.
    let short = PROBE / 8.0;
    let mut places = (&axes * short).insert_column(0, 0.0);
    places.column_iter_mut().for_each(|mut place| place += &found.u);
    let errors = region.model.errors(&(&region.warp.metric * places), &found.weights).0;
    let secant = |i: usize, j: usize| {
        errors[(i + 1, j + 1)] - errors[(i + 1, 0)] - errors[(0, j + 1)] + errors[0]
    };
    let slopes = Matrix::from_fn(axes.ncols(), axes.ncols(), secant) / (short * short);
    let (parts, turn) = dense::eigen(slopes).unwrap_or_default();
    // A slope t across the end moves it by t²/4λΔ, but by no more than t.
    let total = parts.abs().sum() + 1e-300;
    let tilt = share * (total / (4.0 * found.price * known.rise)).min(total.sqrt());
    let probe = |(rank, k): (usize, usize)| {
        let offset = &axes * turn.column(k) * PROBE;
        let need = tilt * parts.rows(0, k + 1).abs().sum() / total;
        (need.min(1.0 / (rank + 1) as f64), &offset * (PROBE / 2.0 / offset.amax()).min(1.0))
    };
    Doubt {
        blur: share * errors[0].abs().sqrt().hypot(found.price * region.blur),
        tilt,
        probes: (0..parts.len()).rev().enumerate().map(probe).collect(),
    }
}

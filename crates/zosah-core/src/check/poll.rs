//! The expanding poll: away from a point in tenfold strides, along each axis and each doubtful
//! direction, until f rises. It finds what lies beyond a saddle, an inflection or a plateau.

use super::{finding::Conclusion, unbounded::unbounded};
use crate::{
    Vector,
    differences::OUTLIER,
    model::Model,
    search::{Oracle, RETRIES, RETRY_SHARE},
    space::{Centre, FIRST_STRIDE, Iterate, LAST_STRIDE, Offset, Space},
};

/// A dip may lie between the last level stride and the first that rose.
const POLL_BISECTIONS: usize = 4;
/// A value has risen beyond doubt once it is this many significant changes higher.
pub const POLL_RISE: f64 = 3.0;
/// The longest stride along a direction that is no axis.
const LAST_OBLIQUE_STRIDE: f64 = 1.0;
/// Zero has no size, so a variable that has started there is followed to a change of this much.
const FURTHEST_FROM_ZERO: f64 = 1e13;
/// The most mixtures of idle variables that are polled, beside the first.
const MIXTURES: usize = 8;

pub enum Poll {
    Lower(Iterate),
    Doubt(Conclusion),
    /// f rises or meets a bound every way, but for variables that have no effect at all.
    /// Each other one must change by its entry of `level` before f does.
    Enclosed {
        idle: Vec<usize>,
        level: Vector,
    },
}

struct Arm {
    /// A stride of 1.
    direction: Offset,
    /// The stride at which a bound is met.
    limit: f64,
    stride: f64,
    /// The stride at which a level f counts as level for good.
    last: f64,
    /// That at which it ends if f has not risen.
    end: f64,
    /// The longest stride at which f was level, and the shortest at which it had risen.
    level: f64,
    risen: f64,
    bisections: usize,
    is_done: bool,
    /// Whether any value differed from the centre's at all.
    has_effect: bool,
    /// Whether any value was exactly the centre's.
    has_tie: bool,
    /// Whether f was ever far above the values that count as level.
    is_steep: bool,
    /// The latest strides in a row that had no value.
    failures: usize,
}

/// `floor` is the value that a point must clearly beat. If f is exactly level along every variable, one
/// way or the other, some points at which it may be higher come too.
pub async fn expanding_poll(
    oracle: &mut Oracle,
    model: &Model,
    floor: f64,
    flat: Vec<Offset>,
    idle: &[usize],
    axes_rise: bool,
) -> (Poll, Vec<Vector>) {
    let Iterate { x, f } = &model.iterate;
    let centre = Centre::new(&oracle.space, x.clone());
    let oblique = flat.len();
    let mut arms = set_out(oracle, x, flat, idle);
    if axes_rise {
        // The other axes are known to rise.
        for (k, arm) in arms.iter_mut().enumerate().take(2 * x.len()) {
            arm.has_effect = !idle.contains(&(k / 2));
            arm.is_done |= arm.has_effect;
        }
    }
    if let Some(lower) = expand(oracle, &centre, &mut arms, *f, floor).await {
        return (Poll::Lower(lower), Vec::new());
    }
    // The stencil's probes may have been too short to tell which variables are `idle`.
    let never_rises = |&i: &usize| {
        let both = &arms[2 * i..2 * i + 2];
        both.iter().any(Arm::is_level) && both.iter().all(|arm| arm.risen.is_infinite())
    };
    let level = Vec::from_iter((0..x.len()).filter(never_rises));
    if level != idle {
        let mut mixed = mixtures(oracle, x, &level);
        if let Some(lower) = expand(oracle, &centre, &mut mixed, *f, floor).await {
            return (Poll::Lower(lower), Vec::new());
        }
    }
    let axes = &arms[..2 * x.len()];
    let is_level = axes.iter().any(|arm| arm.has_tie)
        && axes.chunks(2).all(|both| both.iter().any(|arm| arm.has_tie || arm.limit <= 0.0));
    let risen = arms.iter().filter(|arm| arm.risen.is_finite() && arm.has_effect);
    let nearest = risen.min_by(|a, b| a.risen.total_cmp(&b.risen));
    let higher = nearest.map(|arm| centre.moved(&[(&arm.direction, arm.risen)]));
    let higher = higher.into_iter().chain((oracle.first() > *f).then(|| oracle.space.start()));
    (judge(oracle, x, &arms[..2 * (x.len() + oblique)]), higher.filter(|_| is_level).collect())
}

/// Strides along the `arms` from a `centre` with the value `f` until each is done, or one falls below the `floor`.
async fn expand(
    oracle: &mut Oracle,
    centre: &Centre,
    arms: &mut [Arm],
    f: f64,
    floor: f64,
) -> Option<Iterate> {
    let significant = oracle.noise.significant_change(f);
    // The centre is a lucky draw, and one unlucky one would end a plateau.
    let clear = significant * if oracle.noise.is_random { POLL_RISE } else { 1.0 };
    while arms.iter().any(|arm| !arm.is_done) {
        let mut active: Vec<&mut Arm> = arms.iter_mut().filter(|arm| !arm.is_done).collect();
        let offsets: Vec<_> = active.iter().map(|arm| (&arm.direction, arm.stride)).collect();
        let further = [10.0f64, 100.0, 1000.0].into_iter().flat_map(|times| {
            let level =
                active.iter().filter(move |arm| arm.is_level() && times * arm.stride <= arm.end);
            level.map(move |arm| {
                (&arm.direction, (0..times.log10() as i32).fold(arm.stride, |s, _| 10.0 * s))
            })
        });
        oracle
            .send_ahead(further.map(|term| centre.probe(&oracle.space, &[term]).into()).collect());
        let values = oracle.merits_around(centre, &offsets).await;
        let lowest =
            (0..values.len()).fold(0, |best, k| if values[k] < values[best] { k } else { best });
        if values[lowest] < floor - significant {
            return Some(follow(oracle, centre, active[lowest], values[lowest]).await);
        }
        for (arm, value) in active.iter_mut().zip(values) {
            arm.go_on(value - f, clear);
        }
    }
    None
}

/// Strides on while f falls. A variable that had to go far has a larger scale than was thought.
async fn follow(oracle: &mut Oracle, centre: &Centre, arm: &Arm, f: f64) -> Iterate {
    let at = |oracle: &Oracle, stride: f64| {
        oracle.space.settle(&centre.moved(&[(&arm.direction, stride)]))
    };
    let mut stride = arm.stride;
    let mut lowest = Iterate { x: at(oracle, stride), f };
    while stride < arm.limit
        && !oracle.has_outrun_chart()
        && unbounded(&oracle.space, &lowest).is_none()
    {
        stride = (10.0 * stride).min(arm.limit);
        let x = at(oracle, stride);
        match oracle.merits_around(centre, &[(&arm.direction, stride)]).await[0] {
            f if f < lowest.f && !oracle.has_outrun_chart() => lowest = Iterate { x, f },
            _ => break,
        }
    }
    oracle.space.raise_scales(&(&lowest.x - &centre.x));
    lowest
}

/// Two arms for each axis, in order, then two for each flat direction and each mixture of idle variables.
fn set_out(oracle: &mut Oracle, x: &Vector, flat: Vec<Offset>, idle: &[usize]) -> Vec<Arm> {
    let sizes = oracle.space.sizes(x);
    let mixtures = mixtures(oracle, x, idle);
    let both_ways = |direction: Offset, first: f64| {
        [1.0, -1.0].map(|sign| Arm::new(&oracle.space, x, direction.clone().scaled(sign), first))
    };
    let axes = (0..x.len()).map(|i| Offset::Axis(i, sizes[i]));
    let mut arms: Vec<Arm> = axes.flat_map(|axis| both_ways(axis, FIRST_STRIDE)).collect();
    for direction in flat {
        let share = direction.share_of(&sizes);
        let first =
            if share < FIRST_STRIDE { (3.0 * share).min(FIRST_STRIDE) } else { 3.0 * share };
        arms.extend(both_ways(direction.scaled(share.recip()), first));
    }
    arms.extend(mixtures);
    arms
}

/// Factors of a product have no effect while they are all zero, so they are also moved together: all
/// inward, and then with the sign of one, or among many of several, turned.
fn mixtures(oracle: &mut Oracle, x: &Vector, idle: &[usize]) -> Vec<Arm> {
    let (count, sizes) = (idle.len(), oracle.space.sizes(x));
    let mixture = |k: usize| {
        let random = oracle.random_vector(count);
        let mut direction = Vector::zeros(x.len());
        for (j, &i) in idle.iter().enumerate() {
            let is_turned = if count <= MIXTURES { j + 1 == k } else { k > 0 && random[j] < 0.0 };
            let may_turn = oracle.space.margin(i, x[i]) > 0.0;
            let sign = if is_turned && may_turn { -1.0 } else { 1.0 };
            direction[i] = sign * oracle.space.roomier_side(i, x[i]) * sizes[i];
        }
        Arm::new(&oracle.space, x, Offset::Dense(direction), FIRST_STRIDE)
    };
    (0..if count > 1 { 1 + count.min(MIXTURES) } else { 0 }).map(mixture).collect()
}

impl Arm {
    fn new(space: &Space, x: &Vector, direction: Offset, first: f64) -> Self {
        let limit = direction.room(space, x, 1.0);
        let stride = first.min(limit);
        // A tiny size may be a zero in disguise, so an axis is followed at least to a change of 1.
        let last = if let Offset::Axis(_, size) = direction {
            LAST_STRIDE.max(size.abs().recip())
        } else {
            LAST_OBLIQUE_STRIDE
        };
        let end = match direction {
            Offset::Axis(i, size) if space.is_unsized(i) => {
                last.max(FURTHEST_FROM_ZERO / size.abs())
            }
            _ => last,
        };
        Self {
            direction,
            limit,
            stride,
            last,
            end: end.min(limit),
            level: 0.0,
            risen: f64::INFINITY,
            bisections: 0,
            is_done: stride <= 0.0,
            has_effect: false,
            has_tie: false,
            is_steep: false,
            failures: 0,
        }
    }

    fn go_on(&mut self, rise: f64, significant: f64) {
        self.has_effect |= rise != 0.0 && rise.is_finite();
        self.has_tie |= rise == 0.0;
        self.is_steep |= rise.is_finite() && rise > OUTLIER * significant;
        // A failure may be chance, so it takes several close together to end an arm.
        self.failures = if rise.is_infinite() { self.failures + 1 } else { 0 };
        if (1..RETRIES).contains(&self.failures) && self.risen.is_infinite() {
            self.stride = self.level + RETRY_SHARE * (self.stride - self.level);
            return;
        }

        *if rise > significant { &mut self.risen } else { &mut self.level } = self.stride;
        // An oblique arm drifts off its valley, so a slight rise may be no more than that.
        let is_oblique = matches!(self.direction, Offset::Dense(_));
        if self.risen.is_finite() && (!is_oblique || self.is_steep || rise.is_infinite()) {
            self.bisections += 1;
            self.is_done =
                self.level < FIRST_STRIDE || is_oblique || self.bisections > POLL_BISECTIONS;
            self.stride = 0.5 * (self.level + self.risen);
        } else {
            self.is_done = self.stride >= self.end;
            self.stride = (10.0 * self.stride).min(self.limit);
        }
    }

    /// Whether it has risen about where a variable that follows it in a chart meets a bound.
    fn is_walled(&self, oracle: &Oracle, x: &Vector) -> bool {
        let Some(chart) = oracle.chart() else { return false };
        let ((space, place), way) =
            (oracle.outer_place(x), chart.frame() * self.direction.to_vector(x.len()));
        space.reach(place, &way) < 2.0 * self.risen
    }

    fn is_level(&self) -> bool {
        self.level > 0.0 && self.risen.is_infinite()
    }

    fn is_on_plateau(&self) -> bool {
        self.level >= self.last
    }
}

fn judge(oracle: &Oracle, x: &Vector, arms: &[Arm]) -> Poll {
    let start = oracle.space.start();
    let mut idle = Vec::new();
    // In a chart, other variables may follow an axis.
    let is_oblique = |i: usize| {
        oracle.chart().is_some_and(|chart| chart.elimination.tangent.column(i).amax() > 0.0)
    };
    // A valley that is level both ways is a line of minima. One that is level one way has no bottom.
    let is_lopsided = |both: &&[Arm]| {
        let runs_on = |arm: &Arm| arm.level >= LAST_OBLIQUE_STRIDE && arm.limit > arm.last;
        let rises = |arm: &Arm| arm.is_steep && !arm.is_walled(oracle, x);
        both.iter().zip(both.iter().rev()).any(|(one, other)| runs_on(one) && rises(other))
    };
    for (i, both) in arms.chunks(2).take(x.len()).enumerate() {
        let has_effect = both.iter().any(|arm| arm.has_effect);
        // A variable that has moved had an effect once, and has lost it on a plateau.
        let has_moved = (x[i] - start[i]).abs() > 0.5 * oracle.space.scale[i];
        // Nor is one idle that makes points fail: its effect may lie beyond them.
        let has_failed = both.iter().any(|arm| arm.risen <= arm.last);
        let is_idle = !has_effect
            && !has_failed
            && !is_oblique(i)
            && (!has_moved || oracle.space.axis(i).was_idle);
        let is_level = match is_oblique(i) {
            true => is_lopsided(&both),
            false => !has_effect || both.iter().any(Arm::is_on_plateau),
        };
        if is_idle {
            idle.push(i);
        } else if is_level {
            return Poll::Doubt(Conclusion::plateau(oracle, oracle.space.identify(i).1));
        }
    }

    if let Some(both) = arms.chunks(2).skip(x.len()).find(is_lopsided) {
        let lead = oracle.space.lead(x, &both[0].direction.to_vector(x.len()));
        return Poll::Doubt(Conclusion::plateau(oracle, lead));
    }
    // Where limits are all there is to meet, or a chart has left other variables out, that is no plateau.
    let is_whole = oracle.chart().is_none_or(|chart| {
        chart.kept.len() == chart.centre.x.len()
            && (oracle.history.has_varied || oracle.goal.limits().is_empty())
    });
    if idle.len() == x.len() && is_whole {
        return Poll::Doubt(Conclusion::plateau(oracle, "every variable".into()));
    }
    let reach = |arm: &Arm| if arm.risen.is_finite() { arm.level } else { 0.0 };
    let level = oracle.space.map(|i| reach(&arms[2 * i]).max(reach(&arms[2 * i + 1])));
    Poll::Enclosed { idle, level: level.component_mul(&oracle.space.sizes(x)) }
}

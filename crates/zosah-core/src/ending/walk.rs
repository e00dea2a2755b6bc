//! The walk: away from a point in tenfold strides, along each axis and each doubtful direction,
//! until f rises. It finds what lies beyond a saddle, an inflection or a plateau.

use super::Doubt;
use crate::{
    Vector,
    model::Model,
    run::{Run, Site},
    shift::{Centre, Shift},
    space::Space,
};

/// The first and the longest stride, as shares of the variables' sizes.
pub const FIRST_STRIDE: f64 = 0.01;
const LAST_STRIDE: f64 = 1e4;
/// A dip may lie between the last level stride and the first that rose.
const BISECTIONS: usize = 4;
/// The most variables on their bounds that are also walked in pairs.
const MAX_PAIRED: usize = 20;

pub enum Walk {
    Lower(Site),
    Doubt(Doubt),
    /// f rises or meets a bound every way, but for variables that have no effect at all.
    Enclosed {
        idle: Vec<usize>,
    },
}

struct Walker {
    /// A stride of 1.
    direction: Shift,
    /// The stride at which a bound is met.
    limit: f64,
    stride: f64,
    /// The stride at which a level f counts as level for good.
    last: f64,
    /// The longest stride at which f was level, and the shortest at which it had risen.
    level: f64,
    risen: f64,
    bisections: usize,
    is_done: bool,
    /// Whether any value differed from the centre's at all.
    has_effect: bool,
}

/// `floor` is the value that a point must clearly beat.
pub async fn walk(run: &mut Run, model: &Model, floor: f64, doubtful: Vec<Shift>) -> Walk {
    let Site { x, f } = &model.site;
    let centre = Centre::new(&run.space, x.clone());
    let nothing = run.noise.nothing(*f);
    let mut walkers = set_out(&run.space, model, doubtful);
    while walkers.iter().any(|walker| !walker.is_done) {
        let mut active: Vec<&mut Walker> =
            walkers.iter_mut().filter(|walker| !walker.is_done).collect();
        let offsets: Vec<_> =
            active.iter().map(|walker| (&walker.direction, walker.stride)).collect();
        let values = run.values_around(&centre, &offsets).await;
        let lowest =
            (0..values.len()).fold(0, |best, k| if values[k] < values[best] { k } else { best });
        if values[lowest] < floor - nothing {
            return Walk::Lower(follow(run, &centre, active[lowest], values[lowest]).await);
        }
        for (walker, value) in active.iter_mut().zip(values) {
            walker.go_on(value - f, nothing);
        }
    }
    judge(run, x, &walkers)
}

/// Strides on while f falls. A variable that had to go far has a larger scale than was thought.
async fn follow(run: &mut Run, centre: &Centre, walker: &Walker, f: f64) -> Site {
    let at =
        |run: &Run, stride: f64| run.space.settle(&centre.moved(&[(&walker.direction, stride)]));
    let mut stride = walker.stride;
    let mut lowest = Site { x: at(run, stride), f };
    while stride < walker.limit && super::unbounded(run, &lowest).is_none() {
        stride = (10.0 * stride).min(walker.limit);
        let x = at(run, stride);
        match run.value_at(&x).await {
            f if f < lowest.f => lowest = Site { x, f },
            _ => break,
        }
    }
    run.space.raise_scales(&(&lowest.x - &centre.x));
    lowest
}

/// Two walkers for each axis, in order, then two for each other direction.
fn set_out(space: &Space, model: &Model, doubtful: Vec<Shift>) -> Vec<Walker> {
    let x = &model.site.x;
    let sizes = space.sizes(x);
    let axes = (0..x.len()).map(|i| Shift::Axis(i, sizes[i]));
    let both_ways = |direction: Shift, first: f64| {
        [1.0, -1.0].map(|sign| Walker::new(space, x, direction.clone().scaled(sign), first))
    };
    let mut walkers: Vec<Walker> = axes.flat_map(|axis| both_ways(axis, FIRST_STRIDE)).collect();
    for direction in doubtful {
        let share = direction.share_of(&sizes);
        walkers.extend(both_ways(direction.scaled(share.recip()), (3.0 * share).min(FIRST_STRIDE)));
    }
    let corners = out_of_corners(space, model, &sizes);
    walkers.extend(
        corners.into_iter().map(|direction| Walker::new(space, x, direction, FIRST_STRIDE)),
    );
    walkers
}

/// No plane spans two variables on their bounds, so a saddle there shows only along their diagonal.
fn out_of_corners(space: &Space, model: &Model, sizes: &Vector) -> Vec<Shift> {
    let x = &model.site.x;
    let units = model.metric.axis_lengths();
    let is_loose = |i: usize| {
        let stride = FIRST_STRIDE * sizes[i];
        space.margin(i, x[i]) < 1e-3 * sizes[i]
            && model.gradient[i].abs() < stride / units[i].powi(2)
    };
    let loose: Vec<usize> = (0..x.len()).filter(|&i| is_loose(i)).collect();
    let diagonal = |among: &[usize]| {
        let mut direction = Vector::zeros(x.len());
        for &i in among {
            direction[i] = space.roomier_side(i, x[i]) * sizes[i];
        }
        Shift::Dense(direction)
    };
    let mut diagonals: Vec<Shift> =
        (loose.len() > 2).then(|| diagonal(&loose)).into_iter().collect();
    for (k, &i) in loose.iter().enumerate().filter(|_| loose.len() <= MAX_PAIRED) {
        diagonals.extend(loose[..k].iter().map(|&j| diagonal(&[i, j])));
    }
    diagonals
}

impl Walker {
    fn new(space: &Space, x: &Vector, direction: Shift, first: f64) -> Self {
        let strides = direction
            .components()
            .filter(|&(_, part)| part != 0.0)
            .map(|(i, part)| space.room(i, x[i], part) / part.abs());
        let limit = strides.fold(f64::INFINITY, f64::min);
        let stride = first.min(limit);
        // A tiny size may be a zero in disguise, so an axis is followed at least to a change of 1.
        let last = if let Shift::Axis(_, size) = direction {
            LAST_STRIDE.max(size.abs().recip())
        } else {
            LAST_STRIDE
        };
        Self {
            direction,
            limit,
            stride,
            last,
            level: 0.0,
            risen: f64::INFINITY,
            bisections: 0,
            is_done: stride <= 0.0,
            has_effect: false,
        }
    }

    fn go_on(&mut self, rise: f64, nothing: f64) {
        self.has_effect |= rise != 0.0 && rise.is_finite();
        let is_chance_failure = rise.is_infinite() && self.level == 0.0 && self.bisections == 0;
        if is_chance_failure {
            self.bisections = 1;
            self.stride *= 0.7;
            return;
        }
        *if rise > nothing { &mut self.risen } else { &mut self.level } = self.stride;
        if self.risen.is_finite() {
            self.bisections += 1;
            self.is_done = self.level < FIRST_STRIDE || self.bisections > BISECTIONS;
            self.stride = 0.5 * (self.level + self.risen);
        } else {
            self.is_done = self.stride >= self.limit.min(self.last);
            self.stride = (10.0 * self.stride).min(self.limit);
        }
    }

    fn is_on_plateau(&self) -> bool {
        self.level >= self.last
    }
}

fn judge(run: &Run, x: &Vector, walkers: &[Walker]) -> Walk {
    let start = run.space.start();
    let mut idle = Vec::new();
    for (i, both) in walkers.chunks(2).take(x.len()).enumerate() {
        let has_effect = both.iter().any(|walker| walker.has_effect);
        // A variable that has moved had an effect once, and has lost it on a plateau.
        if !has_effect && (x[i] - start[i]).abs() <= 0.5 * run.space.scale[i] {
            idle.push(i);
        } else if both.iter().any(Walker::is_on_plateau) || !has_effect {
            return Walk::Doubt(Doubt::Plateau(run.space.identify(i).1));
        }
    }
    if idle.len() == x.len() {
        return Walk::Doubt(Doubt::Plateau("every variable".into()));
    }
    Walk::Enclosed { idle }
}

//! Each variable's scale, the size of a change that matters: a first guess, mended by what the outputs show.

use super::{axis::Axis, domain::Space, iterate::Iterate};
use crate::{Variable, Vector, space::MISJUDGED};

const LEAST_SCALE: f64 = 1e-30;
/// A box this many times wider than the start says nothing about the scale.
const LOOSE_BOX: f64 = 1000.0;
/// The scale, as a share of a box that does.
const BOX_SHARE: f64 = 0.3;
/// A small start is raised to this share of the largest one, or of 1.
const START_FLOOR: f64 = 0.03;
/// A start this far below that floor is either in units of its own, or a zero in disguise.
const TINY_START: f64 = 0.01;
/// Nor does a box say anything about a start this far below its width.
const TINY_IN_BOX: f64 = 1e-4;
/// A variable to which f responds this little, beside the others, has too small a scale.
const FAINT_RESPONSE: f64 = 1e-3;
/// Scales within this factor are taken for one kind of quantity, and given the largest.
const KINDRED: f64 = 8.0;
/// A guessed scale is lowered to this many times what f shows, if it is as many times above that again.
const ABOVE_SHOWN: f64 = 10.0;
/// A change of f by this many times its first value shows sizes that are far too large.
const SHIFTED: f64 = 1e6;
/// The scale, as a share of the box. A longer first step would often leave the start's basin.
const BASIN_SHARE: f64 = 0.12;

/// A start may be small by chance, so each is held against the others. Not so if the method `sees_outputs`:
/// its first Jacobian shows what each variable does.
pub fn guess(axes: &[Axis], sees_outputs: bool) -> Vector {
    let linear = axes.iter().filter(|axis| !axis.logarithmic && !sees_outputs);
    let floor =
        START_FLOOR * linear.map(|axis| axis.variable.typical().abs()).fold(0.0, f64::max).min(1.0);
    let mut scale =
        Vector::from_iterator(axes.len(), axes.iter().map(|axis| guess_one(axis, floor)));
    if !sees_outputs {
        level_kindred(&mut scale, axes);
    }
    scale
}

fn guess_one(axis: &Axis, floor: f64) -> f64 {
    let Variable { lower, upper, scale, .. } = axis.variable;
    let start = axis.variable.typical();
    let span = axis.inward(upper) - axis.inward(lower);
    let share = axis.variable.reference.map_or(BOX_SHARE, |_| BASIN_SHARE);
    match scale {
        Some(scale) if axis.logarithmic => (scale / start).ln_1p().min(span),
        Some(scale) => scale.min(span),
        None if axis.logarithmic => 1.0,
        None if start != 0.0 && start.abs() < TINY_IN_BOX * span.min(1.0) => {
            start.abs().max(LEAST_SCALE)
        }
        // The start and the box are both rough guesses, so their geometric mean is taken.
        None if span <= LOOSE_BOX * start.abs().max(1.0) => {
            (share * span).sqrt() * (share * span).min(start.abs().max(1.0)).sqrt()
        }
        None if start == 0.0 => 1.0,
        None if start.abs() < TINY_START * floor => start.abs().max(LEAST_SCALE),
        None => start.abs().max(floor).max(LEAST_SCALE),
    }
}

/// Starts and boxes are rough guesses, so a small difference between two of them is mostly chance.
fn level_kindred(scale: &mut Vector, axes: &[Axis]) {
    let is_guess = |&i: &usize| axes[i].variable.scale.is_none() && !axes[i].logarithmic;
    let mut guesses: Vec<usize> = (0..axes.len()).filter(is_guess).collect();
    guesses.sort_by(|&i, &j| scale[j].total_cmp(&scale[i]));
    let mut leader = f64::INFINITY;
    for i in guesses {
        if scale[i] * KINDRED < leader {
            leader = scale[i];
        }
        scale[i] = leader;
    }
}

/// Scales are mended by what f shows.
impl Space {
    /// Raises the scale of each variable whose tiny start proves to be a zero in disguise, and tells
    /// whether there was one. `slopes` says how fast each moves outputs of the size `typical`.
    pub fn raise_idle_scales(&mut self, slopes: &Vector, typical: f64) -> bool {
        let responses = slopes.component_mul(&self.scale).abs();
        let typical = responses.max().max(typical.abs());
        let mut raised = false;
        for i in 0..self.dimension() {
            self.axes[i].was_idle = slopes[i] == 0.0;
            let is_tiny = self.scale[i] < FAINT_RESPONSE * self.ceiling(i);
            if is_tiny && self.is_guess(i) && responses[i] <= FAINT_RESPONSE * typical {
                self.scale[i] = (self.scale[i] * 0.1 * typical / responses[i]).min(self.ceiling(i));
                (self.guess[i], raised) = (self.scale[i], true);
            }
        }
        raised
    }

    /// Tells whether large variables now prove to be only far from their origin: a stride of some share of
    /// their sizes at `x` makes a `change` of f that dwarfs its `first` value. Their sizes are then modest.
    pub fn finds_shift(&mut self, x: &Vector, change: f64, first: f64) -> bool {
        let is_wild = change > SHIFTED * first.abs() && first != 0.0;
        let is_new = is_wild && self.modest_sizes(x) != self.reaches(x);
        self.is_shifted |= is_new;
        is_new
    }

    fn is_guess(&self, i: usize) -> bool {
        self.axes[i].variable.scale.is_none() && !self.axes[i].logarithmic
    }

    /// Whether the user has told nothing of a variable's size: it starts at zero, and has no scale.
    pub fn is_unsized(&self, i: usize) -> bool {
        self.is_guess(i) && self.axes[i].variable.typical() == 0.0
    }

    /// The scale of a variable that starts at zero.
    fn ceiling(&self, i: usize) -> f64 {
        (BOX_SHARE * (self.upper[i] - self.lower[i])).min(1.0)
    }

    /// Goes back to the first guess.
    pub fn guess_scales(&mut self) {
        self.guess = guess(&self.axes, true);
        self.scale = self.guess.clone();
    }

    /// Takes the scales that a `subspace` has found for its `kept` variables.
    pub fn take_scales(&mut self, subspace: &Self, kept: &[usize]) {
        self.is_shifted = subspace.is_shifted;
        for (k, &i) in kept.iter().enumerate() {
            (self.scale[i], self.guess[i]) = (subspace.scale[k], subspace.guess[k]);
        }
    }

    /// `x` with a zero for each linear variable that is far below its scale, and within some `step`s of zero.
    pub fn zeroed(&self, x: &Vector, step: &Vector) -> Vector {
        let pace = step.component_div(&self.scale).amax();
        self.map(|i| {
            let is_near = x[i].abs() <= (MISJUDGED * pace).min(0.01) * self.scale[i];
            if is_near && !self.axes[i].logarithmic { self.settle_one(i, 0.0) } else { x[i] }
        })
    }

    /// Zero has no size. So where the way from `x` to its `zeroed` point has left this `share` of f,
    /// the rest of the way gives the scale. Far from a root, f grows at most about as x⁴.
    pub fn shrink_scales(&mut self, x: &Vector, zeroed: &Vector, share: f64) {
        for i in (0..x.len()).filter(|&i| zeroed[i] != x[i] && share > 0.0) {
            if self.is_guess(i) {
                self.scale[i] = (x[i].abs() * share.powf(0.25)).max(LEAST_SCALE);
            }
        }
    }

    /// Corrects each guessed scale that dwarfs what f shows at an iterate: the change that has as much
    /// effect as f itself, or as the whole value of any variable. `curvatures` are lower bounds on
    /// the Hessian's diagonal.
    pub fn correct_scales(&mut self, Iterate { x, f }: &Iterate, curvatures: &Vector) {
        let whole = self.map(|i| if self.axes[i].logarithmic { 1.0 } else { x[i] * x[i] });
        let effect = whole.component_mul(curvatures).max().max(f.abs());
        for (i, axis) in self.axes.iter().enumerate() {
            let shown = ABOVE_SHOWN * (effect / curvatures[i]).sqrt();
            let is_vast = shown > 0.0 && ABOVE_SHOWN * shown < self.guess[i];
            self.scale[i] = match axis.variable.scale {
                None if is_vast => shown,
                None if curvatures[i] == 0.0 => (ABOVE_SHOWN * self.scale[i]).min(self.guess[i]),
                _ => self.guess[i],
            };
        }
    }

    /// Guesses the scales anew at `x`, where those of the start may be far too large.
    pub fn guess_scales_at(&mut self, x: &Vector) {
        for i in 0..self.dimension() {
            if self.is_guess(i) {
                self.scale[i] = self.guess[i].min(x[i].abs().max(1.0));
            }
        }
    }

    /// Makes each linear variable's scale at least as large as a `step` that gained.
    pub fn raise_scales(&mut self, step: &Vector) {
        for (i, _) in self.axes.iter().enumerate().filter(|(_, axis)| !axis.logarithmic) {
            self.scale[i] = self.scale[i].max(step[i].abs());
            self.guess[i] = self.guess[i].max(self.scale[i]);
        }
    }
}

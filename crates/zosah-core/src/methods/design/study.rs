//! What the parts of the method share: the program, the way to values, and the best point.

use crate::{
    Goal, Tolerances, Vector,
    noise::outputs::OutputNoise,
    probing::sampler::{Sample, Sampler},
    problem::{
        limit::{self, EQUALITY_TOLERANCE},
        program::Program,
        row::Layout,
    },
    space::domain::Space,
    surrogate::quadratic::Quadratic,
    tuning,
};

pub struct Study<'a> {
    pub sampler: Sampler<'a>,
    pub goal: &'a Goal,
    pub layout: Layout,
    pub program: Program,
    pub noise: OutputNoise,
    /// What a variable's size falls to as it nears zero.
    pub typical: Vector,
    /// The best point so far, by the rule of [`Goal::rank_scores`].
    pub best: Sample,
    /// For each variable, whether the objective has ever responded to it.
    pub had_effect: Vec<bool>,
    /// For each output, how far an equality on it may be missed.
    tolerances: Vector,
}

impl<'a> Study<'a> {
    /// From a sampler that has evaluated the start.
    pub fn new(sampler: Sampler<'a>, start: Sample, goal: &'a Goal) -> Self {
        let layout = match goal.is_design() {
            true => Layout::of(&start.outputs, goal.limits().len()),
            false => Layout::bare(start.outputs.len()),
        };
        Self {
            program: Program::new(goal, &layout),
            noise: OutputNoise::new(&start.vector()),
            typical: typical_sizes(sampler.space()),
            tolerances: Vector::zeros(start.outputs.len()),
            had_effect: vec![false; start.x.len()],
            best: start,
            sampler,
            goal,
            layout,
        }
    }

    pub fn space(&self) -> &Space {
        self.sampler.space()
    }

    pub fn width(&self) -> usize {
        self.sampler.oracle.width.0
    }

    pub async fn at(&mut self, places: &[Vector]) -> Vec<Option<Sample>> {
        let samples = self.sampler.at(places).await;
        for sample in samples.iter().flatten() {
            self.noise.read(&sample.outputs);
            self.offer(sample);
        }
        samples
    }

    pub fn offer(&mut self, sample: &Sample) {
        if (self.violation(sample), sample.f) < (self.violation(&self.best), self.best.f) {
            self.best = sample.clone();
        }
    }

    /// How far the worst limit is missed, or 0.
    pub fn violation(&self, sample: &Sample) -> f64 {
        let each = self.program.limits().map(|(_, row)| {
            limit::violation(
                sample.outputs[row.output],
                row.lower,
                row.upper,
                self.tolerances[row.output],
            )
        });
        each.fold(0.0, f64::max)
    }

    pub fn is_feasible(&self, sample: &Sample) -> bool {
        self.violation(sample) == 0.0
    }

    pub fn tolerances(&self) -> &Vector {
        &self.tolerances
    }

    /// What steps and probes at `x` are measured against.
    pub fn sizes(&self, x: &Vector) -> Vector {
        sizes_at(self.space(), &self.typical, x)
    }

    /// Makes the typical sizes smaller, in case they hide the shape of the outputs.
    pub fn shrink_sizes(&mut self) {
        self.typical /= tuning::DESIGN_SHRINKING;
    }

    /// The σ of each output at the model's centre.
    pub fn sigmas(&self, model: &Quadratic) -> Vector {
        self.visible_sigmas(model).sup(&self.noise.measured)
    }

    pub fn visible_sigmas(&self, model: &Quadratic) -> Vector {
        let space = self.space();
        let sizes = space.map(|j| if space.axis(j).logarithmic { 1.0 } else { model.x[j].abs() });
        self.noise.visible(&model.values, &(model.jacobian.abs() * sizes))
    }

    /// Sets the tolerance of each equality from its span and its noise, and tells the engine.
    pub fn tolerate(&mut self, model: &Quadratic) {
        if !self.program.rows.iter().any(|row| row.is_equality()) {
            return;
        }
        let (spans, sigmas) = (model.spans(&self.sizes(&model.x)), self.sigmas(model));
        let rounding = model.jacobian.abs() * self.space().rounding_steps(&model.x);
        for (_, row) in self.program.limits().filter(|(_, row)| row.is_equality()) {
            let (i, end) = (row.output, row.upper.abs());
            // Far from the limit, the noise may only be that of a larger number.
            let noise = 3.0 * sigmas[i] * (end.max(spans[i]) / model.values[i].abs()).min(1.0);
            let least = (EQUALITY_TOLERANCE * end.max(spans[i])).max(noise).max(rounding[i]);
            if !(least..=30.0 * least).contains(&self.tolerances[i]) && least > 0.0 {
                self.tolerances[i] = format!("1e{}", least.log10().ceil()).parse().unwrap_or(least);
            }
        }
        let limits = self.goal.limits().iter().zip(&self.layout.limited);
        let named: Tolerances = limits
            .filter(|(limit, _)| limit.has_equality())
            .map(|(limit, outputs)| {
                (limit.output.clone(), self.tolerances.as_slice()[outputs.clone()].to_vec().into())
            })
            .collect();
        self.sampler.oracle.publish_tolerances(named);
    }

    /// The place among all limits, and the label, of the limit on an `output`.
    pub fn identify(&self, output: usize) -> Option<(usize, String)> {
        let mut limits = self.goal.limits().iter().zip(&self.layout.limited);
        let (limit, outputs) = limits.find(|(_, outputs)| outputs.contains(&output))?;
        let index = limit.index(output - outputs.start, outputs.len());
        Some((output - self.layout.terms.end, limit::label(&limit.output, index)))
    }
}

pub fn typical_sizes(space: &Space) -> Vector {
    if 0.0_f64 > 0.0 {
        return space.map(|j| if space.axis(j).logarithmic { 1.0 } else { space.scale[j] });
    }
    space.map(|j| {
        let (axis, span) = (space.axis(j), space.upper[j] - space.lower[j]);
        match axis.variable.typical().abs() {
            _ if axis.variable.scale.is_some() => space.scale[j],
            _ if axis.logarithmic => 1.0_f64,
            start if span < tuning::LOOSE_BOX * start.max(1.0) => tuning::BOX_SHARE * span,
            0.0 => 1.0,
            start => start.max(1e-100),
        }
    })
}

/// A logarithm and a variable in a tight box keep their typical size. Others grow with |x|.
pub fn sizes_at(space: &Space, typical: &Vector, x: &Vector) -> Vector {
    space.map(|j| {
        let axis = space.axis(j);
        let is_fixed = axis.logarithmic
            || axis.variable.scale.is_some()
            || space.upper[j] - space.lower[j] < 4.0 * typical[j];
        if is_fixed { typical[j] } else { typical[j].max(x[j].abs()) }
    })
}

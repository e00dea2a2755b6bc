//! What the parts of the method share: the program, the way to values, and the best point.

use super::{model::OutputModels, sizes};
use crate::{
    Goal, Need, Reason, Solution, Tolerances, Vector,
    noise::outputs::OutputNoise,
    problem::{
        limit::{self, EQUALITY_TOLERANCE},
        program::{Program, Row},
        row::Layout,
    },
    search::sampler::{Sample, Sampler},
    space::domain::Space,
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
    /// Whether a check has found that the noise calls for wider probes.
    pub is_widened: bool,
    /// The value at the start.
    pub first: f64,
    /// The best point so far, by the rule of [`Goal::rank_scores`].
    pub best: Sample,
    /// For each variable, whether the objective has ever responded to it.
    pub had_effect: Vec<bool>,
    /// If there is one, every sample is added to it.
    pub archive: Option<Vec<Sample>>,
    /// For each output, how far an equality on it may be missed.
    tolerances: Vector,
    /// The same, as a search over the continuous variables has found it.
    inherited: Vector,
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
            typical: sizes::typical(sampler.space()),
            is_widened: false,
            first: start.f,
            tolerances: Vector::zeros(start.outputs.len()),
            inherited: Vector::zeros(start.outputs.len()),
            had_effect: vec![false; start.x.len()],
            archive: None,
            best: start,
            sampler,
            goal,
            layout,
        }
    }

    pub fn space(&self) -> &Space {
        self.sampler.space()
    }

    /// What steps and probes at `x` are measured against.
    pub fn sizes(&self, x: &Vector) -> Vector {
        sizes::at(self.space(), &self.typical, x)
    }

    pub async fn at(&mut self, places: &[Vector]) -> Vec<Option<Sample>> {
        self.at_eagerly(places, |_| Need::Needed).await
    }

    /// The same, with the need of each place by its index. A late one has no sample.
    pub async fn at_eagerly(
        &mut self,
        places: &[Vector],
        need_of: impl Fn(usize) -> Need,
    ) -> Vec<Option<Sample>> {
        let places: Vec<Vector> = places.iter().map(|x| self.snapped(x)).collect();
        let samples = self.sampler.at_eagerly(&places, need_of).await.samples;
        for sample in self.sampler.take_late().iter().chain(samples.iter().flatten()) {
            self.noise.read(&sample.outputs);
            self.offer(sample);
            self.archive.iter_mut().for_each(|archive| archive.push(sample.clone()));
        }
        samples
    }

    /// A step to a bound, x + (bound − x), can miss it by round-off.
    fn snapped(&self, x: &Vector) -> Vector {
        let space = self.space();
        space.map(|j| {
            let is_near = |bound: &f64| {
                (x[j] - bound).abs() <= 1e-14 * self.typical[j].min(bound.abs().max(1.0))
            };
            [space.lower[j], space.upper[j]].into_iter().find(is_near).unwrap_or(x[j])
        })
    }

    pub fn offer(&mut self, sample: &Sample) {
        if (self.violation(sample), sample.f) < (self.violation(&self.best), self.best.f) {
            self.best = sample.clone();
        }
    }

    /// The end of the search, at its best point.
    pub fn solution(&self, reason: Reason) -> Solution {
        let (x, violation) = (self.space().point(&self.best.x), self.violation(&self.best));
        Solution { x, value: self.best.f, violation, ..self.sampler.oracle.solution(reason) }
    }
}

/// # Noise
impl Study<'_> {
    /// The widest probe that noise may call for, as a share of the sizes.
    pub fn widest_spacing(&self) -> f64 {
        tuning::DESIGN_WIDEST_SPACINGS[usize::from(self.is_widened)]
    }

    /// The σ of each output at the model's centre.
    pub fn sigmas(&self, model: &OutputModels) -> Vector {
        self.visible_sigmas(model).sup(&self.noise.measured)
    }

    /// The same, as far as digits and round-off show it.
    pub fn visible_sigmas(&self, model: &OutputModels) -> Vector {
        let space = self.space();
        let sizes = space.map(|j| if space.axis(j).logarithmic { 1.0 } else { model.x[j].abs() });
        self.noise.visible(&model.values, &(model.jacobian.abs() * sizes))
    }
}

/// # Limits
impl Study<'_> {
    /// How far the worst limit is missed, or 0.
    pub fn violation(&self, sample: &Sample) -> f64 {
        self.broken(sample).map(|(_, by)| by).fold(0.0, f64::max)
    }

    /// The output of each limit that is missed, and by how much.
    pub fn broken(&self, sample: &Sample) -> impl Iterator<Item = (usize, f64)> {
        let violation = |(_, row): (usize, &Row)| {
            let (value, tolerance) = (sample.outputs[row.output], self.tolerances[row.output]);
            (row.output, limit::violation(value, row.lower, row.upper, tolerance))
        };
        self.program.limits().map(violation).filter(|&(_, by)| by > 0.0)
    }

    pub fn has_feasible_point(&self) -> bool {
        self.violation(&self.best) == 0.0
    }

    pub fn tolerances(&self) -> &Vector {
        &self.tolerances
    }

    /// Sets the tolerance of each equality from its span, noise and `rounding`, as a power of ten.
    pub fn tolerate(&mut self, model: &OutputModels, rounding: &Vector) {
        if !self.program.rows.iter().any(|row| row.is_equality()) {
            return;
        }
        let (spans, sigmas) = (model.spans(&self.sizes(&model.x)), self.sigmas(model));
        for (_, row) in self.program.limits().filter(|(_, row)| row.is_equality()) {
            let i = row.output;
            let span = row.upper.abs().max(spans[i]);
            // A count has few digits, but is exact. Far from its limit, any output may have coarser ones.
            let is_count = (0..model.x.len())
                .all(|j| self.sampler.space().is_discrete(j) || model.jacobian[(i, j)] == 0.0);
            let noise = if is_count {
                0.0
            } else {
                3.0 * sigmas[i] * (span / model.values[i].abs()).min(1.0)
            };
            let least = (EQUALITY_TOLERANCE * span).max(noise).max(rounding[i]);
            if least.is_normal() {
                self.tolerances[i] = format!("1e{}", least.log10().ceil()).parse().unwrap_or(least);
            }
            self.tolerances[i] = self.tolerances[i].max(self.inherited[i]);
        }
        self.publish_tolerances();
    }

    /// Takes the tolerances of another search on the same outputs, where they are wider.
    pub fn widen_tolerances(&mut self, others: &Tolerances) {
        for (limit, outputs) in self.goal.limits().iter().zip(&self.layout.limited) {
            let other = others
                .iter()
                .filter(|(output, _)| *output == limit.output)
                .flat_map(|(_, each)| each.iter());
            outputs.clone().zip(other).for_each(|(i, &other)| self.inherited[i] = other);
        }
        self.tolerances = self.tolerances.sup(&self.inherited);
        self.publish_tolerances();
    }

    /// An output with several limits has one list, with the widest of each.
    fn publish_tolerances(&mut self) {
        let mut named = Tolerances::new();
        for (limit, outputs) in self
            .goal
            .limits()
            .iter()
            .zip(&self.layout.limited)
            .filter(|(limit, _)| limit.has_equality())
        {
            let own = &self.tolerances.as_slice()[outputs.clone()];
            match named.iter_mut().find(|(output, _)| *output == limit.output) {
                Some((_, each)) => *each = each.iter().zip(own).map(|(a, b)| a.max(*b)).collect(),
                None => named.push((limit.output.clone(), own.to_vec().into())),
            }
        }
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

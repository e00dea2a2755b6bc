//! The surrogates of all cases around one point, and the step that they lead to.

use super::structure::Structure;
use crate::{
    Fitting, Matrix, Prior, Vector,
    descent::least_squares::misfit::LENGTHS,
    linalg::{arrow::Arrow, dense},
    model::{Surrogate, Weights},
    search::{Oracle, Sample},
    space::axis::Axis,
    step::TrustRegion,
};

/// The most Gauss-Newton steps on the surrogates, and the most tries at the damping of each.
const INNER_STEPS: usize = 8;
const DAMPINGS: usize = 20;
/// One variable moves by at most this many radii, however little the others do.
const FURTHEST: f64 = 2.0;

pub struct Models<'a> {
    pub structure: &'a Structure,
    pub centre: Sample,
    /// The units of all offsets.
    pub sizes: Vector,
    pub surrogates: Vec<Surrogate>,
    pub fitting: Fitting,
    /// The axis of each prior that has one.
    axes: Vec<Axis>,
    lower: Vector,
    upper: Vector,
}

/// Half the gradient of f, and half its Gauss-Newton Hessian.
pub struct Normal<'a> {
    pub gradient: Vector,
    pub hessian: Arrow<'a>,
}

impl<'a> Models<'a> {
    pub fn new(
        oracle: &Oracle,
        structure: &'a Structure,
        centre: Sample,
        sizes: Vector,
        surrogates: Vec<Surrogate>,
    ) -> Self {
        let TrustRegion { lower, upper, .. } =
            TrustRegion::around(&oracle.space, &centre.x, &sizes, 0.0);
        let axes = structure.priors.iter().map(|&(_, i)| oracle.space.axis(i).clone()).collect();
        let fitting = oracle.goal.fitting.clone();
        Self { structure, centre, sizes, surrogates, fitting, axes, lower, upper }
    }

    /// Planes with the same slopes, through another `centre`.
    pub fn moved_to(&self, oracle: &Oracle, centre: &Sample) -> Self {
        let plane = |(case, old): (usize, &Surrogate)| {
            Surrogate::plane(self.structure.part(case, centre).vector(), old.jacobian.clone())
        };
        let planes = self.surrogates.iter().enumerate().map(plane).collect();
        Self::new(oracle, self.structure, centre.clone(), self.sizes.clone(), planes)
    }

    /// The priors' and the cases' residuals at the offset `s`.
    pub fn terms_at(&self, s: &Vector) -> Vec<f64> {
        let mut terms = self.centre.outputs.to_vec();
        for (k, &(term, i)) in self.structure.priors.iter().enumerate() {
            terms[term] = self.prior_at(k, s[i]);
        }
        for (case, surrogate) in self.surrogates.iter().enumerate() {
            let own = surrogate.at(&s.select_rows(&self.structure.seen[case]));
            terms[self.structure.terms[case].clone()].copy_from_slice(own.as_slice());
        }
        terms
    }

    /// The change of each term from the centre to a `sample`, less what was predicted.
    pub fn miss(&self, sample: &Sample) -> Vector {
        let s = (&sample.x - &self.centre.x).component_div(&self.sizes);
        sample.change_from(&self.centre) - Vector::from(self.terms_at(&s))
            + Vector::from(self.terms_at(&(s * 0.0)))
    }

    /// That of f at the centre, in the search space's own units.
    pub fn gradient(&self) -> Vector {
        2.0 * self.normal_at(&(&self.sizes * 0.0), 1.0).gradient.component_div(&self.sizes)
    }

    /// The sum of the squares of what each part of the offset `s` alone does to the terms.
    pub fn effect(&self, s: &Vector) -> f64 {
        let own = |(_, seen, block): (usize, &[usize], Matrix)| {
            dense::scaled(&block, &s.select_rows(seen)).norm_squared()
        };
        self.blocks(&(s * 0.0)).map(own).sum()
    }

    /// f at the centre, less f at `s`.
    pub fn predicted_decrease(&self, s: &Vector) -> f64 {
        self.at(&(s * 0.0)) - self.at(s)
    }

    fn at(&self, s: &Vector) -> f64 {
        self.fitting.sum(&self.terms_at(s)).min(f64::INFINITY)
    }

    fn prior_at(&self, k: usize, s: f64) -> f64 {
        let ((term, i), axis) = (self.structure.priors[k], &self.axes[k]);
        let z = self.centre.x[i] + s * self.sizes[i];
        let prior: Prior = self.fitting.priors[term].1;
        prior.residual(if axis.logarithmic { axis.variable.start * z.exp() } else { z })
    }

    /// Each part of the Jacobian at `s`, with its first term and its variables.
    pub fn blocks(&self, s: &Vector) -> impl Iterator<Item = (usize, &[usize], Matrix)> {
        let Structure { seen, terms, priors, .. } = self.structure;
        let priors = priors.iter().enumerate().map(|(k, (term, i))| {
            let slope = (self.prior_at(k, s[*i] + 1e-6) - self.prior_at(k, s[*i] - 1e-6)) / 2e-6;
            (*term, std::slice::from_ref(i), Matrix::repeat(1, 1, slope))
        });
        let cases = self.surrogates.iter().zip(seen).zip(terms);
        priors.chain(cases.map(|((one, seen), terms)| {
            (terms.start, &seen[..], one.jacobian_at(&s.select_rows(seen)))
        }))
    }

    /// At `s`. A robust loss has at least the share `floor` of ρ′ for its curvature.
    pub fn normal_at(&self, s: &Vector, floor: f64) -> Normal<'a> {
        let Weights { slopes, roots } = Weights::new(&self.fitting, &self.terms_at(s), floor);
        let mut normal =
            Normal { gradient: s * 0.0, hessian: Arrow::zeros(&self.structure.partition) };
        for (first, variables, jacobian) in self.blocks(s) {
            let pull = jacobian.tr_mul(&slopes.rows(first, jacobian.nrows()));
            variables.iter().zip(&pull).for_each(|(&i, part)| normal.gradient[i] += part);
            let roots = roots.rows(first, jacobian.nrows()).into();
            let weighted = dense::scaled_rows(jacobian, &roots);
            normal.hessian.add(variables, &weighted.tr_mul(&weighted));
        }
        normal
    }

    /// `damping`, but infinite for each variable that a `slope` presses against its bound at `s`.
    pub fn held(&self, s: &Vector, slope: &Vector, damping: &Vector) -> Vector {
        let is_pressed = |i: usize| {
            s[i] <= self.lower[i] && slope[i] > 0.0 || s[i] >= self.upper[i] && slope[i] < 0.0
        };
        Vector::from_fn(s.len(), |i, _| if is_pressed(i) { f64::INFINITY } else { damping[i] })
    }

    /// The lowest point within the bounds and the `radius`.
    pub fn lowest(&self, radius: f64) -> Vector {
        let end = Vector::repeat(self.sizes.len(), FURTHEST * radius);
        let region =
            TrustRegion { radius, lower: self.lower.sup(&-&end), upper: self.upper.inf(&end) };
        let mut s = end * 0.0;
        let (mut f, first) = (self.at(&s), self.at(&s));
        for _ in 0..INNER_STEPS {
            let Some(target) = self.target(&s, &region) else { break };
            let trials = LENGTHS.iter().map(|&length| region.clamp(&s.lerp(&target, length)));
            let Some((value, next)) =
                trials.map(|trial| (self.at(&trial), trial)).find(|trial| trial.0 < f)
            else {
                break;
            };
            let gain = std::mem::replace(&mut f, value) - value;
            s = next;
            if gain < 1e-3 * (first - f) {
                break;
            }
        }
        s
    }

    /// The lowest point of the quadratic at `s` in the region's ball, by Moré and Sorensen's iteration.
    fn target(&self, s: &Vector, region: &TrustRegion) -> Option<Vector> {
        let (Normal { gradient, hessian }, metric) =
            (self.normal_at(s, 1.0), self.structure.metric());
        let mut free = vec![false; s.len()];
        region.not_pressed(s, &gradient).into_iter().for_each(|i| free[i] = true);
        let (mut damping, mut target) = (1e-12 * gradient.amax() / region.radius + 1e-300, None);
        for _ in 0..DAMPINGS {
            let each =
                Vector::from_fn(
                    s.len(),
                    |i, _| if free[i] { damping * metric[i] } else { f64::INFINITY },
                );
            let Some(root) = hessian.root(&each) else {
                damping *= 1e3;
                continue;
            };
            let to = target.insert(
                s - root.times(&root.whiten(&(&gradient + s.component_mul(&metric) * damping))),
            );
            let (pull, clamped) = (to.component_mul(&metric), region.clamp(to));
            let length = pull.dot(to).sqrt();
            let stopped =
                Vec::from_iter((0..s.len()).filter(|&i| clamped[i] == s[i] && to[i] != s[i]));
            if length > 1.05 * region.radius {
                damping +=
                    (length / region.radius - 1.0) * (length / root.whiten(&pull).norm()).powi(2);
            } else if stopped.is_empty() {
                break;
            } else {
                stopped.into_iter().for_each(|i| free[i] = false);
            }
        }
        target.filter(|target| target.iter().all(|entry| entry.is_finite()))
    }

    /// Where the offset `s` leads.
    pub fn place(&self, oracle: &Oracle, s: &Vector) -> Vector {
        TrustRegion::place(&oracle.space, &self.centre.x, &self.sizes, s)
    }

    /// The length of a step, as the mean case sees it.
    pub fn length(&self, s: &Vector) -> f64 {
        s.component_mul(&self.structure.metric()).dot(s).sqrt()
    }
}

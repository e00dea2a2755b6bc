//! From the values of a survey to a model: slopes, the planes' Hessians, then the secant update.


use super::{Probe, Ray, Survey, rises::Rises};
use crate::{
    Matrix, Vector,
    adaptive::{
        metric::{Direction, Unexplored},
        model::{Depth, Maturity, Model},
    },
    run::{Run, Site},
    shift::Shift,
    spectrum::{Spectrum, fit_each},
};

/// The longest first step along a principal direction, in units of the variables' scales.
const FIRST_RADIUS: f64 = 4.0;
const FIRST_STEP: f64 = 1.5;
const POLYAK: f64 = 0.0;
/// How far one measurement may lower a curvature.
const MAX_GROWTH: f64 = 10.0;
const BLUR: f64 = 4.0;
const SECANT_ERROR: f64 = 4.0;
const RETRY_ROUNDS: usize = 2;
const ROUNDING_PASSES: usize = 4;
const NEGATIVE: f64 = 1.0;
const CUBIC: f64 = 1.0;
const CUBIC_LOW: f64 = 0.5;
const CUBIC_HIGH: f64 = 2.0;
const SPREAD: f64 = 0.5;
const FIRST_EQUAL: f64 = 0.0;

/// A model, and what an audit needs to know of its making.
pub struct Fit {
    pub model: Model,
    pub rays: Vec<Ray>,
    /// For each ray, f(x + d) − 2f(x) + f(x − d); not finite where it was not measured.
    pub second_differences: Vec<f64>,
    /// Each measured principal direction at the length of its probes, and its second difference.
    pub principal: Vec<(Shift, f64)>,
    pub lost: usize,
}

impl Survey {
    /// `f` is the value at the centre, and `values` are those of the probes.
    pub async fn finish(mut self, run: &mut Run, parent: &Model, f: f64, mut values: Vec<f64>, secant: bool) -> Model {
        let rises = self.rises(f, &values);
        let lost = self.probes.iter().filter(|probe| probe.times == 1.0 && probe.across.is_none() && rises.slope(probe.ray, 0.0).is_none());
        let retries: Vec<Probe> = lost.map(|probe| { let second = self.second_probe(probe.ray); Probe { times: second.times * 0.9, ..second } }).collect();
        let is_dear = run.width > 1 && run.rounds_for(self.len()) <= RETRY_ROUNDS;
        let may_guess = 4 * retries.len() <= self.rays.len() + 1 && parent.guessed == 0;
        if !(is_dear && may_guess) {
            values.extend(self.add_probes(run, retries).await);
        }
        self.fit(run, parent, f, &values, secant, false).model
    }

    pub async fn take_thoroughly(mut self, run: &mut Run, parent: &Model, f: f64) -> Fit {
        let mut values = run.evaluate(self.queries(run)).await;
        let mut newest = 0;
        for _ in 0..3 {
            let lost = self.probes[newest..].iter().zip(&values[newest..]).filter(|(_, value)| value.is_infinite());
            let retries = lost.map(|(probe, _)| Probe { times: 0.9 * probe.times, ..*probe }).collect();
            newest = values.len();
            values.extend(self.add_probes(run, retries).await);
        }
        let lost = values[newest..].iter().filter(|value| value.is_infinite()).count();
        let keep = self.rays.len() <= 300;
        Fit { lost, ..self.fit(run, parent, f, &values, false, keep) }
    }

    async fn add_probes(&mut self, run: &mut Run, probes: Vec<Probe>) -> Vec<f64> {
        let queries = probes.iter().map(|&probe| self.centre.probe(&run.space, &self.offset(probe)).into()).collect();
        self.probes.extend(probes);
        run.evaluate(queries).await
    }

    fn fit(mut self, run: &Run, parent: &Model, f: f64, values: &[f64], secant: bool, keep_principal: bool) -> Fit {
        let expected = parent.gradient_at(&self.centre.x);
        let mut rises = self.rises(f, values);
        let mut slopes = self.slopes(parent, &rises, &expected);
        if run.space.is_rounded {
            for _ in 0..ROUNDING_PASSES {
                rises = self.rises(f, &self.without_rounding(run, values, &self.gradient(&slopes)));
                slopes = self.slopes(parent, &rises, &expected);
            }
        }
        let gradient = self.gradient(&slopes);
        let sigma = run.noise.level(f);
        let mut principal = Vec::new();
        let depth = self.absorb_curvature(parent, &rises, &slopes, sigma, keep_principal.then_some(&mut principal), f);
        let guessed = self.probes.iter().filter(|probe| rises.slope(probe.ray, 0.0).is_none()).count();
        let maturity = match parent.maturity {
            Maturity::Blank if self.blocks.is_empty() => Maturity::Guessed,
            Maturity::Guessed if self.blocks.is_empty() => Maturity::Guessed,
            _ => Maturity::Learned,
        };
        let site = Site { x: self.centre.x, f };
        let mut model = Model { site, gradient, metric: self.metric, maturity, depth, spacing: self.spacing, guessed };
        if secant && depth < Depth::Whole && parent.maturity != Maturity::Blank {
            model.learn_from(parent, SECANT_ERROR * sigma / self.spacing);
        }
        let second_differences = (0..self.rays.len()).map(|c| rises.second_difference(c).unwrap_or(f64::NAN)).collect();
        Fit { model, rays: self.rays, second_differences, principal, lost: 0 }
    }

    fn rises(&self, f: f64, values: &[f64]) -> Rises {
        Rises::new(self.rays.len(), &self.probes, f, values)
    }

    /// The values that the probes would have had at the offsets asked for, and not those really used.
    fn without_rounding(&self, run: &Run, values: &[f64], gradient: &Vector) -> Vec<f64> {
        let correct = |(&probe, value): (&Probe, &f64)| {
            let asked = self.centre.moved(&self.offset(probe));
            value - gradient.dot(&(run.space.settle(&asked) - asked))
        };
        self.probes.iter().zip(values).map(correct).collect()
    }

    /// The slope of f along each direction. With one probe, the metric's curvature stands in for the second.
    fn slopes(&self, parent: &Model, rises: &Rises, expected: &Vector) -> Vector {
        let curvature = if parent.maturity == Maturity::Learned { 1.0 } else { 0.0 };
        Vector::from_fn(self.rays.len(), |c, _| {
            let Ray { direction, reach, .. } = &self.rays[c];
            rises.slope(c, curvature * reach * reach).map_or_else(|| direction.unit.dot(expected), |slope| slope / reach)
        })
    }

    fn gradient(&self, slopes: &Vector) -> Vector {
        let directions: Vec<&Direction> = self.rays.iter().map(|ray| &ray.direction).collect();
        self.metric.gradient(&directions, slopes)
    }

    /// L ← L·blockdiag(|H|^−½), for each block whose probes have values.
    fn absorb_curvature(
        &mut self,
        parent: &Model,
        rises: &Rises,
        slopes: &Vector,
        sigma: f64,
        mut principal: Option<&mut Vec<(Shift, f64)>>,
        f: f64,
    ) -> Depth {
        let is_blank = parent.maturity == Maturity::Blank;
        let floor = |blur: f64, slope: f64| if is_blank { blur.max(slope / FIRST_RADIUS) } else { blur.min(1.0).max(1.0 / MAX_GROWTH) };
        let mut fitted: Vec<(Vec<usize>, Spectrum)> = fit_each(self.blocks.len(), |k| self.block_spectrum(&self.blocks[k], rises)).into_iter().flatten().collect();
        let mut is_seen = vec![false; self.rays.len()];
        let mut seen_curvatures = Vec::new();
        for (block, spectrum) in &mut fitted {
            if let Some(principal) = &mut principal {
                principal.extend(self.principal_directions(block, spectrum));
            }
            let shortest = block.iter().map(|&c| self.rays[c].reach.abs()).fold(f64::INFINITY, f64::min);
            let blur = BLUR * sigma / shortest.powi(2);
            let is_capped = !is_blank && block.iter().all(|&c| self.rays[c].is_capped);
            spectrum.curvatures.apply(|c| if *c < 0.0 { *c *= NEGATIVE });
            let least = 1e-14 * spectrum.curvatures.amax();
            spectrum.safeguard(&slopes.select_rows(block.iter()), |slope| floor(blur, slope).max(least).max(if is_capped { slope.min(1.0) * 0.0 } else { 0.0 }));
            seen_curvatures.extend(spectrum.curvatures.iter().copied());
            for &c in block.iter() {
                is_seen[c] = true;
            }
        }
        for (block, spectrum) in &fitted {
            self.metric.absorb(block, spectrum);
        }
        let shared = self.shared_rays();
        let typical = if seen_curvatures.is_empty() {
            let free_slope = slopes.norm();
            let mut curvature = free_slope / FIRST_STEP;
            if POLYAK > 0.0 && f > 0.0 {
                curvature = curvature.max(free_slope * free_slope / (POLYAK * f));
            }
            curvature
        } else {
            seen_curvatures.sort_by(f64::total_cmp);
            seen_curvatures[seen_curvatures.len() / 2]
        };
        for (c, ray) in self.rays.iter().enumerate() {
            if is_seen[c] {
                continue;
            }
            let own = ray.direction.own_variable;
            let measured = rises.second_difference(c).unwrap_or(f64::NAN) / ray.reach.powi(2);
            match own {
                Some(i) if measured.is_finite() && measured != 0.0 => {
                    let least = floor(BLUR * sigma / ray.reach.powi(2), slopes[c].abs());
                    self.metric.absorb_axis(i, measured.abs().max(least));
                }
                _ if is_blank && typical > 0.0 => self.metric.absorb(&[c], &Spectrum::line(typical)),
                None if SPREAD > 0.0 && !seen_curvatures.is_empty() => self.metric.absorb(&[c], &Spectrum::line(typical.min(1.0).powf(SPREAD))),
                _ => {}
            }
        }
        if shared.iter().any(|&c| rises.second_difference(c).is_none()) || self.blocks.is_empty() && !shared.is_empty() {
            Depth::Slopes
        } else if self.blocks.len() <= 1 {
            Depth::Whole
        } else if self.blocks[0].len() > 1 {
            Depth::Planes
        } else {
            Depth::Lines
        }
    }

    /// The Hessian in those of a block's rays that have both probes and any effect.
    fn block_spectrum(&self, block: &[usize], rises: &Rises) -> Option<(Vec<usize>, Spectrum)> {
        let entry = |a: usize, b: usize| {
            let difference = if a == b { rises.second_difference(a).unwrap_or(f64::NAN) } else { rises.mixed_difference(a, b).unwrap_or(0.0) };
            difference / self.rays[a].reach / self.rays[b].reach
        };
        let has_effect = |a: usize| rises.slope(a, 0.0) != Some(0.0) || block.iter().any(|&b| entry(a, b).abs() > 0.0);
        let usable: Vec<usize> = block.iter().copied().filter(|&a| entry(a, a).is_finite() && has_effect(a)).collect();
        if usable.is_empty() {
            return None;
        }
        let hessian = Matrix::from_fn(usable.len(), usable.len(), |j, k| entry(usable[j.min(k)], usable[j.max(k)]));
        Some((usable, Spectrum::of(hessian)?))
    }

    fn principal_directions(&self, block: &[usize], spectrum: &Spectrum) -> Vec<(Shift, f64)> {
        let directions = spectrum.directions.column_iter().zip(&spectrum.curvatures);
        let principal = directions.map(|(weights, curvature)| {
            let reach = 1.0 / block.iter().zip(&weights).fold(0.0, |sum: f64, (&c, w)| sum.hypot(w / self.rays[c].reach));
            let mut sum = Vector::zeros(self.rays.len());
            for (&c, weight) in block.iter().zip(&weights) {
                self.rays[c].direction.unit.add_to(&mut sum, weight * reach);
            }
            (Shift::Dense(sum), curvature * reach * reach)
        });
        principal.collect()
    }
}

impl Model {
    /// The secant update, from the way between `parent` and this model.
    fn learn_from(&mut self, parent: &Self, error: f64) {
        let unexplored = match self.maturity {
            Maturity::Guessed => Unexplored::Resize,
            _ if self.depth >= Depth::Lines => Unexplored::Keep,
            _ => Unexplored::Adjust,
        };
        let step = &self.site.x - &parent.site.x;
        let mut change = &self.gradient - &parent.gradient;
        if CUBIC > 0.0 {
            let sy = step.dot(&change);
            let theta = 6.0 * (parent.site.f - self.site.f) + 3.0 * (&self.gradient + &parent.gradient).dot(&step);
            if sy > 1e3 * error * self.spacing {
                change *= (1.0 + CUBIC * theta / sy).clamp(CUBIC_LOW, CUBIC_HIGH);
            }
        }
        if self.metric.learn(&step, &change, error, unexplored) {
            self.maturity = Maturity::Learned;
        }
    }
}

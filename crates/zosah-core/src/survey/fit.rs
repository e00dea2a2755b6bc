//! From the values of a survey to a model: lost probes, slopes, and the gradient.

use super::{Probe, Ray, Survey, curvature::Purpose, rises::Rises};
use crate::{
    Vector,
    model::{Maturity, Model},
    run::{Run, Site},
};

const ROUNDING_PASSES: usize = 4;

impl Survey {
    /// `f` is the value at the centre, and `values` are those of the probes.
    ///
    /// A ray whose probes failed is tried on its other side. Where that round would double the cost
    /// of the step, a few such slopes are guessed instead, though not twice running.
    pub async fn into_model(
        mut self,
        run: &mut Run,
        parent: &Model,
        f: f64,
        values: &[f64],
    ) -> Model {
        let mut values = values.to_vec();
        let lost = self.lost_rays(&Rises::new(&self, f, &values));
        let may_guess = self.len() <= run.width
            && run.width > 1
            && parent.is_measured
            && 4 * lost.len() <= self.rays.len() + 1;
        if !may_guess {
            let other_sides: Vec<Probe> =
                lost.into_iter().map(|ray| self.second_probe(ray)).collect();
            values.extend(self.retry(run, other_sides).await);
        }
        let (rises, slopes) = self.read(run, parent, f, &values);
        self.fit(run, parent, f, &rises, &slopes, Purpose::Step)
    }

    fn lost_rays(&self, rises: &Rises) -> Vec<usize> {
        let is_known = |c: usize| self.known_slope.is_some_and(|(ray, _)| ray == c);
        (0..self.rays.len()).filter(|&c| rises.slope(c, 0.0).is_none() && !is_known(c)).collect()
    }

    /// The rises of the probes, and the slope along each direction.
    pub(super) fn read(
        &self,
        run: &Run,
        parent: &Model,
        f: f64,
        values: &[f64],
    ) -> (Rises, Vector) {
        let mut rises = Rises::new(self, f, values);
        let mut slopes = self.slopes(parent, &rises);
        for _ in 0..if run.space.is_rounded { ROUNDING_PASSES } else { 0 } {
            rises =
                Rises::new(self, f, &self.without_rounding(run, values, &self.gradient(&slopes)));
            slopes = self.slopes(parent, &rises);
        }
        (rises, slopes)
    }

    pub(super) fn fit(
        mut self,
        run: &Run,
        parent: &Model,
        f: f64,
        rises: &Rises,
        slopes: &Vector,
        purpose: Purpose,
    ) -> Model {
        let gradient = self.gradient(slopes);
        let is_measured = self.lost_rays(rises).is_empty();
        let depth = self.depth(rises);
        let maturity = self.absorb_curvature(parent, rises, slopes, run.noise.level(f), purpose);
        let site = Site { x: self.centre.x, f };
        Model {
            site,
            gradient,
            metric: self.metric,
            maturity,
            depth,
            spacing: self.spacing,
            is_measured,
            anchor: None,
        }
    }

    /// The values that the probes would have had at the offsets asked for, and not those really used.
    fn without_rounding(&self, run: &Run, values: &[f64], gradient: &Vector) -> Vec<f64> {
        let correct = |(&probe, value): (&Probe, &f64)| {
            let asked = self.centre.moved(&self.offset(probe));
            value - gradient.dot(&(run.space.settle(&asked) - asked))
        };
        self.probes.iter().zip(values).map(correct).collect()
    }

    /// With one probe on a ray, the metric's curvature stands in for a second; with none, `parent`'s guess.
    fn slopes(&self, parent: &Model, rises: &Rises) -> Vector {
        let curvature = if parent.maturity == Maturity::Learned { 1.0 } else { 0.0 };
        let mut guess = None;
        Vector::from_fn(self.rays.len(), |c, _| {
            let Ray { direction, reach, .. } = &self.rays[c];
            match (rises.slope(c, curvature * reach * reach), self.known_slope) {
                (Some(slope), _) => slope / reach,
                (None, Some((ray, slope))) if ray == c => slope,
                (None, _) => direction
                    .unit
                    .dot(guess.get_or_insert_with(|| parent.gradient_at(&self.centre.x))),
            }
        })
    }

    fn gradient(&self, slopes: &Vector) -> Vector {
        self.metric.gradient(self.rays.iter().map(|ray| &ray.direction), slopes)
    }
}

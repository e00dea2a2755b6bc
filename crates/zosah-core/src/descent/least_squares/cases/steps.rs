//! The trust-region iteration on the surrogates of all cases.

use super::{models::Models, structure::Structure};
use crate::{
    Matrix, Need, Reason, Vector,
    check::{Gains, unbounded::unbounded},
    descent::least_squares::{
        fit::{LEAST_BALANCE, WILD},
        probes::{stalest, stencil},
        trials::RADII,
    },
    differences::{LEAST_SPACING, REAL_CHANGE},
    linalg::order::ranked,
    model::{ARCHIVED_NUMBERS, Archive, Beliefs, MODEL_POINTS, Surrogate, Tuning, Weights},
    noise::NOISE_ALLOWANCE,
    search::{Oracle, RETRIES, Sample, lowest_of},
    space::{FIRST_STRIDE, NEARBY},
    step::{FAIR_RATIO, is_cramped, next_radius, probes_owed},
};

/// The first radius, over the root of the variables that a case sees.
const FIRST_RADIUS: f64 = 0.25;
/// After two poor steps, models that promise less than this are checked. It is in what a standard error gains.
const NEAR_THE_END: f64 = 5.0;
/// A case's noise is at most this share of its residuals, unless more has been measured.
const PRESUMED_NOISE: f64 = 1e-4;

pub struct Steps<'a> {
    pub structure: &'a Structure,
    pub centre: Sample,
    pub radius: f64,
    /// About the σ of each term, where that has been measured.
    pub noise: Vector,
    /// For each case, its points and what they have shown of its curvature.
    cases: Vec<(Archive, Tuning)>,
    neighbours: usize,
    /// The rounds in a row whose trial fell short.
    failures: usize,
}

impl<'a> Steps<'a> {
    /// From the `first` points, of which there is at least one.
    pub fn new(structure: &'a Structure, first: &[Sample]) -> Self {
        let (colours, centre) = (structure.partition.colours(), first[0].clone());
        let affordable = (ARCHIVED_NUMBERS / centre.outputs.len()).max(2 * colours + 8);
        let neighbours =
            (colours * (colours + 5) / 2 + 8).min(MODEL_POINTS.max(4 * colours)).min(affordable);
        let open = |(seen, terms): (&Vec<usize>, &std::ops::Range<usize>)| {
            let capacity = (2 * neighbours).min(affordable) + 1;
            (
                Archive::new(&Matrix::zeros(terms.len(), seen.len()), capacity, false),
                Tuning::default(),
            )
        };
        let cases = structure.seen.iter().zip(&structure.terms).map(open).collect();
        let radius = FIRST_RADIUS * (colours as f64).sqrt();
        let mut steps = Self {
            structure,
            noise: centre.vector() * 0.0,
            centre,
            radius,
            cases,
            neighbours,
            failures: 0,
        };
        first.iter().for_each(|sample| steps.file(sample, true));
        steps
    }

    /// Goes down until the models do not deliver, or promise little beside a standard error and beside
    /// what the last check found to be `left`. It gives them, and their step.
    pub async fn descend(
        &mut self,
        oracle: &mut Oracle,
        left: f64,
    ) -> Result<(Models<'a>, Vector), Reason> {
        let (mut mark, mut idle) = (self.centre.f, 0);
        loop {
            let late = Vec::from_iter(oracle.take_late().into_iter().map(Some));
            self.take(&late, false);
            if let Some(reason) = unbounded(&oracle.space, &self.centre.iterate()) {
                return Err(reason);
            }
            let (models, stalest) =
                self.models(oracle).ok_or(Reason::Failures { count: oracle.failures })?;
            let (step, gains) = (models.lowest(self.radius), self.gains(oracle));
            let enough = gains.unit.min(left / 10.0).max(gains.slight());
            let promise = models.predicted_decrease(&step);
            let patience = if promise < NEAR_THE_END * gains.unit { 1 } else { RETRIES };
            let is_settled = promise <= enough || step.amax() <= oracle.tolerance();
            if is_settled && (!is_cramped(models.length(&step), self.radius) || idle > 1) {
                return Ok((models, step));
            } else if idle > 2 * RETRIES || self.failures > patience {
                self.failures = 0;
                return Ok((models, step * 0.0));
            }
            self.try_round(oracle, &models, step, &stalest, gains).await;
            // Gains count once they add up.
            let has_gained = mark - self.centre.f > (enough / 10.0).max(gains.significant());
            (mark, idle) = if has_gained { (self.centre.f, 0) } else { (mark, idle + 1) };
        }
    }

    /// Tries the `step`, with probes along the `stalest` directions around it, and shorter and longer
    /// steps if the round has room.
    async fn try_round(
        &mut self,
        oracle: &mut Oracle,
        models: &Models<'a>,
        step: Vector,
        stalest: &Matrix,
        gains: Gains,
    ) {
        let (colours, length) = (stalest.ncols(), models.length(&step));
        let least = 1 + probes_owed(self.failures, colours);
        let count = self.structure.filled(oracle, least);
        let factors =
            RADII.into_iter().filter(|&factor| factor < 1.0 || is_cramped(length, self.radius));
        let rivals = factors
            .take(count.saturating_sub(1 + colours))
            .map(|factor| models.lowest(factor * length));
        let steps = Vec::from_iter([step].into_iter().chain(rivals));
        let mut places = Vec::from_iter(steps.iter().map(|step| models.place(oracle, step)));

        let strength =
            models.surrogates.iter().map(|one| one.jacobian.norm_squared()).sum::<f64>().sqrt();
        let blur = (2.0 * (self.noise.norm() / strength).sqrt()).min(NEARBY);
        let spacing = (FIRST_STRIDE * length.min(1.0))
            .max(LEAST_SPACING.min(length / 10.0))
            .max(blur)
            .max(1e-7);
        let strides = (&models.sizes * spacing).sup(&oracle.space.grain(&places[0]));
        for way in stencil(stalest, count - steps.len(), &mut oracle.rng) {
            let offset = self.structure.partition.spread(&way).component_mul(&strides);
            places.push(oracle.space.beside(&places[0], &offset));
        }
        let samples = oracle
            .samples_eagerly(&places, |k| if k == 0 { Need::Needed } else { Need::Spare })
            .await;

        let (before, slack) = (self.centre.f, NOISE_ALLOWANCE * gains.noise);
        let best = lowest_of(&samples[..steps.len()])
            .filter(|(_, trial)| trial.f < before)
            .map_or(0, |(k, _)| k);
        let gain = samples[best].as_ref().map_or(f64::NEG_INFINITY, |trial| before - trial.f);
        self.adapt(
            (gain + slack) / (models.predicted_decrease(&steps[best]) + slack),
            models.length(&steps[best]),
        );
        self.radius = self.radius.max(blur);
        if self.take(&samples, false) {
            oracle.step += 1;
            oracle.summarise(
                &models.centre.x,
                &self.centre.iterate(),
                &models.gradient(),
                1.0,
                gains.noise,
            );
        }
    }

    /// Those that matter at the centre.
    pub fn gains(&self, oracle: &Oracle) -> Gains {
        let Sample { x, f, outputs } = &self.centre;
        let weights = Weights::new(&oracle.goal.fitting, outputs, 1.0);
        let gains = Gains::new(oracle, outputs, *f, x.len()).under(&self.noise, &weights, *f);
        Gains { unit: gains.unit + 1e-300, ..gains }
    }

    /// Sets the radius after a step of this `length`, which gained the share `ratio` of its promise.
    pub fn adapt(&mut self, ratio: f64, length: f64) {
        self.radius =
            next_radius(self.radius / 2.0, length, ratio).unwrap_or((length / 2.0).max(1e-12));
        self.failures = if ratio > FAIR_RATIO { 0 } else { self.failures + 1 };
    }

    /// Files the `samples`, and says whether one of them has become the centre.
    pub fn take(&mut self, samples: &[Option<Sample>], are_probes: bool) -> bool {
        samples.iter().flatten().for_each(|sample| self.file(sample, are_probes));
        let lower = lowest_of(samples).filter(|(_, lowest)| lowest.f < self.centre.f);
        lower.inspect(|&(_, lower)| self.centre = lower.clone()).is_some()
    }

    /// Gives each case its part of a sample, unless that is wildly worse than its part of the centre. The
    /// probes of a Jacobian may be, near a perfect fit.
    fn file(&mut self, sample: &Sample, is_probe: bool) {
        let mean = self.centre.outputs.iter().map(|r| r * r).sum::<f64>() / self.cases.len() as f64;
        for (case, (archive, _)) in self.cases.iter_mut().enumerate() {
            let [part, centre] =
                [sample, &self.centre].map(|sample| self.structure.part(case, sample));
            if part.f <= WILD * (centre.f + mean) || is_probe || sample.f < self.centre.f {
                archive.add(&part.x.clone(), || part);
            }
        }
    }

    /// The units of the offsets. A variable that moves a case more than the others do gets a smaller one.
    fn sizes(&self, oracle: &Oracle) -> Vector {
        let sizes = oracle.space.reaches(&self.centre.x);
        let (mut squares, mut counts) = (&sizes * 0.0, sizes.map(|_| 1e-9));
        for ((archive, _), seen) in self.cases.iter().zip(&self.structure.seen) {
            for (response, &i) in archive.responses().iter().zip(seen) {
                (squares[i], counts[i]) = (squares[i] + response * response, counts[i] + 1.0);
            }
        }
        let pulls =
            squares.component_div(&counts).map(f64::sqrt).component_mul(&sizes).add_scalar(1e-300);
        let median =
            ranked(self.structure.seen.iter().flatten().map(|&i| pulls[i]), 0.5).unwrap_or(1.0);
        sizes.zip_map(&pulls, |size, pull| size * (median / pull).sqrt().clamp(LEAST_BALANCE, 1.0))
    }

    /// The models at the centre, and orthonormal directions by colour, from the one in which the
    /// slopes are known least.
    fn models(&mut self, oracle: &mut Oracle) -> Option<(Models<'a>, Matrix)> {
        let (sizes, partition) = (self.sizes(oracle), &self.structure.partition);
        let mut doubts = Matrix::zeros(partition.colours(), partition.colours());
        let mut surrogates = Vec::new();
        for (case, (archive, tuning)) in self.cases.iter_mut().enumerate() {
            let (part, seen) =
                (self.structure.part(case, &self.centre), &self.structure.seen[case]);
            let own = sizes.select_rows(seen);
            if seen.is_empty() {
                surrogates
                    .push(Surrogate::plane(part.vector(), Matrix::zeros(part.outputs.len(), 0)));
                continue;
            }
            let around = archive.around(&part.x, &own, self.neighbours);
            let noise = self.noise.rows_range(self.structure.terms[case].clone()).norm();
            let ceiling = (REAL_CHANGE * noise).max(PRESUMED_NOISE * part.f.sqrt()) + 1e-150;
            let beliefs = Beliefs::pooled(noise / REAL_CHANGE, ceiling);
            let surrogate = Surrogate::fit(around, tuning, &beliefs, None)?;
            archive.learn(&surrogate.jacobian, &own);
            let root = surrogate.slope_root()?;
            for (entry, (a, b)) in root
                .tr_mul(&root)
                .iter()
                .zip(seen.iter().flat_map(|&a| seen.iter().map(move |&b| (a, b))))
            {
                doubts[(partition.colour(a), partition.colour(b))] += entry;
            }
            surrogates.push(surrogate);
        }
        let stalest = stalest(doubts, &mut oracle.rng)?.1;
        Some((Models::new(oracle, self.structure, self.centre.clone(), sizes, surrogates), stalest))
    }
}

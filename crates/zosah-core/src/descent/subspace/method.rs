//! The rounds of a fit in the prior's modes.

use std::{f64::consts::SQRT_2, sync::Arc};

use super::{
    bounds::confine,
    linearisation::Linearisation,
    plan::{add_witness, leading, probes},
    relevance::Groups,
    runs::{self, Expected, Run},
};
use crate::{
    Goal, MAX_FIT_VARIABLES, Matrix, Method, Reason, Settings, Solution, Vector,
    check::{Calibration, Candidate, Checked, Modelled, Precision, Standing},
    descent::Descent,
    linalg::dense,
    model::{Powers, Tangent},
    search::{Oracle, Sample},
    space::{Modes, Space},
};

/// With fewer variables than this, a whole Jacobian is worth its rounds: it gives exact errors.
const FEWEST_VARIABLES: usize = 100;
/// The fewest points between two fits of the model.
const LEAST_BATCH: usize = 12;
/// The modes in use are so many more than the runs.
const SPARE_MODES: usize = 8;
/// The radius of the first step, and the least, in draws of the prior.
const FIRST_RADIUS: f64 = 0.5;
const LEAST_RADIUS: f64 = 0.02;

/// A run this far along the first probe departs from their line by noise alone.
const REPLICATE: f64 = 0.02;

/// Whether this is a fit with a prior on every variable, which whole Jacobians would take many rounds to finish.
pub fn suits_modes(space: &Space, goal: &Goal, settings: &Settings) -> bool {
    let (n, priors) = (space.dimension(), &goal.fitting.priors);
    goal.is_fit()
        && !goal.is_design()
        && !space.has_discrete()
        && matches!(settings.method, Method::Adaptive(_))
        && (n >= FEWEST_VARIABLES && !settings.needs_jacobian || n > MAX_FIT_VARIABLES)
        && priors.len() >= n
        && Modes::new(space, &goal.fitting, |_| None).is_some()
}

pub struct Subspace {
    modes: Modes,
    groups: Groups,
    powers: Powers,
    runs: Vec<Run>,
    /// One sample of the noise in each residual.
    noise: Option<Vector>,
    /// The sum of squares at the start.
    first: f64,
    /// The f of the last bold trial, or of a probe that stands in for it.
    bold: f64,
    radius: f64,
    tangent: Option<Arc<Tangent>>,
    calibration: Calibration,
}

impl Subspace {
    /// Runs the start, and probes along the leading modes.
    pub async fn open(oracle: &mut Oracle) -> Result<Self, Reason> {
        let mut modes =
            Modes::new(&oracle.space, &oracle.goal.fitting, |_| None).expect("it suits modes");
        let (start, batch) = (oracle.space.point(&oracle.space.start()), batch(oracle));
        let (u, groups) = (modes.standardise(&oracle.space, &start), Groups::new(&modes));
        modes.begin_with(&u);
        // Every field has a mode from the first, however many they are.
        let fields = modes.in_use().count();
        groups.extend(&mut modes, 2 * batch + SPARE_MODES + fields, &mut oracle.rng);
        let z: Vector = modes.locate(&u).column(0).into();
        let relevance = Groups::relevance(groups.weights(&modes));
        let doubt = |columns: &Matrix| dense::scaled_rows(columns.clone(), &relevance.slopes);
        let mut directions = leading(doubt, modes.dimension(), batch - 2, &mut oracle.rng);
        add_witness(&mut directions, &relevance, &mut oracle.rng);
        let probes = probes(&z, &directions, &relevance, Powers::default());
        let (powers, runs, noise, tangent, calibration) = Default::default();
        let mut this = Self {
            modes,
            groups,
            powers,
            runs,
            noise,
            first: 0.0,
            bold: f64::NAN,
            radius: FIRST_RADIUS,
            tangent,
            calibration,
        };
        let first = this.run(oracle, &[z], probes, None).await.ok_or(Reason::FailedStart)?;
        Ok(Self { first: first.residuals.norm_squared(), ..this })
    }

    /// Fits the model, and then comes to rest or runs a batch.
    async fn round(&mut self, oracle: &mut Oracle) -> Result<Option<Candidate>, Reason> {
        oracle.narrow(0);
        self.runs.extend(runs::late(oracle, &self.modes));
        let batch = batch(oracle);
        runs::thin_out(&mut self.runs, batch);
        let failures = Reason::Failures { count: oracle.failures };
        let best = self.runs.iter().min_by(|a, b| a.f.total_cmp(&b.f)).cloned();
        let (best, lowest) = best.zip(oracle.best()).ok_or(failures.clone())?;
        let units = oracle.goal.fitting.data_units(&lowest.outputs);

        // The probes lie around the bold trial, so the model knows most there.
        let is_fair =
            |run: &&Run| run.f == self.bold && run.objective(&units) < 3.0 * best.objective(&units);
        let centre = self.runs.iter().find(is_fair).unwrap_or(&best).clone();
        oracle.mailbox.lock().tangent = None;
        let linear = self.linearise(&centre, &units, batch).ok_or(failures)?;

        let count = ((batch as f64).sqrt() / 2.0).round().max(2.0) as usize;
        let trials = linear.trials(count, self.radius);
        // The lowest of many noisy values lies about two of their deviations too low.
        let noise = self.noise.as_ref().map(|noise| noise.component_mul(&linear.tangent.slopes));
        let luck =
            noise.map_or(0.0, |noise| 4.0 * noise.component_mul(&linear.tangent.residuals).norm());
        let left = linear
            .lowest(&trials.aim)
            .map(|lowest| (best.misfit(&units) + best.prior - lowest.max(0.0)).max(0.0) + luck);
        let is_constant = self.runs.iter().all(|run| run.residuals == best.residuals);
        let standing = Standing { misfit: best.misfit(&units), left, is_constant };
        match self.calibration.judge(oracle, &linear.tangent, standing) {
            Some(Reason::Uncalibrated { .. }) if self.powers.sharpen() => {
                self.calibration = Calibration::default()
            }
            Some(reason) => return Ok(Some(self.candidate(&lowest, reason, units.len()))),
            None => {}
        }

        let count = batch - trials.points.len() - usize::from(self.noise.is_none());
        let mut directions = linear.directions(&trials.points[0], count, &mut oracle.rng);
        if self.calibration.needs_witness() {
            add_witness(&mut directions, &linear.model.relevance, &mut oracle.rng);
        }
        let probes = probes(&trials.points[0], &directions, &linear.model.relevance, self.powers);
        self.groups.learn(&self.modes, &linear.tangent.jacobian.leverages(), &linear.known);
        let least = linear
            .tangent
            .at(&Matrix::from_columns(std::slice::from_ref(&trials.aim)))
            .component_div(&units)
            .norm_squared();
        let expected =
            Expected { first: self.first, before: centre.residuals.norm_squared(), least };
        drop(linear);
        oracle.step += 1;
        oracle.mailbox.lock().tangent = self.tangent.clone();
        let bold = self.run(oracle, &trials.points, probes, Some(expected)).await;

        let before = centre.objective(&units);
        let gain = before - bold.map_or(f64::INFINITY, |run| run.objective(&units));
        if gain < -(units.len() as f64).sqrt() {
            self.radius = (trials.length / 2.0).max(LEAST_RADIUS);
        } else if gain > 0.6 * (before - trials.promised) {
            self.radius = self.radius.max(2.0 * trials.length);
        }
        self.groups.extend(&mut self.modes, batch, &mut oracle.rng);
        Ok(None)
    }

    fn linearise(&mut self, centre: &Run, units: &Vector, batch: usize) -> Option<Linearisation> {
        let others = Vec::from_iter(self.runs.iter().filter(|run| run.z != centre.z));
        (!others.is_empty()).then_some(())?;
        loop {
            let last = self.tangent.take();
            let tuning =
                (&mut self.powers, last.as_ref().map(|last| &last.jacobian), self.noise.as_ref());
            let linear = Linearisation::new(
                (centre, &others),
                (&self.modes, &self.groups),
                units.clone(),
                tuning,
                batch,
            )?;
            self.tangent = Some(Arc::clone(&linear.tangent));
            // The very first fit only shows which mixtures of the residuals to tune on.
            if last.is_some() {
                return Some(linear);
            }
        }
    }

    /// Runs the `trials`, and the `probes` around the first. If nothing is `expected` yet, that is the start.
    /// This gives the run of the first, or of a probe in its place, unless the start has failed.
    async fn run(
        &mut self,
        oracle: &mut Oracle,
        trials: &[Vector],
        probes: Vec<Vector>,
        expected: Option<Expected>,
    ) -> Option<Run> {
        let points = Matrix::from_columns(&[&trials[..1], &probes, &trials[1..]].concat());
        let mut points = confine(&self.modes, points, |_, columns| columns.clone());
        let has_replicate = self.noise.is_none() && !probes.is_empty();
        if has_replicate {
            let beside = points.column(0).lerp(&points.column(1), REPLICATE);
            points = points.insert_column(2, 0.0);
            points.set_column(2, &beside);
        }
        let start = expected.is_none().then(|| oracle.space.point(&oracle.space.start()));
        let mut runs = runs::run(oracle, &self.modes, &points, start).await;
        (expected.is_some() || runs[0].is_some()).then_some(())?;
        runs::sift(oracle, &mut runs, trials.len() - 1, expected);
        if has_replicate
            && let (Some(beside), [Some(first), Some(probe), ..]) = (runs[2].take(), &runs[..])
        {
            let line = first.residuals.lerp(&probe.residuals, REPLICATE);
            self.noise = Some((beside.residuals - line) / SQRT_2);
        }
        let bold = runs[..=runs.len() - trials.len()].iter().flatten().next().cloned();
        self.bold = bold.as_ref().map_or(f64::NAN, |run| run.f);
        self.runs.extend(runs.into_iter().flatten());
        bold
    }

    /// The `best` run, for the check, which ends the search for this `reason` unless the run is a glitch.
    fn candidate(&self, best: &Sample, reason: Reason, data: usize) -> Candidate {
        let fine = Calibration::scatter(data);
        let mut modelled = Modelled::new(reason, best, Precision { fine, ..Precision::default() });
        modelled.is_alone = self.runs.iter().all(|run| run.f == best.f || run.f > best.f + fine);
        Candidate::Modelled(modelled)
    }
}

impl Descent for Subspace {
    async fn descend(&mut self, oracle: &mut Oracle) -> Result<Candidate, Reason> {
        loop {
            if let Some(candidate) = self.round(oracle).await? {
                return Ok(candidate);
            }
        }
    }

    /// Only a glitch sends it back, and that is below every true value.
    async fn resume(&mut self, oracle: &mut Oracle, _: &mut Checked) {
        self.runs.retain(|run| run.f >= oracle.lowest_value());
    }

    fn amend(&self, oracle: &Oracle, solution: &mut Solution) {
        let errors = |tangent: Arc<Tangent>| {
            tangent.uncertainty(&oracle.space, &oracle.goal.fitting, &solution.x)
        };
        solution.uncertainty = self.tangent.clone().map(errors).map(Arc::new);
    }
}

/// Whole rounds.
fn batch(oracle: &Oracle) -> usize {
    oracle.width.0 * oracle.width.rounds_for(LEAST_BATCH)
}

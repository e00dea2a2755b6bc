//! The rounds of a fit in the prior's modes.

use std::sync::Arc;

use super::{
    bounds::confine,
    linearisation::Linearisation,
    plan::{Trials, leading, probes},
    relevance::Groups,
    runs::{self, Run},
};
use crate::{
    Goal, MAX_FIT_VARIABLES, Matrix, Method, Reason, Settings, Solution, Vector,
    check::Calibration,
    differences::is_confirmed,
    linalg::dense,
    model::{Powers, Tangent},
    search::Oracle,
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

/// Whether this is a fit with a prior on every variable, whose Jacobian would take many rounds.
pub fn suits_modes(space: &Space, goal: &Goal, settings: &Settings) -> bool {
    let (n, priors) = (space.dimension(), &goal.fitting.priors);
    let is_dear = n >= FEWEST_VARIABLES
        && n as f64 >= crate::knob("DEAR", 0.0) * settings.width as f64
        && !settings.needs_jacobian;
    goal.is_fit()
        && !goal.is_design()
        && !space.has_discrete()
        && matches!(settings.method, Method::Adaptive(_))
        && (is_dear || n > MAX_FIT_VARIABLES)
        && priors.len() >= n
        && Modes::new(space, &goal.fitting, |_| None).is_some()
}

pub async fn fit_in_modes(oracle: &mut Oracle) -> Solution {
    let modes = Modes::new(&oracle.space, &oracle.goal.fitting, |_| None).expect("it suits modes");
    let Some(mut descent) = Subspace::open(oracle, modes).await else {
        return oracle.solution(Reason::FailedStart);
    };
    let reason = loop {
        if let Some(reason) = descent.round(oracle).await {
            break reason;
        }
    };
    let errors = descent
        .tangent
        .map(|tangent| Arc::new(tangent.uncertainty(&oracle.space, &oracle.goal.fitting)));
    Solution { uncertainty: errors, ..oracle.solution(reason) }
}

struct Subspace {
    modes: Modes,
    groups: Groups,
    powers: Powers,
    runs: Vec<Run>,
    /// The f of the last bold trial, or of a probe that stands in for it.
    bold: f64,
    radius: f64,
    tangent: Option<Arc<Tangent>>,
    calibration: Calibration,
}

impl Subspace {
    /// Runs the start, and probes along the leading modes. `None` if the start fails.
    async fn open(oracle: &mut Oracle, mut modes: Modes) -> Option<Self> {
        let (start, batch) = (oracle.space.point(&oracle.space.start()), batch(oracle));
        let (u, groups) = (modes.standardise(&oracle.space, &start), Groups::new(&modes));
        modes.begin_with(&u);
        groups.extend(&mut modes, 2 * batch + SPARE_MODES, &mut oracle.rng);
        let (z, relevance) =
            (modes.locate(&u).column(0).into(), Groups::relevance(groups.weights(&modes)));
        let doubt = |columns: &Matrix| dense::scaled_rows(columns.clone(), &relevance.slopes);
        let directions = leading(doubt, modes.dimension(), batch - 1, &mut oracle.rng);
        let probes = probes(&z, &directions, &relevance, Powers::default());
        let points =
            confine(&modes, Matrix::from_columns(&[vec![z], probes].concat()), |_, columns| {
                columns.clone()
            });
        let mut runs = runs::run(oracle, &modes, &points, Some(start)).await;
        let bold = runs[0].as_ref()?.f;
        runs::sift(oracle, &mut Vec::from_iter(&mut runs));
        Some(Self {
            runs: runs.into_iter().flatten().collect(),
            modes,
            groups,
            powers: Powers::default(),
            bold,
            radius: FIRST_RADIUS,
            tangent: None,
            calibration: Calibration::default(),
        })
    }

    /// Fits the model, and then ends the search or runs a batch.
    async fn round(&mut self, oracle: &mut Oracle) -> Option<Reason> {
        oracle.narrow(0);
        self.runs.extend(runs::late(oracle, &self.modes));
        let batch = batch(oracle);
        runs::thin_out(&mut self.runs, batch);
        let failures = Some(Reason::Failures { count: oracle.failures });
        let best = self.runs.iter().min_by(|a, b| a.f.total_cmp(&b.f)).cloned();
        let Some((best, lowest)) = best.zip(oracle.best()) else { return failures };
        let units = oracle.goal.fitting.data_units(&lowest.outputs);
        let is_alone = self
            .runs
            .iter()
            .all(|run| run.f == best.f || run.misfit(&units) > 10.0 * best.misfit(&units));
        if is_alone && self.rejects(oracle).await {
            return None;
        }

        // The probes lie around the bold trial, so the model knows most there.
        let is_fair =
            |run: &&Run| run.f == self.bold && run.objective(&units) < 3.0 * best.objective(&units);
        let centre = self.runs.iter().find(is_fair).unwrap_or(&best).clone();
        let others = Vec::from_iter(self.runs.iter().filter(|run| run.z != centre.z));
        oracle.mailbox.lock().tangent = None;
        let last = self.tangent.take();
        let tuning = (&mut self.powers, last.as_ref().map(|last| &last.jacobian));
        let found = (!others.is_empty()).then(|| {
            Linearisation::new(
                (&centre, &others),
                (&self.modes, &self.groups),
                units.clone(),
                tuning,
                batch,
            )
        });
        drop(last);
        let Some(linear) = found.flatten() else { return failures };
        self.tangent = Some(Arc::clone(&linear.tangent));

        let count = ((batch as f64).sqrt() / 2.0).round().max(2.0) as usize;
        let trials = linear.trials(count, self.radius);
        let left = best.misfit(&units) + best.prior - linear.lowest(&trials.aim);
        if crate::knob("DBG", 0.0) > 0.0 {
            eprintln!(
                "runs {} K {} best {:.1} centre {:.1} prior {:.1} left {left:.1} radius {:.3} len {:.3} prom {:.1} {:?} rank {}",
                self.runs.len(),
                self.modes.dimension(),
                best.f,
                centre.f,
                best.prior,
                self.radius,
                trials.length,
                trials.promised,
                self.powers.kernel(),
                linear.tangent.jacobian.values.len()
            );
        }
        if let Some(reason) = self.calibration.judge(oracle, &linear.tangent, left) {
            let slack = Calibration::scatter(units.len());
            let is_witnessed =
                self.runs.iter().any(|run| run.z != best.z && run.f <= best.f + slack);
            return (is_witnessed || !self.rejects(oracle).await).then_some(reason);
        }

        let directions =
            linear.directions(&trials.points[0], batch - trials.points.len(), &mut oracle.rng);
        let probes = probes(&trials.points[0], &directions, &linear.model.relevance, self.powers);
        self.groups.learn(&self.modes, &linear.tangent.jacobian.leverages(), &linear.known);
        drop(linear);
        self.advance(oracle, &trials, probes, centre.objective(&units), &units).await;
        self.groups.extend(&mut self.modes, batch, &mut oracle.rng);
        None
    }

    /// Runs the trials and the probes, and moves the radius by what the bold step has gained from `before`.
    async fn advance(
        &mut self,
        oracle: &mut Oracle,
        trials: &Trials,
        probes: Vec<Vector>,
        before: f64,
        units: &Vector,
    ) {
        let (count, points) =
            (trials.points.len(), Matrix::from_columns(&[trials.points.clone(), probes].concat()));
        let points = confine(&self.modes, points, |_, columns| columns.clone());
        oracle.step += 1;
        oracle.mailbox.lock().tangent = self.tangent.clone();
        let mut runs = runs::run(oracle, &self.modes, &points, None).await;
        let in_cluster = |(k, run)| (k == 0 || k >= count).then_some(run);
        let mut cluster = Vec::from_iter(runs.iter_mut().enumerate().filter_map(in_cluster));
        runs::sift(oracle, &mut cluster);
        let bold = cluster.iter().find_map(|run| run.as_ref());
        let gain = before - bold.map_or(f64::INFINITY, |run| run.objective(units));
        self.bold = bold.map_or(f64::NAN, |run| run.f);
        if gain < -(units.len() as f64).sqrt() {
            self.radius = (trials.length / 2.0).max(LEAST_RADIUS);
        } else if gain > 0.6 * (before - trials.promised) {
            self.radius = self.radius.max(2.0 * trials.length);
        }
        self.runs.extend(runs.into_iter().flatten());
    }

    /// Whether the best run proves to be a glitch. It is then forgotten.
    async fn rejects(&mut self, oracle: &mut Oracle) -> bool {
        let Some(lowest) = oracle.lowest() else { return false };
        let is_glitch = !is_confirmed(oracle, &lowest).await;
        self.runs.retain(|run| !is_glitch || run.f != lowest.f);
        is_glitch
    }
}

/// Whole rounds.
fn batch(oracle: &Oracle) -> usize {
    oracle.width.0 * oracle.width.rounds_for(LEAST_BATCH)
}

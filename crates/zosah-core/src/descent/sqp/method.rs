//! The SQP descent, as the driver sees it.

use super::{
    active_set::candidate,
    opening::{first_state, measure_opening, remeasure},
    outputs::{finds_other_noise, short_stride},
    projection::project,
    restoration::restore,
    state::State,
    steps::{plan_step, take_steps},
};
use crate::{
    Query, Reason, Solution, Vector, Verdict,
    check::{Candidate, Checked, Finding, infeasible, unbounded::unbounded},
    descent::method::{Descent, Ending, RESTART_RADIUS},
    differences::{RETRIES, replicates},
    noise::{LEAST_REPLICATE_NOISE, SIGNIFICANCE},
    search::{Oracle, Sample},
    space::Iterate,
};

pub struct Sqp {
    state: State,
    /// A replicate of the start, the start's outputs, and the least change of each that is noise.
    replicate: Option<(Query, Vector, Vector)>,
    /// The step at which the noise was last measured.
    tabled: u64,
}

impl Sqp {
    pub async fn open(oracle: &mut Oracle) -> Result<Self, Reason> {
        let state = first_state(oracle).await?;
        let replicate = replicates(oracle, &state.centre.x, 1);
        oracle.send_ahead(replicate.clone());
        let start = state.centre.vector();
        let least = state.model.spans(&state.sizes).sup(&start.abs()) * LEAST_REPLICATE_NOISE;
        Ok(Self {
            replicate: replicate.into_iter().next().map(|query| (query, start, least)),
            tabled: 0,
            state,
        })
    }

    /// Forgets all but the outputs at `centre`, and measures a Jacobian there.
    async fn restart(&mut self, oracle: &mut Oracle, centre: Sample, radius: f64) {
        self.state = State::new(oracle, centre, radius);
        measure_opening(oracle, &mut self.state).await;
    }

    /// Whether the replicate differs from the start, or noise that was measured on the way may have
    /// changed since. The replicate has most likely ridden in a spare slot.
    async fn suspects_noise(&mut self, oracle: &mut Oracle) -> bool {
        let Some((query, start, least)) = self.replicate.take() else {
            return self.tabled < oracle.step && oracle.noise.has_noisy_outputs();
        };
        let row = oracle.ask(vec![query]).await.remove(0).outputs;
        row.is_some_and(|row| {
            row.iter().zip(&start).zip(&least).any(|((a, b), least)| (a - b).abs() > *least)
        })
    }

    async fn finds_other_noise(&mut self, oracle: &mut Oracle) -> bool {
        self.tabled = oracle.step;
        let stride = short_stride(oracle, &self.state);
        finds_other_noise(oracle, &mut self.state, &stride).await
    }
}

impl Descent for Sqp {
    async fn descend(&mut self, oracle: &mut Oracle) -> Result<Candidate, Reason> {
        let mut radius = 1.0;
        for attempt in 0..RETRIES * RETRIES {
            let ending = take_steps(oracle, &mut self.state, |_, _| false).await;
            let (centre, is_feasible) =
                (self.state.centre.clone(), self.state.is_nearly_feasible());
            if ending == Ending::Halted && is_feasible {
                project(oracle, &mut self.state, &centre.iterate(), 0.0).await;
            }
            let lowest = oracle.lowest().filter(|_| oracle.has_feasible_point());
            if let Some(reason) = lowest.and_then(|lowest| unbounded(&oracle.space, &lowest)) {
                return Err(reason);
            } else if (self.suspects_noise(oracle).await
                || ending == Ending::Stuck && attempt < RETRIES)
                && self.finds_other_noise(oracle).await
            {
                remeasure(oracle, &mut self.state, centre, 0).await;
            } else if is_feasible && ending != Ending::Halted {
                if ending == Ending::Settled {
                    oracle.announce_check();
                }
                self.state.radius = self.state.radius.max(RESTART_RADIUS);
                plan_step(&mut self.state);
                return Ok(candidate(oracle, &self.state));
            } else if let Some(best) =
                oracle.best().filter(|_| attempt > 1 && oracle.has_feasible_point())
            {
                // Steps keep straying outside the limits, so the check must say what stands in their way.
                self.restart(oracle, best, RESTART_RADIUS).await;
                plan_step(&mut self.state);
                return Ok(candidate(oracle, &self.state));
            } else {
                let from = oracle.best().filter(|_| ending == Ending::Halted).unwrap_or(centre);
                let restored =
                    restore(oracle, from).await.map_err(|conflict| infeasible(oracle, conflict))?;
                radius *= RESTART_RADIUS;
                self.restart(oracle, restored, radius).await;
            }
        }
        Err(Reason::Cusp)
    }

    async fn resume(&mut self, oracle: &mut Oracle, checked: &mut Checked) {
        let lower = match &checked.finding {
            Finding::Lower(lower) | Finding::Elsewhere(lower) => oracle.sample_at(&lower.x).await,
            Finding::Minimum(..) | Finding::TooSoon | Finding::Doubt(_) => None,
        };
        let is_noisier = checked.sigma > 10.0 * self.state.sigma();
        let is_other = (lower.is_none() || is_noisier) && self.finds_other_noise(oracle).await;
        let here = oracle.sample_at(&self.state.centre.x).await.or_else(|| oracle.best());
        let Some(centre) = lower.or(here) else { return };
        match is_other || matches!(checked.finding, Finding::Lower(_)) {
            true => remeasure(oracle, &mut self.state, centre, 0).await,
            false => self.restart(oracle, centre, RESTART_RADIUS).await,
        }
    }

    async fn arrive(
        &mut self,
        oracle: &mut Oracle,
        at: &Iterate,
        checked: &Checked,
    ) -> Option<Iterate> {
        if checked.sigma > 10.0 * self.state.sigma()
            && !self.state.multipliers.active.is_empty()
            && checked.jacobian.is_none()
        {
            self.finds_other_noise(oracle).await;
        }
        // The check has used up half of what `good_to` allows, at most.
        let leeway = (oracle.margin(at.f) / 2.0).max(SIGNIFICANCE * checked.sigma);
        project(oracle, &mut self.state, at, leeway).await
    }

    /// The result must still be feasible.
    async fn give_up(&mut self, oracle: &mut Oracle, reason: &Reason) -> bool {
        if reason.verdict() == Verdict::Stalled {
            let at = Iterate { x: self.state.centre.x.clone(), f: self.state.merit_here() };
            project(oracle, &mut self.state, &at, 0.0).await;
        }
        false
    }

    fn amend(&self, oracle: &Oracle, solution: &mut Solution) {
        let State { posed, multipliers, model, centre, sigmas, .. } = &self.state;
        let is_at_best =
            oracle.lowest().is_some_and(|best| self.state.share(&(best.x - &model.x)) < 0.1);
        if oracle.has_feasible_point() && (is_at_best || solution.reason.is_success()) {
            // L = f + Σ λ·output, so a rise of a limit changes f by −λ.
            solution.multipliers = posed.limits().map(|(k, _)| -multipliers.rows[k]).collect();
        }
        if matches!(solution.reason, Reason::Noise { .. } | Reason::FlatValley { .. }) {
            let noisiest = self.state.sensitivities().component_mul(sigmas).iamax();
            solution.output = oracle
                .goal
                .identify(&centre.outputs, noisiest)
                .map(|(_, label)| label)
                .or(solution.output.take());
        }
    }
}

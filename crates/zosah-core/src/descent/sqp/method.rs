//! The SQP descent, as the driver sees it.

use super::{
    active_set::{candidate, merit_chart},
    fitting::WILD_CHANGE,
    opening::{FIRST_SPACING, first_state, open_at},
    outputs::{finds_other_noise, short_stride},
    plan::Plan,
    projection::project,
    restoration::restore,
    state::{State, sizes_at},
    steps::take_steps,
};
use crate::{
    Reason, Solution, Verdict,
    check::{Candidate, Checked, Corner, Finding, infeasible, unbounded::unbounded},
    descent::method::{Descent, Ending, RESTART_RADIUS},
    differences::{LEAST_SPACING, Roughness},
    noise::{PRECISE, SIGNIFICANCE},
    search::{Oracle, RETRIES, Sample},
    space::{FIRST_CHECK_SHARE, Iterate, NEARBY},
};

pub struct Sqp {
    state: State,
    /// The size of f where the model began.
    first: f64,
}

impl Sqp {
    pub async fn open(oracle: &mut Oracle) -> Result<Self, Reason> {
        let state = first_state(oracle).await?;
        Ok(Self { first: state.centre.f.abs(), state })
    }

    /// One that takes over at `centre` from another descent, which has found this `roughness`.
    pub async fn take_over(oracle: &mut Oracle, centre: Sample, roughness: Roughness) -> Self {
        let mut state = State {
            roughness,
            ..open_at(oracle, centre.clone(), RESTART_RADIUS, FIRST_SPACING / 2.0).await
        };
        state.move_to(oracle, centre);
        Self { first: state.centre.f.abs(), state }
    }

    /// Forgets all but the outputs at `centre` and their noise, and probes around it.
    async fn restart(&mut self, oracle: &mut Oracle, centre: Sample, radius: f64) {
        let spacing = self.state.spacings.max().clamp(LEAST_SPACING, 0.1 * radius.max(0.1));
        let (roughness, bundle) =
            (std::mem::take(&mut self.state.roughness), self.state.bundle.take());
        self.state = State { roughness, bundle, ..open_at(oracle, centre, radius, spacing).await };
    }

    async fn finds_other_noise(&mut self, oracle: &mut Oracle) -> bool {
        let stride = short_stride(oracle, &self.state);
        finds_other_noise(oracle, &mut self.state, &stride).await
    }

    /// The points of a descent that was stuck have misled it, and so may the scales. The check gets
    /// slopes from the shortest probes that the digits allow.
    async fn reopen_narrowly(&mut self, oracle: &mut Oracle, centre: Sample) {
        if self.state.roughness.has_shown_noise() {
            self.finds_other_noise(oracle).await;
        }
        let (state, outputs) = (&self.state, centre.vector());
        oracle.space.correct_scales(
            &centre.iterate(),
            &state.curvatures().component_div(&state.sizes.component_mul(&state.sizes)),
        );
        let coarsest = oracle
            .noise
            .of_outputs(&outputs)
            .zip_map(
                &outputs,
                |sigma, output| if output == 0.0 { 0.0 } else { sigma / output.abs() },
            )
            .max();
        let modest = oracle
            .space
            .modest_sizes(&centre.x)
            .component_div(&sizes_at(&oracle.space, &centre.x))
            .min();
        let spacing = if coarsest > PRECISE {
            (3.0 * coarsest.sqrt()).min(NEARBY)
        } else {
            FIRST_CHECK_SHARE * modest.min(1.0)
        };
        self.state = open_at(oracle, centre, RESTART_RADIUS, spacing).await;
    }

    /// The centre, for the check by differences. That takes only the noise that close points show.
    async fn candidate(&mut self, oracle: &mut Oracle) -> Candidate {
        self.state.radius = self.state.radius.max(RESTART_RADIUS);
        let plan = Plan::new(oracle, &mut self.state);
        // What was measured on higher ground may be far too much here.
        let was_noisy = self.state.roughness.has_shown_noise() || oracle.noise.has_noisy_outputs();
        if plan.is_hearsay || was_noisy {
            self.finds_other_noise(oracle).await;
        }
        let measured = oracle.noise.outputs.as_ref().map(|noise| &noise.measured);
        self.state.sigmas = measured
            .into_iter()
            .fold(self.state.visible_sigmas(oracle), |visible, measured| visible.sup(measured));
        candidate(oracle, &self.state)
    }
}

impl Descent for Sqp {
    async fn descend(&mut self, oracle: &mut Oracle) -> Result<Candidate, Reason> {
        let mut radius = 1.0;
        for attempt in 0..RETRIES * RETRIES {
            let ending = take_steps(oracle, &mut self.state, true, |_, _| false).await;
            if !matches!(ending, Ending::Shown(_)) {
                oracle.history.chosen = None;
            }
            let is_halted = matches!(ending, Ending::Halted);
            let (centre, is_feasible) =
                (self.state.centre.clone(), self.state.is_nearly_feasible());
            if is_halted && is_feasible {
                project(oracle, &mut self.state, &centre.iterate(), 0.0).await;
            }
            let lowest = oracle.lowest().filter(|_| oracle.has_feasible_point());
            if let Some(reason) = lowest.and_then(|lowest| unbounded(&oracle.space, &lowest)) {
                return Err(reason);
            } else if let Ending::Shown(modelled) = ending {
                if !(modelled.precision.is_noisy() && self.first > WILD_CHANGE * centre.f.abs()) {
                    return Ok(Candidate::Modelled(modelled));
                }
                // Points and scales from far higher ground can hide a valley under the noise.
                oracle.space.guess_scales_at(&centre.x);
                self.first = 0.0;
                self.state = open_at(oracle, centre, 1.0, FIRST_SPACING).await;
            } else if let (&Ending::Cornered { left, negligible }, Some(best)) =
                (&ending, oracle.best())
            {
                let (chart, spacing) =
                    (merit_chart(oracle, &self.state, best), self.state.spacings[0]);
                return Ok(Candidate::Corner(Box::new(Corner {
                    chart,
                    left,
                    negligible,
                    spacing,
                })));
            } else if let Some(bundle) =
                self.state.bundle.as_mut().filter(|_| !is_halted && oracle.has_feasible_point())
            {
                // Its cuts may mislead, or its centre lie far outside the limits.
                let doubt = bundle.forget();
                let best = oracle.best().filter(|_| attempt == 0).ok_or(doubt)?;
                self.restart(oracle, best, RESTART_RADIUS).await;
            } else if is_feasible && !is_halted {
                if matches!(ending, Ending::Settled) {
                    oracle.announce_check();
                } else {
                    self.reopen_narrowly(oracle, centre).await;
                }
                return Ok(self.candidate(oracle).await);
            } else if let Some(best) =
                oracle.best().filter(|_| attempt > 0 && oracle.has_feasible_point())
            {
                // Steps keep straying outside the limits, so the check must say what stands in their way.
                self.reopen_narrowly(oracle, best).await;
                return Ok(self.candidate(oracle).await);
            } else {
                let from = oracle.best().filter(|_| is_halted).unwrap_or(centre);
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
        if self.state.bundle.is_some() {
            self.state.centre = lower.unwrap_or(self.state.centre.clone());
            return;
        }
        let is_noisier = checked.sigma > 10.0 * self.state.sigma();
        let is_other = (lower.is_none() || is_noisier) && self.finds_other_noise(oracle).await;
        let here = oracle.sample_at(&self.state.centre.x).await.or_else(|| oracle.best());
        let Some(centre) = lower.or(here) else { return };
        match is_other || matches!(checked.finding, Finding::Lower(_)) {
            true => self.state.move_to(oracle, centre),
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
            solution.margin_cost = self.state.gain_without_margins(oracle).unwrap_or(f64::INFINITY);
        }
        let weights = self.state.sensitivities();
        let blamed = match solution.reason {
            Reason::Noise { .. } | Reason::Rough { .. } | Reason::FlatValley { .. } => {
                Some(weights.component_mul(sigmas).iamax())
            }
            Reason::Cornered { .. } | Reason::Unsmooth { .. } => {
                self.state.bundle.as_ref().map(|bundle| bundle.output)
            }
            Reason::Cusp => {
                let pulls = weights.component_mul(&model.spans(&self.state.sizes));
                posed
                    .limits()
                    .map(|(_, row)| row.output)
                    .max_by(|&a, &b| pulls[a].total_cmp(&pulls[b]))
            }
            _ => None,
        };
        let objective = || oracle.goal.objective_name().unwrap_or("f").to_owned();
        let label =
            |i| oracle.goal.identify(&centre.outputs, i).map_or_else(objective, |(_, label)| label);
        solution.output = blamed.map(label).or(solution.output.take());
    }
}

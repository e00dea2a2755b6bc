//! The least-squares descent, as the driver sees it.

use super::{
    fit::{Budget, Fit},
    opening::first_jacobian,
    steps::{CAREFUL_WIDTH, TrustRegionSteps},
};
use crate::{
    Matrix, Reason, Vector,
    check::{Candidate, Checked, Finding, Residuals},
    descent::method::{Descent, Ending},
    differences::LEAST_SPACING,
    problem::Program,
    search::{Oracle, RETRIES, Sample},
    space::{Iterate, NEARBY},
    step::UNKEPT,
};

/// The least radius after a check.
pub const LEAST_RESTART: f64 = 0.1;

/// The first radius over √n, for each rival trial in the round.
const FIRST_RADIUS: f64 = 0.12;

pub struct LeastSquares {
    fit: Fit,
    steps: TrustRegionSteps,
    was_stuck: bool,
    /// The best of the first probes, all of them, and their Jacobian. A second attempt begins there.
    opening: (Sample, Vec<Sample>, Matrix),
}

impl LeastSquares {
    pub async fn open(oracle: &mut Oracle) -> Result<Self, Reason> {
        let (start, jacobian) = first_jacobian(oracle).await?;
        Ok(Self::take_over(oracle, start, jacobian))
    }

    /// One that sets out from the best point, or else from `start`, with this `jacobian` there.
    pub fn take_over(oracle: &mut Oracle, start: Sample, jacobian: Matrix) -> Self {
        let (fitting, (m, n)) = (oracle.goal.fitting.clone(), jacobian.shape());
        let budget = Budget::new(n, m, oracle.width.0, &fitting);
        let (centre, probes) =
            (oracle.best().unwrap_or(start), Vec::from_iter(oracle.recent.drain(..)));
        oracle.memory = budget.capacity;
        let fit = Fit { fitting, budget, is_cautious: false };
        let archive = fit.archive(&centre, jacobian.clone(), &probes);
        let steps = TrustRegionSteps::new(centre.clone(), archive, first_radius(n, oracle.width.0));
        Self { fit, steps, was_stuck: false, opening: (centre, probes, jacobian) }
    }
}

impl Descent for LeastSquares {
    async fn descend(&mut self, oracle: &mut Oracle) -> Result<Candidate, Reason> {
        let ending = self.steps.descend(oracle, &self.fit).await;
        self.was_stuck = matches!(ending, Ending::Stuck);
        match ending {
            Ending::Shown(modelled) => return Ok(Candidate::Modelled(modelled)),
            Ending::Settled => oracle.announce_check(),
            _ => {}
        }
        let centre = oracle.best().ok_or(Reason::FailedStart)?;
        let spacing = self.steps.blur.clamp(LEAST_SPACING, NEARBY);
        let spacings = oracle.space.reaches(&centre.x) * spacing;
        let program = Program::new(&oracle.goal, &centre.outputs);
        self.steps.centre = centre.clone();
        Ok(Candidate::Fit(Residuals { centre, program, penalties: Vector::zeros(0), spacings }))
    }

    async fn resume(&mut self, oracle: &mut Oracle, checked: &mut Checked) {
        if let Finding::Lower(lower) | Finding::Elsewhere(lower) = &checked.finding {
            oracle.sample_at(&lower.x).await;
        }
        let (before, fresh) = (self.steps.centre.clone(), checked.jacobian.as_ref());
        let centre = oracle.best().unwrap_or_else(|| before.clone());

        let moved = (&centre.x - &before.x).component_div(&oracle.space.reaches(&before.x));
        let radius = (2.0 * moved.norm()).max(LEAST_RESTART);
        // The points of a descent that was stuck, or had ended where nothing is gained, have misled it.
        if self.was_stuck || before.f - centre.f <= checked.least_gain {
            let jacobian =
                fresh.map_or_else(|| &self.opening.2 * 0.0, |fresh| fresh.matrix.clone());
            let known = Vec::from_iter((before.f >= centre.f).then_some(before));
            self.steps = TrustRegionSteps::new(
                centre.clone(),
                self.fit.archive(&centre, jacobian, &known),
                radius,
            );
        }
        (self.steps.centre, self.steps.radius) = (centre, radius);
    }

    /// The last step costs one point, so it is tried unless it gains next to nothing.
    async fn arrive(
        &mut self,
        oracle: &mut Oracle,
        at: &Iterate,
        checked: &Checked,
    ) -> Option<Iterate> {
        if oracle.lowest_value() - at.f > 1e-9 * checked.least_gain && oracle.margin(at.f) == 0.0 {
            oracle.sample_at(&at.x).await;
        }
        oracle.lowest().filter(|lowest| (lowest.f - at.f).abs() > UNKEPT * checked.least_gain)
    }

    /// If a parameter has run off, shorter steps from the start may keep it in the valley.
    async fn give_up(&mut self, oracle: &mut Oracle, reason: &Reason) -> bool {
        use Reason::{Crawl, FlatValley, Plateau, Unbounded, UnkeptPrediction};
        let has_strayed = matches!(
            reason,
            Plateau { .. }
                | FlatValley { .. }
                | Crawl { .. }
                | Unbounded { .. }
                | UnkeptPrediction { .. }
        );
        if !has_strayed || std::mem::replace(&mut self.fit.is_cautious, true) {
            return false;
        }
        let ((centre, probes, jacobian), before) = (&self.opening, oracle.lowest_value());

        oracle.space.guess_scales();
        oracle.recent.clear();
        let archive = self.fit.archive(centre, jacobian.clone(), probes);
        self.steps = TrustRegionSteps::new(centre.clone(), archive, LEAST_RESTART / 2.0);
        self.steps.descend(oracle, &self.fit).await;
        oracle.lowest_value() < before
    }
}

/// A long first step often ends in another basin, or runs off. It is safer among many rival trials,
/// and a lone worker pays more for each short one.
fn first_radius(n: usize, width: usize) -> f64 {
    let rivals = if width == 1 || width >= CAREFUL_WIDTH {
        RETRIES
    } else {
        width.saturating_sub(n + 1).clamp(1, RETRIES)
    };
    FIRST_RADIUS * rivals as f64 * (n as f64).sqrt()
}

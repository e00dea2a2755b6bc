//! The descent of a fit by cases, as the driver sees it.

use super::{evidence::Tangents, steps::Steps};
use crate::{
    Reason,
    check::{
        Candidate, Checked, Finding,
        by_case::{FIRST_REACH, Sounded},
    },
    descent::Descent,
    differences::{WEAK, stands_out},
    search::{Oracle, RETRIES},
};

pub struct ByCase<'a> {
    pub steps: Steps<'a>,
    /// That of the last check, and the least that any check has found to be left.
    pub evidence: Option<Tangents<'a>>,
    least_left: f64,
}

impl<'a> ByCase<'a> {
    pub fn new(steps: Steps<'a>) -> Self {
        Self { steps, evidence: None, least_left: f64::INFINITY }
    }

    /// Tries the step that the `evidence` promises, unless that is at a root.
    async fn sound(&mut self, oracle: &mut Oracle, evidence: Tangents<'a>) -> Sounded {
        let (planes, soundings) = (&evidence.planes, evidence.soundings);
        let step = planes.lowest(self.steps.radius.max(WEAK));
        let gain = planes.predicted_decrease(&step);
        let digits = oracle.space.own_digits(&planes.centre.x, oracle.tolerance());
        let effect = planes.effect(&digits.component_div(&planes.sizes));
        let root = soundings.root(oracle, &planes.centre, gain, step.amax(), effect);
        let is_due = root.is_none() && gain > soundings.gains.slight();
        let left =
            if is_due { self.steps.finish(oracle, &evidence, step).await } else { gain.max(0.0) };
        let values = Vec::from_iter(evidence.probes.iter().map(|probe| probe.f));
        let sounded = Sounded {
            soundings,
            f: planes.centre.f,
            gradient: planes.gradient(),
            is_alone: root.is_some() || stands_out(oracle.lowest_value(), &values, 0.0),
            root,
            gain,
            end: self.steps.centre.clone(),
            left,
            previous: self.evidence.as_ref().map_or(f64::INFINITY, |last| last.planes.centre.f),
            least_left: self.least_left,
        };
        self.least_left = self.least_left.min(gain + soundings.doubt());
        self.evidence = Some(evidence);
        sounded
    }
}

impl Descent for ByCase<'_> {
    async fn descend(&mut self, oracle: &mut Oracle) -> Result<Candidate, Reason> {
        let reach = self.evidence.as_ref().map_or(FIRST_REACH, |last| last.soundings.best_reach());
        for _ in 0..RETRIES {
            let (models, step) = self.steps.descend(oracle, self.least_left).await?;
            oracle.announce_check();
            if let Some(evidence) = self.steps.probe(oracle, &models, &step, reach).await {
                return Ok(Candidate::ByCase(Box::new(self.sound(oracle, evidence).await)));
            }
        }
        Err(Reason::Failures { count: oracle.failures })
    }

    /// A glitch has spoilt the models, so after one they begin anew from the last probes.
    async fn resume(&mut self, oracle: &mut Oracle, checked: &mut Checked) {
        let spoilt = self.evidence.take_if(|_| matches!(checked.finding, Finding::Elsewhere(_)));
        let mut probes = spoilt.map(|evidence| evidence.probes).unwrap_or_default();
        probes.retain(|probe| !oracle.is_outlier(probe));
        if !probes.is_empty() {
            *self = Self::new(Steps::new(self.steps.structure, &probes));
        }
    }
}

//! The quasi-Newton descent, as the driver sees it.

use super::{opening::first_model, steps::Leg, trigger::Trigger};
use crate::{
    Adaptive, Reason,
    check::{Candidate, Checked, Finding},
    descent::method::Descent,
    model::Model,
    search::Oracle,
};

pub struct QuasiNewton {
    options: Adaptive,
    trigger: Trigger,
    /// Where the next descent begins.
    model: Option<Model>,
}

impl QuasiNewton {
    pub async fn open(oracle: &mut Oracle, options: Adaptive) -> Result<Self, Reason> {
        let start = oracle.space.start();
        let mut model =
            first_model(oracle, &options, start.clone()).await.ok_or(Reason::FailedStart)?;
        if oracle.space.raise_idle_scales(&model.gradient, model.iterate.f) {
            model = first_model(oracle, &options, start).await.unwrap_or(model);
        }
        Ok(Self { model: Some(model), ..Self::new(options) })
    }

    /// One that must be resumed from a check before it can descend.
    pub fn new(options: Adaptive) -> Self {
        Self { options, trigger: Trigger::default(), model: None }
    }
}

impl Descent for QuasiNewton {
    async fn descend(&mut self, oracle: &mut Oracle) -> Result<Candidate, Reason> {
        let model = self.model.take().ok_or(Reason::FailedStart)?;
        let (model, ratio) = Leg::new(&self.options, &self.trigger, model).descend(oracle).await;
        if ratio.is_none() {
            oracle.announce_check();
        }
        Ok(Candidate::Number { model, ratio })
    }

    async fn resume(&mut self, oracle: &mut Oracle, checked: &mut Checked) {
        let Some(model) = checked.model.take() else { return };
        self.model = match &checked.finding {
            Finding::TooSoon => {
                self.trigger.postpone(oracle, oracle.newton_line(&model).predicted_decrease());
                Some(model)
            }
            Finding::Lower(lower) => {
                let gain = model.iterate.f - lower.f;
                self.trigger.postpone(oracle, gain);
                let leg = Leg::new(&self.options, &self.trigger, model);
                Some(leg.model_at(oracle, lower.clone(), gain, None).await)
            }
            Finding::Elsewhere(lower) => {
                first_model(oracle, &self.options, lower.x.clone()).await.or(Some(model))
            }
            Finding::Minimum(..) | Finding::Doubt(_) => {
                first_model(oracle, &self.options, oracle.believed(&model.iterate).x)
                    .await
                    .or(Some(model))
            }
        };
    }
}

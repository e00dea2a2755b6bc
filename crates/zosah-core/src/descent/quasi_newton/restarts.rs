//! The outer loop: descend, check, and restart until a check is passed or too many have failed.

use super::{
    descent::Descent,
    opening::{first_model, open},
    trigger::Trigger,
};
use crate::{
    Adaptive, Reason, Solution,
    check::{finding::Finding, minimum::check_minimum, unbounded::unbounded},
    driver::restarts::FailedChecks,
    search::oracle::Oracle,
};

pub async fn minimize(oracle: &mut Oracle, options: &Adaptive) -> Solution {
    let Some(mut model) = open(oracle, options).await else {
        return oracle.solution(Reason::FailedStart);
    };
    let mut failed_checks = FailedChecks::default();
    let mut trigger = Trigger::default();
    loop {
        let ratio;
        (model, ratio) = Descent::new(options, &trigger, model).descend(oracle).await;
        if let Some(reason) = unbounded(&oracle.space, &model.iterate) {
            return oracle.solution(reason);
        }
        if ratio.is_none() {
            oracle.announce_check();
        }
        let finding = check_minimum(oracle, &mut model, ratio).await;
        if let Some(solution) = failed_checks.solution_after(oracle, &finding) {
            return solution;
        }
        let restart = match finding {
            Finding::TooSoon => {
                trigger.postpone(oracle, oracle.newton_line(&model).predicted_decrease());
                continue;
            }
            Finding::Elsewhere(iterate) => iterate,
            Finding::Lower(iterate) => {
                let gain = model.iterate.f - iterate.f;
                trigger.postpone(oracle, gain);
                model = Descent::new(options, &trigger, model)
                    .model_at(oracle, iterate, gain, None)
                    .await;
                continue;
            }
            _ => oracle.believed(&model.iterate),
        };
        model = first_model(oracle, options, restart.x).await.unwrap_or(model);
    }
}

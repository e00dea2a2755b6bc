//! The default method: ZO-SAH's planes, drawn in a learned metric.

mod descent;
mod opening;
mod schedule;
mod speculation;

use crate::{
    Adaptive, Ending,
    ending::{self, Finding, Strikes, audit},
    run::Run,
};
use descent::Descent;
use opening::first_model;

/// Descends, audits, and restarts until an audit is passed or too many have failed.
pub async fn minimize(run: &mut Run, options: &Adaptive) -> Ending {
    let Some(mut model) = opening::open(run, options).await else { return Ending::failed_start() };
    let mut strikes = Strikes::default();
    loop {
        model = Descent::new(options, model).descend(run).await;
        if let Some(ending) = ending::unbounded(run, &model.site) {
            return ending;
        }
        let finding = audit(run, &mut model).await;
        if let Some(ending) = strikes.ending_after(run, &finding) {
            return ending;
        }
        let restart = match finding {
            Finding::Elsewhere(site) => site,
            Finding::Lower(site) => {
                let gain = model.site.f - site.f;
                model = Descent::new(options, model).model_at(run, site, gain, None).await;
                continue;
            }
            _ => run.lowest().unwrap_or_else(|| model.site.clone()),
        };
        model = first_model(run, options, restart.x).await.unwrap_or(model);
    }
}

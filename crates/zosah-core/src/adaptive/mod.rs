//! The default method: ZO-SAH's planes, drawn in a learned metric.

mod descent;
pub mod ending;
mod metric;
pub mod model;
mod survey;

use crate::{Adaptive, Ending, run::Run};
use descent::{Descent, first_model};
use ending::{Doubt, Finding, Strikes, audit};

pub async fn minimize(run: &mut Run, options: &Adaptive) -> Ending {
    let start = run.space.start();
    let Some(mut model) = first_model(run, options, start).await else { return Ending::failed_start() };
    let mut strikes = Strikes::new();
    loop {
        model = Descent::new(run, options, model).run(run).await;
        if let Some(ending) = ending::unbounded(run, &model.site) {
            return ending;
        }
        let finding = audit(run, &mut model).await;
        //DBG if crate::dbg() { eprintln!("audit rounds {} {}", run.rounds, match &finding { Finding::Doubt(d) => format!("{d:?}"), Finding::Lower(s) => format!("lower {}", s.f), Finding::Elsewhere(s) => format!("elsewhere {}", s.f), _ => "min".into() }); }
        let restart = match finding {
            Finding::Minimum(ending) => return ending,
            Finding::Doubt(doubt) if strikes.is_out(run, false) || !run.varied => return doubt.ending(run),
            Finding::Lower(_) | Finding::Elsewhere(_) if strikes.is_out(run, true) => return Doubt::Crawl.ending(run),
            Finding::Lower(site) => {
                let gain = model.site.f - site.f;
                model = Descent::new(run, options, model).survey_at(run, site, gain).await;
                continue;
            }
            Finding::Elsewhere(site) => site.x,
            Finding::Doubt(Doubt::Noise) if KEEP_IN_NOISE > 0 => continue,
            Finding::Doubt(_) => run.lowest().map_or(model.site.x.clone(), |lowest| lowest.x),
        };
        model = first_model(run, options, restart).await.unwrap_or(model);
    }
}
const KEEP_IN_NOISE: usize = 0;

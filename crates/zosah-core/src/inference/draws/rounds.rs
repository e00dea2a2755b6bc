//! Which draws are run next, and when they are sound.

use parking_lot::Mutex;

use super::ensemble::{Ensemble, MOST_RUNS, Member};
use crate::{Need, Query, Reason, linalg::order::median, search::Oracle};

/// A check takes at least so many draws.
const FEWEST_CHECKS: usize = 8;
/// A draw whose misfit is this many times too large would spoil the outer quantiles, so it goes on alone.
const WILD: f64 = 5.0;
/// The fewest draws that have a 5% and a 95% point.
const PRIOR_DRAWS: usize = 20;

/// Runs the draws until they fit. If they do not, this says so.
pub async fn correct(oracle: &mut Oracle, ensemble: &Mutex<Ensemble>) -> Option<Reason> {
    // Each batch looks at all draws, so very many go in large ones.
    let least = FEWEST_CHECKS.max(ensemble.lock().members.len() / 32);
    let batch = oracle.width.0 * oracle.width.rounds_for(least);
    loop {
        let (placed, prior) = {
            let ensemble = &mut *ensemble.lock();
            let (members, prior) = next(ensemble, batch);
            if members.len() + prior == 0 {
                let limit = most_misfit(ensemble);
                ensemble.is_sound = ensemble.misfit <= limit;
                return (!ensemble.is_sound)
                    .then_some(Reason::UnfitDraws { misfit: ensemble.misfit, limit });
            }
            (ensemble.place(&members), ensemble.prior_points(prior))
        };
        let points = placed.iter().map(|one| one.point.clone()).chain(prior);
        let queries = points.map(|point| Query::from(point).with(Need::Wanted)).collect();
        let answers = oracle.ask(queries).await;
        let (ensemble, (own, prior)) = (&mut *ensemble.lock(), answers.split_at(placed.len()));
        ensemble.take(placed, own);
        ensemble.prior.extend(Vec::from_iter(prior.iter().map(|answer| ensemble.read(answer).0)));
        ensemble.misfit = checked_misfit(ensemble, batch);
    }
}

/// The members to run, and how many draws of the prior beside them.
fn next(ensemble: &Ensemble, batch: usize) -> (Vec<usize>, usize) {
    let (members, fits) = (&ensemble.members, ensemble.misfit <= most_misfit(ensemble));
    let runs_all = ensemble.runs_all();
    let is_due = |member: &Member| match member.kept_misfit() {
        None => !fits || runs_all,
        Some(misfit) => {
            let is_wild = runs_all && misfit > WILD * most_misfit(ensemble);
            !member.is_settled && (!fits || ensemble.is_exact || is_wild)
        }
    };
    let may_run = |member: &Member| member.runs < MOST_RUNS << usize::from(member.is_gaining);
    let mut due =
        Vec::from_iter((0..members.len()).filter(|&k| may_run(&members[k]) && is_due(&members[k])));
    due.sort_by_key(|&k| members[k].runs);

    // Draws of the prior fill the slots that a pass leaves.
    let pass = due.iter().take_while(|&&k| members[k].runs == members[due[0]].runs).count();
    let has_priors = ensemble.goal.fitting.priors.len() >= ensemble.space.dimension();
    let wants_prior = ensemble.goal.predicts() && has_priors && ensemble.prior.len() < PRIOR_DRAWS;
    let prior = match wants_prior {
        true => batch.saturating_sub(pass).min(members.len() - ensemble.prior.len()),
        false => 0,
    };
    due.truncate(batch - prior);
    (due, prior)
}

/// The median misfit of the draws as they would be reported, or NaN if too few have been run.
fn checked_misfit(ensemble: &Ensemble, batch: usize) -> f64 {
    let members = &ensemble.members;
    let most = members.iter().map(|member| member.runs).max().unwrap_or(0);
    let mut misfits: Vec<f64> = match ensemble.runs_all() {
        true => members.iter().filter_map(Member::kept_misfit).collect(),
        // The others move on from their last runs, so the most corrected ones stand for them.
        false => members
            .iter()
            .filter(|one| one.runs == most || one.is_settled)
            .filter_map(|one| one.misfit)
            .collect(),
    };
    // The first batch knew nothing of the mean departure.
    if most == 1 && !ensemble.runs_all() && misfits.len() >= batch + FEWEST_CHECKS {
        misfits.drain(..batch);
    }
    // Draws that need many runs differ widely, so a few might pass by luck. And a quarter may have failed.
    let fewest = if most > 2 { 4 * FEWEST_CHECKS } else { FEWEST_CHECKS };
    match 4 * misfits.len() >= 3 * fewest.min(members.len()) {
        true => median(misfits),
        false => ensemble.misfit,
    }
}

/// Draws fit if their median misfit is within half of what it should be, or within its own scatter where the data are few.
fn most_misfit(ensemble: &Ensemble) -> f64 {
    ensemble.expected + (ensemble.expected / 2.0).max(2.5 * ensemble.expected.sqrt())
}

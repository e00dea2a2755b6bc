//! The outer loop: descend and check, until a check is passed or too many have led nowhere.

use std::sync::Arc;

use super::{
    check::{FitFinding, fit_check},
    descent::{Descent, Ending},
    fit::Fit,
    opening::{Opening, open},
};
use crate::{
    Fitting, Matrix, Reason, Solution,
    check::unbounded::unbounded,
    differences::jacobian::Jacobian,
    inference::covariance::uncertainty,
    search::{oracle::Oracle, sampler::Sample},
    space::sizes::Sizes,
    tuning,
};

/// The solution, or `None` if there are too many residuals for this method.
pub async fn minimize(oracle: &mut Oracle, fitting: &Fitting) -> Option<Solution> {
    let (mut fit, jacobian) = match open(oracle, fitting).await {
        Opening::Ready(fit, jacobian) => (*fit, jacobian),
        Opening::FailedStart => return Some(oracle.solution(Reason::FailedStart)),
        Opening::TooLarge => return None,
    };
    let (first, opening) = (fit.sampler.best.clone(), fit.sampler.drain());
    let radius = first_radius(fit.sampler.oracle);
    let solution = attempt(&mut fit, &opening, &jacobian, radius).await;
    match solution.reason {
        // One false result need not end the fit. A second one does.
        Reason::Jump { .. } if fit.sampler.disown_best().await => {
            let blank = Matrix::zeros(jacobian.nrows(), jacobian.ncols());
            Some(attempt(&mut fit, &[], &blank, tuning::FIT_RESTART_RADIUS).await)
        }
        // A parameter has run off. Shorter steps from the start may keep it in the valley.
        Reason::Plateau { .. }
        | Reason::Crawl { .. }
        | Reason::Unbounded { .. }
        | Reason::UnkeptPrediction { .. } => {
            fit.sampler.drain();
            (fit.sampler.best, fit.sizes) = (first, Sizes::new(fit.sampler.space()));
            fit.is_cautious = true;
            let second = attempt(&mut fit, &opening, &jacobian, tuning::FIT_SECOND_RADIUS).await;
            Some(if fit.sampler.best.f < solution.value { second } else { solution })
        }
        _ => Some(solution),
    }
}

/// A long first step often ends in another basin, or runs off. It is safer among many rival trials.
/// A lone worker pays more for each short one, and in a box nothing can run off.
fn first_radius(oracle: &Oracle) -> f64 {
    let (space, n, width) = (&oracle.space, oracle.space.dimension(), oracle.width.0);
    let rivals = width.saturating_sub(n + 1).clamp(1, tuning::FIT_FIRST_RIVALS) as f64;
    let each = match width {
        1 if (&space.upper - &space.lower).amax().is_finite() => tuning::FIT_BOXED_FIRST_RADIUS,
        1 => tuning::FIT_LONE_FIRST_RADIUS,
        _ if width >= tuning::FIT_CAREFUL_WIDTH => {
            tuning::FIT_FIRST_RADIUS * tuning::FIT_FIRST_RIVALS as f64
        }
        _ => tuning::FIT_FIRST_RADIUS * rivals,
    };
    each * (n as f64).sqrt()
}

/// From the best point, with these `known` samples and a first `jacobian`.
async fn attempt(fit: &mut Fit<'_>, known: &[Sample], jacobian: &Matrix, radius: f64) -> Solution {
    let mut descent = Descent::new(fit, fit.archive(jacobian, known), radius);
    let (mut mark, mut strikes) = (f64::INFINITY, 0);
    loop {
        let ending = descent.descend(fit).await;
        if let Some(reason) = unbounded(fit.sampler.space(), &fit.sampler.best.iterate()) {
            return fit.sampler.oracle.solution(reason);
        }
        let spacing =
            descent.kernel.blur().clamp(tuning::FIT_LEAST_SPACING, tuning::FIT_MOST_SPACING);
        // A stuck descent's points have misled it, so the next starts from the check's alone.
        let kept = Some(descent).filter(|_| ending == Ending::Settled);
        if kept.is_some() {
            fit.sampler.oracle.announce_check();
        }
        let check = fit_check(fit, spacing).await;
        strikes = if mark - fit.sampler.best.f > check.slight { 0 } else { strikes + 1 };
        mark = fit.sampler.best.f;
        let reason = match check.finding {
            FitFinding::End(reason) => Some(reason),
            FitFinding::Doubt(reason) => (strikes > 0).then_some(reason),
            FitFinding::Lower => (strikes >= tuning::FIT_CRAWLS)
                .then_some(Reason::Crawl { checks: strikes, limit: check.slight }),
        };
        if let Some(reason) = reason {
            drop(kept);
            return solution(fit, check.jacobian, reason);
        }

        let sizes = fit.sizes.at(fit.sampler.space(), &check.centre.x);
        let moved = (&fit.sampler.best.x - &check.centre.x).component_div(&sizes).norm();
        let radius = (2.0 * moved).max(tuning::FIT_RESTART_RADIUS);
        descent = kept.filter(|_| strikes == 0).unwrap_or_else(|| {
            let fresh = check.jacobian.as_ref().map_or(jacobian, |fresh| &fresh.matrix);
            Descent::new(fit, fit.archive(fresh, &[check.centre]), radius)
        });
        descent.radius = radius;
    }
}

fn solution(fit: &Fit, jacobian: Option<Jacobian>, reason: Reason) -> Solution {
    let (space, best) = (fit.sampler.space(), &fit.sampler.best);
    let mut solution = fit.sampler.oracle.solution(reason);
    if let Some(jacobian) = jacobian {
        let sizes = Sizes::new(space).natural(space, &best.x);
        let idle = (0..sizes.len()).filter(|&i| jacobian.matrix.column(i).amax() == 0.0);
        solution.idle_variables = idle.map(|i| space.identify(i)).collect();
        solution.uncertainty =
            uncertainty(space, &best.x, &sizes, jacobian, fit.fitting, &best.outputs).map(Arc::new);
    }
    solution
}

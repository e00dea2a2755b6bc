//! The check by a surrogate: its posterior must leave no room for a gain on the shell around its
//! optimum, and fresh points must bear it out. It shows only bowls, and what roughness leaves of them.
//! All else is left to the check by differences.

use super::{
    candidate::Checked,
    finding::{Conclusion, Finding, after_outlier},
    floor::may_be_walled,
    poll::{Poll, expanding_poll},
    precision::{Precision, WORTH_A_SLOT},
    run_off::far_variables,
    sloppy::is_fenced,
    witnesses::{SURE, Witnesses},
};
use crate::{
    Reason, Vector,
    differences::{Jacobian, LEAST_SPACING, REAL_CHANGE, is_lowest_a_glitch},
    linalg::dense,
    model::{Lagrangian, Model, Shell, rim},
    noise::{CLEARLY_WORSE, RESOLVED, SIGNIFICANCE},
    problem::Kind,
    search::{Oracle, Sample},
    space::{HIDDEN_GRAIN, Iterate, MISJUDGED, NEARBY, Space},
};

/// The most curvature in a bowl, over that along its longest axis. Where noise is in f itself and not
/// in its terms, the walls of a curved valley pass for a bowl far sooner.
const CONDITION: f64 = 1e10;
const BLURRED_CONDITION: f64 = 1e4;
/// An axis of this share of the cap is flat. One of the next share is suspect, and is flat where the noise
/// swamps f or optima tie.
const FLAT: f64 = 0.8;
const LONGEST: f64 = 0.3;
/// Each axis of a bowl rises as a parabola within this factor.
const LOPSIDED: f64 = 2.5;
/// The step to a bowl's bottom gains at most this share of the level. On an asymptote, that makes the
/// shell long and lopsided.
const SETTLED: f64 = 0.034;
/// Under roughness, a model with fewer points than this beyond 2n is too easily sure.
const FEWEST_ROUGH: usize = 16;

/// What a surrogate has shown of a point.
pub struct Modelled {
    pub conclusion: Conclusion,
    pub at: Iterate,
    pub precision: Precision,
    /// Whether no other point comes near the lowest value, so that it may be a glitch.
    pub is_alone: bool,
    /// A fit's, if it is good enough for standard errors.
    pub jacobian: Option<Jacobian>,
}

impl Modelled {
    pub fn new(conclusion: impl Into<Conclusion>, at: &Sample, precision: Precision) -> Box<Self> {
        Box::new(Self {
            conclusion: conclusion.into(),
            at: at.iterate(),
            precision,
            is_alone: false,
            jacobian: None,
        })
    }

    pub async fn check(self, oracle: &mut Oracle) -> Checked {
        let Self { mut conclusion, at, precision, is_alone, jacobian } = self;
        let (least_gain, sigma) = (precision.negligible(), precision.sigma);
        oracle.summarise_check(&at, &(&at.x * 0.0), sigma, conclusion.reason.to_string());
        // No point may be clearly lower. Where the model has chosen, the lowest is the luckiest of many.
        let clearly = if oracle.history.chosen.is_some() { RESOLVED } else { CLEARLY_WORSE };
        let is_rescaled = conclusion.reason.is_success()
            && rescales_unseen(oracle, &at, &mut conclusion.idle, least_gain, clearly).await;
        let is_other = |lowest: &Iterate| lowest.f < at.f - clearly * least_gain;
        let finding = match oracle.lowest().filter(is_other) {
            _ if is_alone && is_lowest_a_glitch(oracle).await => after_outlier(oracle),
            Some(lowest) => Finding::Elsewhere(lowest),
            None if is_rescaled => Finding::Elsewhere(at),
            None => Finding::of(conclusion, at),
        };
        Checked {
            jacobian,
            least_gain,
            sigma,
            is_modelled: true,
            ..Checked::new(oracle, finding, None)
        }
    }
}

/// Noise of `sigma` hides the effect of a variable whose size is far too small. So this polls those that seem
/// `idle`, for a point that is lower by so many `times` the noise, and tells whether any has got a larger scale.
async fn rescales_unseen(
    oracle: &mut Oracle,
    at: &Iterate,
    idle: &mut Vec<usize>,
    sigma: f64,
    times: f64,
) -> bool {
    if idle.is_empty() {
        return false;
    }
    oracle.noise.record(sigma, at.f);
    let (model, unseen) = (Model::blank(&oracle.space, at.clone()), std::mem::take(idle));
    let sizes = oracle.space.sizes(&at.x);
    let (poll, _) =
        expanding_poll(oracle, &model, at.f - times * sigma, Vec::new(), &unseen, true).await;
    if let Poll::Enclosed { idle: without_effect, level } = poll {
        // The poll sees only f, and a variable may still move a limited output.
        idle.extend(without_effect.into_iter().filter(|_| oracle.goal.limits().is_empty()));
        oracle.space.raise_scales(&level);
    }
    oracle.space.sizes(&at.x).component_div(&sizes).max() > REAL_CHANGE
}

/// What a surrogate shows around its optimum.
pub struct Assessment {
    pub shell: Shell,
    precision: Precision,
    /// Both ends of each axis, and some diagonals.
    rim: Vec<Vector>,
    /// The gain that its errors may hide, and whether that is too little to matter.
    pub doubt: f64,
    pub is_sure: bool,
    /// Whether the outputs are smooth, and it cannot show a bowl however many points it gets.
    pub lacks_bowl: bool,
    /// Whether an asymptote, or a valley under noise that nothing has shown yet, could look like this bowl.
    is_suspect: bool,
    /// The variables along which the shell is suspiciously long, and that have room to go far beyond it.
    unseen: Vec<usize>,
    /// One that may be running off under the noise.
    runaway: Option<usize>,
}

impl Assessment {
    /// On the shell around `optimum`, which is at most `cap` long. The surrogate's centre is `x`.
    pub fn new(
        oracle: &mut Oracle,
        lagrangian: &Lagrangian,
        x: &Vector,
        optimum: &Vector,
        precision: Precision,
        cap: f64,
    ) -> Option<Self> {
        let (mut shell, n) = (lagrangian.shell(optimum, precision.level(), cap)?, optimum.len());
        let has_ties =
            !precision.is_noisy() && has_ties(&oracle.space, lagrangian, &shell, LONGEST * cap);
        if has_ties {
            shell = lagrangian.shell(optimum, precision.level(), LONGEST * cap)?;
        }
        let rim = rim(&shell.axes, &mut oracle.rng);
        let ends = rim.iter().take(if precision.is_rough { 2 * n } else { usize::MAX });
        let ends = ends.map(|d| (optimum + d).sup(&lagrangian.lower).inf(&lagrangian.upper));
        let places: Vec<Vector> = [optimum.clone()].into_iter().chain(ends).collect();
        let weights: Vec<Vector> = places.iter().map(|s| lagrangian.weights_at(s)).collect();
        let posterior =
            lagrangian.surrogate.posterior(&places, &(weights[0].abs() + weights[1].abs()));
        let errors: Vec<f64> =
            (1..places.len()).map(|k| posterior.error(&weights[k], k, Some(0))).collect();
        let rises: Vec<f64> = rim[..2 * n].iter().map(|d| lagrangian.rise(&shell, d)).collect();

        // An error e of the slope hides e²/4R under a parabola that rises by R, and 0.8e where it is flat.
        let hidden = |k: usize| {
            let (error, rise) = (
                errors[k].hypot(errors[n + k]) / 2f64.sqrt(),
                f64::midpoint(rises[k], rises[n + k]),
            );
            (error * error / (4.0 * rise.max(1e-300))).min(0.8 * error)
        };
        let doubt = (0..n).map(hidden).sum::<f64>() + posterior.error(&weights[0], 0, None) / 2.0;
        let (freedom, negligible) = (lagrangian.surrogate.freedom(), precision.negligible());
        // Under rounding, the doubt falls slowly. So each idle gradient allows more, which the reason then states.
        let is_number = lagrangian.program.terms().is_empty();
        let lenience =
            if precision.is_noisy() && is_number { precision.idle.max(1.0) } else { 1.0 };

        let is_sure = match precision.is_rough {
            true => doubt < negligible && freedom > n + FEWEST_ROUGH,
            false => {
                doubt < 2.0 * negligible * lenience * lenience
                    && freedom > 0
                    && errors.iter().all(|&error| error < SURE * shell.level * lenience)
            }
        };

        let is_parabola = (0..n).all(|k| {
            let (low, high) = (rises[k].min(rises[n + k]), rises[k].max(rises[n + k]));
            let least = if has_ties { -negligible } else { high.max(shell.level) / LOPSIDED };
            least < low && high < LOPSIDED * shell.level
        });
        let longest = shell.axes[0].norm();
        let condition = longest * longest * shell.hessian.norm() / shell.level;
        let is_narrow = condition > BLURRED_CONDITION && is_number;
        let is_flat = longest > cap * if precision.is_swamped { LONGEST } else { FLAT };
        // Under noise, the points that gave the curvature lie far outside the shell.
        let widest = if precision.is_noisy() { longest.max(NEARBY) } else { longest };
        let is_walled = is_number && may_be_walled(condition, widest);
        let is_valley = condition > CONDITION
            || is_narrow && precision.sigma > WORTH_A_SLOT * precision.fine
            || is_flat;

        let is_far = !far_variables(&oracle.space, x, precision.is_noisy() && is_number).is_empty();
        // A rough shell is too short to tell.
        let runaway =
            far_variables(&oracle.space, x, false).first().copied().filter(|_| precision.is_rough);
        let may_run_off = is_far && longest > LEAST_SPACING;
        let (here, least) = (lagrangian.at(&(optimum * 0.0)), lagrangian.at(optimum));
        // Beside a zero, the model may have taken the curvature of far higher ground for this point's.
        let is_zero = is_number && least.abs() < shell.level;
        let is_suspect = match precision.is_rough {
            true => is_number && !is_fenced(&oracle.space),
            false => is_far || is_narrow || is_walled || is_zero || longest > LONGEST * cap,
        };
        // A zero at the origin may be a valley in far smaller units.
        // Elsewhere, a minute bowl may have lent the curvature of one such variable to all the others.
        let bend = shell.axes[0].dot(&(&shell.hessian * &shell.axes[0]));
        let is_unscaled = match is_zero {
            true => oracle.space.share(x, x) < NEARBY,
            false => is_number && longest < HIDDEN_GRAIN && bend > shell.level,
        };
        // Sizes that are far too large make all of f seem negligible, though no step would lessen it.
        let is_dwarfed = (RESOLVED * precision.sigma).max(here / 2.0) < least
            && least < SIGNIFICANCE * precision.fine;
        let lacks_bowl = !precision.is_rough
            && (is_valley || may_run_off || is_unscaled || is_dwarfed || is_sure && !is_parabola);
        let is_unseen = |&j: &usize| {
            let ends = [cap, -cap].map(|end| dense::unit_vector(n, j) * (LONGEST * end));
            lagrangian.upper[j] - lagrangian.lower[j] > MISJUDGED
                && ends.iter().all(|d| lagrangian.rise(&shell, d) < LOPSIDED * shell.level)
        };
        let unseen: Vec<usize> = (0..n).filter(is_unseen).collect();
        Some(Self {
            shell,
            precision,
            rim,
            doubt,
            is_sure,
            lacks_bowl,
            is_suspect,
            unseen,
            runaway,
        })
    }

    /// The end for this `reason`. In a success, the check has still to poll the idle variables. A stall
    /// blames the one along which the shell is longest.
    pub fn conclusion(&self, space: &Space, reason: Reason) -> Conclusion {
        match reason.is_success() {
            true => {
                Conclusion { idle: self.unseen.clone(), suspect: self.runaway, ..reason.into() }
            }
            false => Conclusion::of(reason, space, self.shell.axes[0].iamax()),
        }
    }

    /// Whether a step with this `promise` is too short to matter.
    pub fn is_settled(&self, promise: f64) -> bool {
        self.precision.is_rough || promise < SETTLED * self.shell.level
    }

    /// Points that merely fell nearby say little of a suspect bowl, or of a model that has failed before.
    pub fn is_borne_out(&self, witnesses: &Witnesses) -> bool {
        let is_suspect = self.is_suspect || !self.precision.is_rough && witnesses.have_refused();
        witnesses.are_enough(self.shell.level) && (!is_suspect || witnesses.were_called())
    }

    /// Whether the next round should call witnesses. Under roughness, wide probes mostly serve as such.
    pub fn calls_witnesses(&self, witnesses: &Witnesses) -> bool {
        self.is_sure && (!self.precision.is_rough || self.is_suspect && !witnesses.were_called())
    }

    /// Whether nothing is left to show, where the step to the optimum has this `promise`.
    pub fn is_conclusive(&self, witnesses: &Witnesses, promise: f64) -> bool {
        let is_shown = self.is_sure
            && !self.lacks_bowl
            && self.is_settled(promise)
            && self.is_borne_out(witnesses);
        is_shown || self.precision.is_spent()
    }

    /// Up to `count` points where the surrogate is least sure, on a shell so many `times` as wide.
    pub fn probes(
        &self,
        lagrangian: &Lagrangian,
        planned: &[Vector],
        times: f64,
        count: usize,
    ) -> Vec<Vector> {
        let rim: Vec<Vector> = self.rim.iter().map(|offset| offset * times).collect();
        lagrangian.probes(&self.shell.centre, &rim, planned, count)
    }
}

/// Whether a design has many optima that tie, as where only the ratio of two sizes matters. Its shell then
/// has axes that are `long`, and along each a limited output changes and the bounds leave no way to run off.
fn has_ties(space: &Space, lagrangian: &Lagrangian, shell: &Shell, long: f64) -> bool {
    let jacobian = lagrangian.surrogate.jacobian_at(&shell.centre);
    let limits = || lagrangian.program.rows.iter().filter(|row| row.kind == Kind::Limit);
    let is_tie = |axis: &Vector| {
        let (way, changes) = (axis.normalize(), &jacobian * axis.normalize());
        (0..way.len())
            .all(|j| way[j].abs() < NEARBY || (space.upper[j] - space.lower[j]).is_finite())
            && limits()
                .any(|row| changes[row.output].abs() > NEARBY * jacobian.row(row.output).norm())
    };
    !lagrangian.active.is_empty()
        && shell.axes[0].norm() > long
        && shell.axes.iter().filter(|axis| axis.norm() > long).all(is_tie)
}

//! The result of a run, as C reads it.

use std::ffi::c_char;

use zosah::{Case, Evaluation, Goal, Report, Stop};

use crate::{
    boundary::Lent,
    fit::{self, zosah_fit},
    limits::{self, zosah_limits},
    minima::{self, zosah_minimum},
    results::{self, zosah_named},
};

/// Why a run ended. No release changes these numbers.
#[repr(C)]
pub enum zosah_stop {
    /// No step gains anything more, and the point has passed the check of a minimum.
    ZOSAH_STOP_CONVERGED = 0,
    /// A value reached the target.
    ZOSAH_STOP_TARGET = 1,
    /// The evaluations or the steps were used up.
    ZOSAH_STOP_BUDGET = 2,
    /// The method makes no progress, and cannot vouch for the point.
    ZOSAH_STOP_STALLED = 3,
    /// The objective goes on improving without end.
    ZOSAH_STOP_UNBOUNDED = 4,
    /// The time was used up.
    ZOSAH_STOP_TIME = 5,
    /// The caller or the observer stopped the run, or it has not ended yet.
    ZOSAH_STOP_INTERRUPTED = 6,
    /// The start failed, a long run of points failed, or there was an error.
    ZOSAH_STOP_FAILED = 7,
    /// Little is left to gain: less than good_to, or than noise or a fit's flat valley lets show.
    ZOSAH_STOP_GOOD = 8,
    /// No point was found that meets the limits.
    ZOSAH_STOP_INFEASIBLE = 9,
}

/// The result of a run. Its counts include all that a resumed journal held.
#[repr(C)]
pub struct zosah_report {
    /// The number of variables.
    pub n: usize,
    /// The best point really evaluated, or the start if no point has a value.
    pub x: *const f64,
    /// The value at `x`, or NaN if no point has one.
    pub f: f64,
    /// Whether the run converged, was good enough or reached its target.
    pub success: bool,
    /// Why the run ended.
    pub stop: zosah_stop,
    /// The same in a word, such as "converged".
    pub stop_name: *const c_char,
    /// The same in a sentence.
    pub message: *const c_char,
    /// The figure that ended the run, or NaN.
    pub stop_value: f64,
    /// What that figure was held against, or NaN.
    pub stop_threshold: f64,
    /// How many points were paid for, failures included. With cases, how many simulations.
    pub evaluations: u64,
    /// How many of them failed.
    pub failures: u64,
    /// How many of them came from the journal.
    pub resumed: u64,
    /// The sum over batches of fresh points / width, rounded up.
    pub rounds: u64,
    /// How many steps the method completed.
    pub steps: u64,
    /// How many points were asked for again and cost nothing.
    pub cache_hits: u64,
    /// How many evaluations ran on another worker than the one they were dealt to.
    pub steals: u64,
    /// The share of the workers' time that went into the objective. NaN for ask and tell.
    pub utilisation: f64,
    /// The width in force.
    pub width: usize,
    /// How long the run took.
    pub seconds: f64,
    /// What a user should know of how the journal was resumed: one note a line, or "".
    pub notes: *const c_char,
    /// How many variables had no effect on the objective.
    pub idle_count: usize,
    /// Their indices.
    pub idle_variables: *const usize,
    /// With keep_history, the number of evaluations; otherwise 0.
    pub history_count: usize,
    /// Their points, one after another.
    pub history_x: *const f64,
    /// Their values, NaN for a failure.
    pub history_f: *const f64,
    /// Where repeats of a point differ, `f` is their mean and this its standard error. Otherwise NaN.
    pub f_error: f64,
    /// The residuals and the errors of a fit, or null if the run is none.
    pub fit: *const zosah_fit,
    /// Whether `x` meets every limit. It does whenever any evaluated point did.
    pub feasible: bool,
    /// How far the worst limit is missed at `x`, in its own units.
    pub violation: f64,
    /// Each limit at `x`, or null if the run has none.
    pub limits: *const zosah_limits,
    /// With the option reduce, the number of terms; with cases and no fit, of their values. Or 0.
    pub term_count: usize,
    /// The terms at `x`.
    pub terms: *const f64,
    /// The `violation` of each evaluation of the history, NaN for a failure.
    pub history_violations: *const f64,
    /// With the option starts, how many searches were begun; otherwise 0.
    pub starts: u64,
    /// How many distinct minima they found.
    pub minimum_count: usize,
    /// Those minima, the best first. That one is at `x`.
    pub minima: *const zosah_minimum,
    /// With the option starts, whether a better minimum may well have been missed.
    pub may_have_missed: bool,
    /// With the option eager, how many evaluations the search did not wait for.
    pub late: u64,
    /// How many it ended because they were far overdue. They are not among the `evaluations`.
    pub abandoned: u64,
    /// Without that option, the seconds that were lost in waiting for a few slow evaluations.
    pub waited: f64,
    /// After ZOSAH_STOP_GOOD, about how much of `f` may be left to gain near `x`. Otherwise NaN.
    pub gain_left: f64,
    /// How many further results go by name.
    pub result_count: usize,
    /// All of them. `zosah_result` finds one.
    pub results: *const zosah_named,
}

/// Frees a report, with its arrays and texts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zosah_report_free(report: *mut zosah_report) {
    // SAFETY: the header's contract.
    unsafe { Lent::free(report) }
}

pub(crate) fn lend(report: &Report, goal: &Goal) -> *mut zosah_report {
    let terms = terms(report, goal);
    let value = |evaluation: &Evaluation| evaluation.outcome.value().unwrap_or(f64::NAN);
    Lent::into_raw(|backing| {
        let results = results::lend(report, goal.is_fit(), backing);
        zosah_report {
            result_count: results.len(),
            results: backing.array(results),
            n: report.x.len(),
            x: backing.array(report.x.clone()),
            f: report.f,
            f_error: report.f_error.unwrap_or(f64::NAN),
            success: report.success(),
            stop: report.stop.into(),
            stop_name: backing.text(report.stop.name()),
            message: backing.text(&report.message),
            stop_value: report.stop_value,
            stop_threshold: report.stop_threshold,
            gain_left: report.gain_left.unwrap_or(f64::NAN),
            evaluations: report.evaluations,
            failures: report.failures,
            resumed: report.resumed,
            rounds: report.rounds,
            steps: report.steps,
            cache_hits: report.cache_hits,
            steals: report.steals,
            utilisation: report.utilisation.unwrap_or(f64::NAN),
            width: report.width,
            seconds: report.elapsed.as_secs_f64(),
            notes: backing.text(&report.notes.join("\n")),
            idle_count: report.idle_variables.len(),
            idle_variables: backing.array(report.idle_variables.clone()),
            fit: {
                let fit = goal.is_fit().then(|| fit::lend(report, goal, backing));
                backing.array(fit)
            },
            feasible: report.feasible,
            violation: report.violation,
            limits: {
                let limits =
                    (!goal.limits().is_empty()).then(|| limits::lend(&report.limits, backing));
                backing.array(limits)
            },
            term_count: terms.len(),
            terms: backing.array(terms),
            history_violations: backing.array(report.history_violations.clone()),
            starts: report.starts,
            minimum_count: report.minima.len(),
            minima: minima::lend(&report.minima, backing),
            may_have_missed: report.may_have_missed,
            late: report.late,
            abandoned: report.abandoned,
            waited: report.waited.as_secs_f64(),
            history_count: report.history.len(),
            history_x: backing.array(report.history.iter().flat_map(|each| each.point.to_vec())),
            history_f: backing.array(report.history.iter().map(value)),
        }
    })
}

fn terms(report: &Report, goal: &Goal) -> Vec<f64> {
    let parts = match goal.cases() {
        _ if goal.is_fit() => Vec::new(),
        [] => Vec::from_iter(goal.reduction().map(|_| report.outputs.clone())),
        cases => Case::split(cases, &report.outputs),
    };
    parts.iter().filter_map(|own| own.first()?.1.numbers()).flatten().copied().collect()
}

impl From<Stop> for zosah_stop {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Converged => Self::ZOSAH_STOP_CONVERGED,
            Stop::Good => Self::ZOSAH_STOP_GOOD,
            Stop::Infeasible => Self::ZOSAH_STOP_INFEASIBLE,
            Stop::Target => Self::ZOSAH_STOP_TARGET,
            Stop::Budget => Self::ZOSAH_STOP_BUDGET,
            Stop::Stalled => Self::ZOSAH_STOP_STALLED,
            Stop::Unbounded => Self::ZOSAH_STOP_UNBOUNDED,
            Stop::Time => Self::ZOSAH_STOP_TIME,
            Stop::Interrupted => Self::ZOSAH_STOP_INTERRUPTED,
            Stop::Failed => Self::ZOSAH_STOP_FAILED,
            // This interface makes no sweeps.
            Stop::Swept => Self::ZOSAH_STOP_FAILED,
        }
    }
}

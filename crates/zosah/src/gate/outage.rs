//! Telling a broken objective from a region where it has no value.
//!
//! Both give long runs of failures, and a search along such a region's edge gives longer ones than
//! a lost licence server does. So after a long run the best point is evaluated again: only a
//! broken objective fails there too.

use zosah_cache::Purpose;

use super::Solver;
use crate::Stop;

/// A search that stalls after this many failures in a row is in doubt too.
const BEFORE_A_STALL: u64 = 10;

/// The failures in a row of one search, in the order of ids.
#[derive(Default)]
pub(super) struct Streak {
    pub length: u64,
    /// How often the objective has proved to work. Each time doubles the length that is allowed.
    acquittals: u32,
    is_outage: bool,
}

impl Streak {
    /// Takes what became of the best point.
    pub fn judge(&mut self, objective_works: bool) {
        self.is_outage = !objective_works;
        if objective_works {
            self.length = 0;
            self.acquittals += 1;
        }
    }

    /// Lets the search go on after an outage.
    pub fn pardon(&mut self) {
        if self.is_outage {
            self.judge(true);
        }
    }
}

impl Solver {
    /// Whether the failures have ended the run, or put the best point on the agenda.
    pub(super) fn suspects_an_outage(&mut self) -> bool {
        let Some(course) = self.course_in_hand() else { return false };
        let Streak { length, acquittals, is_outage } = course.streak;
        let default = 20 + 3 * (self.dimension() + self.width) as u64;
        let usual = self.options.max_failures_in_a_row.unwrap_or(default);
        let limit = match &course.conclusion {
            Some(conclusion) if conclusion.stop == Stop::Stalled => usual.min(BEFORE_A_STALL),
            _ => usual.saturating_mul(2_u64.saturating_pow(acquittals)),
        };
        if length < limit && !is_outage {
            return false;
        }
        let only_the_start_has_a_value = self.ledger.evaluations <= self.ledger.failures + 1;
        match self.ledger.best().filter(|_| !is_outage && !only_the_start_has_a_value) {
            Some(best) => self.set_errand(Purpose::Check, [best.point.clone()]),
            None => {
                let cause = self.ledger.last_failure();
                let message = format!(
                    "{length} evaluations in a row have failed; mend the cause, and resume with a \
                     retry of the failed points. The last failure: {cause}"
                );
                self.conclude(Stop::Failed.because(message).measuring(length as f64, limit as f64));
            }
        }
        true
    }
}

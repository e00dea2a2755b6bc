//! What a live run should do next. Limits are judged only where the order of finishing cannot matter.

use zosah_cache::{Launch, Tolerate};
use zosah_core::{LimitScales, Point};

use super::{search::SearchTask, state::Engine};
use crate::report::{Stop, StopReason};

pub(crate) enum Decision {
    Launch(Launch),
    /// Journal the tolerances and the spans of limits that the search has found.
    Tolerate(Tolerate),
    /// Evaluate the best point again, to see whether the objective still works.
    Check(Point),
    /// Evaluate the result again, so many times, before the run stops.
    Repeat(Point, usize),
    Stop(StopReason),
}

impl Engine {
    /// `None` means that there are points to evaluate or to wait for.
    pub fn poll_decision(&self) -> Option<Decision> {
        let stop = |reason| Some(Decision::Stop(reason));
        if let Some(failure) = self.start_failure().filter(|_| self.search.is_some()) {
            // A case that was added may have no value where the others were best.
            return match self.has_failed_heir() {
                true => Some(Decision::Launch(self.next_launch())),
                false => stop(StopReason::StartFailed(failure.clone())),
            };
        }
        if let Some(found) = self.search.as_ref().map(SearchTask::scales)
            && *found != LimitScales::default()
            && found != self.incumbent.scales()
        {
            let LimitScales { tolerances: outputs, spans, spreads } = found.clone();
            return Some(Decision::Tolerate(Tolerate { outputs, spans, spreads }));
        }
        let interval = self.target_interval();
        if (self.limits.is_eager || self.table.front().is_between_intervals(interval))
            && let Some(reason) = self.target_stop()
        {
            return stop(reason);
        }
        if self.has_fixed_points() {
            return self.budget_stop().map(Decision::Stop);
        }
        if let Some(sweep) = &self.sweep {
            return stop(StopReason::Swept { points: sweep.allowed(), distinct: sweep.distinct() });
        }
        let Some(search) = self.search.as_ref().filter(|_| !self.is_outdone()) else {
            return Some(Decision::Launch(self.next_launch()));
        };
        if let Some(limit) = self.suspect() {
            return Some(self.check_for_outage(search, limit));
        }
        if let Some(launch) = self.sequel_due(search) {
            return Some(Decision::Launch(launch));
        }
        if !search.is_running() {
            let solution = search.solution.clone();
            return Some(self.wind_up(solution.map_or(StopReason::Circling, StopReason::Solved)));
        }
        if let Some(limit) = self.reached_steps() {
            return Some(self.wind_up(StopReason::Steps { steps: self.counters.steps, limit }));
        }
        if search.width != self.width {
            return Some(Decision::Launch(self.next_launch()));
        }
        let (evaluations, limit) = (self.counters.evaluations, self.limits.evaluations);
        (self.affordable() == 0 && !self.awaits_any_out() || evaluations >= limit).then(|| {
            let spent = || self.wind_up(StopReason::Budget { evaluations, limit });
            self.last_target_stop().map_or_else(spent, Decision::Stop)
        })
    }

    /// Whether a late point, or one of the intervals, has beaten the point at which the search ended.
    pub fn is_outdone(&self) -> bool {
        let (Some(best), Some(solution)) = (self.incumbent.best(), self.solution()) else {
            return false;
        };
        let is_luck = self.incumbent.may_be_luck(self.belief().as_ref());
        let is_beaten = self.sequels().is_some_and(|sequels| sequels.is_beaten);
        is_beaten
            || self.late_best.is_some_and(|(id, had_stand_in)| {
                let is_news = !had_stand_in || self.incumbent.repeats_beyond(solution);
                best.id == Some(id) && best.point != solution.x && is_news && !is_luck
            })
    }

    /// Whether a point is out that a search waits for.
    fn awaits_any_out(&self) -> bool {
        self.table.searched.awaited_out() > 0
    }

    /// Stops for `reason`, once a result that may have won by luck was repeated, if the budget allows.
    fn wind_up(&self, reason: StopReason) -> Decision {
        let left = self.points_left();
        let is_isolated = self.incumbent.is_isolated()
            || matches!(&reason, StopReason::Solved(found) if self.incumbent.repeats_beyond(found));
        let is_isolated =
            is_isolated || self.incumbent.result().is_some_and(|best| best.violation > 0.0);
        // What the search has to say is then about another point than the result.
        let is_set_aside = self.incumbent.is_isolated() && reason.stop() == Stop::Stalled;
        match self.incumbent.repeats_due(self.belief().as_ref(), self.wanted_repeats()) {
            Some((point, count)) if left > 0 => Decision::Repeat(point, count.min(left) as usize),
            _ if reason.stop().success() && is_isolated || is_set_aside => {
                Decision::Stop(StopReason::Isolated)
            }
            _ => Decision::Stop(match reason {
                StopReason::Solved(found) if self.incumbent.may_be_luck(self.belief().as_ref()) => {
                    StopReason::Solved(found.unrepeatable())
                }
                _ => reason,
            }),
        }
    }

    /// From the best point, unless there is none or the start is to be tried again.
    fn next_launch(&self) -> Launch {
        let best = self.incumbent.best().filter(|_| self.start_failure().is_none());
        // Many starts begin as they did before, so that they find their old points in the memo.
        let is_repeated = best.is_some() && self.problem.starts > 1 && !self.is_outdone();
        let earlier = self.launched.as_ref().map(|launched| &launched.start);
        let earlier = earlier.filter(|start| is_repeated && self.problem.contains(start));
        let heir = self.heir.as_ref().filter(|_| !self.has_failed_heir());
        let start = earlier.or(best.map(|best| &best.point)).or(heir);
        let start = start.unwrap_or(&self.problem.start).to_vec();
        Launch { width: self.width, start, ..Launch::default() }
    }

    fn has_failed_heir(&self) -> bool {
        let heir = self.heir.as_ref().filter(|&heir| *heir != self.problem.start);
        let asked = self.launched.as_ref().map(|launched| &launched.asked);
        heir.is_some() && heir == asked && self.start_failure().is_some()
    }

    fn check_for_outage(&self, search: &SearchTask, limit: u64) -> Decision {
        let only_the_start_has_a_value = self.counters.points <= self.counters.failed_points + 1;
        let is_certain = search.streak.is_outage || only_the_start_has_a_value;
        match self.incumbent.best().filter(|_| !is_certain) {
            Some(best) => Decision::Check(best.point.clone()),
            None => {
                let (failures, last) = (search.streak.length, self.counters.last_failure.clone());
                Decision::Stop(StopReason::Outage { failures, limit, last })
            }
        }
    }

    fn target_stop(&self) -> Option<StopReason> {
        self.reached_target().map(|(value, target)| StopReason::Target { value, target })
    }

    /// With no evaluation left to bear the value out, it stands unless something speaks against it.
    fn last_target_stop(&self) -> Option<StopReason> {
        let unopposed = self.value_at_target().filter(|_| !self.approach.is_level());
        self.reached_target()
            .or(unopposed)
            .map(|(value, target)| StopReason::Target { value, target })
    }

    fn budget_stop(&self) -> Option<StopReason> {
        let (evaluations, limit) = (self.counters.evaluations, self.limits.evaluations);
        // The budget may have cut short the interval that reached the target.
        (self.affordable() == 0 && self.table.fixed.out() == 0)
            .then(|| self.last_target_stop().unwrap_or(StopReason::Budget { evaluations, limit }))
    }
}

//! Limits that move with the model's slopes, so that they hold although the variables scatter.

use super::{
    state::State,
    step::{self, QPS},
    subproblem::Subproblem,
};
use crate::{
    LimitScales, Vector,
    check::WIDEST_SHELL,
    problem::{Program, Row},
    search::Oracle,
    step::is_cramped,
};

/// A margin follows the slopes once it is off by this share, and by up to the second for their errors.
const OFF: (f64, f64) = (0.01, 0.04);
/// That share grows by this factor each time that margins are moved within the next share of the sizes,
/// or the noise of the slopes would keep them moving.
const STIFFENING: f64 = 1.3;
const SAME_PLACE: f64 = 0.05;

impl State {
    /// What the model would gain if there were no margins, unless that takes it further than it holds.
    pub fn gain_without_margins(&self, oracle: &Oracle) -> Option<f64> {
        let bare = oracle.goal.has_margin().then(|| oracle.goal.clone().margin(0.0))?;
        let program = Program::new(&bare, &self.centre.outputs);
        let subproblem = Subproblem { program: &program, ..self.subproblem() };
        let d = step::solve(&subproblem, WIDEST_SHELL, &self.multipliers, QPS).path.pop()?;
        let gain = self.merit_here() - program.merit(&self.model.at(&d), &self.penalties);
        (gain > 0.0 && !is_cramped(self.share(&d), WIDEST_SHELL)).then_some(gain)
    }

    /// Brings the margins up to date with the model, and says whether they have moved.
    pub fn follow_margins(&mut self, oracle: &mut Oracle) -> bool {
        let is_first = oracle.goal.awaits_margins();
        // A search within a search keeps the margins that it was given.
        if !is_first && oracle.margin_places.is_empty() {
            return false;
        }
        let (space, row) = (&oracle.space, &self.centre.outputs);
        let point = space.point(&self.model.x).to_vec();
        let scatter = space.map(|j| {
            let (axis, value) = (space.axis(j), point[space.axis(j).index]);
            let sigma = axis.variable.scatter.map_or(0.0, |scatter| scatter.sigma(value));
            if axis.logarithmic { sigma / value } else { sigma }
        });
        let spreads = self.model.spans(&scatter);
        let (held, due) = oracle.goal.margins(row, &spreads);

        let is_near = |place: &&Vector| self.share(&(*place - &self.model.x)) < SAME_PLACE;
        let stiffness = STIFFENING.powi(oracle.margin_places.iter().filter(is_near).count() as i32);
        let spans = self.model.spans(&self.sizes);
        let is_off = |(_, limit): (usize, &Row)| {
            let (i, widest) = (limit.output, held[limit.output].max(due[limit.output]));
            let share = stiffness * (OFF.0 + (self.errors[i] / spans[i]).min(OFF.1));
            let matters = !limit.is_equality() && limit.excess(&self.model.values) > -widest;
            matters && (due[i] - held[i]).abs() > share * widest
        };
        if !is_first && !self.posed.limits().any(is_off) {
            return false;
        }
        oracle.margin_places.push(self.model.x.clone());
        let spreads = oracle.goal.spreads_by_output(row, &spreads);
        oracle.adopt(LimitScales { spreads, ..oracle.scales.clone() });
        self.posed = Program::new(&oracle.goal, row);
        self.program = self.posed.clone();
        true
    }
}

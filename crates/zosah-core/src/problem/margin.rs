//! Keeping each limit as built, although the variables scatter.

use crate::{ByOutput, Goal, InvalidInput, Variable, Vector};

/// # Margins
impl Goal {
    /// Keeps each inequality with so many `sigmas` of what the variables' [scatter](Variable::scatter)
    /// does to its number, to first order. A search finds those from its slopes.
    pub fn margin(mut self, sigmas: f64) -> Self {
        self.margin = sigmas;
        self.limits.iter_mut().for_each(|limit| limit.margins = None);
        self
    }

    /// Whether there is a margin.
    pub fn has_margin(&self) -> bool {
        self.margin != 0.0
    }

    /// Whether there is a margin, and no search has yet said how wide it is.
    pub fn awaits_margins(&self) -> bool {
        self.has_margin() && self.limits.iter().all(|limit| limit.margins.is_none())
    }

    /// The margin that each number of a `row` has now, and the one that these `spreads` would give it.
    pub(crate) fn margins(&self, row: &[f64], spreads: &Vector) -> (Vector, Vector) {
        let mut margins = spreads * 0.0;
        for (limit, part) in self.limits.iter().zip(self.layout(row).limited) {
            part.enumerate().for_each(|(index, i)| margins[i] = limit.margin(index));
        }
        (margins, spreads * self.margin)
    }

    /// The `spreads` of the numbers of a `row`, by the limited outputs.
    pub(crate) fn spreads_by_output(&self, row: &[f64], spreads: &Vector) -> ByOutput {
        let parts = self.limits.iter().zip(self.layout(row).limited);
        parts
            .map(|(limit, part)| (limit.output.clone(), spreads.as_slice()[part].to_vec().into()))
            .collect()
    }

    /// Checks the margin for a search over these `variables` from so many `starts`.
    ///
    /// # Errors
    ///
    /// If it has no limit or no scatter to work on, or needs slopes that such a search does not have.
    pub fn check_margin(&self, variables: &[Variable], starts: u64) -> Result<(), InvalidInput> {
        let scattered = || variables.iter().enumerate().filter(|(_, v)| v.scatter.is_some());
        let pinned = scattered().find(|(_, v)| v.lower == v.upper);
        Err(InvalidInput(match pinned {
            _ if !(self.margin >= 0.0 && self.margin.is_finite()) => {
                format!("margin must be a number of sigmas, 0 or more, not {:?}", self.margin)
            }
            _ if !self.has_margin() => return Ok(()),
            _ if self.limits.is_empty() => "margin needs a limit to keep away from".into(),
            _ if starts > 1 => "margin cannot be used with several starts".into(),
            Some((index, variable)) => format!(
                "{}: margin needs its slopes, so it cannot be pinned and have a scatter",
                variable.label(index)
            ),
            None if scattered().next().is_some() => return Ok(()),
            None => format!(
                "margin needs a scatter, and neither {} nor any other parameter has one",
                variables[0].label(0)
            ),
        }))
    }
}

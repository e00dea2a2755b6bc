//! A round that sends a trial point together with the probes around it. If the point is taken, the
//! line search has cost no round.

use super::schedule::{Occasion, Schedule};
use crate::{
    Adaptive, Query,
    line::Line,
    model::{Depth, Model},
    run::{Run, Site},
};

/// Probes that need further rounds are dropped unless the trial point has this share of the best gain.
const WORTH_FINISHING: f64 = 0.8;
/// With this many slots to spare, half of them try the way of steepest descent.
const SECOND_LINE: usize = 6;
/// A value this many σ above another is as good.
pub const NOISE_ALLOWANCE: f64 = 2.0;

/// Tries `lengths` along `line`, as many as fit, with probes around the first.
///
/// Leaves in `line` the line that reached lowest, and returns the model at the trial point.
pub async fn speculate(
    run: &mut Run,
    options: &Adaptive,
    schedule: &Schedule,
    parent: &Model,
    line: &mut Line,
    lengths: &[f64],
) -> Option<Model> {
    let site = Site { x: line.at(&run.space, lengths[0]), f: line.origin.f };
    let occasion = Occasion { parent, site, gain: -line.slope, end_slope: None, others: 1 };
    let survey = schedule.plan(run, options, occasion);

    // Far from the minimum a whole Hessian can mislead, where the plain gradient does not.
    let spare = run.spare_slots(1 + survey.len());
    let has_second = parent.depth == Depth::Whole && line.is_untried() && spare >= SECOND_LINE;
    let mut second = has_second.then(|| parent.steepest_line(run)).filter(|line| line.slope < 0.0);
    let second_lengths = second.as_ref().map_or_else(Vec::new, |line| line.ladder(spare / 2));
    let lengths = &lengths[..lengths.len().min(1 + spare - second_lengths.len())];

    let mut queries: Vec<Query> = line.queries(&run.space, lengths);
    queries.extend(second.iter().flat_map(|line| line.queries(&run.space, &second_lengths)));
    let trials = queries.len();
    queries.extend(survey.queries(run));
    let later = queries.split_off(queries.len().min(run.width));
    let mut values = run.evaluate(queries).await;

    line.record(lengths, &values);
    if let Some(second) = &mut second {
        second.record(&second_lengths, &values[lengths.len()..]);
    }
    if let Some(second) = second.filter(|second| second.best().f < line.best().f) {
        *line = second;
    }

    let (f, origin) = (values[0], line.origin.f);
    let gain = origin - f + NOISE_ALLOWANCE * run.noise.level(origin);
    if f.is_infinite() || !later.is_empty() && gain <= WORTH_FINISHING * (origin - line.best().f) {
        return None;
    }
    values.extend(run.evaluate(later).await);
    Some(survey.into_model(run, parent, f, &values[trials..]).await)
}

//! A round that sends a trial point together with the probes around it. If the point is taken, the
//! line search has cost no round.

use super::schedule::{Occasion, Schedule};
use crate::{
    Adaptive, Need, Query, Reply,
    differences::fit_model,
    model::{Depth, Model},
    noise::NOISE_ALLOWANCE,
    search::{Oracle, values_of},
    space::Iterate,
    step::{LineSearch, cauchy_line},
};

/// Probes that need further rounds are dropped unless the trial point has this share of the best gain.
const WORTH_FINISHING: f64 = 0.4;
/// With this many slots to spare, half of them try steepest descent.
const SECOND_LINE: usize = 6;

/// Tries `lengths` along `line`, as many as fit, with probes around the first.
///
/// Leaves in `line` the line that reached lowest, and returns the model at the trial point.
pub async fn speculate(
    oracle: &mut Oracle,
    options: &Adaptive,
    schedule: &Schedule,
    parent: &Model,
    line: &mut LineSearch,
    lengths: &[f64],
) -> Option<Model> {
    let iterate = Iterate { x: line.at(&oracle.space, lengths[0]), f: line.origin.f };
    let occasion = Occasion { parent, iterate, gain: -line.slope, end_slope: None, others: 1 };
    let stencil = schedule.plan(oracle, options, occasion);

    // Far from the minimum a whole Hessian can mislead, where the plain gradient does not.
    let spare = oracle.width.spare_slots(1 + stencil.len());
    let has_second = parent.depth == Depth::Whole && line.is_untried() && spare >= SECOND_LINE;
    let mut second =
        has_second.then(|| cauchy_line(parent, &oracle.space)).filter(|line| line.slope < 0.0);
    let second_lengths = second.as_ref().map_or_else(Vec::new, |line| line.trial_steps(spare / 2));
    let lengths = &lengths[..lengths.len().min(1 + spare - second_lengths.len())];

    let mut queries: Vec<Query> = line.queries(&oracle.space, lengths, [Need::Wanted, Need::Spare]);
    let centre = queries[0].point.clone();
    if let Some(second) = &second {
        queries.extend(second.queries(&oracle.space, &second_lengths, [Need::Spare; 2]));
    }
    let trials = queries.len();
    queries.extend(stencil.queries_for_step(&oracle.space));
    // Where times are uneven, a second wait for the slowest costs more than probes that go to waste.
    let first = if oracle.is_uneven() { queries.len() } else { queries.len().min(oracle.width.0) };
    let later = queries.split_off(first);
    let mut replies = oracle.replies(queries).await;
    // If its probes are late too, the trial point lies where the objective crawls.
    let late = replies[trials..].iter().filter(|&&reply| reply == Reply::Late).count();
    if replies[0] == Reply::Late && 2 * late < replies.len() - trials {
        replies[0] = oracle.replies(vec![centre.into()]).await[0];
    }

    line.record(lengths, &replies);
    if let Some(second) = &mut second {
        second.record(&second_lengths, &replies[lengths.len()..]);
    }
    if let Some(second) = second.filter(|second| second.best().f < line.best().f) {
        *line = second;
    }

    let (f, origin) = (values_of(&replies[..1])[0], line.origin.f);
    let gain = origin - f + NOISE_ALLOWANCE * oracle.noise.level(origin);
    if f.is_infinite() || !later.is_empty() && gain <= WORTH_FINISHING * (origin - line.best().f) {
        return None;
    }
    replies.extend(oracle.replies(later).await);
    Some(fit_model(oracle, stencil, parent, f, &replies[trials..]).await)
}

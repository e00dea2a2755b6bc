//! The profile of a variable: the least f over all the others, with that one held.

use crate::{
    Reason, Solution, Vector, Verdict,
    check::{Checked, Conclusion, Finding, far_variables},
    driver::scheduler::{Event, Job, ranks, run_round},
    noise::SIGNIFICANCE,
    problem::Rank,
    search::{Oracle, lowest_of},
    space::{Iterate, Space},
};

/// A finding, unless f clearly rises when the `suspect` is held twice as far out. It is then no
/// asymptote that the `checked` minimum lies on.
pub async fn test_profile(
    oracle: &mut Oracle,
    suspect: Option<usize>,
    checked: &Checked,
) -> Option<Finding> {
    let (i, Iterate { x, f }) = suspect.zip(oracle.lowest())?;
    // Others may be running off with it, and a search that begins far off their valley may not find it again.
    let mut starts = vec![further_out(&oracle.space, &x, &[i])];
    let far = far_variables(&oracle.space, &x, false);
    if far.iter().any(|&j| j != i) {
        starts.push(further_out(&oracle.space, &x, &[&far[..], &[i]].concat()));
    }
    let lowest = lowest_of(&oracle.samples(&starts).await).map_or(0, |(k, _)| k);
    let variables = oracle.space.variables_at(&starts[lowest], |j| j == i);
    let mut job = Job::spawn(oracle, &variables, oracle.width.0)?;
    let slack = checked.least_gain.max(SIGNIFICANCE * checked.sigma);
    let level = Rank::new(f + slack, 0.0);
    loop {
        let has_met = ranks(&job.pending, oracle).into_iter().any(|rank| rank <= level);
        if oracle.lowest_value() < f - slack {
            return oracle.lowest().map(Finding::Elsewhere);
        }
        let is_level = has_met
            || match job.advance(oracle) {
                Event::Ended(solution) if has_risen(&solution, level.score) => {
                    return None;
                }
                event => matches!(event, Event::Ended(_)),
            };
        if is_level {
            return Some(Finding::Doubt(Conclusion::plateau(oracle, oracle.space.identify(i).1)));
        }
        run_round(oracle, vec![&mut job.pending]).await;
    }
}

/// `x`, with each of these `variables` twice as far from its start, or in a logarithm doubled or halved.
fn further_out(space: &Space, x: &Vector, variables: &[usize]) -> Vector {
    let way = x - space.start();
    space.map(|i| match space.axis(i).logarithmic {
        _ if !variables.contains(&i) => x[i],
        true => x[i] + 2f64.ln().copysign(way[i]),
        false => x[i] + way[i],
    })
}

/// Whether the least value of the search that has ended in this `solution` is surely above the `level`.
fn has_risen(solution: &Solution, level: f64) -> bool {
    match solution.reason {
        Reason::Bowl { limit, .. } | Reason::SmallGain { limit, .. } => {
            solution.value - limit > level
        }
        ref reason => reason.verdict() != Verdict::Stalled,
    }
}

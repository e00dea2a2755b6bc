//! The profile of a variable: the least f over all the others, with that one held.

use crate::{
    Reason, Solution, Verdict,
    check::{Checked, Conclusion, Finding},
    driver::scheduler::{Event, Job, ranks, run_round},
    noise::SIGNIFICANCE,
    problem::Rank,
    search::Oracle,
    space::Iterate,
};

/// A finding, unless f clearly rises when the `suspect` is held twice as far out. It is then no
/// asymptote that the `checked` minimum lies on.
pub async fn test_profile(
    oracle: &mut Oracle,
    suspect: Option<usize>,
    checked: &Checked,
) -> Option<Finding> {
    let (i, Iterate { mut x, f }) = suspect.zip(oracle.lowest())?;
    let way = x[i] - oracle.space.start()[i];
    x[i] += if oracle.space.axis(i).logarithmic { 2f64.ln().copysign(way) } else { way };
    let variables = oracle.space.variables_at(&x, |j| j == i);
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

/// Whether the least value of the search that has ended in this `solution` is surely above the `level`.
fn has_risen(solution: &Solution, level: f64) -> bool {
    match solution.reason {
        Reason::Bowl { limit, .. } | Reason::SmallGain { limit, .. } => {
            solution.value - limit > level
        }
        ref reason => reason.verdict() != Verdict::Stalled,
    }
}

//! Which variables go with failures.

/// The chance, at most, that failures which strike at random show any trend.
const CHANCE: f64 = 0.05;

/// Points fail more often on one side of a value of a variable.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct FailureTrend {
    /// The variable's index.
    pub variable: usize,
    /// Whether that side is the upper one.
    pub is_above: bool,
    /// Halfway between the nearest points of the two sides.
    pub threshold: f64,
    /// The share of the points on that side that failed.
    pub share: f64,
    /// The same on the other side.
    pub share_elsewhere: f64,
}

impl FailureTrend {
    /// From each point, and whether it failed. The strongest comes first.
    pub(super) fn all(points: &[(&[f64], bool)]) -> Vec<Self> {
        let n = points.first().map_or(0, |(x, _)| x.len());
        // Every threshold of every variable is a try.
        let needed = ((n * points.len()) as f64 / CHANCE).ln();
        let splits = (0..n).filter_map(|variable| Self::likeliest(points, variable));
        let mut trends: Vec<_> = splits.filter(|(gain, _)| *gain > needed).collect();
        trends.sort_by(|a, b| b.0.total_cmp(&a.0));
        trends.into_iter().map(|(_, trend)| trend).collect()
    }

    /// The split that adds most to the log-likelihood of the failures, and what it adds.
    fn likeliest(points: &[(&[f64], bool)], variable: usize) -> Option<(f64, Self)> {
        let mut sorted: Vec<_> =
            points.iter().map(|(x, failed)| (x[variable], f64::from(*failed))).collect();
        sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (all, failed, mut failed_below) =
            (sorted.len() as f64, sorted.iter().map(|one| one.1).sum(), 0.0);
        let splits = (1u32..).zip(sorted.windows(2)).filter_map(|(below, pair)| {
            failed_below += pair[0].1;
            let sides =
                [(failed_below, f64::from(below)), (failed - failed_below, all - f64::from(below))];
            let gain =
                sides.map(log_likelihood).iter().sum::<f64>() - log_likelihood((failed, all));
            let [low, high] = sides.map(|(failed, all)| failed / all);
            let trend = Self {
                variable,
                is_above: high > low,
                threshold: pair[0].0.midpoint(pair[1].0),
                share: low.max(high),
                share_elsewhere: low.min(high),
            };
            (pair[0].0 < pair[1].0).then_some((gain, trend))
        });
        splits.max_by(|a, b| a.0.total_cmp(&b.0))
    }
}

fn log_likelihood((failed, all): (f64, f64)) -> f64 {
    [failed, all - failed]
        .iter()
        .filter(|&&count| count > 0.0)
        .map(|count| count * (count / all).ln())
        .sum()
}

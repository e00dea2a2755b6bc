//! The runs that the model holds, in the coordinates of the modes.

use crate::{
    Matrix, Need, Point, Query, Vector, check::Calibration, differences::OUTLIER,
    linalg::order::median, search::Oracle, space::Modes,
};

/// The most runs that are kept, and the most numbers in them. The oldest go first.
const MOST_RUNS: usize = 2_000;
const MOST_NUMBERS: usize = 30_000_000;
/// So few residuals may all be small by luck.
const FEW_DATA: usize = 8;

#[derive(Clone)]
pub struct Run {
    /// Modes that came into use later are 0.
    pub z: Vector,
    pub f: f64,
    /// The residuals, and their [roots and slopes](crate::Fitting::rooted) under the loss.
    pub residuals: Vector,
    pub roots: Vector,
    pub slopes: Vector,
    /// The priors' part of f. It is ‖z‖², unless the point was clipped.
    pub prior: f64,
}

impl Run {
    fn new(oracle: &Oracle, z: Vector, f: f64, terms: &[f64]) -> Self {
        let (fitting, axes) = (&oracle.goal.fitting, oracle.space.axes_by_index());
        let free =
            fitting.priors.iter().zip(terms).filter(|((index, _), _)| axes[*index].is_some());
        let ((roots, slopes), prior) =
            (fitting.rooted(terms), free.map(|(_, term)| term * term).sum());
        Self {
            z,
            f,
            residuals: Vector::from_column_slice(&terms[fitting.priors.len()..]),
            roots,
            slopes,
            prior,
        }
    }

    pub fn misfit(&self, units: &Vector) -> f64 {
        self.roots.component_mul(units).norm_squared()
    }

    /// Φ, as the model has it.
    pub fn objective(&self, units: &Vector) -> f64 {
        self.misfit(units) + self.z.norm_squared()
    }

    pub fn place(&self, dimension: usize) -> Vector {
        self.z.clone().resize_vertically(dimension, 0.0)
    }
}

/// The run at each column of `z`, unless it failed or is late. The first is at the `start`, if there is one.
pub async fn run(
    oracle: &mut Oracle,
    modes: &Modes,
    z: &Matrix,
    start: Option<Point>,
) -> Vec<Option<Run>> {
    let points = modes.points(&oracle.space, &modes.expand(z));
    let mut queries =
        Vec::from_iter(points.into_iter().map(|point| Query::from(point).with(Need::Wanted)));
    start.into_iter().for_each(|start| queries[0] = start.into());
    let answers = oracle.ask(queries).await;
    let run = |(k, answer): (usize, &crate::search::Answer)| {
        Some(Run::new(oracle, z.column(k).into(), answer.value()?, answer.outputs.as_deref()?))
    };
    answers.iter().enumerate().map(run).collect()
}

/// The runs that were late, and have come.
pub fn late(oracle: &mut Oracle, modes: &Modes) -> Vec<Run> {
    let samples = oracle.take_late();
    let run = |sample: &crate::search::Sample| {
        let z = modes.locate(&modes.standardise(&oracle.space, &oracle.space.point(&sample.x)));
        Run::new(oracle, z.column(0).into(), sample.f, &sample.outputs)
    };
    samples.iter().map(run).collect()
}

/// What the plain sum of squares of a round's runs is held against.
#[derive(Clone, Copy, Default)]
pub struct Expected {
    /// That at the start of the search, that from which the round has set out, and the least that the model foresees.
    pub first: f64,
    pub before: f64,
    pub least: f64,
}

/// Drops the glitches among the `runs` of a round, in which a cluster of a point and its probes comes
/// before so many `lone` trials.
///
/// A probe is one if it lies far from all the rest, by about as much as the whole prior would move it. A lone trial
/// is one if it is worse by an order than the cluster and the point before. So is any run that is better by an order than was foreseen.
pub fn sift(
    oracle: &mut Oracle,
    runs: &mut [Option<Run>],
    lone: usize,
    expected: Option<Expected>,
) {
    let count = runs.len() - lone;
    let cluster = Vec::from_iter(
        runs[..count].iter().filter_map(|run| Some(run.as_ref()?.residuals.clone())),
    );
    let Some(rows) = cluster.first().filter(|_| cluster.len() > 3).map(Vector::len) else { return };
    let middle = Vector::from_fn(rows, |i, _| median(cluster.iter().map(|r| r[i])));
    let (here, slack) =
        (median(cluster.iter().map(Vector::norm_squared)), Calibration::scatter(rows));
    let Expected { first, before, least } =
        expected.unwrap_or(Expected { first: here, before: here, least: here });
    let usual = median(cluster.iter().map(|r| r.metric_distance(&middle)));
    let far = (OUTLIER * usual).max((first.max(here) / 4.0 + OUTLIER * slack).sqrt());
    for (k, run) in runs.iter_mut().enumerate() {
        let is_too_good = |run: &mut Run| {
            rows > FEW_DATA
                && OUTLIER * run.residuals.norm_squared() < here.min(before).min(least) - slack
        };
        run.take_if(is_too_good).into_iter().for_each(|glitch| oracle.reject(glitch.f));
        run.take_if(|run| match k < count {
            true => run.residuals.metric_distance(&middle) > far,
            false => run.residuals.norm_squared() > OUTLIER * (here.max(before) + slack),
        });
    }
}

/// Forgets the oldest of too many `runs`, but none of the latest `batch`, nor the best.
pub fn thin_out(runs: &mut Vec<Run>, batch: usize) {
    let size = runs.last().map_or(1, |run| run.z.len() + 3 * run.residuals.len());
    let mut excess = runs.len().saturating_sub((MOST_NUMBERS / size).min(MOST_RUNS).max(2 * batch));
    let lowest = runs.iter().map(|run| run.f).fold(f64::INFINITY, f64::min);
    runs.retain(|run| {
        let goes = excess > 0 && run.f > lowest;
        excess -= usize::from(goes);
        !goes
    });
}

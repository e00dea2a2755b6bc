//! Tells a kink of an output from noise, from jumps and from a sharp but smooth bend.
//!
//! A peak stress has a kink wherever another place takes over. On a line, its slope turns one way only. As
//! the points close in on the sharpest turn, that of a bend fades with their spacing, and a kink's stays.

use super::OUTLIER;
use crate::{
    Vector,
    search::{Oracle, RETRIES, Sample},
};

/// A line whose slope turns back by this share of its sharpest turn shows noise or jumps.
const BACKWARD: f64 = 0.4;
/// A turn of less than this share of an output's span is no obstacle to a smooth model.
const LEAST_TURN: f64 = 0.03;
/// One of this share is worth a closer look.
const OBSTACLE: f64 = 0.15;
/// Each line has so many intervals on either side of its middle, and spans two of the last one's.
const ZOOM: usize = 3;
/// At each, a kink keeps this share of its turn.
const KEPT: std::ops::Range<f64> = 0.6..1.4;
/// A bend that is sharp at this spacing, in the sizes, is as good as a kink.
const SHARP: f64 = 2e-3;

/// What is known of each output.
pub struct Suspects {
    /// ∂L/∂output. Only a kink that is a valley of L holds a search.
    pub weights: Vector,
    /// How far the `sizes` move it, and the σ of its digits.
    pub spans: Vector,
    pub sigmas: Vector,
    pub sizes: Vector,
}

/// The sharpest turn of an output's slope: its size in the sizes, and the point of the line at which it lies.
#[derive(Clone, Copy)]
struct Turn {
    output: usize,
    size: f64,
    at: usize,
    /// Its share of all the turns on the line.
    share: f64,
}

impl Suspects {
    /// The outputs that count most in L.
    fn leads(&self) -> Vec<usize> {
        let leads = self.weights.component_mul(&self.spans).abs();
        (0..leads.len()).filter(|&i| leads[i] > LEAST_TURN * leads.max()).collect()
    }

    /// Whether the `line` shows noise or jumps. A slope that only ever turns back is that of a smooth hill.
    pub fn is_jagged(&self, line: &[Sample]) -> bool {
        let turns_both_ways = |(turns, least): (Vec<f64>, f64)| {
            turns_back(&turns, least) && turns.iter().any(|&turn| turn > least)
        };
        self.leads().into_iter().any(|i| self.turns(line, i).is_none_or(turns_both_ways))
    }

    /// A line between `centre` ± `way`. A variable that a bound is in the way of goes less far, since a line
    /// that bent would show a kink of its own.
    pub async fn across(&self, oracle: &mut Oracle, centre: &Sample, way: &Vector) -> Vec<Sample> {
        let (x, space) = (&centre.x, &oracle.space);
        let stride = space
            .map(|j| way[j].clamp(-space.margin(j, x[j]), space.margin(j, x[j])) / ZOOM as f64);
        self.line(oracle, vec![centre.clone()], &stride).await.unwrap_or_default()
    }

    /// An output that has a kink on the `line`. Its turn must be at least this `share` of all that the line shows.
    pub async fn find(&self, oracle: &mut Oracle, line: &[Sample], share: f64) -> Option<usize> {
        let turns =
            self.leads().into_iter().filter_map(|i| self.sharpest(line, i)).filter(|turn| {
                turn.share >= share && turn.size > OBSTACLE * self.spans[turn.output]
            });
        let worth = |turn: &Turn| turn.size * self.weights[turn.output].abs();
        let mut turns = Vec::from_iter(turns);
        turns.sort_by(|a, b| worth(b).total_cmp(&worth(a)));
        // The smooth bend of one output may outweigh the kink of another.
        for turn in turns.into_iter().take(RETRIES) {
            if let Some(output) = self.zoom(oracle, line.to_vec(), turn).await {
                return Some(output);
            }
        }
        None
    }

    /// The output of a `turn` on the `line`, if the turn stays as the points close in on it.
    async fn zoom(
        &self,
        oracle: &mut Oracle,
        mut line: Vec<Sample>,
        mut turn: Turn,
    ) -> Option<usize> {
        let mut stride = (&line[turn.at + 1].x - &line[turn.at - 1].x) / 2.0;
        for zooms in 1.. {
            stride /= ZOOM as f64;
            line = self.line(oracle, line[turn.at - 1..=turn.at + 1].to_vec(), &stride).await?;
            turn = self
                .sharpest(&line, turn.output)
                .filter(|closer| KEPT.contains(&(closer.size / turn.size)))?;
            let spacing = stride.component_div(&self.sizes).norm();
            let is_faint = turn.size * spacing < ZOOM as f64 * OUTLIER * self.sigmas[turn.output];
            if zooms > 1 && spacing < SHARP || is_faint {
                break;
            }
        }
        Some(turn.output)
    }

    /// The samples at each `stride` around the middle one of those that are `known`.
    async fn line(
        &self,
        oracle: &mut Oracle,
        known: Vec<Sample>,
        stride: &Vector,
    ) -> Option<Vec<Sample>> {
        (stride.amax() > 0.0).then_some(())?;
        let middle = known[known.len() / 2].x.clone();
        let is_new = |k: &usize| *k != ZOOM && (known.len() == 1 || !k.is_multiple_of(ZOOM));
        let places =
            (0..=2 * ZOOM).filter(is_new).map(|k| &middle + stride * (k as f64 - ZOOM as f64));
        let mut line = Vec::from_iter(
            oracle.samples(&Vec::from_iter(places)).await.into_iter().flatten().chain(known),
        );
        line.sort_by(|a, b| (&a.x - &b.x).dot(stride).total_cmp(&0.0));
        Some(line)
    }

    /// How the slope of output `i` turns at each inner point of a `line`, and the least turn that counts.
    fn turns(&self, line: &[Sample], i: usize) -> Option<(Vec<f64>, f64)> {
        let length = |pair: &[Sample]| (&pair[1].x - &pair[0].x).component_div(&self.sizes).norm();
        let slope = |pair: &[Sample]| {
            (pair[1].outputs[i] - pair[0].outputs[i]) * self.weights[i].signum() / length(pair)
        };
        let slopes = Vec::from_iter(line.windows(2).map(slope));
        let turns = Vec::from_iter(slopes.windows(2).map(|pair| pair[1] - pair[0]));
        let least =
            (LEAST_TURN * self.spans[i]).max(OUTLIER * self.sigmas[i] / length(line.get(..2)?));
        Some((turns, least))
    }

    /// A kink between two points shares its turn among them.
    fn sharpest(&self, line: &[Sample], output: usize) -> Option<Turn> {
        let (turns, least) =
            self.turns(line, output).filter(|(turns, least)| !turns_back(turns, *least))?;
        let all: f64 = turns.iter().map(|turn| turn.abs()).sum();
        let turn = |(k, pair): (usize, &[f64])| Turn {
            output,
            size: pair[0] + pair[1],
            share: (pair[0] + pair[1]) / all,
            at: k + 1 + usize::from(pair[1] > pair[0]),
        };
        turns
            .windows(2)
            .enumerate()
            .map(turn)
            .max_by(|a, b| a.size.total_cmp(&b.size))
            .filter(|turn| turn.size > least)
    }
}

/// Whether one of the `turns` of a slope clearly goes against a valley of L.
fn turns_back(turns: &[f64], least: f64) -> bool {
    let back = (BACKWARD * turns.iter().copied().fold(0.0, f64::max)).max(least);
    turns.iter().any(|&turn| turn <= -back)
}

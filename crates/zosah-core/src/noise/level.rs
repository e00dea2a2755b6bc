//! σ as a function of the value: the larger of its rounding error and its measured scatter.

use super::{digits::Digits, outputs::OutputNoise, table};
use crate::Vector;

/// f is coarse if σ is above this share of it, and precise below the next.
pub const COARSE: f64 = 1e-4;
pub const PRECISE: f64 = 1e-12;
/// Outputs are rough if their noise is this share of their size. Six digits are not, and four are.
pub const ROUGH: f64 = 2e-5;
/// A change of f is significant above this many σ.
pub const SIGNIFICANCE: f64 = 4.0;
/// A value this many σ above another is as good.
pub const NOISE_ALLOWANCE: f64 = 2.0;
/// Replicates that differ by less than this share of f may show its slope, not its noise.
pub const LEAST_REPLICATE_NOISE: f64 = 1e-9;
/// Near a zero of f its size says nothing, so σ may grow with |f| only by this factor.
const MAX_NOISE_GROWTH: f64 = 10.0;
/// Until it is measured, the noise of rounded parts is presumed to be this times √(f·f₀), and at most
/// the next share of what a step gains.
const PRESUMED: f64 = 4e-6;
const MOST_PRESUMED: f64 = 1e-3;
/// What was learnt at one value of f is out of date once f has fallen to this share of it.
pub const STALE: f64 = 0.01;
/// A rise of this many σ is real, although the point before may have been lucky.
pub const CLEARLY_WORSE: f64 = 6.0;
/// The difference, in σ, that probes aim at. It makes the noise beside the point.
pub const AIM: f64 = 100.0;
/// A difference of this many σ is clearly there, although the centre may be the luckiest of many values.
pub const RESOLVED: f64 = 30.0;

#[derive(Clone)]
pub struct Noise {
    digits: Digits,
    /// That of each output, if a descent has asked for it.
    pub outputs: Option<OutputNoise>,
    /// What the outputs behind f are known to add to it.
    floor: f64,
    /// Whether the first replicates were exactly equal.
    pub has_rounded_parts: bool,
    /// Whether replicates have differed.
    pub is_random: bool,
    measured: Option<Measured>,
    /// σ follows |f| to this power: 1 for relative noise, 0 for absolute.
    power: f64,
    /// The first value, while f seems to be made of rounded parts and no table has measured them.
    suspect: Option<f64>,
    /// |f| at the latest difference table.
    tabled: Option<f64>,
}

#[derive(Clone, Copy, Debug)]
struct Measured {
    sigma: f64,
    size: f64,
}

impl Default for Noise {
    fn default() -> Self {
        Self {
            digits: Digits::default(),
            outputs: None,
            floor: 0.0,
            has_rounded_parts: false,
            is_random: false,
            measured: None,
            power: 1.0,
            suspect: None,
            tabled: None,
        }
    }
}

impl Noise {
    /// σ where the objective has the value `f`.
    pub fn level(&self, f: f64) -> f64 {
        self.scatter(f).max(self.rounding(f))
    }

    /// A change of `f` up to this much may be noise alone.
    pub fn significant_change(&self, f: f64) -> f64 {
        SIGNIFICANCE * self.level(f)
    }

    /// The part of σ that comes from the digits of the values.
    pub fn rounding(&self, f: f64) -> f64 {
        self.digits.sigma(f).max(self.floor)
    }

    /// Reads the digits of a value, and of the row behind it.
    pub fn read(&mut self, f: f64, row: Option<&[f64]>) {
        self.digits.read(f);
        if let Some(outputs) = &mut self.outputs {
            outputs.read(row.unwrap_or(&[f]));
        }
    }

    /// The noise of a chart's values, which is at least `floor`. If they are f itself, `is_plain`,
    /// they have its digits.
    pub fn in_chart(&self, floor: f64, is_plain: bool) -> Self {
        let digits = if is_plain { self.digits.clone() } else { Digits::exact() };
        let measured = Some(Measured { sigma: 0.0, size: 1.0 });
        let is_random = self.has_noisy_outputs();
        Self { digits, floor, measured, is_random, ..Self::default() }
    }

    /// The σ of each of these `outputs`, as far as their digits and tables have shown it.
    pub fn of_outputs(&self, outputs: &Vector) -> Vector {
        let none = outputs * 0.0;
        self.outputs
            .as_ref()
            .map_or(none.clone(), |each| each.visible(outputs, &none).sup(&each.measured))
    }

    /// Whether a table has shown any output to have more noise than its digits.
    pub fn has_noisy_outputs(&self) -> bool {
        self.outputs.as_ref().is_some_and(|each| each.measured.amax() > 0.0)
    }

    /// The part of σ that was measured.
    pub fn scatter(&self, f: f64) -> f64 {
        self.measured.map_or(0.0, |Measured { sigma, size }| {
            sigma * (f.abs() / size).min(MAX_NOISE_GROWTH).powf(self.power)
        })
    }

    /// The σ that probes should allow for, at a step of this `gain`. A sum of squares of six-digit outputs has
    /// σ ≈ 1e-6·√(f·f₀), if the outputs are about as large as the first misfits.
    pub fn presumed(&self, f: f64, gain: f64) -> f64 {
        let hidden =
            self.suspect.map_or(0.0, |first| PRESUMED * f.abs().sqrt() * first.abs().sqrt());
        self.level(f).max(hidden.min(MOST_PRESUMED * gain.min(f.abs())))
    }

    pub fn is_presumed(&self) -> bool {
        self.suspect.is_some()
    }

    pub fn stop_presuming(&mut self) {
        self.suspect = None;
    }

    /// Whether no table has measured σ at a value of about this size.
    pub fn is_stale(&self, f: f64) -> bool {
        self.tabled.is_none_or(|size| f.abs() < STALE * size)
    }

    /// Takes in the estimate of a difference table.
    pub fn record_table(&mut self, sigma: f64, f: f64) {
        if self.suspect.take().is_some() {
            self.power = 0.5;
        }
        self.tabled = Some(f.abs());
        // Replicates that differed may have met a glitch.
        self.is_random &= sigma.max(self.floor) > LEAST_REPLICATE_NOISE * f.abs();
        self.record(sigma, f);
    }

    pub fn is_measured(&self) -> bool {
        self.measured.is_some()
    }

    /// Takes in an estimate of σ at `f`. One at a far smaller f than the last tells the power.
    pub fn record(&mut self, sigma: f64, f: f64) {
        let size = f.abs().max(sigma).max(f64::MIN_POSITIVE);
        if let Some(old) =
            self.measured.filter(|old| old.sigma > 0.0 && sigma > 0.0 && size < 0.1 * old.size)
        {
            self.power = ((sigma / old.sigma).ln() / (size / old.size).ln()).clamp(0.0, 1.0);
        }
        self.measured = Some(Measured { sigma, size });
    }

    /// Takes in the values at points too close to `f`'s for the objective to really differ.
    pub fn record_replicates(&mut self, f: f64, replicates: &[f64]) {
        let values = replicates.iter().copied().chain([f]).filter(|value| value.is_finite());
        if let Some(sigma) = table::sigma_of_replicates(&values.collect::<Vec<_>>()) {
            // The last bits of x change the last bits of f, unless something was rounded on the way.
            if sigma == 0.0 && !self.is_measured() {
                (self.suspect, self.has_rounded_parts) = (Some(f), true);
            }
            let is_noise = sigma > LEAST_REPLICATE_NOISE * f.abs();
            self.is_random |= is_noise;
            self.record(if is_noise { sigma } else { 0.0 }, f);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_measurements_tell_absolute_noise_from_relative() {
        for (second, expected) in [(1.0, 1.0), (1e-3, 1e-4)] {
            let mut noise = Noise::default();
            noise.record(1.0, 1e5);
            noise.record(second, 100.0);
            assert!((noise.scatter(10.0) / expected - 1.0).abs() < 1e-9);
        }
    }
}

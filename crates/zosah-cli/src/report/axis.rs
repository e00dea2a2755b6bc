//! Axes, and the frame that the large charts share.

use std::collections::BTreeSet;

use maud::{Markup, html};

use crate::text::number;

/// The edges of a large chart's plot, in pixels.
pub const LEFT: f64 = 76.0;
pub const RIGHT: f64 = 936.0;
pub const TOP: f64 = 10.0;

/// Takes values to pixels. Values beyond its ends land on the ends.
#[derive(Clone, Copy)]
pub struct Axis {
    values: [f64; 2],
    pixels: [f64; 2],
    pub is_logarithmic: bool,
}

impl Axis {
    pub fn new(values: [f64; 2], pixels: [f64; 2], is_logarithmic: bool) -> Self {
        Self { values, pixels, is_logarithmic: is_logarithmic && values[0] > 0.0 }
    }

    pub fn onto(self, pixels: [f64; 2]) -> Self {
        Self { pixels, ..self }
    }

    /// Logarithmic if it spans enough to have ticks then.
    pub fn logarithmic_if_wide(self) -> Self {
        Self::new(self.values, self.pixels, self.values[1] > 100.0 * self.values[0])
    }

    pub fn ends(&self) -> [f64; 2] {
        self.values
    }

    pub fn pixel(&self, value: f64) -> i32 {
        self.place(value).round() as i32
    }

    /// The same with its fraction of a pixel.
    pub fn place(&self, value: f64) -> f64 {
        let warp = |value: f64| {
            if self.is_logarithmic { value.max(f64::MIN_POSITIVE).ln() } else { value }
        };
        let [low, high] = self.values.map(warp);
        let share =
            if high > low { ((warp(value) - low) / (high - low)).clamp(0.0, 1.0) } else { 0.5 };
        self.pixels[0] + share * (self.pixels[1] - self.pixels[0])
    }

    /// A few round values between the ends.
    pub fn ticks(&self) -> Vec<f64> {
        let [low, high] = self.values;
        if self.is_logarithmic {
            let (first, last) = (low.log10().ceil() as i32, high.log10().floor() as i32);
            let stride = 1 + (last - first).max(0) as usize / 8;
            return (first..=last).step_by(stride).map(|power| 10_f64.powi(power)).collect();
        }
        let rough = (high - low) / 7.0;
        let power = 10_f64.powf(rough.log10().floor());
        let step = [1.0, 2.0, 5.0, 10.0]
            .into_iter()
            .map(|factor| factor * power)
            .find(|&step| step >= rough);
        let Some(step) = step.filter(|&step| step.is_normal()) else { return vec![low] };
        let ticks = (0..8).map(|count| ((low / step).ceil() + f64::from(count)) * step);
        ticks.filter(|&tick| tick <= high).collect()
    }

    /// Each tick's pixel and text.
    pub fn labels(&self) -> Vec<(i32, String)> {
        self.ticks()
            .into_iter()
            .map(|tick| (self.pixel(tick), number::rounded(tick + 0.0, 9)))
            .collect()
    }
}

/// A path of round dots, at most one in each square of `spacing` pixels.
pub fn dots(pixels: impl Iterator<Item = (i32, i32)>, spacing: i32) -> String {
    let snap = |pixel: i32| (pixel + spacing / 2) / spacing * spacing;
    let cells: BTreeSet<_> = pixels.map(|(x, y)| (snap(x), snap(y))).collect();
    cells.into_iter().map(|(x, y)| format!("M{x} {y}h0")).collect()
}

/// A large chart, whose plot ends at `bottom`.
pub fn chart(
    description: &str,
    (across, caption): (&[(i32, String)], &str),
    (up, bottom): (&[(i32, String)], f64),
    plot: Markup,
) -> Markup {
    html! {
        svg.chart viewBox={ "0 0 960 " (bottom + 44.0) } role="img" aria-label=(description) {
            @for (x, label) in across {
                path.grid d={ "M" (x) " " (TOP) "V" (bottom) } {}
                text x=(x) y=(bottom + 18.0) text-anchor="middle" { (label) }
            }
            @for (y, label) in up {
                path.grid d={ "M" (LEFT) " " (y) "H" (RIGHT) } {}
                text x=(LEFT - 8.0) y=(y + 4) text-anchor="end" { (label) }
            }
            text x=((LEFT + RIGHT) / 2.0) y=(bottom + 38.0) text-anchor="middle" { (caption) }
            (plot)
        }
    }
}

//! Values over two coordinates, as colours.

use maud::{Markup, html};

use super::{
    axis::Axis,
    raster::{self, Bins},
};
use crate::text::number::rounded;

/// The most bins along an axis, and the number of colours.
const SIDE: usize = 100;
const LEVELS: usize = 16;

/// The left edge of the plot, its top, and its longest and shortest side, in pixels.
const LEFT: f64 = 66.0;
const TOP: f64 = 64.0;
const SIDES: [f64; 2] = [90.0, 390.0];

pub struct Map<'a> {
    names: [&'a str; 2],
    bins: [Bins; 2],
    axes: [Axis; 2],
}

impl<'a> Map<'a> {
    /// Each axis has a name, and a coordinate for each cell.
    pub fn new(axes: [(&'a str, &[f64]); 2]) -> Self {
        let count = axes[0].1.len();
        // Scattered cells would leave most bins of a fine raster empty.
        let crossings: usize = axes.iter().map(|(_, all)| raster::distinct(all).len()).product();
        let most = if crossings <= 8 * count { SIDE } else { (count / 2).isqrt().clamp(2, SIDE) };
        let bins = axes.map(|(_, coordinates)| Bins::new(coordinates, most));
        let [across, up] = [0, 1].map(|axis| bins[axis].ends());
        let spans = [across, up].map(|[low, high]| high - low);
        let [width, height] =
            spans.map(|span| (SIDES[1] * span / spans[0].max(spans[1])).max(SIDES[0]).round());
        Self {
            names: axes.map(|(name, _)| name),
            axes: [
                Axis::new(across, [LEFT, LEFT + width], false),
                Axis::new(up, [TOP + height, TOP], false),
            ],
            bins,
        }
    }

    /// The `values` of the cells. The key has them as `shown` makes them.
    pub fn picture(&self, title: &str, values: &[f64], shown: fn(f64) -> f64) -> Markup {
        let [columns, rows] = &self.bins;
        let places = columns
            .places
            .iter()
            .zip(&rows.places)
            .map(|(column, row)| row * columns.count() + column);
        let means = raster::means(&Vec::from_iter(places), values, columns.count() * rows.count());
        let [low, high] = raster::ends(&means);
        let scale = Axis::new([low, high], [0.0, LEVELS as f64 - 1e-9], false);
        let levels = means.iter().map(|&mean| mean.is_finite().then(|| scale.place(mean) as usize));
        let ([across, up], bottom) = (self.axes, self.axes[1].pixel(rows.ends()[0]));
        let stride = |axis: Axis| {
            let [from, to] = axis.ends().map(|end| axis.pixel(end));
            axis.labels().into_iter().step_by(if (from - to).abs() > 200 { 2 } else { 3 })
        };
        html! {
            svg.map viewBox={ "0 0 480 " (bottom + 40) } role="img" aria-label=(title) {
                text.name x=(LEFT) y="16" { (title) }
                @for (level, outline) in self.outlines(&Vec::from_iter(levels)).iter().enumerate() {
                    @let key = format!("M{} 26h16v12h-16z", LEFT + 16.0 * level as f64);
                    path style={ "fill:" (colour(level)) } d={ (key) (outline) } {}
                }
                @for (share, anchor) in [(0.0, "start"), (0.5, "middle"), (1.0, "end")] {
                    text x=(LEFT + share * 16.0 * LEVELS as f64) y="52" text-anchor=(anchor) { (rounded(shown(low + share * (high - low)), 3)) }
                }
                @for (x, label) in stride(across) { text x=(x) y=(bottom + 16) text-anchor="middle" { (label) } }
                @for (y, label) in stride(up) { text x=(LEFT - 6.0) y=(y + 4) text-anchor="end" { (label) } }
                text x=(LEFT) y=(bottom + 34) { (self.names[0]) " across, " (self.names[1]) " up" }
            }
        }
    }

    /// The rectangles of each level. Neighbours in a row share one.
    fn outlines(&self, levels: &[Option<usize>]) -> Vec<String> {
        let [xs, ys] = [0, 1].map(|at| {
            Vec::from_iter(self.bins[at].edges.iter().map(|&edge| self.axes[at].pixel(edge)))
        });
        let mut outlines = vec![String::new(); LEVELS];
        for (row, y) in levels.chunks(xs.len() - 1).zip(ys.windows(2)) {
            let mut column = 0;
            for run in row.chunk_by(PartialEq::eq) {
                let (left, right) = (xs[column], xs[column + run.len()]);
                column += run.len();
                if let Some(level) = run[0] {
                    outlines[level] += &format!("M{left} {}H{right}V{}H{left}z", y[0], y[1]);
                }
            }
        }
        outlines
    }
}

/// From dark violet to light yellow, so that it reads in grey too.
fn colour(level: usize) -> String {
    let share = level as f64 / (LEVELS - 1) as f64;
    format!("oklch({:.2} 0.13 {:.0})", 0.32 + 0.6 * share, 300.0 - 195.0 * share)
}

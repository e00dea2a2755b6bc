//! Measured against simulated, with the residuals below: one panel for each compared column.

use maud::{Markup, PreEscaped, html};

use super::axis::{self, Axis};
use crate::{
    scoring::Series,
    text::{dates::Kind, number, printable, shortened},
};

/// The most panels in the picture.
pub const PANELS: usize = 48;

/// The picture's width, and the edges within a panel, in pixels.
const WIDTH: usize = 960;
const HEIGHT: usize = 320;
const LEFT: f64 = 68.0;
const VALUES: [f64; 2] = [196.0, 30.0];
const RESIDUALS: [f64; 2] = [276.0, 212.0];

/// With more measurements, they are small dots without error bars.
const FEW: usize = 150;

/// An SVG picture. One that `stands_alone` has its own style and background. The `bands` are
/// those of the fit's findings, or none.
pub fn picture(all: &[Series], mut bands: &[f32], has_sigma: bool, stands_alone: bool) -> Markup {
    let shown = &all[..all.len().min(PANELS)];
    let across = shown.len().clamp(1, 2);
    let (width, height) = (WIDTH / across, HEIGHT * shown.len().div_ceil(across));
    html! {
        svg.chart xmlns="http://www.w3.org/2000/svg" viewBox={ "0 0 " (WIDTH) " " (height) } role="img" aria-label="Measured against simulated" {
            @if stands_alone {
                style { (PreEscaped(include_str!("style.css"))) }
                rect.paper width=(WIDTH) height=(height) {}
            }
            @for (at, series) in shown.iter().enumerate() {
                g.panel transform={ "translate(" (at % across * width) " " (at / across * HEIGHT) ")" } {
                    (panel(series, bands.split_off(..series.rows.len()).unwrap_or_default(), width as f64 - 24.0, has_sigma))
                }
            }
        }
    }
}

fn panel(series: &Series, band: &[f32], right: f64, has_sigma: bool) -> Markup {
    let places: Vec<_> = series.places().collect();
    let is_few = places.len() <= FEW;
    let curve = curve(series, &places);
    let bar = if has_sigma && is_few { 1.0 } else { 0.0 };
    let ends = |at: usize| series.around(series.measured[at], at, bar);
    let values = (0..places.len()).flat_map(ends).chain(curve.iter().map(|&(_, value)| value));
    let across = axis_over(places.iter().copied(), [LEFT + 8.0, right - 8.0], series.kind());
    let band = edges(series, band, &places, &curve);
    let up = axis_over(
        values.chain(band.iter().flat_map(|&(_, ends)| ends)),
        [VALUES[0] - 6.0, VALUES[1] + 6.0],
        Kind::Number,
    );
    let up = if series.is_logarithmic { up.logarithmic_if_wide() } else { up };
    let largest =
        series.residuals().map(f64::abs).fold(if has_sigma { 1.0 } else { 0.0 }, f64::max);
    let below = Axis::new([-largest, largest], [RESIDUALS[0] - 6.0, RESIDUALS[1] + 6.0], false);

    let dots = |up: Axis, values: &mut dyn Iterator<Item = f64>| {
        let pixels = places.iter().zip(values).map(|(&x, y)| (across.pixel(x), up.pixel(y)));
        axis::dots(pixels, if is_few { 1 } else { 3 })
    };
    let bars = places.iter().enumerate().filter(|_| bar > 0.0).map(|(at, &place)| {
        let [low, high] = ends(at).map(|end| up.pixel(end));
        format!("M{} {low}V{high}", across.pixel(place))
    });
    // A crowd of dots would hide the line, so then it lies on top.
    let corners: Vec<_> = curve.iter().map(|&(x, y)| (across.place(x), up.place(y))).collect();
    let simulated = html! { path.line d=(line(&corners)) {} };
    let text = |text: &str| shortened(&printable(text.as_bytes()));
    let along = match series.key {
        None => "row".to_owned(),
        Some(key) if key.name.is_empty() => key.wanted.to_string(),
        Some(key) => key.name.clone(),
    };
    let level = |y: i32, label: &str| {
        html! {
            path.grid d={ "M" (LEFT) " " (y) "H" (right) } {}
            text x=(LEFT - 8.0) y=(y + 4) text-anchor="end" { (label) }
        }
    };
    html! {
        text x=(LEFT) y="20" {
            tspan.name { (text(&series.label(&series.name))) }
            @if !series.lines.is_empty() { " in " (text(series.source)) }
        }
        text x=(right) y="20" text-anchor="end" { "● measured " tspan.key { "— simulated" } }
        @for (x, label) in place_labels(across, series.kind(), right) {
            path.grid d={ "M" (x) " " (VALUES[1]) "V" (VALUES[0]) "M" (x) " " (RESIDUALS[1]) "V" (RESIDUALS[0]) } {}
            text x=(x) y=(RESIDUALS[0] + 16.0) text-anchor="middle" { (label) }
        }
        @for (y, label) in up.labels() { (level(y, &label)) }
        (level(below.pixel(0.0), "residual"))
        @for end in [-largest, largest] { (level(below.pixel(end), &number::rounded(end + 0.0, 2))) }
        text x=((LEFT + right) / 2.0) y=(RESIDUALS[0] + 34.0) text-anchor="middle" {
            (text(&along))
        }
        @if !band.is_empty() { path.band d=(area(&band, across, up)) {} }
        @if is_few { (simulated) }
        path.bars d=(bars.collect::<String>()) {}
        path.measured.many[!is_few] d=(dots(up, &mut series.measured.iter().copied())) {}
        @if !is_few { (simulated) }
        path.residuals.many[!is_few] d=(dots(below, &mut series.residuals())) {}
    }
}

/// The simulated values from the first measurement to the last.
fn curve(series: &Series, places: &[f64]) -> Vec<(f64, f64)> {
    let mut points: Vec<_> = places.iter().copied().zip(series.simulated.iter().copied()).collect();
    let own = series.curve.as_ref().zip(series.key).filter(|([own, _], key)| *own != key.values);
    if let Some(([own, values], _)) = own {
        let [low, high] = range(places.iter().copied());
        let all = own.iter().copied().zip(values.iter().copied());
        points
            .extend(all.filter(|(place, value)| (low..=high).contains(place) && value.is_finite()));
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
    }
    points
}

/// Two standard errors below and above the `curve`. Between measurements, the error is
/// interpolated.
fn edges(
    series: &Series,
    band: &[f32],
    places: &[f64],
    curve: &[(f64, f64)],
) -> Vec<(f64, [f64; 2])> {
    let edge = |at: usize, value| series.around(value, at, 2.0 * f64::from(band[at]));
    let mut order = Vec::from_iter(0..band.len());
    // A loop of hysteresis has two values at one place, and is drawn in the order of its rows.
    if !curve.is_sorted_by_key(|point| point.0) {
        return order.into_iter().map(|at| (places[at], edge(at, series.simulated[at]))).collect();
    }
    order.sort_by(|&a, &b| places[a].total_cmp(&places[b]));
    let around = |&(place, value): &(f64, f64)| {
        let next = order.partition_point(|&at| places[at] < place);
        let [before, after] = [*order.get(next.saturating_sub(1))?, *order.get(next)?];
        let share = ((place - places[before]) / (places[after] - places[before])).max(0.0);
        let [from, to] = [before, after].map(|at| edge(at, value));
        Some((place, [0, 1].map(|side| from[side] + share * (to[side] - from[side]))))
    };
    curve.iter().filter_map(around).filter(|(_, ends)| ends[1].is_finite()).collect()
}

/// A closed path around a band, with two corners in each column of pixels.
fn area(band: &[(f64, [f64; 2])], across: Axis, up: Axis) -> String {
    let columns = band.chunk_by(|a, b| across.pixel(a.0) == across.pixel(b.0));
    let column = |own: &[(f64, [f64; 2])]| {
        let ends = range(own.iter().flat_map(|&(_, ends)| ends));
        (across.place(own[0].0), ends.map(|end| up.place(end)))
    };
    let mut columns: Vec<_> = columns.map(column).collect();
    if let [(x, ends)] = columns[..] {
        columns = vec![(x - 6.0, ends), (x + 6.0, ends)];
    }
    let side =
        |side: usize| columns.iter().map(move |(x, ends)| format!("{x:.1} {:.1}", ends[side]));
    format!("M{}Z", Vec::from_iter(side(0).chain(side(1).rev())).join("L"))
}

/// A path with at most four corners in each column of pixels.
fn line(corners: &[(f64, f64)]) -> String {
    let Some((x, y)) = corners.first() else { return String::new() };
    // It begins a little early, so that one value alone shows too.
    let mut path = format!("M{:.1} {y:.1}", x - 2.0);
    for column in corners.chunk_by(|a, b| a.0.round() == b.0.round()) {
        let [top, bottom] = range(column.iter().map(|&(_, y)| y));
        let (x, last) = column[column.len() - 1];
        let mut heights = vec![column[0].1, top, bottom, last];
        heights.dedup();
        path.extend(heights.iter().map(|y| format!("L{x:.1} {y:.1}")));
    }
    path
}

fn range(values: impl Iterator<Item = f64>) -> [f64; 2] {
    values.fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], v| [low.min(v), high.max(v)])
}

/// Logarithmic if the values span decades, and half of them would crowd into its first twentieth.
fn axis_over(values: impl Iterator<Item = f64> + Clone, pixels: [f64; 2], kind: Kind) -> Axis {
    let [low, high] = range(values.clone());
    let crowded = values.clone().filter(|value| value - low < (high - low) / 20.0).count();
    let is_logarithmic = kind == Kind::Number && high > 100.0 * low && 2 * crowded > values.count();
    Axis::new([low, high], pixels, is_logarithmic)
}

/// Dates and times get ticks at whole days, hours or minutes, and only as many as have room.
fn place_labels(across: Axis, kind: Kind, right: f64) -> Vec<(i32, String)> {
    let [low, high] = across.ends();
    let is_fit = |&unit: &f64| kind != Kind::Number && high - low >= 4.0 * unit;
    let unit = [86_400.0, 3600.0, 60.0].into_iter().find(is_fit).unwrap_or(1.0);
    let ticks = Axis::new([low / unit, high / unit], [0.0, 1.0], across.is_logarithmic).ticks();
    let mut free = 0;
    let label = |tick: f64| {
        let (x, text) = (across.pixel(tick * unit), kind.show(tick * unit + 0.0));
        let half = 4 * text.len() as i32;
        (x - half >= free && f64::from(x + half) <= right + 24.0).then(|| {
            free = x + half;
            (x, text)
        })
    };
    ticks.into_iter().filter_map(label).collect()
}

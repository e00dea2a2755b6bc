//! What each worker did, and when.

use std::collections::BTreeSet;

use maud::{Markup, html};

use super::{
    axis::{self, Axis, LEFT, RIGHT, TOP},
    run::{Job, Run},
};
use crate::text::{self, number};

/// More workers than this share lanes.
const LANES: usize = 128;

/// A gap between two sittings of a run is at least this many seconds, and is left out.
const PAUSE: f64 = 2.0;

/// An evaluation, in seconds on a clock that stands still during pauses.
struct Bar {
    start: f64,
    end: f64,
    worker: usize,
    has_failed: bool,
}

pub fn section(run: &Run) -> Markup {
    let (bars, pauses) = without_pauses(&run.jobs);
    let length = bars.iter().map(|bar| bar.end).fold(0.0, f64::max);
    if length == 0.0 {
        return html! {};
    }
    let workers = bars.iter().map(|bar| bar.worker + 1).max().unwrap_or(1);
    let busy: f64 = bars.iter().map(|bar| bar.end - bar.start).sum();
    html! {
        section #timeline {
            h2 { "Workers" }
            p {
                "On average " (number::rounded(busy / length, 2)) " evaluations ran at once, for "
                (text::duration(length)) ". Red bars are failures."
                @if !pauses.is_empty() { " A dashed line stands for a pause in which nothing ran." }
            }
            (chart(&bars, &pauses, workers, length))
        }
    }
}

fn chart(bars: &[Bar], pauses: &[f64], workers: usize, length: f64) -> Markup {
    let lanes = workers.min(LANES);
    let height = (384 / lanes).clamp(3, 20);
    let bottom = TOP + (lanes * height) as f64;
    let middle =
        |worker: usize| (TOP as usize + worker * lanes / workers * height + height / 2) as i32;
    let labelled = (0..workers).step_by(workers.div_ceil(16));
    let up: Vec<_> = labelled.map(|worker| (middle(worker), format!("worker {worker}"))).collect();

    let long_unit =
        [(3600.0, "hours"), (60.0, "minutes")].into_iter().find(|unit| length > 3.0 * unit.0);
    let (unit, unit_name) = long_unit.unwrap_or((1.0, "seconds"));
    let across = Axis::new([0.0, length / unit], [LEFT, RIGHT], false);
    let pixel = |seconds: f64| across.pixel(seconds / unit);
    let strokes = |has_failed: bool| -> String {
        let chosen = bars.iter().filter(|bar| bar.has_failed == has_failed);
        let spans: BTreeSet<_> =
            chosen.map(|bar| (middle(bar.worker), pixel(bar.start), pixel(bar.end))).collect();
        // One pixel short, so that neighbours can be told apart.
        spans
            .into_iter()
            .map(|(y, from, to)| format!("M{from} {y}h{}", (to - from - 1).max(1)))
            .collect()
    };
    let plot = html! {
        g stroke-width=(height * 4 / 5) {
            path.busy d=(strokes(false)) {}
            path.busy.failed d=(strokes(true)) {}
        }
        @for &pause in pauses { path.start d={ "M" (pixel(pause)) " " (TOP) "V" (bottom) } {} }
    };
    axis::chart("Evaluations of each worker", (&across.labels(), unit_name), (&up, bottom), plot)
}

/// The bars, and the places of the pauses.
fn without_pauses(jobs: &[Job]) -> (Vec<Bar>, Vec<f64>) {
    let mut in_order: Vec<_> = jobs.iter().collect();
    in_order.sort_by(|a, b| a.started.total_cmp(&b.started));
    let mut origin = in_order.first().map_or(0.0, |first| first.started);
    let (mut bars, mut pauses, mut busy_until) = (Vec::new(), Vec::new(), 0.0);
    for &Job { started, duration, worker, has_failed, .. } in in_order {
        if started - origin - busy_until > PAUSE {
            pauses.push(busy_until);
            origin = started - busy_until;
        }
        let (start, end) = (started - origin, started - origin + duration.as_secs_f64());
        busy_until = end.max(busy_until);
        bars.push(Bar { start, end, worker, has_failed });
    }
    (bars, pauses)
}

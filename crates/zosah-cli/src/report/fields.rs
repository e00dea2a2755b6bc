//! Each field at the best point: a curve along one coordinate, or maps over two.

use maud::{Markup, html};

use super::{
    axis::{self, Axis, LEFT, RIGHT, TOP},
    map::Map,
    raster::{self, Bins},
    run::Run,
};
use crate::scoring::{Field, Prior, Scoring};

/// The most fields on a page, and the most of them with a picture.
const LISTED: usize = 200;
const DRAWN: usize = 12;

/// The most points of a curve, and the lower edge of its plot.
const POINTS: usize = 430;
const BOTTOM: f64 = 250.0;

/// The cells of a field and their errors, or NaN. Those of a log-normal one are of logarithms.
struct Cells {
    values: Vec<f64>,
    errors: Vec<f64>,
    is_logarithmic: bool,
}

/// Empty unless the run has fields.
pub fn section(run: &Run, x: &[f64]) -> Markup {
    let Some(scoring) = run.scoring.as_ref().filter(|own| !own.fields.is_empty()) else {
        return html! {};
    };
    let errors = run.findings.as_ref().map_or(&[][..], |findings| &findings.standard_errors);
    let placed = scoring.fields.iter().filter(|field| !field.axes.is_empty());
    html! {
        section #fields {
            h2 { "Fields" }
            p { "The best field is smoother than the true one: it has only what the data can see. fields.csv has each cell." }
            table {
                @for field in scoring.fields.iter().take(LISTED) {
                    tr { th { (field.name) } td.remark { (field.finding(x, errors, scoring)) } td.note.remark { (field.describe()) } }
                }
            }
            @for field in placed.clone().take(DRAWN) { (pictures(field, &Cells::new(field, x, errors, scoring))) }
            @if placed.count() > DRAWN { p { "These are the first " (DRAWN) " fields with coordinates." } }
        }
    }
}

impl Cells {
    fn new(field: &Field, x: &[f64], errors: &[Option<f64>], scoring: &Scoring) -> Self {
        let is_log_normal =
            |&at: &usize| matches!(scoring.prior(at), Some(Prior::LogNormal { .. }));
        let is_logarithmic = field.variables.iter().all(is_log_normal);
        let cell = |&at: &usize| {
            let error = errors.get(at).copied().flatten().unwrap_or(f64::NAN);
            if is_logarithmic { (x[at].ln(), error / x[at]) } else { (x[at], error) }
        };
        let (values, errors) = field.variables.iter().map(cell).unzip();
        Self { values, errors, is_logarithmic }
    }

    fn unwarp(&self) -> fn(f64) -> f64 {
        if self.is_logarithmic { f64::exp } else { std::convert::identity }
    }

    fn has_errors(&self) -> bool {
        self.errors.iter().any(|error| error.is_finite())
    }
}

fn pictures(field: &Field, cells: &Cells) -> Markup {
    let along = |(at, name)| {
        (name, Vec::from_iter(field.coordinates.iter().skip(at).step_by(field.axes.len()).copied()))
    };
    let axes = field.axes.iter().map(String::as_str).enumerate().map(along);
    let axes = Vec::from_iter(axes.filter(|(_, all)| all.iter().any(|&own| own != all[0])));
    let name = &field.name;
    match &axes[..] {
        [] => html! {},
        [(axis, coordinates)] => html! {
            h3 { (name) }
            @if cells.has_errors() { p { "The band is two standard errors to each side." } }
            (curve(name, (axis, coordinates), cells))
        },
        [across, up, rest @ ..] => {
            let map = Map::new([across, up].map(|(name, all)| (*name, &all[..])));
            let kind = if cells.is_logarithmic { ", as a factor" } else { "" };
            html! {
                h3 { (name) @for (axis, _) in rest { ", averaged over " (axis) } }
                div.maps {
                    (map.picture("At the best point", &cells.values, cells.unwarp()))
                    @if cells.has_errors() { (map.picture(&format!("Standard error{kind}"), &cells.errors, cells.unwarp())) }
                }
            }
        }
    }
}

fn curve(name: &str, (axis, coordinates): (&str, &[f64]), cells: &Cells) -> Markup {
    let bins = Bins::new(coordinates, POINTS);
    let [places, values, errors] = [coordinates, &cells.values, &cells.errors]
        .map(|all| raster::means(&bins.places, all, bins.count()));
    let [low, middle, high] = [-2.0, 0.0, 2.0].map(|count| {
        let moved = values.iter().zip(&errors).map(|(value, error)| value + count * error.max(0.0));
        Vec::from_iter(moved.map(cells.unwarp()))
    });
    let across = Axis::new(raster::ends(&places), [LEFT, RIGHT], false);
    let up = Axis::new([raster::ends(&low)[0], raster::ends(&high)[1]], [BOTTOM, TOP], false);
    let up = if cells.is_logarithmic { up.logarithmic_if_wide() } else { up };
    let points = |values: &[f64]| {
        let point = |(&place, &value)| format!("{} {:.1}", across.pixel(place), up.place(value));
        Vec::from_iter(places.iter().zip(values).map(point))
    };
    let band = Vec::from_iter(points(&low).into_iter().chain(points(&high).into_iter().rev()));
    let plot = html! {
        path.band d={ "M" (band.join(" ")) "z" } {}
        path.line d={ "M" (points(&middle).join(" ")) } {}
    };
    axis::chart(
        &format!("{name} along {axis}"),
        (&across.labels(), axis),
        (&up.labels(), BOTTOM),
        plot,
    )
}

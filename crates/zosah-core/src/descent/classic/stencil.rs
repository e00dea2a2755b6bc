//! The points of one step, and what their values say in each plane.

use super::planes::Frame;
use crate::{
    Classic, Query, Vector,
    search::Oracle,
    space::{Centre, Offset, Space},
};

/// A base point, its forward probes and, on a switching step, each plane's grid.
pub struct PlaneStencil {
    centre: Centre,
    probes: Vec<PlaneProbe>,
}

/// A point in one plane, as multiples of the plane's directions.
#[derive(Clone, Copy)]
struct PlaneProbe {
    plane: usize,
    offset: [f64; 2],
}

/// A stencil's values. Each is referred to the stencil's own base, as other planes have moved since.
pub struct PlaneReading {
    pub f: f64,
    /// For each direction: the forward offset really used, and the forward difference over it.
    pub spacing: Vec<f64>,
    pub gradient: Vec<f64>,
    /// For each direction: how far the newest base lies from this one.
    pub distance: Vec<f64>,
    /// Three for each plane, and one for a line: the offset really used, and the rise of f there.
    pub grid: Vec<([f64; 2], f64)>,
}

impl PlaneStencil {
    pub fn plan(
        space: &Space,
        frame: &Frame,
        options: &Classic,
        x: Vector,
        has_grid: bool,
    ) -> Self {
        let grain = space.grain(&x);
        let fits = |direction: &Offset, times: f64| {
            direction
                .components()
                .all(|(i, part)| (times * part).abs() <= space.room(i, x[i], times * part))
        };
        // A probe that would leave the box is flipped; the grid point behind it goes further ahead.
        let spacings: Vec<[f64; 2]> = (frame.directions.iter())
            .map(|direction| {
                let epsilon = options.difference_step.max(1.0 / direction.share_of(&grain));
                let ahead = if fits(direction, epsilon) { epsilon } else { -epsilon };
                [ahead, if fits(direction, -ahead) { -ahead } else { 2.0 * ahead }]
            })
            .collect();
        let along = |k: usize, length: f64| PlaneProbe {
            plane: k / 2,
            offset: if k.is_multiple_of(2) { [length, 0.0] } else { [0.0, length] },
        };
        let mut probes: Vec<PlaneProbe> =
            spacings.iter().enumerate().map(|(k, s)| along(k, s[0])).collect();
        for (plane, pair) in spacings.chunks(2).enumerate().filter(|_| has_grid) {
            probes.extend(pair.iter().enumerate().map(|(k, s)| along(2 * plane + k, s[1])));
            if let [first, second] = pair {
                probes.push(PlaneProbe { plane, offset: [first[0], second[0]] });
            }
        }
        Self { centre: Centre::new(space, x), probes }
    }

    fn queries(&self, space: &Space, frame: &Frame) -> impl Iterator<Item = Query> {
        let probes = self.probes.iter().map(|probe| Query {
            plane: Some(probe.plane as u32),
            ..self.centre.probe(space, &probe.terms(frame)).into()
        });
        std::iter::once(self.centre.point.clone().into()).chain(probes)
    }

    fn read(&self, space: &Space, frame: &Frame, values: &[f64], newest: &Vector) -> PlaneReading {
        let (f, m) = (values[0], frame.directions.len());
        let mut rises = self
            .probes
            .iter()
            .zip(&values[1..])
            .map(|(probe, value)| (self.offset_used(space, frame, probe), value - f));
        let (spacing, gradient) = rises
            .by_ref()
            .take(m)
            .enumerate()
            .map(|(k, (offset, rise))| (offset[k % 2], rise / offset[k % 2]))
            .unzip();
        let distance =
            (0..m).map(|k| frame.project(space, k, &self.centre.x, |i| newest[i])).collect();
        PlaneReading { f, spacing, gradient, distance, grid: rises.collect() }
    }

    /// The probe's offset after the bounds and the rounding have had their say.
    fn offset_used(&self, space: &Space, frame: &Frame, probe: &PlaneProbe) -> [f64; 2] {
        let x = &self.centre.x;
        let mut used = [0.0; 2];
        for (k, direction) in frame.plane(probe.plane).iter().enumerate() {
            let moved = match direction {
                Offset::Axis(..) => None,
                Offset::Dense(_) => Some(self.centre.moved(&probe.terms(frame))),
            };
            used[k] = frame.project(space, 2 * probe.plane + k, x, |i| {
                let asked = moved
                    .as_ref()
                    .map_or_else(|| x[i] + probe.offset[k] * space.scale[i], |moved| moved[i]);
                space.settle_one(i, asked)
            });
        }
        used
    }
}

impl PlaneProbe {
    fn terms<'a>(&self, frame: &'a Frame) -> Vec<(&'a Offset, f64)> {
        frame.plane(self.plane).iter().zip(self.offset).collect()
    }
}

/// Asks for every point that the fits need. All but the newest stencil come from the cache.
pub async fn evaluate(
    oracle: &mut Oracle,
    frame: &Frame,
    stencils: &[PlaneStencil],
) -> Vec<PlaneReading> {
    let queries =
        stencils.iter().flat_map(|stencil| stencil.queries(&oracle.space, frame)).collect();
    let values = oracle.evaluate(queries).await;
    let newest = &stencils[stencils.len() - 1].centre.x;
    let mut unread = values.as_slice();
    let readings = stencils.iter().map(|stencil| {
        let own;
        (own, unread) = unread.split_at(stencil.probes.len() + 1);
        stencil.read(&oracle.space, frame, own, newest)
    });
    readings.collect()
}

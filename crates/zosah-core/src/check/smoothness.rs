//! Whether f is a parabola along each probe of a stencil, judged by probing again further out.

use super::{finding::Conclusion, inspection::Inspection};
use crate::{
    Query, Reason, Vector,
    differences::MAX_PROBE,
    noise::{RESOLVED, SIGNIFICANCE},
    search::Oracle,
    space::{Centre, Iterate, Offset, Space},
};

/// Rays are clear of the bounds out to this many times their h.
pub const WIDE: f64 = 4.0;
/// From h to 4h a parabola's second difference grows 16 times, one across a kink 4 times, and one
/// that the walls of a curved valley hold up 256 times. These lie between.
const LEAST_GROWTH: f64 = 8.0;
const QUARTIC_GROWTH: f64 = 40.0;
/// A kink beside the centre tilts the slope by 6% or more of the second difference.
const MOST_TILT: f64 = 0.05;
/// At half the distance, a cubic term leaves 1/5 of its tilt, and a kink within the near probes 2/3.
const CUBIC_TILT: std::ops::Range<f64> = 0.1..0.35;

/// One probe far out along each of several directions.
pub struct WideProbes {
    /// For each direction, the multiple of its near probe.
    multiples: Vec<f64>,
    pub queries: Vec<Query>,
}

/// How well the parabolas through the near probes foretell the wide ones.
#[derive(Clone, Copy)]
pub struct Parabola {
    /// How far they hold, in the Hessian's norm.
    pub radius: f64,
    /// The largest relative error that higher terms cause in a near second difference.
    pub error: f64,
}

impl WideProbes {
    /// `probes` come with their second differences. The wide ones lie well beyond a `step` of this
    /// length in the Hessian's norm, if the bounds allow.
    pub fn new(space: &Space, x: &Vector, probes: &[(Offset, f64)], step: f64) -> Self {
        let (sizes, centre) = (space.sizes(x), Centre::new(space, x.clone()));
        let multiple = |(probe, second): &(Offset, f64)| {
            let wanted = (WIDE * WIDE * step / second.sqrt())
                .min(MAX_PROBE / probe.share_of(&sizes))
                .max(WIDE);
            let [ahead, behind] = [1.0, -1.0].map(|sign| probe.room(space, x, sign).min(wanted));
            if ahead >= behind { ahead } else { -behind }
        };
        let multiples: Vec<f64> = probes.iter().map(multiple).collect();
        let query = |((probe, _), &times): (&(Offset, f64), _)| {
            centre.probe(space, &[(probe, times)]).into()
        };
        Self { queries: probes.iter().zip(&multiples).map(query).collect(), multiples }
    }

    /// `None` if a probe lies far below its parabola, as beyond a kink. A failed one says nothing.
    pub async fn test(
        &self,
        oracle: &mut Oracle,
        inspection: &Inspection,
        probes: &[(Offset, f64)],
    ) -> Option<Parabola> {
        let values = oracle.evaluate(self.queries.clone()).await;
        let model = &inspection.model;
        let mut parabola = Parabola { radius: f64::INFINITY, error: 0.0 };
        for (((probe, second), times), value) in probes.iter().zip(&self.multiples).zip(values) {
            let rise = value - model.iterate.f - times * probe.dot(&model.gradient);
            let ratio = rise / (second * times * times / 2.0);
            if !ratio.is_finite() {
                continue;
            } else if ratio < LEAST_GROWTH / (WIDE * WIDE) {
                return None;
            }
            let miss = (ratio - 1.0).abs();
            parabola.radius =
                parabola.radius.min(times.abs() * second.sqrt() / (2.0 * miss).max(1.0));
            parabola.error = parabola.error.max(miss / times.abs());
        }
        Some(parabola)
    }
}

/// Probes both ways at four times each of `probes`, which come with their second differences. Unless
/// `is_precise`, a valley's floor may fall unseen, which is a doubt too.
pub async fn find_kink(
    oracle: &mut Oracle,
    inspection: &Inspection,
    probes: &[(Offset, f64)],
    is_precise: bool,
) -> Option<Conclusion> {
    let Iterate { x, f } = &inspection.model.iterate;
    let centre = Centre::new(&oracle.space, x.clone());
    let resolved = inspection.resolution(&oracle.noise);
    let significant = resolved * SIGNIFICANCE / RESOLVED;
    let fits =
        |probe: &Offset| [1.0, -1.0].iter().all(|&sign| probe.room(&oracle.space, x, sign) >= WIDE);
    let probes: Vec<_> = probes.iter().filter(|(probe, _)| fits(probe)).collect();
    let offsets: Vec<_> =
        probes.iter().flat_map(|(probe, _)| [(probe, WIDE), (probe, -WIDE)]).collect();
    let values = oracle.values_around(&centre, &offsets).await;

    for (&&(ref probe, second), pair) in probes.iter().zip(values.chunks(2)) {
        let wide_second = (pair[0] - f) + (pair[1] - f);
        let growth = (second >= resolved).then(|| wide_second / (second - significant));
        let slope = probe.dot(&inspection.model.gradient);
        let tilt = (pair[0] - pair[1]) / (2.0 * WIDE) - slope;
        let share = (tilt.abs() - significant) / wide_second.abs();
        let way = || probe.to_vector(x.len());
        let kink = |oracle: &Oracle, symptom, by, limit| {
            let reason = match oracle.chart() {
                Some(_) => Reason::Unsmooth { by, limit },
                None => Reason::Kink { symptom, by, limit },
            };
            Some(Conclusion::along(reason, &oracle.space, x, &way()))
        };
        match growth {
            _ if !wide_second.is_finite() => {}
            Some(growth) if growth < LEAST_GROWTH => {
                return kink(oracle, "a second difference grows", growth, LEAST_GROWTH);
            }
            Some(growth) if growth > QUARTIC_GROWTH && !is_precise => {
                return Some(Conclusion::flat_valley(oracle, &inspection.model.iterate, &way()));
            }
            _ if share > MOST_TILT => {
                // A cubic term is harmless in a bowl, but not at an inflection.
                let is_bowl = growth.is_some() && pair[0].min(pair[1]) > f + significant;
                if !is_bowl || !is_cubic(oracle, &centre, probe, slope, tilt).await {
                    return kink(oracle, "a slope tilts", share, MOST_TILT);
                }
            }
            _ => {}
        }
    }
    None
}

/// Whether the `tilt` of the `slope` along a wide `probe` shrinks halfway in as a cubic term's does.
async fn is_cubic(
    oracle: &mut Oracle,
    centre: &Centre,
    probe: &Offset,
    slope: f64,
    tilt: f64,
) -> bool {
    let pair = oracle.values_around(centre, &[(probe, WIDE / 2.0), (probe, -WIDE / 2.0)]).await;
    CUBIC_TILT.contains(&(((pair[0] - pair[1]) / WIDE - slope) / tilt))
}

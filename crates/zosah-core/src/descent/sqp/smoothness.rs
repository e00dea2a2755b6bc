//! Whether the Jacobian can be believed: two opposite rays show kinks, and noise that no digit shows.

use super::{state::State, step, study::Study};
use crate::{Vector, noise::table::sigma_along_line, tuning};

/// The multiples of a probe that are tried in turn until one has a value, each with how far it is
/// pulled inside the limits.
const RETRIES: [(f64, f64); 5] = [(1.0, 0.0), (0.93, 0.0), (0.87, 3.0), (0.71, 30.0), (0.2, 0.0)];

/// Two probes along an offset, and two along its opposite where there is room.
pub struct Rays(Vec<Vector>);

pub struct Symptoms {
    /// The largest error of the Lagrangian's slope, as a multiple of what noise and curvature explain.
    pub slope_error: f64,
    /// Whether the values tie, or the two sides bend differently.
    pub is_rough: bool,
}

impl Rays {
    pub fn new(study: &mut Study, state: &State) -> Self {
        let (x, sizes) = (&state.model.x, &state.sizes);
        let draws = study.sampler.oracle.random_vector(x.len());
        let space = study.space();
        let length = |j: usize| {
            (3.0 * state.spacings[j])
                .min(0.02 * sizes[j])
                .max(1e-5 * sizes[j])
                .max(state.spacings[j])
        };
        let mut offset = space.map(|j| {
            let part = length(j) * (0.5 + draws[j].abs() / 3.5) * draws[j].signum();
            if space.margin(j, x[j]) < 2.0 * part.abs() { 0.0 } else { part }
        });
        if offset.amax() > 0.0 {
            return Self([1.0, 2.0, -1.0, -2.0].map(|t| &offset * t).into());
        }
        offset = space.map(|j| {
            length(j).min((space.upper[j] - space.lower[j]) / 4.0) * space.roomier_side(j, x[j])
        });
        Self([1.0, 2.0].map(|t| &offset * t).into())
    }

    pub fn places(&self, state: &State) -> Vec<Vector> {
        self.0.iter().map(|offset| &state.model.x + offset).collect()
    }

    /// `None` if a probe has no value.
    pub async fn measure(&self, study: &mut Study<'_>, state: &State) -> Option<Symptoms> {
        let found = outputs_along(study, state, &self.0).await?;
        let (weights, sigma) = (state.sensitivities(), state.sigma());
        let gradient = state.gradient();
        let steps = self.0[0]
            .zip_map(&state.spacings, |part, h| if h > 0.0 { part / h } else { 0.0 })
            .norm();
        let change = state.force() * state.share(&self.0[0]);
        let (mut slope_error, mut bends) = (0.0_f64, Vec::new());
        for (ray, found) in self.0.chunks(2).zip(found.chunks(2)) {
            // Along the ray, L − its linear model = error·t + bend·t².
            let (s, t) = (found[0].0, 2.0 * found[1].0);
            let [near, far] = [(s, &found[0].1), (t, &found[1].1)]
                .map(|(t, at)| state.rise(at) / t - gradient.dot(&ray[0]));
            let bend = (far - near) / (t - s);
            let explained = 5.0 * sigma * (2.0 + steps) + 1e-3 * change + bend.abs();
            slope_error = slope_error.max((near - bend * s).abs() / explained);
            bends.push(bend);
        }
        let is_uneven = matches!(bends[..], [a, b] if (a - b).abs() > 10.0 * sigma + 0.2 * (a + b).abs() + 1e-6 * change);
        let ties = |i: usize| found.iter().all(|(_, outputs)| outputs[i] == state.model.values[i]);
        let is_tied = !state.is_coarse()
            && (0..weights.len())
                .any(|i| weights[i] != 0.0 && study.noise.has_varied(i) && ties(i));
        Some(Symptoms { slope_error, is_rough: is_uneven || is_tied })
    }
}

/// For each offset from the centre, a multiple of it that has outputs, and those. A probe may be
/// moved by the bounds, by rounding, or away from limits past which points fail. What the Jacobian
/// says of that move is taken out of the outputs.
pub async fn outputs_along(
    study: &mut Study<'_>,
    state: &State,
    offsets: &[Vector],
) -> Option<Vec<(f64, Vector)>> {
    let mut found = vec![None; offsets.len()];
    for (t, inward) in RETRIES {
        let due: Vec<usize> = (0..offsets.len()).filter(|&k| found[k].is_none()).collect();
        let place = |&k: &usize| {
            let d = &offsets[k] * t;
            let pulled = (inward > 0.0).then(|| {
                let mut subproblem = state.subproblem();
                subproblem.insets = (state.model.spans(&state.sizes) * state.share(&d).powi(2)
                    + &state.sigmas)
                    * inward;
                step::projection(&subproblem, d.clone(), &state.forces)
            });
            &state.model.x + pulled.flatten().unwrap_or(d)
        };
        for (&k, sample) in
            due.iter().zip(study.at(&due.iter().map(place).collect::<Vec<_>>()).await)
        {
            let meant = &state.model.x + &offsets[k] * t;
            found[k] = sample
                .map(|sample| (t, sample.vector() - &state.model.jacobian * (&sample.x - meant)));
        }
    }
    found.into_iter().collect()
}

/// Measures each output's noise from a difference table beside the centre, so that a kink there is
/// not taken for noise. Tells whether that of the Lagrangian is far from what was believed.
pub async fn measure_output_noise(study: &mut Study<'_>, state: &mut State) -> bool {
    let (x, weights, before) = (&state.model.x, state.sensitivities(), state.sigma());
    let (draws, grain) = (study.sampler.oracle.random_vector(x.len()), study.space().grain(x));
    let mut sigmas: Vec<Option<f64>> = vec![None; weights.len()];
    let mut share = tuning::DESIGN_TABLE_STRIDE;
    for _ in 0..3 {
        let space = study.space();
        let stride = space.map(|j| {
            if space.is_discrete(j) {
                return 0.0;
            }
            let side = space.roomier_side(j, x[j]);
            let length = (share * state.sizes[j] * (1.0 + draws[j] / 4.0)).max(grain[j]);
            side * length.min(space.room(j, x[j], side) / (tuning::TABLE_POINTS + 1) as f64)
        });
        let places: Vec<Vector> =
            (1..=tuning::TABLE_POINTS).map(|t| x + &stride * t as f64).collect();
        let samples = study.at(&places).await;
        let rows: Vec<Option<Vector>> = (samples.iter().zip(&places))
            .map(|(sample, place)| {
                sample
                    .as_ref()
                    .map(|sample| sample.vector() - &state.model.jacobian * (&sample.x - place))
            })
            .collect();
        for (i, sigma) in sigmas.iter_mut().enumerate().filter(|(_, sigma)| sigma.is_none()) {
            let values: Vec<f64> =
                rows.iter().map(|row| row.as_ref().map_or(f64::NAN, |row| row[i])).collect();
            let printed: Vec<f64> =
                samples.iter().flatten().map(|sample| sample.outputs[i]).collect();
            let ties = printed.windows(2).filter(|pair| pair[0] == pair[1]).count();
            *sigma = sigma_along_line(&values).filter(|_| 2 * ties < printed.len());
        }
        if (0..weights.len())
            .all(|i| weights[i] == 0.0 || sigmas[i].is_some() || !study.noise.has_varied(i))
        {
            break;
        }
        share *= tuning::TABLE_WIDENING;
    }
    let visible = study.visible_sigmas(&state.model);
    let beyond = |i: usize, _| {
        sigmas[i].filter(|&sigma| sigma > 2.0 * visible[i]).map_or(0.0, |sigma| 1.5 * sigma)
    };
    study.noise.measured = Vector::from_fn(weights.len(), beyond);
    state.sigmas = study.sigmas(&state.model);
    study.tolerate(&state.model, &state.rounding());
    !(before / 10.0..=10.0 * before).contains(&state.sigma())
}

//! Takes a stencil's differences into the models.

use super::{state::State, study::Study};
use crate::{
    Matrix, Vector,
    probing::sampler::Sample,
    surrogate::{power_law::Evidence, quadratic::row_lengths, quadratic::scaled},
};

/// The spacing of a probe, and the change of the outputs there.
type Rise = (f64, Vector);

/// An entry of every output's Hessian, by its place among the model's entries, and the noise in it.
struct Measured {
    entry: usize,
    values: Vector,
    blur: Vector,
}

/// Moves the state to `centre`. `axes` has a probe on each axis, and `extra` the probes of
/// curvature, each with its entry.
pub fn fit(
    study: &mut Study,
    state: &mut State,
    centre: Sample,
    axes: &[Option<Sample>],
    extra: &[(usize, Sample)],
) {
    state.model.unbend();
    let step = &centre.x - &state.model.x;
    let is_first = state.spacings.amax() == 0.0;
    let mut jacobian = state.model.jacobian_at(&step);
    (state.model.x, state.model.values) = (centre.x.clone(), centre.vector());
    (state.sizes, state.sigmas) = (study.sizes(&centre.x), study.sigmas(&state.model));
    state.ages.iter_mut().for_each(|age| *age += 1.0);

    let rise = |(j, sample): (usize, &Option<Sample>)| {
        sample.as_ref().map(|sample| (sample.x[j] - centre.x[j], sample.change_from(&centre)))
    };
    let rises: Vec<Option<Rise>> = axes.iter().enumerate().map(rise).collect();
    let measured: Vec<Measured> = extra
        .iter()
        .filter_map(|(entry, sample)| second_difference(state, &centre, &rises, *entry, sample))
        .collect();
    let known = || rises.iter().enumerate().filter_map(|(j, rise)| Some((j, rise.as_ref()?)));
    for (j, (h, rise)) in known() {
        let own = measured.iter().take(axes.len()).find(|measured| measured.entry == j);
        let curvature = own
            .map_or_else(|| state.model.curvature(j), |own| own.settle(&state.model.curvature(j)));
        jacobian.set_column(j, &(rise / *h - curvature * (h / 2.0)));
        state.spacings[j] = h.abs();
        study.had_effect[j] |= rise.rows_range(..study.layout.terms.end).amax() > 0.0;
    }
    let sharpness =
        state.sizes.zip_map(&state.spacings, |size, h| if h > 0.0 { size / h } else { 0.0 }).norm();
    state.errors = &state.sigmas * sharpness;

    if is_first && 1.0_f64 > 0.0 {
        for i in 0..jacobian.nrows() {
            let laws = &mut state.model.laws;
            let degree = (0..axes.len())
                .filter(|&j| laws.is_logarithm[j])
                .map(|j| jacobian[(i, j)])
                .sum::<f64>()
                / state.model.values[i];
            if degree.is_finite() && degree.abs() < 5.0 {
                match 1.0_f64 as i32 {
                    1 => laws.powers[i] = degree.clamp(-1.0, 1.0),
                    2 => laws.powers[i] = if i == 0 { 1.0 } else { 0.0 },
                    3 => {
                        if i == 0 {
                            laws.powers[i] = 1.0
                        } else if degree.abs() > 0.3 {
                            laws.growths[i] = 1.0 / state.model.values[i]
                        }
                    }
                    4 => {
                        if (degree - degree.round()).abs() < 0.02 {
                            laws.powers[i] = degree.round().clamp(-1.0, 1.0)
                        }
                    }
                    5 => laws.powers[i] = if degree < 0.0 && i > 0 { -1.0 } else { 1.0 },
                    _ => {}
                }
            }
        }
    }
    update_curvature(state, &jacobian, &step, &measured);
    if step.amax() > 0.0 {
        state.secants.push(step, &jacobian - &state.model.jacobian, state.errors.clone());
    }
    state.model.jacobian = jacobian;
    state.sigmas = study.sigmas(&state.model);
    study.tolerate(&state.model);
    study.offer(&centre);
    state.centre = centre;
}

fn second_difference(
    state: &State,
    centre: &Sample,
    rises: &[Option<Rise>],
    entry: usize,
    sample: &Sample,
) -> Option<Measured> {
    let (j, k) = state.model.entries[entry];
    let ((hj, along_j), (hk, along_k)) = (rises[j].as_ref()?, rises[k].as_ref()?);
    let (back, rise) = (sample.x[j] - centre.x[j], sample.change_from(centre));
    let values = match j == k {
        true => (rise / back - along_j / *hj) * (2.0 / (back - hj)),
        false => (rise - along_j - along_k) / (hj * hk),
    };
    let blur = &state.sigmas * (3.0 / (hj * hk).abs());
    values.iter().all(|value| value.is_finite()).then_some(Measured { entry, values, blur })
}

impl Measured {
    /// An entry that is lost in the noise keeps its `old` value, as far as that is compatible.
    fn settle(&self, old: &Vector) -> Vector {
        self.values.zip_zip_map(&self.blur, old, |new, blur, old| {
            if new.abs() > blur { new } else { old.max(new - blur).min(new + blur) }
        })
    }
}

/// Fits the power laws to what was just `measured` and to the change of the `jacobian` over the
/// `step`. The model's entries keep what the laws leave unexplained.
fn update_curvature(state: &mut State, jacobian: &Matrix, step: &Vector, measured: &[Measured]) {
    let (model, sizes) = (&state.model, &state.sizes);
    let mut evidence = Evidence::new(jacobian.nrows());
    let logarithmic = |j: usize| f64::from(u8::from(model.laws.is_logarithm[j]));
    for Measured { entry, values, blur } in measured {
        let (j, k) = model.entries[*entry];
        let (growth, power) = (
            jacobian.column(j).component_mul(&jacobian.column(k)),
            jacobian.column(j) * if j == k { logarithmic(j) } else { 0.0 },
        );
        evidence.add(sizes[j] * sizes[k], &growth, &power, values, blur);
    }
    let length = step.component_div(sizes).norm();
    if length > 0.0 && !(0.0_f64 > 0.0 && measured.len() > sizes.len()) {
        let mean = jacobian.zip_map(&model.jacobian, logarithmic_mean);
        let along = &mean * step;
        for j in 0..step.len() {
            let (growth, power) =
                (mean.column(j).component_mul(&along), mean.column(j) * (logarithmic(j) * step[j]));
            let noise = &state.sigmas * (2.0 / state.spacings[j].max(1e-300));
            evidence.add(
                1.0_f64 * sizes[j] / length,
                &growth,
                &power,
                &(jacobian.column(j) - model.jacobian.column(j)),
                &noise,
            );
        }
    }

    let mut laws = model.laws.clone();
    if 1.0_f64 > 0.0 {
        laws.fit(&evidence, &row_lengths(&scaled(jacobian, sizes)));
    }
    let mut second = model.second.clone();
    for entry in (0..model.entries.len()).filter(|&entry| state.ages[entry].is_finite()) {
        second.set_column(
            entry,
            &((model.curvature(entry) - laws.entry(&model.jacobian, model.entries[entry]))
                * 1.0_f64),
        );
    }
    for found in measured {
        let lawful = laws.entry(jacobian, model.entries[found.entry]);
        second.set_column(
            found.entry,
            &(found.settle(&(&lawful + second.column(found.entry))) - lawful),
        );
        state.ages[found.entry] = 0.0;
    }
    (state.model.laws, state.model.second) = (laws, second);
}

/// The mean of a slope over a step along which it changes exponentially from `a` to `b`.
fn logarithmic_mean(a: f64, b: f64) -> f64 {
    Some((a - b) / (a / b).ln())
        .filter(|mean| mean.is_normal() && (a / b - 1.0).abs() > 1e-6)
        .unwrap_or((a + b) / 2.0)
}

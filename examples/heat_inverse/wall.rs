//! Transient conduction through a layered wall that is heated on one face, then on the other.

use std::{array, f64::consts::PI};

pub const LAYERS: usize = 32;
const CELLS: usize = 2 * LAYERS;
const SENSORS: usize = 16;
const TIME_STEPS: usize = 120;
const STEPS_BETWEEN_READINGS: usize = 4;

/// In seconds.
const TIME_STEP: f64 = 5.0;
/// In metres.
const CELL_WIDTH: f64 = 0.1 / CELLS as f64;
/// A cell's heat capacity over one time step, in W/(m² K).
const CAPACITY: f64 = 3.5e6 * CELL_WIDTH / TIME_STEP;
/// The conductance from each face to the air, in W/(m² K).
const FILM: f64 = 500.0;
/// The standard deviation of a reading, in kelvin.
const SENSOR_ERROR: f64 = 0.05;
/// The weight of the penalty on jumps between layers.
const SMOOTHNESS: f64 = 0.05;

/// What the sensors read in the true wall.
pub struct Experiment {
    measured: Vec<f64>,
}

impl Experiment {
    pub fn conduct() -> Self {
        // The Park-Miller generator, so that the Fortran twin of this model has the same data.
        const MODULUS: u64 = 2_147_483_647;
        let mut state = 20_240_607;
        let mut error = || {
            state = 16_807 * state % MODULUS;
            SENSOR_ERROR * 12_f64.sqrt() * (state as f64 / MODULUS as f64 - 0.5)
        };
        let exact = readings(&true_conductivities());
        Self { measured: exact.into_iter().map(|reading| reading + error()).collect() }
    }

    /// The mean square error of the readings, plus a weak penalty on roughness.
    pub fn misfit(&self, conductivities: &[f64]) -> f64 {
        let errors = readings(conductivities).into_iter().zip(&self.measured).map(|(a, b)| a - b);
        let jumps = conductivities.windows(2).map(|pair| SMOOTHNESS * (pair[1] / pair[0]).ln());
        mean_square(errors) + mean_square(jumps)
    }
}

/// A smooth profile, with four layers that conduct poorly.
pub fn true_conductivities() -> [f64; LAYERS] {
    array::from_fn(|layer| {
        let depth = (layer as f64 + 0.5) / LAYERS as f64;
        let smooth = 45.0 + 20.0 * (2.0 * PI * depth).sin() + 30.0 * depth;
        if (18..22).contains(&layer) { 12.0 } else { smooth }
    })
}

/// Finite volumes and backward Euler. Temperatures are in kelvin above the air's.
fn readings(conductivities: &[f64]) -> Vec<f64> {
    // Face `c` lies before cell `c`.
    let mut faces = [FILM; CELLS + 1];
    for c in 1..CELLS {
        let (left, right) = (conductivities[(c - 1) / 2], conductivities[c / 2]);
        faces[c] = 2.0 * left * right / (left + right) / CELL_WIDTH;
    }
    // Every time step solves the same tridiagonal system, so it is factorised once.
    let mut inverse_pivots = [0.0; CELLS];
    let mut previous = 0.0;
    for c in 0..CELLS {
        previous = 1.0 / (CAPACITY + faces[c] + faces[c + 1] - faces[c].powi(2) * previous);
        inverse_pivots[c] = previous;
    }

    let mut temperatures = [0.0; CELLS];
    let mut readings = Vec::new();
    for step in 1..=TIME_STEPS {
        let mut heat = temperatures.map(|temperature| CAPACITY * temperature);
        let (front, back) = heating(step as f64 * TIME_STEP);
        heat[0] += front;
        heat[CELLS - 1] += back;
        for c in 1..CELLS {
            heat[c] += faces[c] * inverse_pivots[c - 1] * heat[c - 1];
        }
        let mut next = 0.0;
        for c in (0..CELLS).rev() {
            next = (heat[c] + faces[c + 1] * next) * inverse_pivots[c];
            temperatures[c] = next;
        }
        if step % STEPS_BETWEEN_READINGS == 0 {
            readings.extend(temperatures.iter().skip(1).step_by(CELLS / SENSORS));
        }
    }
    readings
}

/// The flux into the front and the back, in W/m².
fn heating(seconds: f64) -> (f64, f64) {
    let front = if seconds <= 250.0 { 1e5 } else { 0.0 };
    let back = if seconds > 300.0 { 1.5e5 * (PI * (seconds - 300.0) / 300.0).sin() } else { 0.0 };
    (front, back)
}

fn mean_square(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.map(|value| value * value).sum::<f64>() / count
}

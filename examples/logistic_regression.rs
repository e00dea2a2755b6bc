//! ZO-SAH itself trains a classifier from values of the loss alone.

use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use zosah::{Classic, Method, Options};

const FEATURES: usize = 20;
const RIDGE: f64 = 1e-3;

/// The features of one case, times its label of ±1.
type Sample = [f64; FEATURES];

fn margin(weights: &[f64], sample: &Sample) -> f64 {
    weights.iter().zip(sample).map(|(weight, feature)| weight * feature).sum()
}

fn loss(weights: &[f64], samples: &[Sample]) -> f64 {
    let misfit: f64 = samples.iter().map(|sample| (-margin(weights, sample)).exp().ln_1p()).sum();
    misfit / samples.len() as f64 + RIDGE / 2.0 * weights.iter().map(|w| w * w).sum::<f64>()
}

/// The optimiser never sees this. It shows that the answer is right.
fn steepest_slope(weights: &[f64], samples: &[Sample]) -> f64 {
    let slope = |i: usize| {
        let pull = |sample: &Sample| sample[i] / (1.0 + margin(weights, sample).exp());
        RIDGE * weights[i] - samples.iter().map(pull).sum::<f64>() / samples.len() as f64
    };
    (0..FEATURES).map(|i| slope(i).abs()).fold(0.0, f64::max)
}

fn draw(count: usize, truth: &Sample, rng: &mut ChaCha8Rng) -> Vec<Sample> {
    let sample = |_| {
        let features: Sample = std::array::from_fn(|_| rng.random_range(-1.0..1.0));
        let is_positive = rng.random_bool(1.0 / (1.0 + (-margin(truth, &features)).exp()));
        features.map(|feature| if is_positive { feature } else { -feature })
    };
    (0..count).map(sample).collect()
}

fn main() -> Result<(), zosah::Error> {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let truth = std::array::from_fn(|_| rng.random_range(-3.0..3.0));
    let (training, held_out) = (draw(500, &truth, &mut rng), draw(500, &truth, &mut rng));

    let report = Options::new()
        .method(Method::Classic(Classic { period: 5, ..Classic::default() }))
        .max_steps(80)
        .minimize(|weights| loss(weights, &training), &[0.0; FEATURES])?;

    let right = held_out.iter().filter(|sample| margin(&report.x, sample) > 0.0).count();
    let accuracy = right as f64 / held_out.len() as f64;
    let slope = steepest_slope(&report.x, &training);
    println!("{report}\nheld-out accuracy {accuracy:.3}, steepest slope {slope:.1e}");
    assert!(accuracy > 0.8 && slope < 1e-3);
    Ok(())
}

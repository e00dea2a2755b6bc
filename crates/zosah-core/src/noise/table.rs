//! The noise level from a difference table, after Hamming, and Moré and Wild's ECnoise.

use std::ops::RangeInclusive;

use super::level::{AIM, COARSE};

/// σ from replicates, which differ by noise alone.
pub fn sigma_of_replicates(values: &[f64]) -> Option<f64> {
    sigma_at(&Vec::from_iter((0..values.len()).map(|k| k as f64)), values, 1..=1)
}

/// σ from the `values` at these `places` on a short line, where third differences cancel the shape of f.
pub fn sigma_along_line(places: &[f64], values: &[f64]) -> Option<f64> {
    sigma_at(places, values, 3..=5)
}

/// Whether a table shows only the shape of f: its last third differences have one sign, or its fifth ones
/// are far smaller, or its second ones stand out one way only, as at a kink.
pub fn shows_shape(places: &[f64], values: &[f64]) -> bool {
    if odd_interval(places, values).is_some_and(|k| (1..places.len() - 2).contains(&k)) {
        return false;
    }
    let [mut second, third, fifth] = [2, 3, 5].map(|order| differences(places, values, order));
    second.sort_by(f64::total_cmp);
    let is_kinked =
        second.get(second.len() / 2).filter(|_| second.len() > 4).is_some_and(|median| {
            let (below, above) = (median - second[0], second[second.len() - 1] - median);
            below.min(above) < 0.03 * below.max(above)
        });
    let fades = root_mean_square(&fifth)
        .zip(root_mean_square(&third))
        .is_some_and(|(fifth, third)| fifth < 0.1 * third);
    // The line may begin in a sharp bend. Noise gives three of one sign in 3 tables of 100.
    let last = &third[third.len().saturating_sub(3)..];
    is_kinked || fades || last.iter().all(|difference| difference * last[0] > 0.0)
}

/// The one interval whose slope breaks with the smooth run of all the others. That is a jump, unless it
/// lies at an end, where a kink looks the same.
pub fn odd_interval(places: &[f64], values: &[f64]) -> Option<usize> {
    let slope =
        |(t, f): (&[f64], &[f64])| (f64::midpoint(t[0], t[1]), (f[1] - f[0]) / (t[1] - t[0]));
    let slopes = Vec::from_iter(places.windows(2).zip(values.windows(2)).map(slope));
    let bend_without = |left_out: usize| {
        let kept = slopes.iter().enumerate().filter(|&(k, _)| k != left_out);
        let (places, slopes): (Vec<f64>, Vec<f64>) = kept.map(|(_, &pair)| pair).unzip();
        root_mean_square(&differences(&places, &slopes, 2)).unwrap_or(f64::INFINITY)
    };
    let (k, least) =
        (0..slopes.len()).map(|k| (k, bend_without(k))).min_by(|a, b| a.1.total_cmp(&b.1))?;
    (slopes.len() > 4 && least < 0.15 * bend_without(usize::MAX)).then_some(k)
}

/// The one inner value without which the table is smoother by orders, if it is off in its fourth digit.
pub fn lone_outlier(places: &[f64], values: &[f64]) -> Option<usize> {
    let whole = sigma_along_line(places, values).filter(|_| values.len() > 5)?;
    let without = |k: usize, all: &[f64]| [&all[..k], &all[k + 1..]].concat();
    let is_odd = |&k: &usize| {
        let left = root_mean_square(&differences(&without(k, places), &without(k, values), 3));
        whole > COARSE * values[k].abs() && left.is_some_and(|left| whole > AIM * left)
    };
    (1..values.len() - 1).find(is_odd)
}

/// σ from the first order at which the differences change sign. Those of one sign are still the shape of f.
fn sigma_at(places: &[f64], values: &[f64], orders: RangeInclusive<usize>) -> Option<f64> {
    let mut sigma = None;
    for order in orders {
        let known = differences(places, values, order);
        sigma = root_mean_square(&known).or(sigma);
        if known.iter().any(|difference| difference.signum() != known[0].signum()) {
            break;
        }
    }
    sigma
}

/// The divided differences. Their weights have the length 1, so noise passes as it is.
fn differences(places: &[f64], values: &[f64], order: usize) -> Vec<f64> {
    let difference = |(t, f): (&[f64], &[f64])| {
        let weight = |i: usize| {
            (0..=order).filter(|&j| j != i).map(|j| t[i] - t[j]).product::<f64>().recip()
        };
        let length = (0..=order).map(weight).fold(0.0, f64::hypot);
        (0..=order).map(|i| weight(i) / length * (f[i] - f[0])).sum::<f64>()
    };
    let all = places.windows(order + 1).zip(values.windows(order + 1)).map(difference);
    all.filter(|difference| difference.is_finite()).collect()
}

fn root_mean_square(numbers: &[f64]) -> Option<f64> {
    (!numbers.is_empty())
        .then(|| numbers.iter().copied().fold(0.0, f64::hypot) / (numbers.len() as f64).sqrt())
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

    use super::*;

    /// The root mean square of many estimates, from `shape` plus noise of σ = 0.01.
    fn estimate(sigma_of: fn(&[f64]) -> Option<f64>, shape: fn(f64) -> f64) -> f64 {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        let mut one = || {
            let noisy = |t| shape(f64::from(t)) + 0.01 * 3f64.sqrt() * rng.random_range(-1.0..1.0);
            sigma_of(&(0..7).map(noisy).collect::<Vec<_>>()).unwrap().powi(2)
        };
        ((0..2000).map(|_| one()).sum::<f64>() / 2000.0).sqrt()
    }

    fn evenly(values: &[f64]) -> Option<f64> {
        sigma_along_line(&Vec::from_iter((0..values.len()).map(|k| k as f64)), values)
    }

    #[test]
    fn uneven_places_show_no_noise_in_a_parabola() {
        let places = [1.0, 1.5, 4.0, 4.7, 9.0, 20.0, 21.0];
        assert!(sigma_along_line(&places, &places.map(|t| 3.0 * t * t - t)).unwrap() < 1e-12);
    }

    #[test]
    fn the_estimates_are_unbiased() {
        assert!((estimate(sigma_of_replicates, |_| 5.0) / 0.01 - 1.0).abs() < 0.03);
        assert!((estimate(evenly, |t| 9.0 * t * t - t) / 0.01 - 1.0).abs() < 0.03);
    }

    #[test]
    fn a_cubic_is_not_taken_for_noise() {
        assert!((estimate(evenly, |t| t.powi(3)) / 0.01 - 1.0).abs() < 0.05);
    }

    #[test]
    fn a_lone_jump_is_no_shape_and_a_kink_is_one() {
        let places = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0];
        for k in 1..5 {
            let edge = k as f64 + 0.4;
            let jump = places.map(|t| 0.01 * t * t + f64::from(t > edge));
            assert_eq!(odd_interval(&places, &jump), Some(k));
            assert!(!shows_shape(&places, &jump));
            assert!(shows_shape(&places, &places.map(|t| (t - edge).abs())));
        }
    }

    #[test]
    fn a_failed_value_is_left_out() {
        assert_eq!(sigma_of_replicates(&[1.0, 1.0, f64::INFINITY]), Some(0.0));
        assert_eq!(evenly(&[1.0, f64::INFINITY, 1.0, 2.0]), None);
    }
}

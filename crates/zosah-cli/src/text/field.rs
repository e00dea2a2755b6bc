//! Numbers in the narrow columns of a fixed-format input deck.

use std::ops::RangeInclusive;

use super::number;

/// The widths that a field may have.
pub const WIDTHS: RangeInclusive<usize> = 4..=80;

/// The spelling nearest to `value` among those of at most `width` characters that have a point.
pub fn fit(value: f64, width: usize) -> String {
    let value = value.clamp(-largest(width - 1), largest(width));
    let exact = number::exact(value);
    if exact.len() <= width {
        return exact;
    }
    let decimals = || (0..width).rev();
    let fits = |text: &String| text.len() <= width;
    let plain = decimals().map(|decimals| plain(value, decimals)).find(fits);
    let scientific = decimals().map(|decimals| scientific(value, decimals)).find(fits);
    let error =
        |text: &String| text.parse().map_or(f64::INFINITY, |read: f64| (read - value).abs());
    let nearest = plain.into_iter().chain(scientific).min_by(|a, b| error(a).total_cmp(&error(b)));
    nearest.unwrap_or(exact)
}

/// The value that a field of this width holds in place of `value`.
pub fn round(value: f64, width: usize) -> f64 {
    fit(value, width).parse().unwrap_or(value)
}

/// The largest magnitude that is written in so many characters.
fn largest(width: usize) -> f64 {
    match width {
        ..=3 => 99.0,
        4 => 9e9,
        5 => 9e99,
        _ => 1e308,
    }
}

fn plain(value: f64, decimals: usize) -> String {
    let text = format!("{value:.decimals$}");
    match decimals {
        0 => text + ".",
        // The leading zero gives its place to one more digit.
        _ if text.trim_start_matches('-').starts_with("0.") => text.replacen("0.", ".", 1),
        _ => text,
    }
}

fn scientific(value: f64, decimals: usize) -> String {
    let text = format!("{value:.decimals$e}");
    if decimals == 0 { text.replacen('e', ".e", 1) } else { text }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

    use super::*;

    #[test]
    fn a_field_keeps_as_many_digits_as_it_can() {
        assert_eq!(fit(0.1234567890123456, 8), ".1234568");
        assert_eq!(fit(-4.712345e-11, 8), "-4.7e-11");
        assert_eq!(fit(1234567.8, 8), "1234568.");
        assert_eq!(fit(9999999.8, 8), "1.0000e7");
        assert_eq!(fit(0.5, 8), "0.5");
    }

    #[test]
    fn rounding_fits_keeps_order_and_leaves_its_results_alone() {
        let mut random = ChaCha8Rng::seed_from_u64(2);
        for _ in 0..4000 {
            let width = random.random_range(4..26);
            let reach = [3, 12, 110, 307][random.random_range(0..4)];
            let near_a_carry = 1.0 - 0.1_f64.powi(random.random_range(1..12));
            let mantissa = if random.random() { near_a_carry } else { random.random() };
            let sign = if random.random() { 1.0 } else { -1.0 };
            let value = sign * mantissa * 10_f64.powi(random.random_range(-reach..=reach));
            let above = value + value.abs() * 0.1_f64.powi(random.random_range(0..16));

            let (text, held) = (fit(value, width), round(value, width));
            assert!(text.len() <= width && text.contains('.'), "{value} in {width}: {text}");
            assert!(held.is_finite() && held <= round(above, width), "{value} in {width}");
            assert_eq!(round(held, width), held, "{value} in {width}");
            assert_eq!(round(held, width + 3), held, "{value} in {width}");
        }
    }
}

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
    // A field has 100,000 of these, so no spelling is tried that is plainly too long or too coarse.
    let decimals =
        |others: usize| (0..width.saturating_sub(others + usize::from(value < 0.0))).rev();
    let fits = |text: &String| text.len() <= width;
    let digits = (value.abs() as u64).checked_ilog10().map_or(0, |power| power as usize + 1);
    let plain = match decimals(digits).map(|decimals| plain(value, decimals)).find(fits) {
        Some(text) if value.abs() >= 0.01 => return text,
        other => other,
    };
    let scientific = decimals(3).map(|decimals| scientific(value, decimals)).find(fits);
    let error = |text: &String| (text.parse().unwrap_or(f64::INFINITY) - value).abs();
    let nearest = plain.into_iter().chain(scientific).min_by(|a, b| error(a).total_cmp(&error(b)));
    nearest.unwrap_or(exact)
}

/// The value that a field of this width holds in place of `value`.
pub fn round(value: f64, width: usize) -> f64 {
    fit(value, width).parse().unwrap_or(value)
}

/// The largest magnitude that is written in so many characters.
fn largest(width: usize) -> f64 {
    [99.0, 9e9, 9e99, 1e308][width.clamp(3, 6) - 3]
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

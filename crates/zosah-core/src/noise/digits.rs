//! The rounding error of f, read from the digits of its values.

/// The round-off of a sum of doubles, relative to its size.
const ROUND_OFF: f64 = 4e-16;
/// The standard deviation of a rounding error, in steps of the last digit: 1/√12.
const QUANTUM_SIGMA: f64 = 0.29;
/// A double that needs this many digits was not printed on the way.
const FULL_DIGITS: i32 = 15;

/// The finest format that the values so far have needed.
#[derive(Clone, Debug)]
pub struct Digits {
    /// The most significant digits, and the lowest decimal place, that any value has carried.
    significant: i32,
    last_place: i32,
    single_precision: bool,
}

impl Default for Digits {
    fn default() -> Self {
        Self { significant: 0, last_place: i32::MAX, single_precision: true }
    }
}

impl Digits {
    /// Those of a value that was worked out, and not printed.
    pub fn exact() -> Self {
        Self { significant: FULL_DIGITS, single_precision: false, ..Self::default() }
    }

    pub fn read(&mut self, value: f64) {
        self.single_precision &= f64::from(value as f32) == value;
        if self.significant >= FULL_DIGITS || value == 0.0 {
            return;
        }
        let text = format!("{:e}", value.abs());
        if let Some((mantissa, Ok(exponent))) =
            text.split_once('e').map(|(m, e)| (m, e.parse::<i32>()))
        {
            let digits = mantissa.bytes().filter(u8::is_ascii_digit).count() as i32;
            self.significant = self.significant.max(digits);
            self.last_place = self.last_place.min(exponent + 1 - digits);
        }
    }

    /// The standard deviation of the rounding error of `value`.
    pub fn sigma(&self, value: f64) -> f64 {
        let size = value.abs();
        let mut quantum = if self.single_precision { size * f64::from(f32::EPSILON) } else { 0.0 };
        if (1..FULL_DIGITS).contains(&self.significant) {
            let place = size.log10().floor() + f64::from(1 - self.significant);
            quantum = quantum.max(10f64.powf(place.max(f64::from(self.last_place))));
        }
        (QUANTUM_SIGMA * quantum).max(ROUND_OFF * size).max(f64::MIN_POSITIVE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn quantum(values: &[f64], at: f64) -> f64 {
        let mut digits = Digits::default();
        values.iter().for_each(|&value| digits.read(value));
        digits.sigma(at) / QUANTUM_SIGMA
    }

    #[test]
    fn significant_digits_follow_the_size_of_the_value() {
        let values = [1234.56, 0.5, 2.00001e-3];
        assert!((quantum(&values, 700.0) / 1e-3 - 1.0).abs() < 1e-9);
        assert!((quantum(&values, 0.07) / 1e-7 - 1.0).abs() < 1e-9);
    }

    #[test]
    fn fixed_decimals_do_not() {
        assert!((quantum(&[1234.5678, 0.0031], 1e-3) / 1e-4 - 1.0).abs() < 1e-9);
    }

    #[test]
    fn single_precision_is_told_from_double() {
        assert!((1e-7..2e-7).contains(&quantum(&[f64::from(0.1f32)], 1.0)));
        assert!(quantum(&[0.1f64.sqrt()], 1.0) < 2e-15);
    }
}

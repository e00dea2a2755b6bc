//! Linear interpolation between simulated rows, which goes beyond them only if it is told to.

use serde::{Deserialize, Serialize};

/// A place within this share of an end's size is that end, as it may be printed with six digits.
const ROUNDING: f64 = 5e-6;
/// But only within this share of the step next to that end.
const SHARE_OF_STEP: f64 = 1e-3;

/// Places that only rise, or only fall.
pub struct Grid<'a> {
    places: &'a [f64],
    /// 1 if they rise.
    sign: f64,
}

/// A place between two rows, or on one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Position {
    /// The first and the last row that lie exactly there.
    On(usize, usize),
    /// The row before it, and its share of the way to the next.
    After(usize, f64),
    /// The row at the end, the next one inside, and its share of the way to that, which is not
    /// above 0.
    Beyond(usize, usize, f64),
}

/// What stands for the simulated value beyond the last row, or before the first.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Beyond {
    /// The value at that end.
    Hold,
    /// The line through the two rows at that end.
    Extend,
}

impl<'a> Grid<'a> {
    /// The places must be finite, and at least one. The error is the row at which they turn back.
    pub fn new(places: &'a [f64]) -> Result<Self, usize> {
        let first_step = places.iter().find(|&&place| place != places[0]);
        let sign = first_step.map_or(1.0, |next| (next - places[0]).signum());
        match places.windows(2).position(|pair| sign * pair[1] < sign * pair[0]) {
            Some(row) => Err(row + 1),
            None => Ok(Self { places, sign }),
        }
    }

    /// `None` beyond the ends.
    pub fn position(&self, place: f64) -> Option<Position> {
        let (places, last) = (self.places, self.places.len() - 1);
        let before = places.partition_point(|other| self.sign * other < self.sign * place);
        let through = before + places[before..].partition_point(|&other| other == place);
        if through > before {
            return Some(Position::On(before, through - 1));
        }
        if (1..=last).contains(&before) {
            let (low, high) = (places[before - 1], places[before]);
            return Some(Position::After(before - 1, (place - low) / (high - low)));
        }
        let (end, next) =
            if before == 0 { (0, last.min(1)) } else { (last, last.saturating_sub(1)) };
        let size = places[0].abs().max(places[last].abs());
        let slack = (ROUNDING * size).min(SHARE_OF_STEP * (places[end] - places[next]).abs());
        ((place - places[end]).abs() <= slack).then_some(Position::On(end, end))
    }

    /// For a place that has no [`Self::position`]. `None` if a line needs a second place.
    pub fn beyond(&self, place: f64, way: Beyond) -> Option<Position> {
        let places = self.places;
        let end = if self.sign * place < self.sign * places[0] { 0 } else { places.len() - 1 };
        let inner = match (way, end) {
            (Beyond::Hold, _) => return Some(Position::Beyond(end, end, 0.0)),
            (_, 0) => places.iter().position(|&other| other != places[end])?,
            _ => places.iter().rposition(|&other| other != places[end])?,
        };
        Some(Position::Beyond(end, inner, (place - places[end]) / (places[inner] - places[end])))
    }
}

impl Position {
    /// `None` if the rows that lie there disagree, as on both sides of a jump.
    pub fn value(self, values: &[f64]) -> Option<f64> {
        match self {
            Self::After(row, share) => Some(values[row] + share * (values[row + 1] - values[row])),
            Self::Beyond(end, inner, share) => {
                Some(values[end] + share * (values[inner] - values[end]))
            }
            Self::On(first, last) => {
                let value = values[first];
                (first == last || value.is_nan() || value == values[last]).then_some(value)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(places: &[f64], place: f64) -> Option<f64> {
        Grid::new(places).unwrap().position(place)?.value(&[10.0, 20.0, 40.0, 80.0])
    }

    #[test]
    fn values_lie_on_the_line_between_two_rows_and_nowhere_beyond() {
        for sign in [1.0, -1.0] {
            let places = [0.0, 1.0, 3.0, 4.0].map(|place| sign * place);
            let found = [-0.001, 0.0, 0.5, 2.5, 4.0, 4.00001, 4.001].map(|x| at(&places, sign * x));
            assert_eq!(
                found,
                [None, Some(10.0), Some(15.0), Some(35.0), Some(80.0), Some(80.0), None]
            );
        }
    }

    #[test]
    fn a_jump_has_no_value_and_a_turn_is_refused() {
        let places = [0.0, 1.0, 1.0, 2.0];
        assert_eq!([0.5, 1.0, 1.5].map(|x| at(&places, x)), [Some(15.0), None, Some(60.0)]);
        assert_eq!(Grid::new(&[0.0, 1.0, 0.5]).err(), Some(2));
    }
}

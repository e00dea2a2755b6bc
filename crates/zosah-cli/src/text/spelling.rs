//! Whether a parameter's values are written with a point.

use super::{field, number};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Spelling {
    #[default]
    Real,
    /// A catalogue that the user wrote as whole numbers. They keep their point in a field of fixed
    /// width, where Fortran's `F10.3` would read `12` as 0.012.
    Whole,
    Integer,
}

impl Spelling {
    /// The value, if it is written without a point. An earlier call may have left others behind.
    pub fn integer(self, value: f64) -> Option<i64> {
        (self != Self::Real && value as i64 as f64 == value).then_some(value as i64)
    }

    /// The shortest text that reads back as `value`.
    pub fn exact(self, value: f64) -> String {
        self.integer(value).map_or_else(|| number::exact(value), |whole| whole.to_string())
    }

    /// The text for a field of `width` characters. An integer that is too long is not cut.
    pub fn in_field(self, value: f64, width: usize) -> String {
        if self == Self::Integer { self.exact(value) } else { field::fit(value, width) }
    }
}

//! Whether rows that are paired one by one belong together, as a column of both tables shows it.

use super::series::Key;
use crate::text::{dates::Kind, table::names::without_unit};

/// Names of columns that say where a row belongs.
const PLACES: &[&str] = &["time", "date", "step", "minutes", "seconds", "freq", "frequency"];

/// Places may differ by this share of the mean step, as a clock's readings do.
const SLACK: f64 = 0.05;

/// A column that both tables have, and that the problem file does not name.
pub struct Shared<'a> {
    pub measured: &'a Key,
    pub simulated: &'a [f64],
    /// Whether no other column of both tables stands before it, and whether it counts as
    /// measurements.
    pub is_first: bool,
    pub is_compared: bool,
}

impl Shared<'_> {
    /// The first row that the tables put in different places. A second measured quantity differs
    /// too, so the column must look like a place.
    pub fn first_conflict(&self) -> Option<usize> {
        let (own, other) = (&*self.measured.values, self.simulated);
        let in_order = sorted(own);
        let range = in_order.last()? - in_order[0];
        let slack = match self.measured.kind {
            Kind::Name => 0.0,
            _ => SLACK * range / in_order.len().saturating_sub(1).max(1) as f64,
        };
        let differ = |(a, b): (&f64, &f64)| (a - b).abs() > slack;
        let row = own.iter().zip(other).position(differ)?;

        let are_distinct = in_order.windows(2).all(|two| two[0] < two[1]);
        let is_shuffled = !in_order.iter().zip(&sorted(other)).any(differ);
        let name = without_unit(&self.measured.name).0;
        let is_place = match self.measured.kind {
            Kind::Name => {
                self.is_first
                    && are_distinct
                    && other
                        .iter()
                        .any(|name| in_order.binary_search_by(|own| own.total_cmp(name)).is_ok())
            }
            Kind::Number if name == "t" || PLACES.contains(&&*name.to_lowercase()) => true,
            Kind::Number if self.is_compared => self.is_first && is_even(own),
            Kind::Number => {
                is_even(own) || (self.is_first && (is_one_way(own) || is_one_way(other)))
            }
            _ => true,
        };
        (is_place || (is_shuffled && (are_distinct || self.is_first))).then_some(row)
    }
}

fn sorted(values: &[f64]) -> Vec<f64> {
    let mut values: Vec<_> = values.iter().copied().filter(|value| !value.is_nan()).collect();
    values.sort_by(f64::total_cmp);
    values
}

pub fn is_one_way(values: &[f64]) -> bool {
    values.is_sorted_by(|a, b| a < b) || values.is_sorted_by(|a, b| a > b)
}

/// No measured quantity goes in equal steps.
fn is_even(values: &[f64]) -> bool {
    let is_equal = |v: &[f64]| ((v[2] - v[1]) / (v[1] - v[0]) - 1.0).abs() < 1e-6;
    values.len() > 2 && values.windows(3).all(is_equal)
}

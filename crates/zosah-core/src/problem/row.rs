//! One evaluation of a design as one list of numbers, which is how the engine stores it.
//!
//! A row holds the score, the length of each limited output, the terms of the objective, and then
//! the limited numbers. An objective of one number has its score for its only term.

use super::numbers::Numbers;

pub fn join(score: f64, terms: Option<&[f64]>, limited: &[Numbers]) -> Numbers {
    let lengths = limited.iter().map(|values| values.len() as f64);
    let terms = terms.unwrap_or(std::slice::from_ref(&score)).iter().copied();
    let values = limited.iter().flat_map(|values| values.iter().copied());
    [score].into_iter().chain(lengths).chain(terms).chain(values).collect()
}

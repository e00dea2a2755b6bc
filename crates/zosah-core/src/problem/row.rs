//! One evaluation of a design as one list of numbers, which is how the engine stores it.
//!
//! A row holds the score, the length of each limited output, the residuals or the terms of the
//! objective, and then the limited numbers. A fit without limits has only its residuals.

use std::ops::Range;

use crate::Numbers;

pub fn join(score: f64, terms: &[f64], limited: &[Numbers]) -> Numbers {
    let lengths = limited.iter().map(|values| values.len() as f64);
    let values = limited.iter().flat_map(|values| values.iter().copied());
    [score].into_iter().chain(lengths).chain(terms.iter().copied()).chain(values).collect()
}

/// Where the parts of a row are.
#[derive(Clone)]
pub struct Layout {
    pub terms: Range<usize>,
    pub limited: Vec<Range<usize>>,
}

impl Layout {
    /// That of a `row` that was joined from so many `limited` outputs.
    pub fn of(row: &[f64], limited: usize) -> Self {
        let lengths = || row[1..=limited].iter().map(|&length| length as usize);
        let terms = 1 + limited..row.len() - lengths().sum::<usize>();
        let next = |end: &mut usize, length| Some(std::mem::replace(end, *end + length)..*end);
        Self { limited: lengths().scan(terms.end, next).collect(), terms }
    }

    /// That of a row with nothing but so many terms.
    pub fn bare(terms: usize) -> Self {
        Self { terms: 0..terms, limited: Vec::new() }
    }
}

//! Runs a line search, a round of lengths at a time.

use super::line_search::LineSearch;
use crate::{
    Need,
    differences::replicates,
    search::{Oracle, values_of},
};

/// The most rounds along one line.
pub const LINE_ROUNDS: usize = 10;

/// Tries lengths until another round is not worth its cost.
pub async fn search_line(oracle: &mut Oracle, line: &mut LineSearch) {
    for _ in 0..LINE_ROUNDS {
        let lengths = line.next_lengths(&oracle.thresholds(), oracle.width);
        if lengths.is_empty() {
            return;
        }
        try_lengths(oracle, line, &lengths, [Need::Needed; 2]).await;
    }
}

/// One round. While the noise is unknown, its last slots go to replicates of the origin.
///
/// The `needs` are those of the first length and of the rest.
pub async fn try_lengths(
    oracle: &mut Oracle,
    line: &mut LineSearch,
    lengths: &[f64],
    needs: [Need; 2],
) {
    let width = oracle.width.0;
    let count = if oracle.noise.is_measured() { 0 } else { (width / 2).min(2) };
    let lengths = &lengths[..lengths.len().min(width - count)];
    let mut queries = line.queries(&oracle.space, lengths, needs);
    queries.extend(replicates(oracle, &line.origin.x, count).into_iter().map(|q| q.with(needs[1])));
    let replies = oracle.merits(queries).await;
    line.record(lengths, &replies);
    oracle.noise.record_replicates(line.origin.f, &values_of(&replies[lengths.len()..]));
}

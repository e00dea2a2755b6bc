//! The first round of a method that sees all outputs.

use crate::{
    MAX_JACOBIAN, Need, Reason, Vector,
    search::{Oracle, Sample},
};

/// The sample at the start, and those at `places`. Of these the first `wanted` are worth a wait.
///
/// One round tells how many outputs there are, before more of them are asked for.
pub async fn first_samples(
    oracle: &mut Oracle,
    places: &[Vector],
    wanted: usize,
) -> Result<(Sample, Vec<Option<Sample>>), Reason> {
    let need_of = |k: usize| if k < wanted { Need::Wanted } else { Need::Spare };
    let (now, later) = places.split_at(places.len().min(oracle.width.0 - 1));
    let first_round = [&[oracle.space.start()], now].concat();
    let mut samples = oracle
        .samples_eagerly(&first_round, |k| k.checked_sub(1).map_or(Need::Needed, need_of))
        .await;
    let start = samples.remove(0).ok_or(Reason::FailedStart)?;
    let numbers = start.outputs.len() * start.x.len();
    if numbers > MAX_JACOBIAN {
        return Err(Reason::TooLarge { numbers, limit: MAX_JACOBIAN });
    }
    samples.extend(oracle.samples_eagerly(later, |k| need_of(now.len() + k)).await);
    Ok((start, samples))
}

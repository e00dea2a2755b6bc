//! Saves a point from the failure of one case. Among many cases few points would survive even rare crashes, and a
//! case with variables of its own can be tried a little way off while all the others keep their outputs.

use std::collections::HashMap;

use super::{Oracle, RETRIES, RETRY_SHARE, Sample};
use crate::{Need, Vector};

/// Where more than this share of the cases fail, the shared variables are to blame.
const MOST_FAILED: f64 = 0.25;

impl Oracle {
    /// Replaces each of the `samples` that a case has made fail. That case's own variables move from its entry of
    /// `places` towards another point, so the outcome does not depend on which case was the first to fail.
    pub(super) async fn mend(
        &mut self,
        places: &[Vector],
        samples: &mut [Option<Sample>],
        need_of: impl Fn(usize) -> Need,
    ) {
        let best = self.lowest().map(|best| best.x);
        let most = RETRIES + (MOST_FAILED * self.own_variables.len() as f64) as usize;
        // A start that fails is for the user to mend.
        let start = self.space.start();
        let lost = (0..places.len()).filter(|&k| samples[k].is_none() && places[k] != start);
        let mut open = Vec::from_iter(lost.map(|k| (k, places[k].clone())));
        let mut tries: HashMap<(usize, usize), usize> = HashMap::new();
        for _ in 0..most {
            if open.is_empty() {
                break;
            }
            let culprits = self.mailbox.lock().culprits.clone();
            open.retain_mut(|(k, x)| {
                let Some(&case) = culprits.get(&self.space.point(x).key()) else { return false };
                let (own, count) =
                    (&self.own_variables[case], tries.entry((*k, case)).or_default());
                let differs = |other: &&Vector| own.iter().any(|&i| other[i] != places[*k][i]);
                let Some(other) = places.iter().chain(&best).find(differs) else { return false };
                for &i in own {
                    x[i] = self.space.settle_one(i, other[i] + RETRY_SHARE * (x[i] - other[i]));
                }
                *count += 1;
                *count <= RETRIES
            });
            let (owners, moved): (Vec<usize>, Vec<Vector>) = open.iter().cloned().unzip();
            let found = self.samples_as_they_are(&moved, |k| need_of(owners[k])).await;
            owners.into_iter().zip(found).for_each(|(k, sample)| samples[k] = sample);
            open.retain(|(k, _)| samples[*k].is_none());
        }
    }
}

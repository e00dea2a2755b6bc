//! Names the limits that could not be met together.

use crate::{
    Reason,
    problem::Program,
    search::{Oracle, Sample},
};

/// The reason to end without a feasible point, where the limits on these `outputs` conflict. If none
/// are named, those that the best point breaks are.
pub fn infeasible(oracle: &Oracle, mut outputs: Vec<usize>) -> Reason {
    let Some(best) = oracle.best() else { return Reason::FailedStart };
    if outputs.is_empty() {
        outputs = conflict_among(oracle, std::slice::from_ref(&best));
    }
    outputs.sort_unstable();
    outputs.dedup();
    let conflict =
        outputs.into_iter().filter_map(|output| oracle.goal.identify(&best.outputs, output));
    Reason::Infeasible {
        conflict: conflict.collect(),
        violation: oracle.goal.worst_in(&best.outputs).0,
    }
}

/// The outputs whose limits the best point breaks, and further ones until none of the `samples` meets them all.
pub fn conflict_among(oracle: &Oracle, samples: &[Sample]) -> Vec<usize> {
    let Some(best) = oracle.best() else { return Vec::new() };
    let program = Program::new(&oracle.goal, &best.outputs);
    let broken = |sample: &Sample| -> Vec<usize> {
        let outputs = sample.vector();
        program
            .limits()
            .filter(|(_, row)| row.violation(&outputs) > 0.0)
            .map(|(_, row)| row.output)
            .collect()
    };
    let mut conflict = broken(&best);
    for broken in samples.iter().map(broken) {
        if !broken.iter().any(|output| conflict.binary_search(output).is_ok()) {
            conflict.extend(broken.first());
            conflict.sort_unstable();
        }
    }
    conflict
}

//! The restoration phase: where the limits come no nearer, minimise the worst violation alone.

use super::{
    check::{SqpFinding, sqp_check},
    descent::{Ending, descend},
    opening::survey,
    state::State,
    study::Study,
};
use crate::{Reason, Vector, problem::program::Row, search::sampler::Sample, tuning};

/// The outputs whose limits could not be met together.
pub struct Conflict(Vec<usize>);

/// A point that meets the limits, or nearly. It sets out from `from`, and then from other places.
pub async fn restore(study: &mut Study<'_>, from: Sample) -> Result<Sample, Conflict> {
    let conflict = match least_violation(study, from, true).await {
        Ok(sample) => return Ok(sample),
        Err(conflict) => conflict,
    };
    let start = study.space().start();
    let offset = study
        .sampler
        .oracle
        .random_vector(start.len())
        .map(|draw| draw + draw.signum())
        .component_mul(&study.sizes(&start));
    for times in tuning::DESIGN_RESTORATIONS {
        if study.has_feasible_point() {
            return Ok(study.best.clone());
        }
        let place = &start + &offset * times;
        if let Some(sample) = study.at(&[place]).await.remove(0)
            && let Ok(sample) = least_violation(study, sample, true).await
        {
            return Ok(sample);
        }
    }
    // The result is ranked by its violation in the outputs' own units.
    match least_violation(study, study.best.clone(), false).await {
        Err(_) if study.has_feasible_point() => Ok(study.best.clone()),
        found => found.map_err(|_| conflict),
    }
}

/// Minimises the worst violation: as a distance if `is_scaled`, and else in the outputs' units.
async fn least_violation(
    study: &mut Study<'_>,
    mut from: Sample,
    is_scaled: bool,
) -> Result<Sample, Conflict> {
    let mut state = State::new(study, study.program.clone(), from.clone(), 1.0);
    survey(study, &mut state).await;
    let (spans, outputs) = (state.model.spans(&state.sizes), from.vector());
    let unit = |row: &Row| {
        Some(spans[row.output].max(0.01 * row.excess(&outputs)))
            .filter(|&unit| is_scaled && unit > 0.0)
    };
    let program = study.program.restoration(|row| unit(row).unwrap_or(1.0));
    state.pose(program.clone());
    let was_feasible = study.has_feasible_point();
    let is_done = |study: &Study, state: &State| {
        state.is_nearly_feasible(study) || !was_feasible && study.has_feasible_point()
    };
    for attempt in 0..tuning::DESIGN_STRIKES {
        if descend(study, &mut state, is_done).await == Ending::Halted {
            break;
        }
        from = match sqp_check(study, &mut state, attempt > 0).await {
            SqpFinding::Lower(sample) | SqpFinding::Escape { sample, .. } => sample,
            SqpFinding::OtherNoise | SqpFinding::Blurred => state.centre.clone(),
            SqpFinding::Minimum { .. } | SqpFinding::Doubt(_) => break,
        };
        state = State::new(study, program.clone(), from, tuning::DESIGN_RESTART_RADIUS);
        survey(study, &mut state).await;
    }
    match () {
        () if state.is_nearly_feasible(study) => Ok(state.centre),
        () if is_done(study, &state) => Ok(study.best.clone()),
        () => {
            let pulls = program.rows.iter().zip(&state.forces.multipliers);
            Err(Conflict(
                pulls.filter(|(_, pull)| **pull > 1e-6).map(|(row, _)| row.output).collect(),
            ))
        }
    }
}

impl Conflict {
    /// That of the limits which the best point breaks.
    pub fn at_best(study: &Study) -> Self {
        let outputs: Vector = study.best.vector();
        // A limit that holds by no more than another is broken is in that one's way.
        let worst = study.violation(&study.best);
        let is_in_the_way = |row: &Row| row.excess(&outputs).abs() == worst && !row.is_equality();
        let in_the_way = study.program.limits().filter(|(_, row)| is_in_the_way(row));
        let broken = study.broken(&study.best).map(|(output, _)| output);
        Self(broken.chain(in_the_way.map(|(_, row)| row.output)).collect())
    }

    /// The same, and further limits until none of the `samples` meets them all.
    pub fn among(study: &Study, samples: &[Sample]) -> Self {
        let mut conflict = Self::at_best(study).0;
        for sample in samples {
            let broken: Vec<usize> = study.broken(sample).map(|(output, _)| output).collect();
            if !broken.iter().any(|output| conflict.contains(output)) {
                conflict.extend(broken.first());
            }
        }
        Self(conflict)
    }

    pub fn reason(self, study: &Study) -> Reason {
        let mut outputs = if self.0.is_empty() { Self::at_best(study).0 } else { self.0 };
        outputs.sort_unstable();
        outputs.dedup();
        let conflict = outputs.into_iter().filter_map(|output| study.identify(output)).collect();
        Reason::Infeasible { conflict, violation: study.violation(&study.best) }
    }
}

//! A whole search over the continuous variables, with the discrete ones held.

use std::sync::Arc;

use crate::{
    Point, Query, Request, Search, Settings, Solution, Variable, Vector,
    descent::sqp::study::Study,
    search::sampler::{self, Sample},
};

/// From `x`, by the method that suits the goal, check included. It gives the solution and its sample.
pub async fn polish(
    study: &mut Study<'_>,
    variables: &[Variable],
    settings: &Settings,
    x: &Vector,
) -> Option<(Solution, Sample)> {
    let mut variables = variables.to_vec();
    for (variable, start) in variables.iter_mut().zip(study.space().point(x).to_vec()) {
        (variable.reference, variable.start) = (Some(variable.typical()), start);
        if variable.discrete.take().is_some() {
            (variable.lower, variable.upper, variable.rounding) = (start, start, None);
        }
    }
    let mut search = Search::for_goal(&variables, settings, study.goal).ok()?;
    let mut request = search.advance(&[]);
    loop {
        study.widen_tolerances(search.tolerances());
        let samples = match request {
            Request::Batch(batch) => {
                sample(study, batch.queries.into_iter().map(|query| query.point).collect()).await
            }
            Request::End(solution) => {
                let sample = sample(study, vec![solution.x.clone()]).await.remove(0)?;
                return Some((solution, sample));
            }
        };
        request = match search.needs_rows() {
            true => search.advance_rows(
                &samples.into_iter().map(|sample| Some(sample?.outputs)).collect::<Vec<_>>(),
            ),
            false => search.advance(
                &samples
                    .iter()
                    .map(|sample| sample.as_ref().map_or(f64::NAN, |sample| sample.f))
                    .collect::<Vec<_>>(),
            ),
        };
        study.sampler.oracle.step += search.iterations().len() as u64;
    }
}

/// The points go out as they are. A way through the search space would move them by round-off.
async fn sample(study: &mut Study<'_>, points: Vec<Point>) -> Vec<Option<Sample>> {
    let oracle = &mut *study.sampler.oracle;
    let values = oracle.ask(points.iter().cloned().map(Query::from).collect()).await;
    let rows = oracle.take_outputs().into_iter().chain(std::iter::repeat(None));
    let sample = |((point, f), row): ((&Point, f64), Option<Arc<[f64]>>)| {
        f.is_finite().then(|| Sample {
            x: oracle.space.locate(point),
            f,
            outputs: sampler::row(row, f),
        })
    };
    let samples: Vec<Option<Sample>> = points.iter().zip(values).zip(rows).map(sample).collect();
    samples.iter().flatten().for_each(|sample| study.offer(sample));
    samples
}

//! Measures the noise level: from replicates, or from a difference table along a short line.

use super::outlier::{is_confirmed, stands_out};
use crate::{
    Query, Vector, model::quadratic::Model, noise::table, search::oracle::Oracle,
    space::iterate::Iterate, tuning,
};

/// Points so close to `x` that only noise can make their values differ from its value.
pub fn replicates(oracle: &mut Oracle, x: &Vector, count: usize) -> Vec<Query> {
    // The last bits of zero would change nothing.
    let is_origin = x.iter().all(|&x| x == 0.0);
    let nudges = oracle.space.float_grain(if is_origin { &oracle.space.scale } else { x });
    let replicate = |_| {
        let nudge = oracle.random_vector(x.len()).component_mul(&nudges);
        oracle.space.point(&(x + nudge)).into()
    };
    (0..count).map(replicate).collect()
}

/// The value at `x`, with one replicate to see whether there is noise, and a few more if there is.
pub async fn first_look(oracle: &mut Oracle, x: &Vector) -> Option<f64> {
    let mut queries = vec![oracle.space.point(x).into()];
    queries.extend(replicates(oracle, x, 1));
    let mut values = oracle.evaluate(queries).await;
    let f = Some(values.remove(0)).filter(|f| f.is_finite())?;
    if (values[0] - f).abs() > tuning::LEAST_REPLICATE_NOISE * f.abs() {
        let more = replicates(oracle, x, tuning::REPLICATES - 1);
        values.extend(oracle.evaluate(more).await);
    }
    oracle.noise.record_replicates(f, &values);
    Some(f)
}

/// A random stride for a difference table, well within `model`'s probes.
pub fn table_stride(oracle: &mut Oracle, model: &Model) -> Vector {
    let x = &model.iterate.x;
    let weights = oracle.random_vector(x.len()).normalize();
    let stride = model.hessian.combine(&weights) * (tuning::TABLE_STRIDE * model.spacing);
    let share = oracle.space.share(x, &stride);
    stride * (tuning::MAX_TABLE_STRIDE / share).min(1.0)
}

/// Measures σ again. Where the noise is heavy, a mean also replaces the value, which won by luck.
pub async fn measure_noise(oracle: &mut Oracle, iterate: &mut Iterate, stride: &Vector) {
    if oracle.thresholds().is_coarse(iterate.f)
        && oracle.space.share(&iterate.x, stride) > tuning::FIRST_CHECK_SHARE
    {
        let count =
            tuning::REPLICATES.next_multiple_of(oracle.width.0).min(tuning::MOST_REPLICATES);
        let queries = replicates(oracle, &iterate.x, count);
        let mut values = oracle.evaluate(queries).await;
        values.retain(|value| value.is_finite());
        let least = 0.1 * oracle.noise.level(iterate.f);
        if let Some(sigma) = table::sigma_of_replicates(&values).filter(|&sigma| sigma > least) {
            oracle.noise.is_random = true;
            iterate.f = values.iter().sum::<f64>() / values.len() as f64;
            return oracle.noise.record(sigma, iterate.f);
        }
    }
    measure_along(oracle, iterate, stride).await;
}

/// Measures σ along a line, at `stride` or wider if the values do not move.
async fn measure_along(oracle: &mut Oracle, iterate: &mut Iterate, stride: &Vector) {
    let Iterate { x, f } = &iterate.clone();
    let (points, widening) = (tuning::TABLE_POINTS, tuning::TABLE_WIDENING);
    let reach = points as f64;
    let mut stride = stride.clone();
    if (0..x.len()).all(|i| oracle.space.margin(i, x[i]) == 0.0) {
        return;
    }
    for _ in 0..tuning::TABLE_TRIES {
        let space = &oracle.space;
        stride = space.map(|i| {
            let fits = space.room(i, x[i], stride[i]) >= reach * stride[i].abs();
            // Right beside a bound, f may be steep on a scale of its own.
            if fits && space.margin(i, x[i]) > 0.0 { stride[i] } else { 0.0 }
        });
        let line: Vec<Vector> = (1..=points).map(|k| x + k as f64 * &stride).collect();
        let values = oracle.values_at(&line).await;
        let ties =
            values.windows(2).filter(|pair| pair[0] == pair[1] && pair[0].is_finite()).count();
        if 2 * ties < points - 1 || oracle.space.share(x, &stride) * widening * reach > 0.1 {
            if stands_out(*f, &values, oracle.noise.level(*f))
                && !is_confirmed(oracle, iterate).await
            {
                let beside =
                    line.into_iter().zip(values.iter().copied()).find(|(_, f)| f.is_finite());
                *iterate = beside.map_or_else(|| iterate.clone(), |(x, f)| Iterate { x, f });
            }
            if let Some(sigma) = table::sigma_along_line(&values) {
                let size = values
                    .iter()
                    .filter(|f| f.is_finite())
                    .fold(0.0, |size: f64, f| size.max(f.abs()));
                let is_rounding = sigma <= 2.0 * oracle.noise.rounding(size);
                oracle
                    .noise
                    .record_table(if is_rounding { 0.0 } else { sigma }, size.max(iterate.f.abs()));
            }
            return;
        }
        stride *= widening;
    }
}

/// Measures the noise at `model`'s iterate, at a stride that suits the model.
pub async fn remeasure_noise(oracle: &mut Oracle, model: &mut Model) {
    let stride = table_stride(oracle, model);
    measure_noise(oracle, &mut model.iterate, &stride).await;
}

//! The first Jacobian, from a probe along each axis.

use super::probes::stencil;
use crate::{
    Matrix, Reason, Vector,
    differences::{MAX_PROBE, first_samples},
    linalg::dense,
    model::MODEL_POINTS,
    search::{Oracle, RETRIES, RETRY_SHARE, Sample},
    space::{FIRST_STRIDE, Space},
};

/// The start, and a rough Jacobian there. The oracle remembers the probes.
pub async fn first_jacobian(oracle: &mut Oracle) -> Result<(Sample, Matrix), Reason> {
    let start = oracle.space.start();
    let (n, width) = (start.len(), oracle.width);
    let slots = n + width.spare_slots(n + 1);
    let mut offsets = stencil(&first_axes(&oracle.space), slots, &mut oracle.rng);
    // Slots that are still free look further out, where the terms beyond the second order show.
    let reach = oracle.space.reaches(&start) * MAX_PROBE;
    let count = slots.min(MODEL_POINTS).max(offsets.len());
    offsets.resize_with(count, || oracle.random_vector(n).component_mul(&reach));
    let places: Vec<Vector> =
        offsets.iter().map(|offset| oracle.space.beside(&start, offset)).collect();
    oracle.memory = 2 * places.len() + 1;
    let (centre, mut samples) = first_samples(oracle, &places, n).await?;
    // With enough other points, the next round's probes fill a gap at no cost.
    let is_spanned = width.0 > 1 && samples.iter().flatten().count() + 1 >= n.max(2);
    let (mut jacobian, mut due) = (Matrix::zeros(centre.outputs.len(), n), Vec::from_iter(0..n));
    for pass in 1..=RETRIES + 1 {
        let mut lost = Vec::new();
        for (k, &i) in due.iter().enumerate() {
            let opposite = samples.get(n + k).filter(|_| pass == 1).and_then(Option::as_ref);
            match samples[k].as_ref().or(opposite) {
                Some(sample) if sample.x[i] == start[i] => {}
                Some(sample) => jacobian
                    .set_column(i, &(sample.change_from(&centre) / (sample.x[i] - start[i]))),
                None => lost.extend((!is_spanned).then_some(i)),
            }
        }
        let before = oracle.space.scale.clone();
        oracle.space.raise_idle_scales(&dense::column_norms(&jacobian), centre.vector().norm());
        due = (0..n).filter(|&i| lost.contains(&i) || oracle.space.scale[i] != before[i]).collect();
        if due.is_empty() || pass > RETRIES {
            break;
        }
        let axes = first_axes(&oracle.space) * (-RETRY_SHARE).powi(pass as i32);
        let places: Vec<_> =
            due.iter().map(|&i| oracle.space.beside(&start, &axes.column(i).into())).collect();
        samples = oracle.samples(&places).await;
    }
    Ok((centre, jacobian))
}

fn first_axes(space: &Space) -> Matrix {
    let start = space.start();
    Matrix::from_diagonal(&(space.reaches(&start) * FIRST_STRIDE).sup(&space.grain(&start)))
}

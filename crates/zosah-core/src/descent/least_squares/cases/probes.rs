//! The first probes, which must have values.

use super::structure::Structure;
use crate::{
    Matrix,
    descent::least_squares::probes::stencil,
    differences::samples_around,
    search::{Oracle, RETRIES, Sample},
    space::FIRST_STRIDE,
};

/// Evaluates the start and a probe of each colour, and gives those that have a value, the start first.
/// The `structure` learns its terms, and the space mends scales that prove far too small.
pub async fn first_points(oracle: &mut Oracle, structure: &mut Structure) -> Option<Vec<Sample>> {
    let (start, colours) = (oracle.space.start(), structure.partition.colours());
    let mut found = Vec::new();
    for _ in 0..RETRIES {
        let strides =
            (oracle.space.reaches(&start) * FIRST_STRIDE).sup(&oracle.space.grain(&start));
        let count = structure.filled(oracle, colours + 1) - 1;
        let ways = stencil(&Matrix::identity(colours, colours), count, &mut oracle.rng);
        let offsets =
            ways.iter().map(|way| structure.partition.spread(way).component_mul(&strides));
        let samples = samples_around(oracle, &start, &Vec::from_iter(offsets), colours).await?;
        structure.count_terms(oracle);
        let (centre, mut slopes) = (samples[0].as_ref()?, &start * 0.0);
        let priors =
            structure.priors.iter().map(|(term, i)| (std::slice::from_ref(i), *term..term + 1));
        for (seen, terms) in
            structure.seen.iter().map(Vec::as_slice).zip(structure.terms.clone()).chain(priors)
        {
            for &i in seen {
                let change = |probe: &Sample| {
                    terms
                        .clone()
                        .map(|k| probe.outputs[k] - centre.outputs[k])
                        .fold(0.0, f64::hypot)
                };
                slopes[i] +=
                    samples[1 + structure.partition.colour(i)].as_ref().map_or(f64::NAN, change)
                        / strides[i];
            }
        }
        let typical = centre.vector().norm() / (structure.seen.len() as f64).sqrt();
        found.extend(samples.into_iter().flatten());
        if !oracle.space.raise_idle_scales(&slopes, typical) {
            break;
        }
    }
    Some(found)
}

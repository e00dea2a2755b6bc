//! The first Jacobian, from a probe along each axis.

use super::{
    fit::{Fit, Plan},
    probes::{beside, stencil},
};
use crate::{
    Fitting, MAX_JACOBIAN, Matrix, Need, Vector,
    search::{oracle::Oracle, sampler::Sampler},
    space::{domain::Space, sizes::Sizes},
    tuning,
};

pub enum Opening<'a> {
    /// The fit, and a rough Jacobian at its start.
    Ready(Box<Fit<'a>>, Matrix),
    FailedStart,
    /// There are too many residuals for a dense Jacobian.
    TooLarge,
}

pub async fn open<'a>(oracle: &'a mut Oracle, fitting: &'a Fitting) -> Opening<'a> {
    let (start, sizes) = (oracle.space.start(), Sizes::new(&oracle.space));
    let (n, width) = (start.len(), oracle.width);
    let axes = Matrix::from_diagonal(&first_spacings(&oracle.space, &sizes));
    let slots = n + width.spare_slots(n + 1);
    let mut offsets = stencil(&axes, slots, &mut oracle.rng);
    // Slots that are still free look further out, where the terms beyond the second order show.
    let reach = sizes.at(&oracle.space, &start) * tuning::FIT_SCOUTS;
    let count = slots.min(tuning::FIT_POINTS).max(offsets.len());
    offsets.resize_with(count, || oracle.random_vector(n).component_mul(&reach));
    let places: Vec<Vector> =
        offsets.iter().map(|offset| beside(&oracle.space, &start, offset)).collect();

    // One round tells how many residuals there are, before more of them are asked for.
    let first_round = &places[..places.len().min(width.0 - 1)];
    let need_of = |k| if k < n { Need::Wanted } else { Need::Spare };
    let Some(mut sampler) = Sampler::open_eagerly(oracle, first_round, need_of).await else {
        return Opening::FailedStart;
    };
    let Some(centre) = sampler.at(std::slice::from_ref(&start)).await.remove(0) else {
        return Opening::FailedStart;
    };
    let m = centre.outputs.len();
    if m * start.len() > MAX_JACOBIAN {
        return Opening::TooLarge;
    }
    let plan = Plan::new(n, m, width.0, fitting);
    sampler.memory = plan.capacity.max(places.len() + 1);
    let mut fit = Fit { sampler, fitting, sizes, plan, had_effect: Vec::new(), is_cautious: false };

    let mut samples = fit.sampler.at_eagerly(&places, need_of).await.samples;
    // With enough other points, the next round's probes fill a gap at no cost.
    let is_spanned = width.0 > 1 && samples.iter().flatten().count() + 1 >= n.max(2);
    let mut jacobian = Matrix::zeros(m, n);
    let mut due: Vec<usize> = (0..n).collect();
    for pass in 1..=tuning::FIT_OPENING_PASSES {
        let mut again = Vec::new();
        for (k, &i) in due.iter().enumerate() {
            let opposite = samples.get(n + k).filter(|_| pass == 1).and_then(Option::as_ref);
            let Some(sample) = samples[k].as_ref().or(opposite) else {
                again.extend((!is_spanned).then_some(i));
                continue;
            };
            let (change, spacing) = (sample.change_from(&centre), sample.x[i] - start[i]);
            if spacing != 0.0 {
                jacobian.set_column(i, &(&change / spacing));
            }
            let faint = tuning::FIT_FAINT * Vector::from_column_slice(&centre.outputs).norm();
            if change.norm() <= faint && raise_tiny(&mut fit, i) {
                again.push(i);
            }
        }
        if again.is_empty() || pass == tuning::FIT_OPENING_PASSES {
            break;
        }
        let space = fit.sampler.space();
        let axes =
            Matrix::from_diagonal(&first_spacings(space, &fit.sizes)) * (-0.9f64).powi(pass as i32);
        let places: Vec<_> =
            again.iter().map(|&i| beside(space, &start, &axes.column(i).into())).collect();
        (samples, due) = (fit.sampler.at(&places).await, again);
    }
    fit.had_effect = jacobian.column_iter().map(|column| column.amax() > 0.0).collect();
    Opening::Ready(Box::new(fit), jacobian)
}

fn first_spacings(space: &Space, sizes: &Sizes) -> Vector {
    let start = space.start();
    (sizes.at(space, &start) * tuning::FIT_FIRST_SPACING).sup(&space.grain(&start))
}

/// A tiny start to which the residuals hardly respond is a zero in disguise. Tells whether the
/// variable's size was raised for that.
fn raise_tiny(fit: &mut Fit, i: usize) -> bool {
    let (space, typical) = (fit.sampler.space(), &mut fit.sizes.typical[i]);
    let ceiling = (space.upper[i] - space.lower[i]).min(1.0);
    let is_guess = space.axis(i).variable.scale.is_none();
    let is_tiny = is_guess && *typical < 0.01 * ceiling;
    if is_tiny {
        *typical = (*typical / tuning::FIT_FAINT.sqrt()).min(ceiling);
    }
    is_tiny
}

//! The part of f's Hessian that Gauss-Newton leaves out, S = Σψᵢ∇²rᵢ, measured where it may matter:
//! along the directions that the data fix poorly, and along all if one test shows it to be large.

use rand::RngExt;

use super::{fit::Fit, thresholds::Stakes};
use crate::{
    Matrix, Vector,
    differences::{
        jacobian::{Jacobian, Parabolas, duals},
        rays::{feasible, measure_rays},
    },
    linalg::dense,
    search::sampler::Sample,
    tuning,
};

pub struct Curvature {
    /// Rows B such that ‖Bs‖² is what the step s costs beyond the Gauss-Newton model. They also
    /// forbid steps in which the Jacobian is lost in its noise.
    pub rows: Matrix,
    /// Offsets along which f is not shown to rise as the Jacobian says.
    pub doubtful: Vec<Vector>,
}

pub async fn measure_curvature(
    fit: &mut Fit<'_>,
    centre: &Sample,
    jacobian: &Jacobian,
    slopes: &Vector,
    stakes: Stakes,
) -> Option<Curvature> {
    let (x, nullity) = (&centre.x, jacobian.nullity());
    let sizes = fit.sizes.at(fit.sampler.space(), x);
    let share = |offset: &Vector| offset.component_div(&sizes).amax();
    let rise = (tuning::FIT_CLEAR * stakes.noise).max(0.01 * stakes.unit).sqrt();
    let capped =
        |offset: Vector| &offset * rise.min(tuning::FIT_CURVATURE_SPACING / share(&offset));

    // The null directions, and then the others from the longest axis of the error ellipsoid.
    let whitened = jacobian.whitened();
    let relative = Matrix::from_diagonal(&sizes.map(f64::recip)) * &whitened;
    let axes = whitened * dense::singular(&relative)?.1;
    let axes: Vec<Vector> = axes.column_iter().rev().map(Vector::from).collect();
    let is_weak = |axis: &&Vector| stakes.unit.sqrt() * share(axis) > tuning::FIT_WEAK;
    let weak = nullity + axes.iter().take_while(is_weak).count();
    let null = jacobian.frame.column_iter().take(nullity).map(Vector::from);
    let null = null.map(|offset| &offset * (tuning::FIT_CURVATURE_SPACING / share(&offset)));
    let mut probes: Vec<Vector> = null.chain(axes.into_iter().map(capped)).collect();

    let mut count = weak;
    if weak < probes.len() {
        let mut test = Vector::zeros(x.len());
        for probe in &probes[weak..] {
            test += probe
                * fit.sampler.oracle.rng.random_range(0.7..1.3)
                * if fit.sampler.oracle.rng.random() { 1.0 } else { -1.0 };
        }
        let test = feasible(&fit.sampler, x, &test);
        let ray =
            measure_rays(&mut fit.sampler, centre, &[test], Some(&jacobian.matrix)).await.remove(0);
        let is_slight = |ray: Parabolas| {
            let each = ray.first.component_mul(&jacobian.importance).norm_squared()
                / (probes.len() - weak) as f64;
            slopes.dot(&ray.second).abs()
                <= tuning::FIT_SLIGHT_CURVATURE * each + stakes.significant()
        };
        if !ray.is_some_and(is_slight) {
            count = probes.len();
        }
    }

    let whole = count.min(tuning::FIT_WHOLE_CURVATURE);
    let offsets: Vec<Vector> =
        probes[..count].iter().map(|probe| feasible(&fit.sampler, x, probe)).collect();
    let pairs: Vec<(usize, usize)> = (0..whole).flat_map(|i| (0..i).map(move |j| (i, j))).collect();
    let corners: Vec<Vector> = pairs.iter().map(|&(i, j)| x + &offsets[i] + &offsets[j]).collect();
    fit.sampler.send_ahead(&corners);
    let rays = measure_rays(&mut fit.sampler, centre, &offsets, Some(&jacobian.matrix)).await;
    let mut extra = Matrix::zeros(count, count);
    for (k, ray) in rays.iter().enumerate() {
        extra[(k, k)] = ray.as_ref().map_or(0.0, |ray| slopes.dot(&ray.second));
    }
    for ((i, j), corner) in pairs.into_iter().zip(fit.sampler.at(&corners).await) {
        if let (Some(corner), Some(a), Some(b)) = (corner, &rays[i], &rays[j]) {
            let astray = &jacobian.matrix * (&corner.x - x - &a.offset - &b.offset);
            let twist = corner.change_from(centre)
                - astray
                - &a.first
                - &b.first
                - (&a.second + &b.second) / 2.0;
            (extra[(i, j)], extra[(j, i)]) = (slopes.dot(&twist), slopes.dot(&twist));
        }
    }
    probes[..count].clone_from_slice(&offsets);
    interpret(jacobian, &probes, extra, stakes)
}

/// `probes` span the free variables, and `extra` is S among the first of them.
fn interpret(
    jacobian: &Jacobian,
    probes: &[Vector],
    extra: Matrix,
    stakes: Stakes,
) -> Option<Curvature> {
    let (n, count) = (jacobian.frame.nrows(), extra.nrows());
    let frame = Matrix::from_fn(n, probes.len(), |i, k| probes[k][i]);
    let (duals, measured) = (duals(&frame, &jacobian.free)?, frame.columns(0, count).into_owned());
    let changes = jacobian.changes(&measured);
    let gauss_newton = dense::inner(&changes, &changes);

    let (rises, directions) = dense::eigen(&gauss_newton + &extra)?;
    let is_doubtful = |&k: &usize| {
        let expected = directions.column(k).dot(&(&gauss_newton * directions.column(k)));
        rises[k] <= (0.25 * expected).max(3.0 * stakes.significant())
    };
    let doubtful =
        (0..count).filter(is_doubtful).map(|k| &measured * directions.column(k)).collect();

    let (costs, directions) = dense::eigen(extra)?;
    let roots = costs.map(|cost| if cost > stakes.significant() { cost.sqrt() } else { 0.0 });
    let nullity = jacobian.nullity();
    let mut rows = (Matrix::from_diagonal(&roots) * directions.transpose() * duals.rows(0, count))
        .resize_vertically(count + nullity, 0.0);
    let stiffness = 1e3 * stakes.unit.max(stakes.noise).sqrt();
    rows.rows_mut(count, nullity).copy_from(&(duals.rows(0, nullity) * stiffness));
    Some(Curvature { rows, doubtful })
}

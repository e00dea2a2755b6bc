//! The least curvature among many variables, from a few Hessian-vector products of n probes each.
//!
//! It solves Av = b for a random b by minimal residuals. The residual is p(A)b with p(0) = 1 and
//! |p| ≥ 1 below 0, so it cannot fall under b's part along a flat or downward direction: about 1/√n.

use super::{inspection::Inspection, passes::FEW_VARIABLES};
use crate::{Matrix, Vector, differences::Ray, linalg::Spectrum, search::Oracle, space::Centre};

/// The share of a typical component that the residual must fall to. It is about the chance of
/// missing a flat direction.
const UNSEEN: f64 = 0.005;

/// The least eigenvalue of the Hessian among the rays that have an effect, scaled to a unit diagonal.
/// `None` if the products do not show it to be positive.
pub async fn least_curvature(oracle: &mut Oracle, inspection: &Inspection) -> Option<f64> {
    let rays: Vec<(&Ray, f64)> =
        inspection.measured().filter(|&(ray, second)| ray.is_shared() && second != 0.0).collect();
    let Some(weakest) = rays.iter().map(|&(_, second)| second).reduce(f64::min) else {
        return Some(1.0);
    };
    let floor = inspection.resolution(&oracle.noise) / weakest;
    let n = rays.len();
    // Where a descent has ended, what is left of the gradient lies along the flattest directions.
    let slope = |(ray, second): &(&Ray, f64)| {
        ray.h * ray.direction.unit.dot(&inspection.model.gradient) / second.sqrt()
    };
    let slopes = Vector::from_iterator(n, rays.iter().map(slope));
    let slopes = slopes.try_normalize(0.0).unwrap_or(slopes);
    let start = (oracle.random_vector(n).normalize() + 0.7 * slopes).normalize();
    let (mut basis, mut products) = (vec![start.clone()], Vec::new());
    while products.len() < FEW_VARIABLES / 2 {
        let mut next = product(oracle, inspection, &rays, &basis[products.len()]).await?;
        products.push(next.clone());
        let (v, av) = (Matrix::from_columns(&basis), Matrix::from_columns(&products));
        let projected = v.tr_mul(&av);
        let least = Spectrum::of((&projected + projected.transpose()) / 2.0)?.curvatures.min();
        if least < floor {
            return None;
        }
        let q = av.qr().q();
        if (&start - &q * q.tr_mul(&start)).norm() < UNSEEN / (n as f64).sqrt() {
            return Some(least);
        }
        next -= &v * v.tr_mul(&next);
        basis.push(next.normalize());
    }
    None
}

/// A·v, from the change of each ray's forward difference. `None` if the probes would leave the box.
async fn product(
    oracle: &mut Oracle,
    inspection: &Inspection,
    rays: &[(&Ray, f64)],
    v: &Vector,
) -> Option<Vector> {
    let model = &inspection.model;
    let length = rays.iter().map(|&(_, second)| second).fold(f64::INFINITY, f64::min).sqrt();
    let mut x = model.iterate.x.clone();
    for ((ray, second), weight) in rays.iter().zip(v) {
        ray.direction.unit.add_to(&mut x, weight * ray.h * length / second.sqrt());
    }
    if !rays.iter().all(|(ray, _)| ray.direction.unit.room(&oracle.space, &x, ray.h) >= ray.h.abs())
    {
        return None;
    }
    let centre = Centre::new(&oracle.space, x);
    let probe =
        |(ray, _): &(&Ray, f64)| centre.probe(&oracle.space, &[(&ray.direction.unit, ray.h)]);
    let queries = rays.iter().map(probe).chain([centre.point.clone()]).map(Into::into).collect();
    let values = oracle.evaluate(queries).await;
    let f = Some(values[rays.len()]).filter(|f| f.is_finite())?;
    Some(Vector::from_fn(rays.len(), |c, _| {
        let (ray, second) = rays[c];
        let before = ray.h * ray.direction.unit.dot(&model.gradient) + second / 2.0;
        let change = (values[c] - f - before) / (length * second.sqrt());
        // A failed probe is taken to agree with the diagonal.
        if change.is_finite() { change } else { v[c] }
    }))
}

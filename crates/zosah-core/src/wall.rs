//! The edge of a region in which the objective fails, found by bisection so that steps can slide along it.

use crate::{
    Vector,
    run::Run,
    shift::{Centre, Shift},
};

/// The wall is sought between these shares of each variable's size.
const NEAREST: f64 = 1e-14;
const FARTHEST: f64 = 0.5;
/// Enough to place each crossing within 0.1%.
const BISECTIONS: usize = 15;

/// The objective is expected to fail where normal·x > offset.
pub struct Wall {
    pub normal: Vector,
    offset: f64,
}

impl Wall {
    /// How far normal·x may still grow from `x`.
    pub fn distance(&self, x: &Vector) -> f64 {
        (self.offset - self.normal.dot(x)).max(0.0)
    }

    /// The plane through the nearest failure along each axis from `x`, if any axis has one.
    pub async fn find(run: &mut Run, x: &Vector) -> Option<Self> {
        let centre = Centre::new(&run.space, x.clone());
        let sizes = run.space.sizes(x);
        let both_ways = (0..x.len()).flat_map(|i| [(i, 1.0), (i, -1.0)]);
        let rays = both_ways.map(|(i, sign)| Ray {
            variable: i,
            good: sign * NEAREST * sizes[i],
            failed: sign * (FARTHEST * sizes[i]).min(run.space.room(i, x[i], sign)),
        });
        let mut rays: Vec<Ray> = rays.filter(|ray| ray.failed.abs() > ray.good.abs()).collect();
        let mut fails = fail_at(run, &centre, &rays, |ray| ray.failed).await.into_iter();
        rays.retain(|_| fails.next() == Some(true));
        for _ in 0..BISECTIONS {
            let fails = fail_at(run, &centre, &rays, Ray::middle).await;
            for (ray, fails) in rays.iter_mut().zip(fails) {
                *if fails { &mut ray.failed } else { &mut ray.good } = ray.middle();
            }
        }
        let mut normal = Vector::zeros(x.len());
        for ray in &rays {
            normal[ray.variable] += ray.good.recip();
        }
        let length = normal.component_mul(&sizes).norm();
        (length > 0.0)
            .then(|| Self { offset: (normal.dot(x) + 1.0) / length, normal: normal / length })
    }
}

/// Offsets along one variable, with the wall between them.
struct Ray {
    variable: usize,
    good: f64,
    failed: f64,
}

impl Ray {
    fn middle(&self) -> f64 {
        self.good * (self.failed / self.good).sqrt()
    }
}

async fn fail_at(
    run: &mut Run,
    centre: &Centre,
    rays: &[Ray],
    offset: impl Fn(&Ray) -> f64,
) -> Vec<bool> {
    let shifts: Vec<Shift> =
        rays.iter().map(|ray| Shift::Axis(ray.variable, offset(ray))).collect();
    let offsets: Vec<_> = shifts.iter().map(|shift| (shift, 1.0)).collect();
    let values = run.values_around(centre, &offsets).await;
    values.into_iter().map(f64::is_infinite).collect()
}

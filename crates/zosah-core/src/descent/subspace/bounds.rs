//! Keeps points inside the bounds, by cutting planes. Clipping a field would put kinks into it, which its prior forbids.

use crate::{
    Matrix, Vector,
    linalg::{Qp, Range, dense},
    space::Modes,
};

/// The passes, and the most planes that each adds for a point. What is still outside after them is clipped.
const PASSES: usize = 5;
const PLANES: usize = 64;
/// A field's cell aims so many sigmas inside its bound, so that its neighbours need no planes of their own.
const INSET: f64 = 0.002;

/// normal·z ≤ end.
#[derive(Clone)]
struct Plane {
    normal: Vector,
    end: f64,
}

/// Each column of `aims`, moved inside the bounds by the shortest way in its own metric H. `inverse`
/// takes its index and some columns, and gives H⁻¹ times those.
pub fn confine(modes: &Modes, aims: Matrix, inverse: impl Fn(usize, &Matrix) -> Matrix) -> Matrix {
    let (mut points, mut planes) = (aims.clone(), vec![Vec::new(); aims.ncols()]);
    let is_bounded = modes.bounds.iter().flatten().any(|end| end.is_finite());
    let mut open = Vec::from_iter((0..aims.ncols()).filter(|_| is_bounded));
    for _ in 0..PASSES {
        if open.is_empty() {
            break;
        }
        let u = modes.expand(&points.select_columns(&open));
        let mut rows = u.row_iter();
        open.retain(|&k| {
            let cuts = cuts(modes, &rows.next().expect("a row for each").transpose());
            let is_cut = !cuts.is_empty();
            planes[k].extend(cuts);
            let aim = aims.column(k).into();
            let moved =
                is_cut.then(|| project(&aim, &planes[k], |normals| inverse(k, normals))).flatten();
            moved.inspect(|moved| points.set_column(k, moved)).is_some()
        });
    }
    modes.clip(&mut points);
    points
}

/// Those of the variables that are furthest outside, and of others spread among the rest.
fn cuts(modes: &Modes, u: &Vector) -> Vec<Plane> {
    let excess = |i: usize| (modes.bounds[i][0] - u[i]).max(u[i] - modes.bounds[i][1]);
    let mut outside = Vec::from_iter((0..u.len()).filter(|&i| excess(i) > 1e-6));
    outside.sort_by(|&i, &j| excess(j).total_cmp(&excess(i)));
    let plane = |&i: &usize| {
        let ((normal, is_independent), [lower, upper]) = (modes.normal(i), modes.bounds[i]);
        let inset = if is_independent { 0.0 } else { INSET.min((upper - lower) / 4.0) };
        match u[i] > upper {
            true => Plane { normal, end: upper - inset },
            false => Plane { normal: -normal, end: -lower - inset },
        }
    };
    outside.iter().step_by(outside.len().div_ceil(PLANES).max(1)).map(plane).collect()
}

/// By the dual: with the normals N and G = NᵀH⁻¹N, the multipliers μ ≥ 0 minimise ½μᵀGμ − μ·excess.
fn project(aim: &Vector, planes: &[Plane], inverse: impl Fn(&Matrix) -> Matrix) -> Option<Vector> {
    let count = planes.len();
    let normals = Matrix::from_fn(aim.len(), count, |i, k| planes[k].normal[i]);
    let ways = inverse(&normals);
    let gram = dense::inner(&normals, &ways);
    // In units of each plane, and with a ridge, since those of neighbouring cells are nearly the same.
    let units = gram.diagonal().map(|own| own.max(1e-300).sqrt().recip());
    let factor = dense::cholesky_over(
        dense::scaled_twice(&gram, &units) + Matrix::identity(count, count) * 1e-9,
    )?;
    let slack =
        Vector::from_fn(count, |k, _| (planes[k].end - planes[k].normal.dot(aim)) * units[k]);
    let dual = Qp {
        inverse_root: &dense::divide_by_upper(Matrix::identity(count, count), &factor),
        gradient: &slack,
        normals: &Matrix::zeros(count, 0),
        ranges: &vec![Range::hard(0.0, f64::INFINITY); count],
    };
    Some(aim - ways * dual.solve()?.x.component_mul(&units))
}

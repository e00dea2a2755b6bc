//! The reduced Hessian: the Lagrangian's curvature along the directions that the active limits leave free.

use super::{
    secant::imposed,
    smoothness::outputs_along,
    state::State,
    study::Study,
    subproblem::{Multipliers, principal_directions},
};
use crate::{
    Matrix, Vector,
    linalg::dense::{self, scaled, scaled_twice},
    problem::program::Kind,
    tuning,
};

/// Offsets that span the free directions.
pub struct Frame {
    pub offsets: Matrix,
    /// The first so many have room on both sides. The others lead off a bound.
    two_sided: usize,
    /// The forces without those that are lost in the error of the slopes.
    pub firm: Multipliers,
}

/// What the probes along a frame showed, in multiples of its offsets.
pub struct Reduced {
    /// A column for each offset, with the slope of each output.
    pub slopes: Matrix,
    pub hessian: Matrix,
}

impl Frame {
    pub fn new(study: &Study, state: &State) -> Option<Self> {
        let (space, x, sizes, n) = (study.space(), &state.model.x, &state.sizes, state.sizes.len());
        let subproblem = state.subproblem();
        let linear = subproblem.at_centre(&state.forces);
        let (weights, sigma, force) = (state.weights(), state.sigma(), state.force());
        let faint = state.force_error().max(1e-7 * force).min(tuning::DESIGN_FIRM_FORCE * force);
        let gradient = linear.jacobian.tr_mul(&weights);

        let mut firm = state.forces.clone();
        firm.active.retain(|&k| {
            let row = &state.program.rows[k];
            row.is_equality()
                || row.kind == Kind::Absolute
                || state.forces.multipliers[k].abs() * linear.row_units[k] > faint
        });
        let near = 2.0 * (sigma / force).max(1e-8).sqrt().min(5e-3);
        let (held, loose): (Vec<usize>, Vec<usize>) = (0..n)
            .filter(|&j| {
                space.margin(j, x[j]) < near * sizes[j].min(space.upper[j] - space.lower[j])
            })
            .partition(|&j| gradient[j] * space.roomier_side(j, x[j]) > faint);
        firm.held = held;
        let free_of = |also_held: &[usize]| {
            subproblem.tangent_projector(
                &linear,
                &Multipliers { held: [&firm.held, also_held].concat(), ..firm.clone() },
            )
        };

        // Along the model's own principal directions, each can have the spacing that suits it.
        let hessian = subproblem.hessian(&linear, &state.forces);
        let principal = principal_directions(&hessian, free_of(&loose))?.1;
        let mut units: Vec<Vector> = principal.column_iter().map(Into::into).collect();
        let two_sided = units.len();
        for &j in &loose {
            let others: Vec<usize> = loose.iter().copied().filter(|&other| other != j).collect();
            units.extend(
                (free_of(&others).column(j) * space.roomier_side(j, x[j])).try_normalize(1e-3),
            );
        }
        let grain = space.grain(x).component_div(sizes);
        let mut offsets = Matrix::zeros(n, units.len());
        for (a, unit) in units.iter().enumerate() {
            let curvature = (&hessian * unit).dot(unit).abs() + 1e-7 * force;
            let balanced = tuning::DESIGN_SPACINGS[1].0 * (sigma / curvature).sqrt();
            let spacing = if balanced > 1e-4 { balanced.min(study.widest_spacing()) } else { 1e-4 }
                .max(10.0 * grain.dot(&unit.abs()));
            let mut offset =
                unit.map(|part| if part.abs() < 1e-9 { 0.0 } else { part }).component_mul(sizes)
                    * spacing;
            let behind = if a < two_sided { space.reach(x, &-&offset) } else { f64::INFINITY };
            offset *= (space.reach(x, &offset).min(behind) / 2.0).min(1.0);
            offsets.set_column(a, &offset);
        }
        Some(Self { offsets, two_sided, firm })
    }

    /// The probes of the first batch, as multiples of the offsets.
    fn first_probes(&self) -> Vec<Vector> {
        let k = self.offsets.ncols();
        let unit = |a: usize| dense::unit_vector(k, a);
        let mut probes: Vec<Vector> = (0..k).map(unit).collect();
        probes.extend((0..k).map(|a| unit(a) * if a < self.two_sided { -1.0 } else { 2.0 }));
        if k <= tuning::DESIGN_WHOLE_HESSIAN {
            probes.extend((0..k).flat_map(|a| (0..a).map(move |b| unit(a) + unit(b))));
        }
        probes
    }

    pub fn first_places(&self, state: &State) -> Vec<Vector> {
        self.first_probes().iter().map(|probe| &state.model.x + &self.offsets * probe).collect()
    }

    /// `None` if some direction has no values.
    pub async fn measure(&self, study: &mut Study<'_>, state: &State) -> Option<Reduced> {
        let (k, probes) = (self.offsets.ncols(), self.first_probes());
        let offsets: Vec<Vector> = probes.iter().map(|probe| &self.offsets * probe).collect();
        let found = outputs_along(study, state, &offsets).await?;
        let (mut slopes, mut gradient) = (Matrix::zeros(state.sigmas.len(), k), Vector::zeros(k));
        let mut hessian = Matrix::zeros(k, k);
        for a in 0..k {
            let ((s, ahead), (t, behind)) = (&found[a], &found[k + a]);
            let t = t * probes[k + a][a];
            let (rise_s, rise_t) = (state.rise(ahead) / s, state.rise(behind) / t);
            hessian[(a, a)] = 2.0 * (rise_t - rise_s) / (t - s);
            gradient[a] = rise_s - hessian[(a, a)] * s / 2.0;
            let (slope_s, slope_t) =
                ((ahead - &state.model.values) / *s, (behind - &state.model.values) / t);
            slopes.set_column(a, &((slope_s * t - slope_t * *s) / (t - s)));
        }
        // The curvature wᵀHw along a probe w, from the outputs at the multiple t of it.
        let curvature = |w: &Vector, (t, outputs): &(f64, Vector)| {
            2.0 * (state.rise(outputs) - t * gradient.dot(w)) / (t * t)
        };
        let planes = (0..k).flat_map(|a| (0..a).map(move |b| (a, b)));
        for ((a, b), (probe, found)) in planes.zip(probes.iter().zip(&found).skip(2 * k)) {
            let cross = (curvature(probe, found) - hessian[(a, a)] - hessian[(b, b)]) / 2.0;
            (hessian[(a, b)], hessian[(b, a)]) = (cross, cross);
        }

        // Among many directions, a Krylov space of Hessian-vector products finds the extreme curvatures.
        let (diagonal, mut krylov) = (hessian.diagonal(), dense::Span::default());
        let mut next = study.sampler.oracle.random_vector(k);
        for _ in 0..if k > tuning::DESIGN_WHOLE_HESSIAN { tuning::DESIGN_PRODUCTS } else { 0 } {
            next.rows_range_mut(self.two_sided..).fill(0.0);
            let Some(u) = krylov.extend(next.normalize(), 1e-6).cloned() else { break };
            let ws: Vec<Vector> =
                probes[..k].iter().map(|unit| unit + &u).chain([u.clone()]).collect();
            let offsets: Vec<Vector> = ws.iter().map(|w| &self.offsets * w).collect();
            let found = outputs_along(study, state, &offsets).await?;
            let own = curvature(&u, &found[k]);
            next =
                Vector::from_fn(k, |a, _| (curvature(&ws[a], &found[a]) - diagonal[a] - own) / 2.0);
            // Powell's symmetric Broyden update keeps the earlier products, since the u are orthogonal.
            let miss = &next - &hessian * &u;
            hessian +=
                &miss * u.transpose() + &u * miss.transpose() - &u * u.transpose() * miss.dot(&u);
        }
        dense::is_finite(&hessian).then_some(Reduced { slopes, hessian })
    }

    /// Makes the model agree with the measured `slopes`, and with a `hessian`, along the frame.
    /// Across it nothing was measured, so no curvature there may hold the step back.
    pub fn refine(&self, state: &mut State, slopes: &Matrix, hessian: &Matrix) -> Option<()> {
        let inverse_sizes = state.sizes.map(f64::recip);
        state.model.remainder = -state.model.hessian(&(&state.sizes * 0.0), &state.weights());
        if self.offsets.is_empty() {
            return Some(());
        }
        let subproblem = state.subproblem();
        let own = subproblem.gauss_newton(&subproblem.at_centre(&state.forces));
        let (change, duals) =
            imposed(&scaled(&self.offsets.transpose(), &inverse_sizes), &own, hessian)?;
        state.model.remainder += scaled_twice(&change, &inverse_sizes);
        let surprise = slopes - &state.model.jacobian * &self.offsets;
        state.model.jacobian += surprise * scaled(&duals, &inverse_sizes);
        Some(())
    }
}

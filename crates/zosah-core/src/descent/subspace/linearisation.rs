//! What the model of all runs says at its centre: the slopes, how well they are known, and what is left to gain.

use std::sync::Arc;

use super::{relevance::Groups, runs::Run};
use crate::{
    Matrix, Vector,
    linalg::dense,
    model::{Powers, Singular, SubspaceModel, Tangent, likelihood::mix},
    space::Modes,
};

pub struct Linearisation {
    pub model: SubspaceModel,
    pub tangent: Arc<Tangent>,
    /// For each coordinate, the share of its slope's variance that the runs have taken away.
    pub known: Vector,
    /// The variance that is left, times the posterior's own, summed over all modes.
    yielding: f64,
    /// The innovations of the latest runs, scaled so that their square is Ω.
    latest: Matrix,
}

impl Linearisation {
    /// At the `centre`, from the `others`. The `last` tangent tells which mixtures of residuals matter.
    pub fn new(
        (centre, others): (&Run, &[&Run]),
        (modes, groups): (&Modes, &Groups),
        units: Vector,
        (powers, last, noise): (&mut Powers, Option<&Singular>, Option<&Vector>),
        batch: usize,
    ) -> Option<Self> {
        let (z, residuals) = (centre.place(modes.dimension()), centre.roots.component_mul(&units));
        let slopes = centre.slopes.component_mul(&units);
        let offsets = Matrix::from_fn(z.len(), others.len(), |i, j| {
            others[j].z.get(i).unwrap_or(&0.0) - z[i]
        });
        let changes = Matrix::from_fn(units.len(), others.len(), |i, j| {
            slopes[i] * (others[j].residuals[i] - centre.residuals[i])
        });
        // (I + JJᵀ)^(−½) keeps the few steep combinations of residuals from deciding alone.
        let mixtures = last.map(|Singular { left, values, .. }| {
            let turned =
                dense::scaled(&mix(left), &values.map(|s| (1.0 + s * s).sqrt().recip() - 1.0));
            let mixed = |columns: &Matrix| mix(columns) + &turned * dense::inner(left, columns);
            let noise = noise
                .map(|noise| mixed(&Matrix::from_columns(&[noise.component_mul(&slopes)])).norm());
            (mixed(&changes), noise.unwrap_or(0.0))
        });
        let weights = groups.weights(modes);
        let beyond = [weights[0].beyond, weights[1].beyond];
        let relevance = Groups::relevance(weights);
        let model = SubspaceModel::fit(
            residuals.clone(),
            (offsets, &changes),
            relevance,
            powers,
            mixtures.as_ref().map(|(all, noise)| (all, *noise)),
        )?;

        let (knowledge, innovations) = (model.knowledge(&(&z * 0.0)), model.innovations());
        let known = dense::row_norms(&knowledge)
            .map(|length| length * length)
            .component_div(&model.presumed());
        let count = batch.max(others.len() / 4).min(others.len());
        let latest = innovations.columns_range(others.len() - count..) / (count as f64).sqrt();
        let (jacobian, beyond) = (
            Singular::of_product(innovations, knowledge)?,
            beyond[0] + powers.kernel().bend * beyond[1],
        );
        // Each unknown slope pulls with the variance rᵀΩr, and the posterior yields to it.
        let unknown = model.presumed().component_mul(&known.map(|share| 1.0 - share));
        let yielding = unknown.dot(&jacobian.leverages().map(|share| 1.0 - share)) + beyond;
        let doubts = dense::column_norms(&dense::inner(&latest, &jacobian.left))
            .map(|length| length * length * yielding);
        let (modes, origin) = (modes.clone(), centre.residuals.clone());
        let tangent =
            Tangent { modes, centre: z, residuals, units, origin, slopes, jacobian, doubts };
        Some(Self { model, tangent: Arc::new(tangent), known, yielding, latest })
    }

    /// The trace of Ω.
    pub fn amplitude(&self) -> f64 {
        self.latest.norm_squared()
    }

    /// Φ by the tangent at its own minimum, the `aim`, less what the slopes that are not yet known may add.
    /// The second figure trusts a next step to take away what curvature adds in steep directions.
    pub fn lowest(&self, aim: &Vector) -> [f64; 2] {
        let Tangent { modes, jacobian, centre, .. } = &*self.tangent;
        let column = |of: Vector| Matrix::from_columns(&[of]);
        let linear = self.tangent.at(&column(aim.clone()));
        let least = linear.norm_squared() + aim.norm_squared();

        let curved = self.model.at(&column(aim - centre)).0;
        let steep = dense::inner(&jacobian.left, &(&curved - linear));
        let corrected = &curved - &jacobian.left * dense::scaled_rows(steep, &jacobian.resolved());

        // What the known modes have gained falls off as a power. This is the rest of that series.
        let first = modes.independent();
        let edge = self.known.iter().skip(first).filter(|&&share| share > 0.5).count();
        let [early, late] = [4, 2].map(|k| {
            aim.rows_range(first + edge / k..first + 2 * edge / k).norm_squared() + 1e-300
        });
        let is_open = first + edge < modes.bounds.len();
        let rest = if is_open { late / ((early / late).max(1.5) - 1.0) } else { 0.0 };
        [curved, corrected].map(|residuals| {
            least - rest.max(self.latest.tr_mul(&residuals).norm_squared() * self.yielding)
        })
    }
}

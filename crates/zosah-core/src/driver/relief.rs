//! Hands a search over to the SQP descent, whose model sees through roughness and follows failures.

use crate::{
    Method, Reason, Vector,
    check::{Conclusion, FEW_VARIABLES, most_left},
    descent::sqp::{Sqp, sizes_at},
    differences::Roughness,
    noise::ROUGH,
    search::{Oracle, Sample},
    space::Iterate,
};

/// The descent that can get past this `doubt`, if any can.
pub async fn relieve(oracle: &mut Oracle, doubt: &Conclusion) -> Option<Sqp> {
    let is_adaptive = matches!(oracle.settings.method, Method::Adaptive(_));
    (is_adaptive && oracle.space.dimension() <= FEW_VARIABLES && !oracle.goal.is_design())
        .then_some(())?;
    let mut roughness = Roughness::default();
    let centre = match doubt.reason {
        Reason::Failures { .. } if oracle.goal.is_fit() => oracle.best()?,
        Reason::Noise { .. }
        | Reason::FlatValley { .. }
        | Reason::UnkeptPrediction { .. }
        | Reason::Kink { .. }
            if !oracle.goal.is_fit() =>
        {
            let Iterate { x, f } =
                oracle.believed(&oracle.history.iterate.clone().or_else(|| oracle.lowest())?);
            let centre = Sample::new(x, f, None);
            let stride =
                roughness.stride(oracle, &centre.x, &sizes_at(&oracle.space, &centre.x), None);
            let one = Vector::repeat(1, 1.0);
            roughness.measure(oracle, &centre, &stride, &one, &[]).await;
            let sigma = roughness.shown()?[0].max(oracle.noise.rounding(f));
            (sigma > ROUGH * f.abs() && 2.0 * sigma < most_left(oracle, f)).then_some(centre)?
        }
        _ => return None,
    };
    Some(Sqp::take_over(oracle, centre, roughness).await)
}

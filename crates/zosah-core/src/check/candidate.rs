//! The one way into the check. A fit or a constrained problem comes as a chart, in which it is one number too.

use super::{
    by_case::Sounded,
    corner::Corner,
    finding::{Finding, after_outlier},
    gauss_newton::{Residuals, reduce_fit},
    minimum::check_minimum,
    modelled::Modelled,
    passes::least_spacing,
    smoothness::WIDE,
};
use crate::{
    Matrix, Reason, Vector,
    differences::Jacobian,
    model::Model,
    noise::SIGNIFICANCE,
    search::{Chart, Oracle},
    space::NEARBY,
};

/// Where a descent has come to rest.
pub enum Candidate {
    /// With the `ratio` by which its Newton step should lower the predicted decrease, if the end of
    /// that step is the point to check.
    Number { model: Model, ratio: Option<f64> },
    /// With active limits or declared kinks.
    Charted(Box<Reduced>),
    /// A sum of squares that no limit holds.
    Fit(Residuals),
    /// One that its surrogate has shown to be a minimum, or as good as the noise can show.
    Modelled(Box<Modelled>),
    /// One at which kinks of an output meet.
    Corner(Box<Corner>),
    /// A sum of squares over cases that have variables of their own.
    ByCase(Box<Sounded>),
}

/// A chart, with the derivatives that are expected in it.
pub struct Reduced {
    pub chart: Chart,
    pub gradient: Vector,
    pub hessian: Matrix,
    /// What a minimum there is called, if not by its last step.
    pub success: Option<Reason>,
    /// A gain up to this much is no progress.
    pub slight: f64,
}

/// What a check found, and what it measured on the way.
pub struct Checked {
    pub finding: Finding,
    /// In the chart, while the oracle is in one.
    pub model: Option<Model>,
    pub jacobian: Option<Jacobian>,
    /// The lowest value that it saw, and the least gain from there that shows a search to be under way.
    pub lowest: f64,
    pub least_gain: f64,
    /// The σ of f there.
    pub sigma: f64,
    /// Whether it rests on a surrogate of all points nearby, so that another try would show no more.
    pub is_modelled: bool,
}

impl Checked {
    pub fn new(oracle: &Oracle, finding: Finding, model: Option<Model>) -> Self {
        let f = oracle.lowest_value();
        let (least_gain, sigma) = (oracle.thresholds().least_real_gain(f), oracle.noise.level(f));
        Self {
            finding,
            model,
            jacobian: None,
            lowest: f - oracle.shift(),
            least_gain,
            sigma,
            is_modelled: false,
        }
    }
}

/// Checks `candidate`. If that takes a chart, the oracle stays in it until [`leave_chart`].
pub async fn examine(oracle: &mut Oracle, candidate: Candidate) -> Checked {
    let (reduced, jacobian) = match candidate {
        Candidate::Number { mut model, ratio } => {
            let finding = check_minimum(oracle, &mut model, ratio).await;
            return Checked::new(oracle, finding, Some(model));
        }
        Candidate::Modelled(modelled) => return modelled.check(oracle).await,
        Candidate::ByCase(sounded) => return sounded.check(oracle).await,
        Candidate::Corner(corner) => return corner.check(oracle).await,
        Candidate::Charted(reduced) => (*reduced, None),
        Candidate::Fit(residuals) => match reduce_fit(oracle, residuals).await {
            Ok((reduced, jacobian)) => (reduced, Some(jacobian)),
            Err(checked) => return *checked,
        },
    };
    let Reduced { chart, gradient, hessian, success, slight } = reduced;
    let iterate = oracle.enter(chart);
    let (sigma, spacing) = (oracle.noise.level(iterate.f), least_spacing(oracle, iterate.f));
    let mut model = Model::given(&oracle.space, iterate, gradient, &hessian, (sigma, spacing));
    let mut finding = match oracle.space.dimension() {
        0 => {
            let reason = Reason::SmallGain { gain: 0.0, limit: SIGNIFICANCE * sigma };
            Finding::Minimum(reason.into(), model.iterate.clone())
        }
        _ => check_minimum(oracle, &mut model, None).await,
    };
    if let (Finding::Minimum(conclusion, _), Some(success)) = (&mut finding, success) {
        conclusion.reason = success;
    }
    let checked = Checked::new(oracle, finding, Some(model));
    Checked {
        jacobian,
        least_gain: if slight > 0.0 { slight } else { checked.least_gain },
        ..checked
    }
}

/// Takes the oracle out of its chart, if it is in one, and the finding with it.
pub fn leave_chart(oracle: &mut Oracle, mut checked: Checked) -> Checked {
    let Some(centre) = oracle.chart().map(|chart| chart.centre.iterate()) else { return checked };
    let (has_outrun, has_moved) = (oracle.has_outrun_chart(), oracle.has_moved_in_chart(NEARBY));
    let place = match &checked.finding {
        Finding::Minimum(_, at) | Finding::Lower(at) | Finding::Elsewhere(at) => Some(at.clone()),
        Finding::TooSoon | Finding::Doubt(_) => oracle.lowest(),
    };
    let has_gained = place.as_ref().is_some_and(|place| oracle.is_past_chart(place.f));
    let Some((chart, at)) = oracle.leave(place) else { return checked };
    let share = at.as_ref().map_or(0.0, |at| oracle.space.share(&centre.x, &(&at.x - &centre.x)));
    // Far from its centre, a chart's corrections are too rough to show a minimum.
    let is_stale =
        has_outrun || has_gained || has_moved || chart.reach.is_finite() && share > WIDE * NEARBY;
    checked.model = None;
    checked.finding = match (checked.finding, at) {
        (_, None) => after_outlier(oracle),
        (Finding::Minimum(mut conclusion, _), Some(at)) if !is_stale => {
            conclusion.idle =
                conclusion.idle.iter().filter_map(|&k| chart.kept.get(k).copied()).collect();
            Finding::Minimum(conclusion, at)
        }
        (Finding::Doubt(doubt), _)
            if !has_outrun || matches!(doubt.reason, Reason::Jump { .. }) =>
        {
            Finding::Doubt(doubt)
        }
        (_, Some(at)) if share <= NEARBY => Finding::Lower(at),
        (_, Some(at)) => Finding::Elsewhere(at),
    };
    checked
}

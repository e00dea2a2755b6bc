//! Why a point could not be shown to be a minimum.

use crate::{Reason, search::oracle::Oracle, tuning};

#[derive(Clone, Debug, PartialEq)]
pub enum Doubt {
    /// The noise is a real part of all that was gained.
    Noise,
    /// The model predicts this gain, which no step delivers.
    UnkeptPrediction(f64),
    /// The noise hides the curvature in some direction.
    FlatValley,
    /// What happens from h to 4h, by how much, and the limit for a smooth f.
    Kink(&'static str, f64, f64),
    Failures,
    /// f stays level along this variable.
    Plateau(String),
    /// The point lies behind a jump of this height.
    Jump(f64),
    /// Checks keep finding gains that are too small to matter.
    Crawl,
}

impl Doubt {
    /// The doubt with its figures, at the lowest point.
    pub fn reason(&self, oracle: &Oracle) -> Reason {
        let (f, thresholds) = (oracle.lowest_value(), oracle.thresholds());
        let (sigma, limit) = (oracle.noise.level(f), oracle.noise.significant_change(f));
        match *self {
            _ if !oracle.varied => Reason::Constant { value: oracle.first },
            Self::Noise => Reason::Noise { sigma, limit: tuning::COARSE * f.abs() },
            Self::UnkeptPrediction(gain) => Reason::UnkeptPrediction { gain, limit },
            Self::FlatValley => Reason::FlatValley { sigma, limit: tuning::PRECISE * f.abs() },
            Self::Kink(symptom, by, limit) => Reason::Kink { symptom, by, limit },
            Self::Failures => Reason::Failures { count: oracle.failures },
            Self::Plateau(ref along) => Reason::Plateau { along: along.clone(), limit },
            Self::Jump(height) => Reason::Jump { height, limit },
            Self::Crawl => Reason::Crawl {
                checks: tuning::FAILED_CHECKS,
                limit: thresholds.least_real_gain(f),
            },
        }
    }
}

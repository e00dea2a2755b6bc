//! What is known of a variable before the data.

/// A prior adds the square of one more residual to a fit, and costs no simulation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Prior {
    /// The residual is (x − mean) / sigma.
    Normal {
        /// The likeliest value.
        mean: f64,
        /// The standard deviation.
        sigma: f64,
    },
    /// The residual is ln(x / median) / sigma, and the variable is searched in its logarithm.
    LogNormal {
        /// The likeliest value, on a logarithmic scale.
        median: f64,
        /// The standard deviation of ln x: ln 2 for "within a factor of 2".
        sigma: f64,
    },
}

impl Prior {
    /// How many sigmas `x` lies above the likeliest value.
    pub fn residual(self, x: f64) -> f64 {
        match self {
            Self::Normal { mean, sigma } => (x - mean) / sigma,
            Self::LogNormal { median, sigma } => (x / median).ln() / sigma,
        }
    }

    /// The value that has this [`residual`](Self::residual).
    pub(crate) fn value_at(self, residual: f64) -> f64 {
        match self {
            Self::Normal { mean, sigma } => mean + sigma * residual,
            Self::LogNormal { median, sigma } => median * (sigma * residual).exp(),
        }
    }

    /// The change of `x` for a unit of its residual.
    pub(crate) fn unit_at(self, x: f64) -> f64 {
        match self {
            Self::Normal { sigma, .. } => sigma,
            Self::LogNormal { sigma, .. } => sigma * x,
        }
    }

    /// What is wrong with it, for a variable that sets out from `start`.
    pub(crate) fn fault(self, start: f64) -> Option<String> {
        let (Self::Normal { mean: centre, sigma } | Self::LogNormal { median: centre, sigma }) =
            self;
        let is_logarithmic = matches!(self, Self::LogNormal { .. });
        Some(if !(sigma > 0.0 && sigma.is_finite()) {
            format!("the sigma of a prior must be a positive number, not {sigma:?}")
        } else if !centre.is_finite() {
            format!("the centre of a prior must be a number, not {centre:?}")
        } else if is_logarithmic && centre <= 0.0 {
            format!("the median of a log-normal prior must be above 0, not {centre:?}")
        } else if is_logarithmic && start <= 0.0 {
            format!("a log-normal prior needs a start above 0, not {start:?}")
        } else {
            return None;
        })
    }
}

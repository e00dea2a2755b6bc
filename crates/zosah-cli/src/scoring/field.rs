//! Many parameters that belong together, and how their prior correlates them.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use zosah::journal::Numbers;

use super::{Prior, Scoring};
use crate::text::{counted, number::rounded};

/// With more priors than these, no table has each parameter of each evaluation.
const LARGE: usize = 1000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    /// The places of its cells among the variables: those that are searched, and the others.
    pub variables: Vec<usize>,
    pub fixed: Vec<usize>,
    /// What the coordinates are called, and a row of them for each of `variables`.
    pub axes: Vec<String>,
    pub coordinates: Numbers,
    pub correlation: Correlation,
    /// The same for the solver, unless the cells are independent.
    #[serde(skip)]
    pub(super) built: Option<zosah::Field>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Correlation {
    Independent,
    /// The name of a [`zosah::Kernel`], and a length for each axis.
    Kernel {
        kernel: String,
        lengths: Vec<f64>,
    },
    /// These two are of ln x where the prior is log-normal. An ensemble has a row for each draw.
    Covariance(Numbers),
    Ensemble(Numbers),
}

impl Field {
    pub fn new(
        name: &str,
        variables: Vec<usize>,
        axes: Vec<String>,
        coordinates: Vec<f64>,
        correlation: Correlation,
    ) -> Result<Self> {
        let (name, coordinates) = (name.to_owned(), coordinates.into());
        let mut field = Self {
            name,
            variables,
            fixed: Vec::new(),
            axes,
            coordinates,
            correlation,
            built: None,
        };
        field.build().map(|()| field)
    }

    /// A field that was read from a run folder needs this before it scores a point.
    pub fn build(&mut self) -> Result<()> {
        let variables = self.variables.clone();
        self.built = Some(match &self.correlation {
            Correlation::Independent => return Ok(()),
            Correlation::Kernel { kernel, lengths } => {
                zosah::Field::kernel(variables, &self.coordinates, lengths, kernel.parse()?)?
            }
            Correlation::Covariance(matrix) => zosah::Field::covariance(variables, matrix)?,
            Correlation::Ensemble(draws) => zosah::Field::ensemble(variables, draws)?,
        });
        Ok(())
    }

    /// Those that a covariance or an ensemble gives its variables.
    pub fn sigmas(&self) -> &[f64] {
        self.built.as_ref().map_or(&[], zosah::Field::sigmas)
    }

    /// As in "800 cells from 0.31 to 42".
    pub fn extent(&self, x: &[f64]) -> String {
        let values = span(self.variables.iter().map(|&at| x[at]), |value| rounded(value, 4));
        let fixed = match self.fixed.len() {
            0 => String::new(),
            count => format!(" (and {count} fixed)"),
        };
        format!("{} {}{fixed}", counted(self.variables.len(), "cell"), values.unwrap_or_default())
    }

    /// Its extent, and how much of each prior's sigma the `errors` leave.
    pub fn finding(&self, x: &[f64], errors: &[Option<f64>], scoring: &Scoring) -> String {
        let share = |&at: &usize| match scoring.prior(at)? {
            Prior::Normal { sigma, .. } => Some((*errors.get(at)?)? / sigma),
            Prior::LogNormal { sigma, .. } => Some((*errors.get(at)?)? / x[at] / sigma),
        };
        let shares =
            span(self.variables.iter().filter_map(share), |own| format!("{:.0}%", 100.0 * own));
        let shares = shares.map(|shares| format!(", with errors {shares} of the prior's"));
        self.extent(x) + &shares.unwrap_or_default()
    }

    /// How its cells are correlated, for people.
    pub fn describe(&self) -> String {
        match &self.correlation {
            Correlation::Independent => "independent".to_owned(),
            Correlation::Kernel { kernel, lengths }
                if lengths.iter().all(|own| *own == lengths[0]) =>
            {
                format!("{kernel} kernel of length {}", rounded(lengths[0], 6))
            }
            Correlation::Kernel { kernel, lengths } => {
                let along =
                    |(length, axis): (&f64, _)| format!("{} along {axis}", rounded(*length, 6));
                let lengths = Vec::from_iter(lengths.iter().zip(&self.axes).map(along));
                format!("{kernel} kernel of length {}", lengths.join(", "))
            }
            Correlation::Covariance(_) => "correlated by a covariance matrix".to_owned(),
            Correlation::Ensemble(draws) => {
                format!("correlated as {} draws are", draws.len() / self.variables.len())
            }
        }
    }
}

/// "from 1 to 3", or "at 2" if that is all.
fn span(values: impl Iterator<Item = f64> + Clone, show: impl Fn(f64) -> String) -> Option<String> {
    let (low, high) = (show(values.clone().reduce(f64::min)?), show(values.reduce(f64::max)?));
    Some(if low == high { format!("at {low}") } else { format!("from {low} to {high}") })
}

impl Scoring {
    /// That of the variable at this place.
    pub fn prior(&self, place: usize) -> Option<Prior> {
        let found = self.priors.binary_search_by_key(&place, |&(at, _)| at);
        found.ok().map(|at| self.priors[at].1)
    }

    /// The places of those of `count` variables that are no cells of a field.
    pub fn singles(&self, count: usize) -> Vec<usize> {
        let mut is_cell = vec![false; count];
        for &at in self.fields.iter().flat_map(|field| field.variables.iter().chain(&field.fixed)) {
            is_cell.get_mut(at).into_iter().for_each(|is_cell| *is_cell = true);
        }
        (0..count).filter(|&at| !is_cell[at]).collect()
    }

    /// If the variables are too many to keep for each evaluation, the places of those that are kept.
    pub fn kept(&self, count: usize) -> Option<Vec<usize>> {
        let singles = (self.priors.len() > LARGE).then(|| self.singles(count))?;
        Some(if singles.len() > LARGE { Vec::new() } else { singles })
    }
}

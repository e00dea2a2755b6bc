//! Variables whose priors are correlated, such as the cells of a grid.

use std::{collections::HashMap, fmt, sync::Arc};

use crate::{
    Fitting, InvalidInput, Matrix, Variable,
    linalg::{Power, Root, Vecchia, dense},
};

/// The most variables that a covariance matrix may have.
pub const MAX_COVARIANCE: usize = 10_000;
/// The most draws that an ensemble may have, unless it has fewer variables than that.
pub const MAX_ENSEMBLE: usize = 2_000;
/// A kernel's matrix is factored exactly up to this order.
const MOST_EXACT: usize = 2_000;
/// The share of the variance that is independent, where the correlation would be singular without it.
const NUGGET: f64 = 1e-4;

/// The correlation among some variables of a fit. Each has its centre and its sigma from its own
/// [`Prior`](crate::Prior), and a log-normal one is correlated in its logarithm.
///
/// # Examples
///
/// ```
/// use zosah_core::{Field, Kernel};
///
/// let depths = [0.0, 10.0, 20.0];
/// let layers = Field::kernel(vec![0, 1, 2], &depths, &[15.0], Kernel::Exponential)?;
/// assert_eq!(layers.variables(), [0, 1, 2]);
/// # Ok::<(), zosah_core::InvalidInput>(())
/// ```
#[derive(Clone)]
pub struct Field(Arc<Parts>);

struct Parts {
    variables: Vec<usize>,
    sigmas: Vec<f64>,
    root: Root,
}

/// The correlation at a distance d, in units of the correlation's length.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kernel {
    /// exp(−d), for a rough field.
    #[default]
    Exponential,
    /// exp(−d²), for a smooth one. 1e-4 of the variance is independent.
    Gaussian,
}

impl Kernel {
    /// Every kernel.
    pub const ALL: [Self; 2] = [Self::Exponential, Self::Gaussian];

    /// What users call it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Exponential => "exponential",
            Self::Gaussian => "gaussian",
        }
    }

    /// Between two variables that are not the same.
    fn at(self, square: f64) -> f64 {
        match self {
            Self::Exponential => (-square.sqrt()).exp(),
            Self::Gaussian => (1.0 - NUGGET) * (-square).exp(),
        }
    }
}

impl std::str::FromStr for Kernel {
    type Err = InvalidInput;

    fn from_str(name: &str) -> Result<Self, InvalidInput> {
        Self::ALL.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(name)).ok_or_else(|| {
            let names = Self::ALL.map(Self::name).join(" or ");
            InvalidInput(format!("the kernel must be {names}, not {name:?}"))
        })
    }
}

impl Field {
    /// The `variables` with these indices lie at these `coordinates`: a row for each, with a number
    /// for each of the correlation's `lengths`. Past 2,000 variables, Vecchia's approximation stands for the kernel.
    ///
    /// # Errors
    ///
    /// If the sizes disagree, a number is invalid, or two variables lie at one place.
    pub fn kernel(
        variables: Vec<usize>,
        coordinates: &[f64],
        lengths: &[f64],
        kernel: Kernel,
    ) -> Result<Self, InvalidInput> {
        let (n, axes) = (variables.len(), lengths.len());
        if axes == 0 || !lengths.iter().all(|length| *length > 0.0 && length.is_finite()) {
            return refuse(format!("a correlation needs lengths above 0, not {lengths:?}"));
        }
        let scaled = coordinates.iter().zip(lengths.iter().cycle()).map(|(x, by)| x / by + 0.0);
        let scaled = Vec::from_iter(scaled);
        check_table("coordinates", &scaled, n, axes)?;
        let (points, mut seen) = (Vec::from_iter(scaled.chunks(axes)), HashMap::new());
        for (row, point) in (1..).zip(&points) {
            if let Some(other) = seen.insert(Vec::from_iter(point.iter().map(|x| x.to_bits())), row)
            {
                return refuse(format!(
                    "rows {other} and {row} of the coordinates are the same place. Give layers a coordinate more, or a field each"
                ));
            }
        }
        let correlation = |i: usize, j: usize| match i == j {
            true => 1.0,
            false => kernel.at(kdtree::distance::squared_euclidean(points[i], points[j])),
        };
        let root = match n <= MOST_EXACT {
            true => Root::dense(Matrix::from_fn(n, n, correlation)),
            false => Vecchia::new(&points, correlation).map(Root::Sparse),
        };
        let fault = "the coordinates are too close together for the correlation's length";
        Self::new(variables, vec![1.0; n], root, fault)
    }

    /// They have the correlations of this covariance `matrix`. If it is singular, 1e-4 of each variance becomes independent.
    ///
    /// # Errors
    ///
    /// If it is not a covariance of so many variables, or they are more than [`MAX_COVARIANCE`].
    pub fn covariance(variables: Vec<usize>, matrix: &[f64]) -> Result<Self, InvalidInput> {
        let n = variables.len();
        if n > MAX_COVARIANCE {
            return refuse(format!(
                "a covariance matrix may have {MAX_COVARIANCE} variables, not {n}. Use a kernel, or several fields"
            ));
        }
        check_table("covariance", matrix, n, n)?;
        let sigmas = Vec::from_iter(matrix.iter().step_by(n + 1).map(|variance| variance.sqrt()));
        if let Some(i) = sigmas.iter().position(|sigma| sigma.is_nan() || *sigma == 0.0) {
            return refuse(format!("the variance in row {} must be above 0", i + 1));
        }
        let entry = |i: usize, j: usize| matrix[i * n + j] / sigmas[i] / sigmas[j];
        let mut pairs = (0..n).flat_map(|i| (0..i).map(move |j| (i, j)));
        if let Some((i, j)) = pairs.find(|&(i, j)| (entry(i, j) - entry(j, i)).abs() > NUGGET) {
            return refuse(format!(
                "the covariance is not symmetric in rows {} and {}",
                j + 1,
                i + 1
            ));
        }
        let root = |nugget: f64| {
            let damped = |i, j| if i == j { 1.0 } else { (1.0 - nugget) * entry(j, i) };
            Root::dense(Matrix::from_fn(n, n, damped))
        };
        // Round-off may let a singular matrix through, so it must stay definite with a little less on its diagonal.
        let root = root(if root(-1e-9).is_some() { 0.0 } else { NUGGET });
        Self::new(variables, sigmas, root, "the covariance is not positive definite")
    }

    /// They have the correlations of these `draws`, a row for each, in the logarithms of log-normal
    /// variables. Unless the draws are more than the variables, 1e-4 of each variance is independent.
    ///
    /// # Errors
    ///
    /// If there are fewer than 3 draws or more than [`MAX_ENSEMBLE`], or a variable is the same in all.
    pub fn ensemble(variables: Vec<usize>, draws: &[f64]) -> Result<Self, InvalidInput> {
        let (n, count) = (variables.len(), draws.len() / variables.len().max(1));
        check_table("ensemble", draws, count, n)?;
        if count < 3 || count.min(n) > MAX_ENSEMBLE {
            return refuse(format!("an ensemble needs 3 to {MAX_ENSEMBLE} draws, not {count}"));
        }
        let mut deviations = Matrix::from_row_slice(count, n, draws);
        for (i, mut column) in deviations.column_iter_mut().enumerate() {
            if column.min() == column.max() {
                return refuse(format!(
                    "column {} of the ensemble is the same in every draw",
                    i + 1
                ));
            }
            column.add_scalar_mut(-column.mean());
            column /= ((count - 1) as f64).sqrt();
        }
        if count > n {
            return Self::covariance(variables, dense::inner(&deviations, &deviations).as_slice());
        }
        let sigmas = dense::column_norms(&deviations);
        let root = Root::low_rank(&dense::scaled(&deviations, &sigmas.map(f64::recip)), NUGGET);
        Self::new(variables, sigmas.data.into(), root, "the numbers of the ensemble are too large")
    }

    fn new(
        variables: Vec<usize>,
        sigmas: Vec<f64>,
        root: Option<Root>,
        fault: &str,
    ) -> Result<Self, InvalidInput> {
        let root = root.ok_or_else(|| InvalidInput(fault.into()))?;
        Ok(Self(Arc::new(Parts { variables, sigmas, root })))
    }

    /// The indices of its variables.
    pub fn variables(&self) -> &[usize] {
        &self.0.variables
    }

    /// The standard deviation of each in the covariance or the ensemble, for their priors. A kernel has 1.
    pub fn sigmas(&self) -> &[f64] {
        &self.0.sigmas
    }

    pub(crate) fn root(&self) -> &Root {
        &self.0.root
    }
}

impl Fitting {
    /// The terms of the priors at `x`: independent, and standard normal before the data. A prior
    /// without its variable adds nothing.
    pub(super) fn prior_terms(&self, x: &[f64]) -> Vec<f64> {
        let term =
            |&(i, prior): &(usize, crate::Prior)| x.get(i).map_or(0.0, |&x| prior.residual(x));
        let mut terms: Vec<f64> = self.priors.iter().map(term).collect();
        let mut places = vec![0; if self.fields.is_empty() { 0 } else { x.len() }];
        for (k, &(i, _)) in self.priors.iter().enumerate() {
            places.get_mut(i).into_iter().for_each(|place| *place = k);
        }
        let is_inside = |field: &&Field| field.variables().iter().all(|&i| i < x.len());
        for field in self.fields.iter().filter(is_inside) {
            let own = field.variables();
            let row = Matrix::from_fn(1, own.len(), |_, k| terms[places[own[k]]]);
            let whitened = field.root().apply(Power::Inverse, row);
            own.iter().zip(&whitened).for_each(|(&i, &term)| terms[places[i]] = term);
        }
        terms
    }

    /// Why the fields do not suit these `variables`, whose priors have been checked.
    pub(super) fn field_fault(&self, variables: &[Variable]) -> Option<String> {
        let (mut priors, mut is_taken) = (vec![0; variables.len()], vec![false; variables.len()]);
        self.priors.iter().for_each(|&(i, _)| priors[i] += 1);
        self.fields.iter().flat_map(Field::variables).find_map(|&i| {
            let Some(variable) = variables.get(i) else {
                return Some(format!(
                    "a field has variable {i}, and there are {}",
                    variables.len()
                ));
            };
            let fault = if std::mem::replace(&mut is_taken[i], true) {
                "is in a field twice"
            } else if priors[i] != 1 {
                "is in a field, and so needs one prior"
            } else if variable.lower == variable.upper {
                "is pinned by its bounds: leave it out of its field"
            } else {
                return None;
            };
            Some(format!("{} {fault}", variable.label(i)))
        })
    }
}

impl PartialEq for Field {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Field of {} variables", self.variables().len())
    }
}

fn refuse<T>(fault: String) -> Result<T, InvalidInput> {
    Err(InvalidInput(fault))
}

fn check_table(
    what: &str,
    numbers: &[f64],
    rows: usize,
    columns: usize,
) -> Result<(), InvalidInput> {
    if rows * columns == 0 {
        return refuse(format!("the {what} of a field must not be empty"));
    } else if numbers.len() != rows * columns {
        let count = numbers.len();
        return refuse(format!(
            "the {what} should be {rows} rows of {columns}, not {count} numbers"
        ));
    }
    match numbers.iter().position(|number| number.is_nan() || number.abs() > 1e130) {
        Some(at) => refuse(format!("row {} of the {what} holds {}", at / columns + 1, numbers[at])),
        None => Ok(()),
    }
}

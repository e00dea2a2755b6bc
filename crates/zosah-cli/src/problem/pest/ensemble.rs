//! `++ies_par_en`: draws of the prior.
//!
//! With fewer draws than parameters, chance correlates all groups, and the whole has no more modes
//! than there are draws. So groups that are no more correlated than chance allows are fields of their own.

use std::collections::BTreeMap;

use anyhow::Result;
use nalgebra::DMatrix;

use super::{
    folder::Folder,
    spread::{Spread, connected},
};
use crate::{pest::Line, scoring::Correlation};

/// The most numbers of an ensemble, which is held whole.
const LARGEST: usize = 200_000_000;

/// With fewer draws or more groups, the ensemble is one field. The test uses only the first draws.
const FEWEST_DRAWS: usize = 10;
const MOST_GROUPS: usize = 200;
const TESTED_DRAWS: usize = 300;

/// Groups are joined if their likeness is so many of its standard errors, or at least this large.
/// Two independent parameters reach the first once in 2,000 times, and larger groups more rarely.
const SIGNIFICANT: f64 = 8.0;
const LARGE: f64 = 0.5;

/// Gives the number of draws.
pub fn read(file: &Line, folder: &Folder, spread: &mut Spread) -> Result<usize> {
    let (members, mut draws) = draws(file, folder, spread)?;
    let (count, mut groups) = (draws.nrows(), BTreeMap::<_, Vec<_>>::new());
    for (column, &at) in members.iter().enumerate() {
        let mut own = draws.column_mut(column);
        let is_constant = own.min() == own.max();
        own.add_scalar_mut(-own.mean());
        let sigma = if is_constant { 0.0 } else { own.norm() / (count as f64 - 1.0).sqrt() };
        spread.set(at, sigma, file)?;
        own /= sigma;
        groups.entry(&spread.control.parameters[at].group).or_default().push(column);
    }
    for columns in independent(&draws, &Vec::from_iter(groups.into_values())) {
        let own = Vec::from_iter(columns.iter().map(|&column| members[column]));
        let by_draw = draws.select_columns(&columns).transpose();
        spread.correlate(&own, Correlation::Ensemble(by_draw.iter().copied().collect()), file)?;
    }
    Ok(count)
}

/// The adjustable parameters, and a column of draws for each: in logarithms, if it is `log`.
fn draws(file: &Line, folder: &Folder, spread: &Spread) -> Result<(Vec<usize>, DMatrix<f64>)> {
    let (matrix, fault) =
        (folder.matrix(file)?, |why: &str| file.place.mistake(format_args!("{} {why}", file.text)));
    // `base` is the start itself, and no draw.
    let rows = Vec::from_iter((0..matrix.rows.len()).filter(|&row| matrix.rows[row] != "base"));
    let named = matrix.columns.iter().enumerate();
    let (columns, members): (Vec<_>, Vec<_>) =
        named.filter_map(|(at, name)| Some((at, spread.adjustable(name)?))).unzip();
    if rows.len() < 3 || members.is_empty() {
        return Err(fault("needs a column for each adjustable parameter, and three rows or more"));
    } else if rows.len().saturating_mul(members.len()) > LARGEST {
        return Err(fault(&format!(
            "has more than the limit of {LARGEST} numbers: use fewer draws"
        )));
    }
    let mut draws = DMatrix::zeros(rows.len(), members.len());
    for (row, column, value) in matrix.entries {
        if let (Ok(row), Ok(column)) =
            (rows.binary_search(&(row as usize)), columns.binary_search(&(column as usize)))
        {
            draws[(row, column)] = value;
        }
    }
    for (mut column, &at) in draws.column_iter_mut().zip(&members) {
        let own = &spread.control.parameters[at];
        if own.is_log() && column.min() <= 0.0 {
            let why = format!(
                "has {:?} for `{}`, which is `log`: draws are untransformed",
                column.min(),
                own.name
            );
            return Err(fault(&why));
        } else if own.is_log() {
            column.apply(|value| *value = value.ln());
        }
    }
    Ok((members, draws))
}

/// Joins those `groups` of columns that the standardised `draws` show to be correlated.
fn independent(draws: &DMatrix<f64>, groups: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let (count, size) = draws.shape();
    if count > size || count < FEWEST_DRAWS || !(2..=MOST_GROUPS).contains(&groups.len()) {
        return vec![(0..size).collect()];
    }
    let count = count.min(TESTED_DRAWS);
    let patterns =
        Vec::from_iter(groups.iter().map(|own| pattern(&draws.rows(0, count).select_columns(own))));
    let least = LARGE.min(SIGNIFICANT / (count as f64 * (count as f64 - 3.0) / 2.0).sqrt());
    let pairs = (0..groups.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
    let sets =
        connected(groups.len(), pairs.filter(|&(a, b)| patterns[a].dot(&patterns[b]) > least));
    sets.iter().map(|set| set.iter().flat_map(|&at| groups[at].iter().copied()).collect()).collect()
}

/// The products of each two draws, centred and of norm 1. For two groups, the dot product of these
/// estimates their squared cross-covariance without bias, in units of their own.
fn pattern(draws: &DMatrix<f64>) -> DMatrix<f64> {
    let (mut products, count) = (draws * draws.transpose(), draws.nrows() as f64);
    products.fill_diagonal(0.0);
    let sums = products.column_sum() / (count - 2.0);
    let whole = sums.sum() / (count - 1.0);
    let centred = |row, column, own: f64| {
        if row == column { 0.0 } else { own - sums[row] - sums[column] + whole }
    };
    products.map_with_location(centred).normalize()
}

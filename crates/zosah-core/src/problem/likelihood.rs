//! Noise levels that are estimated with the fit.
//!
//! For m residuals whose losses add up to S, the likeliest level is σ² = S/m. With that put in, −2 ln L
//! is m(ln 2πσ² + 1). So the levels need no variables of their own.

use std::{f64::consts::TAU, ops::Range};

use crate::Fitting;

/// A level needs this many residuals.
const FEWEST: usize = 3;
/// Residuals that vanish count as round-off of about this variance. A lower one would be a spike of f.
const VANISHED: f64 = 1e-24;
/// The name of the level that all residuals share if there are no groups.
const SHARED: &str = "residuals";

/// Residuals that share one noise level, which is estimated.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NoiseGroup {
    /// What results call the level.
    pub name: String,
    /// Its residuals. None is in another group too.
    pub residuals: Vec<Range<usize>>,
}

/// The parts of a fit that has priors or estimated noise levels.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Likelihood {
    /// The sum of the losses at these noise levels, with those of the priors.
    pub chi_square: f64,
    /// The part of it that comes from the data.
    pub misfit: f64,
    /// That of the data, for normal errors. If residuals were divided by sigmas, add the sum of ln sigma.
    pub negative_log_likelihood: f64,
    /// The name and the standard deviation of each estimated level.
    pub noise_levels: Vec<(String, f64)>,
}

/// The likeliest levels of the terms at one point.
pub struct Levels {
    /// The level of each term, unless it is 1.
    pub of: Vec<Option<usize>>,
    pub counts: Vec<usize>,
    pub variances: Vec<f64>,
    /// The losses of the priors, and of the other terms whose level is 1.
    priors: f64,
    fixed: f64,
}

impl Fitting {
    /// Whether any noise level is estimated.
    pub fn estimates_noise(&self) -> bool {
        !self.groups.is_empty() || !self.absolute_errors && !self.priors.is_empty()
    }

    pub(crate) fn levels(&self, terms: &[f64]) -> Levels {
        let (first, shared) = (self.priors.len(), self.groups.len());
        let mut of =
            vec![(self.estimates_noise() && !self.absolute_errors).then_some(shared); terms.len()];
        of[..first].fill(None);
        for (k, group) in self.groups.iter().enumerate() {
            for range in &group.residuals {
                of[first..]
                    .iter_mut()
                    .take(range.end)
                    .skip(range.start)
                    .for_each(|to| *to = Some(k));
            }
        }
        let (mut counts, mut sums, mut known) =
            (vec![0; shared + 1], vec![0.0; shared + 1], [0.0; 2]);
        for (i, (loss, &r)) in self.losses().zip(terms).enumerate() {
            match of[i] {
                Some(k) => (counts[k], sums[k]) = (counts[k] + 1, sums[k] + loss.of(r)),
                None => known[usize::from(i >= first)] += loss.of(r),
            }
        }
        counts.pop_if(|count| *count == 0);
        let variance =
            |(&count, sum): (&usize, f64)| if sum == 0.0 { VANISHED } else { sum / count as f64 };
        let variances = counts.iter().zip(sums).map(variance).collect();
        Levels { of, counts, variances, priors: known[0], fixed: known[1] }
    }

    pub(crate) fn likelihood(&self, terms: &[f64]) -> Likelihood {
        let levels = self.levels(terms);
        let names = self.groups.iter().map(|group| group.name.clone()).chain([SHARED.into()]);
        Likelihood {
            chi_square: levels.chi_square(),
            misfit: levels.chi_square() - levels.priors,
            negative_log_likelihood: (self.deviance(&levels) - levels.priors) / 2.0,
            noise_levels: names
                .zip(levels.variances.iter().map(|&v| if v == VANISHED { 0.0 } else { v.sqrt() }))
                .collect(),
        }
    }

    /// −2 ln L, and the squares of the priors.
    pub(super) fn deviance(&self, levels: &Levels) -> f64 {
        let each = levels.counts.iter().zip(&levels.variances).map(|(&m, v)| m as f64 * v.ln());
        levels.chi_square()
            + each.sum::<f64>()
            + (levels.of.len() - self.priors.len()) as f64 * TAU.ln()
    }

    /// Why the levels cannot be estimated from so many `residuals`, beside so many free `variables`.
    pub(super) fn level_fault(&self, residuals: Option<usize>, variables: usize) -> Option<String> {
        let count = |group: &NoiseGroup| group.residuals.iter().map(Range::len).sum::<usize>();
        let mut named: Vec<_> =
            self.groups.iter().map(|group| (&*group.name, count(group))).collect();
        named.retain(|(_, count)| *count > 0);
        let grouped: usize = named.iter().map(|(_, count)| count).sum();
        let end =
            self.groups.iter().flat_map(|group| &group.residuals).map(|range| range.end).max();
        if let Some(all) = residuals {
            if end.is_some_and(|end| end > all || grouped < all && !self.absolute_errors) {
                return Some(format!("there are {all} residuals, but noise groups for {grouped}"));
            }
            named.extend(self.groups.is_empty().then_some((SHARED, all)));
        }
        let all: usize = named.iter().map(|(_, count)| count).sum();
        let (name, count) = named
            .iter()
            .min_by_key(|(_, count)| *count)
            .filter(|(_, count)| *count < FEWEST || all <= variables)?;
        Some(format!(
            "the noise level of `{name}` cannot be estimated from {count} of the residuals. Each level needs \
             {FEWEST}, and all together more than there are parameters. Give the residuals' true sigmas, \
             and declare the errors absolute"
        ))
    }
}

impl Levels {
    /// At these levels, each residual of a group adds 1 on average.
    pub fn chi_square(&self) -> f64 {
        self.counts.iter().sum::<usize>() as f64 + self.fixed + self.priors
    }

    /// 1/σ² of a term.
    pub fn precision(&self, term: usize) -> f64 {
        self.of[term].map_or(1.0, |k| self.variances[k].recip())
    }
}

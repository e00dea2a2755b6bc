//! The options that say what a fit knows beforehand, and what it is to find out.

use std::{collections::HashMap, mem::take};

use super::Options;
use crate::{Field, NoiseGroup, Prior};

/// # What a fit knows
impl Options {
    /// What is known of the variable at `index` before the data. It costs no evaluation, and may change
    /// on a resume. Unless the errors are [absolute](Self::absolute_errors), the residuals then share
    /// one noise level, which is estimated.
    ///
    /// ```
    /// let prior = zosah::Prior::Normal { mean: 0.0, sigma: 1.0 };
    /// let options = zosah::Options::new().absolute_errors(true).prior(0, prior);
    /// let report = options.least_squares(|x| [x[0] - 4.0], &[1.0])?;
    /// assert!((report.x[0] - 2.0).abs() < 0.01);
    /// # Ok::<(), zosah::Error>(())
    /// ```
    pub fn prior(mut self, index: usize, prior: Prior) -> Self {
        self.priors.by_index.insert(index, prior);
        self
    }

    /// Correlates the priors of some variables. Call it once for each field.
    pub fn field(mut self, field: Field) -> Self {
        self.fields.push(field);
        self
    }

    /// After a fit with priors, draws so many points from its [posterior](crate::Report::posterior).
    /// After a finished run, that repeats nothing.
    pub fn samples(self, count: usize) -> Self {
        Self { samples: Some(count), ..self }
    }

    /// A label for each residual. Those with the same label share a noise level, which is estimated.
    pub fn noise_groups(mut self, labels: &[impl AsRef<str>]) -> Self {
        self.noise_labels = labels.iter().map(|label| Some(label.as_ref().into())).collect();
        self
    }

    /// Says that the objective gives so many predicted numbers, after its residuals and any limited
    /// ones. Each gets a standard error. For named outputs, see [`Goal::predict`](crate::Goal::predict).
    pub fn predictions(self, count: usize) -> Self {
        Self { predictions: Some(count), ..self }
    }

    /// After a fit has succeeded, finds the profile interval of each variable and each prediction at
    /// this confidence `level`, such as 0.95. After a finished run, that repeats nothing.
    pub fn intervals(self, level: f64) -> Self {
        Self { intervals: Some(level), ..self }
    }

    /// Moves these options into the goal, for so many `variables`.
    pub(super) fn complete_fit(&mut self, variables: usize) -> Result<(), crate::Error> {
        let fitting = &mut self.goal.fitting;
        fitting.priors.extend(take(&mut self.priors).list(variables)?);
        fitting.fields.append(&mut self.fields);
        if self.noise_labels.iter().any(Option::is_some) {
            // A residual without a label has a level of 1.
            fitting.absolute_errors = self.noise_labels.contains(&None);
            fitting.groups = groups(&take(&mut self.noise_labels));
        }
        if let Some(count) = self.predictions.take() {
            self.goal = take(&mut self.goal).predict_last(count);
        }
        Ok(())
    }
}

/// In the order in which their labels first stand.
fn groups(labels: &[Option<String>]) -> Vec<NoiseGroup> {
    let (mut groups, mut places) = (Vec::<NoiseGroup>::new(), HashMap::new());
    for (i, label) in labels.iter().enumerate().filter_map(|(i, label)| Some((i, label.as_ref()?)))
    {
        let place = *places.entry(label).or_insert_with(|| {
            groups.push(NoiseGroup { name: label.into(), residuals: Vec::new() });
            groups.len() - 1
        });
        match groups[place].residuals.last_mut().filter(|range| range.end == i) {
            Some(range) => range.end += 1,
            None => groups[place].residuals.push(i..i + 1),
        }
    }
    groups
}

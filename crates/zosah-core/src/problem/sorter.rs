//! For a fit that learns only from its outputs which residuals have which loss and noise level.

use std::{
    fmt,
    sync::{Arc, OnceLock},
};

use crate::{Fitting, Goal, Outputs, Variable};

type Sort = Arc<dyn Fn(&Outputs) -> Fitting + Send + Sync>;

#[derive(Clone, Default)]
pub struct Sorter {
    sort: Option<Sort>,
    /// What it has given in this run. All copies of the goal share it, until each has caught up.
    settled: Arc<OnceLock<Fitting>>,
    /// How many variables are free in this run.
    pub variables: usize,
}

impl Sorter {
    /// It has the priors and the fields of the goal's `own` fitting.
    pub fn sort(&self, outputs: &Outputs, own: &Fitting) -> Option<Fitting> {
        let mut fitting = self.sort.as_ref()?(outputs);
        (fitting.priors, fitting.fields) = (own.priors.clone(), own.fields.clone());
        fitting.groups.retain(|group| group.residuals.iter().any(|range| !range.is_empty()));
        Some(fitting)
    }
}

impl fmt::Debug for Sorter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.settled.fmt(f)
    }
}

impl Goal {
    /// Works the whole [`fitting`](field@Self::fitting) out from outputs that have residuals, where its
    /// ranges are not known beforehand. It must be the same at every point. The priors and the fields stay the goal's own.
    pub fn fitting_from(
        mut self,
        sort: impl Fn(&Outputs) -> Fitting + Send + Sync + 'static,
    ) -> Self {
        self.sorter.sort = Some(Arc::new(sort));
        self
    }

    /// A copy for one run over these `variables`.
    pub fn for_run(&self, variables: &[Variable]) -> Self {
        let mut goal = self.clone();
        goal.sorter.settled = Arc::default();
        goal.sorter.variables = variables.iter().filter(|v| v.lower < v.upper).count();
        goal
    }

    /// Tells the run's searches the fitting of these `outputs`, unless they know one.
    pub fn settle(&self, outputs: &Outputs) {
        if self.sorter.settled.get().is_none()
            && let Some(fitting) = self.sorter.sort(outputs, &self.fitting)
        {
            self.sorter.settled.get_or_init(|| fitting);
        }
    }

    /// Takes that fitting, once there is one.
    pub(crate) fn catch_up(&mut self) {
        if let Some(fitting) = self.sorter.settled.get().filter(|_| self.sorter.sort.is_some()) {
            (self.fitting, self.sorter.sort) = (fitting.clone(), None);
        }
    }
}

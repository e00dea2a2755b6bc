//! Which variables each residual can depend on.

use std::ops::Range;

use crate::{
    Goal, Method, Settings, Vector,
    linalg::arrow::Partition,
    search::{Oracle, Sample},
    space::Space,
};

/// The most variables that one case may see, or that several may share.
const MOST_COLOURS: usize = 200;

pub struct Structure {
    /// The free variables that each case sees.
    pub seen: Vec<Vec<usize>>,
    pub partition: Partition,
    /// The terms of each case, once a point has shown them.
    pub terms: Vec<Range<usize>>,
    /// The term and the variable of each prior on a free one.
    pub priors: Vec<(usize, usize)>,
}

impl Structure {
    /// That of a fit in which probes of different cases can share a point.
    pub fn of(space: &Space, goal: &Goal, settings: &Settings) -> Option<Self> {
        let is_plain = goal.is_fit()
            && !goal.is_design()
            && !space.has_discrete()
            && goal.fitting.fields.is_empty();
        (is_plain && goal.cases().len() > 1 && matches!(settings.method, Method::Adaptive(_)))
            .then_some(())?;
        let (n, axes) = (space.dimension(), space.axes_by_index());
        let own = |case: &crate::Case| {
            let seen = Vec::from_iter(case.indices(axes.len()).filter_map(|index| axes[index]));
            (seen.len() <= MOST_COLOURS).then_some(seen)
        };
        let seen: Vec<Vec<usize>> = goal.cases().iter().map(own).collect::<Option<_>>()?;
        let partition = Partition::new(n, &seen);
        let priors = goal.fitting.priors.iter().enumerate();
        let priors = priors.filter_map(|(term, &(index, _))| Some((term, axes[index]?))).collect();
        (partition.colours() < n.min(MOST_COLOURS + 1)).then(|| Self {
            seen,
            partition,
            terms: Vec::new(),
            priors,
        })
    }

    /// Learns how many residuals each case has.
    pub fn count_terms(&mut self, oracle: &Oracle) {
        let next = |end: &mut usize, &count| Some(std::mem::replace(end, *end + count)..*end);
        let counts = oracle.mailbox.lock().counts.clone();
        self.terms = counts.iter().scan(oracle.goal.fitting.priors.len(), next).collect();
    }

    /// What a case sees of a `sample`. Its f is the plain sum of the case's squares.
    pub fn part(&self, case: usize, sample: &Sample) -> Sample {
        let own = &sample.outputs[self.terms[case].clone()];
        let f = own.iter().map(|r| r * r).sum();
        Sample::new(sample.x.select_rows(&self.seen[case]), f, Some(own.into()))
    }

    /// The weight of each variable in the square of a step's length, which makes that the mean of
    /// what the cases see of it.
    pub fn metric(&self) -> Vector {
        let n =
            self.partition.shared.len() + self.partition.own.iter().map(Vec::len).sum::<usize>();
        let mut metric = Vector::repeat(n, (self.seen.len() as f64).recip());
        self.partition.shared.iter().for_each(|&i| metric[i] = 1.0);
        metric
    }

    /// How many points fill the rounds that `least` of them take.
    pub fn filled(&self, oracle: &Oracle, least: usize) -> usize {
        let workers = (oracle.width.0 as f64 * oracle.settings.workers_per_point).round() as usize;
        (least * self.seen.len()).next_multiple_of(workers.max(1)) / self.seen.len()
    }
}

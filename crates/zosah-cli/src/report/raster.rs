//! The cells of a field, gathered into as many bins as a picture can show.

/// The bins along one axis. Each has as many distinct coordinates as the next.
pub struct Bins {
    /// One more than there are bins.
    pub edges: Vec<f64>,
    /// The bin of each cell.
    pub places: Vec<usize>,
}

/// The distinct `coordinates`, in order.
pub fn distinct(coordinates: &[f64]) -> Vec<f64> {
    let mut all = coordinates.to_vec();
    all.sort_by(f64::total_cmp);
    all.dedup();
    all
}

impl Bins {
    /// At `most` so many, for `coordinates` that are not all the same.
    pub fn new(coordinates: &[f64], most: usize) -> Self {
        let all = distinct(coordinates);
        let (last, stride) = (all.len() - 1, all.len().div_ceil(most));
        let mut edges = vec![all[0] - (all[1] - all[0]) / 2.0];
        edges.extend((stride..all.len()).step_by(stride).map(|at| all[at - 1].midpoint(all[at])));
        edges.push(all[last] + (all[last] - all[last - 1]) / 2.0);
        let places =
            coordinates.iter().map(|own| all.partition_point(|other| other < own) / stride);
        Self { edges, places: places.collect() }
    }

    pub fn count(&self) -> usize {
        self.edges.len() - 1
    }

    pub fn ends(&self) -> [f64; 2] {
        [self.edges[0], self.edges[self.count()]]
    }
}

/// The mean of the finite `values` in each of `count` bins, or NaN.
pub fn means(places: &[usize], values: &[f64], count: usize) -> Vec<f64> {
    let mut sums = vec![(0.0, 0.0); count];
    for (&place, value) in places.iter().zip(values).filter(|(_, value)| value.is_finite()) {
        sums[place] = (sums[place].0 + value, sums[place].1 + 1.0);
    }
    sums.into_iter().map(|(sum, count)| sum / count).collect()
}

/// The least and the greatest of those that are not NaN.
pub fn ends(values: &[f64]) -> [f64; 2] {
    [f64::min, f64::max].map(|further| values.iter().copied().fold(f64::NAN, further))
}

//! Normal equations in the shape of an arrow: a few shared variables, and many groups of variables
//! that meet only those. Their cost grows in step with the number of groups.

use super::dense;
use crate::{Matrix, Vector};

/// Which variables are shared, and which belong to each group.
pub struct Partition {
    pub shared: Vec<usize>,
    pub own: Vec<Vec<usize>>,
    /// For each variable, its group unless it is shared, and its place there.
    places: Vec<(Option<usize>, usize)>,
}

impl Partition {
    /// Of `n` variables, where each group sees those in its entry of `seen`.
    pub fn new(n: usize, seen: &[Vec<usize>]) -> Self {
        let mut owners = vec![(0, 0); n];
        for (group, variables) in seen.iter().enumerate() {
            variables.iter().for_each(|&i| owners[i] = (owners[i].0 + 1, group));
        }
        let (mut shared, mut own) = (Vec::new(), vec![Vec::new(); seen.len()]);
        let place = |(i, (count, group)): (usize, (usize, usize))| {
            let list: &mut Vec<usize> = if count == 1 { &mut own[group] } else { &mut shared };
            list.push(i);
            ((count == 1).then_some(group), list.len() - 1)
        };
        let places = owners.into_iter().enumerate().map(place).collect();
        Self { shared, own, places }
    }

    /// How many directions span the variables of every group at once.
    pub fn colours(&self) -> usize {
        self.shared.len() + self.own.iter().map(Vec::len).max().unwrap_or(0)
    }

    /// The one of those directions that moves a variable.
    pub fn colour(&self, i: usize) -> usize {
        let (group, place) = self.places[i];
        place + group.map_or(0, |_| self.shared.len())
    }

    /// The vector in which each variable has the entry of its colour.
    pub fn spread(&self, by_colour: &Vector) -> Vector {
        Vector::from_fn(self.places.len(), |i, _| by_colour[self.colour(i)])
    }
}

/// A symmetric matrix in which the variables of two groups never meet.
pub struct Arrow<'a> {
    partition: &'a Partition,
    corner: Matrix,
    /// For each group, its own block, and that of its rows and the shared columns.
    arms: Vec<(Matrix, Matrix)>,
}

/// R, where RRᵀ is the inverse of an [`Arrow`].
pub struct InverseRoot<'a> {
    partition: &'a Partition,
    corner: Matrix,
    /// For each group, its own root, and how its variables follow the shared ones.
    arms: Vec<(Matrix, Matrix)>,
}

impl<'a> Arrow<'a> {
    pub fn zeros(partition: &'a Partition) -> Self {
        let s = partition.shared.len();
        let arm =
            |own: &Vec<usize>| (Matrix::zeros(own.len(), own.len()), Matrix::zeros(own.len(), s));
        Self {
            partition,
            corner: Matrix::zeros(s, s),
            arms: partition.own.iter().map(arm).collect(),
        }
    }

    /// Adds a symmetric `block` on these `variables`, of which all that are not shared are in one group.
    pub fn add(&mut self, variables: &[usize], block: &Matrix) {
        for (a, &i) in variables.iter().enumerate() {
            for (b, &j) in variables.iter().enumerate() {
                match (self.partition.places[i], self.partition.places[j]) {
                    ((None, i), (None, j)) => self.corner[(i, j)] += block[(a, b)],
                    ((Some(group), i), (Some(_), j)) => self.arms[group].0[(i, j)] += block[(a, b)],
                    ((Some(group), i), (None, j)) => self.arms[group].1[(i, j)] += block[(a, b)],
                    ((None, _), (Some(_), _)) => {}
                }
            }
        }
    }

    /// With `damping` added to the diagonal. A variable whose damping is infinite is held: its row of
    /// the root is zero. `None` if the matrix is not positive definite.
    pub fn root(&self, damping: &Vector) -> Option<InverseRoot<'a>> {
        let root_of = |mut block: Matrix, variables: &[usize]| {
            let free = Vector::from_iterator(
                variables.len(),
                variables.iter().map(|&i| f64::from(damping[i].is_finite())),
            );
            block = dense::scaled_twice(&block, &free);
            for (k, &i) in variables.iter().enumerate() {
                block[(k, k)] += if free[k] == 0.0 { 1.0 } else { damping[i] };
            }
            let inverse =
                block.cholesky()?.l().solve_lower_triangular(&Matrix::from_diagonal(&free))?;
            Some(inverse.transpose())
        };
        let (mut schur, mut arms) = (self.corner.clone(), Vec::new());
        for ((block, coupling), own) in self.arms.iter().zip(&self.partition.own) {
            let root = root_of(block.clone(), own)?;
            let whitened = root.tr_mul(coupling);
            schur -= whitened.tr_mul(&whitened);
            let follow = -&root * whitened;
            arms.push((root, follow));
        }
        Some(InverseRoot {
            partition: self.partition,
            corner: root_of(schur, &self.partition.shared)?,
            arms,
        })
    }
}

impl InverseRoot<'_> {
    /// Ru.
    pub fn times(&self, u: &Vector) -> Vector {
        let (Partition { shared, own, .. }, mut x) = (self.partition, u.clone());
        let corner = &self.corner * u.select_rows(shared);
        scatter(&mut x, shared, &corner);
        for ((root, follow), own) in self.arms.iter().zip(own) {
            scatter(&mut x, own, &(root * u.select_rows(own) + follow * &corner));
        }
        x
    }

    /// Rᵀg.
    pub fn whiten(&self, g: &Vector) -> Vector {
        let (Partition { shared, own, .. }, mut u) = (self.partition, g.clone());
        let mut corner = g.select_rows(shared);
        for ((root, follow), own) in self.arms.iter().zip(own) {
            let part = g.select_rows(own);
            corner += follow.tr_mul(&part);
            scatter(&mut u, own, &root.tr_mul(&part));
        }
        scatter(&mut u, shared, &self.corner.tr_mul(&corner));
        u
    }

    /// The diagonal of the inverse.
    pub fn variances(&self) -> Vector {
        let Partition { shared, own, places } = self.partition;
        let (mut all, squares) =
            (Vector::zeros(places.len()), |a: &Matrix| a.component_mul(a).column_sum());
        scatter(&mut all, shared, &squares(&self.corner));
        for ((root, follow), own) in self.arms.iter().zip(own) {
            scatter(&mut all, own, &(squares(root) + squares(&(follow * &self.corner))));
        }
        all
    }
}

fn scatter(to: &mut Vector, places: &[usize], values: &Vector) {
    places.iter().zip(values).for_each(|(&i, &value)| to[i] = value);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::linalg::dense::tests::random;

    #[test]
    fn the_root_inverts_what_is_not_held() {
        let seen = [vec![0, 1, 4], vec![5, 4, 0, 2], vec![4], vec![3, 0]];
        let partition = Partition::new(6, &seen);
        let (mut arrow, mut whole) = (Arrow::zeros(&partition), Matrix::identity(6, 6));
        for (seed, variables) in (0..).zip(&seen) {
            let (part, placed) =
                (random(5, variables.len(), seed), Matrix::identity(6, 6).select_rows(variables));
            arrow.add(variables, &part.tr_mul(&part));
            whole += (&part * &placed).tr_mul(&(&part * &placed));
        }
        for held in 0..6 {
            let (mut damping, mut stiff) = (Vector::repeat(6, 1.0), whole.clone());
            (damping[held], stiff[(held, held)]) = (f64::INFINITY, 1e14);
            let (root, inverse) = (arrow.root(&damping).unwrap(), stiff.try_inverse().unwrap());
            let g: Vector = random(6, 1, 9).column(0).into();
            assert!((root.times(&root.whiten(&g)) - &inverse * g).amax() < 1e-9);
            assert!((root.variances() - inverse.diagonal()).amax() < 1e-9);
        }
        assert_eq!(partition.colours(), 4);
    }
}

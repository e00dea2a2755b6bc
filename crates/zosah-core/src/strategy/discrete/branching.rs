//! The allowed designs that the models rank best, by branch and bound on one QP.
//!
//! A node fixes the first few discrete variables. Its children take the next one's values outwards
//! from the relaxed one, as in Schnorr and Euchner's enumeration. Each dive sets out from the open node
//! with the lowest bound.

use crate::{
    Matrix, Vector,
    descent::sqp::{Linearisation, Multipliers, Subproblem, step},
    linalg::{Qp, Range},
    space::Space,
};

/// Branch and bound may take about so many operations, but between these numbers of nodes.
const WORK: usize = 15_000_000;
const FEWEST_NODES: usize = 24;
const MOST_NODES: usize = 3_000;

pub struct Tree<'a> {
    subproblem: &'a Subproblem<'a>,
    space: &'a Space,
    /// The QP at the solution of the relaxation.
    linear: Linearisation,
    inverse_root: Matrix,
    ranges: Vec<Range>,
    /// The discrete variables.
    order: Vec<usize>,
}

#[derive(Clone)]
struct Node {
    /// No design below it promises less.
    bound: f64,
    /// The coordinates of the first variables of the order.
    fixed: Vec<f64>,
    /// The side on which the last of them has its next sibling.
    side: f64,
    /// The relaxed step of its parent.
    near: Vector,
}

impl<'a> Tree<'a> {
    /// Around the `relaxed` step. A violation costs its row's penalty.
    pub fn new(
        subproblem: &'a Subproblem,
        space: &'a Space,
        relaxed: Vector,
        multipliers: &Multipliers,
        penalties: &Vector,
    ) -> Option<Self> {
        let linear = subproblem.at(relaxed, multipliers, &subproblem.at_centre(multipliers));
        let inverse_root = step::inverse_root(subproblem, &linear, multipliers, 1.0)?;
        let mut ranges = subproblem.ranges(&linear, &subproblem.bare_ends(), f64::INFINITY);
        for (k, _) in subproblem.program.limits() {
            ranges[linear.gradient.len() + k].price =
                penalties[k] * linear.row_units[k] / linear.unit;
        }
        let order = space.discrete().collect();
        Some(Self { subproblem, space, linear, inverse_root, ranges, order })
    }

    /// Up to `count` steps to allowed designs, the best first. `merit` takes a step and its bound,
    /// both on the scale on which the relaxed step has 0, and gives `None` for a design that is not wanted.
    pub fn best(&self, count: usize, merit: impl Fn(&Vector, f64) -> Option<f64>) -> Vec<Vector> {
        let (n, model) = (self.subproblem.sizes.len(), self.subproblem.model);
        let work = n * n * (n + self.ranges.len()) + model.surrogate.points() * model.values.len();
        let mut nodes = (WORK / work).clamp(FEWEST_NODES, MOST_NODES);
        // Among very many variables, a dive fixes several at a time.
        let block = (4 * self.order.len()).div_ceil(nodes);
        let mut open =
            vec![Node { bound: 0.0, fixed: Vec::new(), side: 0.0, near: self.linear.step.clone() }];
        let mut found: Vec<(f64, Vector)> = Vec::new();
        while let Some(lowest) =
            (0..open.len()).min_by(|&a, &b| open[a].bound.total_cmp(&open[b].bound))
        {
            let mut node = open.swap_remove(lowest);
            let cutoff = found.get(count - 1).map_or(f64::INFINITY, |worst| worst.0);
            if nodes == 0 || node.bound > cutoff {
                break;
            }
            while let Some((bound, step)) = self.relax(&node).filter(|&(bound, _)| bound <= cutoff)
            {
                nodes = nodes.saturating_sub(1);
                (node.bound, node.near) = (bound, step);
                open.extend(self.sibling(&node, node.side));
                if node.fixed.len() == self.order.len() {
                    found.extend(merit(&node.near, bound).map(|merit| (merit, node.near)));
                    found.sort_by(|a, b| a.0.total_cmp(&b.0));
                    found.truncate(count);
                    break;
                }
                for &j in self.order[node.fixed.len()..].iter().take(block) {
                    let relaxed = model.x[j] + node.near[j];
                    let nearest = self.space.settle_one(j, relaxed);
                    node.fixed.push(nearest);
                    node.side = if nearest > relaxed { 1.0 } else { -1.0 };
                    open.extend(self.sibling(&node, -node.side));
                }
            }
        }
        found.into_iter().map(|(_, step)| step).collect()
    }

    /// The node whose last fixed variable is one value further on this `side`.
    fn sibling(&self, node: &Node, side: f64) -> Option<Node> {
        let last = node.fixed.len().checked_sub(1)?;
        let (j, Subproblem { model, lower, upper, .. }) = (self.order[last], self.subproblem);
        let next = self.space.neighbour(j, node.fixed[last], side)?;
        (lower[j]..=upper[j]).contains(&(next - model.x[j])).then(|| {
            let fixed = node.fixed[..last].iter().copied().chain([next]).collect();
            Node { fixed, side, ..node.clone() }
        })
    }

    /// A node's bound, and its relaxed step.
    fn relax(&self, node: &Node) -> Option<(f64, Vector)> {
        let (&Subproblem { model, sizes, .. }, linear) = (self.subproblem, &self.linear);
        let (mut ranges, mut near) = (self.ranges.clone(), node.near.clone());
        for (&j, &z) in self.order.iter().zip(&node.fixed) {
            near[j] = z - model.x[j];
            let shift = (near[j] - linear.step[j]) / sizes[j];
            ranges[j] = Range::hard(shift, shift);
        }

        let qp = Qp {
            inverse_root: &self.inverse_root,
            gradient: &linear.gradient,
            normals: &linear.normals,
            ranges: &ranges,
        };
        let minimum = qp.solve()?;

        let mut step = &linear.step + minimum.x.rows(0, sizes.len()).component_mul(sizes);
        self.order[..node.fixed.len()].iter().for_each(|&j| step[j] = near[j]);
        Some((linear.unit * qp.value(&minimum), step))
    }
}

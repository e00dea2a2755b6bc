//! A chart makes one smooth function of a few variables out of a fit or a constrained problem.
//!
//! The *basic* variables are eliminated: they follow the others, so that the active limits keep
//! holding, or so that the residuals stay as small as those variables can make them. An inequality
//! leaves a *slack* variable, whose bound at zero it becomes. So the check of a minimum needs to know
//! only one number and bounds.
//!
//! A point moves along the tangent, which misses the curved surface by δ = Gy − g(z). Its outputs y
//! are then taken back to the surface by the Jacobian: ŷ = y − J_B·δ. With limits, f(ŷ) is the
//! Lagrangian. In a fit it is the variable projection of Golub and Pereyra.

use super::sample::Sample;
use crate::{Matrix, Vector, problem::Program, space::Space};

pub struct Chart {
    pub centre: Sample,
    /// The variables that stay. The slacks come after them, with these names and upper bounds.
    pub kept: Vec<usize>,
    pub slacks: Vec<(String, f64)>,
    pub elimination: Elimination,
    /// The share of each of the `program`'s rows in the smooth f, and its weight in the merit. Without
    /// shares, f is the merit itself.
    pub program: Program,
    pub shares: Option<Vector>,
    pub penalties: Vector,
    /// Added to f, so that thresholds which are shares of |f| measure the gain that matters.
    pub shift: f64,
    /// The σ that the outputs give to f, or the noise that would not matter.
    pub noise: f64,
    /// A larger gain than this leaves the chart out of date.
    pub reach: f64,
}

pub struct Elimination {
    pub basic: Vec<usize>,
    /// J_B: the Jacobian's columns of the basic variables.
    pub response: Matrix,
    /// G, and g at the centre: the basic variables are off by `gauge`·y − `level`.
    pub gauge: Matrix,
    pub level: Vector,
    /// How they follow each of the chart's variables. For a slack, g moves as far.
    pub tangent: Matrix,
}

/// What the outputs at one point say of the surface beside it.
pub struct Reading {
    /// The corrected point, and the smooth f there.
    pub x: Vector,
    pub f: f64,
    /// What other limits, kinks and the bounds of the basic variables add to that.
    pub penalty: f64,
    /// What the correction took off f, and its length as a share of the sizes.
    pub correction: f64,
    pub miss: f64,
}

impl Elimination {
    /// That of the `basic` variables by a `gauge` with gauge·J_B = I. The slacks `release` them so.
    pub fn new(
        jacobian: &Matrix,
        basic: Vec<usize>,
        kept: &[usize],
        gauge: Matrix,
        level: Vector,
        release: &Matrix,
    ) -> Self {
        debug_assert_eq!(gauge.shape(), (basic.len(), jacobian.nrows()));
        debug_assert!(kept.iter().all(|j| !basic.contains(j)), "a basic variable is eliminated");
        let mut tangent = (-&gauge * jacobian.select_columns(kept))
            .resize_horizontally(kept.len() + release.ncols(), 0.0);
        tangent.columns_range_mut(kept.len()..).copy_from(release);
        Self { response: jacobian.select_columns(&basic), basic, gauge, level, tangent }
    }
}

impl Chart {
    /// The centre in the chart's own coordinates.
    pub fn origin(&self) -> Vector {
        self.centre
            .x
            .select_rows(&self.kept)
            .resize_vertically(self.kept.len() + self.slacks.len(), 0.0)
    }

    /// ∂x/∂z: a column for each of the chart's variables.
    pub fn frame(&self) -> Matrix {
        let Elimination { basic, tangent, .. } = &self.elimination;
        let mut frame = Matrix::zeros(self.centre.x.len(), tangent.ncols());
        self.kept.iter().enumerate().for_each(|(k, &j)| frame[(j, k)] = 1.0);
        basic.iter().zip(tangent.row_iter()).for_each(|(&j, row)| frame.set_row(j, &row));
        frame
    }

    /// Where the `step` from the origin leads along the tangent. If points have failed, as they may
    /// beyond a limit that curves, it leans inwards by so many slacks: `lean`.
    pub fn along_tangent(&self, step: &Vector, lean: f64) -> Vector {
        let (mut x, mut step) = (self.centre.x.clone(), step.clone());
        step.rows_range_mut(self.kept.len()..).add_scalar_mut(lean);
        self.kept.iter().zip(&step).for_each(|(&j, part)| x[j] += part);
        let Elimination { basic, tangent, .. } = &self.elimination;
        basic.iter().zip(&(tangent * step)).for_each(|(&j, part)| x[j] += part);
        x
    }

    fn f(&self, outputs: &Vector) -> f64 {
        match &self.shares {
            Some(shares) => self.program.smooth_f(outputs, shares),
            None => self.program.merit(outputs, &self.penalties),
        }
    }

    /// From a `sample` that was taken for this `step` from the origin.
    pub fn read(&self, space: &Space, step: &Vector, sample: &Sample) -> Reading {
        let Elimination { basic, response, gauge, level, tangent } = &self.elimination;
        let (outputs, slacks) = (sample.vector(), self.kept.len()..);
        let miss = gauge * &outputs
            - level
            - tangent.columns_range(slacks.clone()) * step.rows_range(slacks);
        let corrected = &outputs - response * &miss;
        let f = self.f(&corrected);
        let (mut x, sizes, mut outside) = (sample.x.clone(), space.sizes(&self.centre.x), 0.0);
        for (&j, part) in basic.iter().zip(&miss) {
            x[j] -= part;
            outside += (-space.margin(j, x[j]) / sizes[j]).max(0.0);
        }
        Reading {
            miss: (&x - &sample.x).component_div(&sizes).amax(),
            x,
            f: f + self.shift,
            penalty: self.program.merit(&corrected, &self.penalties) - f
                + outside * (f + self.shift).abs(),
            correction: self.f(&outputs) - f,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Goal, Variable};

    /// The least x + 2y on x² + y² = 5 is at (−1, −2). With y eliminated, f = x − 2√(5 − x²).
    #[test]
    fn the_value_along_the_tangent_is_that_on_the_limit() {
        let goal = Goal::default().limit("g", 5.0, 5.0);
        let sample = |x: Vector| {
            let outputs = vec![
                ("f".into(), (x[0] + 2.0 * x[1]).into()),
                ("g".into(), x.norm_squared().into()),
            ];
            let score = goal.judge(&outputs).unwrap();
            Sample::new(x, score.value, Some(score.row.unwrap().to_vec().into()))
        };
        let centre = sample(Vector::from_vec(vec![-1.0, -2.0]));
        let program = Program::new(&goal, &centre.outputs);
        let (m, g) = (centre.outputs.len(), program.rows[0].output);
        let (mut jacobian, mut gauge) = (Matrix::zeros(m, 2), Matrix::zeros(1, m));
        jacobian.row_mut(0).copy_from_slice(&[1.0, 2.0]);
        jacobian.row_mut(g).copy_from_slice(&[-2.0, -4.0]);
        gauge[g] = -0.25;
        let elimination = Elimination::new(
            &jacobian,
            vec![1],
            &[0],
            gauge,
            Vector::repeat(1, -1.25),
            &Matrix::zeros(1, 0),
        );
        let (shares, penalties) = (Some(Vector::zeros(1)), Vector::zeros(1));
        let chart = Chart {
            centre,
            kept: vec![0],
            slacks: Vec::new(),
            elimination,
            program,
            shares,
            penalties,
            shift: 0.0,
            noise: 0.0,
            reach: 1.0,
        };
        let space = Space::new(&[Variable::new(-1.0), Variable::new(-2.0)], &goal).unwrap();
        for h in [-0.01, 0.002, 0.01] {
            let step = Vector::repeat(1, h);
            let reading = chart.read(&space, &step, &sample(chart.along_tangent(&step, 0.0)));
            let (x, cubic) = (h - 1.0, h.abs().powi(3));
            assert!((reading.f - (x - 2.0 * (5.0 - x * x).sqrt())).abs() < cubic);
            assert!((reading.x.norm_squared() - 5.0).abs() < cubic);
        }
    }
}

//! Smooth problems whose minimum is zero. All but the last are Moré, Garbow and Hillstrom's.

pub struct Problem {
    pub name: &'static str,
    pub start: Vec<f64>,
    pub f: fn(&[f64]) -> f64,
}

pub fn all() -> Vec<Problem> {
    let problem = |name, f: fn(&[f64]) -> f64, start| Problem { name, start, f };
    vec![
        problem("Rosenbrock", rosenbrock, [-1.2, 1.0].repeat(5)),
        problem("Powell", powell, [3.0, -1.0, 0.0, 1.0].repeat(3)),
        problem("boundary value", boundary_value, grid(10).map(|t| t * (t - 1.0)).collect()),
        problem("Brown", brown_almost_linear, vec![0.5; 15]),
        problem("Broyden", broyden_tridiagonal, vec![-1.0; 20]),
        problem("quadratic", coupled_quadratic, vec![0.0; 16]),
    ]
}

fn grid(n: usize) -> impl Iterator<Item = f64> {
    (1..=n).map(move |i| i as f64 / (n + 1) as f64)
}

fn squares(residuals: impl IntoIterator<Item = f64>) -> f64 {
    residuals.into_iter().map(|residual| residual * residual).sum()
}

/// Each variable between its neighbours, with zeros past the ends.
fn stencils(x: &[f64]) -> impl Iterator<Item = [f64; 3]> {
    let at = |i: usize| x.get(i).copied().unwrap_or(0.0);
    (0..x.len()).map(move |i| [at(i.wrapping_sub(1)), x[i], at(i + 1)])
}

fn rosenbrock(x: &[f64]) -> f64 {
    squares(x.chunks(2).flat_map(|x| [10.0 * (x[1] - x[0] * x[0]), 1.0 - x[0]]))
}

fn powell(x: &[f64]) -> f64 {
    squares(x.chunks(4).flat_map(|x| {
        [
            x[0] + 10.0 * x[1],
            5f64.sqrt() * (x[2] - x[3]),
            (x[1] - 2.0 * x[2]).powi(2),
            10f64.sqrt() * (x[0] - x[3]).powi(2),
        ]
    }))
}

fn boundary_value(x: &[f64]) -> f64 {
    let h = 1.0 / (x.len() + 1) as f64;
    squares(
        stencils(x).zip(grid(x.len())).map(|([left, x, right], t)| {
            2.0 * x - left - right + h * h * (x + t + 1.0).powi(3) / 2.0
        }),
    )
}

fn brown_almost_linear(x: &[f64]) -> f64 {
    let excess = x.iter().sum::<f64>() - (x.len() + 1) as f64;
    let linear = x[..x.len() - 1].iter().map(|x| x + excess);
    squares(linear.chain([x.iter().product::<f64>() - 1.0]))
}

fn broyden_tridiagonal(x: &[f64]) -> f64 {
    squares(stencils(x).map(|[left, x, right]| (3.0 - 2.0 * x) * x - left - 2.0 * right + 1.0))
}

/// Schwefel's sum of squared partial sums, with its minimum moved off the origin.
fn coupled_quadratic(x: &[f64]) -> f64 {
    squares(x.iter().zip(1..).scan(0.0, |sum, (x, i)| {
        *sum += x - f64::from(i).sin();
        Some(*sum)
    }))
}

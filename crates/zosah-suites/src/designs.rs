//! Designs with inequality limits and a known optimum.

use zosah::Variable;

/// An objective and its limited numbers, each of about unit size and feasible at 0 or below.
pub type Simulate = fn(&[f64]) -> (f64, Vec<f64>);

/// A problem with limits.
pub struct Design {
    pub name: &'static str,
    pub variables: Vec<Variable>,
    pub best: f64,
    pub simulate: Simulate,
}

const FREE: &[(f64, f64)] = &[(f64::NEG_INFINITY, f64::INFINITY)];

/// `bounds` is repeated to the length of `start`.
fn design(
    name: &'static str,
    start: &[f64],
    bounds: &[(f64, f64)],
    best: f64,
    simulate: Simulate,
) -> Design {
    let variable = |(&start, &bounds): (&f64, &(f64, f64))| {
        let mut variable = Variable::new(start);
        (variable.lower, variable.upper) = bounds;
        variable
    };
    let variables = start.iter().zip(bounds.iter().cycle()).map(variable).collect();
    Design { name, variables, best, simulate }
}

/// The numbers are those of Hock and Schittkowski's collection.
pub fn designs() -> Vec<Design> {
    let spring = [(0.05, 2.0), (0.25, 1.3), (2.0, 15.0)];
    vec![
        design("12", &[0.0, 0.0], FREE, -30.0, |x| {
            let f = x[0] * x[0] / 2.0 + x[1] * x[1] - x[0] * x[1] - 7.0 * (x[0] + x[1]);
            (f, vec![(4.0 * x[0] * x[0] + x[1] * x[1]) / 25.0 - 1.0])
        }),
        design("29", &[1.0; 3], FREE, -16.0 * 2f64.sqrt(), |x| {
            let size = x[0] * x[0] + 2.0 * x[1] * x[1] + 4.0 * x[2] * x[2];
            (-x[0] * x[1] * x[2], vec![size / 48.0 - 1.0])
        }),
        design("43", &[0.0; 4], FREE, -44.0, rosen_suzuki),
        design("100", &[1.0, 2.0, 0.0, 4.0, 0.0, 1.0, 1.0], FREE, 680.630_057_4, wong),
        design("three bars", &[0.9, 0.9], &[(0.01, 1.0)], 263.895_843_4, |x| {
            let root = 2f64.sqrt();
            let area = root * x[0] * x[0] + 2.0 * x[0] * x[1];
            let stresses = [(root * x[0] + x[1]) / area, x[1] / area, (x[0] + root * x[1]).recip()];
            (100.0 * (2.0 * root * x[0] + x[1]), stresses.map(|stress| stress - 1.0).to_vec())
        }),
        design("spring", &[0.07, 0.6, 12.0], &spring, 0.012_665_233, |x| {
            let (wire, coil, turns) = (x[0], x[1], x[2]);
            let shear =
                (4.0 * coil * coil - wire * coil) / (12566.0 * wire.powi(3) * (coil - wire));
            let limited = vec![
                1.0 - coil.powi(3) * turns / (71785.0 * wire.powi(4)),
                shear + (5108.0 * wire * wire).recip() - 1.0,
                1.0 - 140.45 * wire / (coil * coil * turns),
                (wire + coil) / 1.5 - 1.0,
            ];
            ((turns + 2.0) * coil * wire * wire, limited)
        }),
        beam(3),
        beam(5),
        beam(8),
        beam(12),
    ]
}

fn rosen_suzuki(x: &[f64]) -> (f64, Vec<f64>) {
    let form = |squares: [f64; 4], slopes: [f64; 4]| -> f64 {
        (0..4).map(|i| (squares[i] * x[i] + slopes[i]) * x[i]).sum()
    };
    let limited = vec![
        form([1.0; 4], [1.0, -1.0, 1.0, -1.0]) / 8.0 - 1.0,
        form([1.0, 2.0, 1.0, 2.0], [-1.0, 0.0, 0.0, -1.0]) / 10.0 - 1.0,
        form([2.0, 1.0, 1.0, 0.0], [2.0, -1.0, 0.0, -1.0]) / 5.0 - 1.0,
    ];
    (form([1.0, 1.0, 2.0, 1.0], [-5.0, -5.0, -21.0, 7.0]), limited)
}

fn wong(x: &[f64]) -> (f64, Vec<f64>) {
    let [a, b, c, d, e, f, g] = std::array::from_fn(|i| x[i]);
    let squares = (a - 10.0).powi(2) + 5.0 * (b - 12.0).powi(2) + 3.0 * (d - 11.0).powi(2);
    let rest = c.powi(4) + 10.0 * e.powi(6) + 7.0 * f * f + g.powi(4) - 4.0 * f * g;
    let limited = vec![
        (2.0 * a * a + 3.0 * b.powi(4) + c + 4.0 * d * d + 5.0 * e) / 127.0 - 1.0,
        (7.0 * a + 3.0 * b + 10.0 * c * c + d - e) / 282.0 - 1.0,
        (23.0 * a + b * b + 6.0 * f * f - 8.0 * g) / 196.0 - 1.0,
        (4.0 * a * a + b * b - 3.0 * a * b + 2.0 * c * c + 5.0 * f - 11.0 * g) / 20.0,
    ];
    (squares + rest - 10.0 * f - 8.0 * g, limited)
}

/// The lightest cantilever of `n` square segments whose tip sags no more than that of the start.
/// The sag is Σ cᵢ/xᵢ³, so the least Σ xᵢ is (Σ cᵢ^¼)^(4/3).
fn beam(n: usize) -> Design {
    fn compliances(n: usize) -> impl Iterator<Item = f64> {
        (0..n).map(move |i| (3 * i * i + 3 * i + 1) as f64 * 125.0 / n.pow(3) as f64)
    }
    let best = compliances(n).map(|c| c.powf(0.25)).sum::<f64>().powf(4.0 / 3.0);
    design("beam", &vec![5.0; n], &[(0.1, 10.0)], best, |x| {
        let sag: f64 = compliances(x.len()).zip(x).map(|(c, x)| c / x.powi(3)).sum();
        (x.iter().sum(), vec![sag - 1.0])
    })
}

//! Prints the simulations, the points, f, x and the errors of a fit to two experiments.

use zosah::{Case, Options};

fn main() -> Result<(), zosah::Error> {
    let measured: [&[f64]; 2] = [&[4.1, 2.9, 2.5, 2.2, 2.0, 1.8], &[4.0, 2.2, 1.9, 1.7]];
    let rational = |x: &[f64], case: usize| -> Vec<f64> {
        let curve = |t: i32| x[0] / (1.0 + x[2] * f64::from(t)) + x[1];
        (0..).zip(measured[case]).map(|(t, y)| curve(t) - y).collect()
    };
    let cases =
        vec![Case::new("cold").variables([0, 1, 2]), Case::new("warm").variables([0, 1, 3])];
    let options = Options::new().seed(11).width(6).cases(cases);
    let report = options.least_squares_cases(rational, &[1.0; 4])?;
    let errors = report.uncertainty.iter().flat_map(|known| &known.standard_errors).flatten();
    print!("{} {} {}", report.evaluations, report.points, report.f);
    report.x.iter().chain(errors).for_each(|value| print!(" {value}"));
    Ok(())
}

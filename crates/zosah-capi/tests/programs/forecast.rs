//! Prints the evaluations, x and the named results of a fit with priors, noise levels and intervals.

use zosah::{EndKind, Options, Outcome, Prior};

fn main() -> Result<(), zosah::Error> {
    let rational = |x: &[f64]| {
        let curve = |t: i32| x[0] / (1.0 + x[1] * f64::from(t)) + x[2];
        let measured = [4.1, 2.9, 2.5, 2.2, 2.0, 1.8, 1.9, 1.6, 1.7, 1.5, 1.6, 1.4];
        let residuals: Vec<_> = (0..).zip(measured).map(|(t, y)| curve(t) - y).collect();
        Outcome::outputs([("residuals", residuals.into()), ("later", curve(12).into())])
    };
    let options = Options::new()
        .prior(1, Prior::LogNormal { median: 1.0, sigma: 0.5 })
        .prior(2, Prior::Normal { mean: 1.0, sigma: 0.3 })
        .noise_groups(&[["7"; 6], ["2"; 6]].concat());
    let options = options.predictions(1).intervals(0.9).seed(11).width(6);
    let report = options.least_squares(rational, &[1.0; 3])?;
    let (known, likelihood) = (report.uncertainty.unwrap(), report.likelihood.unwrap());
    let found = known.intervals.unwrap();
    let ends = [found.parameters, found.predictions].concat().concat();

    let mut numbers = [report.x, report.predictions].concat();
    numbers.extend(known.prediction_errors.iter().flatten());
    numbers.extend(ends.iter().map(|end| end.value));
    numbers.extend(ends.iter().map(|end| f64::from(end.kind == EndKind::Unsure)));
    numbers.extend(likelihood.noise_levels.iter().rev().map(|&(_, level)| level));
    numbers.extend([likelihood.misfit, likelihood.negative_log_likelihood]);
    print!("{}", report.evaluations);
    numbers.iter().for_each(|value| print!(" {value}"));
    Ok(())
}

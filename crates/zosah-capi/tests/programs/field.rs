//! Prints the evaluations, x and the draws of a fit with a field of each kind.

use zosah::{Field, Kernel, Options, Outcome, Posterior, Prior};

fn main() -> Result<(), zosah::Error> {
    let sums = |x: &[f64]| {
        let residuals = Vec::from_iter((0..3).map(|i| x[i] + x[i + 4] - (i as f64 + 1.0)));
        Outcome::outputs([("residuals", residuals.into()), ("sum", (x[3] + x[6]).into())])
    };
    let places = [0.0, 0.0, 1.0, 0.0, 0.0, 3.0];
    let kernel = Field::kernel(vec![0, 1, 2], &places, &[2.0, 4.0], Kernel::Gaussian)?;
    let matrix = Field::covariance(vec![6, 3], &[4.0, 1.0, 1.0, 2.0])?;
    let ensemble = Field::ensemble(vec![4, 5], &[1.0, 2.0, -1.0, 0.0, 0.0, 1.0, 2.0, -1.0])?;
    let sigmas = [&[1.0, 1.0, 1.0, 0.5], ensemble.sigmas(), &matrix.sigmas()[..1]].concat();
    let mut options = Options::new().field(kernel).field(matrix).field(ensemble);
    for (index, sigma) in sigmas.into_iter().enumerate() {
        options = options.prior(index, Prior::Normal { mean: 0.0, sigma });
    }
    let options = options.absolute_errors(true).predictions(1).samples(8).seed(11).width(6);
    let report = options.least_squares(sums, &[0.0; 7])?;
    let Posterior { draws, prior, is_sound, .. } = report.posterior.unwrap();

    let mut numbers = report.x;
    numbers.extend(draws.iter().flat_map(|draw| draw.x.to_vec()));
    numbers.push(is_sound.into());
    numbers.extend(draws.iter().filter_map(|draw| draw.misfit));
    for draws in [draws, prior] {
        numbers.extend(draws.iter().flat_map(|draw| &draw.predictions));
        numbers.extend(Posterior::quantiles(&draws).concat());
    }
    print!("{}", report.evaluations);
    numbers.iter().for_each(|value| print!(" {value}"));
    Ok(())
}

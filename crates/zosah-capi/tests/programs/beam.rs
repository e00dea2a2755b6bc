//! Prints the evaluations, f, x and the multipliers of a beam, and then of one from a catalogue.

fn main() -> Result<(), zosah::Error> {
    let beam = |x: &[f64]| (x[0] * x[1], vec![6e6 / (x[0] * (x[1] * x[1])), x[1] / x[0]]);
    let free = zosah::Options::new().seed(11).width(6).bounds(&[5.0; 2], &[100.0, 200.0]);
    let free = free.limits(&[f64::NEG_INFINITY, 1.0], &[150.0, 4.0]);
    let stock = free.clone().catalogue(0, &[30.0, 10.0, 12.0, 15.0, 20.0]).integers(&[false, true]);
    for options in [free, stock] {
        let report = options.minimize(beam, &[20.0, 20.0])?;
        print!("{} {} {} {} ", report.evaluations, report.f, report.x[0], report.x[1]);
        report.limits.iter().for_each(|limit| print!("{} ", limit.multiplier.unwrap_or(f64::NAN)));
    }
    Ok(())
}

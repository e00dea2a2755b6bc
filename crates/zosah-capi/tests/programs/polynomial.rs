//! Prints the evaluations, f and x of a run.

fn main() -> Result<(), zosah::Error> {
    let polynomial = |x: &[f64]| {
        let coupling = x[0] * x[1] - 1.0;
        let terms = x.iter().zip(1..).map(|(x, i)| f64::from(i) * ((x - 1.0) * (x - 1.0)));
        terms.fold(coupling * coupling + 0.5, |sum, term| sum + term)
    };
    let report = zosah::Options::new().seed(11).width(6).minimize(polynomial, &[0.0; 4])?;
    print!("{} {}", report.evaluations, report.f);
    report.x.iter().for_each(|value| print!(" {value}"));
    Ok(())
}

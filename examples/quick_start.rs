//! A closure and a start are all that zosah needs.

fn main() -> Result<(), zosah::Error> {
    let rosenbrock = |x: &[f64]| (1.0 - x[0]).powi(2) + 100.0 * (x[1] - x[0] * x[0]).powi(2);
    let report = zosah::minimize(rosenbrock, &[-1.2, 1.0])?;
    println!("{report}\nx = {:.6?}", report.x);
    assert!(report.success());
    assert!(report.x.iter().all(|x| (x - 1.0).abs() < 1e-4));
    Ok(())
}

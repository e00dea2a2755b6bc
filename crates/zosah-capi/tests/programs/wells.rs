//! Prints the starts, the doubt, and f, x, the count and the check of each minimum.

fn main() -> Result<(), zosah::Error> {
    let wells = |x: &[f64]| {
        let (a, b) = (x[0] * x[0] - 1.0, x[1] * x[1] - 1.0);
        (a * a + b * b) + (0.25 * x[0] + 0.125 * x[1])
    };
    let options = zosah::Options::new().starts(9).width(6).bounds(&[-2.0; 2], &[2.0; 2]);
    let report = options.minimize(wells, &[1.5, 1.5])?;
    print!("{} {} ", report.starts, u8::from(report.may_have_missed));
    for one in &report.minima {
        print!("{} {} {} {} {} ", one.f, one.x[0], one.x[1], one.count, u8::from(one.is_checked));
    }
    Ok(())
}

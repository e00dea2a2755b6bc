//! What periodic switching saves, and how much of that the cache provides.

use zosah::{Classic, Method, Options};

use crate::{Outcome, chain};

pub fn measure() -> Outcome {
    println!("switching: classic, m = 30, η = 0.1, five steps");
    let run = |period, options: Options| {
        let classic = Classic { step_size: Some(0.1), period, ..Classic::default() };
        options.method(Method::Classic(classic)).max_steps(5).minimize(chain, &[-1.2; 30])
    };
    let (every_step, kept) = (run(1, Options::new())?, run(5, Options::new())?);
    let uncached = run(5, Options::new().cache_size(0))?;
    println!("  T = 1: {} evaluations", every_step.evaluations);
    println!("  T = 5: {} evaluations, {} cache hits", kept.evaluations, kept.cache_hits);
    let x = if uncached.x == kept.x { "the same x" } else { "ANOTHER x" };
    println!("  T = 5, no cache: {} evaluations, {x}", uncached.evaluations);
    Ok(())
}

//! Writes a trace with one lane for each worker. Open it at <https://ui.perfetto.dev>.
//!
//! The file is the first argument, or `zosah-trace.json` in the temporary folder.

use std::{env, fs, thread, time::Duration};

use zosah::{Options, Trace};

/// Takes from 2 to 8 ms, depending on the point.
fn simulate(x: &[f64]) -> f64 {
    let value = x.windows(2).map(|x| (x[0] - 1.0).powi(2) + 5.0 * (x[1] - x[0]).powi(2)).sum();
    // A span of your own shows inside its evaluation.
    let _solving = tracing::info_span!("solve").entered();
    thread::sleep(Duration::from_millis(2 + f64::to_bits(value).count_ones() as u64 % 7));
    value
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = env::args_os().nth(1).map_or(env::temp_dir().join("zosah-trace.json"), Into::into);
    let trace = Trace::create(&path)?;
    let report =
        trace.record(|| Options::new().workers(4).max_steps(5).minimize(simulate, &[0.0; 6]))?;
    trace.finish()?;
    println!("{report}\nthe trace is in {}", path.display());

    let spans = fs::read_to_string(path)?.matches(r#""name":"evaluation""#).count();
    assert_eq!(spans as u64, report.evaluations);
    Ok(())
}

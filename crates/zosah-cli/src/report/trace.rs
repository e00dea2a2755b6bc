//! The journal's evaluations in Chrome's trace format, which Perfetto opens.

use std::collections::BTreeSet;

use serde_json::json;

use super::run::Run;

/// One lane for each worker.
pub fn trace(run: &Run) -> String {
    let origin = run.jobs.iter().map(|evaluation| evaluation.started).fold(f64::INFINITY, f64::min);
    let workers: BTreeSet<_> = run.jobs.iter().map(|e| e.worker).collect();
    let lanes = workers.into_iter().map(|worker| {
        let name = format!("worker {worker}");
        json!({ "name": "thread_name", "ph": "M", "pid": 1, "tid": worker + 1, "args": { "name": name } })
    });
    let spans = run.jobs.iter().map(|evaluation| {
        json!({
            "name": "evaluation",
            "ph": "X",
            "pid": 1,
            "tid": evaluation.worker + 1,
            "ts": ((evaluation.started - origin) * 1e6).round(),
            "dur": evaluation.duration.as_micros() as u64,
            "args": { "id": evaluation.id.0, "round": evaluation.round, "f": evaluation.value },
        })
    });
    let events: Vec<_> = lanes.chain(spans).map(|event| event.to_string()).collect();
    format!("[\n{}\n]\n", events.join(",\n"))
}

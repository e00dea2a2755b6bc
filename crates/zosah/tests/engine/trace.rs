//! The trace, as Perfetto would read it.

use std::{collections::BTreeMap, fs};

use serde_json::Value;
use zosah::{ErrorKind, Trace};

use crate::{START, Scratch, classic, valley};

fn number(event: &Value, pointer: &str) -> u64 {
    event.pointer(pointer).and_then(Value::as_u64).unwrap_or_else(|| panic!("{pointer} of {event}"))
}

fn contains(outer: &Value, inner: &Value) -> bool {
    let end = |event| number(event, "/ts") + number(event, "/dur");
    number(outer, "/ts") <= number(inner, "/ts") && end(inner) <= end(outer)
}

#[test]
fn each_evaluation_is_one_span_in_its_workers_lane() {
    let scratch = Scratch::new();
    let path = scratch.folder.path().join("trace.json");
    let trace = Trace::create(&path).unwrap();
    let options = classic().workers(3);
    let options = options.max_steps(6).keep_history(true);
    let objective = |x: &[f64]| tracing::info_span!("solve").in_scope(|| valley(x));
    let report = trace.record(|| options.minimize(objective, &START)).unwrap();
    trace.finish().unwrap();

    let events: Vec<Value> = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    let named = |name: &'static str| events.iter().filter(move |event| event["name"] == name);
    let lanes: BTreeMap<_, _> =
        named("thread_name").map(|event| (number(event, "/tid"), &event["args"]["name"])).collect();
    let spans: BTreeMap<_, _> =
        named("evaluation").map(|event| (number(event, "/args/id"), event)).collect();

    assert_eq!(named("evaluation").count() as u64, report.evaluations);
    for done in &report.history {
        let span = spans[&done.id.0];
        assert_eq!(*lanes[&number(span, "/tid")], format!("worker {}", done.worker.unwrap()));
        assert!(named("solve").any(|inner| inner["tid"] == span["tid"] && contains(span, inner)));
        assert!(
            named("step").any(|step| step["args"]["step"] == done.step && contains(step, span))
        );
    }
    assert!(named("evaluation").any(|span| span["args"]["plane"] == 1));
    for (inner, outer) in [("evaluation", "batch"), ("batch", "step"), ("step", "run")] {
        let stray = named(inner).find(|inner| !named(outer).any(|outer| contains(outer, inner)));
        assert_eq!(stray, None);
    }
    let total = |field| named("batch").map(|batch| number(batch, field)).sum::<u64>();
    assert_eq!(total("/args/fresh"), report.evaluations);
    assert!((1..=report.cache_hits).contains(&total("/args/cache_hits")));
    assert_eq!(named("run").next().unwrap()["args"]["stop"], "budget");
}

#[test]
fn a_trace_that_cannot_be_made_is_named() {
    let scratch = Scratch::new();
    let error = Trace::create(scratch.folder.path().join("missing/trace.json")).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Io);
    assert!(error.to_string().contains("trace.json"));
}

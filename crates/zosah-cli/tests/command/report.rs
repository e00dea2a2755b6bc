//! The page and the traces. `test_browser.py` looks at the page in Chromium.

use rustix::process::Signal;
use serde_json::Value;

use crate::sandbox::{BOWL, Sandbox, wait_until};

fn page(sandbox: &Sandbox) -> String {
    sandbox.zosah("report problem.toml").exits(0);
    sandbox.read("problem.run/report.html")
}

#[test]
fn sensitivity_is_the_slope_of_each_parameter_alone() {
    let sandbox = Sandbox::new(
        r#"command = '''awk '{printf "%.17g\n", 3*$2 - 50*$3}' '''
        [parameters]
        idle = { start = 1, lower = 0, upper = 10 }
        weak = { start = 1, lower = 0, upper = 10 }
        strong = { start = 1, lower = 0, upper = 10 }"#,
    );
    sandbox.run("-j 1 --max-evaluations 60").exits(0);
    let page = page(&sandbox);
    let section = page.split_once(r#"id="sensitivity""#).unwrap().1;
    let rows: Vec<_> = section.split("<tr>").skip(2).take(3).collect();
    for (row, (name, change)) in rows.iter().zip([("strong", "-5"), ("weak", "0.3"), ("idle", "0")])
    {
        assert!(row.starts_with(&format!("<th>{name}</th>")), "{row}");
        assert!(
            row.contains(&format!(r#"<td>{change}<span class="note"> for a move of 0.1<"#)),
            "{row}"
        );
    }
    assert!(page.contains("at its upper bound") && page.contains("at its lower bound"));
}

#[test]
fn a_parameter_that_spans_decades_moves_by_a_ratio() {
    let sandbox = Sandbox::shell("cat", "", "start = 2, lower = 0.001, upper = 1000");
    sandbox.run("--max-evaluations 4").exits(0);
    // 2 × ln(1e6) / 100, where 1% of the distance between the bounds would be 10.
    assert!(page(&sandbox).contains(r#"<td>0.276<span class="note"> for a move of 0.28<"#));
}

#[test]
fn a_live_or_killed_run_has_a_page() {
    let sandbox = Sandbox::shell("awk '{exit $1 != 2}' && echo 9 || sleep 300", "", "start = 2");
    let running = sandbox.start("-j 2");
    wait_until(|| sandbox.path("problem.run/best.csv").exists());
    let live = page(&sandbox);
    assert!(live.contains("unfinished") && live.contains(r#"<dd id="best">9</dd>"#));
    running.signal(Signal::KILL);
    running.wait();
    assert_eq!(page(&sandbox), live);
}

#[test]
fn a_run_without_a_value_shows_its_failure_as_text() {
    let sandbox = Sandbox::shell("echo '<script>alert(1)</script>' >&2; exit 1", "", "start = 2");
    sandbox.run("--max-evaluations 1").exits(1);
    let page = page(&sandbox);
    assert!(page.contains("crash: 1 of 1") && page.contains("&lt;script&gt;alert(1)"));
    assert!(!page.contains("<script"));
}

#[test]
fn both_traces_have_a_span_for_each_evaluation() {
    let sandbox = Sandbox::new(BOWL);
    sandbox.run("-j 2 --max-evaluations 9 --trace live.json").exits(0);
    sandbox.zosah("report problem.run --trace later.json").exits(0);
    for name in ["live.json", "later.json"] {
        let trace: Value = serde_json::from_str(&sandbox.read(name)).unwrap();
        let events = trace.get("traceEvents").unwrap_or(&trace).as_array().unwrap();
        let is_span = |event: &&Value| event["name"] == "evaluation" && event["ph"] != "E";
        assert_eq!(events.iter().filter(is_span).count(), 9, "{name}");
    }
}

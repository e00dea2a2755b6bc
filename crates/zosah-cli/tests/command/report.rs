//! The page and the traces. `test_browser.py` looks at the page in Chromium.

use rustix::process::Signal;
use serde_json::Value;

use crate::sandbox::{BOWL, Sandbox, wait_until};

fn page(sandbox: &Sandbox) -> String {
    sandbox.zosah("report problem.toml").exits(0);
    sandbox.read("problem.run/report.html")
}

/// Each row of the local effects on one `output`: the parameter, its step, and the changes down and up.
fn local_effects(page: &str, output: &str) -> Vec<(String, [f64; 3])> {
    let section = page.split_once(r#"id="local""#).unwrap().1;
    let table = section.split_once(&format!("<strong>{output}</strong>")).unwrap().1;
    let inside = |cell: &str| cell.split(['>', '<']).nth(1).unwrap().to_owned();
    let row = |row: &str| {
        let cells: Vec<_> = row.split("<td").map(inside).collect();
        let name = row.split(['>', '<']).nth(2).unwrap().to_owned();
        (name, [1, 2, 3].map(|at| cells[at].parse().unwrap()))
    };
    table.split("</table>").next().unwrap().split("<tr>").skip(2).map(row).collect()
}

#[track_caller]
fn assert_effects(found: &[(String, [f64; 3])], expected: &[(&str, [f64; 3])], share: f64) {
    assert_eq!(found.len(), expected.len(), "{found:?}");
    for (name, figures) in expected {
        let (_, own) = found.iter().find(|(own, _)| own == name).unwrap();
        let is_near = |(a, b): (&f64, &f64)| (a - b).abs() <= share * b.abs() + 1e-6;
        assert!(own.iter().zip(figures).all(is_near), "{found:?}");
    }
}

#[test]
fn local_effects_are_those_of_each_parameter_alone_the_largest_first() {
    let sandbox = Sandbox::new(
        r#"command = '''awk '{printf "%.17g\n", 3*$2 - 50*$3}' '''
        [parameters]
        idle = { start = 1, lower = 0, upper = 10 }
        weak = { start = 1, lower = 0, upper = 10 }
        strong = { start = 1, lower = 0, upper = 10 }"#,
    );
    sandbox.run("-j 1 --max-evaluations 60").exits(0);
    let page = page(&sandbox);
    let found = local_effects(&page, "f");
    let expected =
        [("strong", [0.1, 5.0, -5.0]), ("weak", [0.1, -0.3, 0.3]), ("idle", [0.1, 0.0, 0.0])];
    assert_effects(&found, &expected, 0.02);
    assert_eq!(found[0].0, "strong");
    assert!(page.contains("at its upper bound") && page.contains("at its lower bound"));
}

#[test]
fn rounded_values_give_the_true_slope_and_not_a_rounding_step() {
    let parameters =
        ["a", "b", "c"].map(|name| format!("{name} = {{ start = 0.5, lower = 0, upper = 1 }}\n"));
    let command = r#"command = '''awk '{printf "%.2f\n", 9.73499 + $1 + $2 + $3}' '''"#;
    let sandbox = Sandbox::new(&format!("{command}\n[parameters]\n{}", parameters.concat()));
    sandbox.run("-j 4").exits(0);
    let expected = ["a", "b", "c"].map(|name| (name, [0.01, -0.01, 0.01]));
    assert_effects(&local_effects(&page(&sandbox), "f"), &expected, 0.2);
}

#[test]
fn at_a_minimum_both_moves_are_worse_and_a_step_may_be_a_ratio() {
    let sandbox = Sandbox::new(
        r#"command = '''awk '{printf "%.12g", 9*($1-3)^2 + ($1+$2-8)^2 + 1}' '''
        [parameters]
        a = { start = 1, lower = 0, upper = 10 }
        b = { start = 1, lower = 0.1, upper = 100 }"#,
    );
    sandbox.run("-j 2").stops("converged");
    // The step of `b` is 5 × ln(1000) / 100, where 1% of the distance between its bounds would be 1.
    let expected = [("a", [0.1, 0.1, 0.1]), ("b", [0.35, 0.119, 0.119])];
    assert_effects(&local_effects(&page(&sandbox), "f"), &expected, 0.15);
}

#[test]
fn each_active_limit_has_its_own_effects() {
    let sandbox = Sandbox::new(
        r#"command = '''awk '{printf "m = %.12g\ns = %.12g\n", $1 + $2, 4 / $1 + 1 / $2}' '''
        objective.output = "mass"
        [outputs]
        mass = { label = "m =", upper = 100 }
        sag = { label = "s =", upper = 1 }
        [parameters]
        a = { start = 9, lower = 1, upper = 11 }
        b = { start = 9, lower = 1, upper = 11 }"#,
    );
    sandbox.run("-j 3").finds(9.0, &[("a", 6.0), ("b", 3.0)]);
    let page = page(&sandbox);
    assert_effects(
        &local_effects(&page, "mass"),
        &[("a", [0.1, -0.1, 0.1]), ("b", [0.1, -0.1, 0.1])],
        0.02,
    );
    let expected = [("a", [0.1, 0.0113, -0.0109]), ("b", [0.1, 0.0115, -0.0108])];
    assert_effects(&local_effects(&page, "sag"), &expected, 0.05);
    assert_eq!(page.matches("<details").count(), 2);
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

//! A mistake in the problem file gives its line and a suggestion, before any simulator runs.

use crate::sandbox::Sandbox;

const PROBLEM: &str = r#"command = 'echo run >> "$LOG"; echo 1'
timeout = "30s"
link = ["mesh"]
[templates]
"in.txt" = "in.tmpl"
[objective]
label = "cost ="
[parameters]
width = { start = 1, lower = 0, upper = 2 }
"#;

#[track_caller]
fn refused(file: &str, (from, to): (&str, &str), line: usize, advice: &str) {
    let sandbox = Sandbox::new(PROBLEM);
    sandbox.write("in.tmpl", "title\nw = {{width}}\n");
    sandbox.write("mesh/cells", "");
    sandbox.edit(file, from, to);
    sandbox.run("").exits(2).says(&format!("{file}, line {line}: ")).says(advice);
    assert!(sandbox.log().is_empty() && !sandbox.path("problem.run").exists());
}

#[test]
fn an_unknown_or_misplaced_key() {
    refused("problem.toml", ("timeout", "timeuot"), 2, "did you mean `timeout`?");
    refused("problem.toml", ("label", "lable"), 7, "did you mean `label`?");
    refused("problem.toml", ("upper", "max"), 9, "did you mean `upper`?");
    refused("problem.toml", ("[parameters]", "[params]"), 8, "did you mean `parameters`?");
    refused("problem.toml", ("timeout", "workers"), 2, "--workers");
    refused("problem.toml", ("label", "timeout"), 7, "above the first [table]");
    refused("problem.toml", ("lower", "Start"), 9, "given twice");
}

#[test]
fn a_wrong_value() {
    refused("problem.toml", (r#""30s""#, "30"), 2, r#""30s""#);
    refused("problem.toml", (r#""30s""#, "30s"), 2, "not TOML");
    refused(
        "problem.toml",
        ("start = 1", "start =\u{a0}1"),
        9,
        "Replace \\u{a0} with a plain space",
    );
    refused("problem.toml", ("start = 1", "start = 3"), 9, "between 0.0 and 2.0");
    refused("problem.toml", ("start = 1", "start = nan"), 9, "must be a number");
    refused("problem.toml", ("start = 1, ", ""), 9, "has no `start`");
    refused("problem.toml", ("lower = 0", "lower = 5"), 9, "swap them");
    refused("problem.toml", ("lower = 0", "scale = 0"), 9, "above zero");
    refused("problem.toml", ("{ start = 1, lower = 0, upper = 2 }", "1"), 9, "{ start = ");
}

#[test]
fn a_wrong_placeholder() {
    refused("in.tmpl", ("{{width}}", "{{widht}}"), 2, "did you mean `width`?");
    refused("in.tmpl", ("{{width}}", "{{WIDTH}}"), 2, "did you mean `width`?");
    refused("in.tmpl", ("{{width}}", "{{width}"), 2, "write `{{width}}`");
    refused("in.tmpl", ("{{width}}", "{{width * 2}}"), 2, "write `{{width}}`");
    refused("in.tmpl", ("{{width}}", "{{width:.3f}}"), 2, "no field width");
    refused("problem.toml", ("echo 1", "echo {{with}}"), 1, "did you mean `width`?");
}

#[test]
fn a_parameter_that_is_used_nowhere() {
    refused(
        "problem.toml",
        ("[parameters]", "[parameters]\ngap.start = 1"),
        9,
        "`gap` is used nowhere",
    );
}

#[test]
fn a_wrong_file() {
    refused("problem.toml", ("in.tmpl", "in.tpml"), 5, "did you mean `in.tmpl`?");
    refused(
        "problem.toml",
        (r#""in.txt" = "in.tmpl""#, r#""in.tmpl" = "in.txt""#),
        5,
        "on the left",
    );
    refused("problem.toml", ("in.txt", "../in.txt"), 5, "without `..`");
    refused("problem.toml", ("in.txt", "mesh/in.txt"), 3, "move it to `copy`");
    refused(
        "problem.toml",
        (r#"label = "cost =""#, r#"file = "mesh/fit""#),
        3,
        "move it to `copy`",
    );
}

#[test]
fn a_wrong_call() {
    let sandbox = Sandbox::new("");
    sandbox.zosah("run missing.toml").exits(2).says("missing.toml");
    sandbox.run("").exits(2).says("has no `parameters`");
    sandbox.run("--workers 0").exits(2).says("--workers");
    sandbox.zosah("report problem.toml").exits(2).says("no run");
}

#[test]
fn deep_nesting_is_refused() {
    Sandbox::new(&format!("command = {}", "[".repeat(100_000))).run("").exits(2).says("line 1");
}

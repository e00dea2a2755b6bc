//! `init`, `check`, help and completions.

use crate::sandbox::Sandbox;

#[test]
fn the_file_that_init_writes_runs_as_it_is() {
    let sandbox = Sandbox::new("mine");
    sandbox.zosah("init").exits(2).says("exists already");
    assert_eq!(sandbox.read("problem.toml"), "mine");
    sandbox.zosah("init new.toml").exits(0);
    sandbox.zosah("check new.toml").exits(0).says("Value: 6.44");
    assert!(sandbox.zosah("run new.toml --json").exits(0).f() < 1.0001);
}

#[test]
fn check_shows_the_files_the_value_and_the_time_and_leaves_nothing() {
    let command = r#"echo run >> "$LOG"; awk 'END {print 2 * $3}' in.txt > fit.out"#;
    let sandbox = Sandbox::shell(
        command,
        "templates.'in.txt' = 'in.tmpl'\nobjective.file = 'fit.out'",
        "start = 2",
    );
    sandbox.write("in.tmpl", "title\na = {{a}}\n");
    let result = sandbox.zosah("check problem.toml").exits(0);
    result.says("2 | a = 2.0").says("fit.out: 2 bytes").says("Value: 4.0").says("Time: ");
    assert_eq!(sandbox.log().len(), 1);
    assert_eq!(sandbox.list(""), ["in.tmpl", "log", "problem.toml"]);

    sandbox.zosah("check problem.toml --keep kept").exits(0);
    assert_eq!(sandbox.list("kept"), ["fit.out", "in.txt"]);
    sandbox.zosah("check problem.toml --keep kept").exits(2);
}

#[test]
fn check_says_why_the_start_fails() {
    let sandbox = Sandbox::shell("echo 'mesh too coarse' >&2; exit 3", "", "start = 1");
    sandbox.zosah("check problem.toml").exits(1).says("status 3").says("mesh too coarse");
}

#[test]
fn a_script_with_windows_line_endings_is_explained() {
    let sandbox = Sandbox::new("command = ['./model']\nparameters.a.start = 1");
    sandbox.script("model", "echo 1");
    sandbox.edit("model", "\n", "\r\n");
    sandbox.run("").exits(1).says("CR LF");
}

#[test]
fn help_has_examples_and_completions_have_the_flags() {
    let sandbox = Sandbox::new("");
    sandbox.zosah("run --help").exits(0).says("Examples:");
    for shell in ["bash", "zsh", "fish"] {
        sandbox.zosah(&format!("completions {shell}")).exits(0).says("retry-failed");
    }
}

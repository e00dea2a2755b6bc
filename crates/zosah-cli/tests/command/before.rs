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
fn check_shows_the_line_that_it_read_and_those_that_came_near() {
    let output = r"printf 'loss: 7\nlossless\nloss: 2.5 s\nval_loss: 9.1\nLoss = 4\n'";
    let sandbox = Sandbox::shell(output, "objective.label = 'loss:'", "start = 1");
    sandbox.zosah("check problem.toml").exits(0).says(
        "Read from the output:\n      3 | loss: 2.5 s\nNearly matched, not read:\n      \
         1 | loss: 7\n      4 | val_loss: 9.1\n      5 | Loss = 4\nValue: 2.5\n",
    );
    let rest = "objective = { label = 'f =', file = 'fit' }";
    let sandbox = Sandbox::shell(r"printf 'f =\n\n  3\n' > fit", rest, "start = 1");
    sandbox.zosah("check problem.toml").says("Read from `fit`:\n      1 | f =\n      3 | 3\nValue");
}

#[test]
fn check_shows_how_each_parameter_is_searched() {
    let sandbox = Sandbox::new(
        "command = 'echo 1'
        [parameters]
        cap = { start = 1e-8, lower = 1e-9, upper = 100e-9 }
        gap = { start = 0.5, scale = 0.125 }
        rib = { start = 3, fixed = true }",
    );
    let result = sandbox.zosah("check problem.toml").exits(0);
    result.says("cap = 1.0e-8: logarithmic").says("0.5: linear, scale 0.125").says("3.0: fixed");
}

#[test]
fn help_has_examples_and_completions_have_the_flags() {
    let sandbox = Sandbox::new("");
    sandbox.zosah("run --help").exits(0).says("Examples:").says("stalled, infeasible or");
    for shell in ["bash", "zsh", "fish"] {
        sandbox.zosah(&format!("completions {shell}")).exits(0).says("retry-failed");
    }
}

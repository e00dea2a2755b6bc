//! `--eager`, with a simulator that hangs, and what a run without it says of its waits.

use crate::sandbox::{Sandbox, is_running, wait_until};

/// Hangs at one point in fifty, always the same ones, and logs the process that hangs.
pub const HANGS: &str = r#"
command = '''read point
    if [ $(($(echo "$point" | cksum | cut -d ' ' -f 1) % 50)) = 0 ] || [ $ZOSAH_EVALUATION = 0 ]; then
        sleep 300 & echo $! >> "$LOG"; wait
    fi
    echo "$point" | awk '{printf "%.17g\n", 1+20*($2-$1^2)^2+($1-1)^2}' '''
[parameters]
a = { start = -1.2 }
b = { start = 1 }
"#;

#[track_caller]
pub fn assert_no_hang_is_left(sandbox: &Sandbox) {
    assert!(!sandbox.log().is_empty());
    wait_until(|| !sandbox.log().iter().any(|pid| is_running(pid)));
}

#[test]
fn hangs_are_ended_and_are_no_failures() {
    let sandbox = Sandbox::new(HANGS);
    let result = sandbox.run("--eager -j 4").finds(1.0, &[("a", 1.0)]).stops("converged");
    assert_eq!(result.count("failures"), 0);
    assert!(result.count("late") > 0);
    assert_no_hang_is_left(&sandbox);
    assert_eq!(sandbox.table("problem.run/history.csv").len(), 1 + result.count("evaluations"));

    // The journal fixes the run, so that a call without the flag has nothing to add.
    let again = sandbox.run("").stops("converged");
    assert_eq!((again.f(), again.count("evaluations")), (result.f(), result.count("evaluations")));
}

#[test]
fn a_lone_worker_is_freed_from_a_hang() {
    let hang = r#"[ $ZOSAH_EVALUATION = 5 ] && { sleep 300 & echo $! >> "$LOG"; wait; }"#;
    let bowl = r#"awk '{printf "%.17g\n", ($1-3)^2+1}'"#;
    let sandbox = Sandbox::shell(&format!("{hang}; {bowl}"), "", "start = 0");
    let result = sandbox.run("--eager -j 1").finds(1.0, &[("a", 3.0)]).stops("converged");
    assert!(result.count("abandoned") > 0);
    assert_no_hang_is_left(&sandbox);
}

#[test]
fn a_run_that_waits_names_the_evaluation_and_the_option() {
    // It is slow until zosah has said so.
    let slow =
        r#"[ $ZOSAH_EVALUATION = 5 ] && until grep -q '5 is overdue' "$LOG"; do sleep 1; done"#;
    let bowl = r#"awk '{printf "%.17g\n", ($1-3)^2+1}'"#;
    let sandbox = Sandbox::shell(&format!("{slow} && sleep 1; {bowl}"), "", "start = 0");
    let mut command = sandbox.command("run problem.toml -j 4 --max-evaluations 8");
    command.stderr(std::fs::File::create(sandbox.path("log")).unwrap());
    let summary = String::from_utf8(command.output().unwrap().stdout).unwrap();
    assert!(summary.contains("% of the time") && summary.contains("`--eager`"), "{summary}");
}

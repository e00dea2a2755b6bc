//! Drivers that were written for Dakota and NOMAD.

use crate::sandbox::{Output, Sandbox};

const PARAMETERS: &str = "[parameters]\nwidth = { start = 1.5 }\ngap = { start = -2.5e-3 }\n\
                          ribs = { start = 3, fixed = true }";

fn driver(table: &str, script: &str) -> Sandbox {
    let sandbox = Sandbox::new(&format!("command = 'driver'\n{table}\n{PARAMETERS}"));
    sandbox.script("driver", script);
    sandbox
}

fn once(table: &str, script: &str) -> Output {
    driver(table, script).run("--max-evaluations 1")
}

#[test]
fn a_dakota_driver_runs_unchanged() {
    let script = r#"awk '{v[$2] = $1} END {printf "%.17g mass\n", (v["width"]-2)^2 + (v["gap"]-1)^2 + v["ribs"]}' "$1" > "$2""#;
    driver("[dakota]", script).run("-j 2").finds(3.0, &[("width", 2.0), ("gap", 1.0)]);
}

#[test]
fn the_parameters_file_has_dakotas_layout() {
    let script =
        r#"cat "$DAKOTA_PARAMETERS_FILE" > "$LOG"; echo 1.0D+03 > "$DAKOTA_RESULTS_FILE"; exit 3"#;
    let sandbox = driver("[dakota]\nresponse = 'mass'", script);
    assert_eq!(sandbox.run("--max-evaluations 1").f(), 1000.0);
    let expected = [
        ("3", "variables"),
        ("1.5000000000000000e+00", "width"),
        ("-2.5000000000000001e-03", "gap"),
        ("3", "ribs"),
        ("1", "functions"),
        ("1", "ASV_1:mass"),
        ("2", "derivative_variables"),
        ("1", "DVV_1:width"),
        ("2", "DVV_2:gap"),
        ("0", "analysis_components"),
        ("1", "eval_id"),
        ("0", "metadata"),
    ];
    assert_eq!(sandbox.log(), expected.map(|(value, tag)| format!("{value:>43} {tag}")));
}

#[test]
fn an_aprepro_driver_runs_unchanged() {
    let script = r#"awk '$1 == "{" && $5 == "}" {v[$2] = $4} END {print v["width"] * v["DAKOTA_VARS"]}' in.apr > "$2""#;
    assert_eq!(once("[dakota]\naprepro = true\nparameters_file = 'in.apr'", script).f(), 4.5);
}

#[test]
fn what_a_dakota_reply_cannot_mean_is_refused_by_name() {
    for (reply, name) in [
        ("12.5 mass -0.3 stress", "more than one response"),
        ("12.5 [ 1 2 ]", "gradient"),
        ("12.5 [[ 1 0 0 1 ]]", "Hessian"),
        ("FAILURE", "the driver reported `FAILURE`"),
        ("", "empty"),
    ] {
        once("[dakota]", &format!(r#"echo '{reply}' > "$2""#)).stops("failed").says(name);
    }
    once("[dakota]", "exit 4").says("status 4");
}

#[test]
fn a_nomad_driver_runs_unchanged_and_its_barrier_holds() {
    let script =
        r#"awk '{printf "note %.17g %.17g\nmore\n", ($1-5)^2 + ($2-1)^2 + $3, $1 - 4}' "$1""#;
    let result =
        driver("[nomad]\noutputs = 'EXTRA_O OBJ EB'", script).run("-j 2 --max-evaluations 150");
    assert!(
        result.x("width") <= 4.0 && result.f() < 10.0 && result.count("failures") > 0,
        "{result:#?}"
    );

    let sandbox =
        driver("[nomad]\nredirection = false", r#"cat "$1" > "$LOG"; echo 7 > "$1.output""#);
    assert_eq!(sandbox.run("--max-evaluations 1").f(), 7.0);
    assert_eq!(sandbox.log(), ["1.5 -0.0025 3"]);
}

#[test]
fn what_a_nomad_reply_cannot_mean_is_refused_by_name() {
    once("[nomad]\noutputs = 'OBJ PB'", "").exits(2).says("cannot honour `PB`");
    once("[nomad]\noutputs = 'OBJ CNT_EVAL'", "").exits(2).says("cannot honour `CNT_EVAL`");
    once("[nomad]\noutputs = 'OBJ OBJ'", "").exits(2).says("exactly one `OBJ`");
    once("[nomad]", "echo 12.5 -0.3").exits(1).says("holds 2 outputs");
    once("[nomad]\noutputs = 'OBJ EB'", "echo 12.5 nan").exits(1);
}

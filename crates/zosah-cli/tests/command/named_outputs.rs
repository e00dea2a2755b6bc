//! `[outputs]`, `[objective] output`, and Dakota's calibration terms.

use serde_json::json;

use crate::sandbox::Sandbox;

const BEAM: &str = r#"
command = '''tee -a "$LOG" | awk '{ OFMT = "%.17g"
    print "mass =", ($1 - 3)^2 + 1; print "gain =", 10 * $1
    print "stresses\n" $1, 2 > "stress.txt"
    print "node Mz\n1 7\n2 8" > "out.dat"
    for (i = 0; i < 100; i++) print i > "long.txt" }' '''
[outputs]
mass = { label = "mass =" }
gain = { label = "gain =" }
stress = { file = "stress.txt" }
torque = { file = "out.dat", column = "mz" }
long = { file = "long.txt" }
[objective]
output = "mass"
[parameters]
a = { start = 1 }
"#;

#[test]
fn outputs_reach_the_result_the_history_and_a_sweep() {
    let sandbox = Sandbox::new(BEAM);
    sandbox.zosah("check problem.toml").exits(0).says("for `gain`:\n      2 | gain = 10");
    let result = sandbox.run("-j 2").finds(1.0, &[("a", 3.0)]);
    let outputs = &result.json["outputs"];
    assert_eq!((&outputs["mass"], &outputs["torque"]), (&result.json["f"], &json!([7.0, 8.0])));
    assert_eq!(outputs["long"].as_array().unwrap().len(), 100);
    assert!(result.json.get("standard_errors").is_none());

    let header = "a f status mass gain stress[1] stress[2] torque[1] torque[2] evaluation";
    let history = sandbox.table("problem.run/history.csv");
    assert_eq!(history.len(), result.count("evaluations") + 1);
    assert_eq!(history[0][..10].join(" "), header);
    assert!(history.iter().any(|row| row[..9].join(" ") == "1.0 5.0 ok 5.0 10.0 1.0 2.0 7.0 8.0"));
    sandbox.write("points.csv", "a\n5\n");
    sandbox.zosah("sweep problem.toml points.csv").says("5.0,5.0,ok,5.0,50.0,5.0,2.0,7.0,8.0,");
}

#[test]
fn a_resume_may_change_the_objective_to_targets_but_not_a_label() {
    let sandbox = Sandbox::new(BEAM);
    let paid = sandbox.run("-j 2").count("evaluations");
    sandbox.edit("problem.toml", "output = \"mass\"", "");
    sandbox.edit("problem.toml", "\"gain =\" }", "\"gain =\", target = 32, sigma = 2 }");
    let result = sandbox.run("").exits(0).errors(&[("a", 0.2)]);
    assert!((result.x("a") - 3.2).abs() < 1e-3 && result.count("evaluations") > paid);
    assert_eq!(sandbox.log().len(), result.count("evaluations") + 1);
    sandbox.edit("problem.toml", "label = \"mass =\"", "label = \"mass\"");
    sandbox.run("").exits(2).says("What changed: the output mass");
}

#[test]
fn outputs_are_recorded_beside_a_labelled_objective() {
    let sandbox = Sandbox::new(&BEAM.replace("output = \"mass\"", "label = \"mass =\""));
    let result = sandbox.run("-j 2").finds(1.0, &[("a", 3.0)]);
    assert!((result.json["outputs"]["gain"].as_f64().unwrap() - 30.0).abs() < 0.1);
}

#[test]
fn an_output_that_changes_its_length_fails_the_point() {
    let command = r#"awk '{ print $1 - 1; if ($1 < 5) print $1 - 2 }'"#;
    let sandbox = Sandbox::shell(command, "[outputs]\nr = { target = 0 }", "start = 0");
    sandbox.write("points.csv", "a\n0\n6\n");
    sandbox.zosah("sweep problem.toml points.csv -j 1").says("(1 failed)");
    let row = &sandbox.table("problem.run/sweep.csv")[2];
    assert!(row[1].is_empty() && row.last().unwrap().contains("`r`"), "{row:?}");
}

#[test]
fn an_old_output_is_never_read_and_never_written_through_a_link() {
    for key in ["link", "copy"] {
        let rest = format!("{key} = ['model/*']\n[outputs]\nr = {{ file = 'r.txt', target = 0 }}");
        let sandbox = Sandbox::shell("true", &rest, "start = 0");
        sandbox.write("model/r.txt", "1 2");
        sandbox.zosah("check problem.toml").exits(1).says("the simulator wrote no `r.txt`");
    }
}

#[test]
fn what_cannot_be_honoured_is_refused_with_its_line() {
    for (from, to, message) in [
        ("\"mass\"\n", "\"mas\"\n", "there is no output `mas`: did you mean `mass`?"),
        ("output = \"mass\"", "", "there is nothing to optimise"),
        ("\"gain =\" }", "\"gain =\", target = 4 }", "remove `output`"),
        ("\"gain =\" }", "\"gain =\", sigma = 4 }", "the error of a `target`"),
        ("\"gain =\" }", "\"gain =\", target = 0, sigma = '1%' }", "a `target` of 0"),
        ("gain = {", "A = {", "the name `A` is taken"),
        ("[outputs]", "[outputs]\nx = { label = 'x', column = 1 }", "`label` or `column`"),
    ] {
        let sandbox = Sandbox::new(BEAM);
        sandbox.edit("problem.toml", from, to);
        sandbox.run("").exits(2).says(message);
    }
    let sandbox = Sandbox::new(&BEAM.replace("output = \"mass\"", "output = \"stress\""));
    sandbox.run("").exits(1).says("the objective `stress` has 2 numbers");
}

#[test]
fn a_dakota_driver_gives_calibration_terms() {
    let driver = r#"awk '$2 == "a" { a = $1 } $2 == "b" { b = $1 }
        /ASV_/ { printf "%.17g %s\n", a + b * x++, substr($2, 7) } END { print "[ 1 2 ]" }' "$1" > "$2""#;
    let parameters = "[parameters]\na = { start = 0 }\nb = { start = 0 }";
    for (keys, f, error) in [
        ("calibration_terms = 5\ntarget = 'data.txt'", 0.091, 0.134907),
        ("calibration_terms = 5\ntarget = 'data.txt'\nweights = 4", 0.364, 0.134907),
        (
            "calibration_terms = ['u', 'v', 'w', 'y', 'z']\ntarget = [1.1, 2.9, 5.2, 6.8, 9]\nsigma = 0.5",
            0.364,
            0.387298,
        ),
    ] {
        let sandbox = Sandbox::new(&format!("command = 'driver'\n[dakota]\n{keys}\n{parameters}"));
        sandbox.script("driver", driver);
        sandbox.write("data.txt", "1.1 2.9 5.2\n6.8 9.0\n");
        sandbox.run("-j 2").finds(f, &[("a", 1.06), ("b", 1.97)]).errors(&[("a", error)]);
    }
    let sandbox =
        Sandbox::new(&format!("command = 'driver'\n[dakota]\ncalibration_terms = 3\n{parameters}"));
    sandbox.script("driver", "echo 1 first 2 > \"$2\"");
    sandbox.run("").exits(1).says("holds 2 values for 3 calibration terms");
}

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
        ("12.5 [ 1 2 ] -0.3 [ 3 4 ]", "more than one response"),
        ("[ 1 2 ]", "derivatives alone"),
        ("1.5 E+03", "blank before its exponent"),
        ("FAILURE", "the driver reported `FAILURE`"),
        ("", "empty"),
    ] {
        once("[dakota]", &format!(r#"echo '{reply}' > "$2""#)).stops("failed").says(name);
    }
    once("[dakota]", "exit 4").says("status 4");
}

#[test]
fn gradients_and_hessians_are_passed_over() {
    let replies =
        ["12.5 [ 1 2 ]", "12.5 mass\n[1 2]\n[[ 1 0\n0 1 ]]", "12.5[ nan 2 ]", "12.5 e1 [[1]]"];
    for reply in replies {
        assert_eq!(once("[dakota]", &format!(r#"echo '{reply}' > "$2""#)).f(), 12.5, "{reply}");
    }
    assert_eq!(once("[dakota]", r#"(echo 12.5 [[; seq 90000; echo ]]) > "$2""#).f(), 12.5);
}

#[test]
fn a_dakota_driver_may_end_with_any_status_but_that_of_a_signal() {
    for status in [126, 127, 254] {
        assert_eq!(once("[dakota]", &format!(r#"echo 5 > "$2"; exit {status}"#)).f(), 5.0);
    }
    for status in [139, 255] {
        let result = once("[dakota]", &format!(r#"echo 5 > "$2"; exit {status}"#));
        result.stops("failed").says(&format!("status {status}"));
    }
}

#[test]
fn tags_and_analysis_components_reach_the_driver() {
    let script = r#"echo $1 $2 $DAKOTA_RESULTS_FILE >> "$LOG"; grep 'AC_\|_comp\|_COMP' $1 >> "$LOG"; echo 5 > $2"#;
    let table = "[dakota]\nfile_tag = true\nanalysis_components = ['mesh.dat', 'fine']";
    let lines = |table: &str| {
        let sandbox = driver(table, script);
        assert_eq!(sandbox.run("-j 1 --max-evaluations 2").count("failures"), 0);
        sandbox.edit("problem.toml", "fine", "coarse");
        sandbox.run("").exits(2).says("What changed: [objective]");
        let squeezed = |line: &String| line.split_whitespace().collect::<Vec<_>>().join(" ");
        sandbox.log().iter().map(squeezed).collect::<Vec<_>>()
    };
    let expected = [
        "params.in.1 results.out.1 results.out.1",
        "2 analysis_components",
        "mesh.dat AC_1:driver",
        "fine AC_2:driver",
        "params.in.2 results.out.2 results.out.2",
    ];
    assert_eq!(lines(table)[..5], expected);
    assert_eq!(lines(&format!("{table}\naprepro = true"))[3], r#"{ AC_2:driver = "fine" }"#);
}

#[test]
fn a_dakota_drivers_own_folders_come_first_on_the_path() {
    let sandbox = driver("link = ['tools/*']\n[dakota]", r#"echo $(sort)$(uniq) > "$2""#);
    sandbox.script("sort", "echo 4");
    sandbox.script("tools/uniq", "echo 2");
    assert_eq!(sandbox.run("--max-evaluations 1").f(), 42.0);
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
    once("[nomad]\noutputs = 'OBJ PBB'", "").exits(2).says("did you mean `PB`?");
    once("[nomad]\noutputs = 'OBJ PB EB'", "echo 1e20 0 1")
        .exits(1)
        .says("`EB` constraint, is violated");
    once("[nomad]\noutputs = 'OBJ OBJ'", "").exits(2).says("exactly one `OBJ`");
    once("[nomad]", "echo 12.5 -0.3").exits(1).says("holds 2 outputs");
    once("[nomad]\noutputs = 'OBJ EB'", "echo 12.5 nan").exits(1);
}

#[test]
fn nomads_constraints_may_be_broken_at_the_start() {
    let script = r#"awk '{printf "%.17g 1 %.17g %.17g\n", $1^2 + $2^2, 2 - $1, 1 - $2}' "$1""#;
    for outputs in ["OBJ CNT_EVAL PB EB", "obj cnt_eval cstr pb"] {
        let result = driver(&format!("[nomad]\noutputs = '{outputs}'"), script).run("-j 3");
        let result = result.stops("converged").finds(5.0, &[("width", 2.0), ("gap", 1.0)]);
        assert_eq!(result.json["limits"][1]["name"], "constraints[2]");
    }
}

#[test]
fn dakotas_constraints_follow_its_objective() {
    let script = r#"grep -o 'ASV_.*' "$1" > "$LOG"; awk '{v[$2] = $1} END {w = v["width"]; g = v["gap"]
        printf "%.17g f\n%.17g c1 %.17g\n%.17g\n[ 0 0 ]", w^2 + g^2, w, -g, w + g}' "$1" > "$2""#;
    let table = "[dakota]\nnonlinear_inequality_constraints = 2\nlower_bounds = [3, -1e30]\n\
                 upper_bounds = [1e30, 0]\nnonlinear_equality_constraints = ['sum']\ntargets = 4";
    let sandbox = driver(table, script);
    let result = sandbox
        .run("-j 1 --width 3")
        .stops("converged")
        .finds(10.0, &[("width", 3.0), ("gap", 1.0)]);
    assert_eq!(
        sandbox.log(),
        ["ASV_1:obj_fn", "ASV_2:nln_ineq_con_1", "ASV_3:nln_ineq_con_2", "ASV_4:sum"]
    );
    assert!(
        result.json["limits"][0]["upper"].is_null() && result.json["outputs"]["sum"].is_number()
    );
    sandbox.edit("problem.toml", "targets = 4", "targets = 8");
    sandbox.run("-j 1 --width 3").finds(32.0, &[("width", 4.0)]);
}

#[test]
fn mistakes_in_dakotas_constraints_are_named() {
    let two = "[dakota]\nnonlinear_inequality_constraints = 2";
    once(two, r#"echo 1 2 > "$2""#).exits(1).says("holds 2 values for 3 responses");
    once(&format!("{two}\nupper_bounds = [1, 2, 3]"), "").exits(2).says("3 limits for 2");
    once(&format!("{two}\nlower_bounds = 1"), "").exits(2).says("line 4: the lower limit");
    once(&format!("{two}\ntargets = 1"), "").exits(2).says("`targets` needs");
    once("[dakota]\nnonlinear_equality_constraints = ['gap']", "").exits(2).says("`gap` is taken");
}

#[test]
fn drivers_get_discrete_values_as_their_protocols_write_them() {
    let given = |table: &str| {
        let sandbox = Sandbox::new(&format!(
            "command = 'driver'\n{table}\n[parameters]
            area = {{ start = 2.62, values = [2.62, 3] }}
            teeth = {{ start = 12, values = [12, 16] }}
            ribs = {{ start = 3, integer = true }}
            width = {{ start = 2 }}
            load = {{ start = 0.5, fixed = true }}"
        ));
        sandbox.script("driver", r#"awk '{$1 = $1; print}' "$1" > "$LOG""#);
        sandbox.run("--max-evaluations 1");
        sandbox.log()
    };
    assert_eq!(given("[nomad]"), ["2.62 12 3 2.0 0.5"]);
    let expected = [
        "2.0000000000000000e+00 width",
        "3 ribs",
        "12 teeth",
        "2.620000000000000e+00 area",
        "5.0000000000000000e-01 load",
        "1 functions",
        "1 ASV_1:obj_fn",
        "2 derivative_variables",
        "1 DVV_1:width",
        "5 DVV_2:load",
    ];
    assert_eq!(given("[dakota]")[1..11], expected);
}

#[test]
fn what_a_nomad_driver_does_not_count_is_outside_the_budget() {
    let script = r#"awk -v id=$ZOSAH_EVALUATION '{printf "%.17g %d %d\n", ($1-5)^4 + ($2-1)^4, (id == 3), (id % 2 == 0)}' "$1""#;
    let sandbox = driver("[nomad]\noutputs = 'OBJ EB CNT_EVAL'", script);
    for (budget, evaluations) in [(6, 11), (6, 11), (8, 15)] {
        let result = sandbox.run(&format!("-j 2 --max-evaluations {budget}")).stops("budget");
        let history = sandbox.table("problem.run/history.csv");
        assert_eq!(history.iter().filter(|row| row[6] == "1.0").count(), budget);
        assert!(result.count("evaluations") >= evaluations && result.count("failures") == 1);
    }
}

#[test]
fn dakotas_state_variables_come_last_and_by_kind() {
    let sandbox = Sandbox::new(
        "command = 'driver'\n[dakota]\n[parameters]
        area = { start = 2.5, values = [2.5, 3] }
        width = { start = 1.5 }
        grade = { start = 0.5, values = [0.5, 1], fixed = true }
        mesh = { start = 7, integer = true, fixed = true }
        load = { start = 0.5, fixed = true }",
    );
    sandbox.script("driver", r#"awk 'NR > 1 && NR < 7 { print $2 }' "$1" > "$LOG""#);
    sandbox.run("--max-evaluations 1");
    assert_eq!(sandbox.log(), ["width", "area", "load", "mesh", "grade"]);
}

#[test]
fn a_dakota_label_is_any_word_and_a_weight_of_0_switches_a_term_off() {
    let reply = r#"echo '1 1st_mode 2 %drag 3 -x' > "$2""#;
    let table = |weights| format!("[dakota]\ncalibration_terms = 3\nweights = {weights}");
    let result = once(&table("[4, 0, 1]"), reply);
    assert_eq!((result.f(), &result.json["shares"][0]["residuals"]), (13.0, &2.into()));
    for weights in ["0", "[1, -1, 1]", "inf"] {
        once(&table(weights), reply).exits(2).says("`weights` must");
    }
}

#[test]
fn nomads_revealing_outputs_are_plain_ones() {
    let result = once("[nomad]\noutputs = 'OBJ-R pb-r EB-R'", "echo 5 -1 -2");
    assert_eq!((result.f(), &result.json["limits"][1]["name"]), (5.0, &"constraints[2]".into()));
}

#[test]
fn a_nomad_driver_that_fails_may_say_that_it_does_not_count() {
    for declines in ["echo 0 Inf; exit 1", "echo 0", "echo 0 1 -1; exit 3"] {
        let script = format!(
            r#"if [ $((ZOSAH_EVALUATION % 3)) = 1 ]; then {declines}; exit; fi
            echo >> "$LOG"; awk '{{printf "1 %.17g -1\n", ($1-5)^4 + ($2-1)^4}}' "$1""#
        );
        let sandbox = driver("[nomad]\noutputs = 'CNT_EVAL OBJ PB'", &script);
        let result = sandbox.run("-j 1 --max-evaluations 6").stops("budget");
        assert!(sandbox.log().len() == 6 && result.count("failures") > 0, "{result:#?}");
    }
}

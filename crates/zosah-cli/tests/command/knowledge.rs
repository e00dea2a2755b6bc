//! What a fit knows: priors, noise levels, logarithms, predictions and intervals.

use std::{collections::HashSet, f64::consts::TAU};

use serde_json::{Value, json};

use crate::sandbox::{MEASURED, Sandbox};

const MATCH: &str = "match = \"x\"";
const B: &str = "b = { start = 0 }";

fn with(keys: &str) -> Sandbox {
    Sandbox::line(&[(MATCH, &format!("{MATCH}\n{keys}"))])
}

/// The line, which also prints its value at x = 10, and both parameters.
fn forecasting(keys: &str) -> Sandbox {
    let outputs = "[outputs]\nfar = { file = 'far' }\nboth = { file = 'both' }\n[parameters]";
    let more = r#"{ printf "%.17g\n", $1 + 10 * $2 > "far"; print $1, $2 > "both"; print"#;
    let sandbox = with(keys);
    sandbox.edit("problem.toml", "[parameters]", outputs);
    sandbox.edit("problem.toml", "{ print", more);
    sandbox
}

#[track_caller]
fn near(found: &Value, expected: f64) {
    let is_near = found.as_f64().is_some_and(|found| (found / expected - 1.0).abs() < 5e-3);
    assert!(is_near, "{found} is not {expected}");
}

#[test]
fn a_normal_prior_gives_the_closed_form_and_may_change_on_a_resume() {
    let sandbox = with("sigma = 0.5");
    let paid = sandbox.run("-j 2").exits(0).count("evaluations");
    sandbox.edit("problem.toml", B, "b = { start = 0, prior = { mean = 1, sigma = 0.25 } }");
    // The data give b = 1.97 with a precision of 40, and the prior 1 with one of 16.
    let b: f64 = (40.0 * 1.97 + 16.0) / 56.0;
    let misfit = 0.364 + 40.0 * (b - 1.97).powi(2);
    let result = sandbox.run("").finds(misfit + 16.0 * (b - 1.0).powi(2), &[("b", b)]);
    let result = result.errors(&[("b", 56_f64.sqrt().recip())]);
    near(&result.json["misfit"], misfit);
    near(&result.json["negative_log_likelihood"], (misfit + 5.0 * (TAU * 0.25).ln()) / 2.0);
    assert!(result.count("evaluations") >= paid);
    assert_eq!(HashSet::<_>::from_iter(sandbox.log()).len(), result.count("evaluations"));
    near(&json!(sandbox.table("problem.run/best.csv")[1][2].parse::<f64>().unwrap()), result.f());
    sandbox.zosah("run problem.toml").says("comes from the priors").says("Shares of the misfit");
    sandbox.zosah("check problem.toml").says("prior 1 ± 0.25");
}

#[test]
fn a_parameter_that_only_its_prior_fixes_keeps_that_and_is_printed_with_a_range() {
    let sandbox = with("sigma = 0.5");
    let more = format!("{B}\nk = {{ start = 1, prior = {{ median = 0.01, factor = 5 }} }}");
    sandbox.edit("problem.toml", B, &more);
    let result = sandbox.run("-j 2").finds(0.364, &[("k", 0.01)]);
    assert_eq!(result.json["undetermined"], json!([]));
    sandbox.zosah("run problem.toml").says("k = 0.010 (0.0020 to 0.050)");
}

#[test]
fn a_prior_without_a_width_or_a_place_is_refused_with_its_line() {
    for (keys, cause) in [
        ("start = 0, prior = { mean = 1, sigma = 0 }", "above zero"),
        ("start = 0, prior = { mean = 0, sigma = '5%' }", "no width"),
        ("start = 0, prior = { mean = 1 }", "prior = { mean = 2, sigma = 0.5 }"),
        ("start = 0, prior = { mean = 1, factor = 2 }", "median = 2, factor = 3"),
        ("start = 0, prior = 3", "prior = { mean"),
        ("start = 0, prior = { mean = inf, sigma = 1 }", "finite"),
        ("start = 1, prior = { median = 0, factor = 2 }", "`median` above zero"),
        ("start = 1, prior = { median = 1, factor = 1 }", "`factor` must be above 1"),
        ("start = 0, prior = { median = 1, factor = 2 }", "`start` above zero"),
    ] {
        let sandbox = Sandbox::line(&[(B, &format!("b = {{ {keys} }}"))]);
        sandbox.run("").exits(2).says("problem.toml, line 9").says(cause);
        assert!(sandbox.log().is_empty());
    }
    let plain = Sandbox::shell("cat", "", "start = 1, prior = { mean = 1, sigma = 1 }");
    plain.run("").exits(2).says("line 4").says("add a [[fit]]");
}

#[test]
fn one_sigma_elsewhere_leaves_a_table_its_own_level() {
    let sandbox = forecasting("");
    sandbox.edit("problem.toml", "file = 'far'", "file = 'far', target = 0, sigma = 1000");
    let result = sandbox.run("-j 2").exits(0);
    near(&result.json["x"]["b"], 1.97);
    near(&result.json["noise_levels"]["residuals"], (0.091_f64 / 5.0).sqrt());
    near(&result.json["f"], 5.0);
    near(&result.json["shares"][0]["sum"], 5.0);
    // A column that both tables copy is no evidence of small errors.
    sandbox.edit("problem.toml", MATCH, "");
    near(&sandbox.run("").json["noise_levels"]["residuals"], (0.091_f64 / 5.0).sqrt());
}

#[test]
fn each_column_may_have_a_level_of_its_own() {
    let sandbox = with("sigma = { y = 'estimate', z = 'Estimate', w = 2 }");
    sandbox.edit("problem.toml", r#""x,y""#, r#""x,y,z,w""#);
    sandbox.edit("problem.toml", r"%.17g\n", r"%.17g,0,1\n");
    sandbox
        .write("measured.csv", "x,y,z,w\n0,1.1,3,0\n1,2.9,-3,0\n2,5.2,3,0\n3,6.8,-3,0\n4,9.0,,0\n");
    let result = sandbox.run("-j 2").finds(5.0 + 4.0 + 1.25, &[("b", 1.97)]);
    let level = (0.091_f64 / 5.0).sqrt();
    near(&result.json["noise_levels"]["y"], level);
    near(&result.json["noise_levels"]["z"], 3.0);
    let logarithms = 5.0 * level.ln() + 4.0 * 3_f64.ln() + 5.0 * 2_f64.ln();
    near(&result.json["negative_log_likelihood"], (10.25 + 14.0 * TAU.ln()) / 2.0 + logarithms);
    assert_eq!(sandbox.table("problem.run/residuals.csv")[6][6], "3.0");
    sandbox.zosah("run problem.toml").says("3 for `z`").says("at the estimated noise levels");
    sandbox.zosah("check problem.toml").says("3 for `z`").says("Value: 10.25");
    sandbox.zosah("report problem.run").exits(0);
    assert!(sandbox.read("problem.run/report.html").contains(r#"<dd id="best">10.25</dd>"#));
}

#[test]
fn a_level_needs_enough_measurements() {
    let sandbox = with("sigma = { y = 'estimate' }");
    sandbox.write("measured.csv", "x,y\n0,1\n1,3\n");
    sandbox.run("").exits(2).says("line 3").says("2 measurements").says("`y`");
    assert!(sandbox.log().is_empty());
}

#[test]
fn logarithms_are_compared_with_relative_errors() {
    for sigma in ["0.1", "'10%'"] {
        let sandbox = with(&format!("log = true\nsigma = {sigma}"));
        sandbox.edit("problem.toml", "$1 + $2 * x", "exp($1 + $2 * x)");
        let rows = MEASURED.lines().skip(1).map(|line| {
            let (x, y) = line.split_once(',').unwrap();
            format!("{x},{}\n", y.parse::<f64>().unwrap().exp())
        });
        sandbox.write("measured.csv", format!("x,y\n{}", String::from_iter(rows)));
        let result = sandbox.run("-j 2").finds(9.1, &[("a", 1.06), ("b", 1.97)]);
        let result = result.errors(&[("b", 0.0316228)]);
        near(&result.json["negative_log_likelihood"], (9.1 + 5.0 * (TAU * 0.01).ln()) / 2.0 + 25.0);
    }
}

#[test]
fn zero_has_no_logarithm() {
    for keys in ["log = true", "log = true\ncolumns = 'y'"] {
        let sandbox = with(keys);
        sandbox.zosah("check problem.toml").exits(1).says("0.0 under `y`").says("line 2");
        sandbox.edit("measured.csv", "5.2", "0");
        sandbox.run("").exits(2).says("measured.csv: line 4: `y` is not above zero");
    }
}

#[test]
fn each_output_without_a_target_gets_an_error() {
    let sandbox = forecasting("sigma = 0.5");
    let result = sandbox.run("-j 2").exits(0);
    assert_eq!(result.count("evaluations"), with("sigma = 0.5").run("-j 2").count("evaluations"));
    near(&result.json["output_errors"]["far"], 0.5 * (0.2_f64 + 6.4).sqrt());
    near(&result.json["output_errors"]["both"][1], 0.158114);
    assert_eq!(result.json["noise_levels"], json!({}));
    sandbox
        .zosah("run problem.toml")
        .says("far = 20.8 ± 1.3")
        .says("both = 1.06 ± 0.39, 1.97 ± 0.16");
    // At the mean of x, the line is known as well as the mean of y.
    near(&json!(sandbox.table("problem.run/residuals.csv")[3][8].parse::<f64>().unwrap()), 0.2236);
    sandbox.zosah("report problem.run --plot fit.svg").exits(0);
    assert!(sandbox.read("fit.svg").contains(r#"class="band""#));
}

#[test]
fn a_fit_that_its_budget_ends_has_rough_errors() {
    let sandbox = Sandbox::line(&[("$2 * x", "exp($2) * x")]);
    let result = sandbox.run("-j 1 --max-evaluations 8").stops("budget");
    assert!(result.json["standard_errors"]["b"].is_f64() && result.json["rough_errors"] == true);
    sandbox.zosah("run problem.toml --max-evaluations 8").says("These errors are rough");
}

#[test]
fn residuals_in_a_pattern_are_called_correlated() {
    let sandbox = Sandbox::line(&[("x <= 4", "x <= 60")]);
    let rows = (0..=60).map(|x| format!("{x},{}\n", (f64::from(x) / 5.0).sin()));
    sandbox.write("measured.csv", format!("x,y\n{}", String::from_iter(rows)));
    sandbox.zosah("run problem.toml -j 2").says("Neighbouring residuals are correlated");
    assert!(!with("").zosah("run problem.toml -j 2").stdout.contains("correlated"));
}

#[test]
fn intervals_need_a_fit_and_a_probability() {
    for level in ["0", "1", "95", "-0.5", "nan"] {
        with("").run(&format!("--level {level}")).exits(2).says("between 0 and 1");
    }
    Sandbox::shell("cat", "", "start = 1").run("--intervals").exits(2).says("need a fit");
}

#[test]
fn intervals_after_a_finished_run_repeat_nothing() {
    let sandbox = forecasting("sigma = 0.5");
    sandbox.run("-j 2").exits(0);
    let result = sandbox.run("--intervals").exits(0);
    for (side, sign) in [(0, -1.0), (1, 1.0)] {
        near(&result.json["intervals"]["b"][side], 1.97 + sign * 1.96 * 0.158114);
        near(&result.json["output_intervals"]["far"][side], 20.76 + sign * 1.96 * 1.28452);
        near(&result.json["output_intervals"]["both"][1][side], 1.97 + sign * 1.96 * 0.158114);
    }
    assert_eq!(result.json["unsure"], json!([]));
    assert_eq!(HashSet::<_>::from_iter(sandbox.log()).len(), result.count("evaluations"));
    sandbox
        .zosah("run problem.toml --level 0.9")
        .says("90% profile intervals")
        .says("1.71 to 2.23");
    sandbox.zosah("report problem.run").exits(0);
    assert!(sandbox.read("problem.run/report.html").contains(r#"class="profile""#));
}

#[test]
fn ends_that_are_open_or_on_a_bound_are_named_so() {
    let sandbox = with("sigma = 0.5");
    sandbox.edit("problem.toml", B, "b = { start = 0, upper = 2.1 }\nidle = { start = 1 }");
    let result = sandbox.run("-j 4 --intervals").exits(0);
    assert_eq!(result.json["intervals"]["b"][1], 2.1);
    assert_eq!(result.json["intervals"]["idle"], json!([null, null]));
    sandbox.zosah("run problem.toml --intervals").says("2.1 (its bound)").says("open to open");
}

#[test]
fn a_curved_fit_asks_for_intervals_and_gets_lopsided_ones() {
    let sandbox = with("sigma = 4");
    sandbox.edit("problem.toml", "$2 * x", "x / $2");
    sandbox.edit("problem.toml", B, "b = { start = 1, lower = 0.1, upper = 9 }");
    sandbox.zosah("run problem.toml -j 2").says("add `--intervals`");
    // The slope is 1.97 ± 1.265.
    let result = sandbox.run("--level 0.6826895").exits(0);
    for (end, slope) in result.json["intervals"]["b"].as_array().unwrap().iter().zip([3.235, 0.705])
    {
        assert!((end.as_f64().unwrap() * slope - 1.0).abs() < 0.1, "{result:#?}");
    }
}

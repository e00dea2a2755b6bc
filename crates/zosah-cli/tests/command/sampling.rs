//! `zosah sample`, with and without `--scatter`, and margins.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::sandbox::{Output, Running, Sandbox, wait_until};

/// The variance of `sum` is 9 parts from `a` and 1 from `b`.
const PLANE: &str = r#"
command = """tee -a "$LOG" | awk '{ srand(1e6 * $1); printf "sum = %.12g\\nbowl = %.12g\\nnoise = %g", 3 * $1 - $2, ($2 - 0.5)^2, rand() }'"""
objective.output = "sum"
[outputs]
sum = { label = "sum =" }
bowl = { label = "bowl =" }
noise = { label = "noise =" }
[parameters]
a = { start = 0.5, lower = 0, upper = 1 }
b = { start = 0.5, lower = 0, upper = 1 }
idle = { start = 0.5, lower = 0, upper = 1 }
"#;

/// The lightest bar has a = 5 and b = 0, and one sigma of its `strength` is 0.5.
const BAR: &str = r#"
command = """tee -a "$LOG" | awk '{ printf "m = %.12g\\ns = %.12g", $1 + 2 * $2, $1 + $2 }'"""
[objective]
output = "mass"
[outputs]
mass = { label = "m =", upper = 100 }
strength = { label = "s =", lower = 5 }
[parameters]
a = { start = 9, lower = 1, upper = 20, scatter = 0.3 }
b = { start = 1, lower = 0, upper = 20, scatter = 0.4 }
"#;

fn sample(sandbox: &Sandbox, flags: &str) -> Output {
    sandbox.zosah(&format!("sample problem.toml -j 2 --json {flags}"))
}

fn page(sandbox: &Sandbox) -> String {
    sandbox.zosah("report problem.toml").exits(0);
    sandbox.read("problem.run/report.html")
}

fn column(sandbox: &Sandbox, file: &str, at: usize) -> Vec<f64> {
    let rows = sandbox.table(&format!("problem.run/{file}"));
    rows[1..].iter().map(|row| row[at].parse().unwrap()).collect()
}

#[track_caller]
fn near(found: &Value, expected: f64, within: f64) {
    assert!((found.as_f64().unwrap() - expected).abs() <= within, "{found} is not {expected}");
}

#[test]
fn a_sample_gives_the_effects_on_each_output_that_it_explains() {
    let sandbox = Sandbox::new(PLANE);
    let result = sample(&sandbox, "-n 40").exits(0).json;
    for (output, indices) in [("sum", [0.9, 0.1, 0.0]), ("bowl", [0.0, 1.0, 0.0])] {
        near(&result["explained"][output], 1.0, 0.02);
        for (name, index) in ["a", "b", "idle"].into_iter().zip(indices) {
            near(&result["effects"][output][name], index, 0.03);
        }
    }
    assert!(result["effects"]["noise"].is_null(), "{result:#}");
    let summary = sandbox.zosah("sample problem.toml -n 40").exits(0);
    summary
        .says("a 0.90 ↑, b 0.10 ↓")
        .says("b 1.00 ↕")
        .says("Not explained well enough for effects: output noise (");
    let page = page(&sandbox);
    assert!(page.contains(r#"id="effects""#) && !page.contains(r#"id="convergence""#));
}

#[test]
fn a_larger_sample_and_a_later_run_use_what_was_paid_for() {
    let sandbox = Sandbox::new(&PLANE.replace("rand()", "1"));
    sample(&sandbox, "-n 10").exits(0);
    let first = column(&sandbox, "sampled.csv", 0);
    let larger = sample(&sandbox, "-n 25").exits(0);
    assert_eq!(column(&sandbox, "sampled.csv", 0)[..10], first);
    // A resume checks one old point.
    assert!(sandbox.log().len() <= 26);
    assert!(sandbox.run("--max-evaluations 27").exits(0).f() <= larger.f());
    sandbox.run("").stops("converged");
    let page = page(&sandbox);
    assert!(page.contains(r#"id="effects""#) && page.contains(r#"id="convergence""#));
}

#[test]
fn a_sample_keeps_to_integers_catalogues_formulas_and_cases() {
    let sandbox = Sandbox::new(
        r#"command = "echo {{teeth}} {{size}} {{twice}} {{load}} | tee -a $LOG | awk '{ print $1 * $4 + $2 }'"
        cases = "cases.csv"
        [outputs]
        room = { formula = "teeth - size", lower = 0 }
        [parameters]
        teeth = { start = 9, lower = 1, upper = 30, integer = true }
        size = { start = 2.5, values = [1.5, 2.5, 4, 10] }
        twice = { formula = "2 * size" }"#,
    );
    sandbox.write("cases.csv", "case,load\nlight,1\nheavy,5\n");
    let result = sample(&sandbox, "-n 20").exits(0).json;
    assert!(result["points"].as_u64() >= Some(15) && result["effects"]["f"]["teeth"].is_f64());
    assert_eq!(result["evaluations"], 2 * result["points"].as_u64().unwrap());
    for line in sandbox.log() {
        let x: Vec<f64> = line.split(' ').map(|word| word.parse().unwrap()).collect();
        assert!(x[0].fract() == 0.0 && [1.5, 2.5, 4.0, 10.0].contains(&x[1]), "{line}");
        assert!(x[2] == 2.0 * x[1] && x[0] >= x[1], "{line}");
    }
}

#[test]
fn a_stopped_sample_goes_on() {
    let command =
        r#"test $ZOSAH_EVALUATION -lt 6 -o -e "$LOG" || { touch "$LOG"; sleep 300; }; echo {{a}}"#;
    let sandbox = Sandbox::shell(command, "", "start = 1, lower = 0, upper = 2");
    let running = Running::start(&mut sandbox.command("sample problem.toml -n 12 -j 1"));
    wait_until(|| sandbox.path("log").exists());
    running.signal(Signal::TERM);
    running.wait().exits(75).says("of 12 points");
    sample(&sandbox, "-n 12").exits(0).stops("swept");
    assert!(page(&sandbox).contains("<strong>swept"));
}

#[test]
fn a_sample_ends_with_the_last_allowed_point() {
    let sandbox = Sandbox::shell("cat", "", "start = 1, lower = 1, upper = 4, integer = true");
    let summary = sandbox.zosah("sample problem.toml -n 9").exits(0);
    summary.says("allows only 4 distinct points").says("Of 4 points across");
}

#[test]
fn draws_beyond_a_limit_on_parameters_do_not_pass_and_are_not_simulated() {
    let limit = "[outputs]\nroom = { formula = 'b - 1', lower = 0 }";
    let sandbox = Sandbox::new(&BAR.replace("[outputs]", limit));
    let result = sample(&sandbox, "-n 60 --scatter").exits(0);
    near(&result.json["yield"], 0.5, 0.2);
    near(&result.json["yield"], sandbox.log().len() as f64 / 60.0, 1e-12);
    assert!(!result.stderr.contains("allows only"));
    sandbox.zosah("sample problem.toml -n 60 --scatter").says("broke one on parameters alone");
}

#[test]
fn a_sample_leaves_the_errors_of_a_fit() {
    let sandbox = Sandbox::line(&[("a = { start = 0", "a = { start = 0, scatter = 0.1")]);
    sandbox.run("").stops("converged");
    let errors = sandbox.read("problem.run/errors.json");
    sample(&sandbox, "-n 5 --scatter").exits(0);
    assert_eq!(sandbox.read("problem.run/errors.json"), errors);
    assert!(page(&sandbox).contains("1.97"));
}

#[test]
fn a_sample_goes_around_failures_and_says_what_goes_with_them() {
    let sandbox = Sandbox::new(&PLANE.replace("{ srand", "$2 > 0.7 { exit 1 } { srand"));
    let result = sample(&sandbox, "-n 60").exits(0).json;
    let trends = result["failure_trends"].as_array().unwrap();
    assert_eq!((trends.len(), &trends[0]["parameter"]), (1, &json!("b")));
    near(&trends[0]["threshold"], 0.7, 0.03);
    assert!(result["effects"]["sum"]["a"].as_f64() > Some(0.85));
    assert!(page(&sandbox).contains("With b above 0."));

    let broken =
        Sandbox::shell("echo no licence >&2; exit 3", "", "start = 1, lower = 0, upper = 2");
    sample(&broken, "-n 5").exits(1).says("no licence");
    assert!(page(&broken).contains("no licence"));
}

#[test]
fn draws_lie_around_the_result_beyond_the_bounds_and_leave_it_as_it_is() {
    let sandbox = Sandbox::new(BAR);
    let run = sandbox.run("-j 3").finds(5.0, &[("a", 5.0), ("b", 0.0)]);
    let files =
        || ["best.csv", "limits.csv"].map(|name| sandbox.read(&format!("problem.run/{name}")));
    let before = files();
    for count in [30, 100] {
        let result = sample(&sandbox, &format!("-n {count} --scatter")).exits(0).json;
        assert_eq!((&result["x"], &result["f"]), (&run.json["x"], &run.json["f"]));
        let [low, high] = [0, 1].map(|end| result["yield_interval"][end].as_f64().unwrap());
        assert!(low < 0.5 && high > 0.5 && high - low < 0.4, "{result:#}");
        assert_eq!(result["limits"][0]["passed"], 1.0);
        assert_eq!(result["limits"][1]["passed"], result["yield"]);
    }
    assert!(sandbox.log().len() <= run.count("evaluations") + 102);
    assert!(column(&sandbox, "draws.csv", 1).iter().any(|&b| b < -0.4));
    assert_eq!(files(), before);
    let page = page(&sandbox);
    for part in ["<strong>converged", "easing it gains 1", r#"id="yield""#, r#"class="limit""#] {
        assert!(page.contains(part), "{part}");
    }
    assert_eq!(sandbox.run("").stops("converged").json["x"], run.json["x"]);
}

#[test]
fn without_a_run_draws_lie_around_the_start() {
    let sandbox = Sandbox::new(BAR);
    sample(&sandbox, "-n 8").exits(0);
    let result = sample(&sandbox, "-n 20 --scatter").exits(0).json;
    assert_eq!((&result["x"], &result["yield"]), (&json!({ "a": 9.0, "b": 1.0 }), &json!(1.0)));
    sandbox.zosah("sample problem.toml -n 20 --scatter").says("20 draws around the start, 20 kept");
    assert!(!page(&sandbox).contains(r#"id="convergence""#));
    sandbox.run("").exits(0);
    assert!(page(&sandbox).contains("not around the best point"));
}

#[test]
fn a_margin_keeps_the_limits_as_built_and_may_change_on_a_resume() {
    let sandbox = Sandbox::new(BAR);
    sandbox.run("-j 3").finds(5.0, &[("a", 5.0)]);
    for (sigmas, next) in [(3.0, "margin = 3"), (1.0, "margin = 1")] {
        sandbox.write("problem.toml", BAR.replace("[outputs]", &format!("{next}\n[outputs]")));
        let run = sandbox.run("").exits(0).json;
        near(&run["f"], 5.0 + 0.5 * sigmas, 0.02);
        near(&run["margin_cost"], 0.5 * sigmas, 0.02);
        near(&run["limits"][1]["margin"], 0.5 * sigmas, 0.02);
        let result = sample(&sandbox, "-n 60 --scatter").exits(0).json;
        assert_eq!(result["x"], run["x"]);
        near(&result["yield"], if sigmas == 3.0 { 0.99 } else { 0.84 }, 0.1);
        let page = page(&sandbox);
        assert!(page.contains("at its margin") && page.contains("sigmas has cost about"));
        assert!(page.contains(r#"id="passed""#));
    }
    let summary = sandbox.zosah("run problem.toml").says("has cost about 0.5, or 9.1% of f");
    summary.says("at its margin, 0.5 above its lower limit of 5");

    // The draws are around what the run recorded, whatever would be best now.
    sandbox.write("problem.toml", BAR);
    for _ in 0..2 {
        near(&sample(&sandbox, "-n 5 --scatter").exits(0).json["x"]["a"], 5.5, 0.02);
    }
}

#[test]
fn a_margin_without_a_scatter_or_a_limit_is_refused() {
    let with_margin = |problem: &str| {
        problem.replace("objective.output", "objective.margin = 3\nobjective.output")
    };
    let problem = with_margin(PLANE);
    Sandbox::new(&problem).run("").exits(2).says("line 3: `margin` needs").says("give `a`");
    let problem = problem.replace("idle = {", "idle = { scatter = 1,");
    Sandbox::new(&problem).run("").exits(2).says("needs a limit");
    Sandbox::new(&problem.replace("= 3\n", "= -1\n")).run("").exits(2).says("number of sigmas");
}

#[test]
fn what_cannot_be_sampled_is_refused_by_name() {
    let sandbox = Sandbox::new(PLANE);
    sample(&sandbox, "-n 5 --scatter").exits(2).says("`scatter`").says("`a`");
    sample(&sandbox, "-n 0").exits(2);
    sandbox.edit("problem.toml", "b = { start = 0.5, lower = 0,", "b = { start = 0.5,");
    sample(&sandbox, "-n 5").exits(2).says("b needs a lower bound");
    for scatter in ["0", "-1", "'0%'", "inf"] {
        let sandbox = Sandbox::new(&BAR.replace("0.4", scatter));
        sample(&sandbox, "-n 5 --scatter").exits(2).says("`b`: `scatter` must be");
    }
    assert!(!sandbox.path("log").exists());
}

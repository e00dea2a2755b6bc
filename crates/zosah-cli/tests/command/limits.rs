//! Limits on outputs, and `reduce`.

use std::collections::HashSet;

use rustix::process::Signal;
use serde_json::json;

use crate::sandbox::{Running, Sandbox, wait_until};

/// Logs each point, and minimises `f` with the `limits` on the vector `g`, both in x and y.
fn design(f: &str, g: &str, limits: &str, [x, y]: [f64; 2]) -> Sandbox {
    Sandbox::new(&format!(
        r#"command = '''tee -a "$LOG" | awk '{{ OFMT = "%.17g"; x = $1; y = $2; print "f =", {f}; print {g} > "g.txt" }}' '''
[outputs]
mass = {{ label = "f =" }}
g = {{ file = "g.txt", {limits} }}
[objective]
output = "mass"
[parameters]
x = {{ start = {x:?} }}
y = {{ start = {y:?} }}
"#
    ))
}

/// The free minimum is the start, which breaks x + y ≤ 2. The answer is 2 at (1, 1).
fn bowl() -> Sandbox {
    design("(x-2)^2 + (y-2)^2", "x - y, x + y", "lower = -9, upper = [5, 2]", [2.0, 2.0])
}

#[test]
fn the_result_holds_its_limits_and_says_what_easing_them_gains() {
    let sandbox = bowl();
    let result = sandbox.run("-j 3").stops("converged").finds(2.0, &[("x", 1.0), ("y", 1.0)]);
    let (slack, active) = (&result.json["limits"][0], &result.json["limits"][1]);
    assert_eq!((&result.json["feasible"], &slack["active"]), (&json!(true), &json!(false)));
    assert_eq!((&active["name"], &active["active"]), (&json!("g[2]"), &json!(true)));
    assert!(active["value"].as_f64().unwrap() <= 2.0);
    assert!((active["multiplier"].as_f64().unwrap() + 2.0).abs() < 1e-3, "{active}");

    let gain = "at its upper limit of 2; easing it gains 2 per unit";
    let summary = sandbox.zosah("run problem.toml");
    summary.says("All 2 limits hold, and 1 is active.\n  g[2] = ").says(gain);
    let limits = sandbox.table("problem.run/limits.csv");
    assert_eq!([&limits[1][6], &limits[2][0], &limits[2][6]], ["slack", "g[2]", "active"]);
    sandbox.zosah("report problem.run").exits(0);
    let page = sandbox.read("problem.run/report.html");
    assert!(page.contains(gain) && page.contains("The start broke a limit"));
}

#[test]
fn the_kept_folder_is_the_results_at_every_budget() {
    for budget in [1, 4, 7, 12, 20, 200] {
        let sandbox = bowl();
        let result = sandbox.run(&format!("-j 3 --max-evaluations {budget}")).exits(0);
        let kept = sandbox.read("problem.run/best/g.txt");
        let kept: Vec<f64> = kept.split_whitespace().map(|word| word.parse().unwrap()).collect();
        assert_eq!(json!(kept), result.json["outputs"]["g"]);

        let history = sandbox.table("problem.run/history.csv");
        assert_eq!(history[0][..6], ["x", "y", "f", "status", "violation", "mass"]);
        let score = |row: &Vec<String>| [4, 2].map(|at| row[at].parse::<f64>().unwrap());
        let best = history[1..].iter().map(score).min_by(|a, b| a.partial_cmp(b).unwrap());
        assert_eq!(json!(best), json!([result.json["violation"], result.f()]));
        assert_eq!(sandbox.table("problem.run/best.csv")[0], ["x", "y", "f", "violation"]);
    }
}

#[test]
fn limits_in_conflict_are_named() {
    let sandbox =
        design("x^2 + y^2", "y, x, x", "lower = [-9, 3, -inf], upper = [9, inf, 2]", [0.0, 1.0]);
    let result = sandbox.run("-j 3").exits(0).stops("infeasible");
    assert_eq!([&result.json["feasible"], &result.json["success"]], [false, false]);
    assert!((result.json["violation"].as_f64().unwrap() - 0.5).abs() < 1e-6, "{result:#?}");
    let message = result.json["message"].as_str().unwrap();
    assert_eq!(["g[1]", "g[2]", "g[3]"].map(|name| message.contains(name)), [false, true, true]);
    assert!(message.contains(" at once") && message.contains("misses by"), "{message}");
    let broken = "broken: 0.5 below its lower limit of 3; it is part of the conflict";
    sandbox.zosah("run problem.toml").exits(0).says("of 3 limits, 2 are broken").says(broken);
    sandbox.zosah("report problem.run").exits(0);
    assert!(sandbox.read("problem.run/report.html").contains(broken));
}

#[test]
fn the_units_of_a_limit_do_not_matter() {
    for unit in [1e-9, 1.0, 1e9] {
        let (g, limit) = (format!("{unit:e} * (x^2 + y^2)"), format!("upper = {:e}", 5.0 * unit));
        let sandbox = design("x + 2 * y", &g, &limit, [0.0, 0.0]);
        for budget in [1, 2, 5, 9, 14, 30] {
            let result = sandbox.run(&format!("-j 3 --max-evaluations {budget}"));
            assert_eq!(result.json["feasible"], true, "{result:#?}");
        }
        sandbox.run("").stops("converged").finds(-5.0, &[("x", -1.0), ("y", -2.0)]);
    }
}

#[test]
fn equalities_may_repeat_each_other() {
    let limits = "lower = [4, 4, 12], upper = [4, 4, 12]";
    let sandbox = design("x^2 + y^2", "x + y, x + y, 3 * x + 3 * y", limits, [0.0, 1.0]);
    let result = sandbox.run("-j 3").stops("converged").finds(8.0, &[("x", 2.0), ("y", 2.0)]);
    assert_eq!(result.json["feasible"], true);
    assert!(sandbox.path("problem.run/best/g.txt").exists());
    let (best, history) =
        (sandbox.table("problem.run/best.csv"), sandbox.table("problem.run/history.csv"));
    assert_eq!(history.iter().find(|row| row[..3] == best[1][..3]).unwrap()[4], "0.0");
}

#[test]
fn a_limit_holds_beside_points_that_fail() {
    let f = r#"(x > 0 && y > 0 && x + y < 1 ? -log(x) - 2 * log(y) - 3 * log(1 - x - y) : "nan")"#;
    let sandbox = design(f, "x + y", "upper = 0.4", [0.1, 0.1]);
    sandbox.run("-j 3").stops("converged").finds(6.1908916, &[]);
}

#[test]
fn a_resume_with_other_limits_repeats_no_simulation() {
    let sandbox = bowl();
    sandbox.run("-j 3").exits(0);
    sandbox.edit("problem.toml", "[5, 2]", "[5, 3]");
    let result = sandbox.run("").finds(0.5, &[("x", 1.5), ("y", 1.5)]);
    // The one more is the check that the simulator is the same.
    assert_eq!(sandbox.log().len(), result.count("evaluations") + 1);
    assert_eq!(HashSet::<String>::from_iter(sandbox.log()).len(), result.count("evaluations"));

    sandbox.edit("problem.toml", ", lower = -9, upper = [5, 3]", "");
    assert_eq!(sandbox.run("--max-evaluations 1").f(), 0.0);
    assert!(!sandbox.path("problem.run/limits.csv").exists());
}

#[test]
fn a_fit_takes_limits() {
    let limit = "[outputs]\ny = { file = 'line.csv', column = 'y', upper = 8 }\n[parameters]";
    let sandbox = Sandbox::line(&[("[parameters]", limit)]);
    // With a + 4 b = 8, b = Σ (4 − x)(8 − y) / Σ (4 − x)² = 49.7 / 30.
    let result = sandbox.run("-j 3").exits(0);
    assert!((result.x("b") - 49.7 / 30.0).abs() < 1e-5, "{result:#?}");
    assert_eq!(result.json["limits"][4]["active"], true);
}

#[test]
fn a_vector_is_reduced_and_a_resume_may_reduce_it_another_way() {
    let command =
        r#"tee -a "$LOG" | awk '{ printf "%.17g\n%.17g\n%.17g\n", $1 - 1, $1 - 2, $1 - 9 }'"#;
    let sandbox = Sandbox::shell(command, "objective.reduce = 'max_abs'", "start = 0, lower = -3");
    sandbox.run("-j 2").stops("converged").finds(4.0, &[("a", 5.0)]);
    sandbox.edit("problem.toml", "max_abs", "abs_sum");
    sandbox.run("").stops("converged").finds(8.0, &[("a", 2.0)]);
    sandbox.edit("problem.toml", "abs_sum", "max");
    let result = sandbox.run("").finds(-4.0, &[("a", -3.0)]);
    assert_eq!(HashSet::<String>::from_iter(sandbox.log()).len(), result.count("evaluations"));
}

#[test]
fn check_and_a_sweep_show_what_is_feasible() {
    let sandbox = bowl();
    let broken = "of 2 limits, 1 is broken.\n  g[2] = 4  (broken: 2 above its upper limit of 2)\n";
    sandbox.zosah("check problem.toml").exits(0).says(broken);
    sandbox.write("points.csv", "x,y\n2,2\n0,0\n1,0.5\n");
    let swept = sandbox.zosah("sweep problem.toml points.csv").exits(0);
    swept.says("2.0,2.0,0.0,ok,2.0,").says("0.0,0.0,8.0,ok,0.0,").says("(0 failed, 2 feasible)");
    assert_eq!(sandbox.table("problem.run/best.csv")[1], ["1.0", "0.5", "3.25", "0.0"]);
    assert_eq!(sandbox.read("problem.run/best/g.txt"), "0.5 1.5\n");
    assert_eq!(
        sandbox.run("--start-from problem.run/sweep.csv --out a --max-evaluations 1").f(),
        3.25
    );
}

#[test]
fn the_history_of_a_design_is_not_paid_for_again_unless_it_is_stale() {
    let sandbox = bowl();
    let paid = sandbox.run("-j 3").count("evaluations");
    sandbox.edit("problem.toml", "[5, 2]", "[5, 4]");
    let given = "--evaluations problem.run/history.csv --max-evaluations 10 -j 3";
    // The start has become feasible, whatever the table's `violation` says.
    let result = sandbox.run(&format!("{given} --out a --target 0")).stops("target");
    assert_eq!((result.count("evaluations"), &sandbox.log()[paid..]), (0, &["2.0 2.0".into()][..]));

    sandbox.edit("problem.toml", "x - y, x + y", "x - y, 2 * (x + y)");
    let result = sandbox.run(&format!("{given} --out b")).says("set aside");
    assert!(result.f() > 0.0 || result.json["feasible"] == false);

    sandbox.write("bare.csv", "x,y,f,violation\n2,2,0,4\n1,0.5,3.25,0\n");
    assert_eq!(sandbox.run("--evaluations bare.csv --out c --max-evaluations 1").f(), 3.25);
}

#[test]
fn the_page_of_a_killed_run_takes_no_infeasible_value_for_a_record() {
    let sandbox = bowl();
    sandbox.edit("problem.toml", "'''tee", "'''[ $ZOSAH_EVALUATION -lt 3 ] || sleep 60; tee");
    sandbox.write("points.csv", "x,y\n0,0\n2,2\n1,0.5\n7,7\n");
    let running = Running::start(&mut sandbox.command("sweep problem.toml points.csv -j 1"));
    wait_until(|| {
        sandbox.path("problem.run/history.csv").exists()
            && sandbox.table("problem.run/history.csv").len() == 4
    });
    running.signal(Signal::KILL);
    running.wait();
    sandbox.zosah("report problem.run").exits(0);
    let page = sandbox.read("problem.run/report.html");
    for text in [r#"id="best">3.25<"#, r#"id="feasible">yes<"#, "0.5 below its upper limit of 2"] {
        assert!(page.contains(text), "{text}");
    }
    assert!(!page.contains("beat the result"));
}

#[test]
fn thousands_of_limits_stay_readable() {
    let outputs =
        "[outputs]\ng = { upper = 1000.5 }\nmass = { file = 'm' }\n[objective]\noutput = 'mass'";
    let sandbox = Sandbox::shell("seq 5000; echo 1 > m", outputs, "start = 1");
    let result = sandbox.zosah("run problem.toml --max-evaluations 1");
    assert!(result.stdout.lines().count() < 40);
    result.says("4000 are broken.\n  g[5000] = 5000").says("and 3980 more, in limits.csv");
    assert_eq!(sandbox.table("problem.run/limits.csv").len(), 5001);
    sandbox.zosah("report problem.run").exits(0);
    assert!(sandbox.read("problem.run/report.html").len() < 50_000);
}

#[test]
fn limits_for_another_length_fail_the_point() {
    let sandbox = bowl();
    sandbox.edit("problem.toml", "[5, 2]", "'upper.txt'");
    sandbox.write("upper.txt", "\u{feff}Allowed\r\n5\r\n2\r\n1\r\n");
    sandbox.run("").exits(1).says("`g` has 2 numbers, but there are limits for 3");
}

#[test]
fn mistakes_are_refused_with_their_line_before_anything_runs() {
    for (from, to, message) in [
        ("-9", "3", "line 4: the lower limit of `g[2]` (3.0) is above its upper limit (2.0)"),
        ("-9", "[1, 1, 1]", "line 4: `g` has 3 lower limits and 2 upper ones"),
        ("-9", "nan", "line 4: `lower` must be a number"),
        ("[5, 2]", "-inf", "line 4: the lower limit of `g`"),
        ("[5, 2]", "[]", "line 4: `upper` must hold numbers"),
        ("[5, 2]", "'limits.txt'", "line 4: there is no `limits.txt`"),
        ("\"f =\" }", "\"f =\", upper = [1, 2] }", "line 3: a `label` gives one number"),
        ("\"mass\"", "\"mas\"", "line 6: there is no output `mas`: did you mean `mass`?"),
        ("\"mass\"", "\"mass\"\nreduce = 'max'", "line 7: `reduce` needs a vector"),
        (
            "\"mass\"",
            "\"g\"\nreduce = 'median'",
            "line 7: `reduce` must be one of `max`, `max_abs`",
        ),
    ] {
        let sandbox = bowl();
        sandbox.edit("problem.toml", from, to);
        sandbox.run("").exits(2).says(message);
        assert_eq!(sandbox.list(""), ["problem.toml"]);
    }
}

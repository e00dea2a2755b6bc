//! Fields, and draws from the posterior.

use rustix::process::Signal;
use serde_json::Value;

use crate::sandbox::{Output, Sandbox, wait_until};

/// It measures the first cell as 2 ± 1, and predicts the second.
const PROBE: &str = r#"
command = '''echo run >> "$LOG"; awk '{ print (NR == 1 ? "first" : NR == 2 ? "second" : "other"), $1 }' k.txt'''
[outputs]
first = { label = "first", target = 2, sigma = 1 }
second = { label = "second" }
[fields.k]
file = "k.txt"
"#;

/// Three cells of 0 ± 1, and neighbours have a correlation of 0.5.
const GRID: &str =
    "shape = 3\nspacing = 10\nlength = 14.4269504089\nprior = { mean = 0, sigma = 1 }";
const TABLE: &str = "table = 'f'\nlength = 14.4269504089";
const COVARIANCE: &str = "shape = 3\ncovariance = 'f'\nprior.mean = 0";

fn probe(keys: &str, file: &str) -> Sandbox {
    let sandbox = Sandbox::new(&format!("{PROBE}{keys}"));
    sandbox.write("f", file);
    sandbox
}

fn numbers(array: &Value) -> Vec<f64> {
    array.as_array().unwrap().iter().map(|number| number.as_f64().unwrap()).collect()
}

#[track_caller]
fn has_the_posterior(result: Output, names: [&str; 3]) {
    let [a, b, c] = names;
    let errors = [(a, 0.5_f64.sqrt()), (b, 0.875_f64.sqrt()), (c, 0.96875_f64.sqrt())];
    result.finds(2.0, &[(a, 1.0), (b, 0.5), (c, 0.25)]).errors(&errors);
}

#[test]
fn each_kind_of_prior_gives_the_exact_posterior() {
    for (keys, file) in [
        (GRID, ""),
        (TABLE, "X;Mean;Sigma\r\n0,5;0;1\r\n10,5;0;1\r\n20,5;0;1\r\n"),
        (
            &format!("{TABLE}\ncoordinates = 'east'\nprior = {{ mean = 0, sigma = 1 }}"),
            "east x\n0 7\n10 7\n20 7\n",
        ),
        (COVARIANCE, "1 0.5 0.25\n0.5 1 0.5\n0.25 0.5 1\n"),
        (COVARIANCE, ",k[2],k[1],k[3]\nk[2],1,0.5,0.5\nk[1],0.5,1,0.25\nk[3],0.5,0.25,1\n"),
    ] {
        has_the_posterior(probe(keys, file).run("-j 4"), ["k[1]", "k[2]", "k[3]"]);
    }
    let named = "name,x,mean,sigma\nA 1,0,0,1\n007,10,0,1\nc,20,0,1\n";
    has_the_posterior(probe(TABLE, named).run("-j 4"), ["A 1", "007", "c"]);
}

#[test]
fn an_ensemble_gives_the_centre_and_the_spread() {
    // The first cell is 0 ± 1, and the others follow it.
    let draws = "real,a,b,c\none,-1,4.5,9\ntwo,0,5,7\nthree,1,5.5,5\n";
    let result = probe("shape = 3\nensemble = 'f'", draws).run("-j 4");
    assert!((result.x("k[2]") - 5.5).abs() + (result.x("k[3]") - 5.0).abs() < 0.05, "{result:#?}");

    let sandbox = probe("shape = 2\nensemble = 'f'\nlog = true", "1 5\n10 6\n100 8\n");
    sandbox.zosah("check problem.toml").exits(0).says("prior 10 within a factor of 10");
}

#[test]
fn several_fields_stand_beside_parameters_and_a_fixed_cell_stays() {
    let more = "\n[fields.s]\ntable = 'f'\nprior = { median = 3, factor = 2 }\n[parameters]\n\
                a = { start = 1, prior = { mean = 4, sigma = 1 } }";
    let sandbox =
        probe(&format!("{GRID}{more}"), "name,lower,upper,median\np,0,,\nq,5,5,\nr,,,8\n");
    sandbox.edit("problem.toml", "echo run", "echo {{a}} {{s}}");
    let found = [("a", 4.0), ("k[2]", 0.5), ("p", 3.0), ("q", 5.0), ("r", 8.0)];
    sandbox.run("-j 4").finds(2.0, &found);
    assert!(sandbox.log().contains(&"1.0 3.0 5.0 8.0".to_owned()));
    let cells = sandbox.table("problem.run/fields.csv");
    assert_eq!(cells[0], ["field", "name", "x", "value", "standard_error"]);
    assert_eq!([&cells[2][..3], &cells[5][..3]], [["k", "k[2]", "15.0"], ["s", "r", ""]]);
    sandbox.zosah("run problem.toml").says("s: 2 cells from 3 to 8 (and 1 fixed)");
}

#[test]
fn an_array_has_its_lines_and_a_new_layout_is_another_simulator() {
    let keys = "shape = [3, 2]\nprior = { mean = 1.5, sigma = 1 }\n[templates]\ndeck = 'f'";
    let sandbox = probe(keys, "K\r\n{{k:4}}\r\nlast {{k[6]}}\r\n");
    sandbox.edit("problem.toml", "k.txt'''", "k.txt deck'''");
    sandbox.run("--max-evaluations 1").exits(0);
    assert_eq!(sandbox.read("problem.run/best/k.txt"), "1.5 1.5 1.5\n1.5 1.5 1.5\n");
    assert_eq!(
        sandbox.read("problem.run/best/deck"),
        "K\r\n 1.5 1.5 1.5\r\n 1.5 1.5 1.5\r\nlast 1.5\r\n"
    );

    sandbox.edit("problem.toml", "shape", "per_line = 4\nshape");
    sandbox.run("").exits(2).says("the template of k.txt");
    sandbox.zosah("check problem.toml --keep kept").exits(0).says("k: 6 cells at 1.5; independent");
    assert_eq!(sandbox.read("kept/k.txt"), "1.5 1.5 1.5 1.5\n1.5 1.5\n");
}

#[test]
fn a_mistake_in_a_field_is_named_with_its_place() {
    let prior = "\nprior = { mean = 0, sigma = 1 }";
    for (keys, file, message) in [
        (prior, "", "needs either a grid"),
        ("shape = 3", "", "`k[1]` has no `mean`"),
        ("shape = [2000, 2000]", "", "limit of 1000000 cells"),
        ("shape = [3, 0]", "", "line 8: `shape` must be a whole number from 1"),
        (&format!("shape = 3\nlength = 2{prior}"), "", "needs the `spacing`"),
        (&format!("shape = 3\nkernel = 'gaussian'{prior}"), "", "needs a `length`"),
        (&GRID.replace("14.4269504089", "[1, 2]"), "", "one for each of 1 coordinate"),
        (&format!("{GRID}\n[parameters]\nk.start = 1"), "", "`k` is the name of another"),
        (TABLE, "east,mean,sigma\n0,0,1\n1,0,1\n", "a `length` needs coordinates"),
        (TABLE, "x,mean,sigma\n0,0,1\n,0,1\n", "f: line 3: `x` lacks a number"),
        (TABLE, "x,mean,sigma\n0,0,1\n1,0,-1\n", "f: line 3: `k[2]`: `sigma` must be above zero"),
        (TABLE, "x,mean,factor\n0,1,2\n1,1,2\n", "either `mean` and `sigma`"),
        (TABLE, "name,x\na,0\na,1\n", "f: line 3: the name `a` stands twice"),
        (TABLE, "name,x\na,\nb,1\nc,2\n", "line 2 (`a,`) could be a row or a note"),
        (TABLE, "name,x\na,1\nb,2\nc,\n", "line 4 (`c,`) could be a row or a note"),
        (COVARIANCE, "1 0.5\n0.5 1\n", "2 columns of numbers, and the field 3 cells"),
        (COVARIANCE, "1 0 0\n0 1 0\n", "2 rows, and the field 3 cells"),
        (COVARIANCE, "k[1],b,c\n1,0,0\n0,1,0\n0,0,1\n", "but not `k[2]`"),
        (&format!("{COVARIANCE}\nprior.sigma = 1"), "", "remove `sigma`"),
        ("shape = 2\nensemble = 'f'\nlog = true", "1 2\n-1 3\n", "f: line 2 has -1.0"),
    ] {
        probe(keys, file).zosah("check problem.toml").exits(2).says(message);
    }
    Sandbox::line(&[]).run("--samples 10").exits(2).says("--samples needs a fit with priors");
}

#[test]
fn draws_give_forecasts_before_and_after_the_data_and_are_paid_for_once() {
    let sandbox = probe(GRID, "");
    let result = sandbox.run("-j 4 --width 32 --samples 200").exits(0);
    let after = numbers(&result.json["output_quantiles"]["second"]);
    for (found, exact) in after.iter().zip([-1.04, 0.5, 2.04]) {
        assert!((found - exact).abs() < 0.4, "{after:?}");
    }
    assert!(numbers(&result.json["prior_output_quantiles"]["second"])[0] < -0.5);
    let rows = sandbox.table("problem.run/samples.csv");
    assert_eq!(rows[0], ["k[1]", "k[2]", "k[3]", "misfit", "second"]);
    assert_eq!(rows.len(), 201);
    assert!(rows[1..].iter().all(|row| row[1] == row[4]));

    let runs = sandbox.log().len();
    let summary = sandbox.zosah("run problem.toml --samples 200").exits(0);
    summary.says("before the data").says("200 draws from the posterior, 200 of them simulated.\n");
    assert_eq!(sandbox.log().len(), runs + 1);
    assert_eq!(sandbox.table("problem.run/samples.csv"), rows);
    sandbox.zosah("report problem.run").exits(0);
    let page = sandbox.read("problem.run/report.html");
    assert!(page.contains("The forecast of second") && page.contains("k along x"));
    assert!(page.contains(r#"id="best">2<"#), "the page scores with the correlation");

    sandbox.edit("problem.toml", "target = 2", "target = 3");
    sandbox.run("").finds(4.5, &[("k[2]", 0.75)]);
    assert!(!sandbox.path("problem.run/samples.csv").exists());
}

#[test]
fn draws_that_a_budget_cuts_short_have_all_their_rows_and_a_warning() {
    let sandbox = probe(GRID, "");
    let result = sandbox.zosah("run problem.toml -j 4 --samples 100 --max-evaluations 60");
    result.exits(0).says("budget").says("do not rely on them");
    assert_eq!(sandbox.table("problem.run/samples.csv").len(), 101);
}

#[test]
fn a_large_field_keeps_its_files_short_and_a_kill_loses_nothing() {
    let keys = "shape = [50, 40]\nspacing = 1\nlength = 30\nprior = { mean = 0, sigma = 1 }\n\
                [parameters]\na = { start = 1, prior = { mean = 1, sigma = 1 } }";
    let sandbox = probe(keys, "");
    let wait = r#"test $(cat "$LOG" | wc -l) != 6 || test -e "$LOG.go" || { touch "$LOG.waits"; sleep 90; }"#;
    sandbox.edit("problem.toml", "echo run", &format!("{wait}; echo {{{{a}}}}"));
    let running = sandbox.start("-j 1 --width 4");
    wait_until(|| sandbox.path("log.waits").exists());
    running.signal(Signal::KILL);
    running.wait();
    sandbox.write("log.go", "");
    let result = sandbox.zosah("run problem.toml --max-evaluations 12").says("resuming after 6");
    assert!(result.stdout.contains("k: 2000 cells") && result.stdout.lines().count() < 25);
    assert_eq!(sandbox.table("problem.run/history.csv")[0][..2], ["a", "f"]);
    assert_eq!(sandbox.table("problem.run/best.csv")[0].len(), 2002);
    sandbox.zosah("report problem.run").exits(0);
    let page = sandbox.read("problem.run/report.html");
    assert!(page.contains("At the best point") && page.len() < 100_000);
}

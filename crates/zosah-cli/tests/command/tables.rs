//! CSV files in and out: sweeps, and evaluations already made.

use crate::sandbox::{BOWL, Sandbox};

fn values(sandbox: &Sandbox) -> Vec<String> {
    sandbox.table("problem.run/sweep.csv")[1..].iter().map(|row| row[2].clone()).collect()
}

#[test]
fn a_sweep_keeps_its_order_and_pays_for_each_point_once() {
    let sandbox = Sandbox::new(BOWL);
    sandbox.write("points.csv", "b,a\n-4,3\n0,0\n-4,3\n");
    let result = sandbox.zosah("sweep problem.toml points.csv -j 2").exits(0);
    assert_eq!(values(&sandbox), ["1.0", "26.0", "1.0"]);
    assert_eq!(result.stdout, sandbox.read("problem.run/sweep.csv"));
    assert_eq!(sandbox.log().len(), 2);

    sandbox.write("points.csv", "a\n0\n3\n");
    sandbox.zosah("sweep problem.toml points.csv").exits(0).says("no column for b");
    assert_eq!(values(&sandbox), ["26.0", "17.0"]);
    assert_eq!(sandbox.log().len(), 4, "one new point, and the check on resuming");
}

#[test]
fn a_spreadsheets_file_reads_like_a_clean_one() {
    let sandbox = Sandbox::new(BOWL);
    sandbox.write(
        "points.csv",
        "\u{feff}Trial 3;;\r\n\r\nA;Note;B\r\n3,5;\"x; y\";-4\r\n;;\r\n0;;0\r\n",
    );
    sandbox.zosah("sweep problem.toml points.csv").exits(0);
    assert_eq!(values(&sandbox), ["1.25", "26.0"]);
}

#[test]
fn a_doubtful_table_is_refused_before_anything_runs() {
    let sandbox = Sandbox::new(&BOWL.replace("b = { start = 0", "beta = { start = 0, upper = 5"));
    for (table, message) in [
        ("a,btea\n1,2\n", "no column `beta`"),
        ("a,beta\n1,2\n1,\n", "line 3: `beta` has no finite value"),
        ("a,beta\n1,2\n\n1,7\n", "line 4: `beta` is 7.0, outside"),
        ("a,beta\n", "no row"),
    ] {
        sandbox.write("points.csv", table);
        sandbox.zosah("sweep problem.toml points.csv").exits(2).says("points.csv").says(message);
    }
    assert!(sandbox.log().is_empty());
}

#[test]
fn a_stopped_sweep_marks_what_is_left() {
    let sandbox = Sandbox::shell("sleep 300", "", "start = 1");
    sandbox.write("points.csv", "a\n1\n");
    sandbox.zosah("sweep problem.toml points.csv --max-time 100ms").exits(75).says("1.0,,pending");
}

#[test]
fn a_run_starts_at_the_best_known_evaluation_and_repeats_none() {
    let sandbox = Sandbox::new(BOWL);
    sandbox.write("known.csv", "a,b,f\n0,0,26\n3,-3,2\n9,9,nan\n1,1,\n");
    let first = sandbox.run("--evaluations known.csv --max-evaluations 1 -j 1").exits(0);
    let first = first.says("for want of `f`: line 5");
    assert!(first.f() <= 2.0);
    sandbox.run("--evaluations known.csv -j 1").finds(1.0, &[("a", 3.0), ("b", -4.0)]);
    assert!(!sandbox.log().contains(&"0.0 0.0".into()));

    sandbox.write("known.csv", "a,b,cost\n0,0,26\n");
    sandbox.run("--evaluations known.csv").exits(2).says("no column `f`").says("`cost`");
}

#[test]
fn names_and_output_stay_text_and_the_history_reads_back() {
    let sandbox = Sandbox::new(
        r#"command = '''awk 'BEGIN {printf "%.17g\n", ({{=$(touch pwned)}} - 2)^2 + ({{f}} - 1)^2 + 1}' '''
        [parameters]
        "=$(touch pwned)" = { start = 0 }
        f = { start = 0 }"#,
    );
    let first = sandbox.run("--max-evaluations 12").exits(0);
    assert_eq!(sandbox.table("problem.run/history.csv")[0][..3], ["'=$(touch pwned)", "f", "f_"]);
    assert!(!sandbox.path("problem.run/best/pwned").exists());
    let second = sandbox.run("--start-from problem.run/history.csv --out next --max-evaluations 1");
    assert_eq!((&second.json["x"], second.f()), (&first.json["x"], first.f()));
}

#[test]
fn a_sweep_of_equal_rows_says_how_many_were_distinct() {
    let sandbox = Sandbox::new(BOWL);
    sandbox.write("points.csv", format!("a,b\n{}", "1,2\n".repeat(12)));
    sandbox.zosah("sweep problem.toml points.csv --quiet").exits(0).says("(1 distinct, 0 failed)");
}

#[test]
fn clear_thousands_a_row_of_units_and_a_fence_read_the_same() {
    let sweep = |table: &str| {
        let sandbox = Sandbox::shell("cat", "", "start = 1");
        sandbox.write("points.csv", table);
        sandbox.zosah("sweep problem.toml points.csv")
    };
    for table in [
        "a\n\"-1,234.5\"\n0.5\n",
        "a;note\n-1.234,5;x\n0,5;y\n",
        "a;note\n-1\u{a0}234,5;x\n0,5;y\n",
        "a\n-1'234.5\n0.5\n",
        "a,rate\n[kg/m3],1/s\n-1234.5,1\n0.5,2\n",
        "```csv\na\n-1234.5\n0.5\n```\n",
    ] {
        sweep(table).exits(0).says("\n-1234.5,-1234.5,").says("\n0.5,0.5,");
    }
    sweep("a;note\n1.234,5;x\n1.234;y\n").exits(2).says("use one decimal mark");
    for cell in ["1 23", "12,34.5", "about 1.5", "1.5mm", "$5"] {
        sweep(&format!("a;note\n{cell};x\n2;y\n")).exits(2).says("line 2");
    }
}

#[test]
fn the_history_of_an_older_simulator_is_set_aside() {
    let sandbox = Sandbox::new(BOWL);
    sandbox.write("old.csv", "a,b,f\n0,0,6\n3,-3,-18\n");
    let result = sandbox.run("--evaluations old.csv --target 0 --quiet").says("set aside");
    result.stops("converged").finds(1.0, &[("a", 3.0), ("b", -4.0)]);
    assert!(!sandbox.read("problem.run/best.csv").contains("-18"));
}

#[test]
fn the_page_and_the_result_agree_on_a_given_best_point() {
    let sandbox = Sandbox::new(BOWL);
    sandbox.write("known.csv", "a,b,f\n3,-4,1\n");
    for flags in ["--target 1", "--max-evaluations 3"] {
        assert_eq!(sandbox.run(&format!("--evaluations known.csv {flags}")).f(), 1.0);
        sandbox.zosah("report problem.run").exits(0);
        assert!(sandbox.read("problem.run/report.html").contains(r#"<dd id="best">1</dd>"#));
    }
}

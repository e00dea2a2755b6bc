//! Several simulations for each point.

use std::collections::HashSet;

use rustix::process::Signal;
use serde_json::json;

use crate::sandbox::{Sandbox, wait_until};

/// The stress is load / a, and the mass a · density. Each simulation is logged.
const BAR: &str = r#"
cases = "cases.csv"
command = """echo {{case}} {{a}} >> "$LOG"; awk 'BEGIN { printf "s = %.17g m = %.17g", {{load}} / {{a}}, {{a}} * {{density}} }'"""
[objective]
output = "mass"
reduce = "max"
[outputs]
mass = { label = "m =" }
stress = { label = "s =", upper = 10 }
[parameters]
a = { start = 9, lower = 1, upper = 20, scatter = "1%" }
"#;
const LOADS: &str = "name,load,density\nlight,20,1\nheavy,50,2\nwarm,30,3\n";

/// Lines with one slope, and an offset for each case.
const LINES: &str = r#"
cases = "cases.csv"
command = """echo {{case}} {{slope}} {{offset}} >> "$LOG"; awk 'BEGIN { print "t,y"; for (t = 0; t <= 2; t++) printf "%d,%.17g\\n", t, {{offset}} + {{slope}} * {{rate}} * t }'"""
[[fit]]
measured = "data/{{case}}.csv"
match = "t"
sigma = { y = 0.5 }
[parameters]
slope = { start = 1 }
offset = { start = 0, each_case = true }
"#;

fn bar(cases: &str) -> Sandbox {
    let sandbox = Sandbox::new(BAR);
    sandbox.write("cases.csv", cases);
    sandbox
}

pub fn lines() -> Sandbox {
    let sandbox = Sandbox::new(LINES);
    sandbox.write("cases.csv", "case,rate\nslow,1\nfast,2\n");
    sandbox.write("data/slow.csv", "t,y\n0,1\n1,4.3\n2,7\n");
    sandbox.write("data/fast.csv", "t,y\n0,-2\n1,4.3\n2,10\n");
    sandbox
}

const FITTED: [(&str, f64); 3] = [("slope", 3.0), ("offset[slow]", 1.1), ("offset[fast]", -1.9)];

#[test]
fn the_columns_may_have_any_letter_case_and_any_order() {
    for cases in [
        "CASE,LOAD,Density\nlight,20,1\nheavy,50,2\n",
        "load,case,density\n20,light,1\n50,heavy,2\n",
        "Load,Density,Case\n20,1,light\n50,2,heavy\n",
    ] {
        let sandbox = bar(cases);
        sandbox.edit(
            "problem.toml",
            "[parameters]",
            "twice = { formula = '2 * load' }\n[parameters]",
        );
        let result = sandbox.run("--max-evaluations 2").exits(0);
        assert_eq!(result.json["outputs"]["mass"], json!({ "light": 9.0, "heavy": 18.0 }));
        assert_eq!(result.json["outputs"]["twice"]["heavy"], 100.0);
    }
}

#[test]
fn a_point_beside_decimal_commas_needs_a_key() {
    let sandbox = bar("name;load;density\nlight;1.800;0,5\n");
    sandbox.zosah("check problem.toml").exits(2).says("line 2").says("If it marks thousands");
    sandbox.edit("problem.toml", r#""cases.csv""#, "{ file = 'cases.csv', decimal = ',' }");
    assert_eq!(sandbox.run("--max-evaluations 1").json["outputs"]["stress"]["light"], 200.0);
}

#[test]
fn each_limit_holds_in_each_case() {
    let sandbox = bar(LOADS);
    let result = sandbox.run("-j 6").finds(15.0, &[("a", 5.0)]);
    assert_eq!(result.count("evaluations"), 3 * result.count("points"));
    assert_eq!(result.count("evaluations"), sandbox.log().len());
    assert_eq!(result.json["outputs"]["mass"]["heavy"], 2.0 * result.x("a"));
    assert_eq!(
        (&result.json["limits"][1]["name"], &result.json["limits"][1]["active"]),
        (&json!("stress[heavy]"), &json!(true))
    );
    let history = sandbox.table("problem.run/history.csv");
    assert!(
        history[0].contains(&"stress[warm]".into()) && history.len() == 1 + result.count("points")
    );
    assert_eq!(sandbox.list("problem.run/best"), ["heavy", "light", "warm"]);
    let kept = sandbox.read("problem.run/best/heavy/zosah-stdout.txt");
    assert_eq!(kept.rsplit(' ').next().unwrap().parse(), Ok(2.0 * result.x("a")));
    sandbox.zosah("run problem.toml").says("stress[heavy] = ").says("points took");
    sandbox
        .zosah("check problem.toml")
        .exits(0)
        .says("Case `warm`")
        .says("3 cases")
        .says("Value: 27.0");
    sandbox.zosah("report problem.run").exits(0);
    let page = sandbox.read("problem.run/report.html");
    assert!(
        page.contains("Limits by case")
            && page.contains("start 5.556")
            && page.contains("margin 6")
    );
}

#[test]
fn the_objective_is_reduced_over_the_cases() {
    for (reduce, value) in
        [("reduce = 'min'", 9.0), ("reduce = 'mean'", 18.0), ("reduce = 'sum'", 54.0), ("", 54.0)]
    {
        let sandbox = bar(LOADS);
        sandbox.edit("problem.toml", "reduce = \"max\"", reduce);
        assert_eq!(sandbox.run("--max-evaluations 3").f(), value);
    }
    // The parameters go to standard input as ever.
    let sandbox =
        Sandbox::shell("awk '{ printf \"%.17g\", ($1 - {{load}})^2 }'", "cases = 'c'", "start = 1");
    sandbox.write("c", "load\n2\n4\n");
    sandbox.run("-j 2").finds(2.0, &[("a", 3.0)]);
}

#[test]
fn a_table_of_cases_reads_the_same_however_it_is_saved() {
    for text in [
        "\u{feff}name;load;density\r\nlight;20;1,5\r\nvery heavy;50;2,5\r\n;;\r\n",
        "Loads, 2024;;\nname;load;density\n;kN;g/cm3\nlight;20;1,5\n\nvery heavy;50;2,5\n",
        "name\tload\tdensity\tnote\nlight\t20\t1.5\t\nvery heavy\t50\t2.5\tas built, in 2020\n",
        "name load density\n# spare 1 1\nlight 20 1.5\n\"very heavy\" 50 2.5\n",
        ",name,load,density\n0,light,20,1.5\n1,very heavy,50,2.5\n",
        "# name, load, density\nlight, 20, 1.5\n\"very heavy\", 50, 2.5\n",
        "| name | load | density |\n|---|---|---|\n| light | 20 | 1.5 |\n| very heavy | 50 | 2.5 |\n",
    ] {
        let result = bar(text).run("--max-evaluations 2");
        assert_eq!(
            result.json["outputs"]["mass"],
            json!({ "light": 13.5, "very heavy": 22.5 }),
            "{text}: {result:#?}"
        );
    }
}

#[test]
fn a_cell_reaches_the_simulator_as_it_is_unless_it_is_a_number_in_a_local_form() {
    for (text, given) in [
        (
            "case,v\na,\"1,250.5\"\nb,10k\nc,100 200\nd,007\ne,−4\n",
            ["1250.5", "10k", "100 200", "007", "-4"],
        ),
        (
            "case;v\na;1.250,5\nb;1 250\nc;2,0\nd;1.5\ne;5%\n",
            ["1250.5", "1250", "2.0", "1.5", "5%"],
        ),
    ] {
        let sandbox = Sandbox::shell("echo {{v}} >> $LOG; cat", "cases = 'c'", "start = 1");
        sandbox.write("c", text);
        sandbox.zosah("check problem.toml").exits(0);
        assert_eq!(sandbox.log(), given);
    }
}

#[test]
fn a_killed_run_repeats_only_what_was_in_flight() {
    let whole = bar(LOADS).run("-j 1").exits(0);
    let sandbox = bar(LOADS);
    let wait = "[ $ZOSAH_EVALUATION = 7 ] && mkdir $LOG.once && sleep 90; echo";
    sandbox.edit("problem.toml", "echo", wait);
    let running = sandbox.start("-j 1");
    wait_until(|| sandbox.path("log.once").exists());
    running.signal(Signal::KILL);
    running.wait();
    sandbox.zosah("report problem.run").exits(0);
    assert_eq!(sandbox.run("-j 1").json, whole.json);
    // A resume checks one old point.
    assert!(sandbox.log().len() <= whole.count("evaluations") + 3);
}

#[test]
fn a_sweep_has_a_row_for_each_point() {
    let sandbox = bar(LOADS);
    sandbox.write("points.csv", "a\n2\n10\n");
    sandbox
        .zosah("sweep problem.toml points.csv")
        .exits(0)
        .says("1 feasible")
        .says("\n10.0,30.0,ok,0.0,10.0,2.0,20.0,5.0,");
    assert_eq!(sandbox.log().len(), 6);
}

#[test]
fn a_driver_gets_the_parameters_of_its_case() {
    let sandbox = Sandbox::new(
        "cases = 'c'\ncommand = './driver'\n[dakota]\n[parameters]\na = { start = 1, each_case = true }\nb.formula = 'a - load'",
    );
    sandbox.script("driver", r#"awk '$2 == "b" { printf "%.17g", $1^2 + 1 }' $1 > $2"#);
    sandbox.write("c", "case,load\nlow,2\nhigh,5\n");
    sandbox.run("-j 2").finds(2.0, &[("a[low]", 2.0), ("a[high]", 5.0)]);
}

#[test]
fn a_wrong_table_is_refused_with_its_line_before_anything_runs() {
    let many = String::from_iter((0..10_001).map(|at| format!("c{at},1,1\n")));
    for (text, cause) in [
        ("name,load\nlight,20\n", "line 3: `{{density}}` names no parameter and no column"),
        (
            "name,load,density\na,1,1\nb,1,1\nA,2,2\n",
            "cases.csv: line 4: the case `A` stands in line 2 too",
        ),
        ("name,load,load\na,1,1\n", "cases.csv: line 1 has `load` twice"),
        ("name,load,density\na,1,1\nb,,1\n", "cases.csv: line 3: `load` is empty"),
        ("name,load,density\na,1,1\nb,1,5,1\nc,1,1\n", "cases.csv: line 3 has 4 cells"),
        ("name,load,density\na,1,1\n,1,1\n", "cases.csv: line 3: the case has no name"),
        ("name,load,density\na,\"1,5\",1\n", "decimal = \",\""),
        ("name,load,density,a\nb,1,1,1\n", "`a` is a column of the cases too"),
        ("name,load,density\na,1,1\nb,(4),1\n", "line 3: `load` is `(4)`, which is not a plain"),
        ("name,load,density\na,#DIV/0!,1\nb,4,1\n", "line 2: `load` is `#DIV/0!`"),
        ("name,load,density\n", "there is no case"),
        ("a,1,1\nb,2,2\n", "there is no header"),
        ("", "there is no header"),
        (&format!("name,load,density\n{many}"), "limit of 10000 cases"),
    ] {
        let sandbox = bar(text);
        sandbox.run("").exits(2).says(cause);
        assert!(sandbox.log().is_empty());
    }
    Sandbox::shell("cat", "", "start = 1, each_case = true").run("").exits(2).says("needs cases");
    Sandbox::shell("cat", "", "start = 1, scatter = -1").run("").exits(2).says("`scatter` must be");
}

#[test]
fn a_case_that_fails_is_named() {
    let sandbox = bar(LOADS);
    sandbox.edit("problem.toml", "echo", "test {{case}} != heavy || exit 3; echo");
    sandbox.run("-j 1").exits(1).says("case `heavy`");
    sandbox.zosah("check problem.toml").exits(1).says("case `heavy`");
}

#[test]
fn adding_or_removing_a_case_repeats_nothing() {
    let sandbox = bar(LOADS);
    let best = sandbox.run("-j 6").x("a");
    let paid = sandbox.log().len();
    sandbox.write("cases.csv", format!("{LOADS}storm,80,1\n"));
    sandbox.run("").finds(24.0, &[("a", 8.0)]).says("history-1.csv");
    assert_eq!(sandbox.log()[paid], format!("storm {best:?}"));
    sandbox.edit("cases.csv", "heavy,50,2\n", "");
    assert!(sandbox.run("").finds(24.0, &[]).json["outputs"]["mass"].get("heavy").is_none());
    let log = sandbox.log();
    assert!(log.len() - HashSet::<_>::from_iter(&log).len() <= 3, "{log:#?}");
    assert_eq!(sandbox.list("problem.run/best"), ["light", "storm", "warm"]);
    // A case with other cells is another case.
    sandbox.edit("cases.csv", "storm,80", "storm,40");
    sandbox.run("").finds(12.0, &[("a", 4.0)]);
    sandbox.zosah("report problem.run").exits(0);
}

#[test]
fn a_fit_has_a_file_for_each_case_and_probes_only_the_case_of_a_parameter() {
    let sandbox = lines();
    let result = sandbox.run("-j 2").finds(0.48, &FITTED).errors(&[("slope", 0.158114)]);
    assert_eq!(HashSet::<_>::from_iter(sandbox.log()).len(), result.count("evaluations"));
    assert_eq!(result.json["shares"][1]["name"], "standard output[fast] (y)");
    assert_eq!(sandbox.table("problem.run/residuals.csv")[4][9], "fast");
    sandbox.zosah("report problem.run --plot fit.svg").exits(0);
    assert!(
        sandbox.read("fit.svg").contains("y[slow]") && sandbox.read("fit.svg").contains("y[fast]")
    );

    sandbox.write("cases.csv", "case,rate\nstill,0\nslow,1\nfast,2\n");
    sandbox.run("").exits(2).says("there is no `data/still.csv`");
    sandbox.write("data/still.csv", "t,y\n0,5\n2,5\n");
    sandbox.run("").finds(0.48, &FITTED).finds(0.48, &[("offset[still]", 5.0)]);
    sandbox.zosah("report problem.run").exits(0);
    assert!(sandbox.read("problem.run/report.html").contains("offset[still]"));
    sandbox
        .zosah("run problem.toml -o next --start-from problem.run --json --max-evaluations 3")
        .finds(0.48, &FITTED);
}

#[test]
fn one_table_may_hold_the_measurements_of_all_cases() {
    let sandbox = lines();
    sandbox.edit("problem.toml", "data/{{case}}.csv", "data/slow.csv");
    sandbox.run("").exits(2).says("needs one column `case`");
    sandbox.write(
        "data/slow.csv",
        "t,Case,y\n0,slow,1\n0,FAST,-2\n1,slow,4.3\n1,fast,4.3\n1,spare,9\n2,slow,7\n2,fast,10\n",
    );
    sandbox.run("-j 2").finds(0.48, &FITTED);
    sandbox.zosah("run problem.toml").says("line 6, whose `case` is not among the cases");
    sandbox.zosah("report problem.toml").exits(0);
    assert!(sandbox.read("problem.run/report.html").contains("line 6, whose case is not among"));
    // A row is no simulation of a case, so it only gives the start.
    sandbox
        .zosah("run problem.toml -j 1 -o next --evaluations problem.run/history.csv")
        .exits(0)
        .says("only starts at");
    assert_eq!(
        sandbox.table("next/history.csv")[1][..3],
        sandbox.table("problem.run/best.csv")[1][..3]
    );
    sandbox.edit("problem.toml", "0.5", "'estimate'");
    sandbox.edit(
        "problem.toml",
        "[parameters]",
        "[outputs]\nend.formula = 'offset + slope * rate'\n[parameters]",
    );
    let result = sandbox.run("").finds(6.0, &FITTED);
    assert!((result.json["noise_levels"]["y"].as_f64().unwrap() - 0.02_f64.sqrt()).abs() < 1e-4);
    assert!(result.json["output_errors"]["end"]["fast"].is_f64(), "{result:#?}");
    sandbox.edit("cases.csv", "slow", "slower");
    sandbox.run("").exits(2).says("no row of the case `slower`, and in line 2");
    sandbox.edit("data/slow.csv", "spare", "");
    sandbox.run("").exits(2).says("line 6: `case` is empty");
}

#[test]
fn paths_and_formulas_take_the_cells_of_their_case() {
    let sandbox = Sandbox::new(
        r#"
cases = "cases.csv"
command = "cat {{mesh}}/size in > out/$ZOSAH_CASE"
link = "{{mesh}}"
[templates]
in = "in.tmpl"
[outputs]
got = { file = "out/{{case}}", target = "{{case}}.txt" }
room = { formula = "a * scale", upper = 12 }
[parameters]
a = { start = 1 }
b = { formula = "a * scale" }
"#,
    );
    sandbox.write("cases.csv", "case,mesh,scale\none,coarse,1\ntwo,fine,2\n");
    for (name, text) in [
        ("coarse/size", "10\n"),
        ("fine/size", "20\n"),
        ("one.txt", "10 7"),
        ("two.txt", "20 14"),
        ("in.tmpl", "# {{}} {{-1}}\n{{b}}"),
    ] {
        sandbox.write(name, text);
    }
    let result = sandbox.run("-j 2").finds(5.0, &[("a", 6.0)]);
    assert_eq!(result.json["limits"][1]["name"], "room[two]");
    assert_eq!(result.json["tied"]["b[two]"], result.json["outputs"]["room"]["two"]);
    // Only the case that reads an edited file is new.
    sandbox.write("fine/size", "21\n");
    sandbox.run("").finds(6.0, &[("a", 6.0)]);
    sandbox.edit("cases.csv", "fine,2", "fine,double");
    sandbox.run("").exits(2).says("cases.csv: line 3: `scale` is `double`, which is not a number");
}

#[test]
fn a_name_stays_text_in_the_command_the_page_and_the_tables() {
    let names = ["$(x) =1;<b>", "=a'b\"c `d` \\ $HOME *", "../up"];
    let echoes = r#"printf '%s\n' {{case}} "<{{case}}>" '<{{case}}>' "$(printf %s {{case}})" >> "$LOG"; echo 1"#;
    for command in [
        json!(echoes).to_string(),
        r#"['sh', '-c', 'printf "%s\n" "$0" "<$0>" "<$0>" "$0" >> "$LOG"; echo 1', '{{case}}']"#
            .into(),
    ] {
        let sandbox = Sandbox::new(&format!(
            "cases = 'c'\ncommand = {command}\nobjective.output = 'o'\noutputs.o.upper = 2\nparameters.a = {{ start = 1, each_case = true }}"
        ));
        sandbox.write(
            "c",
            format!(
                "case\n{}",
                String::from_iter(names.map(|name| format!("\"{}\"\n", name.replace('"', "\"\""))))
            ),
        );
        let result = sandbox.run("-j 1 --max-evaluations 3").exits(0);
        let expected = names.map(|name| {
            [name.to_owned(), format!("<{name}>"), format!("<{name}>"), name.to_owned()]
        });
        assert_eq!(sandbox.log(), expected.concat());
        assert_eq!(result.json["outputs"]["o"][names[0]], 1.0);
        assert_eq!(sandbox.table("problem.run/best.csv")[0][0], "a[$(x) =1;<b>]");
        assert_eq!(sandbox.table("problem.run/limits.csv")[1][0], "o[$(x) =1;<b>]");
        assert_eq!(sandbox.list("problem.run/best").len(), 3);
        sandbox.zosah("report problem.run").exits(0);
        let page = sandbox.read("problem.run/report.html");
        assert!(page.contains("$(x) =1;&lt;b&gt;") && !page.contains("<b>"));
    }
}

//! Integers and catalogues.

use std::collections::HashSet;

use serde_json::json;

use crate::sandbox::Sandbox;

/// Logs each point. The least allowed value is 1.25 at (7, 2.62, 1).
const MIXED: &str = r#"
command = '''tee -a "$LOG" | awk '{ printf "%.17g\n", ($1 - 7.3)^2 + ($2 - 2.22)^2 + ($3 - 1)^2 + 1 }' '''
[parameters]
ribs = { start = 4, lower = 1, upper = 12, integer = true }
area = { start = 4.18, values = [3.09, 1.62, 4.18, 2.62, 1.8] }
gap = { start = 0.5 }
"#;

#[test]
fn only_allowed_values_reach_the_simulator_and_none_twice() {
    let sandbox = Sandbox::new(MIXED);
    let result = sandbox.run("-j 4").stops("converged").finds(1.25, &[("gap", 1.0)]);
    assert_eq!([&result.json["x"]["ribs"], &result.json["x"]["area"]], [&json!(7), &json!(2.62)]);
    for line in sandbox.log() {
        let words: Vec<_> = line.split(' ').collect();
        assert!((1..=12).contains(&words[0].parse::<i32>().unwrap()));
        assert!(["1.62", "1.8", "2.62", "3.09", "4.18"].contains(&words[1]), "{line}");
    }
    assert_eq!(HashSet::<String>::from_iter(sandbox.log()).len(), sandbox.log().len());
    assert_eq!(sandbox.table("problem.run/best.csv")[1][..2], ["7", "2.62"]);
}

#[test]
fn a_continuous_run_goes_on_with_allowed_values_alone() {
    let sandbox = Sandbox::new(&MIXED.replace(", integer = true", ""));
    let paid = sandbox.run("-j 4").count("evaluations");
    sandbox.write("problem.toml", MIXED);
    sandbox.run("").finds(1.25, &[("ribs", 7.0)]);
    assert!(
        sandbox.log()[paid..].iter().all(|line| line
            .split(' ')
            .next()
            .unwrap()
            .parse::<i32>()
            .is_ok())
    );
}

#[test]
fn integers_have_no_point_anywhere() {
    let sandbox = Sandbox::new(
        r#"command = 'echo {{n}} {{teeth}} {{size}} | cat - deck > "$LOG"; echo 1'
        templates.deck = 'deck.tmpl'
        [parameters]
        n = { start = -4.0, integer = true }
        teeth = { start = 12, values = [16, 12] }
        size = { start = 2.0, values = [1.0, 2.0] }"#,
    );
    sandbox.write("deck.tmpl", "{{n}}|{{n:3}}|{{teeth}}|{{teeth:5}}");
    let result = sandbox.run("--max-evaluations 1");
    assert_eq!(sandbox.log(), ["-4 12 2.0", "-4| -4|12| 12.0"]);
    assert_eq!(result.json["x"].to_string(), r#"{"n":-4,"teeth":12,"size":2.0}"#);
    assert_eq!(sandbox.table("problem.run/history.csv")[1][..3], ["-4", "12", "2.0"]);
    sandbox
        .zosah("check problem.toml")
        .says("-4: an integer")
        .says("12: one of 2 values from 12 to 16");
}

#[test]
fn an_integer_stays_inside_its_field() {
    let sandbox = Sandbox::shell("echo $(( 0 - {{a:2}} ))", "", "start = 1, integer = true");
    assert_eq!(sandbox.run("-j 2").f(), -99.0);
}

fn catalogue(text: &str, keys: &str) -> Sandbox {
    let sandbox = Sandbox::shell("cat", "", &format!("values = 'sections.txt', {keys}"));
    sandbox.write("sections.txt", text);
    sandbox
}

#[test]
fn a_catalogue_reads_the_same_however_it_was_saved() {
    for (text, column) in [
        ("1.62\n1.80\n16\n26.5\n", ""),
        ("\u{feff}Sections of 2024\r\n\r\narea\r\n26.5\r\n1.62\r\n\r\n1.8\r\n16.0\r\n1.8", ""),
        ("1.62, 1.8, 16, 26.5", ""),
        ("[1.62, 1.8,\n 16, 26.5]", ""),
        ("# in square inches\n1.62 1.8 16\n26.5 # the largest\n", ""),
        ("1.62\t1.8\n16\t26.5\n", ""),
        ("area\n1,62\n1,8\n16\n26,5\n", ""),
        ("\"1,62\"\n\"1,8\"\n\"16\"\n\"26,5\"\n", ""),
        ("1,62;1,8;16;26,5\n", ""),
        ("name;area\nL2;1,62\nL3;1,8\nW8x10;16\nW8x13;26,5\nTotal;45,92\n", ""),
        ("id,Area [in2],price\n1,1.62,9\n2,1.8,9\n3,16,50\n4,26.5,70\n", ", column = 'area'"),
        ("bar,area\n#3,1.62\n#4,1.8\nD5,16\nD6,26.5\n", ""),
        ("#3 1.62\n#4 1.8\n#5 16\n#6 26.5\n", ""),
        ("IPE 80\t1.62\nIPE 100\t1.8\nIPE 120\t16\nIPE 140\t26.5\n", ""),
        ("1 1.62\n2 1.8\n3 16\n4 26.5\n", ", column = 2"),
    ] {
        let sandbox = catalogue(text, &format!("start = 26.5{column}"));
        sandbox.write("points.csv", "a\n1.8\n16\n");
        sandbox.zosah("check problem.toml").says("one of 4 values from 1.62 to 26.5");
        sandbox.zosah("sweep problem.toml points.csv").exits(0);
    }
}

#[test]
fn a_catalogue_that_could_mean_two_things_is_refused() {
    for (text, message) in [
        ("16\n1,62\n", "sections.txt: line 2: `1,62` could be one number or two"),
        ("area,price\n16,9\n2.5,4\n", "2 columns of numbers: name one with `column`"),
        ("1 16\n2 2.5\n", "2 columns of numbers: name one with `column`"),
        ("Section Area\nIPE 80 7.6\nIPE 100 16\n", "name one with `column`"),
        ("16\n680\n1 500\n", "line 3: `1 500` could be one number or two"),
        ("2.2\n16\n1,000\n", "line 3: `1,000` could be one number or two"),
        ("16 mm\n1 m\n", "could be units"),
        ("16\n2.5 mm\n3\n", "line 2"),
        ("2.5mm\n16\n3\n", "line 1: `2.5mm` is neither"),
        ("16\nsold out\n3\n", "line 2"),
        ("", "sections.txt: there is no"),
    ] {
        catalogue(text, "start = 16").run("").exits(2).says(message);
    }
}

#[test]
fn mistakes_are_refused_with_their_line_before_anything_runs() {
    for (keys, message) in [
        ("start = 1, values = []", "`values` is empty"),
        (
            "start = 2, values = [1, 2.25]",
            "`a`: `start` (2.0) is not among its `values`: the nearest is 2.25",
        ),
        ("start = 1, values = [1, inf]", "`values` must hold finite numbers"),
        ("start = 1, values = 'sizes.txt'", "there is no `sizes.txt`"),
        ("start = 1, values = [1], column = 2", "`column` needs the name of a file"),
        ("start = 1.5, integer = true", "`a`: `start` (1.5) is not an integer"),
        ("start = 1, values = [1, 1.5], integer = true", "1.5 among the `values` is no integer"),
        (
            "start = 1, values = [1, 1.625]",
            "a field of 4 characters is too narrow for `a`: widen it, or rule out 1.625",
        ),
        (
            "start = 1, upper = 1e4, integer = true",
            "a field of 4 characters is too narrow for `a`: widen it, or rule out 10000",
        ),
    ] {
        let sandbox = Sandbox::shell("echo {{a:4}}", "", keys);
        sandbox.run("").exits(2).says(&format!("line 4: {message}"));
        assert_eq!(sandbox.list(""), ["problem.toml"]);
    }
}

#[test]
fn tables_of_points_keep_to_the_allowed_values() {
    let sandbox = Sandbox::new(MIXED);
    sandbox.write("points.csv", "ribs,area,gap,f\n4,1.8,0,13.0664\n7.3,2.22,1,1\n");
    sandbox
        .zosah("sweep problem.toml points.csv")
        .exits(2)
        .says("line 3: `ribs` is 7.3, which is not an integer");
    let result = sandbox.run("--start-from points.csv --max-evaluations 1 --out a");
    result.says("`area` was 2.22, and starts at its nearest allowed value");
    sandbox.run("--evaluations points.csv --max-evaluations 1 --out b");
    assert_eq!(sandbox.log()[..2], ["7 2.62 1.0", "4 1.8 0.0"]);
}

//! No row, column or unit of a file is lost in silence.

use serde_json::{Value, json};

use crate::sandbox::{Output, Sandbox};

const LINE: &str = "t,y\n0,1\n1,2\n2,3\n3,4\n";
const MATCH: &str = "match = 't'";

/// The simulator prints the file `s`.
fn printing(simulated: impl AsRef<[u8]>, rest: &str) -> Sandbox {
    let sandbox = Sandbox::shell("cat s", &format!("link = 's'\n{rest}"), "start = 1");
    sandbox.write("s", simulated);
    sandbox
}

fn fit(measured: impl AsRef<[u8]>, simulated: &str, keys: &str) -> Sandbox {
    let file = if keys.contains("measured =") { "" } else { "measured = 'm'" };
    let sandbox = printing(simulated, &format!("[[fit]]\n{file}\n{keys}"));
    sandbox.write("m", measured);
    sandbox
}

pub fn check(measured: impl AsRef<[u8]>, simulated: &str, keys: &str) -> Output {
    fit(measured, simulated, keys).zosah("check problem.toml")
}

pub fn output(text: &str, keys: &str) -> Output {
    printing(text, &format!("[outputs]\nv = {{ target = 0, {keys} }}")).run("--max-evaluations 1")
}

#[track_caller]
pub fn reads(text: &str, keys: &str, numbers: &[f64]) {
    let result = output(text, keys);
    assert_eq!(result.json["outputs"]["v"], Value::from(numbers), "{text:?}: {result:#?}");
}

#[test]
fn a_message_among_the_rows_hides_none() {
    for text in [
        "t y z\n0 1 0\n0.1 2 0\nWARNING: mesh at 3\n5 9 0\nDone in 3 s\n",
        "t y z\n0 1 0\n1 2 0\n\n *** Warning: hot\n   see the manual\n\n3 9 0\n",
        "t y\n0 1\n1 2\nstep rejected\n2 9\n",
        "t y\n0 1\n1 2\niteration 5\n2 9\nElapsed 3\n",
        "t y z\n0 1 0\n1 2 0\n100 steps done\n2 9 0\n",
        "t,y\n0,1\nWarning: \"open\n1,2\n2,9\n",
        "well y\nA 1\nwarning 2\nWARNING: dry cell\nC 9\n",
        "t y\nWARNING: a\nWARNING: b\nWARNING: c\nWARNING: d\nWARNING: e 5\n0 1\n1 2\n2 9\n",
        "t y\n0 1\n1 2\npage 2\nt y\n2 9\n",
        "t y\n0 1\n1 2\nstage ended\nt v\n1 7\n2 8\nstage ended\nt v y\n2 8 9\n",
        "t y\n0 1\n\x1b]0;never closed\n1 2\n2 \x1b[31m9\x1b[0m\n",
    ] {
        reads(text, "column = 'y'", &[1.0, 2.0, 9.0]);
    }
}

#[test]
fn another_table_is_no_part_of_it() {
    for rest in
        ["t z\n0 7\n1 8\n", "\nnode force\n1 7\n2 8\n", "Timing:\n1 2 3\n", "\n# t z\n0 7\n"]
    {
        reads(&format!("t y\n0 1\n1 2\n{rest}"), "column = 'y'", &[1.0, 2.0]);
    }
}

#[test]
fn a_name_with_other_brackets_is_another_column() {
    let pages = "time v(a)\n0 1\n1 2\n\ntime v(b)\n0 5\n1 6\n";
    reads(pages, "column = 'v(a)'", &[1.0, 2.0]);
    reads(pages, "column = 'V(B)'", &[5.0, 6.0]);
    check("time,v(a),v(b)\n1,3,5\n", pages, "match = 'time'")
        .says("column `v(b)`")
        .says("Value: 1.0");
    output(pages, "column = 'v(c)'").exits(1).says("no column `v(c)`");
    output("t,y [ft]\n0,1\n", "column = 'y [m]'").exits(1).says("only `y [ft]`");
}

#[test]
fn names_that_look_like_exponents_are_a_header() {
    reads("gain 3\nd1 e1\n0 1\n1 2\nd1 e1\n2 9\n", "column = 'e1'", &[1.0, 2.0, 9.0]);
}

#[test]
fn measurements_that_are_all_words_are_refused_with_the_first() {
    check("t,y\n0,10m\n1,20m\n", LINE, MATCH).exits(2).says("line 2: `y` is `10m`");
}

#[test]
fn a_name_may_be_wrapped_in_its_cell() {
    let measured = "\"t\n[s]\",note,\"flow\nrate\n(l/s)\"\n0,a,1\n1,b,4\n";
    let simulated = LINE.replace('y', "flow rate");
    for keys in [MATCH, "match = 't'\ncolumns = 'flow rate'"] {
        check(measured, &simulated, keys).says("4 from 2 residuals");
    }
    let measured = "n,\"t\n[s]\",\"y\n[m]\"\n7,0,1\n8,1,4\n";
    check(measured, "y\n1\n2\n", "columns = 'y'").says("4 from 2 residuals");
}

#[test]
fn a_later_stage_goes_on_by_number_too() {
    reads("t y\n0 1\n1 2\nstage ended\nt y v\n2 9 7\n", "column = 2", &[1.0, 2.0, 9.0]);
}

#[test]
fn rows_that_may_be_another_table_are_refused_until_a_key_says() {
    for rest in ["Norms:\n0 7\n", "y mean\n7 5\n"] {
        let text = format!("t y\n0 1\n1 2\n{rest}");
        output(&text, "column = 'y'")
            .exits(1)
            .says("could end at line 4")
            .says("go on with line 5");
        reads(&text, "column = 'y', after_text = 'stop'", &[1.0, 2.0]);
        reads(&text, "column = 'y', after_text = 'continue'", &[1.0, 2.0, 7.0]);
    }
    let settings = "points step\n100 0.1\nt y z\n0 1 5\n1 2 5\n";
    output(settings, "column = 2").exits(1).says("skip = 3");
    reads(settings, "column = 2, skip = 3", &[1.0, 2.0]);
}

#[test]
fn a_garbled_row_is_never_passed_over() {
    for (text, cause) in [
        ("t y z\n0 1 1\n1-2.0E+00-1.0E+00\n2 9 1\n", "line 3 has 1 cell"),
        ("t y z\n0 1 1\n1 9 WARNING: it is far too hot\n2 3 1\n", "line 3 has 8 cells"),
        ("t y\n0 1\nx 3\n4 5\n", "line 3 (`x 3`)"),
        ("t y\n0 1\n***** *****\n4 5\n", "line 3: `y` is `*****`"),
        ("t,y\n0,two\n1,3\n", "line 2: `y` is `two`"),
        ("y\nerror\n2\n3\n", "line 2: `y` is `error`"),
        ("t,y\n0,(5)\n1,3\n", "line 2: `y` is `(5)`"),
    ] {
        output(text, "column = 'y'").exits(1).says(cause);
    }
    reads("t,y\nabout 1,5\n2,6\n", "column = 2", &[5.0, 6.0]);
}

#[test]
fn the_layouts_of_instruments_and_simulators_are_read() {
    for (text, column) in [
        (
            "# gauge\nsite\tday\ty\tcode\n5s\t20d\t14n\t10s\nXX\t2021-03-01\t1\tA\nXX\t2021-03-02\t2\tP\n",
            "'y'",
        ),
        ("TAG\tEIS\nCURVE\tTABLE\n\tPt\ty\n\t#\tohm\n\t0\t1\n\t1\t2\nEND\tQUANT\t-0.2\n", "'y'"),
        ("\"Sweep\"\n7,7,7,7\n2\n\"f  Re  Im\"\n10,1,0\n20,2,0\n", "2"),
        ("# Probe 0 (0 0 0)\n#  Probe  1  2\n#  Time\n0.5 1 7\n1 2 8\n", "2"),
        ("time 1 2\n0.5 1 7\n1 2 8\n", "2"),
        ("time 2 1\n0.5 7 1\n1 8 2\n", "'1'"),
        ("# Time force\n1\t((7 1 0) (0 0 0))\n2\t((8 2 0) (0 0 0))\n", "3"),
        ("y v y w\n1 7 1 7\n2 8 2 8\n", "'y'"),
        ("Time (s)   Flow rate (l/s)\n0 1\n5 2\n", "'flow rate'"),
        ("| t | y |\n|---|---|\n| 0 | 1 |\n| 1 | 2 |\n", "'y'"),
        ("name\tarea\nIPE 80\t1\nIPE 100\t2\n", "2"),
    ] {
        reads(text, &format!("column = {column}"), &[1.0, 2.0]);
    }
    output("y v y\n1 7 3\n2 8 4\n", "column = 'y'").exits(1).says("more than one column `y`");
}

#[test]
fn no_quote_and_no_name_drops_a_measurement() {
    for measured in [
        "t,y,note\n0,1,\"new probe\n1,2,\n2,4,\n",
        "t,y,note\n0,1,\"a\n1,2,b\n2,4,\"c\n",
        "t,y,note\n0,1,\"\n1,2,\"\n2,4,\"\n",
        "note,t,y\n\"two\nlines\",0,1\n5\" pipe,1,2\n,2,4\n",
        "t, y, note\n0, 1, \"a, b\"\n1, 2, \"c\"\n2, 4, d\n",
        "id,t,y\n#1,0,1\n#2,1,2\nC,2,4\n",
        "t,y\n#0,9\n0,1\n#1,9\n1,2 # good\n2,4\n",
        "t,y(m)\n0,1\n1,2\npump off,\n2,4\n",
        "t,T,y\n0,9,1\n1,9,2\n2,9,4\n",
    ] {
        check(measured, LINE, MATCH).says("1 from 3 residuals").says("Value: 1.0");
    }
    check("id,t,y\nA,0,1\n#B,1,2\n", LINE, MATCH).exits(2).says("a row or a comment");
    check("id,t,y\nA,0,1\nTotal,1,2\n", LINE, MATCH)
        .exits(2)
        .says("line 3 could be a row of totals");
}

#[test]
fn what_is_left_out_is_listed() {
    let measured = "Trial 3\nt,y,z\n0,1,5\n#1,7,7\n1,,5\n2,4,5\nSource: us\nand them\n";
    let sandbox = fit(measured, "starting\nt,y,w\n0,1,0\nWARNING: hot\n2,3,0\n", MATCH);
    let list = "Left out of `m`:\n  line 1 (`Trial 3`)\n  line 4 (`#1,7,7`)\n  \
                lines 7 to 8, from `Source: us`\n  column `z`\n  the gaps under `y` in line 5\n";
    sandbox.zosah("check problem.toml").says(list).says(
        "Left out of the output:\n  line 1 (`starting`)\n  line 4 (`WARNING: hot`)\n  column `w`\n",
    );
    sandbox.zosah("run problem.toml --max-evaluations 1").says(list);
    assert_eq!(sandbox.run("--max-evaluations 1").json["left_out"][0]["parts"][3], "column `z`");

    let sandbox = printing("1 2", "[outputs]\nv = { target = { file = 'm', column = 'y' } }");
    sandbox.write("m", "# by eye\nt,y\n0,1\n1,4\n");
    let list = "Left out of `m`:\n  line 1 (`# by eye`)\n  column `t`\n";
    sandbox.zosah("check problem.toml").says(list).says("Value: 4.0");
    sandbox.write("points.csv", "a,b\n1,2\n#3,4\n");
    sandbox.zosah("sweep problem.toml points.csv").says("points.csv: line 3 (`#3,4`); column `b`");
}

#[test]
fn a_column_that_another_fit_uses_is_not_left_out() {
    let both = "measured = 'm'\nmatch = 't'\ncolumns = ['y']\n[[fit]]\nmeasured = 'm'\nmatch = 't'\ncolumns = ['z']";
    fit("t,y,z,w\n0,1,5,0\n1,2,6,0\n", "t,y,z\n0,1,5\n1,2,7\n", both)
        .zosah("run problem.toml --max-evaluations 1")
        .says("Left out of `m`:\n  column `w`\n1 evaluation");
}

#[test]
fn units_must_agree_wherever_they_stand() {
    let table = |header: &str| LINE.replacen("t,y", header, 1);
    for (measured, simulated) in [
        ("t,y [mW]", "t,y [MW]"),
        ("t,y\nmin,m", "t,y\ns,m"),
        ("t,y\ns,m", "t,y (ft)"),
        ("t,y(cfs)", "t,y(gpm)"),
        ("t,y [°C]", "t,y [°F](Hourly)"),
        ("t,y [µm]", "t,y\n[s],[m]"),
    ] {
        let (measured, simulated) = (table(measured), table(simulated));
        check(&measured, &simulated, MATCH).exits(1).says("the units must agree");
        check(&measured, &simulated, "match = 't'\ncheck_units = false").says("Value: 0.0");
    }
    for (measured, simulated) in [("t [sec],y [m³/s]", "T,Y\nS,M^3/S"), ("t,y [°C]", "t,y (degC)")]
    {
        check(table(measured), &table(simulated), MATCH).says("Value: 0.0");
    }
    let spaced = "t   y   flow rate\ns   ft   l/s\n0 1 2\n";
    check("t,y [m]\n0,1\n", spaced, MATCH).exits(1).says("the units must agree");
    reads("y  (m)  z\nm s\n1 2 3\n4 5 6\n", "column = 'y'", &[1.0, 4.0]);
    let errors = "t,y [m],e [mm]\n0,1,5\n";
    check(errors, LINE, "match = 't'\nsigma = { y = 'e' }").exits(2).says("its error in `mm`");
    let named = fit(LINE, &table("t,y\ns,m"), MATCH).run("--max-evaluations 1");
    assert_eq!(named.json["outputs"]["standard output"]["y"], json!([1.0, 2.0, 3.0, 4.0]));
}

#[test]
fn rows_are_not_paired_against_a_column_of_both_tables() {
    for measured in ["t,y\n3,4\n2,3\n1,2\n0,1\n", "t,y\n0,1\n2,2\n4,3\n6,4\n"] {
        for (name, keys) in [("t", ""), ("t", "columns = 'y'"), ("x", ""), ("x", "columns = 'y'")] {
            let (measured, simulated) = (measured.replace('t', name), LINE.replace('t', name));
            check(&measured, &simulated, keys)
                .exits(1)
                .says(&format!("write `match = \"{name}\"`"));
            check(&measured, &simulated, &format!("{keys}\nmatch = false")).exits(0);
        }
    }
    check("t,y\n0.01,1\n1.02,2\n2,3\n3,5\n", LINE, "columns = 'y'").says("Value: 1.0");
    check("y,z\n1,7\n2,3\n4,4\n", "y,z\n1,1\n2,2\n3,9\n", "columns = 'y'").says("Value: 1.0");

    let (measured, simulated) = ("well,y\nB,2\nA,1\nC,4\n", "well,y\nA,1\nB,2\nC,3\n");
    check(measured, simulated, "").exits(1).says("write `match = \"well\"`");
    check(measured, simulated, "match = 'well'").says("Value: 1.0");
    check("well,y\nD,2\n", simulated, "match = 'well'")
        .exits(1)
        .says("no row for the `well` in line 2");
}

#[test]
fn a_decimal_comma_is_never_two_numbers_unasked() {
    for text in ["1,5\n2,25\n", "v\n1,5\n2,25"] {
        output(text, "").exits(1).says("`1,5` could be one number or two");
        reads(text, r#"separator = "\n""#, &[1.5, 2.25]);
        reads(text, "separator = ','", &[1.0, 5.0, 2.0, 25.0]);
    }
    output("1,5\n2,5\n", "column = 1").exits(1).says("could be one number or two");
    for text in ["v\nn/a\n2\n", "v\nerror\n2\n", "v\n<0.5\n2\n", "1;;2\n", "1,5 2,5\n"] {
        output(text, "").exits(1);
    }
    let measured = "t\ty\n0\t1,001\n";
    check(measured, LINE, MATCH).exits(2).says(r#"measured = { file = "m", decimal = "," }"#);
    let keys = "match = 't'\nmeasured = { file = 'm', decimal = '.' }";
    check(measured, LINE, keys).says("Value: 1000000.0");
    check("t;y;z\n0;1.001;2,5\n", LINE, "match = 't'\ncolumns = 'y'")
        .exits(2)
        .says("one decimal mark");
}

#[test]
fn each_spelling_of_a_moment_is_that_moment() {
    let at = |cell: &str| format!("t;y\n{cell};1\n");
    for (cells, moment) in [
        ("2024/1/31|31.01.2024|31/01/2024|1/31/24|2024-01-30 24:00", "2024-01-31"),
        ("31-Jan-2024|31-JAN-24|31 January 2024|Jan 31, 2024|January 31, 2024", "2024-01-31"),
        ("1/31/2024 1:05 PM|2024-01-31 14:05:00+01:00|2024-01-31 14:05+01", "2024-01-31T13:05Z"),
        ("01/01/2024|1/1/2024", "2024-01-01"),
        ("9:30|9:30 am|9:30\u{202f}AM|9:30:00,0", "09:30:00"),
        ("36:30:00", "36:30"),
        ("03/13 00:00|13/03", " 03/12  24:00:00"),
    ] {
        for cell in cells.split('|') {
            check(at(cell), &at(moment), MATCH).says("0 from 1 residual");
        }
    }
    for cell in ["2024-02-30", "13/13/2024", "2024-01-31 noon", "2024-01-315", "9:75", "1.5.2"] {
        check(at("2024-01-31") + cell + ";1", LINE, MATCH).exits(2).says("which is not a date");
    }
    // A year without a 29 February has no day between these rows.
    let winter = "t,y\n02/28 23:00,0\n03/01 01:00,4\n";
    check("t,y\n02/28 24:00,2\n", winter, MATCH).says("Value: 0.0");
}

#[test]
fn the_order_of_a_date_is_shown_or_given() {
    let days = "t,y\n2024-01-31,1\n2024-02-01,2\n";
    check("t,y\n31/01/24,1\n01/02/24,2\n", days, MATCH).says("Value: 0.0");
    check("t,y\n01/01/2024,1\n01/02/2024,2\n", days, MATCH)
        .exits(2)
        .says("line 3")
        .says("2 January");
    let measured = "t,y\n24/01/31,1\n24/02/01,2\n";
    check(measured, days, MATCH).exits(2).says("24 January 2031 or 31 January 2024");
    let keys = "match = 't'\nmeasured = { file = 'm', dates = 'year-first' }";
    check(measured, days, keys).says("Value: 0.0");
    let keys = "match = 't'\nsimulated = { dates = 'year-first' }";
    check(days, measured, keys).says("Value: 0.0");
}

#[test]
fn windows_encodings_are_read_and_no_code_reaches_the_terminal() {
    for (name, bytes) in
        [("Höhe", &b"H\xf6he"[..]), ("d [µm]", b"d [\xb5m]"), ("Q [m³]", b"Q [m\xb3]")]
    {
        let measured = [b"t;", bytes, b"\r\n1;2,5\r\n"].concat();
        check(measured, &LINE.replace('y', name), MATCH).says("Value: 0.25");
    }
    for measured in
        ["t,y\n0,1\n1,a\x1b]0;x\x07\x1b[2J\u{9b}\n", "\x1b[2J\u{9b}x\nt,y,\x1b[2Jz\n0,1,1\n"]
    {
        let result = check(measured, LINE, MATCH);
        assert!(!(result.stdout + &result.stderr).contains(['\x1b', '\x07', '\u{9b}']));
    }
}

#[test]
fn missing_marks_gaps_but_no_place() {
    let measured = "t,y\n0,2\n1,-9999.0\n2,ICE\n3,0\n";
    check(measured, LINE, MATCH).exits(2).says("list it in `missing`");
    let keys = "match = 't'\nmissing = [-9999, 'Ice', 0]";
    check(measured, LINE, keys).says("1 from 1 residual").says("gaps under `y` in lines 3, 4, 5");
    check("y\nIce\n2\n3\n5\n", LINE, "missing = 'Ice'").says("1 from 3 residuals");
}

#[test]
fn beyond_reaches_past_the_simulated_rows_and_says_so() {
    let measured = "t,y\n-1,0\n1,2\n5,6\n";
    let sandbox = fit(measured, LINE, MATCH);
    sandbox.run("").exits(1).says("`beyond = \"hold\"`");
    for (way, f, said) in [("hold", 5.0, "held"), ("extend", 0.0, "extended")] {
        let sandbox = fit(measured, LINE, &format!("{MATCH}\nbeyond = '{way}'"));
        assert_eq!(sandbox.run("--max-evaluations 1").f(), f);
        let summary = sandbox.zosah("run problem.toml --max-evaluations 1");
        summary.says(&format!("does not reach 2 measurements of `m`, and is {said}"));
    }
    check(measured, "t,y\n3,4\n0,1\n", "match = 't'\nbeyond = 'extend'").says("Value: 0.0");
    check(measured, "t,y\n1,2\n", "match = 't'\nbeyond = 'extend'").exits(1);
    check(measured, LINE, "beyond = 'hold'").exits(2).says("`beyond` needs `match`");
    check(measured, LINE, "match = 't'\nbeyond = 'pad'").exits(2).says("one of \"hold\"");
}

#[test]
fn only_keys_that_change_a_reading_refuse_a_resume() {
    let sandbox = printing(
        "t y\n0 1\n1 2\nf = 3\n",
        "[outputs]\nv = { column = 'y', target = 0 }\nw = { label = 'f =' }",
    );
    sandbox.run("--max-evaluations 1").exits(0);
    sandbox.edit("problem.toml", "target = 0", "target = 0, after_text = 'stop'");
    sandbox.edit("problem.toml", "'f ='", "'f =', whole = false");
    sandbox.run("--max-evaluations 2").exits(0).says("resuming");
    sandbox.edit("problem.toml", "'stop'", "'continue'");
    sandbox.run("").exits(2).says("What changed: the output v");
}

#[test]
fn long_lines_are_refused_and_many_comments_are_read() {
    output(&"1 ".repeat(1_000_001), "").exits(1).says("limit of 1000000");
    reads(&format!("# t y\n{}0 1\n1 2\n", "# a remark\n".repeat(50)), "column = 'y'", &[1.0, 2.0]);
    let comments = "#t,y step\n".repeat(3000);
    reads(&format!("{comments}t,y\n{comments}0,1\n1,2\n"), "column = 'y'", &[1.0, 2.0]);
}

#[test]
fn a_row_of_totals_counts_only_if_a_key_says_so() {
    for text in [
        "bar,mass\nA,1\nB,2\nTotal,3\n",
        "bar mass\nA 1\nB 2\nSUM 3\n",
        ",bar,mass\n0,A,1\n1,B,2\n2,Mean,3\n",
        "bar;mass\nA;1\nB;2\n\"Grand total:\";3\n",
    ] {
        output(text, "column = 'mass'").exits(1).says("line 4 could be a row of totals");
        reads(text, "column = 'mass', totals = 'skip'", &[1.0, 2.0]);
        reads(text, "column = 'mass', totals = 'count'", &[1.0, 2.0, 3.0]);
    }
    reads("part,mass\nSummit,1\nmean flow,2\n", "column = 'mass'", &[1.0, 2.0]);
    reads("part,mass\nTotal,3\n", "column = 'mass'", &[3.0]);
    output("part,mass\nTotal,3\n", "column = 'mass', totals = 'skip'").exits(1).says("no row but");
}

#[test]
fn a_percent_sign_is_a_unit() {
    reads("t,y\n0,10%\n50% done\n1,2.5 %\n", "column = 'y'", &[10.0, 2.5]);
    output("t,y\n0,10%\n1,0.2\n2,30%\n", "column = 'y'").exits(1).says("not a percentage");
    check("t;y\n0;1,5%\n1;4%\n", LINE, MATCH).says("y: 4.25 from 2 residuals");
    check("t,y\n0,1%\n1,4%\n", "t,y [m]\n0,1\n1,2\n", MATCH).exits(1).says("units must agree");
    let errors = "match = 't'\nsigma = { y = 'e' }";
    check("t,y,e\n0,2,25%\n1,4,50%\n", LINE, errors).says("y: 5 from 2 residuals");
    check("t,y,e\n0,2%,1%\n1,4%,2%\n", LINE, errors).says("y: 2 from 2 residuals");
}

#[test]
fn the_variables_of_tecplot_name_its_columns() {
    let rows = "0.0 1.5\n1.0 4.0\n";
    for top in [
        "TITLE = \"run 1\"\nVARIABLES = \"t\", \"wall y\"\nZONE T=\"a\", I=2, F=POINT\n",
        "VARIABLES = \"t\"\n\"wall y\"\nZONE T=\"a\"\n I=2, J=1, K=1\n DATAPACKING=POINT\n",
        " variables=t \"wall y\"\n",
    ] {
        reads(&format!("{top}{rows}"), "column = 'wall y'", &[1.5, 4.0]);
    }
    let blocks = format!("VARIABLES = t, y\nZONE I=2, DATAPACKING=BLOCK\n{rows}");
    output(&blocks, "column = 'y'").exits(1);
}

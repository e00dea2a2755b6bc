//! Templates, instructions and commands.

use super::{assert_near, check, line, row, run};
use crate::sandbox::{Output, Sandbox};

#[test]
fn the_model_gets_each_value_scaled_and_in_its_narrowest_field() {
    let more = "b log factor 1 0.01 100 line 1 0 1\nc tied factor 3 0 1 line 2 -1 1\n\
        d fixed factor 0.123456789 0 1 line -1 0 1\nc b";
    let edits =
        [("b log factor 1 0.01 100 line 1 0 1", more), ("1e10 line 1 0", "1e10 line 0.5 2")];
    let sandbox = line(&edits);
    sandbox.edit(
        "line.tpl",
        "b                      ~",
        "b                      ~ {{ ~c~~d   ~=~ D        ~",
    );
    sandbox.edit("line.awk", "{ for", "NR == 1 { for");
    sandbox
        .zosah("check case.pst --keep kept")
        .exits(0)
        .says("counts 2 parameters, and the 4 that are listed");
    assert!(sandbox.read("kept/line.in").ends_with(" {{ 5.0-.1235=-.1235000000\n"));

    let output = run(&sandbox, "").finds(9.1, &[("a", -1.88), ("b", 1.97)]);
    assert_near(&output.json["tied"]["c"].to_string(), 5.91);
    row(&sandbox, "case.par", "c")[1..]
        .iter()
        .zip([5.91, 2.0, -1.0])
        .for_each(|(own, it)| assert_near(own, it));
}

/// Checks a model that gives this `output`, of which the `instructions` read `y`.
fn read(instructions: &str, output: &str) -> Output {
    let sandbox = Sandbox::new("");
    sandbox.write(
        "case.pst",
        "pcf\n* parameter data\na none factor 1 0 2 g 1 0\n* observation data\ny 0 1 g\n\
        * model command line\ncp given out\n* model input/output\nin.tpl in\nout.ins out\n",
    );
    sandbox.write("in.tpl", "jtf $\n$a  $");
    sandbox.write("out.ins", format!("pif ~\n{instructions}\n"));
    sandbox.write("given", output);
    check(&sandbox)
}

#[test]
fn each_instruction_finds_its_number() {
    for (instructions, output, y) in [
        ("l2 !y!", "1\r\n2.5D+01\r\n", "25"),
        ("~head~ !y!", "Head 1\nhead 4.5-120", "4.5e-120"),
        ("~day~ ~wet~ !y!", "day 1 dry 5\nwet 6\nday 2 wet 7", "7"),
        ("~a~\n~a~ !y!", "a 1 a 2\na 3", "3"),
        ("l1 w w !y!", "  one 2 3", "2"),
        ("l1 w w !y!", "one 2 3", "3"),
        ("L1 !dum! !DUM! !Y!", "2020-01-01,x , 8", "8"),
        ("l1 ~,~!dum!~,~!y!", "1,,3,4", "3"),
        ("l1 [y]4:7", "123-5.5678", "-5.5"),
        ("l1 (y)6:7", "x  -12.75 3", "-12.75"),
        ("l1 (y)3:4", "x=12.75", "12.75"),
        ("l1 !y! ~%~", " 11% of", "11"),
        ("l1 t4 !y!", "1234 56", "56"),
        ("l1 t4 !y!", "12 -56", "-56"),
        ("l1 w\n& w\n\n& !y!", "1 2 3", "3"),
    ] {
        read(instructions, output).exits(0).says(&format!("  y = {y}\n"));
    }
}

#[test]
fn an_output_that_differs_from_the_instructions_fails_with_both_lines() {
    for (instructions, output, message) in [
        ("l3 !y!", "1\n2\n", "`out`: in line 2, the file ends too early (out.ins, line 2)"),
        ("l1\n~head~ !y!", "head 1\n", "from line 2 on, no line has `head` (out.ins, line 3)"),
        ("l1 ~=~ !y!", "1\nx = 2", "in line 1, there is no `=`"),
        ("l1 !y!", " ******", "`******` at column 2 is not a number"),
        ("l1 !y!", "NaN", "`NaN` at column 1 is not a number"),
        ("l1 ~,~ !y!", "1,,3", "there is no number at column 3"),
        ("l1 [y]1:5", "1.5 2", "`1.5 2` at column 1 is not a number"),
    ] {
        read(instructions, output).exits(1).says(message);
    }
    for (instructions, message) in [
        ("w !y!", "out.ins, line 2: a line begins with"),
        ("l1 ~open !y!", "a `~` is not closed"),
        ("l1 [y]5:1", "`[y]5:1` is no instruction"),
        ("l1 !y!\nl1 !y!", "line 3: `y` is read in out.ins, line 2 already"),
    ] {
        read(instructions, "1").exits(2).says(message);
    }
}

#[test]
fn commands_run_in_turn_until_one_fails() {
    let sandbox =
        line(&[("awk -f line.awk line.in > line.out", "first # in the folder\n.\\Bin\\second")]);
    sandbox.script("first", "awk -f line.awk line.in > half");
    sandbox.script("bin/second", "cp half line.out");
    check(&sandbox).exits(0).says("Value: 2950");
    sandbox.edit("first", "> half", "> half; exit 3");
    check(&sandbox).exits(1).says("status 3");
}

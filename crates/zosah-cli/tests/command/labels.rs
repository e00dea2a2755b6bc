//! Output as simulators really print it gives the right number, or a refusal that names the cause.

use crate::sandbox::{Output, Sandbox};

fn check(label: &str, output: impl AsRef<[u8]>) -> Output {
    let rest = format!("link = ['out']\nobjective.label = {label:?}");
    let sandbox = Sandbox::shell("cat out", &rest, "start = 1");
    sandbox.write("out", output);
    sandbox.zosah("check problem.toml")
}

#[track_caller]
fn reads(label: &str, outputs: &[&str]) {
    for output in outputs {
        let result = check(label, output);
        assert!(result.stdout.ends_with("Value: 2.5\n"), "{output:?}: {result:#?}");
    }
}

#[track_caller]
fn refuses(label: &str, outputs: &[&str], cause: &str) {
    for output in outputs {
        check(label, output).exits(1).says(cause);
    }
}

#[test]
fn a_label_inside_a_longer_name_is_passed_over() {
    for other in ["val_loss", "valloss", "val/loss", "val-loss", "val.loss", "l2loss", "Δloss"] {
        reads("loss:", &[&format!("loss: 2.5 {other}: 9.1"), &format!("loss: 2.5\n{other}: 9\n")]);
        refuses("loss:", &[&format!("{other}: 9.1")], "only as part of a longer name");
    }
    reads("loss:", &["loss: 2.5\nnet.0.loss: 9\nval::loss: 8\n", "run...loss: 2.5"]);
    for other in ["cost2", "cost²", "cost_total", "costs", "cost/kg", "cost.x", "cost-1a"] {
        reads("cost", &[&format!("cost = 2.5\n{other} = 9.1\n")]);
    }
    reads(
        "f =",
        &["f = 2.5\ncoeff = 9.1", "....f = 2.5", "[3]f = 2.5", "first f = 9\nfinal f = 2.5"],
    );
    reads("\nloss:", &["loss: 2.5 total loss: 9", "loss: 7\r\nloss: 2.5\r\ntotal loss: 9"]);
    reads("x1", &["x1 2.5\nx12.5 3\nx1.5 4"]);
    reads("COST", &["COST 9\nCOST0.25E+01"]);
    refuses("COST", &["COST 9\nCOSTNaN", "COST 9\nCOST-Inf"], "the value is");
}

#[test]
fn the_last_whole_label_is_found_however_long_output_is_cut() {
    let rest = "link = 'out'\nobjective = { label = 'loss:', file = 'copy' }";
    let sandbox = Sandbox::shell("cp out copy", rest, "start = 1");
    // A file comes in pieces of 64 KiB, and the last 16 KiB of what has come are searched later.
    for cut in [112 << 10, 128 << 10] {
        for lines in (cut - 50..cut).step_by(2) {
            let filler = "\n".repeat(lines);
            sandbox.write(
                "out",
                format!("loss: 7\n{filler}loss: 2.5 val_loss: 9.1\n{filler}val_loss: 3\n"),
            );
            let check = sandbox.zosah("check problem.toml").says("Value: 2.5").says("1 | loss: 7");
            check
                .says(&format!("{} | loss: 2.5", lines + 2))
                .says(&format!("{} | val_loss: 3", 2 * lines + 3));
        }
    }
}

#[test]
fn a_label_that_ends_another_name_is_refused_until_a_key_says() {
    reads(
        "loss:",
        &["val loss: 9\nloss: 2.5", "total loss: 9\ntotal loss: 2.5", "loss: 9\n3 loss: 2.5"],
    );
    reads("loss", &["the loss is next\ntotal loss 2.5", "loss 9\n[run] loss 2.5"]);
    let filler = "\n".repeat(200_000);
    for between in ["\n", " ", &filler] {
        let output = format!("loss: 2.5{between}val  loss: 9");
        check("loss:", &output).exits(1).says("could mean line 1").says("val  loss: 9");
        for (whole, value) in [(true, 2.5), (false, 9.0)] {
            let rest =
                format!("link = ['out']\nobjective = {{ label = 'loss:', whole = {whole} }}");
            let sandbox = Sandbox::shell("cat out", &rest, "start = 1");
            sandbox.write("out", &output);
            assert_eq!(sandbox.run("--max-evaluations 1").f(), value);
        }
    }
    refuses(
        "stress =",
        &["peak stress = 9\nallowable stress = 5", "stress = 9\nfinal stress = 5"],
        "could mean",
    );
}

#[test]
fn part_of_a_number_is_refused() {
    let refused = |values: &[&str], cause| {
        values.iter().for_each(|value| refuses("cost =", &[&format!("cost = {value}\n")], cause));
    };
    let exponents =
        ["1.5 E+03", "1.5  D-3", "1.5 e 03 K", "1.5 x 10^3", "1.5 × 10³", "1.5 * 10**3"];
    refused(&exponents, "blank before its exponent");
    refused(&["1.5 E+03kg", "1.5 Q+03", "1.5 +03", "1.5 10^3"], "blank before its exponent");
    refused(&["1 .5", "1 ,5"], "blanks between its digits");
    let groups = ["1 234.5", "-12 345 678", "1\u{a0}234", "1\u{202f}234,5", "0.000 123"];
    refused(&groups, "blanks between its digits");
    refused(&["1.5 + 2.0i", "1.5 -2j", "3 / 4", "1 1/2", "1.5 + 1 = 2.5"], "a fraction");
    refused(&["2,5", "1,234.5", "1.234,5", "1'234.5", "2.5k", "- 2.5", "[1] 2.5"], "not a number");
    refused(&["[2.5, 3.5]", "[2.5 3.5]", "1.5E 03", "12:30"], "not a number");
    refuses("cost", &["cost 2 = 7"], "lengthen `label`");
}

#[test]
fn a_neighbour_a_unit_or_punctuation_may_follow_the_value() {
    let after = ["17", "170", "-3.5", "K", "eV", "+/- 0.1", "- 3 s", "e1 = 4", "dB", "x = 10"];
    after.iter().for_each(|after| reads("cost =", &[&format!("cost = 2.5 {after}\n17\n")]));
    reads(
        "cost",
        &["cost: 2.5, n = 7", "cost=2.5,3.5", "(cost 2.5)", "The cost 2.5.", "cost\t2.5"],
    );
    reads("cost", &[r#"{"cost": 2.5}"#, r#"{"cost":"2.5"}"#, "{'cost': np.float64(2.5)}"]);
    reads("cost", &["cost = [2.5]", "cost\u{a0}=\u{a0}2.5\u{a0}K", "cost = 9\rcost = 2.5\r"]);
    reads("cost", &["cost ...... 2.5", "cost . . . .: 2.5", "cost .25e1", "cost = 2.5%"]);
    refuses("cost", &["cost .....25"], "not a number");
    reads("cost", &["cost = 2.5 -0", "cost = 2.5 -0.25", "cost = 2.5 10"]);
    reads("<cost>", &["<cost>2.5</cost>"]);
    check("cost =", "cost = −2.5").says("Value: -2.5");
}

#[test]
fn one_number_may_stand_below_the_label_but_no_column() {
    let matlab = "cost =\n\n    2.5000\n\n>> ";
    reads("cost", &[matlab, "cost =\r\n\r\n 2.5\r\n", "cost\n2.5\n17 steps", "cost\r2.5\r"]);
    let columns = ["cost\n9.1\n5.2\n2.5\n", "cost =\n\n 9.1\n\n 5.2\n", "cost\n9.1\nNaN\n"];
    refuses("cost", &columns, "heads a column");
    let rows = ["cost =\n12 steps", "cost =\n\n 1.0e+03 *\n\n 2.5\n", "step cost\n1 9.1\n"];
    refuses("cost", &rows, "not one number");
    refuses("cost", &["cost =\n\n"], "nothing follows");
}

#[test]
fn colours_are_no_part_of_the_text() {
    let outputs = ["\x1b[1;32mloss: 2.5\x1b[0m", "\x1b[1mloss\x1b(B\x1b[m: \x1b[32m2.5\x1b[0m"];
    reads("loss:", &outputs);
    reads("loss:", &["loss: 2.\x1b[2m5\x1b[0m"]);
}

#[test]
fn utf16_is_read_with_or_without_its_mark() {
    for encode in [u16::to_le_bytes, u16::to_be_bytes] {
        for start in ["", "\u{feff}", &"Circuit: 25 °C, 1 µF\r\n".repeat(9000)] {
            let wide = |text: &str| -> Vec<u8> {
                format!("{start}{text}").encode_utf16().flat_map(encode).collect()
            };
            check("gain µ=", wide("gain µ=−2.5 FROM 0\r\n")).exits(0).says("Value: -2.5");
            if start.len() < 4 {
                let sandbox = Sandbox::shell(
                    "cp out fit",
                    "link = 'out'\nobjective.file = 'fit'",
                    "start = 1",
                );
                sandbox.write("out", wide("2.5\r\n"));
                assert_eq!(sandbox.run("--max-evaluations 1").f(), 2.5);
            }
        }
    }
    let banner = b"The simulator has started, and its log follows.\n";
    check("f=", [banner, &b"f\0=\x002\0"[..]].concat()).exits(1).says("in UTF-16");
}

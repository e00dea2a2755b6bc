//! PEST set-ups as problems.

mod control;
mod exchange;
mod folder;
mod priors;

use crate::sandbox::{Output, Sandbox};

/// The least-squares line is 1.06 + 1.97 x, with a phi of 9.1. At the start, phi is 2950.
const CONTROL: &str = "pcf
* control data
restart estimation
2 7 1 0 2
1 1 single point
* parameter groups
line relative 0.01 0.0 switch 2.0 parabolic
* parameter data
a none relative 1 -1e10 1e10 line 1 0 1
b log factor 1 0.01 100 line 1 0 1
* observation groups
near
far
* observation data
y0 1.1 10 near
y1 2.9 10 near
y2 5.2 10 near
y3 6.8 10 near
y4 9.0 10 near
y5 0 0 far
y6 0 0 far
* model command line
awk -f line.awk line.in > line.out
* model input/output
line.tpl line.in
line.ins line.out
";

const TEMPLATE: &str = "ptf ~\n~a                      ~ ~b                      ~\n";
const INSTRUCTIONS: &str = "pif ~\nl1 !y0! !y1! !y2! !y3! !y4! !y5! !y6!\n";
const MODEL: &str = r#"{ for (x = 0; x <= 6; x++) printf "%.17g ", $1 + $2 * x }"#;

/// The line's set-up, with these edits to its control file.
pub fn line(edits: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new("");
    sandbox.write("case.pst", CONTROL);
    sandbox.write("line.tpl", TEMPLATE);
    sandbox.write("line.ins", INSTRUCTIONS);
    sandbox.write("line.awk", MODEL);
    edits.iter().for_each(|(from, to)| sandbox.edit("case.pst", from, to));
    sandbox
}

/// Adds lines at the end of the control file.
fn append(sandbox: &Sandbox, lines: &str) {
    sandbox.write("case.pst", sandbox.read("case.pst") + lines + "\n");
}

fn run(sandbox: &Sandbox, flags: &str) -> Output {
    sandbox.zosah(&format!("run case.pst -j 2 --width 8 --json {flags}"))
}

fn check(sandbox: &Sandbox) -> Output {
    sandbox.zosah("check case.pst")
}

/// The words of the line of a result file that begins with this `name`.
fn row(sandbox: &Sandbox, file: &str, name: &str) -> Vec<String> {
    let text = sandbox.read(&format!("case.run/{file}"));
    let mut rows =
        text.lines().map(|line| Vec::from_iter(line.split_whitespace().map(String::from)));
    rows.find(|row| row.first().is_some_and(|first| first == name)).unwrap()
}

#[track_caller]
fn assert_near(text: &str, value: f64) {
    assert!(
        (text.parse::<f64>().unwrap() - value).abs() <= 1e-3 * value.abs(),
        "{text} is not {value}"
    );
}

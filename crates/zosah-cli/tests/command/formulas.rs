//! Formulas for parameters and outputs, and `reduce`.

use std::collections::HashSet;

use serde_json::json;

use crate::sandbox::Sandbox;

/// Logs each point. It prints `v`, and `f`, which is least at (3, 4).
const PLATE: &str = r#"
command = """echo {{a}} {{b}} | tee -a "$LOG" | awk '{ print $1, $2, -5 > "v"; printf "f = %.17g", ($1-3)^2 + ($2-4)^2 + 1 }'"""
[objective]
output = "f"
[outputs]
f = { label = "f =" }
v = { file = "v" }
[parameters]
a = { start = 1 }
b = { start = 2 }
"#;

fn with_outputs(lines: &str) -> Sandbox {
    Sandbox::new(&PLATE.replace("[parameters]", &format!("{lines}\n[parameters]")))
}

fn points(sandbox: &Sandbox) -> Vec<Vec<f64>> {
    let point = |line: &String| line.split(' ').map(|word| word.parse().unwrap()).collect();
    sandbox.log().iter().map(point).collect()
}

#[test]
fn a_formula_is_the_usual_arithmetic() {
    let all = [
        ("-b^2", -4.0),
        ("2^3**2", 512.0),
        ("b^-a * 1.5e+1 − 1/2", 7.0),
        ("8 / b / b - a - a", 0.0),
        ("max(a, min(b, 3, 4), -7) + ABS(-2)", 4.0),
        ("round(pi * 100) + log(exp(b)) + log10(1e3)", 319.0),
        ("hypot(3, 2 * b) × {x 1} + μ", 16.0),
    ];
    let lines = all.iter().enumerate().map(|(at, (text, _))| format!("o{at}.formula = '{text}'\n"));
    let sandbox =
        with_outputs(&(String::from_iter(lines) + "'x 1'.formula = 3\n'μ'.formula = 'a'"));
    let result = sandbox.run("--max-evaluations 1").exits(0);
    for (at, (text, value)) in all.into_iter().enumerate() {
        assert_eq!(result.json["outputs"][format!("o{at}")], value, "{text}");
    }
}

#[test]
fn a_wrong_formula_is_refused_with_its_line() {
    let (deep, long) = ("(".repeat(100) + "a" + &")".repeat(100), "a+".repeat(6000) + "a");
    for (formula, cause) in [
        ("a + bb", "`bb` is no parameter and no output: did you mean `b`?"),
        ("a > 1", "`>` is no arithmetic"),
        ("a % 2", "`%` is no arithmetic"),
        ("$(touch x)", "`$` is no arithmetic"),
        ("system(a)", "there is no function `system`"),
        ("2 a", "unexpected token at `a`"),
        ("(a + 1", "unclosed parenthesis"),
        ("", "unexpected end"),
        ("sqrt(a, b)", "wrong number of arguments"),
        ("max(v)", "use `reduce`"),
        ("o + 1", "circle: `o` needs `o`"),
        ("p + 1", "circle: `o` needs `p` needs `o`"),
        (&deep, "deeper than the limit of 64"),
        (&long, "longer than the limit"),
    ] {
        let sandbox = with_outputs(&format!("o.formula = '{formula}'\np.formula = 'o'"));
        sandbox.run("").exits(2).says("problem.toml, line 8").says(cause);
        assert!(sandbox.log().is_empty());
    }
    let chain = (0..5000).map(|at| format!("o{at}.formula = 'o{} + o{0}'\n", at + 1));
    with_outputs(&(String::from_iter(chain) + "o5000.formula = 'a'"))
        .run("")
        .exits(2)
        .says("limit of 100");
    with_outputs("o = { formula = 'a', file = 'v' }").run("").exits(2).says("not both");
    for (keys, cause) in
        [("formula = 'f'", "`f` is no parameter"), ("formula = 'a', lower = 0", "takes no `lower`")]
    {
        Sandbox::new(&PLATE.replace("start = 2", keys))
            .run("")
            .exits(2)
            .says("line 10")
            .says(cause);
    }
}

#[test]
fn a_tied_parameter_is_written_and_not_searched() {
    let sandbox = Sandbox::new(&PLATE.replace("start = 2", "formula = '2 * a'"));
    let result = sandbox.run("-j 2").finds(1.8, &[("a", 2.2)]);
    assert_eq!(result.json["tied"], json!({ "b": 2.0 * result.x("a") }));
    assert!(points(&sandbox).iter().all(|point| point[1] == 2.0 * point[0]));
    sandbox.zosah("check problem.toml").says("By their formulas:\n  b = 2\n");
    sandbox.edit("problem.toml", "2 * a", "3 * a");
    sandbox.run("").exits(2).says("the formula of b");

    let on_stdin = "b = { formula = 'a / 2', integer = true }\nc.formula = 'a + b'";
    let sandbox = Sandbox::new(&format!(
        "command = 'tee $LOG | wc -w'\n[parameters]\na.start = 5.2\n{on_stdin}"
    ));
    sandbox.zosah("check problem.toml").exits(0);
    assert_eq!(sandbox.log(), ["5.2 3 8.2"]);
}

#[test]
fn a_formula_that_gives_no_number_fails_the_point_and_is_named() {
    for sandbox in [
        Sandbox::new(&PLATE.replace("start = 2", "formula = 'sqrt(2 - a)'")),
        with_outputs("root.formula = 'sqrt(2 - a) + f'"),
    ] {
        sandbox.write("points.csv", "a\n1\n6\n");
        let sweep = sandbox.zosah("sweep problem.toml points.csv").says("(1 failed)");
        sweep.says("not-finite").says("the formula of `").says("gives NaN for a = 6.0");
    }
}

#[test]
fn outputs_are_combined_number_by_number_and_reduced() {
    let kinds = [("max", 2), ("min", -5), ("sum", -2), ("max_abs", 5), ("abs_sum", 8)];
    let lines = kinds.map(|(kind, _)| format!("{kind} = {{ file = 'v', reduce = '{kind}' }}\n"));
    let more = "w.formula = 'v * b + max'\nmean = { formula = 'w', reduce = 'mean' }";
    let result = with_outputs(&(lines.concat() + more)).run("--max-evaluations 1").exits(0);
    kinds
        .iter()
        .for_each(|&(kind, value)| assert_eq!(result.json["outputs"][kind], f64::from(value)));
    assert_eq!(result.json["outputs"]["w"], json!([4.0, 6.0, -8.0]));
    assert_eq!(result.json["outputs"]["mean"], 2.0 / 3.0);
    with_outputs("o = { label = 'f', reduce = 'max' }")
        .run("")
        .exits(2)
        .says("nothing to `reduce`");
}

#[test]
fn a_reduced_file_may_have_any_length() {
    let command =
        r#"awk '{ for (i = 0; i < 1 + 3 * $1; i++) printf "%.17g\n", ($1 - 2)^2 + 1 - i }'"#;
    let rest = "outputs.peak.reduce = 'max'\nobjective.output = 'peak'";
    let sandbox = Sandbox::shell(command, rest, "start = 0.1, lower = 0");
    assert_eq!(sandbox.run("-j 2").finds(1.0, &[("a", 2.0)]).count("failures"), 0);
}

#[test]
fn no_point_beyond_a_limit_on_parameters_is_simulated() {
    let sandbox = with_outputs("half.formula = 'sum / 2'\nsum = { formula = 'a + b', upper = 5 }");
    let result = sandbox.run("-j 3").finds(3.0, &[("a", 2.0), ("b", 3.0)]);
    assert!(points(&sandbox).iter().all(|point| point[0] + point[1] <= 5.0));
    assert_eq!(result.json["limits"][0]["name"], "sum");
    assert_eq!(result.json["outputs"]["half"], (result.x("a") + result.x("b")) / 2.0);
    sandbox.zosah("report problem.run").exits(0);
    assert!(sandbox.read("problem.run/report.html").contains("at its upper limit of 5"));

    let paid = sandbox.log().len();
    sandbox.edit("problem.toml", "start = 2", "start = 9");
    sandbox.zosah("check problem.toml").exits(1).says("breaks the limit on `sum`");
    assert_eq!(sandbox.log().len(), paid);

    let plain = "outputs.gap = { formula = 'a - 1', lower = 1 }";
    Sandbox::shell("cat", plain, "start = 5").run("-j 1").finds(2.0, &[("a", 2.0)]);
}

#[test]
fn formulas_of_outputs_may_change_on_a_resume() {
    let sandbox = with_outputs("cost.formula = 'f + a'");
    sandbox.edit("problem.toml", "output = \"f\"", "output = 'cost'");
    sandbox.run("-j 2").finds(3.75, &[("a", 2.5)]);
    sandbox.edit("problem.toml", "'f + a'", "'f + twice'\ntwice.formula = '2 * a'");
    let result = sandbox.run("").finds(6.0, &[("a", 2.0)]);
    assert_eq!(HashSet::<_>::from_iter(sandbox.log()).len(), result.count("evaluations"));
    assert!(sandbox.read("problem.run/history.csv").contains("\n1.0,2.0,11.0,"));
}

#[test]
fn a_formula_of_a_fit_is_a_prediction() {
    let sandbox =
        Sandbox::line(&[("[parameters]", "[outputs]\nfar.formula = 'a + 10 * b'\n[parameters]")]);
    let error = sandbox.run("-j 2").json["output_errors"]["far"].as_f64().unwrap();
    assert!((error - (6.6 * 0.091 / 3.0_f64).sqrt()).abs() < 1e-3, "{error}");
}

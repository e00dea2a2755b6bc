//! Where the prior comes from, and the ensembles that answer `--samples`.

use std::f64::consts::LN_10;

use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

use super::{append, assert_near, check, line, run};
use crate::sandbox::{Output, Sandbox};

/// The priors' part of f is that of these deviations of a and log10 b, with this correlation.
#[track_caller]
fn assert_prior(output: Output, [of_a, of_b]: [f64; 2], correlation: f64) {
    let output = output.exits(0);
    let (a, b) = ((output.x("a") - 1.0) / of_a, output.x("b").log10() / of_b);
    let square = (a * a - 2.0 * correlation * a * b + b * b) / (1.0 - correlation.powi(2));
    assert_near(&(output.f() - output.json["misfit"].as_f64().unwrap()).to_string(), square);
}

/// A `.jcb` file of the old or the new layout.
fn binary(rows: &[&str], columns: &[&str], values: &[f64], is_old: bool) -> Vec<u8> {
    let (sign, [height, width]) =
        (if is_old { -1 } else { 1 }, [rows, columns].map(|own| own.len() as i32));
    let mut bytes = [sign * width, sign * height, height * width].map(i32::to_le_bytes).concat();
    for (at, value) in (0..).zip(values) {
        let (row, column) = (at / width, at % width);
        let index = if is_old { vec![1 + row + column * height] } else { vec![row, column] };
        bytes.extend(index.into_iter().flat_map(i32::to_le_bytes).chain(value.to_le_bytes()));
    }
    for (names, length) in [(columns, 12), (rows, 20)] {
        let length = if is_old { length } else { 200 };
        bytes.extend(names.iter().flat_map(|name| format!("{name:length$}").into_bytes()));
    }
    bytes
}

#[test]
fn each_form_of_a_covariance_gives_the_same_prior() {
    let jcb = |is_old| binary(&["B", "A"], &["B", "A"], &[0.01, 0.012, 0.012, 0.04], is_old);
    let block = |lines: &str| {
        format!(
            "START COVARIANCE_MATRIX\nfile unit.mat\nvariance_multiplier 0.01\n{lines}\nEND COVARIANCE_MATRIX"
        )
    };
    for (name, content) in [
        (
            "p.cov",
            "3 3 1\n0.04 0.012 0.1 0.012\n0.01 0 0.1 0 1\n* row and column names\nA\nb\nother\n"
                .into(),
        ),
        ("p.csv", ",a,b\na,0.04,0.012\nb,0.012,0.01\n".into()),
        ("old.jco", jcb(true)),
        ("new.jcb", jcb(false)),
        ("range.unc", block("first_parameter a\nlast_parameter B").into_bytes()),
        ("list.unc", block("parameter_list_file names.txt # a, b").into_bytes()),
    ] {
        let sandbox = line(&[]);
        sandbox.write(name, content);
        sandbox.write("unit.mat", "2 2 2\n4 1.2\n1.2 1\n* row names\np\nq\n* column names\np\nq\n");
        sandbox.write("names.txt", "a\nb\n");
        append(&sandbox, &format!("++parcov({name})"));
        assert_prior(run(&sandbox, "").says("1 field and 0 independent"), [0.2, 0.1], 0.6);
    }
}

#[test]
fn independent_priors_are_in_log10() {
    let deviations =
        "START STANDARD_DEVIATION\nstd_multiplier 0.1\na 2\nb 1\nEND STANDARD_DEVIATION";
    for (name, content) in
        [("p.unc", deviations), ("p.cov", "2 2 -1\n0.04\n0.01\n* row and column names\na\nb")]
    {
        let sandbox = line(&[]);
        sandbox.write(name, content);
        append(&sandbox, &format!("++parameter_covariance({name})"));
        assert_prior(run(&sandbox, "").says("0 fields and 2 independent"), [0.2, 0.1], 0.0);
        sandbox.edit(name, "b", "c");
        check(&sandbox).exits(2).says("lacks `b`");
    }

    // One has a deviation, and the other its bounds, as there is only one observation for the two.
    let sandbox = line(&[
        ("b log factor 1 0.01 100 line 1 0 1", "* parameter data external\nb.csv"),
        ("-1e10 1e10", "0 2"),
        (" 10 near", " 0 near"),
        ("9.0 0", "9.0 10"),
    ]);
    sandbox.write(
        "b.csv",
        "parnme,partrans,parval1,parlbnd,parubnd,standard_deviation\nb,log,1,0.1,9,0.1",
    );
    append(&sandbox, "++par_sigma_range(10)");
    assert_prior(run(&sandbox, "").says("2 adjustable parameters outnumber 1"), [0.2, 0.1], 0.0);
}

#[test]
fn an_ensemble_gives_its_covariance_about_the_start() {
    let draws = [(1.0, 1.4), (-1.0, -1.4), (1.0, -0.2), (-1.0, 0.2), (0.0, 0.0)];
    let draws = draws.map(|(a, b): (f64, f64)| [5.0 + 0.2 * a, (0.1 * LN_10 * b).exp()]);
    let rows = String::from_iter(draws.iter().map(|[a, b]| format!("r,7,{a},{b}\n")));
    let jcb = binary(&["0", "1", "2", "3", "4"], &["a", "b"], draws.as_flattened(), false);
    for (name, content) in
        [("e.csv", format!("real_name,other,a,b\n{rows}BASE,7,1,1\n").into_bytes()), ("e.jcb", jcb)]
    {
        let sandbox = line(&[]);
        sandbox.write(name, content);
        append(&sandbox, &format!("++ies_par_en({name})\n++parcov(unused.cov)"));
        assert_prior(run(&sandbox, "").says("5 draws"), [0.2, 0.1], 0.6);
    }
}

#[test]
fn only_groups_that_are_correlated_share_a_field() {
    let names = Vec::from_iter(
        ["p", "q", "r"].iter().flat_map(|group| (0..20).map(move |at| format!("{group}{at}"))),
    );
    let listed = String::from_iter(
        names.iter().map(|name| format!("{name} none factor 0 -9 9 {} 1 0\n", &name[..1])),
    );
    let sandbox = line(&[("a none", "a fixed"), ("b log", &format!("{listed}b fixed"))]);
    sandbox.write(
        "more.tpl",
        "ptf ~\n".to_owned()
            + &String::from_iter(names.iter().map(|name| format!("~{name:20}~\n"))),
    );
    append(&sandbox, "more.tpl more.in\n++ies_par_en(e.csv)");
    let (mut random, mut table) =
        (ChaCha8Rng::seed_from_u64(1), format!("real_name,{}\n", names.join(",")));
    for draw in 0..40 {
        let mut values = Vec::from_iter((0..60).map(|_| random.random_range(-1.0..1.0_f64)));
        (40..60).for_each(|at| values[at] += 1.5 * values[at - 20]);
        table +=
            &format!("{draw},{}\n", Vec::from_iter(values.iter().map(f64::to_string)).join(","));
    }
    sandbox.write("e.csv", table);
    check(&sandbox).exits(0).says("2 fields").says("  p: 20 cells").says("  q0 to r19: 40 cells");
}

/// The rows of a result file, and the numbers in one column of them.
fn column(sandbox: &Sandbox, file: &str, name: &str) -> Vec<(String, f64)> {
    let table = sandbox.table(&format!("case.run/case.{file}.csv"));
    let at = table[0].iter().position(|title| title == name).unwrap();
    table[1..].iter().map(|row| (row[0].clone(), row[at].parse().unwrap())).collect()
}

#[test]
fn samples_take_the_bounds_and_are_written_as_ensembles() {
    let sandbox = line(&[("-1e10 1e10", "-3 5")]);
    append(&sandbox, "++forecasts(y6)");
    let output = run(&sandbox, "--samples 30").says("comes from the bounds");
    let quantiles = output.json["output_quantiles"].as_object().unwrap();
    assert_eq!(Vec::from_iter(quantiles.keys()), ["y6", "y5"]);
    assert!((quantiles["y6"][1].as_f64().unwrap() - 12.88).abs() < 0.1);
    let misfit = output.json["misfit"].as_f64().unwrap();
    assert_prior(output, [2.0, 1.0], 0.0);

    for number in 0..2 {
        let [a, b] = ["a", "b"].map(|name| column(&sandbox, &format!("{number}.par"), name));
        let y = column(&sandbox, &format!("{number}.obs"), "y2");
        assert!(a.len() == y.len() && y.len() > 20 && y.last().unwrap().0 == "base");
        for ((a, b), y) in a.iter().zip(b).zip(y) {
            assert!(a.0 == y.0 && (a.1 + 2.0 * b.1 - y.1).abs() < 1e-9);
        }
    }
    let phi = column(&sandbox, "phi.actual", "base");
    assert!((phi[0].1 - 2950.0).abs() < 1e-6 && (phi[1].1 - misfit).abs() < 1e-6);

    // Without that prior, the draws are those of another problem.
    run(&sandbox, "").finds(9.1, &[("b", 1.97)]);
    assert!(!sandbox.path("case.run/case.1.par.csv").exists());
}

//! Numbers as C and Fortran print them, and as the summary shows them.

use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use serde_json::Value;

use crate::sandbox::{Output, Sandbox};

fn read(text: &str, keys: &str) -> Output {
    let rest = format!("link = 's'\n[outputs]\nv = {{ {keys} }}\n[objective]\nlabel = '# f ='");
    let sandbox = Sandbox::shell("cat s", &rest, "start = 1");
    sandbox.write("s", format!("# f = 1\n{text}\n"));
    sandbox.run("--max-evaluations 1")
}

#[test]
fn every_spelling_of_a_double_reads_back_exactly() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let values = (0..5000).map(|_| f64::from_bits(random.random()));
    let values = Vec::from_iter(values.filter(|value| value.is_finite()));
    for letter in ["e", "E", "d", "D", "Q", ""] {
        let spelt = |value: &f64| {
            let scientific = format!("{value:.16e}");
            let (mantissa, exponent) = scientific.split_once('e').unwrap();
            format!("{mantissa}{letter}{:+04}\n", exponent.parse::<i32>().unwrap())
        };
        let result = read(&String::from_iter(values.iter().map(spelt)), "").exits(0);
        assert!(result.json["outputs"]["v"] == Value::from(&*values), "{letter}");
    }
}

#[test]
fn a_number_with_anything_after_it_is_no_number() {
    for token in ["1.5ms", "1.5-3", "2024-123", "-1.5E+00-2.5E+00", "1.5e", "1,5", "***", "-"] {
        read(&format!("v = {token}"), "label = 'v ='").exits(1).says("is not a number");
    }
}

#[test]
fn hexadecimal_and_special_values_are_understood() {
    assert_eq!(read("v = -0x1.8p+1", "label = 'v ='").json["outputs"]["v"], -3.0);
    for token in ["NaN", "-nan(ind)", "1.#INF", "-1.#IND", "+Infinity", "-Inf", "1e999"] {
        let result = read(&format!("v = {token}"), "label = 'v ='").exits(1);
        assert!(
            ["is NaN", "is inf", "is -inf"].iter().any(|s| result.stderr.contains(s)),
            "{result:#?}"
        );
    }
}

#[test]
fn a_value_has_the_digits_that_its_error_supports() {
    for (value, error, shown) in [
        (6.0312, 0.1234, "6.03 ± 0.12"),
        (1.97, 0.0550757, "1.970 ± 0.055"),
        (339.4, 10.4, "339 ± 10"),
        (2.0, 0.0996, "2.00 ± 0.10"),
        (6.0712e-4, 6.1e-6, "6.071e-4 ± 0.061e-4"),
        (-12345.0, 678.0, "-1.235e4 ± 0.068e4"),
        (1.97e12, 5.5e10, "1.970e12 ± 0.055e12"),
        (3.0, 1.23e-15, "3 ± 1.2e-15"),
    ] {
        let rest = format!("outputs.v = {{ target = {value:?}, sigma = {error:?} }}");
        let sandbox = Sandbox::shell("cat", &rest, &format!("start = {value:?}"));
        sandbox.zosah("run problem.toml").says(&format!("a = {shown}\n"));
    }
}

//! Any bytes are read or refused as one of PEST's files, without a panic. The first chooses the kind.
//! A second file, such as a table or a model's output, follows the first `0xff`.

#![no_main]

#[allow(dead_code, unused_imports)]
#[path = "../src/pest/mod.rs"]
mod pest;
#[allow(dead_code, unused_imports)]
#[path = "../src/text/mod.rs"]
mod text;

use pest::{Control, Index, Instructions, Line, Matrix, Transform};
use text::decode;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [kind, all @ ..] = bytes else { return };
    let (first, second) = all.split_at(memchr::memchr(0xff, all).unwrap_or(all.len()));
    let second = second.get(1..).unwrap_or_default();
    let names: Index = ["a", "b", "c"].map(String::from).into_iter().zip(0..).collect();
    match kind % 7 {
        0 => control(&decode::text(first), &decode::text(second)),
        1 => drop(pest::template("it", all, &names).map(|own| own.lines_with_values())),
        2 => drop(Instructions::parse("it", first, &names).map(|own| {
            let mut values = [f64::NAN; 3];
            if own.read(second, b";", &mut values).is_ok() {
                assert!(own.observations().all(|(at, _)| values[at].is_finite()));
            }
        })),
        3 => matrix(Matrix::from_text("it", &decode::text(all))),
        4 => matrix(Matrix::from_csv("it", &decode::text(all))),
        5 => matrix(Matrix::from_binary("it", all)),
        _ => drop(pest::blocks("it", &decode::text(all))),
    }
});

fn control(text: &str, table: &str) {
    let load = |_: &Line| Ok(table.to_owned());
    let Ok(control) = Control::parse("it", text, &load) else { return };
    let _ = (control.describe(), control.forecasts(&load));
    assert!(control.aims().all(|own| own.residual(own.value).abs() >= 0.0));
    for own in &control.parameters {
        assert!(!own.is_adjustable() || (own.lower..=own.upper).contains(&own.start));
        if let Transform::Tied(parent) = own.transform {
            assert!(!matches!(control.parameters[parent].transform, Transform::Tied(_)));
        }
    }
}

fn matrix(matrix: anyhow::Result<Matrix>) {
    let Ok(Matrix { rows, columns, entries }) = matrix else { return };
    for (row, column, value) in entries {
        assert!((row as usize) < rows.len() && (column as usize) < columns.len());
        assert!(value.is_finite());
    }
}

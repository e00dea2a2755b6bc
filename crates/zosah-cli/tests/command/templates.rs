//! Templates are filled piece by piece, and a field keeps as many digits as it can.

use std::fs;

use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng, seq::IndexedRandom};

use crate::sandbox::{Output, Sandbox};

/// The run, and the template as its simulator got it.
fn fill(template: impl AsRef<[u8]>, parameters: &str) -> (Output, Vec<u8>) {
    let start = r#"command = 'cp deck "$LOG"; echo 1'"#;
    let sandbox =
        Sandbox::new(&format!("{start}\ntemplates.deck = 't'\n[parameters]\n{parameters}"));
    sandbox.write("t", template);
    (sandbox.run("--max-evaluations 1"), fs::read(sandbox.path("log")).unwrap_or_default())
}

#[test]
fn any_sequence_of_pieces_fills_piece_by_piece() {
    let pieces: [(&[u8], &[u8]); 9] = [
        (b"{{a}}", b"2.0"),
        (b"{{ gap width }}", b"3.0e-8"),
        (b"{{a:6}}", b"   2.0"),
        (b"{{{a}}}", b"{2.0}"),
        (b"{val}", b"{val}"),
        (b"{{1, 2}, {3, 4}}", b"{{1, 2}, {3, 4}}"),
        (br#"{{"{{"}}a}}"#, b"{{a}}"),
        (b"\r\n", b"\r\n"),
        (b"\xb5m \0", b"\xb5m \0"),
    ];
    let mut random = ChaCha8Rng::seed_from_u64(3);
    let (text, expected): (Vec<_>, Vec<_>) =
        (0..4000).map(|_| *pieces.choose(&mut random).unwrap()).unzip();
    let (result, deck) = fill(text.concat(), "a.start = 2\n'gap width'.start = 3e-8");
    assert!(deck == expected.concat(), "{result:#?}");
}

#[test]
fn random_text_never_leaves_a_placeholder_unfilled() {
    let pieces = ["{{", "{{a", "}}", "{", "}", "a", "b", ":", "8", "\n"];
    let mut random = ChaCha8Rng::seed_from_u64(4);
    for _ in 0..200 {
        let text = String::from_iter((0..6).map(|_| *pieces.choose(&mut random).unwrap()));
        let (result, deck) = fill(format!("{{{{a}}}} {text}"), "a.start = 2");
        let deck = String::from_utf8(deck).unwrap();
        match result.status {
            Some(0) => assert!(deck.starts_with("2.0 ") && !deck.contains("{{a}"), "{text}"),
            _ => drop(result.exits(2).says("t, line ")),
        }
    }
}

#[test]
fn a_field_keeps_as_many_digits_as_it_can() {
    for (value, text) in [
        ("0.1234567890123456", ".1234568"),
        ("-4.712345e-11", "-4.7e-11"),
        ("1234567.8", "1234568."),
        ("9999999.8", "1.0000e7"),
        ("0.5", "     0.5"),
        ("1.1e10", "9.e9"),
    ] {
        let (_, deck) = fill(format!("{{{{a:{}}}}}", text.len()), &format!("a.start = {value}"));
        assert_eq!(String::from_utf8(deck).unwrap(), text);
    }
}

#[test]
fn rounding_fits_keeps_order_and_leaves_its_results_alone() {
    let mut random = ChaCha8Rng::seed_from_u64(2);
    let (mut template, mut parameters, mut widths) = (String::new(), String::new(), Vec::new());
    for at in 0..400 {
        let width = random.random_range(4..26);
        let reach = if width < 8 { 1 } else { [3, 12, 120][random.random_range(0..3)] };
        let near_a_carry = 1.0 - 0.1_f64.powi(random.random_range(1..12));
        let mantissa = if random.random() { near_a_carry } else { random.random_range(0.1..1.0) };
        let sign = if random.random() { 1.0 } else { -1.0 };
        let value = sign * mantissa * 10_f64.powi(random.random_range(-reach..=reach));
        let above = value + value.abs() * 0.1_f64.powi(random.random_range(1..16));
        parameters += &format!("a{at}.start = {value:?}\nb{at}.start = {above:?}\n");
        let wider = width + 3;
        template += &format!("{{{{a{at}:{width}}}}}|{{{{a{at}:{wider}}}}}|{{{{b{at}:{width}}}}}\n");
        widths.push(width);
    }
    let (result, deck) = fill(template, &parameters);
    let (result, deck) = (result.exits(0), String::from_utf8(deck).unwrap());
    assert_eq!(deck.lines().count(), widths.len());
    for (at, line) in deck.lines().enumerate() {
        let fields = Vec::from_iter(line.split('|'));
        let [held, wider, above] = [0, 1, 2].map(|at| fields[at].trim().parse::<f64>().unwrap());
        assert!(fields[0].len() == widths[at] && fields[0].contains('.'), "{line}");
        assert!(held == result.x(&format!("a{at}")) && held == wider && held <= above, "{line}");
    }
}

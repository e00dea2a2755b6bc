//! Whether two columns are in the same unit. Nothing is converted.

use crate::text::table::names::{is_common_unit, without_unit};

/// Other spellings of a unit.
const SPELLINGS: &[(&str, &[&str])] = &[
    ("s", &["sec", "secs", "second", "seconds"]),
    ("min", &["min", "mins", "minute", "minutes"]),
    ("h", &["hr", "hrs", "hour", "hours"]),
    ("d", &["day", "days"]),
    ("m", &["metre", "metres", "meter", "meters"]),
    ("ft", &["foot", "feet"]),
    ("C", &["degc", "celsius"]),
    ("F", &["degf", "fahrenheit"]),
    ("K", &["kelvin"]),
    ("V", &["volt", "volts"]),
    ("ohm", &["ohms", "ω"]),
    ("", &["deg", "degree", "degrees"]),
];

/// A column's name, and what a row of units gives it.
pub type Heading<'a> = (&'a str, &'a str);

/// The units of two columns, if both state one and they differ.
pub fn conflict<'a>(one: Heading<'a>, other: Heading<'a>) -> Option<[&'a str; 2]> {
    // The `(out)` of `v(out)` is no unit, but `Q(cfs)` and `Q(gpm)` cannot be the same.
    let is_tight = |name: &str| name[without_unit(name).0.len()..].starts_with('(');
    let are_alike = is_tight(one.0)
        && is_tight(other.0)
        && without_unit(one.0).0.eq_ignore_ascii_case(without_unit(other.0).0);
    let unit = |(name, row): Heading<'a>| match without_unit(name).1 {
        "" => row,
        own if !is_tight(name) || are_alike || is_common_unit(own) => own,
        _ => row,
    };
    let units = [one, other].map(unit);
    // Earlier releases recorded U+FFFD for a letter that was not UTF-8.
    let is_stated = |unit: &&str| !["", "-"].contains(unit) && !unit.contains('\u{fffd}');
    let [a, b] = units.map(parts);
    let agree = a.len() == b.len() && a.iter().zip(&b).all(|(a, b)| is_same(a, b));
    (units.iter().all(is_stated) && !agree).then_some(units)
}

/// Whether a column states no unit.
pub fn is_bare((name, row): Heading) -> bool {
    [without_unit(name).1, row].iter().all(|unit| ["", "-"].contains(unit))
}

/// The words of a unit and the signs between them, each in one spelling.
fn parts(unit: &str) -> Vec<String> {
    let usual = |c: char| match c {
        'µ' | 'μ' => 'u',
        '²' => '2',
        '³' => '3',
        '℃' => 'C',
        '°' | 'º' | '^' | '*' | '·' | '_' => ' ',
        other => other,
    };
    let characters: Vec<_> = unit.chars().map(usual).collect();
    let words = characters.chunk_by(|a, b| a.is_alphabetic() && b.is_alphabetic());
    let spelt = |word: String| {
        let known = SPELLINGS.iter().find(|(_, others)| others.contains(&&*word.to_lowercase()));
        known.map_or(word.trim(), |(usual, _)| usual).to_owned()
    };
    words.map(String::from_iter).map(spelt).filter(|word| !word.is_empty()).collect()
}

/// Letter case counts only where it alone tells milli from mega, so `KG` is `kg`.
fn is_same(a: &str, b: &str) -> bool {
    let is_scaled = |small: &str, large: &str| {
        small.len() > 1
            && small.strip_prefix('m').is_some_and(|m| large.strip_prefix('M') == Some(m))
    };
    a.to_lowercase() == b.to_lowercase() && !is_scaled(a, b) && !is_scaled(b, a)
}

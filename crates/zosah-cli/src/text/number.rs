//! Numbers in every spelling that C and Fortran print.

pub use zosah_core::rounded;

/// The number that the whole of `token` spells. Reading only its front would give wrong values.
pub fn parse(token: &str) -> Option<f64> {
    if let Ok(value) = token.parse() {
        return Some(value);
    }
    let token = token.to_ascii_lowercase().replace('−', "-");
    let unsigned = token.strip_prefix(['+', '-']).unwrap_or(&token);
    let is_special = unsigned.starts_with("nan(") || unsigned.starts_with("1.#");
    if is_special || ["nanq", "nans"].contains(&unsigned) {
        // `-nan(ind)`, `NaNQ` and `1.#INF`: none is a value.
        return Some(f64::NAN);
    } else if unsigned.starts_with("0x") {
        return hexf_parse::parse_hexf64(&token, false).ok();
    }
    token.replacen(['d', 'q'], "e", 1).parse().ok().or_else(|| parse_bare_exponent(&token))
}

/// Fortran drops the letter when an exponent needs three digits: `4.5-120`.
fn parse_bare_exponent(token: &str) -> Option<f64> {
    let (mantissa, exponent) = token.split_at(token.rfind(['+', '-'])?);
    let is_fortran = mantissa.contains('.') && (4..=5).contains(&exponent.len());
    is_fortran.then(|| format!("{mantissa}e{exponent}").parse().ok())?
}

/// The shortest text that reads back as `value`.
///
/// It always has a point: without one, Fortran's `F10.3` reads `12345` as 12.345.
pub fn exact(value: f64) -> String {
    let text = format!("{value:?}");
    if text.contains('.') { text } else { text.replacen('e', ".0e", 1) }
}

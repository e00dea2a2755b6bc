//! Which word after a label is its value. Part of a number, or of a column, never is.

use regex::{Regex, regex};

use super::{number, shortened};

/// The word that spells the value in the `text` after `label`, and how many lines below it stands.
pub fn after_label<'a>(label: &str, text: &'a str) -> Result<(usize, &'a str), String> {
    // Dots may lead the eye to the value. Only a blank or a sign tells them from a decimal point.
    let lead_in = regex!(r#"^[\s"'--\n]*(\.+[ \t]+)*(\.*[=:])?[\s"'--\n]*"#);
    let lead_in = lead_in.find(text).map_or("", |found| found.as_str());
    let text = &text[lead_in.len()..];
    let (line, below) = text.split_once('\n').unwrap_or((text, ""));
    let line = unwrapped(line.trim());
    if line.is_empty() {
        return below_label(label, below);
    }
    let word = first_word(line);
    let rest = &line[word.len()..];
    let is_assigned = lead_in.contains(['=', ':']) || label.contains(['=', ':']);
    if !is_assigned && rest.trim_start().starts_with(['=', ':']) {
        let line = shortened(line);
        return Err(format!("the last `{label}` goes on with `{line}`: lengthen `label`"));
    }
    check_whole(word, rest)?;
    Ok((0, if word.is_empty() { line } else { word }))
}

/// Fortran wraps long lines, and MATLAB leaves a blank one, so a number alone below is the value.
fn below_label<'a>(label: &str, text: &'a str) -> Result<(usize, &'a str), String> {
    let mut lines = (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty());
    let (below, line) = lines.next().ok_or(format!("nothing follows the last `{label}`"))?;
    let is_cell = |word: &str| number::parse(first_word(word)).is_some() || word.starts_with("***");
    let shown = shortened(line);
    match lines.next().filter(|(_, next)| is_cell(line) && next.split_whitespace().all(is_cell)) {
        _ if line.contains(char::is_whitespace) => {
            Err(format!("below the last `{label}` stands `{shown}`, not one number"))
        }
        None => Ok((below, line)),
        Some((_, next)) => Err(format!(
            "the last `{label}` heads a column of numbers ({shown}, {}, …): print the one that \
             counts after a label of its own",
            shortened(next)
        )),
    }
}

/// What is inside NumPy's `[2.5]` and `np.float64(2.5)`. R's `[1] 2.5` begins with an index.
fn unwrapped(line: &str) -> &str {
    let wrapped = regex!(r"^\[\s*\d+\s*\]|^(?:\[|np\.float(?:32|64)\()([^\])]*)[\])]");
    let inside = wrapped.captures(line).and_then(|parts| Some(parts.get(1)?.as_str().trim()));
    inside.filter(|inside| number::parse(inside).is_some()).unwrap_or(line)
}

/// The first word, less the punctuation after it. The comma of `1,5` or `1,234.5` is none.
pub fn first_word(line: &str) -> &str {
    let ends = |c: char| c.is_whitespace() || ";}]|<\"".contains(c);
    let word = line.split(ends).next().unwrap_or(line);
    let word = match word.split_once(',') {
        Some((before, after)) if !after.starts_with(|c: char| c.is_ascii_digit()) => before,
        Some((before, after)) if before.contains('.') && after.contains('.') => before,
        _ => word,
    };
    let word = if word.contains('(') { word } else { word.trim_end_matches([')', '\'', '%']) };
    word.strip_suffix('.').filter(|number| number.contains('.')).unwrap_or(word)
}

/// Refuses a `word` if the `rest` of its line may be more of the same number.
pub fn check_whole(word: &str, rest: &str) -> Result<(), String> {
    let text = format!("{word}{rest}");
    let fault = if number::parse(word).is_none() || !rest.starts_with(char::is_whitespace) {
        return Ok(());
    } else if is_exponent(rest.trim_start()) {
        "a number with a blank before its exponent"
    } else if is_grouped(&text) {
        "one number with blanks between its digits, or several"
    } else if is_arithmetic(&text) {
        "a sum, a product, a fraction or a complex number"
    } else {
        return Ok(());
    };
    let text = shortened(&text);
    Err(format!("`{text}` may be {fault}: print the value as one word, with a comma after it"))
}

fn is_exponent(text: &str) -> bool {
    // `E+03`, `10^3`, `x 10^3`, `×10³`.
    let clear = regex!(r"^([eEdDQ][-+−]\d|10(\^|\*\*)|[xX×*·⋅]\s*10\s*[^\s=:])");
    // `D 3` and `+03`, but `e1 = 4` and `d2: 7` are the next names.
    let bare = regex!(r#"^([eEdDQ]\s*[-+−]?\s*|[-+−]0)\d+\.*([,;)}\]|<"'%]|\s*$|\s+[^\s=:])"#);
    clear.is_match(text) || bare.is_match(text)
}

/// `1 234.5`, `0.000 123`, `1 .5`. A tab always parts two numbers.
fn is_grouped(text: &str) -> bool {
    regex!(r"^[-+−]?([1-9]|\d{2,3})[\s--\t]\d{3}(\D|$)").is_match(text)
        || regex!(r"^\S*\.\d{3}[\s--\t]\d{3}([^\d.]|$)").is_match(text)
        || regex!(r"^[^\s.]+[\s--\t][.,]\d").is_match(text)
}

/// `1.5 + 2.0`, `1.5 - 2.0i`, `3 / 4`, `1 1/2`. A dash alone only parts the items of a line.
fn is_arithmetic(text: &str) -> bool {
    let operand = |pattern: &Regex| Some(first_word(&text[pattern.find(text)?.end()..]));
    let is_number = |word: &str| number::parse(word).is_some();
    let factor = operand(regex!(r"^\S+\s+[-+]\s*")).and_then(|word| word.strip_suffix(['i', 'j']));
    factor.is_some_and(is_number)
        || operand(regex!(r"^\S+\s+(\+ |[*×^])\s*")).is_some_and(is_number)
        || operand(regex!(r"^-?\d+\s+(/\s*|\d/)")).is_some_and(|word| word.parse::<u64>().is_ok())
}

//! Text as people and simulators write it, and as simulators need to read it.

pub mod dates;
pub mod decode;
pub mod field;
pub mod labelled;
pub mod number;
pub mod spelling;
pub mod table;
pub mod template;
pub mod value;

use std::{
    fs::File,
    io::{BufRead, BufReader, Read},
    path::Path,
};

use anyhow::{Context, Result, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;

/// The largest problem file, template or CSV file.
const MAX_FILE_BYTES: u64 = 1 << 30;

/// A text file without its byte-order mark. UTF-16 becomes UTF-8, and other bytes stay as they are.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let cannot_read = || format!("cannot read {}", path.display());
    let too_large = || format!("{} is larger than the limit of 1 GiB", path.display());
    let file = File::open(path).with_context(cannot_read)?;
    ensure!(file.metadata()?.len() <= MAX_FILE_BYTES, too_large());
    let mut file = BufReader::new(file);
    let unmarked = decode::unmarked_utf16(file.fill_buf().with_context(cannot_read)?);
    let mut builder = DecodeReaderBytesBuilder::new();
    let decoder = builder.encoding(unmarked).utf8_passthru(true).strip_bom(true).build(file);
    let mut bytes = Vec::new();
    decoder.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes).with_context(cannot_read)?;
    ensure!(bytes.len() as u64 <= MAX_FILE_BYTES, too_large());
    // Some spreadsheets still end lines with CR alone, which no simulator here reads.
    if !bytes.contains(&b'\n') {
        bytes.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
    }
    Ok(bytes)
}

/// The plain text of a file of numbers.
pub fn read_plain(path: &Path) -> Result<String> {
    let bytes = read(path)?;
    // How .xlsx and .ods begin, and .xls.
    let is_workbook = [b"PK\x03\x04", b"\xd0\xcf\x11\xe0"].iter().any(|m| bytes.starts_with(*m));
    ensure!(!is_workbook, "{} is not text: save it as CSV", path.display());
    Ok(decode::text(&bytes))
}

/// The line, counted from 1, that holds the byte at `offset`.
pub fn line_number(text: &[u8], offset: usize) -> usize {
    1 + memchr::memchr_iter(b'\n', &text[..offset.min(text.len())]).count()
}

/// Output of a simulator, without the control characters that a terminal would obey.
pub fn printable(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes).replace("\r\n", "\n");
    text.replace(|c: char| c.is_control() && c != '\n' && c != '\t', " ")
}

/// The start of `text`, short enough to quote in a message.
pub fn shortened(text: &str) -> String {
    text.char_indices().nth(80).map_or(text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}

/// What to write in place of `word`: the nearest choice if one is near, or else the first few.
pub fn suggestion<'a>(word: &str, choices: impl IntoIterator<Item = &'a str>) -> String {
    let choices: Vec<_> = choices.into_iter().collect();
    let word = shortened(word).to_lowercase();
    let likeness = |choice: &str| strsim::jaro_winkler(&word, &choice.to_lowercase());
    let near = choices.iter().rev().filter(|choice| likeness(choice) > 0.75);
    let near = near.max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    let (first, more) = choices.get(12).map_or((&choices[..], ""), |_| (&choices[..12], ", …"));
    let all = || format!("choose from `{}`{more}", first.join("`, `"));
    near.map_or_else(all, |near| format!("did you mean `{near}`?"))
}

/// The place of the one choice that is `word` in any letter case.
pub fn only_alike<'a>(word: &str, choices: impl Iterator<Item = &'a str>) -> Option<usize> {
    let word = word.to_lowercase();
    let mut alike = choices.enumerate().filter(|(_, choice)| choice.to_lowercase() == word);
    alike.next().filter(|_| alike.next().is_none()).map(|(at, _)| at)
}

/// A path as it is typed in a shell.
pub fn quoted(path: &Path) -> String {
    let text = path.to_string_lossy();
    shlex::try_quote(&text).map_or_else(|_| text.to_string(), Into::into)
}

/// A time to two or three digits, for people to read.
pub fn duration(seconds: f64) -> String {
    let (amount, unit) = match seconds {
        ..1.0 => (seconds * 1e3, "ms"),
        ..120.0 => (seconds, "s"),
        ..7200.0 => (seconds / 60.0, "min"),
        _ => (seconds / 3600.0, "h"),
    };
    format!("{} {unit}", number::rounded(amount, 3))
}

/// A number with its noun, as in "1 worker" and "8 workers".
pub fn counted(count: impl ToString, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// "line 4", or "lines 4, 9 and 12 more", unless there is none.
pub fn listed(noun: &str, mut items: impl Iterator<Item = impl ToString>) -> Option<String> {
    let first: Vec<_> = items.by_ref().take(50).map(|item| item.to_string()).collect();
    let more = Some(items.count()).filter(|&more| more > 0).map(|more| format!(" and {more} more"));
    let noun = format!("{noun}{}", if first.len() > 1 { "s" } else { "" });
    (!first.is_empty()).then(|| format!("{noun} {}{}", first.join(", "), more.unwrap_or_default()))
}

//! Lines without their comments, their words, and the place that a mistake names.

use std::{fmt::Display, sync::Arc};

use anyhow::{Error, Result, anyhow};

use crate::text::{number, shortened};

/// A line of a file.
#[derive(Clone, Debug)]
pub struct Place {
    file: Arc<str>,
    line: usize,
}

impl Place {
    /// The place of each line of a file, from the first.
    pub fn all(file: &str) -> impl Iterator<Item = Self> + use<> {
        let first = Self::new(file, 1);
        (1..).map(move |line| first.at(line))
    }

    pub fn new(file: &str, line: usize) -> Self {
        Self { file: file.into(), line }
    }

    /// Another line of the same file.
    pub fn at(&self, line: usize) -> Self {
        Self { file: Arc::clone(&self.file), line }
    }

    pub fn mistake(&self, why: impl Display) -> Error {
        anyhow!("{self}: {why}")
    }

    /// The finite number that `word` spells. A mistake calls it `what`.
    pub fn number(&self, word: &str, what: impl Display) -> Result<f64> {
        number::parse(word).filter(|value| value.is_finite()).ok_or_else(|| {
            let advice = if word.contains(',') { ": write decimals with a point" } else { "" };
            self.mistake(format_args!("{what} is `{}`, and not a number{advice}", shortened(word)))
        })
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}, line {}", self.file, self.line)
    }
}

/// Some text, and where it stands.
#[derive(Clone, Debug)]
pub struct Line {
    pub place: Place,
    pub text: String,
}

/// The lines that hold more than a comment.
pub fn lines(file: &str, text: &str) -> impl Iterator<Item = Line> {
    let line = |(place, text)| Line { place, text: without_comment(text).trim().to_owned() };
    Place::all(file).zip(text.lines()).map(line).filter(|line| !line.text.is_empty())
}

/// A comment begins with a word, outside quotes.
fn without_comment(line: &str) -> &str {
    let comment = spans(line).find(|(_, word)| word.starts_with('#'));
    &line[..comment.map_or(line.len(), |(start, _)| start)]
}

/// The words of a line, without the quotes around them.
pub fn words(line: &str) -> Vec<&str> {
    spans(line).map(|(_, word)| unquoted(word)).collect()
}

pub fn unquoted(text: &str) -> &str {
    let inside = |quote| text.strip_prefix(quote)?.strip_suffix(quote);
    inside('"').or(inside('\'')).unwrap_or(text)
}

/// Each word, with its start. One that begins with a quote goes on to the next such quote.
fn spans(line: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut rest = line;
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        let (start, first) = (line.len() - rest.len(), rest.chars().next()?);
        let closed = matches!(first, '"' | '\'').then(|| rest[1..].find(first)).flatten();
        let end = closed.map(|at| at + 2).or_else(|| rest.find(char::is_whitespace));
        let word;
        (word, rest) = rest.split_at(end.unwrap_or(rest.len()));
        Some((start, word))
    })
}

/// The lines of a template or of instructions, whose other bytes must stay as they are.
pub fn raw_lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    // Old Windows editors end a file with Ctrl-Z.
    let lines = bytes.strip_suffix(b"\x1a").unwrap_or(bytes).split_inclusive(|&byte| byte == b'\n');
    lines.map(|line| {
        let ending = line.iter().rev().take_while(|byte| b"\r\n".contains(byte)).count();
        &line[..line.len() - ending]
    })
}

/// The mark that a first line such as `ptf ~` names, if it begins with one of these `kinds`.
pub fn mark(first: &[u8], kinds: [&str; 2]) -> Option<u8> {
    let (kind, rest) = first.trim_ascii().split_at_checked(3)?;
    let is_known = kinds.iter().any(|known| known.as_bytes().eq_ignore_ascii_case(kind));
    match rest.trim_ascii() {
        &[mark] if is_known && !mark.is_ascii_alphanumeric() => Some(mark),
        _ => None,
    }
}

/// A name in a template or in instructions, as the control file's are kept.
pub fn name(bytes: &[u8]) -> String {
    match std::str::from_utf8(bytes) {
        Ok(text) => text.trim().to_lowercase(),
        Err(_) => crate::text::decode::characters(bytes).trim().to_lowercase(),
    }
}

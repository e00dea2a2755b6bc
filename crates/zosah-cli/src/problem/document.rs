//! A TOML file whose every value knows its line, so that a mistake can be shown in place.

use std::{
    cell::RefCell,
    fmt::Display,
    path::{Path, PathBuf},
};

use anyhow::{Error, Result, anyhow, ensure};
use toml::de::{DeTable, DeValue};

use super::source::Account;
use crate::scoring::Cases;
use crate::text::{self, decode, number, printable, shortened, suggestion};

const MAX_BYTES: usize = 32 << 20;

/// What text pasted from a word processor has in place of spaces, quotes and minus signs.
const LOOKALIKES: [char; 7] = ['\u{a0}', '“', '”', '‘', '’', '−', '–'];

/// Other words for a key, which are accepted.
const SPELLINGS: &[(&str, &str)] = &[("maximize", "maximise"), ("logarithmic", "log")];

/// Other words for a key, which are corrected.
const SYNONYMS: &[(&str, &str)] = &[
    ("min", "lower"),
    ("max", "upper"),
    ("value", "start"),
    ("initial", "start"),
    ("x0", "start"),
    ("variables", "parameters"),
    ("files", "link"),
    ("observed", "measured"),
    ("data", "measured"),
    ("error", "sigma"),
    ("expression", "formula"),
    ("tolerance", "scatter"),
    ("corners", "cases"),
    ("field", "fields"),
    ("grid", "shape"),
    ("cells", "table"),
    ("sd", "sigma"),
    ("choices", "values"),
    ("catalogue", "values"),
    ("catalog", "values"),
];

/// The text of a problem file.
pub struct Document {
    path: PathBuf,
    text: String,
    /// The lists that its entries have read from other files.
    pub accounts: RefCell<Vec<Account>>,
}

impl Document {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = text::read(path)?;
        ensure!(bytes.len() <= MAX_BYTES, "{} is larger than the limit of 32 MiB", path.display());
        // A shell would take the CR in a command of several lines for part of a word.
        let text = decode::characters(&bytes).replace("\r\n", "\n");
        Ok(Self { path: path.to_owned(), text, accounts: RefCell::default() })
    }

    pub fn parse(&self) -> Result<DeValue<'_>> {
        match DeTable::parse(&self.text) {
            Ok(table) => Ok(DeValue::Table(table.into_inner())),
            Err(error) => {
                let offset = error.span().map_or(0, |span| span.start);
                let line =
                    self.text.lines().nth(text::line_number(self.text.as_bytes(), offset) - 1);
                let advice = match line.unwrap_or_default().matches(LOOKALIKES).next() {
                    Some(mark) => format!(
                        ". Replace {} with a plain space, quote or minus",
                        mark.escape_unicode()
                    ),
                    None => String::new(),
                };
                Err(self
                    .mistake(offset, format_args!("this is not TOML: {}{advice}", error.message())))
            }
        }
    }

    fn mistake(&self, offset: usize, message: impl Display) -> Error {
        mistake_in(&self.path, self.text.as_bytes(), offset, message)
    }
}

/// An error that names the file and the line, and shows that line.
pub fn mistake_in(path: &Path, text: &[u8], offset: usize, message: impl Display) -> Error {
    let number = text::line_number(text, offset);
    let line = text.split(|&byte| byte == b'\n').nth(number - 1).unwrap_or_default();
    let line = shortened(printable(line).trim());
    anyhow!("{}, line {number}: {message}\n{number:>5} | {line}", path.display())
}

/// A key and its value.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub key: &'a str,
    value: &'a DeValue<'a>,
    offset: usize,
    document: &'a Document,
    /// The case whose cells fill its paths.
    case: Option<(&'a Cases, usize)>,
}

impl<'a> Entry<'a> {
    pub fn mistake(self, message: impl Display) -> Error {
        self.document.mistake(self.offset, message)
    }

    fn expected(self, what: &str) -> Error {
        self.mistake(format_args!("`{}` must be {what}", self.key))
    }

    pub fn is_table(self) -> bool {
        self.value.is_table()
    }

    pub fn is_list(self) -> bool {
        self.value.is_array()
    }

    /// Whether it is a number that was written without a point.
    pub fn is_integer(self) -> bool {
        self.value.is_integer()
    }

    /// Whether it is a table or text that is no number, where numbers may stand.
    pub fn names_file(self) -> bool {
        self.is_table() || (self.text().is_ok() && self.number().is_err())
    }

    /// Whether any text or key in it has a placeholder.
    pub fn has_placeholder(self) -> bool {
        let inner = if self.is_list() {
            self.items()
        } else {
            self.entries().into_iter().flatten().collect()
        };
        let texts = [self.value.as_str().unwrap_or_default(), self.key];
        texts.iter().any(|text| text.contains("{{")) || inner.into_iter().any(Self::has_placeholder)
    }

    pub fn in_case(self, cases: &'a Cases, case: usize) -> Self {
        Self { case: (!cases.is_empty()).then_some((cases, case)), ..self }
    }

    /// A `path` with its placeholders filled, if it is read for one case.
    pub fn fill(self, path: &str) -> String {
        self.case.map_or(path.to_owned(), |(cases, case)| cases.fill(path, case))
    }

    pub fn path(self) -> Result<String> {
        Ok(self.fill(self.text()?))
    }

    pub fn account(self, account: Account) {
        self.document.accounts.borrow_mut().push(account);
    }

    /// The place of its text among these `words`.
    pub fn choice(self, words: &[&str]) -> Result<usize> {
        let place =
            words.iter().position(|word| self.text().is_ok_and(|t| t.eq_ignore_ascii_case(word)));
        let words = Vec::from_iter(words.iter().map(|word| format!("{word:?}")));
        place.ok_or_else(|| self.expected(&format!("one of {}", words.join(", "))))
    }

    pub fn text(self) -> Result<&'a str> {
        self.value.as_str().ok_or_else(|| self.expected("text in quotes"))
    }

    pub fn text_or_integer(self) -> Result<String> {
        self.value.as_integer().map_or_else(|| Ok(self.text()?.to_owned()), |n| Ok(n.to_string()))
    }

    pub fn flag(self) -> Result<bool> {
        self.value.as_bool().ok_or_else(|| self.expected("true or false, without quotes"))
    }

    /// A number other than NaN. In quotes it may have any of Fortran's spellings.
    pub fn number(self) -> Result<f64> {
        let value = match self.value {
            DeValue::Integer(integer) if integer.radix() == 10 => number::parse(integer.as_str()),
            DeValue::Float(float) => number::parse(float.as_str()),
            DeValue::String(text) => number::parse(text.trim()),
            _ => None,
        };
        let value = value.filter(|value| !value.is_nan());
        value.ok_or_else(|| self.expected("a number, such as 2.5 or 47e-12"))
    }

    pub fn count(self) -> Result<usize> {
        let count = self.text_or_integer().ok().and_then(|text| text.parse().ok());
        count.filter(|&count| count > 0).ok_or_else(|| self.expected("a whole number from 1"))
    }

    /// The items of a list. One value alone is a list of one.
    pub fn items(self) -> Vec<Self> {
        let Some(items) = self.value.as_array() else { return vec![self] };
        items
            .iter()
            .map(|item| Self { value: item.get_ref(), offset: item.span().start, ..self })
            .collect()
    }

    /// The entries of a table whose keys are the user's own, in the file's order.
    pub fn entries(self) -> Result<impl Iterator<Item = Self>> {
        let table = self.value.as_table();
        let table =
            table.ok_or_else(|| self.expected(&format!("a table: write [{}]", self.key)))?;
        Ok(table.iter().map(move |(key, value)| Self {
            key: key.get_ref(),
            value: value.get_ref(),
            offset: key.span().start,
            ..self
        }))
    }

    /// A table with only these keys, in any letter case.
    pub fn table(self, keys: &[&'static str]) -> Result<Table<'a>> {
        let mut table = Table { whole: self, entries: Vec::new() };
        for entry in self.entries()? {
            let written = entry.key.to_lowercase();
            let meant = translate(&written, SPELLINGS);
            let key = keys.iter().find(|&&key| key == meant).ok_or_else(|| entry.unknown(keys))?;
            if table.get(key).is_some() {
                return Err(entry.mistake(format_args!("`{key}` is given twice")));
            }
            table.entries.push(Self { key, ..entry });
        }
        Ok(table)
    }

    fn unknown(self, keys: &[&str]) -> Error {
        let written = self.key.to_lowercase();
        let flag = written.replace('_', "-");
        let advice = if super::KEYS.contains(&written.as_str()) {
            "it belongs above the first [table]".to_owned()
        } else if ["label", "maximise", "output", "reduce", "margin"]
            .contains(&translate(&written, SPELLINGS))
        {
            "it belongs under [objective]".to_owned()
        } else if super::source::SETTINGS.contains(&written.as_str()) {
            format!(
                "it belongs with a file's name, as in `{{ file = \"data.csv\", {written} = … }}`"
            )
        } else if ["workers", "seed", "method", "max-evaluations", "max-time"].contains(&&*flag) {
            format!("give it on the command line, as --{flag}")
        } else {
            suggestion(translate(&written, SYNONYMS), keys.iter().copied())
        };
        self.mistake(format_args!("unknown key `{}`: {advice}", shortened(self.key)))
    }
}

fn translate<'a>(word: &'a str, pairs: &[(&str, &'a str)]) -> &'a str {
    pairs.iter().find(|(other, _)| *other == word).map_or(word, |(_, ours)| ours)
}

/// A table whose keys have been checked.
pub struct Table<'a> {
    whole: Entry<'a>,
    entries: Vec<Entry<'a>>,
}

impl<'a> Table<'a> {
    pub fn top(
        document: &'a Document,
        tree: &'a DeValue<'a>,
        keys: &[&'static str],
    ) -> Result<Self> {
        Entry { key: "", value: tree, offset: 0, document, case: None }.table(keys)
    }

    pub fn in_case(&self, cases: &'a Cases, case: usize) -> Self {
        let entries = self.entries.iter().map(|entry| entry.in_case(cases, case)).collect();
        Self { whole: self.whole, entries }
    }

    /// The first of its keys that is not among these.
    pub fn other_than(&self, keys: &[&str]) -> Option<Entry<'a>> {
        self.entries.iter().copied().find(|entry| !keys.contains(&entry.key))
    }

    pub fn get(&self, key: &str) -> Option<Entry<'a>> {
        self.entries.iter().copied().find(|entry| entry.key == key)
    }

    pub fn require(&self, key: &str, example: &str) -> Result<Entry<'a>> {
        self.get(key).ok_or_else(|| match self.whole.key {
            "" => {
                let path = self.whole.document.path.display();
                anyhow!("{path} has no `{key}`: add `{example}`, as in the file that `zosah init` writes")
            }
            name => self.whole.mistake(format_args!("`{name}` has no `{key}`: add `{example}`")),
        })
    }

    pub fn text(&self, key: &str) -> Result<Option<&'a str>> {
        self.get(key).map(Entry::text).transpose()
    }

    pub fn number(&self, key: &str) -> Result<Option<f64>> {
        self.get(key).map(Entry::number).transpose()
    }

    pub fn flag(&self, key: &str) -> Result<Option<bool>> {
        self.get(key).map(Entry::flag).transpose()
    }

    pub fn items(&self, key: &str) -> Vec<Entry<'a>> {
        self.get(key).map(Entry::items).unwrap_or_default()
    }
}

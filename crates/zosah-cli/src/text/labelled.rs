//! Finds a label in text of any length, in bounded memory. Each label has a search of its own.

use std::collections::BTreeMap;

use memchr::{memchr2, memchr2_iter, memmem, memrchr2};
use regex::bytes::regex;

use super::{
    decode::{Stream, plain},
    line_number, number, printable, shortened, value,
};

/// How much text before and after a label can matter.
const BEFORE: usize = 64;
const AFTER: usize = 16 << 10;

/// How many lines that nearly match are kept: the latest ones.
const NEAR_LINES: usize = 8;

/// Lines of the text, by their numbers from 1.
pub type Lines = BTreeMap<usize, String>;

/// The text before a value.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Label {
    pub text: String,
    /// Whether it counts only as a whole name, or also as the last words of one, if that is said.
    pub is_whole: Option<bool>,
}

/// A place where the label stands.
#[derive(Clone)]
struct Match {
    /// The word that stands before it in a longer name, as `allowable` before `stress`.
    word: String,
    /// The value's word and how many lines below it stands, or why there is none.
    value: Result<(usize, String), String>,
    number: usize,
    line: String,
}

/// A search for the last place where a label stands as a name, or as the last words of one.
#[derive(Default)]
pub struct Search {
    label: Label,
    /// The label as it appears in decoded text.
    needle: Vec<u8>,
    /// The text in hand. Labels that begin before `searched` have been seen.
    window: Vec<u8>,
    searched: usize,
    /// The number of the line in which the window begins.
    first_line: usize,
    /// The last match, and an earlier one with a value under another name: the whole one, if any.
    last: Option<Match>,
    rival: Option<Match>,
    near: Lines,
}

/// What a search found.
#[derive(Clone)]
pub struct Found {
    /// The word that spells the value, or why there is none.
    pub word: Result<String, String>,
    /// The label's line, and the value's if that is another.
    pub source: Lines,
    /// Other lines with the label: earlier ones, inside a longer name, or spelt a little otherwise.
    pub near: Lines,
}

impl Search {
    pub fn new(label: &Label) -> Self {
        let needle = Stream::default().push(label.text.as_bytes(), true).into();
        // The window begins with a line break, for a label that does so too.
        Self { label: label.clone(), needle, window: vec![b'\n'], ..Self::default() }
    }

    /// Takes the next piece of decoded text.
    pub fn push(&mut self, text: &[u8]) {
        self.window.extend(text);
        let held_back = AFTER + self.needle.len();
        if self.window.len() >= 4 * held_back {
            let end = self.window.len() - held_back;
            self.search_to(end);
            self.first_line = self.line(end - BEFORE).0;
            self.window.drain(..end - BEFORE);
            self.searched = BEFORE;
        }
    }

    /// `place` names the text in a message, as in "the output".
    pub fn finish(mut self, place: &str) -> Found {
        self.search_to(self.window.len());
        let (label, mut near) = (&self.label.text, std::mem::take(&mut self.near));
        let Some(Match { word, value, number, line }) = self.last else {
            return Found { word: Err(self.absence(place, &near)), source: Lines::new(), near };
        };
        // `final cost` after `initial cost` leaves no doubt.
        let is_clear = ["", "final", "last", "best"].contains(&&*word);
        let is_open = |rival: &Match| rival.word.is_empty() || !is_clear;
        if let Some(rival) = self.rival.filter(is_open).filter(|_| self.label.is_whole.is_none()) {
            let doubt = format!(
                "`{label}` could mean line {} (`{}`) or line {number} (`{line}`) of {place}: \
                 lengthen `label`, or add `whole = true` for that name alone, or `whole = false` \
                 for the last line",
                rival.number, rival.line
            );
            return Found { word: Err(doubt), source: Lines::new(), near };
        }
        near.remove(&number);
        // On the label's own line, that line takes the value's place.
        let below = value.iter().map(|(below, word)| (number + below, word.clone()));
        let source = below.chain([(number, line)]).collect();
        Found { word: value.map(|(_, word)| word), source, near }
    }

    fn absence(&self, place: &str, near: &Lines) -> String {
        let label = &self.label.text;
        let wide: Vec<_> = label.encode_utf16().flat_map(u16::to_le_bytes).collect();
        match (near.values().rfind(|line| line.contains(label)), near.last_key_value()) {
            (Some(line), _) => format!(
                "{place} has `{label}` only as part of a longer name, in `{line}`: if that is the \
                 value, give the whole name as `label`"
            ),
            _ if memmem::find(&self.window, &wide).is_some() => format!(
                "{place} has `{label}` in UTF-16, among text that is not: name the file that holds \
                 it as `file`"
            ),
            (_, Some((number, line))) => {
                format!("{place} has no `{label}`; line {number} comes near, with `{line}`")
            }
            _ => format!("{place} has no `{label}`"),
        }
    }

    /// Looks at the labels that begin before `end`, from the last one back.
    fn search_to(&mut self, end: usize) {
        let (window, length) = (&self.window, self.needle.len());
        let text = &window[self.searched..window.len().min(end + length.saturating_sub(1))];
        let places = || memmem::rfind_iter(text, &self.needle).map(|at| self.searched + at);
        let is_whole = self.label.is_whole == Some(true);
        let counts = |&at: &usize| !is_whole || self.word_before(at).is_empty();
        let has_number = |m: &Match| m.value.as_ref().is_ok_and(|v| number::parse(&v.1).is_some());
        let mut matches = places().filter(|&at| self.is_name(at)).filter(counts);
        if let Some(last) = matches.next().map(|at| self.matched(at)) {
            // Of the other names, the whole one counts most, and then the latest.
            let others = matches.filter(|&at| self.word_before(at) != last.word).take(NEAR_LINES);
            let all = others.map(|at| self.matched(at)).chain(self.last.clone());
            let rivals = all.chain(self.rival.clone()).filter(|other| other.word != last.word);
            self.rival = rivals.filter(has_number).min_by_key(|other| !other.word.is_empty());
            self.last = Some(last);
        }

        let ends = places().map(|at| at + length.saturating_sub(1));
        let near = ends.take(2 * NEAR_LINES).chain(self.lookalikes(end).take(2 * NEAR_LINES));
        let near: Vec<_> = near.map(|at| self.line(at)).collect();
        self.near.extend(near.into_iter().filter(|&(number, _)| number > 0));
        (NEAR_LINES..self.near.len()).for_each(|_| drop(self.near.pop_first()));
    }

    fn matched(&self, at: usize) -> Match {
        let end = at + self.needle.len();
        let after = String::from_utf8_lossy(&self.window[end..self.window.len().min(end + AFTER)]);
        let after = plain(&after);
        let value = value::after_label(&self.label.text, &after).map(|(n, word)| (n, word.into()));
        let (number, line) = self.line(at.max(end.saturating_sub(1)));
        Match { word: self.word_before(at), value, number, line }
    }

    /// The word that only blanks part from the label at this place, unless it is a number.
    fn word_before(&self, at: usize) -> String {
        let before = String::from_utf8_lossy(&self.window[at.saturating_sub(BEFORE)..at]);
        let is_end = |c: char| c.is_whitespace() || ",;=:|".contains(c);
        let word = before.trim_end_matches(' ').rsplit(is_end).next().unwrap_or_default();
        let is_word = word.trim_start_matches('(').starts_with(char::is_alphabetic);
        let is_joined = before.ends_with(' ') && self.label.text.starts_with(is_in_name);
        if is_word && is_joined && !word.ends_with("..") { word.to_lowercase() } else { "".into() }
    }

    /// Whether no name runs on from either end of the label at this place, as in `val_loss`,
    /// `val/loss` or `net.0.loss`. A row of dots joins nothing.
    fn is_name(&self, at: usize) -> bool {
        let (label, end) = (&self.label.text, at + self.needle.len());
        let before = &self.window[at.saturating_sub(8)..at];
        let after = &self.window[end..self.window.len().min(end + 40)];
        let runs_back = regex!(r"([\w\pN](::)?|[\w--\d](\.?\d)*[-/.@])$").is_match(before);
        let runs_on = regex!(r"^((::)?[\w\pN]|[-/.@](\d\.?)*[\w--\d])").is_match(after);
        let after = String::from_utf8_lossy(after);
        // A full field of Fortran's touches the label: `COST0.25E+01`, `COSTNaN`.
        let word = value::first_word(&after);
        let touches = number::parse(word).is_some_and(|v| word.contains('.') || !v.is_finite());
        let has_fraction = matches!(after.as_bytes(), [b'.', b'0'..=b'9', ..]);
        let is_numbered = label.ends_with(char::is_numeric);
        let runs_on = if is_numbered { runs_on || has_fraction } else { runs_on && !touches };
        !(runs_back && label.starts_with(is_in_name) || runs_on && label.ends_with(is_in_name))
    }

    /// Where the label's words stand in any letter case, with any blanks and punctuation.
    fn lookalikes(&self, end: usize) -> impl Iterator<Item = usize> {
        let words = self.label.text.trim_matches(|c| !is_in_name(c));
        let first = words.bytes().next().unwrap_or(b'\n');
        let (lower, upper) = (first.to_ascii_lowercase(), first.to_ascii_uppercase());
        let is_letter = |at: usize| self.window.get(at).is_some_and(u8::is_ascii_alphabetic);
        let is_blank = |byte: &u8| b" \t_-".contains(byte);
        let starts = memchr2_iter(lower, upper, &self.window[self.searched..end]).rev();
        starts.map(|at| self.searched + at).filter(move |&at| {
            let mut text = (at..).zip(&self.window[at..]).filter(|(_, byte)| !is_blank(byte));
            let mut wanted = words.bytes().filter(|byte| !is_blank(byte));
            let last = wanted.try_fold(at, |_, wanted| {
                text.next().filter(|(_, byte)| byte.eq_ignore_ascii_case(&wanted)).map(|(at, _)| at)
            });
            !words.is_empty()
                && last.is_some_and(|last| !is_letter(at.wrapping_sub(1)) && !is_letter(last + 1))
        })
    }

    /// The number of the line around this place, and as much of it as can be shown.
    fn line(&self, at: usize) -> (usize, String) {
        let before = &self.window[at.saturating_sub(48)..at];
        let after = &self.window[at..self.window.len().min(at + 400)];
        let before = &before[memrchr2(b'\n', b'\r', before).map_or(0, |end| end + 1)..];
        let after = &after[..memchr2(b'\n', b'\r', after).unwrap_or(after.len())];
        let number = self.first_line + line_number(&self.window, at) - 1;
        (number, shortened(printable(&[before, after].concat()).trim()))
    }
}

fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

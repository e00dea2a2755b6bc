//! Finds a label in text of any length, in bounded memory. Each label has a search of its own.

use std::collections::BTreeMap;

use memchr::{memchr_iter, memchr2, memchr2_iter, memmem, memrchr2};

use super::{
    decode::{Stream, plain},
    number, printable, shortened, value,
};

/// How much text before and after a label can matter.
const BEFORE: usize = 64;
const AFTER: usize = 16 << 10;

/// How many lines that nearly match are kept: the latest ones.
const NEAR_LINES: usize = 8;

/// Lines of the text, by their numbers from 1.
pub type Lines = BTreeMap<usize, String>;

/// The text before a value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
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
pub struct Search<'a> {
    label: &'a str,
    is_whole: Option<bool>,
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
    /// The line of the last label that was part of a longer name.
    last_part: Option<String>,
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

impl<'a> Search<'a> {
    pub fn new(label: &'a Label) -> Self {
        Self {
            label: &label.text,
            is_whole: label.is_whole,
            needle: Stream::default().push(label.text.as_bytes(), true).into(),
            // So that a label that begins with a line break finds the first line too.
            window: vec![b'\n'],
            searched: 0,
            first_line: 0,
            last: None,
            rival: None,
            last_part: None,
            near: Lines::new(),
        }
    }

    /// Takes the next piece of decoded text.
    pub fn push(&mut self, text: &[u8]) {
        self.window.extend(text);
        let held_back = AFTER + self.needle.len();
        if self.window.len() >= 4 * held_back {
            let end = self.window.len() - held_back;
            self.search_to(end);
            self.first_line = self.line_number(end - BEFORE);
            self.window.drain(..end - BEFORE);
            self.searched = BEFORE;
        }
    }

    /// `place` names the text in a message, as in "the output".
    pub fn finish(mut self, place: &str) -> Found {
        self.search_to(self.window.len());
        let (label, mut near) = (self.label, std::mem::take(&mut self.near));
        let Some(Match { word, value, number, line }) = self.last else {
            return Found { word: Err(self.absence(place, &near)), source: Lines::new(), near };
        };
        // `final cost` after `initial cost` leaves no doubt.
        let is_last = ["final", "last", "best"].contains(&&*word);
        let is_open = |rival: &Match| rival.word.is_empty() || !(word.is_empty() || is_last);
        if let Some(rival) = self.rival.filter(is_open).filter(|_| self.is_whole.is_none()) {
            let doubt = format!(
                "`{label}` could mean line {} (`{}`) or line {number} (`{line}`) of {place}: \
                 lengthen `label`, or add `whole = true` for that name alone, or `whole = false` \
                 for the last line",
                rival.number, rival.line
            );
            return Found { word: Err(doubt), source: Lines::new(), near };
        }
        let mut source = Lines::from([(number, line)]);
        near.remove(&number);
        let word = value.map(|(below, word)| {
            source.entry(number + below).or_insert_with(|| word.clone());
            word
        });
        Found { word, source, near }
    }

    fn absence(&self, place: &str, near: &Lines) -> String {
        let label = self.label;
        let wide: Vec<_> = label.encode_utf16().flat_map(u16::to_le_bytes).collect();
        match (&self.last_part, near.last_key_value()) {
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
        let counts = |&at: &usize| {
            self.is_name(at) && (self.is_whole != Some(true) || self.word_before(at).is_empty())
        };
        let mut matches = places().filter(counts);
        if let Some(last) = matches.next().map(|at| self.matched(at)) {
            // Of the other names, the whole one counts most, and then the latest.
            let others = matches.filter(|&at| self.word_before(at) != last.word).take(NEAR_LINES);
            let all = others.map(|at| self.matched(at)).chain(self.last.clone());
            let rivals = all.chain(self.rival.clone()).filter(|other| other.word != last.word);
            let rivals = rivals
                .filter(|other| other.value.as_ref().is_ok_and(|v| number::parse(&v.1).is_some()));
            self.rival = rivals.min_by_key(|other| !other.word.is_empty());
            self.last = Some(last);
        } else if let Some(at) = places().next() {
            self.last_part = Some(self.line(at));
        }

        let ends = places().map(|at| at + length.saturating_sub(1));
        let near = ends.take(2 * NEAR_LINES).chain(self.lookalikes(end).take(2 * NEAR_LINES));
        let near: Vec<_> = near.map(|at| (self.line_number(at), self.line(at))).collect();
        self.near.extend(near.into_iter().filter(|&(number, _)| number > 0));
        while self.near.len() > NEAR_LINES {
            self.near.pop_first();
        }
    }

    fn matched(&self, at: usize) -> Match {
        let end = at + self.needle.len();
        let after = String::from_utf8_lossy(&self.window[end..self.window.len().min(end + AFTER)]);
        let value =
            value::after_label(self.label, &plain(&after)).map(|(n, word)| (n, word.into()));
        let on = at.max(end.saturating_sub(1));
        Match {
            word: self.word_before(at),
            value,
            number: self.line_number(on),
            line: self.line(on),
        }
    }

    /// The word that only blanks part from the label at this place, unless it is a number.
    fn word_before(&self, at: usize) -> String {
        let before = String::from_utf8_lossy(&self.window[at.saturating_sub(BEFORE)..at]);
        let is_end = |c: char| c.is_whitespace() || ",;=:|".contains(c);
        let word = before.trim_end_matches(' ').rsplit(is_end).next().unwrap_or_default();
        let is_word =
            word.trim_start_matches('(').starts_with(char::is_alphabetic) && !word.ends_with("..");
        let is_joined = before.ends_with(' ') && self.label.starts_with(is_in_name);
        if is_word && is_joined { word.to_lowercase() } else { String::new() }
    }

    /// Whether no name runs on from either end of the label at this place.
    fn is_name(&self, at: usize) -> bool {
        let end = at + self.needle.len();
        let before = String::from_utf8_lossy(&self.window[at.saturating_sub(8)..at]);
        let after = String::from_utf8_lossy(&self.window[end..self.window.len().min(end + 40)]);
        // A full field of Fortran's touches the label: `COST0.25E+01`, `COSTNaN`.
        let word = value::first_word(&after);
        let touches = !self.label.ends_with(char::is_numeric)
            && number::parse(word).is_some_and(|value| word.contains('.') || !value.is_finite());
        let has_fraction = self.label.ends_with(char::is_numeric)
            && after.strip_prefix('.').is_some_and(|rest| rest.starts_with(char::is_numeric));
        let runs_back = self.label.starts_with(is_in_name) && goes_on(before.chars().rev());
        let runs_on = self.label.ends_with(is_in_name) && goes_on(after.chars()) && !touches;
        !(runs_back || runs_on || has_fraction)
    }

    /// Where the label's words stand in any letter case, with any blanks and punctuation.
    fn lookalikes(&self, end: usize) -> impl Iterator<Item = usize> {
        let words = self.label.trim_matches(|c| !is_in_name(c));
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

    fn line_number(&self, at: usize) -> usize {
        self.first_line + memchr_iter(b'\n', &self.window[..at]).count()
    }

    /// The line around this place, cut to a length that can be shown.
    fn line(&self, at: usize) -> String {
        let before = &self.window[at.saturating_sub(48)..at];
        let after = &self.window[at..self.window.len().min(at + 400)];
        let before = &before[memrchr2(b'\n', b'\r', before).map_or(0, |end| end + 1)..];
        let after = &after[..memchr2(b'\n', b'\r', after).unwrap_or(after.len())];
        shortened(printable(&[before, after].concat()).trim())
    }
}

fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Whether these characters, read away from a name, are more of it: `val_loss`, `val/loss`.
fn goes_on(mut characters: impl Iterator<Item = char>) -> bool {
    match characters.next() {
        Some('-' | '/' | '.' | '@') => {
            // Past an index, as in `net.0.loss`, but not past a row of dots.
            let mut previous = '.';
            let mut is_index = |c: char| {
                c.is_numeric() | (std::mem::replace(&mut previous, c).is_numeric() && c == '.')
            };
            characters.find(|&c| !is_index(c)).is_some_and(is_in_name)
        }
        Some(':') => characters.next() == Some(':') && characters.next().is_some_and(is_in_name),
        next => next.is_some_and(is_in_name),
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng, seq::IndexedRandom};

    use super::*;

    #[test]
    fn the_last_whole_label_is_found_however_the_text_is_cut() {
        let mut random = ChaCha8Rng::seed_from_u64(6);
        for shift in 0..200 {
            // The label falls on every side of the place at which the window moves on.
            let filler = "\n".repeat(3 * AFTER - 150 + shift);
            let text = format!("loss: 7\n{filler}loss: 2.5 val_loss: 9.1\n{filler}val_loss: 3\n");
            let label = Label { text: "loss:".into(), is_whole: None };
            let mut search = Search::new(&label);
            let piece = *[random.random_range(20..90), 4 * AFTER + 20].choose(&mut random).unwrap();
            text.as_bytes().chunks(piece).for_each(|chunk| search.push(chunk));
            let found = search.finish("it");
            assert_eq!(found.word.as_deref(), Ok("2.5"));
            assert_eq!(Vec::from_iter(found.source.into_keys()), [filler.len() + 2]);
            assert_eq!(Vec::from_iter(found.near.into_keys()), [1, 2 * filler.len() + 3]);
        }
    }
}

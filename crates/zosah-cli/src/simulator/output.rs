//! What is kept of a simulator's output, in bounded memory however much it prints.

use std::collections::HashMap;

use crate::text::{
    decode::{self, Stream},
    labelled::{Found, Label, Search},
    printable,
};

/// Keeps the parts of the output that hold answers: what follows each label, and its start.
pub struct Excerpt<'a> {
    stream: Stream,
    searches: HashMap<&'a Label, Search>,
    start: Vec<u8>,
    most: usize,
}

/// What an [`Excerpt`] has kept.
pub struct Kept<'a> {
    pub found: HashMap<&'a Label, Found>,
    pub start: String,
    /// Whether `start` is all of it.
    pub is_whole: bool,
}

impl<'a> Excerpt<'a> {
    /// It keeps about the first `most` bytes.
    pub fn new(labels: impl Iterator<Item = &'a Label>, most: usize) -> Self {
        let searches = labels.map(|label| (label, Search::new(label))).collect();
        Self { stream: Stream::default(), searches, start: Vec::new(), most }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.search(bytes, false);
        if self.start.len() < self.most {
            self.start.extend(bytes);
        }
    }

    fn search(&mut self, bytes: &[u8], is_last: bool) {
        if !self.searches.is_empty() {
            let text = self.stream.push(bytes, is_last);
            self.searches.values_mut().for_each(|search| search.push(text.as_bytes()));
        }
    }

    /// `place` names the output in a message.
    pub fn finish(mut self, place: &str) -> Kept<'a> {
        self.search(&[], true);
        let found = self.searches.into_iter().map(|(label, search)| (label, search.finish(place)));
        let is_whole = self.start.len() < self.most;
        Kept { found: found.collect(), start: decode::text(&self.start), is_whole }
    }
}

/// The end of a stream.
#[derive(Default)]
pub struct Tail(Vec<u8>);

impl Tail {
    const BYTES: usize = 256 << 10;

    pub fn push(&mut self, bytes: &[u8]) {
        if self.0.len() >= 2 * Self::BYTES {
            self.0.drain(..self.0.len() - Self::BYTES);
        }
        self.0.extend(bytes);
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0[self.0.len().saturating_sub(Self::BYTES)..]
    }

    /// The last few lines, for a message.
    pub fn last_lines(&self) -> String {
        let decoded = Stream::default().push(self.bytes(), true);
        let bytes = decoded.trim_end().as_bytes();
        let text = printable(&bytes[bytes.len().saturating_sub(1500)..]);
        let lines: Vec<_> = text.lines().filter(|line| !line.trim().is_empty()).collect();
        lines[lines.len().saturating_sub(20)..].join("\n")
    }
}

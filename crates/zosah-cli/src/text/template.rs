//! Text with `{{name}}` and `{{name:width}}` placeholders. Every other byte stays as it is.

use std::{
    collections::{BTreeSet, HashMap},
    ops::Range,
};

use memchr::{memchr_iter, memchr3, memmem};

use super::{field, only_alike, shortened, spelling::Spelling, suggestion};

/// Stands for two opening braces that begin no placeholder.
const ESCAPE: &str = r#"{{"{{"}}"#;

/// The template that gives exactly this text.
pub fn escape(text: &str) -> String {
    text.replace("{{", ESCAPE)
}

/// The index and the spelling of each parameter and each column of the cases, by name.
pub struct Names<'a> {
    all: Vec<&'a str>,
    indices: HashMap<&'a str, (usize, Spelling)>,
    /// The slots of the columns, whose headers may be in any letter case.
    columns: Range<usize>,
    arrays: Vec<Array>,
}

/// A name that stands for the values of many slots.
#[derive(Clone, Debug)]
pub struct Array {
    pub name: String,
    pub slots: Range<usize>,
    pub per_line: usize,
}

impl<'a> Names<'a> {
    pub fn new(names: impl IntoIterator<Item = (&'a str, Spelling)>) -> Self {
        let (all, spellings): (Vec<_>, Vec<_>) = names.into_iter().unzip();
        let indices = all.iter().copied().zip((0..).zip(spellings)).collect();
        Self { indices, all, columns: 0..0, arrays: Vec::new() }
    }

    pub fn with_columns(mut self, columns: &'a [String]) -> Self {
        self.columns = self.all.len()..self.all.len() + columns.len();
        self.all.extend(columns.iter().map(String::as_str));
        let slots = self.columns.clone().map(|slot| (self.all[slot], (slot, Spelling::Integer)));
        self.indices.extend(slots);
        self
    }

    pub fn with_arrays(self, arrays: impl Iterator<Item = Array>) -> Self {
        Self { arrays: arrays.collect(), ..self }
    }

    /// For a command, in which a line break would begin another.
    pub fn in_one_line(mut self) -> Self {
        self.arrays.iter_mut().for_each(|array| array.per_line = usize::MAX);
        self
    }

    /// The slots of a name, how many of them go in a line, and their spelling.
    fn find(&self, name: &str) -> Option<(Range<usize>, usize, Spelling)> {
        let one = |&(slot, spelling): &(usize, Spelling)| (slot..slot + 1, 1, spelling);
        let array = || self.arrays.iter().find(|array| array.name == name);
        let columns = &self.all[self.columns.clone()];
        let column = || self.indices.get(columns[only_alike(name, columns.iter().copied())?]);
        (self.indices.get(name).map(one))
            .or_else(|| array().map(|own| (own.slots.clone(), own.per_line, Spelling::Real)))
            .or_else(|| column().map(one))
    }
}

/// A parsed template.
#[derive(Debug, Default)]
pub struct Template {
    /// The text with the placeholders taken out.
    literal: Vec<u8>,
    /// Each placeholder, and its place in `literal`.
    placeholders: Vec<(usize, Placeholder)>,
    layouts: Vec<usize>,
}

/// Where the value of one of the [`Names`] goes.
#[derive(Clone, Copy, Debug)]
pub struct Placeholder {
    pub slot: usize,
    pub width: Option<usize>,
}

/// What stands between one pair of double braces.
struct Block {
    slots: Range<usize>,
    per_line: usize,
    width: Option<usize>,
}

/// A mistake in a template, and the byte at which it begins.
#[derive(Debug)]
pub struct Mistake {
    pub offset: usize,
    pub message: String,
}

impl Template {
    pub fn parse(text: &[u8], names: &Names) -> Result<Self, Mistake> {
        let (mut template, mut rest) = (Self::default(), text);
        let line_break = if memmem::find(text, b"\r\n").is_some() { "\r\n" } else { "\n" };
        while let Some(start) = memmem::find(rest, b"{{") {
            template.literal.extend(&rest[..start]);
            rest = &rest[start..];
            let mistake = |message| Mistake { offset: text.len() - rest.len(), message };
            let end = memchr3(b'{', b'}', b'\n', &rest[2..]).map_or(rest.len(), |end| end + 2);
            let inside = String::from_utf8_lossy(&rest[2..end]);
            let found = placeholder(inside.trim(), rest[end..].starts_with(b"}}"), names);
            let (kept, taken) = match found.map_err(mistake)? {
                Some(block) => {
                    template.push(block, line_break);
                    (0, end + 2)
                }
                None if rest.starts_with(ESCAPE.as_bytes()) => (2, ESCAPE.len()),
                None => (1, 1),
            };
            template.literal.extend(&rest[..kept]);
            rest = &rest[taken..];
        }
        template.literal.extend(rest);
        Ok(template)
    }

    /// Numbers of a fixed width need no blank between them.
    fn push(&mut self, Block { slots, per_line, width }: Block, line_break: &str) {
        self.layouts.extend((slots.len() > 1).then_some(per_line));
        for (count, slot) in slots.enumerate() {
            let gap = match count % per_line {
                0 if count > 0 => line_break,
                1.. if width.is_none() => " ",
                _ => "",
            };
            self.push_text(gap.as_bytes());
            self.push_placeholder(Placeholder { slot, width });
        }
    }

    /// Adds plain text at its end.
    pub fn push_text(&mut self, text: &[u8]) {
        self.literal.extend(text);
    }

    pub fn push_placeholder(&mut self, placeholder: Placeholder) {
        self.placeholders.push((self.literal.len(), placeholder));
    }

    /// How many numbers each of its arrays has in a line.
    pub fn layouts(&self) -> &[usize] {
        &self.layouts
    }

    pub fn placeholders(&self) -> impl Iterator<Item = Placeholder> {
        self.placeholders.iter().map(|&(_, placeholder)| placeholder)
    }

    /// The lines, counted from 1, that hold a placeholder.
    pub fn lines_with_values(&self) -> BTreeSet<usize> {
        let breaks = Vec::from_iter(memchr_iter(b'\n', &self.literal));
        self.placeholders.iter().map(|own| 1 + breaks.partition_point(|&end| end < own.0)).collect()
    }

    /// The text with the values put in. Each is made from its placeholder and the text before it.
    pub fn fill(&self, mut value: impl FnMut(Placeholder, &[u8]) -> String) -> Vec<u8> {
        let (mut text, mut done) = (Vec::with_capacity(self.literal.len()), 0);
        for &(place, placeholder) in &self.placeholders {
            text.extend(&self.literal[std::mem::replace(&mut done, place)..place]);
            text.extend(value(placeholder, &text).as_bytes());
        }
        text.extend(&self.literal[done..]);
        text
    }
}

/// What follows `{{`. It is `None` for the simulator's own braces, as in `{{1, 2}, {3, 4}}`.
fn placeholder(inside: &str, is_closed: bool, names: &Names) -> Result<Option<Block>, String> {
    let (name, width) = inside.split_once(':').map_or((inside, None), |(n, w)| (n.trim(), Some(w)));
    if let (Some((slots, per_line, spelling)), true) = (names.find(name), is_closed) {
        let width = width.map(|width| parse_width(width, spelling)).transpose()?;
        return Ok(Some(Block { slots, per_line, width }));
    }
    let first_word = name.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or(name);
    let is_a_name = name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_alphanumeric() || "_.-()[]".contains(c));
    let shown = shortened(inside);
    let is_known = |name: &&str| {
        names.indices.contains_key(name) || names.arrays.iter().any(|array| array.name == *name)
    };
    let advice = if is_closed && is_a_name {
        let or =
            if names.indices.contains_key("case") { " and no column of the cases" } else { "" };
        let choices = names.arrays.iter().map(|array| &*array.name).chain(names.all.clone());
        format!("`{{{{{shown}}}}}` names no parameter{or}: {}", suggestion(name, choices))
    } else if let Some(own) = [name, first_word].into_iter().find(is_known) {
        format!("`{{{{{shown}` is no placeholder: write `{{{{{own}}}}}`, with nothing else inside")
    } else {
        return Ok(None);
    };
    Err(format!("{advice}\nIf the simulator should see two braces here, write {ESCAPE} for them."))
}

fn parse_width(text: &str, spelling: Spelling) -> Result<usize, String> {
    let (least, most) = field::WIDTHS.into_inner();
    let least = if spelling == Spelling::Integer { 1 } else { least };
    let width = text.trim().parse().ok().filter(|width| (least..=most).contains(width));
    let advice = format!("give a number of characters from {least} to {most}");
    width.ok_or_else(|| format!("`{}` is no field width: {advice}", shortened(text)))
}

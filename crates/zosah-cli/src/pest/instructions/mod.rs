//! Instruction files: `pif ~`, and then the way through a model's output to each observation.

mod cursor;

use std::ops::Range;

use anyhow::Result;

use super::{
    Index,
    lines::{self, Place, raw_lines},
};
use crate::text::{printable, shortened};

#[derive(Debug)]
pub struct Instructions {
    /// Each line, with those that continue it.
    lines: Vec<Vec<(Place, Item)>>,
}

#[derive(Debug)]
enum Item {
    Down(usize),
    Marker(Vec<u8>),
    Space,
    Tab(usize),
    /// The place of the observation, or `None` for `dum`.
    Read(Option<usize>, Extent),
}

/// Columns are counted in bytes, from 0.
#[derive(Debug)]
enum Extent {
    Columns(Range<usize>),
    WordIn(Range<usize>),
    NextWord,
}

impl Instructions {
    pub fn parse(file: &str, bytes: &[u8], observations: &Index) -> Result<Self> {
        let mut all = Place::all(file).zip(raw_lines(bytes));
        let mark = all.next().and_then(|(_, first)| lines::mark(first, ["pif", "jif"]));
        let mark = mark.filter(|mark| !b"[]()!:&".contains(mark)).ok_or_else(|| {
            Place::new(file, 1).mistake(
                "a template begins with a line such as `ptf ~`, and instructions with `pif ~`",
            )
        })?;
        let mut lines: Vec<Vec<_>> = Vec::new();
        for (place, line) in all {
            let continued = line.trim_ascii().strip_prefix(b"&");
            let items = items(continued.unwrap_or(line), mark, observations);
            let items = items.map_err(|why| place.mistake(why))?;
            let mut items = items.into_iter().map(|item| (place.clone(), item)).peekable();
            match (continued.and(lines.last_mut()), items.peek()) {
                (Some(last), _) => last.extend(items),
                (None, None) => {}
                (None, Some((_, Item::Down(_) | Item::Marker(_)))) => lines.push(items.collect()),
                (None, Some(_)) => Err(place.mistake("a line begins with `l1`, a marker or `&`"))?,
            }
        }
        Ok(Self { lines })
    }

    /// The place of each observation that is read, and the line that reads it.
    pub fn observations(&self) -> impl Iterator<Item = (usize, &Place)> {
        self.lines.iter().flatten().filter_map(|(place, item)| match item {
            Item::Read(observation, _) => Some(((*observation)?, place)),
            _ => None,
        })
    }
}

fn items(line: &[u8], mark: u8, observations: &Index) -> Result<Vec<Item>, String> {
    let (mut all, mut rest) = (Vec::new(), line.trim_ascii());
    while let Some((&first, inside)) = rest.split_first() {
        let length = if first == mark || first == b'!' {
            let unclosed = || format!("a `{}` is not closed", char::from(first));
            memchr::memchr(first, inside).ok_or_else(unclosed)? + 2
        } else {
            let is_end = |&byte: &u8| byte.is_ascii_whitespace() || byte == mark;
            rest.iter().position(is_end).unwrap_or(rest.len())
        };
        let (word, after) = rest.split_at(length);
        all.push(match word {
            [_, text @ .., _] if first == mark && !text.is_empty() => Item::Marker(text.to_vec()),
            _ => item(&lines::name(word), observations)?,
        });
        rest = after.trim_ascii_start();
    }
    Ok(all)
}

fn item(word: &str, observations: &Index) -> Result<Item, String> {
    let shown = |text: &str| shortened(&printable(text.as_bytes()));
    let count = |text: &str| text.parse().ok().filter(|&count: &usize| count > 0);
    let columns = |open, close| {
        let (name, columns) = word.strip_prefix(open)?.rsplit_once(close)?;
        let (first, last) = columns.split_once(':')?;
        Some((name, count(first)? - 1..count(last)?)).filter(|(_, range)| !range.is_empty())
    };
    let (name, extent) = if word == "w" {
        return Ok(Item::Space);
    } else if let Some(count) = word.strip_prefix('l').and_then(count) {
        return Ok(Item::Down(count));
    } else if let Some(column) = word.strip_prefix('t').and_then(count) {
        return Ok(Item::Tab(column));
    } else if let Some(name) = word.strip_prefix('!').and_then(|rest| rest.strip_suffix('!')) {
        (name.trim(), Extent::NextWord)
    } else if let Some((name, range)) = columns('[', ']') {
        (name, Extent::Columns(range))
    } else if let Some((name, range)) = columns('(', ')') {
        (name, Extent::WordIn(range))
    } else {
        return Err(format!(
            "`{}` is no instruction: there are markers, `l2`, `w`, `t20`, `!name!`, `[name]1:9` and `(name)1:9`",
            shown(word)
        ));
    };
    match observations.get(name) {
        _ if name == "dum" => Ok(Item::Read(None, extent)),
        Some(&at) => Ok(Item::Read(Some(at), extent)),
        None => Err(format!("the control file has no observation `{}`", shown(name))),
    }
}

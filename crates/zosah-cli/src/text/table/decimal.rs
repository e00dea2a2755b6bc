//! Numbers in cells, whose decimal mark may be a comma and whose thousands may be marked.

use anyhow::{Result, bail};

use super::Keys;
use crate::text::number;

/// The number in a cell, with its decimal mark `given` or else as it shows, and that mark.
pub fn parse(cell: &str, given: Option<char>) -> Option<(f64, char)> {
    if cell.starts_with(|c: char| c.is_alphabetic() && !"nNiI".contains(c)) {
        return None;
    }
    let likely = if is_doubtful(cell, ',') { [',', '.'] } else { ['.', ','] };
    given
        .map_or(likely, |mark| [mark; 2])
        .into_iter()
        .find_map(|mark| Some((read(cell, mark)?, mark)))
}

fn read(cell: &str, mark: char) -> Option<f64> {
    if let (Ok(value), '.') = (cell.parse(), mark) {
        return Some(value);
    }
    let (whole, fraction) = cell.split_at(cell.find(mark).unwrap_or(cell.len()));
    let whole = match whole.chars().find(|&c| ".,'’ \u{a0}\u{2009}\u{202f}".contains(c)) {
        Some(separator) if !is_grouped(whole, separator) => return None,
        Some(separator) => whole.replace(separator, ""),
        None => whole.to_owned(),
    };
    number::parse(&(whole + &fraction.replacen(',', ".", 1))).filter(|_| fraction != ",")
}

fn is_grouped(whole: &str, separator: char) -> bool {
    let unsigned = whole.trim_start_matches(['+', '-', '−']);
    let is_group = |(at, group): (usize, &str)| {
        (group.len() == 3 || (at == 0 && (1..3).contains(&group.len())))
            && group.bytes().all(|byte| byte.is_ascii_digit())
    };
    !unsigned.starts_with('0') && unsigned.split(separator).enumerate().all(is_group)
}

/// `1,234` or `1.234`, which could be about one or a thousand.
fn is_doubtful(cell: &str, mark: char) -> bool {
    let is_marked = cell.len() > 4 && cell.as_bytes()[cell.len() - 4] == mark as u8;
    is_marked && cell.matches(mark).count() == 1 && is_grouped(cell, mark)
}

/// The first cell that was read with each mark, and whether any cell allowed no other reading.
#[derive(Clone, Debug, Default)]
pub struct Marks {
    point: Option<String>,
    comma: Option<String>,
    is_clear: bool,
}

impl Marks {
    pub fn add(&mut self, cell: &str, mark: char, line: usize) {
        let first = if mark == ',' { &mut self.comma } else { &mut self.point };
        if !(first.is_some() && self.is_clear) && cell.contains(['.', ',']) {
            first.get_or_insert_with(|| format!("line {line} has `{cell}`"));
            self.is_clear = self.is_clear || !is_doubtful(cell, mark);
        }
    }

    pub fn and(self, other: &Self) -> Self {
        let (point, comma) =
            (self.point.or(other.point.clone()), self.comma.or(other.comma.clone()));
        Self { point, comma, is_clear: self.is_clear || other.is_clear }
    }

    /// Where these cells leave their mark open, `all` those of the file may show it.
    pub fn check(self, all: &Self, separator: char, keys: &Keys) -> Result<()> {
        let is_open = !self.is_clear && (self.point.is_some() || self.comma.is_some());
        let Self { point, comma, is_clear } = if is_open { self.and(all) } else { self };
        let advice = keys.advice(&[r#"decimal = ",""#, r#"decimal = ".""#]);
        match (comma, point) {
            _ if keys.decimal.is_some() => Ok(()),
            (Some(comma), Some(point)) => bail!(
                "{comma} and {point}: use one decimal mark. If the other marks thousands, {advice}"
            ),
            (Some(comma), None) if !is_clear && separator != ';' => bail!(
                "{comma}, which could hold a decimal comma or a thousands separator: {advice}"
            ),
            _ => Ok(()),
        }
    }
}

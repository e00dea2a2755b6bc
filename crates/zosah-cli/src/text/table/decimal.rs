//! Numbers in cells, whose decimal mark may be a comma and whose thousands may be marked.

use anyhow::{Result, bail, ensure};
use regex::regex;

use super::{Keys, Table};
use crate::text::{dates::Kind, number};

/// The number in a cell, with its decimal mark `given` or else as it shows, and that mark.
pub fn parse(cell: &str, given: Option<char>) -> Option<(f64, char)> {
    if let Some(value) = cell.parse().ok().filter(|_| given != Some(',') || !cell.contains('.')) {
        return Some((value, '.'));
    } else if let Some(bare) = cell.strip_suffix('%').filter(|bare| !bare.contains('%')) {
        return parse(bare.trim_end(), given);
    } else if cell.starts_with(|c: char| c.is_alphabetic() && !c.eq_ignore_ascii_case(&'n')) {
        return None;
    }
    let likely = if is_doubtful(cell, ',') { [',', '.'] } else { ['.', ','] };
    let marks = given.map_or(likely, |mark| [mark; 2]);
    marks.into_iter().find_map(|mark| Some((read(cell, mark)?, mark)))
}

fn read(cell: &str, mark: char) -> Option<f64> {
    let (whole, fraction) = cell.split_at(cell.find(mark).unwrap_or(cell.len()));
    let groups = regex!(r"^[-+−]?[1-9][0-9]{0,2}(?:([.,'’\s])[0-9]{3})+$").captures(whole);
    let whole = groups.map_or(whole.to_owned(), |groups| whole.replace(&groups[1], ""));
    let is_sound = !whole.contains('.') && fraction != ",";
    number::parse(&(whole + &fraction.replacen(',', ".", 1))).filter(|_| is_sound)
}

/// `1,234` or `1.234`, which could be about one or a thousand.
fn is_doubtful(cell: &str, mark: char) -> bool {
    cell.contains(mark) && regex!(r"^[-+−]?[1-9][0-9]{0,2}[.,][0-9]{3}$").is_match(cell)
}

/// The first row and cell that were read with a point and with a comma, and whether any cell
/// allowed no other reading.
#[derive(Debug, Default)]
pub struct Marks {
    firsts: [Option<(usize, String)>; 2],
    is_clear: bool,
}

impl Marks {
    pub fn add(&mut self, cell: &str, mark: char, row: usize) {
        let first = &mut self.firsts[usize::from(mark == ',')];
        if !(first.is_some() && self.is_clear) && cell.contains(['.', ',']) {
            first.get_or_insert_with(|| (row, cell.to_owned()));
            self.is_clear = self.is_clear || !is_doubtful(cell, mark);
        }
    }
}

impl Table {
    /// Refuses decimal marks that could mean two things in these columns.
    pub fn check_marks(&self, used: &[usize], keys: &Keys) -> Result<()> {
        let mut marks = Vec::from_iter(used.iter().map(|&at| &self.columns[at].marks));
        let is_clear = |marks: &[&Marks]| marks.iter().any(|marks| marks.is_clear);
        // Where they leave their mark open, the other columns may show it.
        if !is_clear(&marks) && marks.iter().any(|marks| marks.firsts != [None, None]) {
            marks.extend(self.columns.iter().filter(|c| c.kind == Kind::Number).map(|c| &c.marks));
        }
        let advice = keys.advice(&[r#"decimal = ",""#, r#"decimal = ".""#]);
        let shown = |(row, cell): &(usize, _)| format!("line {} has `{cell}`", self.lines[*row]);
        let firsts = [0, 1].map(|at| marks.iter().find_map(|m| m.firsts[at].as_ref().map(shown)));
        let (None, [point, Some(comma)]) = (keys.decimal, firsts) else { return Ok(()) };
        let mixed = "use one decimal mark. If the other marks thousands";
        point.map_or(Ok(()), |point| bail!("{comma} and {point}: {mixed}, {advice}"))?;
        let doubt = "which could hold a decimal comma or a thousands separator";
        ensure!(is_clear(&marks) || self.separator == ';', "{comma}, {doubt}: {advice}");
        Ok(())
    }
}

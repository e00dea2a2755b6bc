//! A text that is nothing but numbers, as a table of one column. Its lines may have any length.

use anyhow::{Result, bail, ensure};
use regex::regex;

use super::{
    Column, Keys, Table,
    cells::{BLANKS, NOTHING, Records},
    column::is_value,
    decimal, layout,
    names::is_common_unit,
    record::Record,
};
use crate::text::shortened;

impl Table {
    /// Titles above the numbers, comments, and a person's note below them are left out.
    pub fn list(text: &str, keys: &Keys) -> Result<Self> {
        layout::check_first_line(text, keys)?;
        layout::check_lone_zero(text, keys, false)?;
        let (mut table, mut column) = (Self::default(), Column::default());
        // The latest line of text since a number, and whether it is one word.
        let mut above: Option<(String, bool)> = None;
        let lines =
            Records::new(text, 1, NOTHING).filter(|line| Some(line.lines.start) > keys.skip);
        for line in lines.filter(|line| !line.is_comment() && !line.is_rule()) {
            let (number, is_first) = (line.lines.start, table.lines.is_empty());
            let is_plain = line.text.parse::<f64>().is_ok();
            let row = if is_plain { line } else { line.cut(keys.separator) };
            if !is_plain && is_text(&row, row.separator == BLANKS && !keys.is_simulated) {
                let is_one = row.cells.len() == 1 && !row.text.contains(['=', ':']);
                let is_word = is_one && !is_common_unit(row.text);
                // Below a name, a word or a number among words stands in place of the first value.
                let is_slip = (is_word || row.values() > 0) && above.as_ref().is_some_and(|a| a.1);
                if !is_slip && (is_first || !(keys.is_simulated || is_word)) {
                    above = Some((row.shown(), is_word));
                    continue;
                }
            }
            if let Some((note, _)) = above.take().filter(|_| !is_first) {
                bail!("{note} is not a number");
            }
            let is_clear = is_plain || !is_doubtful(&row, keys);
            ensure!(is_clear, "{} has an empty cell or a decimal comma", row.shown());
            // R begins each line with the place of its first number.
            let place = !is_plain && regex!(r"^\[[0-9]+,?\] +[^\[ ]").is_match(row.text);
            let cells = row.cells[place.into()..].iter().flat_map(|cell| cell.split(';'));
            for cell in cells.filter(|cell| !cell.is_empty()) {
                column.push(cell, table.lines.len(), keys);
                table.lines.push(number);
                keys.allow(table.lines.len())?;
                let fault = "is neither a number nor a title";
                ensure!(column.fault.is_none(), "line {number}: `{}` {fault}", shortened(cell));
            }
            table.used.push(number);
            table.separator = row.separator;
        }
        ensure!(!table.lines.is_empty(), "there is no number");
        if table.lines.len() > table.used.len() {
            table.check_not_one_a_line(text, keys)?;
        }
        column.finish(table.lines.len(), keys);
        table.columns.push(column);
        table.check_numbers(&[0], keys).map(|()| table)
    }

    /// Refuses lines that were cut, though each could be one number: `1,5`, or `1 500` below `680`.
    pub(super) fn check_not_one_a_line(&self, text: &str, keys: &Keys) -> Result<()> {
        let (mut cut, mut has_whole, mut is_likely) = (None, false, false);
        let is_used = |line: &Record| self.used.binary_search(&line.lines.start).is_ok();
        for line in Records::new(text, 1, NOTHING).filter(is_used) {
            if keys.separator.is_some() || decimal::parse(line.start(), None).is_none() {
                return Ok(());
            }
            let is_cut = line.text.contains([',', ' ']) && !line.text.starts_with('"');
            let is_decimal = regex!("^[^,. ]*,[^,. ]*$").is_match(line.text);
            // Only people mark thousands.
            let is_grouped =
                has_whole || regex!("^[^, ]*[, ]0[0-9]{2}([, ]|$)").is_match(line.text);
            is_likely |= is_cut && (is_decimal || (is_grouped && !keys.is_simulated));
            (has_whole, cut) = (has_whole || !is_cut, cut.or(is_cut.then_some(line)));
        }
        let Some(line) = cut.filter(|_| is_likely) else { return Ok(()) };
        let several = if line.text.contains(',') { "," } else { " " };
        let advice = keys.advice(&["\n", several].map(|mark| format!("separator = {mark:?}")));
        let (number, text) = (line.lines.start, shortened(line.text));
        bail!("line {number}: `{text}` could be one number or two: {advice}")
    }
}

/// Whether a line is words. A title that a person typed may have a number, as `Sizes of 2024` has.
fn is_text(line: &Record, may_have_number: bool) -> bool {
    let is_like_number = line.start().starts_with(|c: char| c.is_numeric() || "+-−.<>".contains(c));
    let is_words = if may_have_number { !is_like_number } else { line.is_words() };
    let has_letter = line.text.contains(char::is_alphabetic);
    is_words && has_letter && !is_value(line.start()) && line.values() <= may_have_number.into()
}

/// `1,,3`, or a simulator's `1,5 2,5`, which could be two numbers or two pairs.
fn is_doubtful(row: &Record, keys: &Keys) -> bool {
    let filled = row.cells.iter().rposition(|cell| !cell.is_empty()).unwrap_or(0);
    let mut inner = row.cells[..filled].iter().skip_while(|cell| cell.is_empty());
    let has_pairs = filled > 0 && row.text.contains(',');
    match row.separator {
        BLANKS => has_pairs && keys.is_simulated && keys.decimal.is_none(),
        separator => separator != '\t' && inner.any(|cell| cell.is_empty()),
    }
}

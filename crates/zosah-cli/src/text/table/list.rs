//! A text that is nothing but numbers, as a table of one column. Its lines may have any length.

use anyhow::{Result, bail, ensure};

use super::{
    Column, Keys, Table,
    cells::{BLANKS, NOTHING, Records},
    column::is_value,
    decimal,
    names::is_common_unit,
    record::Record,
};
use crate::text::shortened;

impl Table {
    /// Titles above the numbers, comments, and a person's note below them are left out.
    pub fn list(text: &str, keys: &Keys) -> Result<Self> {
        let (mut table, mut column, mut text_line) = (Self::default(), Column::default(), None);
        let lines = Records::new(text, 1, NOTHING).skip_while(|line| line.lines.start <= keys.skip);
        for line in lines.filter(|line| !line.is_comment() && !line.is_rule()) {
            let ((separator, row), number) = (line.cut(keys.separator), line.lines.start);
            // A person's title may have a number in it, as `Sections of 2024` has.
            let allowed = usize::from(!keys.is_simulated && separator == BLANKS);
            let is_words = if allowed == 0 {
                line.is_words()
            } else {
                !row.start().starts_with(|c: char| c.is_numeric() || "+-−.<>".contains(c))
            };
            let is_text = is_words
                && line.text.contains(char::is_alphabetic)
                && !is_value(row.start())
                && row.values() <= allowed;
            let is_word = row.cells.len() == 1
                && !is_common_unit(row.start())
                && !row.text.contains(['=', ':']);
            // Below a name, a word or a number among words stands in place of the first value.
            let is_slip =
                (is_word || row.values() > 0) && text_line.as_ref().is_some_and(|&(_, was)| was);
            let is_title = table.lines.is_empty() && !is_slip;
            if is_text && (is_title || (!keys.is_simulated && !is_word && !is_slip)) {
                text_line = Some((line.shown(), is_word));
                continue;
            }
            if let Some((note, _)) = text_line.take().filter(|_| !table.lines.is_empty()) {
                bail!("{note} is not a number");
            }
            let filled = row.cells.iter().rposition(|cell| !cell.is_empty()).unwrap_or(0);
            let has_gap =
                row.cells[..filled].iter().skip_while(|c| c.is_empty()).any(|c| c.is_empty());
            let has_pairs = keys.is_simulated
                && keys.decimal.is_none()
                && filled > 0
                && separator == BLANKS
                && row.text.contains(',');
            ensure!(
                !(has_gap && separator != '\t' || has_pairs),
                "{} has an empty cell or a decimal comma",
                line.shown()
            );
            for cell in
                row.cells.iter().flat_map(|cell| cell.split(';')).filter(|cell| !cell.is_empty())
            {
                column.push(cell, (table.lines.len(), number), keys);
                table.lines.push(number);
                keys.allow(table.lines.len())?;
                ensure!(
                    column.fault.is_none(),
                    "line {number}: `{}` is neither a number nor a title",
                    shortened(cell)
                );
            }
            table.used.push(number);
            table.separator = separator;
        }
        ensure!(!table.lines.is_empty(), "there is no number");
        table.check_not_one_a_line(text, keys)?;
        column.finish(table.lines.len(), keys);
        table.columns.push(column);
        table.check_numbers(&[0], keys).map(|()| table)
    }

    /// Refuses lines that were cut, though each could be one number: `1,5`, or `1 500` below `680`.
    pub(super) fn check_not_one_a_line(&self, text: &str, keys: &Keys) -> Result<()> {
        let (mut cut, mut has_whole, mut is_likely) = (None, false, false);
        let is_used = |line: &Record| self.used.binary_search(&line.lines.start).is_ok();
        for line in Records::new(text, 1, NOTHING).filter(is_used) {
            let parts: Vec<_> = line.text.splitn(9, [',', ' ']).collect();
            if keys.separator.is_some() || decimal::parse(line.start(), None).is_none() {
                return Ok(());
            } else if parts.len() == 1 || line.text.starts_with('"') {
                has_whole = true;
            } else {
                let is_decimal =
                    parts.len() == 2 && line.text.contains(',') && !line.text.contains('.');
                // Only people mark thousands.
                let is_grouped = has_whole || (parts[1].starts_with('0') && parts[1].len() == 3);
                is_likely |= is_decimal || (is_grouped && !keys.is_simulated);
                cut.get_or_insert(line);
            }
        }
        let Some(line) = cut.filter(|_| is_likely) else { return Ok(()) };
        let several =
            if line.text.contains(',') { r#"separator = ",""# } else { r#"separator = " ""# };
        let advice = keys.advice(&[r#"separator = "\n""#, several]);
        bail!(
            "line {}: `{}` could be one number or two: {advice}",
            line.lines.start,
            shortened(line.text)
        )
    }
}

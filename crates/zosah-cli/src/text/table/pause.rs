//! Text among the rows: a message in one table, or the end of one and the start of another.

use super::{
    column::{is_value, value},
    layout::Layout,
    record::Record,
};

/// What has stood between the last row and here.
#[derive(Default)]
pub struct Pause {
    /// Its first line, as a message shows it.
    pub start: Option<String>,
    /// How many of its lines are no warnings.
    pub others: usize,
    has_warning: bool,
    has_numbers: bool,
    /// Whether it has an empty line or a title.
    is_set_off: bool,
    /// Whether a line has a word for each column, and whether that begins as the table's header
    /// does.
    has_header: bool,
    pub is_akin: bool,
}

impl Pause {
    pub fn add(&mut self, line: &Record, layout: &Layout) {
        let names = line.names();
        let is_full = names.len() == layout.names.len()
            && names.iter().zip(&layout.names).all(|(a, b)| !a.is_empty() || b.is_empty());
        let is_header = is_full && line.values() == 0 && !line.is_warning();
        let mut pairs = names.iter().zip(&layout.names).filter(|(_, own)| !own.is_empty());
        let is_akin = is_header && pairs.next().is_some_and(|(name, own)| name == own);
        // A comment has a bearing only if it may head another table.
        let has_like = layout.header.as_ref().is_some_and(Record::is_comment);
        let may_head = is_header && line.follows_gap && has_like;
        if line.is_rule() || (line.is_comment() && !is_akin && !may_head) {
            return;
        }
        self.start.get_or_insert_with(|| line.shown());
        self.others += usize::from(!line.is_warning());
        self.has_warning |= line.is_warning();
        self.has_numbers |= line.is_numeric() || is_value(line.start()) || line.has_data();
        self.is_set_off |= line.follows_gap || line.text.ends_with(':');
        self.has_header |= is_header && !line.is_comment();
        self.is_akin |= is_akin;
    }

    /// Whether the `row` below belongs to the table, or `None` if that could be either way. The
    /// `starts` are the first cells of the table's first row and of its last two.
    pub fn goes_on(&self, row: &Record, starts: &[String; 3], is_simulated: bool) -> Option<bool> {
        let growth = growth(row, starts);
        let (is_even, is_onward) = ((growth - 1.0).abs() < 1e-3, growth > 0.0 && growth <= 4.0);
        let restarts = row.start() == starts[0] && starts[2] != starts[0];
        let is_set_off = self.is_set_off || row.follows_gap;
        let is_message = self.has_warning || !is_set_off;

        if self.is_akin {
            (restarts || growth <= 0.0 || is_set_off || self.others > 1).then_some(false)
        } else if self.has_header {
            let is_apart = is_set_off && !is_onward && !row.follows_gap && !starts[1].is_empty();
            let goes_on = (is_even && is_message) || (is_onward && self.has_warning);
            (is_simulated && (goes_on || restarts || is_apart)).then_some(goes_on)
        } else {
            let is_message = self.others == 0 || (is_onward && is_message && !self.has_numbers);
            (!restarts && (is_even || is_message)).then_some(true)
        }
    }
}

/// The step of the first cell to this row, as a multiple of the step before. A second row has none
/// before it, and counts as uneven.
pub fn growth(row: &Record, [_, before, last]: &[String; 3]) -> f64 {
    let [start, end, next] = [&**before, last, row.start()].map(|c| value(c).unwrap_or(f64::NAN));
    if before.is_empty() { 2.0 * (next - end).signum() } else { (next - end) / (end - start) }
}

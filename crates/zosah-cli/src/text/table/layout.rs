//! Where a table begins in a text, what parts its cells, and what its columns are called.

use std::cmp::Reverse;

use anyhow::{Context, Result, ensure};

use super::{
    Keys,
    cells::{BLANKS, NOTHING, Records},
    column::is_value,
    names::{is_common_unit, without_unit},
    record::Record,
};

/// How many lines are searched for a table when no name shows the way.
const SEARCHED_LINES: usize = 1000;

/// How many rows of units and the like may stand between a header and its values.
const GAP: usize = 3;

pub struct Layout<'a> {
    pub separator: char,
    pub header: Option<Record<'a>>,
    /// One for each column.
    pub names: Vec<String>,
    pub units: Option<Record<'a>>,
    pub first: Record<'a>,
}

impl<'a> Layout<'a> {
    /// The header that has the most of the wanted names, or else the longest run of values.
    pub fn find(text: &'a str, keys: &Keys) -> Result<Self> {
        let lines = || Records::new(text, 1, NOTHING).filter(|line| line.lines.start > keys.skip);
        let stem = |name: String| without_unit(&name).0.to_lowercase();
        let stems: Vec<_> = keys.named().map(|name| stem(name.to_string())).collect();
        let (mut best, mut merit) = (None::<Self>, 0);
        for line in lines().filter(|line| !stems.is_empty() && !line.is_numeric()) {
            // A title may hold the names too, but the header is nearer to the values.
            let is_nearer = best.as_ref().is_some_and(|Self { header, first, .. }| {
                let is_rival =
                    !line.is_comment() || header.as_ref().is_some_and(Record::is_comment);
                is_rival && line.lines.start <= first.lines.start
            });
            let least = if is_nearer { merit } else { merit + 1 };
            if merit == stems.len()
                && best.as_ref().is_some_and(|b| line.lines.start > b.first.lines.start)
            {
                break;
            }
            let text = line.text.to_lowercase();
            if stems.iter().filter(|&stem| text.contains(stem)).count() >= least
                && let Some(layout) = Self::headed_by(&line, keys, least)
            {
                (merit, best) = (keys.found_in(&layout.names), Some(layout));
            }
        }
        let lines = lines().filter(|line| !line.is_rule()).take(SEARCHED_LINES);
        best.map_or_else(|| Self::by_values(&Vec::from_iter(lines), keys), Ok)
    }

    /// The table that has this `line` as its header, with at `least` so many of the wanted names.
    pub fn headed_by(line: &Record<'a>, keys: &Keys, least: usize) -> Option<Self> {
        let all = line
            .separators()
            .chain([NOTHING])
            .filter(|&own| keys.separator.is_none_or(|given| own == given));
        let layouts = all.filter_map(|separator| Self::below(line, separator, keys, least));
        layouts.min_by_key(|layout| Reverse(keys.found_in(&layout.names)))
    }

    /// The same for one separator, if rows follow that fit the header.
    pub fn below(line: &Record<'a>, separator: char, keys: &Keys, least: usize) -> Option<Self> {
        let mut records = line.again(separator);
        let header = records.next()?;
        let mut names =
            Some(header.names(separator)).filter(|names| keys.found_in(names) >= least)?;
        let (width, mut units, mut passed) = (names.len(), None::<Record>, 0);
        for first in records.map(|record| record.joined(separator, width)) {
            let own = first.names(separator);
            let is_full = first.cells.len() == width || own.len() == width;
            let is_unit = first.cells.iter().any(|cell| is_common_unit(cell));
            let is_aside = first.is_aside() && !first.begins_names(separator);
            // Above one column, a word that is no unit stands in place of the first value.
            let is_slip = width == 1 && is_full && separator == BLANKS && !is_unit && !is_aside;
            if !is_slip && first.is_units(keys) {
                let is_plain = is_full && separator != BLANKS && !is_aside && first.is_words();
                if passed == 0 && (is_plain || is_unit) {
                    units.get_or_insert(first);
                }
            } else if !is_aside && first.could_begin(separator, is_full, keys) {
                if separator == BLANKS && first.cells.len() != width {
                    names = header.spaced_names().filter(|n| n.len() == first.cells.len())?;
                }
                if width == 1 && !first.again(separator).take(2).any(|row| is_value(row.start())) {
                    return None;
                }
                let fits = |row: &Record| row.units(separator, names.len()).len() == names.len();
                let units = units.filter(fits);
                // People mark thousands with blanks, which part no cells if there is one column.
                let separator =
                    if names.len() == 1 && !keys.is_simulated { NOTHING } else { separator };
                return Some(Self { separator, header: Some(header), names, units, first });
            }
            // A run of comments that could each be the header must not take quadratic time.
            let is_rival = || header.is_aside() && (own == names || keys.found_in(&own) > 0);
            passed += usize::from(!is_aside || is_rival());
            if passed > GAP {
                break;
            }
        }
        None
    }

    /// Stray lines of numbers and lists of settings above the table are passed over.
    fn by_values(lines: &[Record<'a>], keys: &Keys) -> Result<Self> {
        let shapes: Vec<_> =
            (0..).zip(lines).filter_map(|(at, line)| Shape::of(line, at, keys)).collect();
        // Between marks, a row may lack its last cells.
        let follows = |a: &Shape, b: &Shape| {
            a.kind == b.kind && (a.width == b.width || a.kind.0 != BLANKS) && a.at + 1 == b.at
        };
        let runs: Vec<_> = shapes.chunk_by(follows).collect();
        let rank = |run: &[Shape]| {
            let is_wide = run.iter().any(|row| row.width >= keys.least_width());
            (is_wide, run.iter().any(|row| row.kind.1 || row.values > 1))
        };
        let are_like =
            |a: &[Shape], b: &[Shape]| (a[0].kind, a[0].width) == (b[0].kind, b[0].width);
        let size = |run: &[Shape]| {
            let rows = runs.iter().filter(|other| are_like(run, other)).copied().flatten();
            (rank(run), rows.clone().count(), rows.map(|row| row.values).sum::<usize>())
        };
        let best = runs.iter().rev().max_by_key(|run| size(run));
        let best = best.context("there is no table of numbers, or it has no row")?;
        let layout = |run: &[Shape]| Self::above(&lines[..=run[0].at], run[0].kind.0, keys);
        let takes_first = keys.goes_on == Some(false);
        let is_stray = |run: &[Shape]| {
            // A name before several numbers, as in `time 1 2 3`, may be a header.
            let is_header = !run[0].kind.1 && best[0].kind.1 && run[0].width > 2;
            let is_apart = run[0].at + 1 < best[0].at || is_header;
            run[0].width == 1 || (size(run).1 == 1 && is_apart && layout(run).header.is_none())
        };
        let is_table = |run: &&&[Shape]| {
            are_like(run, best) || (rank(run) >= rank(best) && (takes_first || !is_stray(run)))
        };
        let first = runs.iter().find(is_table).unwrap_or(best);
        let [one, other] = [first, best].map(|run| lines[run[0].at].shown());
        let skip = format!("skip = {}", lines[best[0].at].lines.start - 1);
        let advice = keys.advice(&[&skip, super::STOP]);
        ensure!(
            takes_first || are_like(first, best),
            "the table could begin with {one} or with {other}: {advice}"
        );
        Ok(layout(first))
    }

    /// The last of these `lines` as a first row. Its header is the nearest line that names each
    /// column, or the one above that if it holds units or is a garbled row.
    fn above(lines: &[Record<'a>], separator: char, keys: &Keys) -> Self {
        let row = &lines[lines.len() - 1];
        let first = row.again(separator).next().unwrap_or(row.clone()).joined(separator, 0);
        let width = first.cells.iter().filter(|cell| !cell.is_empty()).count();
        let named = |layout: &Self| layout.names.iter().filter(|name| !name.is_empty()).count();
        let fits = |layout: &Self| {
            let is_row = |h: &Record| {
                h.values() > 0 && (h.is_comment() || is_value(&h.cells[0]) || width < 3)
            };
            // A table of pandas or R has no name above its row numbers.
            let is_full = layout.names.len() >= width && 2 * named(layout) >= width;
            let begins =
                layout.first.lines == row.lines || layout.first.cells.len() == first.cells.len();
            is_full && begins && !layout.header.as_ref().is_some_and(is_row)
        };
        let near = lines.iter().rev().skip(1).take(GAP + 1);
        let mut layouts =
            near.filter_map(|line| Self::below(line, separator, keys, 0)).filter(fits);
        let Some(nearest) = layouts.next() else {
            let names = vec![String::new(); first.cells.len()];
            return Self { separator, header: None, names, units: None, first };
        };
        let is_units =
            2 * nearest.names.iter().filter(|name| is_common_unit(name)).count() >= width;
        let is_header = |upper: &Self| {
            let is_garbled =
                nearest.header.as_ref().is_some_and(|own| own.lines == upper.first.lines);
            let is_format =
                nearest.header.as_ref().is_some_and(|own| !own.is_words() && own.is_units(keys));
            is_format
                || (is_units && upper.units.is_some())
                || (is_garbled && separator != BLANKS && named(upper) >= named(&nearest))
        };
        layouts.next().filter(is_header).unwrap_or(nearest)
    }
}

/// What rows of one table have in common.
struct Shape {
    at: usize,
    /// The separator, and whether a value comes first.
    kind: (char, bool),
    width: usize,
    values: usize,
}

impl Shape {
    fn of(line: &Record, at: usize, keys: &Keys) -> Option<Self> {
        let (separator, row) = line.cut(keys.separator);
        let row = row.joined(separator, 0);
        let is_row = row.has_data(separator) && (!row.is_comment() || row.begins_names(separator));
        let (kind, width) = ((separator, is_value(row.start())), row.cells.len());
        is_row.then(|| Self { at, kind, width, values: row.values() })
    }
}

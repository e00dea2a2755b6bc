//! Where a table begins in a text, what parts its cells, and what its columns are called.

use anyhow::{Context, Result, ensure};
use regex::regex;

use super::{
    Keys,
    cells::{BLANKS, NOTHING, Records},
    column::{is_among, is_value, value},
    names::is_common_unit,
    record::Record,
};

/// How many lines are searched for a table when no name shows the way.
const SEARCHED_LINES: usize = 1000;

/// How many rows of units and the like may stand between a header and its values.
const GAP: usize = 3;

pub struct Layout<'a> {
    pub header: Option<Record<'a>>,
    /// One for each column.
    pub names: Vec<String>,
    /// How many of them are wanted.
    pub found: usize,
    pub units: Option<Record<'a>>,
    pub first: Record<'a>,
}

impl<'a> Layout<'a> {
    /// The header that has the most of the wanted names, or else the longest run of values.
    pub fn find(text: &'a str, keys: &Keys) -> Result<Self> {
        let lines = || Records::new(text, 1, NOTHING).filter(|l| Some(l.lines.start) > keys.skip);
        if let Some(layout) = lines().take(20).find_map(|line| Self::declared(line, keys)) {
            return Ok(layout);
        }
        // pandas numbers the columns that have no name, above its numbered rows.
        let is_numbered = keys.skip < Some(1) && regex!(r"^,0(,[0-9]+)*\n0,").is_match(text);
        let numbers = lines().next().filter(|_| is_numbered);
        let mut best = numbers.and_then(|line| Self::below(line.by(',')?, keys, 0));
        let most = keys.named().count();
        for line in lines().take_while(|_| most > 0) {
            // A title may hold the names too, but the header is nearer to the values.
            let yields = |h: &Record| h.lines.len() == 1 && (h.is_comment() || !line.is_comment());
            let least = match best.as_ref().map(|b| (b, line.lines.start > b.first.lines.start)) {
                Some((best, true)) if best.found == most => break,
                Some((best, false)) if best.header.as_ref().is_some_and(yields) => best.found,
                other => other.map_or(0, |(best, _)| best.found) + 1,
            };
            best = Self::headed_by(&line, keys, least).or(best);
        }
        let lines = lines().filter(|line| !line.is_rule()).take(SEARCHED_LINES);
        best.map_or_else(|| Self::by_values(&Vec::from_iter(lines), keys), Ok)
    }

    /// The table below a list of names, as Tecplot's `VARIABLES = "x", "y"` is.
    fn declared(mut header: Record<'a>, keys: &Keys) -> Option<Self> {
        let list = regex!(r#"^(?i) *variables *= *(["\pL].*(\n *".*)*)"#).captures(header.rest)?;
        let names = regex!(r#""[^"]*"|[^\s,"]+"#).find_iter(&list[1]);
        let names = Vec::from_iter(names.map(|name| name.as_str().trim_matches('"').to_owned()));
        let first = header.onward().find(Record::is_numeric)?.cut(keys.separator);
        // Values in blocks, and the corners of elements, would pass for rows.
        let zone = &header.rest[..header.rest.len() - first.rest.len()];
        let fits = !regex!(r"(?i)= *(block|fe)|\be *=").is_match(zone);
        header.lines.end = header.lines.start + list[0].lines().count();
        let found = keys.found_in(&names);
        let fits = fits && first.cells.len() == names.len() && found == keys.named().count();
        fits.then_some(Self { header: Some(header), names, found, units: None, first })
    }

    /// The table that has this `line` as its header, with at `least` so many of the wanted names.
    pub fn headed_by(line: &Record<'a>, keys: &Keys, least: usize) -> Option<Self> {
        if line.is_numeric() || !keys.may_be_in(line.text, least) {
            return None;
        }
        let cuts = line.cuts().chain(line.by(NOTHING));
        let cuts = cuts.filter(|cut| keys.separator.is_none_or(|given| cut.separator == given));
        let layouts = cuts.filter_map(|cut| Self::below(cut, keys, least));
        layouts.reduce(|best, other| if other.found > best.found { other } else { best })
    }

    /// The same for one separator, if rows follow that fit the header.
    pub fn below(header: Record<'a>, keys: &Keys, least: usize) -> Option<Self> {
        let mut names = Some(header.names()).filter(|names| keys.found_in(names) >= least)?;
        let may_align = header.separator == BLANKS && regex!(r"^ +[^ #%!]").is_match(header.rest);
        let aligned = may_align.then(|| header.aligned_names()).flatten();
        names = aligned.filter(|own| keys.found_in(own) >= keys.found_in(&names)).unwrap_or(names);
        let (separator, width) = (header.separator, names.len());
        let (mut units, mut passed) = (None::<Record>, 0);
        for mut first in header.onward().skip(1).map(|record| record.joined(width)) {
            // NumPy takes its header as one string, which may be parted otherwise than its rows.
            if header.lines.start == 1 && header.is_comment() && first.values() < width {
                let cut = first.cut(keys.separator).joined(0);
                first = if cut.values() == width { cut } else { first };
            }
            let own = first.names();
            let is_full = first.cells.len() == width || own.len() == width;
            let is_unit = first.cells.iter().any(|cell| is_common_unit(cell));
            let is_aside = first.is_aside() && !first.begins_names();
            // Above one column, a word that is no unit stands in place of the first value.
            let is_slip = width == 1 && is_full && separator == BLANKS && !is_unit && !is_aside;
            if !is_slip && first.is_units(keys) {
                let is_plain = is_full && separator != BLANKS && !is_aside && first.is_words();
                if passed == 0 && (is_plain || is_unit) {
                    units.get_or_insert(first);
                }
            } else if !is_aside && first.could_begin(is_full, keys) {
                // R's `write.table` quotes each name, and has none above those of its rows.
                let is_quoted = header.text.starts_with('"') && separator != ',';
                let is_by_r = is_quoted && regex!(r#"^".*[0-9A-Z]$"#).is_match(first.text);
                if first.cells.len() == width + 1 && (keys.row_names || is_by_r) {
                    names.insert(0, String::new());
                } else if separator == BLANKS && first.cells.len() != width {
                    names = header.spaced_names().filter(|n| n.len() == first.cells.len())?;
                }
                if width == 1 && !first.onward().take(2).any(|row| is_value(row.start())) {
                    return None;
                }
                let units = units.filter(|row| row.units(names.len()).len() == names.len());
                // People mark thousands with blanks, which part no cells if there is one column.
                if names.len() == 1 && !keys.is_simulated {
                    first.separator = NOTHING;
                }
                let found = keys.found_in(&names);
                return Some(Self { header: Some(header), names, found, units, first });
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
        let shape = |(at, line): (usize, &Record)| {
            let row = line.cut(keys.separator).joined(0);
            let is_row = row.has_data() && (!row.is_comment() || row.begins_names());
            let (kind, width) = ((row.separator, is_value(row.start())), row.cells.len());
            is_row.then(|| Shape { at, kind, width, values: row.values() })
        };
        let shapes = Vec::from_iter(lines.iter().enumerate().filter_map(shape));
        // Between marks, a row may lack its last cells.
        let follows = |a: &Shape, b: &Shape| {
            a.kind == b.kind && (a.width == b.width || a.kind.0 != BLANKS) && a.at + 1 == b.at
        };
        let runs: Vec<_> = shapes.chunk_by(follows).collect();
        let rank = |run: &[Shape]| {
            let is_wide = run.iter().any(|row| row.width >= keys.least_width());
            (is_wide, run.iter().any(|row| row.kind.1 || row.values > 1))
        };
        let form = |run: &[Shape]| (run[0].kind, run[0].width);
        let size = |run: &[Shape]| {
            let rows = runs.iter().filter(|other| form(run) == form(other)).copied().flatten();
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
            form(run) == form(best) || (rank(run) >= rank(best) && (takes_first || !is_stray(run)))
        };
        let first = runs.iter().find(is_table).unwrap_or(best);
        let [one, other] = [first, best].map(|run| lines[run[0].at].shown());
        let skip = format!("skip = {}", lines[best[0].at].lines.start - 1);
        let advice = keys.advice(&[&skip, r#"after_text = "stop""#]);
        let is_clear = takes_first || form(first) == form(best);
        ensure!(is_clear, "the table could begin with {one} or with {other}: {advice}");
        Ok(layout(first))
    }

    /// The last of these `lines` as a first row. Its header is the nearest line that names each
    /// column, or the one above that if it holds units or is a garbled row.
    fn above(lines: &[Record<'a>], separator: char, keys: &Keys) -> Self {
        let row = &lines[lines.len() - 1];
        let first = row.by(separator).unwrap_or(row.clone()).joined(0);
        let width = first.cells.iter().filter(|cell| !cell.is_empty()).count();
        let named = |layout: &Self| layout.names.iter().filter(|name| !name.is_empty()).count();
        let fits = |layout: &Self| {
            let is_row = |h: &Record| {
                (h.values() > 0 && (h.is_comment() || is_value(&h.cells[0]) || width < 3))
                    || is_among(h.text, &keys.missing)
            };
            // A table of pandas or R has no name above its row numbers.
            let is_full = layout.names.len() >= width && 2 * named(layout) >= width;
            let begins =
                layout.first.lines == row.lines || layout.first.cells.len() == first.cells.len();
            is_full && begins && !layout.header.as_ref().is_some_and(is_row)
        };
        let near = lines.iter().rev().skip(1).take(GAP + 1).filter_map(|line| line.by(separator));
        let mut layouts = near.filter_map(|line| Self::below(line, keys, 0)).filter(fits);
        let Some(nearest) = layouts.next() else {
            let names = vec![String::new(); first.cells.len()];
            return Self { header: None, names, found: 0, units: None, first };
        };
        let units = nearest.names.iter().filter(|name| is_common_unit(name)).count();
        let is_header = |upper: &Self| {
            let Some(own) = &nearest.header else { return false };
            let is_garbled = own.lines == upper.first.lines && separator != BLANKS;
            (!own.is_words() && own.is_units(keys))
                || (2 * units >= width && upper.units.is_some())
                || (is_garbled && named(upper) >= named(&nearest))
        };
        layouts.next().filter(is_header).unwrap_or(nearest)
    }
}

/// Refuses a first line `0,1`, as pandas names columns, unless the rows go on from it in step.
pub fn check_first_line(text: &str, keys: &Keys) -> Result<()> {
    let lines = regex!(r"^0[,;]1([,;]2([,;]\d+)*)?\n([^,;\n]*)(.*)\n?([^,;\n]*)").captures(text);
    let Some(lines) = lines.filter(|_| keys.skip.is_none()) else { return Ok(()) };
    let [Some(step), next] = [&lines[3], &lines[5]].map(value) else { return Ok(()) };
    let is_even = step > 0.0 && next.is_none_or(|next| (next / step - 2.0).abs() < 1e-3);
    let advice = keys.advice(&["skip = 1", "skip = 0"]);
    let is_row = is_even && !regex!(r"\.0\b").is_match(&lines[0]);
    ensure!(is_row, "line 1 could number the columns, as pandas does, or be a row: {advice}");
    Ok(())
}

/// Refuses a first line `0` above one column that pandas could have written, with a point in each
/// number or in none, unless the rows go on from it in step.
pub fn check_lone_zero(text: &str, keys: &Keys, may_be_whole: bool) -> Result<()> {
    let rest = text.strip_prefix("0\n").filter(|_| keys.skip.is_none() && !keys.is_simulated);
    let Some(rest) = rest.filter(|rest| rest.contains(char::is_numeric)) else { return Ok(()) };
    let cells = rest.lines().filter(|line| !["", r#""""#].contains(line));
    let numbers = cells.clone().map(|cell| value(cell).filter(|_| !cell.contains(' ')));
    let Some(numbers) = numbers.collect::<Option<Vec<_>>>() else { return Ok(()) };
    let is_whole = |cell: &str| cell.parse::<i64>().is_ok();
    let is_alike = !cells.clone().any(is_whole) || (may_be_whole && cells.clone().all(is_whole));
    let is_near = |(count, number): (u32, &f64)| {
        (number - f64::from(count) * numbers[0]).abs() <= 1e-3 * numbers[0].abs()
    };
    let is_in_step = (1..).zip(&numbers).all(is_near) && !regex!(r"\.0\b").is_match(text);
    let advice = keys.advice(&["skip = 1", "skip = 0"]);
    ensure!(
        !is_alike || is_in_step,
        "the `0` in line 1 could be the header that pandas writes, or a row: {advice}"
    );
    Ok(())
}

/// What rows of one table have in common.
struct Shape {
    at: usize,
    /// The separator, and whether a value comes first.
    kind: (char, bool),
    width: usize,
    values: usize,
}

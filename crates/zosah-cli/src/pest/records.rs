//! Rows with named columns: the lines of a classic section, or those of an external table.

use std::rc::Rc;

use anyhow::Result;
use regex::regex;

use super::{
    Index,
    lines::{Line, Place, lines, words},
};
use crate::text::shortened;

/// Gives the text of a file that a line names.
pub type Load<'a> = &'a dyn Fn(&Line) -> Result<String>;

/// The other names of columns.
const SYNONYMS: [(&str, &[&str]); 7] = [
    ("name", &["parnme", "obsnme", "pilbl"]),
    ("transform", &["partrans"]),
    ("value", &["parval1", "obsval"]),
    ("lower_bound", &["parlbnd"]),
    ("upper_bound", &["parubnd"]),
    ("group", &["pargp", "obgnme"]),
    ("change_limit", &["parchglim"]),
];

pub struct Record {
    pub place: Place,
    header: Rc<[String]>,
    cells: Vec<String>,
}

impl Record {
    /// A line of a classic section, whose first `least` columns it must have.
    pub fn classic(line: &Line, header: &Rc<[String]>, least: usize) -> Result<Self> {
        let cells = Vec::from_iter(words(&line.text).into_iter().map(String::from));
        if cells.len() < least {
            let wanted = header[..least].join(", ").replace('_', " ");
            return Err(line
                .place
                .mistake(format_args!("this line needs {least} items: {wanted}")));
        }
        Ok(Self { place: line.place.clone(), header: Rc::clone(header), cells })
    }

    /// `None` for a cell that is empty or missing. PEST's own name of a column comes before its plain one.
    pub fn get(&self, column: &str) -> Option<&str> {
        let own = SYNONYMS.iter().filter(|(plain, _)| *plain == column).flat_map(|(_, own)| *own);
        let mut names = own.copied().chain([column]);
        let at = names.find_map(|name| self.header.iter().position(|other| other == name))?;
        self.cells.get(at).map(String::as_str).filter(|cell| !cell.is_empty())
    }

    pub fn text(&self, column: &str) -> Result<&str> {
        self.get(column).ok_or_else(|| {
            let own = SYNONYMS.iter().find(|(plain, _)| *plain == column);
            let own = own.map(|(_, own)| format!(" (or `{}`)", own.join("`, `")));
            self.place.mistake(format_args!("there is no `{column}`{}", own.unwrap_or_default()))
        })
    }

    pub fn name(&self, column: &str) -> Result<String> {
        self.text(column).map(str::to_lowercase)
    }

    pub fn number(&self, column: &str) -> Result<f64> {
        self.place.number(self.text(column)?, format_args!("the {}", column.replace('_', " ")))
    }

    /// pandas writes a gap as `nan`.
    pub fn optional(&self, column: &str) -> Result<Option<f64>> {
        let cell = self.get(column).filter(|cell| !cell.eq_ignore_ascii_case("nan"));
        cell.map(|_| self.number(column)).transpose()
    }
}

pub fn header(columns: &[&str]) -> Rc<[String]> {
    columns.iter().map(|&column| column.to_owned()).collect()
}

/// The rows of the table that a line such as `parameters.txt sep=w missing_value=none` names.
pub fn external(line: &Line, load: Load) -> Result<Vec<Record>> {
    let all = words(&line.text);
    let name = all.first().map_or("", |name| name.trim_end_matches(','));
    let settings =
        all.iter().skip(1).flat_map(|word| word.splitn(2, '=')).filter(|w| !w.is_empty());
    let mut settings =
        settings.map(|word| word.strip_suffix(',').filter(|w| !w.is_empty()).unwrap_or(word));
    let (mut separator, mut missing) = (None, "");
    while let Some(key) = settings.next() {
        match (&*key.to_lowercase(), settings.next()) {
            ("sep", Some("w" | "W")) => separator = Some(b' '),
            ("sep", Some(mark)) if mark.len() == 1 => separator = mark.bytes().next(),
            ("missing_value" | "missing_values", Some(mark)) => missing = mark,
            _ => Err(line.place.mistake(
                "after a table's name may come `sep=` with one character or `w`, and `missing_value=`",
            ))?,
        }
    }
    let text = load(&Line { place: line.place.clone(), text: name.to_owned() })?;
    let mut rows = rows(name, &without_title(&text), separator)?.into_iter();
    let (_, titles) =
        rows.next().ok_or_else(|| line.place.mistake(format_args!("{name} is empty")))?;
    let header: Rc<[String]> = titles.iter().map(|title| title.to_lowercase()).collect();
    let record = |(place, mut cells): (Place, Vec<String>)| {
        if cells.iter().skip(header.len()).any(|cell| !cell.is_empty()) {
            return Err(place.mistake("this row has more cells than the table's first line"));
        }
        cells.iter_mut().filter(|cell| cell.eq_ignore_ascii_case(missing)).for_each(String::clear);
        Ok(Record { place, header: Rc::clone(&header), cells })
    };
    rows.map(record).collect()
}

/// The lines above the header are left empty. Each kind of table has one of these columns.
fn without_title(text: &str) -> String {
    let column = regex!(r"(?im)^[^#\n]*\b(partrans|transform|weight|pest_file)\b");
    let (title, table) = text.split_at(column.find(text).map_or(0, |found| found.start()));
    String::from_iter(title.matches('\n').chain([table]))
}

/// The rows that hold something. A `separator` of a space stands for any white space, and without
/// one the first line shows it.
pub fn rows(file: &str, text: &str, separator: Option<u8>) -> Result<Vec<(Place, Vec<String>)>> {
    let first = lines(file, text).next().map(|line| line.text).unwrap_or_default();
    let shown = || b",;\t|".iter().copied().find(|mark| first.as_bytes().contains(mark));
    let Some(separator) = separator.or_else(shown).filter(|&mark| mark != b' ') else {
        let cells = |text: &str| words(text).into_iter().map(String::from).collect();
        return Ok(lines(file, text).map(|line| (line.place, cells(&line.text))).collect());
    };
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true).trim(csv::Trim::All);
    let (mut reader, top, mut all) =
        (builder.from_reader(text.as_bytes()), Place::new(file, 1), Vec::new());
    let mut row = csv::StringRecord::new();
    while reader.read_record(&mut row).map_err(|error| top.mistake(error))? {
        // The reader stands after the row, which is right also if empty lines came before it.
        let end = reader.position();
        let has_ended = text.as_bytes().get(end.byte() as usize - 1) == Some(&b'\n');
        if row.iter().any(|cell| !cell.is_empty()) && !row[0].starts_with('#') {
            let place = top.at(end.line() as usize - usize::from(has_ended));
            all.push((place, row.iter().map(String::from).collect()));
        }
    }
    Ok(all)
}

/// Refuses a name that stands twice.
pub fn index<'a>(names: impl Iterator<Item = (&'a String, &'a Place)>) -> Result<Index> {
    let mut index = Index::new();
    for (at, (name, place)) in names.enumerate() {
        if index.insert(name.clone(), at).is_some() {
            return Err(place.mistake(format_args!("`{}` is listed twice", shortened(name))));
        }
    }
    Ok(index)
}

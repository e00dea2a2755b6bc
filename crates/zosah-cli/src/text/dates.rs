//! Dates and times in cells, as seconds.

use jiff::{Timestamp, civil::Time, fmt::strtime::BrokenDownTime};
use serde::{Deserialize, Serialize};

use super::number;

/// What a column holds. Dates are seconds since 1970, and times are seconds since midnight.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[default]
    Number,
    Date,
    Time,
    /// Dates without a year, as those of a leap year.
    Day,
    Name,
}

impl Kind {
    pub const ALL: [Self; 5] = [Self::Number, Self::Date, Self::Time, Self::Day, Self::Name];

    pub fn plural(self) -> &'static str {
        ["numbers", "dates", "times", "dates without a year", "names"][self as usize]
    }

    /// A value of this kind, for people to read.
    pub fn show(self, value: f64) -> String {
        let format = match self {
            Self::Date if value % 86_400.0 == 0.0 => "%F".to_owned(),
            Self::Date => "%F %T%.f".to_owned(),
            Self::Day => "%d %b %T%.f".to_owned(),
            Self::Time => format!("{:02}:%M:%S%.f", (value / 3600.0).floor()),
            Self::Number | Self::Name => return number::rounded(value, 12),
        };
        let moment = Timestamp::from_microsecond((value * 1e6).round() as i64);
        moment.map_or_else(|_| value.to_string(), |moment| moment.strftime(&format).to_string())
    }
}

/// The orders of a date's parts, as the key `dates` names them.
pub const ORDERS: [&str; 3] = ["day-first", "month-first", "year-first"];

/// A cell's value in each of those orders. NaN is no reading.
pub type Readings = [f64; 3];

/// Formats that have one reading, and those of each order.
const CLEAR: &str = "%Y-%m-%d|%Y/%m/%d|%d.%m.%Y|%Y.%m.%d|%d-%b-%Y|%d-%b-%y|\
                     %d %B %Y|%d %b %Y|%B %d, %Y|%b %d, %Y|%b %d %Y";
const ORDERED: [&str; 3] = [
    "%d/%m/%Y|%d/%m/%y|%d-%m-%Y|%d-%m-%y|%d.%m.%y|%d/%m",
    "%m/%d/%Y|%m/%d/%y|%m-%d-%Y|%m-%d-%y|%m/%d",
    "%y/%m/%d|%y-%m-%d|%y.%m.%d",
];
const CLOCKS: &[&str] = &["%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M"];

/// A cell's kind and readings. They are all alike if the `order` is known, or does not matter.
pub fn parse(cell: &str, order: Option<usize>) -> Option<(Kind, Readings)> {
    if cell.len() > 48 || cell.bytes().filter(u8::is_ascii_digit).count() < 3 {
        return None;
    }
    // A format that fails costs time, so only those are tried that have the cell's first mark.
    let mark = cell.bytes().find(|byte| !byte.is_ascii_alphanumeric())?;
    let by = |formats: &str| {
        formats.split('|').filter(|own| own.as_bytes()[2] == mark).find_map(|own| date(own, cell))
    };
    // Only EnergyPlus puts two blanks after a date without a year, and its month comes first.
    let order = order.or((cell.find("  ") == Some(5)).then_some(1));
    let readings = match (by(CLEAR).or_else(|| Some((Kind::Time, clock(cell)?))), order) {
        (Some(clear), _) => [Some(clear); 3],
        (None, Some(order)) => [by(ORDERED[order]); 3],
        (None, None) => ORDERED.map(by),
    };
    let (kind, _) = readings.into_iter().flatten().next()?;
    Some((kind, readings.map(|reading| reading.map_or(f64::NAN, |(_, seconds)| seconds))))
}

/// The one order that reads all the dates of a column, each with its row.
pub fn order(dates: &[(usize, Readings)]) -> Option<usize> {
    let steps = |order: usize| dates.windows(2).map(move |two| two[1].1[order] - two[0].1[order]);
    let travel = |order| steps(order).map(f64::abs).sum::<f64>();
    let mut open = Vec::from_iter((0..3).filter(|&at| dates.iter().all(|d| !d.1[at].is_nan())));
    // A year of two digits seldom comes first, and not if that makes the dates jump about more.
    if open.len() > 1 && open[open.len() - 1] == 2 && travel(2) > travel(open[0]) {
        open.pop();
    }
    open.dedup_by(|&mut a, &mut b| dates.iter().all(|date| date.1[a] == date.1[b]));
    open.first().copied().filter(|_| open.len() == 1)
}

/// The readings of a date in words, and the setting that chooses each.
pub fn choices(kind: Kind, readings: Readings) -> (Vec<String>, Vec<String>) {
    let choice = |(seconds, order): (f64, &str)| {
        let day = Timestamp::from_second(seconds as i64).ok().filter(|_| !seconds.is_nan())?;
        let format = if kind == Kind::Day { "%-d %B" } else { "%-d %B %Y" };
        Some((day.strftime(format).to_string(), format!("dates = {order:?}")))
    };
    readings.into_iter().zip(ORDERS).filter_map(choice).unzip()
}

fn date(format: &str, cell: &str) -> Option<(Kind, f64)> {
    let (mut fields, length) = BrokenDownTime::parse_prefix(format, cell).ok()?;
    let kind = if fields.year().is_some() { Kind::Date } else { Kind::Day };
    fields.set_year(fields.year().or(Some(2000))).ok()?;
    // `%Y` would read the 24 of `1/2/24` as a year of antiquity.
    let date = fields.to_date().ok().filter(|date| date.year() >= 1000)?;
    // A short year has two digits.
    let year = if format.ends_with("%y") { cell.get(length - 2..length) } else { cell.get(..2) };
    if format.contains("%y") && !year?.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let time = match cell.get(length..)? {
        // `1/16` is a fraction.
        "" if kind == Kind::Day && length < 5 => return None,
        "" => 0.0,
        rest => clock(rest.strip_prefix(['T', 't', ' ', ',', '_'])?.trim_start())?,
    };
    Some((kind, date.duration_since(jiff::civil::date(1970, 1, 1)).as_secs_f64() + time))
}

/// The seconds since midnight, in UTC if there is an offset from it.
fn clock(text: &str) -> Option<f64> {
    // A day ends at 24:00, and a stopwatch goes on past it.
    let (hours, rest) = text.split_once(':')?;
    if let Ok(hours @ 24..) = hours.parse::<u32>() {
        return Some(3600.0 * f64::from(hours) + clock(&format!("0:{rest}"))?);
    }
    // Spreadsheets may write a decimal comma, and a narrow blank before `PM`.
    let text = text.replace(',', ".").replace('\u{202f}', " ");
    let mut formats = CLOCKS.iter().filter(|f| !f.ends_with('p') || text.contains(['M', 'm']));
    let (fields, length) = formats.find_map(|own| BrokenDownTime::parse_prefix(own, &text).ok())?;
    let zone = text.get(length..)?.trim_start().trim_start_matches("UTC").trim_start_matches("GMT");
    let read = |format| Some(BrokenDownTime::parse(format, zone).ok()?.offset()?.seconds());
    let is_utc = ["", "Z", "z"].contains(&zone);
    let offset = if is_utc { 0 } else { ["%:z", "%z", "%:::z"].into_iter().find_map(read)? };
    Some(fields.to_time().ok()?.duration_since(Time::midnight()).as_secs_f64() - f64::from(offset))
}

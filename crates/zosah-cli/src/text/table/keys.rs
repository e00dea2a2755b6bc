//! What is known of a file beforehand, and the keys that settle what it leaves in doubt.

use anyhow::{Result, ensure};

use super::{Wanted, cells::has_open_quote, names};

const SEARCHED_NAMES: usize = 1000;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Keys {
    /// The columns that will be used, which show the way to the table.
    pub wanted: Vec<Wanted>,
    /// Whether a program wrote it, so that a line of words is more likely a message than a slip.
    pub is_simulated: bool,
    /// The most cells, if there is a limit.
    pub most: Option<usize>,
    /// Words that mark a gap.
    pub missing: Vec<String>,
    /// How many lines at the top are left out.
    pub skip: Option<usize>,
    pub separator: Option<char>,
    pub decimal: Option<char>,
    /// Its place in `dates::ORDERS`.
    pub dates: Option<usize>,
    /// Whether rows below a line of text still belong to the table.
    pub goes_on: Option<bool>,
    /// Whether a row named `Total` or `Mean` is one like the others.
    pub counts_totals: Option<bool>,
    /// Whether a header that is one name short lacks the first.
    pub row_names: bool,
    /// The column whose cells are also kept as they are written.
    pub verbatim: Option<&'static str>,
    /// The start of the inline table that takes the keys, if the problem file names this file.
    pub written: Option<String>,
}

impl Keys {
    /// The wanted columns that are no numbers.
    pub(super) fn named(&self) -> impl Iterator<Item = &Wanted> {
        self.wanted.iter().filter(|wanted| wanted.number().is_none())
    }

    /// Whether a header that begins in this line could have at `least` so many of them.
    pub(super) fn may_be_in(&self, line: &str, least: usize) -> bool {
        // Searching a long header for each of its names would take quadratic time.
        if self.wanted.len() > SEARCHED_NAMES {
            return true;
        }
        let (line, names) = (line.to_lowercase(), self.named().map(Wanted::to_string));
        let held = names.filter(|name| line.contains(&names::without_unit(name).0.to_lowercase()));
        held.count() >= least || (!self.is_simulated && has_open_quote(&line))
    }

    /// How many of them a header has.
    pub(super) fn found_in(&self, names: &[String]) -> usize {
        let wanted = Vec::from_iter(self.named().cloned());
        // The header of `v(b)` is not that of `v(a)`.
        let fits = |name: &str, wanted: String| {
            !(name.ends_with(')') && wanted.ends_with(')')) || name.eq_ignore_ascii_case(&wanted)
        };
        let columns = names::matching(names, &wanted).into_iter().zip(&wanted);
        columns.filter(|(all, own)| all.iter().any(|&at| fits(&names[at], own.to_string()))).count()
    }

    /// The fewest columns that hold all that is wanted.
    pub(super) fn least_width(&self) -> usize {
        self.wanted.iter().filter_map(Wanted::number).max().unwrap_or(0)
    }

    pub(super) fn allow(&self, cells: usize) -> Result<()> {
        let most = self.most.unwrap_or(usize::MAX);
        ensure!(cells <= most, "there are more than the limit of {most} values");
        Ok(())
    }

    /// How to settle a doubt with one of these settings.
    pub fn advice(&self, settings: &[impl AsRef<str>]) -> String {
        let Some(start) = &self.written else { return "write it in one plain way".to_owned() };
        let whole = settings.iter().map(|setting| format!("`{start}{} }}`", setting.as_ref()));
        format!("write {}", Vec::from_iter(whole).join(" or "))
    }
}

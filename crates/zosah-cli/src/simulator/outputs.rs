//! Reads the value of an evaluation, or its named outputs.

use std::{collections::HashMap, path::Path};

use zosah::{
    MAX_RESIDUALS, Outcome,
    journal::{Output, Outputs},
};

use super::{
    dakota, nomad,
    outcome::{read_token, unreadable},
    sources::{LONG, Sources, place},
};
use crate::{
    problem::{Form, Protocol, Reading},
    scoring::column_name,
    text::{
        dates::Kind,
        labelled::Lines,
        list, number, printable, shortened,
        table::{Author, Column, Table, names},
    },
};

/// Where something was read, for `zosah check`.
pub struct Evidence {
    /// "the output", or a file's name.
    pub place: String,
    /// The output's name, unless it is the simulator's one value.
    pub name: Option<String>,
    /// How a table was read.
    pub layout: Option<String>,
    /// The lines that a number came from.
    pub source: Lines,
    /// Other lines that nearly matched its label.
    pub near: Lines,
}

pub struct Reader<'a> {
    sources: Sources<'a>,
    /// The simulated tables by name, which still know the lines of their cells.
    tables: HashMap<&'a str, Table>,
    pub evidence: Vec<Evidence>,
}

impl<'a> Reader<'a> {
    pub fn new(sources: Sources<'a>) -> Self {
        Self { sources, tables: HashMap::new(), evidence: Vec::new() }
    }

    /// Outputs that were read whole are given also if they have no value, as they may get one
    /// against other measurements.
    pub fn read(&mut self) -> (Outcome, Outputs) {
        let problem = self.sources.problem;
        if problem.scoring.is_none() {
            return (self.value().unwrap_or_else(|failure| failure), Outputs::new());
        }
        match self.outputs().map(|outputs| (problem.goal.judge(&outputs), outputs)) {
            Ok((Ok(score), outputs)) => (Outcome::Value(score.value), outputs),
            Ok((Err(failure), outputs)) => match self.unreadable_cell(&outputs) {
                Some(fault) => (unreadable(printable(fault.as_bytes())), Outputs::new()),
                None => (Outcome::Failed(failure), outputs),
            },
            Err(failure) => (failure, Outputs::new()),
        }
    }

    /// The cell that keeps these outputs from having a value, with its line.
    fn unreadable_cell(&self, outputs: &Outputs) -> Option<String> {
        let (name, column) = self.sources.problem.fit()?.compare(outputs).err()?.column?;
        Some(format!("{name}: {}", self.tables.get(&*name)?.fault(column)?))
    }

    fn outputs(&mut self) -> Result<Outputs, Outcome> {
        let (problem, mut outputs) = (self.sources.problem, Outputs::new());
        if let Some(name) = problem.protocol.output_name() {
            outputs = self.reply(name)?;
        }
        for reading in &problem.readings {
            outputs.push((reading.name.clone(), self.output(reading)?));
        }
        Ok(outputs)
    }

    /// The protocol's own outputs, of which the first has this `name`.
    fn reply(&mut self, name: &str) -> Result<Outputs, Outcome> {
        let protocol = &self.sources.problem.protocol;
        let file = protocol.reply_file_of(self.sources.id);
        match protocol {
            Protocol::Dakota(dakota)
                if dakota.calibration.is_some() || !dakota.constraints.is_empty() =>
            {
                dakota::read_outputs(
                    dakota,
                    name,
                    &printable(self.whole(file.as_deref())?.as_bytes()),
                )
            }
            Protocol::Nomad(options) => {
                let (value, others) =
                    nomad::read_reply(options, &self.first_lines(file.as_deref())?)?;
                Ok([(name.into(), value.into())].into_iter().chain(others).collect())
            }
            _ => {
                let outcome = self.value()?;
                Ok(vec![(name.into(), outcome.value().ok_or(outcome)?.into())])
            }
        }
    }

    /// The start of a reply, whose first line is noted.
    fn first_lines(&mut self, file: Option<&Path>) -> Result<String, Outcome> {
        let text = printable(self.sources.get(file)?.start.as_bytes());
        let first = (1..).zip(text.lines().map(str::trim)).find(|(_, line)| !line.is_empty());
        self.note(file, None).source.extend(first.map(|(number, line)| (number, shortened(line))));
        Ok(text)
    }

    /// The one value of the protocol.
    fn value(&mut self) -> Result<Outcome, Outcome> {
        let protocol = &self.sources.problem.protocol;
        let file = protocol.reply_file_of(self.sources.id);
        let (file, place) = (file.as_deref(), place(file.as_deref()));
        if let Protocol::Plain { label: Some(label), .. } = protocol {
            return Ok(read_token(&self.word_after(label, file, None)?));
        }
        let text = self.first_lines(file)?;
        Ok(match (protocol, text.trim()) {
            (Protocol::Dakota(_), _) => dakota::read_results(&text),
            (Protocol::Nomad(options), _) => Outcome::Value(nomad::read_reply(options, &text)?.0),
            (_, "") => unreadable(format!("{place} is empty")),
            (_, token) if !token.contains(char::is_whitespace) => read_token(token),
            _ => unreadable(format!(
                "{place} is more than one number: give the text before the value as `label` under \
                 [objective]"
            )),
        })
    }

    fn output(&mut self, reading: &'a Reading) -> Result<Output, Outcome> {
        let (name, file) = (&*reading.name, reading.file.as_deref());
        let fault =
            |why: String| unreadable(printable(format!("{}: {why}", place(file)).as_bytes()));
        match &reading.form {
            Form::Labelled(label) => {
                let word = self.word_after(label, file, Some(name))?;
                let why =
                    || fault(format!("after `{label}`, `{}` is not a number", shortened(&word)));
                number::parse(&word).map(Output::Number).ok_or_else(why)
            }
            Form::Numbers => match *list::parse(self.whole(file)?, MAX_RESIDUALS)
                .map_err(|why| fault(why.to_string()))?
            {
                [number] => Ok(Output::Number(number)),
                ref numbers => Ok(Output::Vector(numbers.iter().copied().collect())),
            },
            Form::Column(wanted) => {
                let table = self.table(reading, &[wanted])?;
                let column = names::locate(&table.names(), wanted)
                    .map_err(|why| fault(format!("it has {why}")))?;
                let Column { values, kind, .. } = &table.columns[column];
                match table.fault(column) {
                    Some(why) => Err(fault(why)),
                    None if *kind != Kind::Number => {
                        Err(fault(format!("`{wanted}` holds {}", kind.plural())))
                    }
                    None => Ok(Output::Vector(values.iter().copied().collect())),
                }
            }
            Form::Table(wanted) => {
                let table =
                    self.table(reading, &Vec::from_iter(wanted.iter().map(String::as_str)))?;
                let stored = |column: &Column| {
                    let values = column.values.iter().copied().filter(|_| !column.is_text());
                    (column_name(&printable(column.name.as_bytes()), column.kind), values.collect())
                };
                let columns = table.columns.iter().map(stored).collect();
                self.tables.insert(name, table);
                Ok(Output::Table { columns })
            }
        }
    }

    fn word_after(
        &mut self,
        label: &str,
        file: Option<&Path>,
        name: Option<&str>,
    ) -> Result<String, Outcome> {
        let found = self.sources.get(file)?.found[label].clone();
        let evidence = self.note(file, name);
        (evidence.source, evidence.near) = (found.source, found.near);
        found.word.map_err(unreadable)
    }

    fn table(&mut self, reading: &Reading, wanted: &[&str]) -> Result<Table, Outcome> {
        let file = reading.file.as_deref();
        let table = Table::parse(self.whole(file)?, wanted, Author::Simulator).and_then(|table| {
            table
                .check_marks((0..table.columns.len()).filter(|&at| !table.columns[at].is_text()))?;
            Ok(table)
        });
        let table = table.map_err(|why| unreadable(format!("{}: {why}", place(file))))?;
        let name = matches!(reading.form, Form::Column(_)).then_some(&*reading.name);
        self.note(file, name).layout = Some(table.describe());
        Ok(table)
    }

    fn whole(&mut self, file: Option<&Path>) -> Result<&str, Outcome> {
        let kept = self.sources.get(file)?;
        let too_large =
            || format!("{} is larger than the limit of {} MiB", place(file), LONG >> 20);
        kept.is_whole.then_some(&*kept.start).ok_or_else(|| unreadable(too_large()))
    }

    fn note(&mut self, file: Option<&Path>, name: Option<&str>) -> &mut Evidence {
        let (place, name, at) = (place(file), name.map(String::from), self.evidence.len());
        let (source, near) = (Lines::new(), Lines::new());
        self.evidence.push(Evidence { place, name, layout: None, source, near });
        &mut self.evidence[at]
    }
}

//! Reads the value of an evaluation, or its named outputs.

use std::{collections::HashMap, path::Path};

use anyhow::anyhow;
use zosah::{
    Failure, Outcome,
    journal::{Numbers, Output, Outputs},
};

use super::{
    dakota, nomad,
    outcome::{read_token, unreadable},
    pest,
    sources::{LONG, Sources, place},
};
use crate::{
    problem::{Form, Protocol, Reading},
    scoring::{reduced, stored_name},
    text::{
        counted,
        dates::Kind,
        labelled::{Label, Lines},
        number, shortened,
        table::{Column, Table, names},
    },
};

/// Where something was read, for `zosah check`.
#[derive(Default)]
pub struct Evidence {
    /// "the output", or a file's name.
    pub place: String,
    /// The output's name, unless it is the simulator's one value.
    pub name: Option<String>,
    /// How a table was read.
    pub layout: Option<String>,
    /// The lines and columns that were not.
    pub left_out: Vec<String>,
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
    pub fn read(&mut self, x: &[f64]) -> (Outcome, Outputs) {
        let problem = self.sources.problem;
        if problem.scoring.is_none() {
            return (self.value().unwrap_or_else(|failure| failure), Outputs::new());
        }
        match self.outputs().map(|outputs| (self.judge(x, &outputs), outputs)) {
            Ok((Ok(value), outputs)) => (Outcome::Value(value), outputs),
            Ok((Err(failure), outputs)) => match self.unreadable_cell(&outputs) {
                Some(fault) => (unreadable(fault), Outputs::new()),
                None => (Outcome::Failed(failure), outputs),
            },
            Err(failure) => (failure, Outputs::new()),
        }
    }

    /// The value at `x`. One case of several has none of its own, so it gets 0 unless it fails.
    fn judge(&self, x: &[f64], outputs: &Outputs) -> Result<f64, Failure> {
        let (problem, mut all) = (self.sources.problem, outputs.clone());
        if let Some(scoring) = problem.scoring.as_ref().filter(|_| problem.has_cases()) {
            return scoring.check_case(x, self.sources.setting.case, outputs).map(|()| 0.0);
        }
        problem.goal.complete(x, &mut all)?;
        Ok(problem.goal.judge_at(x, &all)?.value)
    }

    /// The cell that keeps these outputs from having a value, with its line.
    fn unreadable_cell(&self, outputs: &Outputs) -> Option<String> {
        let (name, column) = self
            .sources
            .problem
            .fit()?
            .compare_case(self.sources.setting.case, outputs)
            .err()?
            .column?;
        Some(format!("{name}: {}", self.tables.get(&*name)?.fault(column)?))
    }

    fn outputs(&mut self) -> Result<Outputs, Outcome> {
        let (problem, mut outputs) = (self.sources.problem, Outputs::new());
        if let Some(own) = problem.pest() {
            return pest::read(own, self.sources.folder, &mut self.evidence);
        }
        if let Some(name) = problem.protocol.output_name() {
            outputs = self.reply(name)?;
        }
        for reading in &problem.readings {
            let output = self.output(reading)?;
            let one =
                reading.reduce.zip(output.numbers()).map(|(way, all)| reduced(way, all).into());
            outputs.push((reading.name.clone(), one.unwrap_or(output)));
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
                dakota::read_outputs(dakota, name, self.whole(file.as_deref())?)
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
        let text = self.sources.get(file)?.start.clone();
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
        let fault = |why: anyhow::Error| unreadable(format!("{}: {why}", place(file)));
        match &reading.form {
            Form::Labelled(label) => {
                let word = self.word_after(label, file, Some(name))?;
                let why =
                    || anyhow!("after `{}`, `{}` is not a number", label.text, shortened(&word));
                number::parse(&word).map(Output::Number).ok_or_else(|| fault(why()))
            }
            Form::Numbers(keys) => {
                let table = Table::list(self.whole(file)?, keys).map_err(fault)?;
                self.note_table(&table, file, Some(name))?.layout =
                    Some(counted(table.lines.len(), "number"));
                Ok(match &table.columns[0].values[..] {
                    &[number] => Output::Number(number),
                    numbers => Output::Vector(numbers.iter().copied().collect()),
                })
            }
            Form::Column(keys) => {
                let (table, column) = Table::column(self.whole(file)?, keys).map_err(fault)?;
                self.note_table(&table, file, Some(name))?
                    .left_out
                    .extend(table.other_columns(&[column]));
                Ok(Output::Vector(table.columns[column].values.iter().copied().collect()))
            }
            Form::Table(keys, names) => {
                let table = Table::read(self.whole(file)?, keys).map_err(fault)?;
                let numbers =
                    (0..table.columns.len()).filter(|&at| table.columns[at].kind == Kind::Number);
                table.check_marks(&Vec::from_iter(numbers), keys).map_err(fault)?;
                let names = names::matching(&table.names(), names).concat();
                let stored = |(at, column): (usize, &Column)| match column.kind {
                    Kind::Name if !names.contains(&at) => (column.name.clone(), Numbers::default()),
                    _ => (stored_name(column), column.values.iter().copied().collect()),
                };
                let columns = table.columns.iter().enumerate().map(stored).collect();
                let used = names::matching(&table.names(), &keys.wanted).concat();
                let has_names = table.header_line.is_some() && !used.is_empty();
                let others = table.other_columns(&used).filter(|_| has_names || used.len() > 1);
                self.note_table(&table, file, None)?.left_out.extend(others);
                self.tables.insert(name, table);
                Ok(Output::Table { columns })
            }
        }
    }

    fn word_after(
        &mut self,
        label: &Label,
        file: Option<&Path>,
        name: Option<&str>,
    ) -> Result<String, Outcome> {
        let found = self.sources.get(file)?.found[label].clone();
        let evidence = self.note(file, name);
        (evidence.source, evidence.near) = (found.source, found.near);
        found.word.map_err(unreadable)
    }

    fn note_table(
        &mut self,
        table: &Table,
        file: Option<&Path>,
        name: Option<&str>,
    ) -> Result<&mut Evidence, Outcome> {
        let left_out = table.left_out(self.whole(file)?);
        let evidence = self.note(file, name);
        (evidence.layout, evidence.left_out) = (Some(table.describe()), left_out);
        Ok(evidence)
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
        self.evidence.push(Evidence {
            place,
            name,
            layout: None,
            left_out: Vec::new(),
            source,
            near,
        });
        &mut self.evidence[at]
    }
}

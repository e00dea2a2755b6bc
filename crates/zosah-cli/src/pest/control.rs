//! The control file, classic or of version 2. Its sections go by their names, in any order.

use std::collections::HashSet;

use anyhow::{Result, anyhow, ensure};

use super::{
    Equation, Index, Observation, Options, Parameter, Transform, equation,
    lines::{Line, Place, lines, words},
    observations, options, parameters,
    records::{self, Load, Record},
};
use crate::text::{counted, number, shortened};

/// The sections that say what the problem is.
const SECTIONS: [&str; 9] = [
    "control data keyword",
    "control data",
    "parameter data",
    "observation data",
    "prior information",
    "model command line",
    "model input/output",
    "model input",
    "model output",
];

#[derive(Debug)]
pub struct Control {
    pub parameters: Vec<Parameter>,
    pub parameter_index: Index,
    pub observations: Vec<Observation>,
    pub observation_index: Index,
    pub equations: Vec<Equation>,
    pub commands: Vec<Line>,
    pub pairs: Vec<Pair>,
    pub options: Options,
    /// Where the control data count otherwise than the file lists.
    pub miscounts: Vec<String>,
}

/// A template and the model's input, or instructions and its output.
#[derive(Debug)]
pub struct Pair {
    pub pest_file: Line,
    pub model_file: Line,
}

/// The lines of the classic sections of one kind, and the rows of the external ones.
type Listing = (Vec<Line>, Vec<Record>);

#[derive(Default)]
struct Sections {
    data: Vec<Line>,
    parameters: Listing,
    observations: Listing,
    equations: Listing,
    pairs: Listing,
    commands: Vec<Line>,
    options: Options,
}

impl Control {
    pub fn parse(file: &str, text: &str, load: Load) -> Result<Self> {
        let mut lines = lines(file, text);
        let first = lines.next().ok_or_else(|| anyhow!("{file} is empty"))?;
        if !first.text.to_lowercase().starts_with("pcf") {
            return Err(first.place.mistake("a PEST control file begins with `pcf`"));
        }
        let (mut sections, mut title) = (Sections::default(), None);
        for line in lines {
            if let Some(options) = line.text.strip_prefix("++") {
                sections.options.read(options, &line.place)?;
            } else if let Some(name) = line.text.strip_prefix('*') {
                title = Some(read_title(name, &line.place)?);
            } else {
                let lack =
                    || line.place.mistake("a section such as `* control data` must come first");
                sections.add(title.as_ref().ok_or_else(lack)?, &line, load)?;
            }
        }
        let control = sections.join()?;
        let lists = [
            ("parameter data", control.parameters.len()),
            ("observation data", control.observations.len()),
            ("model command line", control.commands.len()),
            ("model input/output", control.pairs.len()),
        ];
        for (title, count) in lists {
            ensure!(count > 0, "{file} has nothing under `* {title}`");
        }
        Ok(control)
    }

    /// All that has a place in phi: the observations, and then the equations.
    pub fn aims(&self) -> impl Iterator<Item = &Observation> {
        self.observations.iter().chain(self.equations.iter().map(|own| &own.observation))
    }

    /// As in "9 adjustable parameters, 0 tied and 2 fixed; 20 observations, 2 weighted; …".
    pub fn describe(&self) -> String {
        let count = |test: fn(&&Parameter) -> bool| self.parameters.iter().filter(test).count();
        let adjustable = count(|own| own.is_adjustable());
        let tied = count(|own| matches!(own.transform, Transform::Tied(_)));
        format!(
            "{}, {tied} tied and {} fixed; {}, {} weighted; {}",
            counted(adjustable, "adjustable parameter"),
            self.parameters.len() - adjustable - tied,
            counted(self.observations.len(), "observation"),
            self.observations.iter().filter(|own| own.is_weighted()).count(),
            counted(self.equations.len(), "prior equation"),
        )
    }

    /// The places of the observations that `++forecasts` names. One word may be a file of names.
    pub fn forecasts(&self, load: Load) -> Result<Vec<usize>> {
        let Some(line) = &self.options.forecasts else { return Ok(Vec::new()) };
        let is_name = self.observation_index.contains_key(&line.text.to_lowercase());
        let listed = (!is_name).then(|| load(line).ok()).flatten();
        let names = String::from_iter(
            lines("", listed.as_ref().unwrap_or(&line.text)).map(|l| l.text + " "),
        );
        let (names, mut seen) = (names.to_lowercase().replace(',', " "), HashSet::new());
        let find = |name: &str| {
            self.observation_index.get(name).copied().ok_or_else(|| {
                line.place
                    .mistake(format_args!("the forecast `{}` is no observation", shortened(name)))
            })
        };
        words(&names).into_iter().filter(|&name| seen.insert(name)).map(find).collect()
    }
}

/// An unknown section is passed over, so one that is only misspelt must not pass for that.
fn read_title(written: &str, place: &Place) -> Result<String> {
    let title = shortened(&words(written).join(" ").to_lowercase());
    let kind = title.strip_suffix(" external").unwrap_or(&title);
    let is_near = |known: &&&str| kind.starts_with(*known) || strsim::levenshtein(kind, known) <= 3;
    match SECTIONS.iter().find(is_near).filter(|_| !SECTIONS.contains(&kind)) {
        Some(known) => {
            Err(place.mistake(format_args!("`{title}` is no section: did you mean `{known}`?")))
        }
        None => Ok(title),
    }
}

impl Sections {
    fn add(&mut self, title: &str, line: &Line, load: Load) -> Result<()> {
        let kind = title.strip_suffix(" external").unwrap_or(title);
        let listing = match kind {
            "parameter data" | "tied parameter data" => &mut self.parameters,
            "observation data" => &mut self.observations,
            "prior information" => &mut self.equations,
            "model input/output" | "model input" | "model output" => &mut self.pairs,
            _ => return self.add_setting(title, line),
        };
        match kind == title {
            true => listing.0.push(line.clone()),
            false => listing.1.extend(records::external(line, load)?),
        }
        Ok(())
    }

    fn add_setting(&mut self, title: &str, line: &Line) -> Result<()> {
        let Line { place, text } = line;
        match (title, &words(text)[..]) {
            ("control data", items) => {
                if self.data.is_empty() {
                    options::check_mode(items.get(1).unwrap_or(&"estimation"), place)?;
                    self.options.passed_over.push("the tuning in the control data".into());
                }
                self.data.push(line.clone());
            }
            ("control data keyword", _) => {
                let (key, value) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
                self.options.set(key, value, place)?;
            }
            ("model command line", _) => self.commands.push(line.clone()),
            ("observation groups", [group, rest @ ..]) => {
                if let Some(file) = rest.iter().find(|item| number::parse(item).is_none()) {
                    return Err(place.mistake(format_args!(
                        "a covariance of observations is not supported: `{group}` has {file}"
                    )));
                }
            }
            _ => self.options.passed_over.push(format!("* {title}")),
        }
        Ok(())
    }

    fn join(self) -> Result<Control> {
        let (parameters, parameter_index) =
            parameters::read(&self.parameters.0, self.parameters.1)?;
        let (observations, observation_index) =
            observations::read(&self.observations.0, self.observations.1)?;
        let equations = equation::read(&self.equations.0, self.equations.1, &parameter_index)?;
        let has_own_command = |own: &&Parameter| own.has_own_command && own.is_adjustable();
        if let Some(own) =
            parameters.iter().find(has_own_command).filter(|_| self.commands.len() > 1)
        {
            return Err(own.place.mistake(format_args!(
                "`{}` has a command of its own for derivatives, which is not supported: keep only \
                 the commands that each run needs",
                own.name
            )));
        }
        let mut miscounts = Vec::new();
        let stated = self.data.get(1).map(|line| words(&line.text)).unwrap_or_default();
        let listed = [
            (0, parameters.len(), "parameter"),
            (1, observations.len(), "observation"),
            (3, equations.len(), "prior equation"),
        ];
        for (at, count, noun) in listed {
            if let Some(stated) = stated.get(at).filter(|own| own.parse() != Ok(count)) {
                let (place, stated) = (&self.data[1].place, counted(shortened(stated), noun));
                miscounts.push(format!(
                    "{place} counts {stated}, and the {count} that are listed are used"
                ));
            }
        }
        let (mut options, mut seen) = (self.options, HashSet::new());
        options.passed_over.retain(|name| seen.insert(name.clone()));
        Ok(Control {
            parameters,
            parameter_index,
            observations,
            observation_index,
            equations,
            commands: self.commands,
            pairs: pairs(self.pairs)?,
            options,
            miscounts,
        })
    }
}

fn pairs((lines, tables): Listing) -> Result<Vec<Pair>> {
    let header = records::header(&["pest_file", "model_file", "more"]);
    let pair = |record: Record| {
        if record.get("more").is_some() {
            return Err(record.place.mistake("name two files, in quotes if they have spaces"));
        }
        let line = |column| {
            record.text(column).map(|text| Line { place: record.place.clone(), text: text.into() })
        };
        Ok(Pair { pest_file: line("pest_file")?, model_file: line("model_file")? })
    };
    let classic = lines.iter().map(|line| Record::classic(line, &header, 2));
    classic.chain(tables.into_iter().map(Ok)).map(|record| pair(record?)).collect()
}

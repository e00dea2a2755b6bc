//! The templates and the instructions: how values reach the model, and how its answers come back.

use std::{collections::HashSet, path::PathBuf};

use anyhow::Result;
use xxhash_rust::xxh3::xxh3_128;

use super::{Pest, folder::Folder};
use crate::{
    pest::{self, Control, Instructions, Pair, Parameter, Transform},
    problem::files::{TemplateFile, is_executable},
    text::{self, field},
};

/// PEST fills a field up to this width with digits, so a model may not expect spaces there.
const FILLED: usize = 13;

#[derive(Debug)]
pub struct Exchange {
    pub reports: Vec<Report>,
    /// Each parameter's narrowest field, which sets its digits in all of them.
    pub(super) widths: Vec<Option<usize>>,
}

/// An output file of the model, and the way to read it.
#[derive(Debug)]
pub struct Report {
    pub name: PathBuf,
    pub instructions: Instructions,
    digest: u128,
}

impl Exchange {
    pub(super) fn read(control: &Control, folder: &Folder) -> Result<(Self, Vec<TemplateFile>)> {
        let (mut reports, mut templates, mut written) = (Vec::new(), Vec::new(), HashSet::new());
        for Pair { pest_file, model_file } in &control.pairs {
            let (name, source) = (folder.model_file(model_file)?, folder.find(pest_file)?);
            let (file, bytes) = (&pest_file.text, text::read(&source)?);
            let digest = xxh3_128(&bytes);
            if !pest::is_template(&bytes) {
                let instructions = Instructions::parse(file, &bytes, &control.observation_index)?;
                reports.push(Report { name, instructions, digest });
            } else if written.insert(name.clone()) {
                let template = pest::template(file, &bytes, &control.parameter_index)?;
                // PEST writes into the file that is there, which keeps its permissions.
                let is_executable =
                    is_executable(&source) || is_executable(&folder.path.join(&name));
                templates.push(TemplateFile {
                    name,
                    template,
                    is_executable,
                    digest,
                    is_of_case: false,
                });
            } else {
                return Err(model_file.place.mistake("another template writes this file too"));
            }
        }
        let mut widths = vec![None; control.parameters.len()];
        for own in templates.iter().flat_map(|file| file.template.placeholders()) {
            widths[own.slot] = widths[own.slot].into_iter().chain(own.width).min();
        }
        let exchange = Self { reports, widths };
        exchange.check_parameters(control)?;
        exchange.check_observations(control).map(|()| (exchange, templates))
    }

    /// Refuses an adjustable parameter that changes nothing.
    fn check_parameters(&self, control: &Control) -> Result<()> {
        let terms = control.equations.iter().flat_map(|equation| &equation.terms);
        let placed = (0..self.widths.len()).filter(|&at| self.widths[at].is_some());
        let source = |at: usize| match control.parameters[at].transform {
            Transform::Tied(parent) => parent,
            _ => at,
        };
        let used: HashSet<_> = placed.chain(terms.map(|term| term.parameter)).map(source).collect();
        let mut all = control.parameters.iter().enumerate();
        match all.find(|(at, own)| own.is_adjustable() && !used.contains(at)) {
            Some((_, Parameter { place, name, .. })) => {
                Err(place
                    .mistake(format_args!("`{name}` is in no template: add it to one, or fix it")))
            }
            None => Ok(()),
        }
    }

    fn check_observations(&self, control: &Control) -> Result<()> {
        let mut readers = vec![None; control.observations.len()];
        for (at, place) in self.reports.iter().flat_map(|own| own.instructions.observations()) {
            if let Some(first) = readers[at].replace(place) {
                let name = &control.observations[at].name;
                return Err(place.mistake(format_args!("`{name}` is read in {first} already")));
            }
        }
        match control.observations.iter().zip(readers).find(|(_, reader)| reader.is_none()) {
            Some((own, _)) => {
                Err(own.place.mistake(format_args!("no instruction reads `{}`", own.name)))
            }
            None => Ok(()),
        }
    }

    /// The digests of all that lies between a point and its outputs, but for the templates.
    pub(super) fn parts(&self, control: &Control) -> impl Iterator<Item = (String, u128)> {
        let rule = |own: &Parameter| match own.transform {
            Transform::Tied(parent) => {
                let ratio = own.start / control.parameters[parent].start;
                format!("{:e} {:e} {parent} {ratio:.12e},", own.scale, own.offset)
            }
            _ => format!("{:e} {:e},", own.scale, own.offset),
        };
        let rules = String::from_iter(control.parameters.iter().map(rule));
        let own = [
            ("the scales, offsets and ties".to_owned(), xxh3_128(rules.as_bytes())),
            ("additional_ins_delimiters".to_owned(), xxh3_128(&control.options.delimiters)),
        ];
        let part =
            |own: &Report| (format!("the instructions for {}", own.name.display()), own.digest);
        self.reports.iter().map(part).chain(own)
    }
}

/// The text of at most `width` characters that comes nearest to `value`.
pub(super) fn fitted(value: f64, width: usize) -> String {
    field::fit(if width == 3 { value.max(-9.0) } else { value }, width)
}

impl Pest {
    /// What stands in a field of this `width` for the parameter at this place.
    pub fn text(&self, at: usize, value: f64, width: usize) -> String {
        let Parameter { scale, offset, .. } = self.control.parameters[at];
        let mut text = fitted(value * scale + offset, self.exchange.widths[at].unwrap_or(width));
        let filled = if self.control.options.fills_with_zeros { width } else { width.min(FILLED) };
        let zeros = "0".repeat(filled.saturating_sub(text.len()));
        text.insert_str(text.find('e').unwrap_or(text.len()), &zeros);
        " ".repeat(width.saturating_sub(text.len())) + &text
    }
}

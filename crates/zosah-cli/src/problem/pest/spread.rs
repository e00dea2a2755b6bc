//! Gathers how far the adjustable parameters may stray from the start, and which do so together.

use std::collections::HashSet;

use anyhow::Result;
use disjoint::DisjointSet;

use super::variables;
use crate::{
    pest::{Control, Line, Parameter},
    scoring::{Correlation, Field},
};

pub struct Spread<'a> {
    pub control: &'a Control,
    /// That of each parameter, in natural logarithms if it is `log`.
    pub sigmas: Vec<Option<f64>>,
    pub fields: Vec<Field>,
    pub correlated: HashSet<usize>,
    places: Vec<usize>,
    /// Those after which a field has been named.
    groups: HashSet<&'a str>,
}

impl<'a> Spread<'a> {
    pub fn new(control: &'a Control) -> Self {
        let (sigmas, places) = (vec![None; control.parameters.len()], variables::places(control));
        Self {
            control,
            sigmas,
            fields: Vec::new(),
            correlated: HashSet::new(),
            places,
            groups: HashSet::new(),
        }
    }

    /// The place of the parameter of this name. A prior's other names are dropped.
    pub fn adjustable(&self, name: &str) -> Option<usize> {
        let at = self.control.parameter_index.get(name).copied();
        at.filter(|&at| self.control.parameters[at].is_adjustable())
    }

    /// `file` is the line that gives it.
    pub fn set(&mut self, at: usize, sigma: f64, file: &Line) -> Result<()> {
        let fault = match self.sigmas[at].replace(sigma) {
            Some(_) => "a second prior",
            None if sigma > 0.0 && sigma.is_finite() => return Ok(()),
            None => "no variance above zero. If it is known exactly, make it `fixed`",
        };
        let name = &self.control.parameters[at].name;
        Err(file.place.mistake(format_args!("this gives `{name}` {fault}")))
    }

    /// Makes a field of these parameters, if they are several.
    pub fn correlate(
        &mut self,
        members: &[usize],
        correlation: Correlation,
        file: &Line,
    ) -> Result<()> {
        let [first, .., last] = *members else { return Ok(()) };
        let [first, last] = [first, last].map(|at| &self.control.parameters[at]);
        let is_one_group =
            members.iter().all(|&at| self.control.parameters[at].group == first.group);
        let name = match is_one_group && !first.group.is_empty() && self.groups.insert(&first.group)
        {
            true => first.group.clone(),
            false => format!("{} to {}", first.name, last.name),
        };
        let variables = members.iter().map(|&at| self.places[at]).collect();
        let field = Field::new(&name, variables, Vec::new(), Vec::new(), correlation);
        let fault =
            |why| file.place.mistake(format_args!("{}, in the field `{name}`: {why}", file.text));
        self.fields.push(field.map_err(fault)?);
        self.correlated.extend(members);
        Ok(())
    }

    pub fn check_complete(&self, Line { place, text }: &Line) -> Result<()> {
        let mut all = self.control.parameters.iter().zip(&self.sigmas);
        match all.find(|(own, sigma)| own.is_adjustable() && sigma.is_none()) {
            Some((Parameter { name, .. }, _)) => Err(place.mistake(format_args!(
                "{text} lacks `{name}`: a prior must have every adjustable parameter"
            ))),
            None => Ok(()),
        }
    }
}

/// The sets of the numbers below `count` that these `links` join, each in rising order.
pub fn connected(count: usize, links: impl Iterator<Item = (usize, usize)>) -> Vec<Vec<usize>> {
    let mut joined = DisjointSet::with_len(count);
    for (a, b) in links {
        joined.join(a, b);
    }
    joined.sets()
}

//! Gathers the names of a problem file, and binds each `formula` to those that it uses.

use std::{collections::HashMap, f64::consts::PI};

use anyhow::Result;

use super::{cases::Sheet, document::Entry};
use crate::{
    scoring::{Formula, Origin, Scope, Slot, Worked},
    text::{number, shortened, suggestion},
};

/// How many formulas may stand between a name and the numbers that it comes from.
const LONGEST_CHAIN: usize = 100;

pub fn worked(entry: Entry, reduce: Option<String>, is_integer: bool) -> Result<Origin> {
    let text = entry
        .text()
        .map(String::from)
        .or_else(|why| entry.number().map(|n| format!("{n:?}")).or(Err(why)))?;
    let formula = Formula::parse(&text)
        .map_err(|why| entry.mistake(format_args!("in this formula, {why}")))?;
    Ok(Origin::Worked(Worked { formula, slots: Vec::new(), reduce, is_integer }))
}

/// The slots so far, and the entry of each that has one.
pub struct Binder<'a> {
    pub scope: Scope,
    entries: Vec<Option<Entry<'a>>>,
    places: HashMap<String, usize>,
    /// The slots before this one are bound.
    bound: usize,
    sheet: &'a Sheet,
}

impl<'a> Binder<'a> {
    pub fn new(sheet: &'a Sheet) -> Self {
        let scope = Scope { slots: Vec::new(), cases: sheet.cases.clone() };
        Self { scope, entries: Vec::new(), places: HashMap::new(), bound: 0, sheet }
    }

    /// Gives the place of the new slot.
    pub fn add(&mut self, name: &str, origin: Origin, entry: Option<Entry<'a>>) -> usize {
        self.places.insert(name.to_owned(), self.entries.len());
        self.scope.slots.push(Slot { name: name.to_owned(), origin });
        self.entries.push(entry);
        self.entries.len() - 1
    }

    /// Binds the formulas that have been added since the last call. They may use all slots so far.
    pub fn bind(&mut self, kinds: &str) -> Result<()> {
        let new = self.bound..self.entries.len();
        for at in new.clone() {
            let (Origin::Worked(worked), Some(entry)) =
                (&self.scope.slots[at].origin, self.entries[at])
            else {
                continue;
            };
            let names = worked.formula.names.clone();
            let slots =
                names.iter().map(|name| self.find(name, entry, kinds)).collect::<Result<_>>()?;
            if let Origin::Worked(worked) = &mut self.scope.slots[at].origin {
                worked.slots = slots;
            }
        }
        self.bound = self.entries.len();
        let mut depths = vec![None; self.bound];
        new.into_iter().try_for_each(|at| self.depth(at, &mut Vec::new(), &mut depths).map(drop))
    }

    fn find(&mut self, name: &str, entry: Entry, kinds: &str) -> Result<usize> {
        let (cases, is_pi) = (&self.scope.cases, ["pi", "PI", "π"].contains(&name));
        let column = || self.places.get(&cases.columns[cases.column(name).filter(|_| !is_pi)?]);
        let Some(&slot) = self.places.get(name).or_else(column) else {
            if is_pi {
                self.scope.slots.push(Slot { name: name.to_owned(), origin: Origin::Constant(PI) });
                self.entries.push(None);
                return Ok(self.entries.len() - 1);
            }
            let advice = suggestion(name, self.scope.slots.iter().map(|slot| &*slot.name));
            return Err(
                entry.mistake(format_args!("`{}` is no {kinds}: {advice}", shortened(name)))
            );
        };
        if let Origin::Column(column) = self.scope.slots[slot].origin {
            let is_number = |cell: &str| number::parse(cell).is_some_and(f64::is_finite);
            let fault = format!("is not a number, which the formula of `{}` needs", entry.key);
            self.sheet.check_cells(column, is_number, &fault)?;
        }
        Ok(slot)
    }

    /// The length of the longest chain of formulas from this slot. The `path` has led to it.
    fn depth(
        &self,
        at: usize,
        path: &mut Vec<usize>,
        depths: &mut [Option<usize>],
    ) -> Result<usize> {
        let (Origin::Worked(worked), Some(entry)) =
            (&self.scope.slots[at].origin, self.entries[at])
        else {
            return Ok(0);
        };
        if let Some(start) = path.iter().position(|&earlier| earlier == at) {
            let circle = path[start..].iter().chain([&at]).map(|&at| &*self.scope.slots[at].name);
            let circle = shortened(&Vec::from_iter(circle).join("` needs `"));
            return Err(entry.mistake(format_args!("the formulas go in a circle: `{circle}`")));
        }
        if depths[at].is_none() && path.len() < LONGEST_CHAIN {
            path.push(at);
            let below = |most: usize, &slot: &usize| {
                self.depth(slot, path, depths).map(|own| most.max(own))
            };
            depths[at] = Some(1 + worked.slots.iter().try_fold(0, below)?);
            path.pop();
        }
        depths[at].filter(|&depth| depth <= LONGEST_CHAIN).ok_or_else(|| {
            entry.mistake(format_args!(
                "more than the limit of {LONGEST_CHAIN} formulas build on each other here"
            ))
        })
    }
}

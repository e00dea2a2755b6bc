//! Every name that a placeholder or a formula may use, and how it gets its value.

use std::collections::{BTreeSet, HashMap};

use regex::{Captures, regex};
use serde::{Deserialize, Serialize};
use zosah::{Cause, Failure, Output};

use super::{
    Outputs,
    formula::{Formula, reduced, reduction},
};
use crate::pest::Term;
use crate::text::{counted, number, only_alike};

/// The parameters come first, in the order of the problem file, and then the columns of the cases.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Scope {
    pub slots: Vec<Slot>,
    pub cases: Cases,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Slot {
    pub name: String,
    pub origin: Origin,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Origin {
    /// Its place among the variables of one case, and that of its `first` among all variables.
    Searched {
        own: usize,
        first: usize,
        for_each_case: bool,
    },
    Column(usize),
    /// An output that the simulator gives.
    Read,
    Constant(f64),
    Worked(Worked),
    /// A number for each of these sums over parameters.
    Sums(Vec<Vec<Term>>),
}

/// A formula, and the slot of each of its names.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Worked {
    pub formula: Formula,
    pub slots: Vec<usize>,
    /// The name of the [`zosah::Reduce`] that makes one number of it.
    pub reduce: Option<String>,
    pub is_integer: bool,
}

/// The table of cases. It is empty if a problem has none.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Cases {
    /// The last is always `case`, and has the names.
    pub columns: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Cases {
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// How many simulations a point takes.
    pub fn count(&self) -> usize {
        self.rows.len().max(1)
    }

    pub fn name(&self, case: usize) -> Option<&str> {
        self.rows.get(case)?.last().map(String::as_str)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        (0..self.rows.len()).filter_map(|case| self.name(case))
    }

    /// `gain[ss]`, or `gain` if there are no cases.
    pub fn label(&self, name: &str, case: usize) -> String {
        self.name(case).map_or(name.to_owned(), |case| zosah::Case::new(case).label(name))
    }

    /// The reverse of [`Self::label`], for many labels.
    pub fn unlabeller(&self) -> impl Fn(&str) -> Option<(&str, usize)> {
        let places: HashMap<_, _> = self.names().zip(0..).collect();
        move |label| {
            let inner = label.strip_suffix(']')?;
            let mut opens = inner.match_indices('[');
            opens.find_map(|(at, _)| Some((&label[..at], *places.get(&inner[at + 1..])?)))
        }
    }

    /// The column of this name, or else the only one that differs from it in letter case alone.
    pub fn column(&self, name: &str) -> Option<usize> {
        let exact = self.columns.iter().position(|own| own == name);
        exact.or_else(|| only_alike(name, self.columns.iter().map(String::as_str)))
    }

    /// A path with the cells of this `case` for its placeholders.
    pub fn fill(&self, path: &str, case: usize) -> String {
        let cell = |found: &Captures| {
            let column = self.column(found[1].trim());
            column.map_or(found[0].to_owned(), |column| self.rows[case][column].clone())
        };
        regex!(r"\{\{([^{}]*)\}\}").replace_all(path, cell).into_owned()
    }
}

/// The variables that give the parameters their values.
#[derive(Clone, Copy)]
pub enum At<'a> {
    /// All of them, or only those that the case sees.
    Point(&'a [f64]),
    Own(&'a [f64]),
}

/// The values of the slots at one point and in one case. Each formula is worked out once.
pub struct Values<'a> {
    scope: &'a Scope,
    at: At<'a>,
    case: usize,
    outputs: &'a Outputs,
    worked: HashMap<usize, Output>,
}

impl Scope {
    pub fn values<'a>(&'a self, at: At<'a>, case: usize, outputs: &'a Outputs) -> Values<'a> {
        Values { scope: self, at, case, outputs, worked: HashMap::new() }
    }

    /// The places of the variables that a case sees.
    pub fn seen_by(&self, case: usize) -> impl Iterator<Item = usize> {
        self.slots.iter().filter_map(move |slot| match slot.origin {
            Origin::Searched { first, for_each_case, .. } => {
                Some(first + case * usize::from(for_each_case))
            }
            _ => None,
        })
    }

    /// The slots that these `slots` get their values from, and those themselves.
    pub fn needs(&self, slots: impl IntoIterator<Item = usize>) -> BTreeSet<usize> {
        let (mut needed, mut open) = (BTreeSet::new(), Vec::from_iter(slots));
        while let Some(slot) = open.pop() {
            if let (true, Origin::Worked(worked)) = (needed.insert(slot), &self.slots[slot].origin)
            {
                open.extend(&worked.slots);
            }
        }
        needed
    }

    /// A slot's name, or its label in each case if its value may differ between them.
    pub fn labels(&self, slot: usize) -> Vec<String> {
        let (name, is_own) = (&self.slots[slot].name, |&slot: &usize| {
            let origin = &self.slots[slot].origin;
            matches!(origin, Origin::Column(_) | Origin::Searched { for_each_case: true, .. })
        });
        match self.needs([slot]).iter().any(is_own) {
            true => (0..self.cases.count()).map(|case| self.cases.label(name, case)).collect(),
            false => vec![name.clone()],
        }
    }

    /// Whether a slot's value follows from the variables, and needs no simulation.
    pub fn is_known(&self, slot: usize) -> bool {
        let needs = self.needs([slot]);
        let mut origins = needs.iter().map(|&slot| &self.slots[slot].origin);
        !origins.clone().any(|origin| matches!(origin, Origin::Read))
            && origins.any(|origin| matches!(origin, Origin::Searched { .. }))
    }

    /// The cases as the solver takes them, but for their digests.
    pub fn solver_cases(&self) -> Vec<zosah::Case> {
        let case = |(at, name)| zosah::Case::new(name).variables(Vec::from_iter(self.seen_by(at)));
        self.cases.names().enumerate().map(case).collect()
    }
}

impl Values<'_> {
    /// NaN for a vector, or for a cell that is text.
    pub fn number(&mut self, slot: usize) -> Result<f64, Failure> {
        Ok(if let Output::Number(number) = self.get(slot)? { number } else { f64::NAN })
    }

    pub fn get(&mut self, slot: usize) -> Result<Output, Failure> {
        let Slot { name, origin } = &self.scope.slots[slot];
        Ok(Output::Number(match (origin, self.at) {
            (&Origin::Searched { own, .. }, At::Own(x)) => x[own],
            (&Origin::Searched { first, for_each_case, .. }, At::Point(x)) => {
                x[first + self.case * usize::from(for_each_case)]
            }
            (&Origin::Column(column), _) => {
                number::parse(&self.scope.cases.rows[self.case][column]).unwrap_or(f64::NAN)
            }
            (&Origin::Constant(value), _) => value,
            (Origin::Read, _) => {
                let found = self.outputs.iter().find(|(own, _)| own == name);
                let lack =
                    || Failure::new(Cause::Unreadable, format!("there is no output `{name}`"));
                return found.map(|(_, output)| output.clone()).ok_or_else(lack);
            }
            (Origin::Sums(sums), _) => {
                let mut sum = |terms: &Vec<Term>| -> Result<f64, Failure> {
                    terms.iter().map(|term| Ok(term.of(self.number(term.parameter)?))).sum()
                };
                return Ok(sums.iter().map(&mut sum).collect::<Result<Vec<_>, _>>()?.into());
            }
            (Origin::Worked(worked), _) => {
                if !self.worked.contains_key(&slot) {
                    let output = self.work_out(name, worked)?;
                    self.worked.insert(slot, output);
                }
                return Ok(self.worked[&slot].clone());
            }
        }))
    }

    /// Number by number. One number alone stands for each of a vector.
    fn work_out(&mut self, name: &str, worked: &Worked) -> Result<Output, Failure> {
        let Worked { formula, slots, reduce, is_integer } = worked;
        let inputs: Vec<_> = slots.iter().map(|&slot| self.get(slot)).collect::<Result<_, _>>()?;
        let lists = Vec::from_iter(inputs.iter().map(|input| input.numbers().unwrap_or_default()));
        let length = lists.iter().map(|list| list.len()).max().unwrap_or(1);
        if let Some(odd) = lists.iter().position(|list| ![1, length].contains(&list.len())) {
            let (own, count) = (&formula.names[odd], counted(lists[odd].len(), "number"));
            let detail = format!(
                "in the formula of `{name}`, `{own}` has {count}, and another output {length}"
            );
            return Err(Failure::new(Cause::Unreadable, detail));
        }
        let row = |at: usize| Vec::from_iter(lists.iter().map(|list| list[at % list.len()]));
        let mut numbers = Vec::from_iter((0..length).map(|at| formula.of(&row(at))));
        if let Some(at) = numbers.iter().position(|number| !number.is_finite()) {
            let given = formula
                .names
                .iter()
                .zip(row(at))
                .take(6)
                .map(|(own, value)| format!(" for {own} = {value:?}"));
            let given = Vec::from_iter(given).join(",").replace(", for", ",");
            let detail = format!("the formula of `{name}` gives {}{given}", numbers[at]);
            return Err(Failure::new(Cause::NotFinite, detail));
        }
        if *is_integer {
            numbers.iter_mut().for_each(|number| *number = number.round());
        }
        Ok(match reduce.as_deref().and_then(reduction) {
            Some(way) => reduced(way, &numbers).into(),
            None if inputs.iter().all(|input| matches!(input, Output::Number(_))) => {
                numbers[0].into()
            }
            None => numbers.into(),
        })
    }
}

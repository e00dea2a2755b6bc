//! PEST's parameters as variables. A fixed one is pinned, and a tied one has a formula.

use anyhow::Result;
use zosah::{Rounding, Variable};

use super::{Exchange, exchange::fitted, prior::Priors};
use crate::{
    pest::{Control, Parameter, Transform},
    problem::Written,
    scoring::{Formula, Origin, Scope, Slot, Worked},
    text::{counted, spelling::Spelling},
};

/// From this width on, a field has more digits than any search needs.
const WIDE: usize = 16;

pub struct Variables {
    pub searched: Vec<Variable>,
    pub written: Vec<Written>,
    /// It has a slot for each parameter.
    pub scope: Scope,
}

/// The place of each parameter among the variables. That of a tied one means nothing.
pub fn places(control: &Control) -> Vec<usize> {
    let place = |next: &mut usize, own: &Parameter| {
        let step = usize::from(!matches!(own.transform, Transform::Tied(_)));
        Some(std::mem::replace(next, *next + step))
    };
    control.parameters.iter().scan(0, place).collect()
}

impl Variables {
    pub fn new(control: &Control, exchange: &Exchange, priors: &Priors) -> Result<Self> {
        let mut all = Self { searched: Vec::new(), written: Vec::new(), scope: Scope::default() };
        for (at, parameter) in control.parameters.iter().enumerate() {
            let mut variable = variable(parameter, priors.each[at].is_some());
            if let Some(width) = exchange.widths[at].filter(|&width| width < WIDE) {
                let rounding = rounding(parameter, width)?;
                // Rounding would take a point out of the span of a field's modes.
                if parameter.is_adjustable() && !priors.correlated.contains(&at) {
                    variable.start =
                        rounding.apply(variable.start).clamp(variable.lower, variable.upper);
                    variable.rounding = Some(rounding);
                }
            }
            let origin = if let Transform::Tied(parent) = parameter.transform {
                tie(parameter, &control.parameters[parent], parent)?
            } else {
                let own = all.searched.len();
                all.searched.push(variable.clone());
                Origin::Searched { own, first: own, for_each_case: false }
            };
            all.scope.slots.push(Slot { name: parameter.name.clone(), origin });
            all.written.push(Written { variable, spelling: Spelling::Real });
        }
        Ok(all)
    }
}

fn variable(parameter: &Parameter, has_prior: bool) -> Variable {
    let mut variable = Variable::new(parameter.start);
    variable.name = Some(parameter.name.clone());
    (variable.lower, variable.upper) = (parameter.start, parameter.start);
    if parameter.is_adjustable() {
        (variable.lower, variable.upper) = (parameter.lower, parameter.upper);
        // Without a prior, the scale of the search does not change the answer.
        variable.logarithmic = (has_prior || parameter.is_log()).then_some(parameter.is_log());
    }
    variable
}

/// The value that a field of this width holds in place of another. It must come near the start.
fn rounding(parameter: &Parameter, width: usize) -> Result<Rounding> {
    let &Parameter { start, scale, offset, ref name, .. } = parameter;
    let held = move |value: f64| fitted(value, width).parse().unwrap_or(value);
    let given = start * scale + offset;
    if (held(given) - given).abs() > 0.5 * given.abs() {
        let characters = counted(width, "character");
        let why = format!("a field of {characters} is too narrow for `{name}`: widen it");
        return Err(parameter.place.mistake(why));
    }
    Ok(Rounding::new(move |value| (held(value * scale + offset) - offset) / scale))
}

fn tie(child: &Parameter, parent: &Parameter, slot: usize) -> Result<Origin> {
    let formula = Formula::parse(&format!("{:?} * (parent / {:?})", child.start, parent.start));
    let formula = formula.map_err(|why| child.place.mistake(why))?;
    Ok(Origin::Worked(Worked { formula, slots: vec![slot], reduce: None, is_integer: false }))
}

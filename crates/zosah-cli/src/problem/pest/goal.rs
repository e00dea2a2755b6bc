//! PEST's objective function as a fit: each group is a target, and each unweighted observation a prediction.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use zosah::MAX_ENDS;

use super::{Purpose, prior::Priors, variables};
use crate::{
    pest::{Control, Observation},
    scoring::{Group, Origin, Scope, Scoring, Slot, Target},
};

/// Refuses what cannot be fitted, or not as the files mean it.
pub fn check(control: &Control, purpose: &Purpose) -> Result<()> {
    let weighted = || control.observations.iter().filter(|own| own.is_weighted());
    let differs =
        |own: &&Observation| own.deviation.is_some_and(|sd| (sd * own.weight - 1.0).abs() > 1e-3);
    if !control.parameters.iter().any(|own| own.is_adjustable()) {
        Err(control.parameters[0].place.mistake("no parameter is adjustable"))
    } else if weighted().next().is_none() {
        Err(control.observations[0]
            .place
            .mistake("no observation has a weight, so there is nothing to fit"))
    } else if let Some(own) = weighted().find(differs).filter(|_| purpose.samples) {
        Err(own.place.mistake(format_args!(
            "the `standard_deviation` of `{}` is not 1 / its weight, which --samples takes for its \
             noise: make them agree, or remove the column",
            own.name
        )))
    } else {
        Ok(())
    }
}

/// The `forecasts`, then the other unweighted observations, and then the rest.
pub fn order(control: &Control, forecasts: &[usize]) -> Vec<usize> {
    let named: HashSet<_> = forecasts.iter().collect();
    let mut others =
        Vec::from_iter((0..control.observations.len()).filter(|at| !named.contains(at)));
    others.sort_by_key(|&at| control.observations[at].is_weighted());
    [forecasts, &others].concat()
}

/// The `order` begins with so many `forecasts`.
pub fn scoring(
    control: &Control,
    mut scope: Scope,
    priors: Priors,
    (order, forecasts): (&[usize], usize),
    purpose: &Purpose,
) -> Scoring {
    let (mut scoring, observations) = (Scoring::default(), &control.observations);
    let read = |own: &Observation| Slot { name: own.name.clone(), origin: Origin::Read };
    scope.slots.extend(observations.iter().map(read));
    for (group, members) in groups(observations.iter(), |own| own) {
        let names = members.iter().map(|own| own.name.clone()).collect();
        scoring.targets.push(target(group.to_owned(), &members, names));
    }
    let equations =
        control.equations.iter().enumerate().filter(|(at, _)| !priors.equations.contains(at));
    for (group, members) in groups(equations.map(|(_, own)| own), |own| &own.observation) {
        // With its space, it is the name of no observation.
        let (name, sums) =
            (format!("{group} equations"), members.iter().map(|own| own.terms.clone()));
        scoring.derived.push(scope.slots.len());
        scope.slots.push(Slot { name: name.clone(), origin: Origin::Sums(sums.collect()) });
        let members = Vec::from_iter(members.iter().map(|own| &own.observation));
        scoring.targets.push(target(name, &members, Vec::new()));
    }
    let places = variables::places(control).into_iter().zip(&priors.each);
    scoring.priors = places.filter_map(|(place, prior)| Some((place, (*prior)?))).collect();
    let count = predictions(control, (order, forecasts), purpose);
    scoring.predictions = order[..count].iter().map(|&at| observations[at].name.clone()).collect();
    Scoring { scope, fields: priors.fields, absolute_errors: true, ..scoring }
}

/// How many of the first observations in the `order` are predictions.
fn predictions(
    control: &Control,
    (order, forecasts): (&[usize], usize),
    purpose: &Purpose,
) -> usize {
    let unweighted =
        order[forecasts..].partition_point(|&at| !control.observations[at].is_weighted());
    let adjustable = control.parameters.iter().filter(|own| own.is_adjustable()).count();
    if purpose.intervals && (forecasts > 0 || 2 * (adjustable + unweighted) > MAX_ENDS) {
        forecasts
    } else if purpose.samples && !purpose.intervals && forecasts + unweighted == 0 {
        // Only with predictions is each draw run, which the ensemble of observations needs.
        order.len()
    } else {
        forecasts + unweighted
    }
}

/// The weighted items of each group.
fn groups<'a, T>(
    items: impl Iterator<Item = &'a T>,
    observation: fn(&T) -> &Observation,
) -> BTreeMap<&'a str, Vec<&'a T>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for item in items.filter(|item| observation(item).is_weighted()) {
        groups.entry(&*observation(item).group).or_default().push(item);
    }
    groups
}

fn target(output: String, all: &[&Observation], members: Vec<String>) -> Target {
    let each = |number: fn(&Observation) -> f64| all.iter().map(|own| number(own)).collect();
    Target {
        case: 0,
        output,
        values: each(|own| own.range[0]),
        sigma: each(|own| own.weight.recip()),
        level: None,
        group: Some(Box::new(Group { members, up_to: each(|own| own.range[1]) })),
    }
}

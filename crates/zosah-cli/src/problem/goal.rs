//! Joins `[outputs]`, `[[fit]]` and `[objective]` into what is read and how it is scored.

use std::{
    collections::{BTreeMap, HashSet},
    path::Path,
};

use anyhow::Result;
use zosah::MAX_RESIDUALS;

use super::{
    document::{Entry, Table},
    files::reply_name,
    fits,
    formulas::Binder,
    nomad::Nomad,
    outputs::{self, Form, Reading},
    parameters::Parameters,
    protocol::{OBJECTIVE, Protocol},
};
use crate::{
    scoring::{Origin, SHARED_LEVEL, Scoring, Target},
    text::{counted, suggestion, table::Keys},
};

/// The outputs to read, and their scoring. There is none if the simulator gives only its value.
pub(super) fn read<'a>(
    top: &Table<'a>,
    objective: Option<&Table>,
    (protocol, parameters): (&Protocol, &Parameters),
    folder: &Path,
    binder: &mut Binder<'a>,
) -> Result<(Vec<Reading>, Option<Scoring>)> {
    let (mut readings, mut scoring) = (Vec::new(), Scoring::default());
    let cases = &binder.scope.cases.clone();
    if let Protocol::Dakota(dakota) = protocol
        && let Some(terms) = &dakota.calibration
    {
        scoring
            .targets
            .extend((0..cases.count()).map(|case| Target { case, ..terms.target.clone() }));
        scoring.absolute_errors = terms.has_sigma;
    }
    let mut fit_entries = Vec::new();
    for (number, entry) in (1..).zip(top.items("fit")) {
        let (fits, reading, has_sigma) = fits::read(entry, folder, cases)?;
        add_table(&mut readings, reading, entry)?;
        scoring.absolute_errors |= has_sigma;
        fit_entries.extend(fits.iter().map(|_| entry));
        scoring.add_fits(fits, number);
        if scoring.fits.iter().map(|fit| fit.count()).sum::<usize>() > MAX_RESIDUALS {
            return Err(entry.mistake(format_args!(
                "with this [[fit]], there are more than the limit of {MAX_RESIDUALS} measurements"
            )));
        }
    }
    scoring.limits = protocol.limits();
    let others = binder.scope.slots.iter().map(|slot| &*slot.name);
    let others = others.chain(readings.iter().map(|r| &*r.name)).chain(protocol.output_name());
    let mut taken: HashSet<_> = others.map(str::to_lowercase).collect();
    let mut take = |name: &str, entry: Entry| match taken.insert(name.to_lowercase()) {
        true => Ok(()),
        false => Err(entry.mistake(format_args!("the name `{name}` is taken: choose another"))),
    };
    if let Some(name) = protocol.output_name() {
        binder.add(name, Origin::Read, None);
    }
    if let Some(driver) = top.get("dakota").or(top.get("nomad")) {
        let limited = scoring.limits.iter().map(|limit| &*limit.output);
        for name in limited.chain(protocol.has_count().then_some(Nomad::COUNT)) {
            take(name, driver)?;
            binder.add(name, Origin::Read, None);
        }
    }
    let entries: Vec<_> =
        top.get("outputs").map(Entry::entries).transpose()?.into_iter().flatten().collect();
    for &entry in &entries {
        take(entry.key, entry)?;
        readings.extend(outputs::read(entry, folder, &mut scoring, binder)?);
    }

    let get = |key| objective.and_then(|table| table.get(key));
    let has_residuals = !scoring.fits.is_empty() || !scoring.targets.is_empty();
    add_priors(&mut scoring, parameters, has_residuals)?;
    if scoring.absolute_errors {
        check_levels(&fit_entries, &scoring)?;
    }
    let place = get("label").or(get("file"));
    let maximise = get("maximise").filter(|entry| entry.flag().is_ok_and(|flag| flag));
    if let Some(entry) =
        get("output").or(place).or(get("reduce")).or(maximise).filter(|_| has_residuals)
    {
        return Err(entry.mistake(format_args!(
            "with a [[fit]] or a `target`, the sum of the squared residuals is minimised: remove \
             `{}`, or remove those",
            entry.key
        )));
    }
    let is_bare = entries.is_empty() && cases.is_empty() && scoring.limits.is_empty();
    scoring.objective = match (get("output"), protocol.output_name()) {
        _ if has_residuals => None,
        (Some(entry), _) => Some(named_objective(entry, &entries, protocol)?),
        _ if is_bare && get("reduce").is_none() && !protocol.has_count() => return Ok((readings, None)),
        (None, Some(name)) => Some(name.to_owned()),
        (None, None) if readings.is_empty() || place.is_some() => {
            entries.iter().filter(|own| own.key.eq_ignore_ascii_case(OBJECTIVE)).try_for_each(|&own| take(OBJECTIVE, own))?;
            let file = get("file").map(|entry| reply_name(entry, cases)).transpose()?;
            let form = outputs::form(OBJECTIVE, objective)?;
            readings.push(Reading { name: OBJECTIVE.to_owned(), file, form, reduce: None });
            binder.add(OBJECTIVE, Origin::Read, None);
            Some(OBJECTIVE.to_owned())
        }
        (None, None) => Err(top.get("outputs").unwrap_or(entries[0]).mistake(format_args!(
            r#"there is nothing to optimise: give an output a `target`, or add `output = "{}"` under [objective]"#,
            readings[0].name
        )))?,
    };
    if let Some(entry) = get("reduce") {
        let reading = readings.iter().find(|r| Some(&r.name) == scoring.objective.as_ref());
        let is_one = reading
            .map_or(scoring.objective.as_deref() == protocol.output_name(), |own| {
                matches!(own.form, Form::Labelled(_)) || own.reduce.is_some()
            });
        if is_one && cases.is_empty() {
            return Err(entry.mistake(
                "`reduce` needs a vector or cases, and this objective is one number: read it from a `file` or a `column`, without a `label`",
            ));
        }
        scoring.reduce = Some(outputs::reduce(entry)?.name().to_owned());
    }
    binder.bind(if cases.is_empty() {
        "parameter and no output"
    } else {
        "parameter, output or column of the cases"
    })?;
    scoring.finish(binder.scope.clone(), entries.iter().map(|entry| entry.key));
    Ok((readings, Some(scoring)))
}

fn add_priors(scoring: &mut Scoring, parameters: &Parameters, has_residuals: bool) -> Result<()> {
    for (entry, prior) in parameters.priors() {
        if !has_residuals {
            return Err(entry.mistake("a `prior` is weighed against measurements: add a [[fit]] or a `target`, or remove it"));
        }
        scoring.priors.push(prior);
        scoring.absolute_errors = true;
    }
    scoring.fields = parameters.fields.iter().map(|own| own.field.clone()).collect();
    Ok(())
}

/// Fits of one simulated table share its reading.
fn add_table(readings: &mut Vec<Reading>, new: Reading, entry: Entry) -> Result<()> {
    let known = readings.iter_mut().find(|reading| reading.name == new.name);
    match (known.map(|reading| &mut reading.form), &new.form) {
        (Some(Form::Table(keys, names)), Form::Table(new_keys, new_names)) => {
            let wanted = [&keys.wanted[..], &new_keys.wanted].concat();
            if (Keys { wanted: keys.wanted.clone(), ..new_keys.clone() }) != *keys {
                return Err(entry.mistake(format_args!(
                    "each [[fit]] must read {} with the same keys",
                    new.name
                )));
            }
            keys.wanted = wanted;
            names.extend_from_slice(new_names);
        }
        _ => readings.push(new),
    }
    Ok(())
}

fn named_objective(entry: Entry, outputs: &[Entry], protocol: &Protocol) -> Result<String> {
    let wanted = entry.text()?;
    let names = || outputs.iter().map(|output| output.key).chain(protocol.output_name());
    if names().any(|name| name == wanted) {
        return Ok(wanted.to_owned());
    }
    let advice = match outputs.is_empty() {
        true => "add it under [outputs]".to_owned(),
        false => suggestion(wanted, names()),
    };
    Err(entry.mistake(format_args!("there is no output `{wanted}`: {advice}")))
}

/// The `entries` are those of the fits, one for each.
/// How many numbers an output has, only a simulation shows, and then the solver refuses too few.
fn check_levels(entries: &[Entry], scoring: &Scoring) -> Result<()> {
    const FEWEST: usize = 3;
    let mut counts = BTreeMap::new();
    for (entry, fit) in entries.iter().zip(&scoring.fits) {
        for column in fit.columns.iter().filter(|column| column.fault.is_none()) {
            let Some(name) =
                column.level.as_ref().filter(|&own| !fit.takes_shared || own == SHARED_LEVEL)
            else {
                continue;
            };
            counts.entry(name).or_insert((entry, 0)).1 += column.count();
        }
    }
    let Some((name, (entry, count))) = counts.into_iter().find(|(_, (_, count))| *count < FEWEST)
    else {
        return Ok(());
    };
    let what = match &**name {
        SHARED_LEVEL => {
            "beside a `sigma` or a `prior`, the tables without a `sigma` get a noise level, which"
                .to_owned()
        }
        name => format!("the noise level of `{name}`"),
    };
    let count = counted(count, "measurement");
    Err(entry.mistake(format_args!(
        "{what} cannot be estimated from {count}: it needs {FEWEST}. Give `sigma` as a number"
    )))
}

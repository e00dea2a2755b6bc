//! Joins `[outputs]`, `[[fit]]` and `[objective]` into what is read and how it is scored.

use std::{
    collections::{BTreeMap, HashSet},
    path::Path,
};

use anyhow::Result;
use zosah::{MAX_RESIDUALS, Reduce};

use super::{
    document::{Entry, Table},
    files::name_inside,
    fits,
    nomad::Nomad,
    outputs::{self, Form, Reading},
    parameters::Parameters,
    protocol::{OBJECTIVE, Protocol},
};
use crate::{
    scoring::{SHARED_LEVEL, Scoring},
    text::{counted, suggestion, table::Keys},
};

/// The outputs to read, and their scoring. There is none if the simulator gives only its value.
pub(super) fn read(
    top: &Table,
    objective: Option<&Table>,
    (protocol, parameters): (&Protocol, &Parameters),
    folder: &Path,
) -> Result<(Vec<Reading>, Option<Scoring>)> {
    let (mut readings, mut scoring) = (Vec::new(), Scoring::default());
    let get = |key| objective.and_then(|table| table.get(key));
    if let Protocol::Dakota(dakota) = protocol
        && let Some(terms) = &dakota.calibration
    {
        scoring.targets.push(terms.target.clone());
        scoring.absolute_errors = terms.has_sigma;
    }
    let fit_entries = top.items("fit");
    for &entry in &fit_entries {
        let (fit, reading, has_sigma) = fits::read(entry, folder)?;
        add_table(&mut readings, reading, entry)?;
        scoring.absolute_errors |= has_sigma;
        scoring.fits.push(fit);
    }
    scoring.limits = protocol.limits();
    let of_protocol = || protocol.output_name().into_iter().map(String::from);
    let others = parameters.entries().map(|parameter| parameter.key.to_owned());
    let others = others.chain(readings.iter().map(|r| r.name.clone())).chain(of_protocol());
    let mut taken: HashSet<_> = others.map(|name| name.to_lowercase()).collect();
    let mut take = |name: &str, entry: Entry| match taken.insert(name.to_lowercase()) {
        true => Ok(()),
        false => Err(entry.mistake(format_args!("the name `{name}` is taken: choose another"))),
    };
    if let Some(driver) = top.get("dakota").or(top.get("nomad")) {
        let limited = scoring.limits.iter().map(|limit| &*limit.output);
        limited
            .chain(protocol.has_count().then_some(Nomad::COUNT))
            .try_for_each(|name| take(name, driver))?;
    }
    for entry in top.get("outputs").map(Entry::entries).transpose()?.into_iter().flatten() {
        take(entry.key, entry)?;
        readings.push(outputs::read(entry, folder, &mut scoring)?);
    }
    check_fits(&fit_entries, &scoring)?;

    let has_residuals = !scoring.fits.is_empty() || !scoring.targets.is_empty();
    for (entry, prior) in parameters.priors() {
        if !has_residuals {
            return Err(entry.mistake("a `prior` is weighed against measurements: add a [[fit]] or a `target`, or remove it"));
        }
        scoring.priors.push(prior);
        scoring.absolute_errors = true;
    }
    if has_residuals {
        let is_free = |reading: &&Reading| {
            !matches!(reading.form, Form::Table(..))
                && scoring.targets.iter().all(|target| target.output != reading.name)
        };
        scoring.predictions = readings.iter().filter(is_free).map(|r| r.name.clone()).collect();
    }
    scoring.name_levels();
    check_levels(&fit_entries, &scoring)?;
    let chosen = get("output").or(get("label")).or(get("file")).or(get("reduce"));
    let maximise = get("maximise").filter(|entry| entry.flag().is_ok_and(|flag| flag));
    if let Some(entry) = chosen.or(maximise).filter(|_| has_residuals) {
        return Err(entry.mistake(format_args!(
            "with a [[fit]] or a `target`, the sum of the squared residuals is minimised: remove \
             `{}`, or remove those",
            entry.key
        )));
    }
    let outputs = top.get("outputs").filter(|_| !readings.is_empty());
    scoring.objective = match (get("output"), protocol.output_name(), get("reduce")) {
        _ if has_residuals => None,
        (Some(entry), ..) => Some(named_objective(entry, &readings, protocol)?),
        (None, None, Some(reduce)) if outputs.is_none() || chosen.is_some_and(|e| e.key != "reduce") => {
            take(OBJECTIVE, reduce)?;
            let file = get("file").map(|entry| name_inside(entry.text()?, entry)).transpose()?;
            let form = outputs::form(OBJECTIVE, objective)?;
            readings.push(Reading { name: OBJECTIVE.to_owned(), file, form });
            Some(OBJECTIVE.to_owned())
        }
        (_, _, None) if outputs.is_none() && scoring.limits.is_empty() && !protocol.has_count() => return Ok((readings, None)),
        (None, name, _) => match (name, outputs) {
            (None, Some(entry)) => Err(entry.mistake(format_args!(
                r#"there is nothing to optimise: give an output a `target`, or add `output = "{}"` under [objective]"#,
                readings[0].name
            )))?,
            _ => name.map(String::from),
        },
    };
    if let Some(entry) = get("reduce") {
        let vector = readings.iter().find(|r| Some(&r.name) == scoring.objective.as_ref());
        scoring.reduce = Some(reduce(entry, vector)?.name().to_owned());
    }
    Ok((readings, Some(scoring)))
}

fn reduce(entry: Entry, objective: Option<&Reading>) -> Result<Reduce> {
    if objective.is_none_or(|reading| matches!(reading.form, Form::Labelled(_))) {
        return Err(entry.mistake(
            "`reduce` needs a vector, and this objective is one number: read it from a `file` or a \
             `column`, without a `label`",
        ));
    }
    let written = entry.text()?;
    let way = Reduce::ALL.into_iter().find(|way| way.name().eq_ignore_ascii_case(written));
    way.ok_or_else(|| {
        let ways = Reduce::ALL.map(|way| way.name()).join("`, `");
        entry.mistake(format_args!("`reduce` must be one of `{ways}`"))
    })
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

fn named_objective(entry: Entry, readings: &[Reading], protocol: &Protocol) -> Result<String> {
    let wanted = entry.text()?;
    let names = || readings.iter().map(|reading| &*reading.name).chain(protocol.output_name());
    if names().any(|name| name == wanted) {
        return Ok(wanted.to_owned());
    }
    let advice = match readings.is_empty() {
        true => "add it under [outputs]".to_owned(),
        false => suggestion(wanted, names()),
    };
    Err(entry.mistake(format_args!("there is no output `{wanted}`: {advice}")))
}

fn check_fits(entries: &[Entry], scoring: &Scoring) -> Result<()> {
    let mut count = 0;
    for (entry, fit) in entries.iter().zip(&scoring.fits) {
        count += fit.count();
        if count > MAX_RESIDUALS {
            return Err(entry.mistake(format_args!(
                "with {}, there are more than the limit of {MAX_RESIDUALS} measurements",
                fit.measured
            )));
        }
    }
    Ok(())
}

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

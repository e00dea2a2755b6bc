//! `zosah sample`

use std::{
    io::{self, Write},
    time::Instant,
};

use anyhow::{Result, bail};
use serde_json::{Value, json};
use zosah::{Report, Stop};

use super::{Exit, earlier, job::Job, minima, outputs, say, summary::LISTED, sweep};
use crate::{
    arguments::Sample,
    problem::{Problem, lack_of_scatter},
    run_folder::{Call, Ended},
    study::{Centre, Limit, Spread, Study, percent},
    text::{self, counted},
};

/// The most parameters that the summary names for one output, and the most limits that it lists.
const NAMED: usize = 5;
const LIMITS: usize = 10;

pub fn sample(arguments: &Sample, mut job: Job) -> Result<Exit> {
    let (problem, folder, count) = (job.problem, job.folder, arguments.points.get());
    let began = Instant::now();
    let call = if arguments.scatter { Call::Draws } else { Call::Sample };
    if let Some(lack) =
        lack_of_scatter(&problem.variables, &problem.scope).filter(|_| arguments.scatter)
    {
        bail!("--scatter {lack}");
    }
    let result = folder.result_table()?.filter(|_| arguments.scatter);
    let variables = match &result {
        Some(table) => earlier::starting_at_best(table, problem)?,
        None => problem.variables.clone(),
    };
    let Ended { report, sample, .. } = job.drive(call, true, |options| {
        let options = arguments.width.iter().fold(options, |own, width| own.width(width.get()));
        match arguments.scatter {
            true => options.seed(arguments.seed).scatterer(variables.clone(), count),
            false => options.seed(arguments.seed).sampler(variables.clone(), count),
        }
    })?;

    let x = variables.iter().map(|variable| variable.start).collect();
    let centre = arguments.scatter.then_some(Centre { x, is_result: result.is_some() });
    let planned = report.swept.len();
    if planned < count {
        say(format_args!("note: the problem allows only {}", counted(planned, "distinct point")));
    }
    let study = sample.and_then(|sample| Study::new(&sample, &variables, planned, centre));
    sweep::write_table(&job, call, report.swept.iter().flatten().map(Ok))?;
    study.iter().try_for_each(|study| folder.write_study(call, study))?;

    let first_failure = report.swept.iter().flatten().find_map(|done| done.outcome.failure());
    let all_failed = study.as_ref().is_some_and(|study| study.failed == study.passed.of);
    if report.stop != Stop::Swept {
        say(format_args!("{}: {}", report.stop, report.message));
    } else if let Some(failure) = first_failure.filter(|_| all_failed) {
        let advice = problem.advice_on(&failure.detail);
        say(format_args!("error: every point failed. The first: {failure}{advice}"));
    }
    let out = &mut io::stdout().lock();
    if arguments.json {
        out.write_all(format!("{}\n", json(problem, &report, study.as_ref())).as_bytes())?;
    } else if let Some(study) = &study {
        print(out, study)?;
        let (table, folder) = (call.table(), text::quoted(folder.path()));
        let time = text::duration(began.elapsed().as_secs_f64());
        let evaluations = counted(report.evaluations, "evaluation");
        writeln!(out, "The journal has {evaluations}; this call took {time}.")?;
        writeln!(out, "Each point is in {table}. For a page: zosah report {folder}")?;
    }
    Ok(if all_failed && report.stop == Stop::Swept { Exit::Failed } else { Exit::of(report.stop) })
}

fn print(out: &mut impl Write, study: &Study) -> io::Result<()> {
    writeln!(out, "{}", study.headline())?;
    if study.centre.is_some() {
        let (share, range) = (percent(study.passed.value()), study.passed.range());
        writeln!(out, "The yield is {share}: with 95% confidence, {range}.")?;
        print_limits(out, study)?;
    }
    print_effects(out, study)?;
    study.trends.iter().take(NAMED).try_for_each(|trend| writeln!(out, "{trend}"))
}

fn print_limits(out: &mut impl Write, study: &Study) -> io::Result<()> {
    let row = |(own, limit): (&Spread, &Limit)| {
        let passed = percent(limit.passed.value());
        vec![own.name.clone(), limit.ends(), passed, own.mean_and_sigma(), own.distance()]
    };
    let rows = study.limited().into_iter().map(row).collect();
    print_table(out, &["output", "limit", "passed", "mean ± sigma"], rows, LIMITS)
}

fn print_effects(out: &mut impl Write, study: &Study) -> io::Result<()> {
    let row = |own: &&Spread| {
        let range = own.histogram.ends.map(|end| own.rounded(end)).join(" to ");
        let named = study.strongest(own).into_iter().take(NAMED).map(Study::effect);
        vec![own.name.clone(), range, own.explained(), Vec::from_iter(named).join(", ")]
    };
    let rows = Vec::from_iter(study.explained().iter().map(row));
    if !rows.is_empty() {
        writeln!(out, "The share of each output's variance that a parameter has a part in:")?;
        let most = if study.centre.is_some() { LIMITS } else { LISTED };
        print_table(out, &["output", "range", "explained", "effects"], rows, most)?;
        writeln!(out, "{}", Study::LEGEND)?;
    }
    study.unexplained().iter().try_for_each(|sentence| writeln!(out, "{sentence}"))
}

/// Nothing if there are no rows.
fn print_table(
    out: &mut impl Write,
    header: &[&str],
    mut rows: Vec<Vec<String>>,
    most: usize,
) -> io::Result<()> {
    let count = rows.len();
    rows.truncate(most);
    rows.splice(..0, (count > 0).then(|| header.iter().map(|&title| title.into()).collect()));
    outputs::print_columns(out, &rows)?;
    outputs::print_more(out, count, most)
}

fn json(problem: &Problem, report: &Report, study: Option<&Study>) -> Value {
    let centre = study.and_then(|study| study.centre.as_ref());
    let x = centre.map_or(&report.x, |centre| &centre.x);
    let mut object = json!({
        "x": minima::point(problem, x),
        "f": (*x == report.x).then_some(report.f),
        "evaluations": report.evaluations,
        "failures": report.failures,
        "rounds": report.rounds,
        "stop": report.stop.name(),
        "success": report.stop == Stop::Swept && study.is_some_and(|own| own.failed < own.passed.of),
        "message": report.message,
        "sampled": study.map_or(0, |study| study.passed.of),
        "failed": study.map_or(0, |study| study.failed),
    });
    if problem.has_cases() {
        object["points"] = json!(report.points);
    }
    let Some(study) = study else { return object };
    let by_output = |value: &dyn Fn(&Spread) -> Value| -> Value {
        study.outputs.iter().map(|own| (own.name.clone(), value(own))).collect()
    };
    let by_parameter = |own: &Spread, part: fn(&(f64, f64)) -> f64| {
        let all = own.effects.as_ref().map(|all| problem.names().zip(all.iter().map(part)));
        all.map(Value::from_iter).unwrap_or_default()
    };
    object["effects"] = by_output(&|own| by_parameter(own, |effect| effect.0));
    object["directions"] = by_output(&|own| by_parameter(own, |effect| effect.1));
    object["explained"] = by_output(&|own| json!(own.explained));
    object["means"] = by_output(&|own| json!(own.mean));
    object["sigmas"] = by_output(&|own| json!(own.sigma));
    object["failure_trends"] = json!(study.trends);
    if centre.is_some() {
        object["yield"] = json!(study.passed.value());
        object["yield_interval"] = json!(study.passed.interval);
    }
    let limit = |own: &Spread| {
        let Limit { lower, upper, passed } = own.limit.as_ref()?;
        Some(json!({
            "name": own.name,
            "lower": lower,
            "upper": upper,
            "passed": passed.value(),
            "passed_interval": passed.interval,
        }))
    };
    object["limits"] = study.outputs.iter().filter_map(limit).collect();
    object
}

//! `zosah run`

use anyhow::{Result, ensure};
use zosah::{Classic, Method, Options, Planes, Stop};

use super::{Exit, earlier, job::Job, say, summary::Summary};
use crate::{
    arguments,
    problem::{Problem, Purpose},
    run_folder::{Call, Ended},
    simulator::is_uncounted,
};

pub fn run(arguments: &arguments::Run, mut job: Job) -> Result<Exit> {
    let problem = job.problem;
    let method = method(arguments)?;
    ensure!(
        level(arguments).is_none() || problem.fit().is_some(),
        "--intervals and --level need a fit: add a [[fit]] or a `target` to {}",
        problem.path.display()
    );
    ensure!(
        arguments.samples.is_none() || problem.fit().is_some_and(|fit| !fit.priors.is_empty()),
        "--samples needs a fit with priors: give the parameters in {} a `prior`",
        problem.path.display()
    );
    let (mut source, mut table) = (arguments.start_from.as_ref(), arguments.evaluations.as_ref());
    if let Some(table) = table.take_if(|_| problem.has_cases()) {
        ensure!(
            source.is_none(),
            "with cases, --evaluations only gives a start, as --start-from does: choose one"
        );
        say(format_args!(
            "note: a row is no simulation of a case, so the run only starts at the best of {}",
            table.display()
        ));
        source = Some(table);
    }
    let variables = match source {
        Some(source) => earlier::starting_at_best(source, problem)?,
        None => problem.variables.clone(),
    };
    let known = table.map(|path| earlier::evaluations(path, problem));
    let known = known.transpose()?.unwrap_or_default();

    let Ended { report, findings, forecasts, .. } =
        job.drive(Call::Run, arguments.max_evaluations.is_some(), |options| {
            configure(options, arguments, problem).method(method).known(known).solver_for(variables)
        })?;
    if report.stop == Stop::Failed {
        say(format_args!("error: {}", report.message));
    }
    let comparison = problem.comparison(&report.x, &report.outputs);
    let (findings, forecasts) = (findings.as_ref(), forecasts.as_ref());
    let summary = Summary { problem, report: &report, findings, forecasts, comparison };
    if arguments.json {
        report.note_on_waiting().iter().for_each(|note| say(format_args!("note: {note}")));
        summary.print_json()?;
    } else if !report.f.is_nan() || report.stop != Stop::Failed {
        summary.print(job.folder)?;
    }
    Ok(Exit::of(report.stop))
}

pub fn purpose(arguments: &arguments::Run) -> Purpose {
    let (samples, intervals) = (arguments.samples.is_some(), level(arguments).is_some());
    Purpose { samples, intervals, run_folder: None }
}

fn configure(mut options: Options, arguments: &arguments::Run, problem: &Problem) -> Options {
    if let Some(good_to) = arguments.good_to.or(problem.good_to) {
        options = options.good_to(good_to);
    }
    if let Some(evaluations) = arguments.max_evaluations {
        options = options.max_evaluations(evaluations.get());
    }
    if problem.protocol.has_count() {
        options = options.uncounted(is_uncounted);
    }
    if let Some(starts) = arguments.starts {
        options = options.starts(starts.get());
    }
    if let Some(target) = arguments.target {
        options = options.target(target);
    }
    if let Some(tolerance) = arguments.tolerance {
        options = options.tolerance(tolerance);
    }
    if let Some(level) = level(arguments) {
        options = options.intervals(level);
    }
    if let Some(count) = arguments.samples {
        options = options.samples(count.get());
    }
    if let Some(width) = arguments.width {
        options = options.width(width.get());
    }
    options.eager(arguments.eager).seed(arguments.seed)
}

fn level(arguments: &arguments::Run) -> Option<f64> {
    arguments.level.or(arguments.intervals.then_some(0.95))
}

fn method(arguments: &arguments::Run) -> Result<Method> {
    let given = &arguments.classic;
    if arguments.method == arguments::Method::Adaptive {
        ensure!(
            *given == arguments::Classic::default(),
            "--step-size, --difference-step, --dimension, --period, --ridge and --planes need \
             `--method classic`"
        );
        return Ok(Method::default());
    }
    let default = Classic::default();
    Ok(Method::Classic(Classic {
        step_size: given.step_size,
        difference_step: given.difference_step.unwrap_or(default.difference_step),
        dimension: given.dimension,
        period: given.period.unwrap_or(default.period),
        ridge: given.ridge.unwrap_or(default.ridge),
        planes: given.planes.map_or(default.planes, |planes| match planes {
            arguments::Planes::Coordinate => Planes::Coordinate,
            arguments::Planes::Orthonormal => Planes::Orthonormal,
        }),
    }))
}

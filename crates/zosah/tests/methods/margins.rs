//! Limits that hold although the variables scatter.

use zosah::{
    Case, Options, Outcome, Report, Scatter, Stop, Variable,
    journal::{Incumbent, Reader, Record},
};

fn variables(start: &[f64], scatter: Scatter) -> Vec<Variable> {
    let variable = |&start: &f64| {
        let mut variable = Variable::new(start);
        (variable.lower, variable.upper, variable.scatter) = (0.5, 40.0, Some(scatter));
        variable
    };
    start.iter().map(variable).collect()
}

fn run(
    options: Options,
    variables: Vec<Variable>,
    simulate: impl Fn(&[f64], usize) -> Outcome,
) -> Report {
    let mut solver = options.solver_for(variables).unwrap();
    while let Some(tasks) = solver.ask() {
        for task in tasks {
            solver.tell(task.id, simulate(&task.point.to_vec(), task.case.unwrap_or(0))).unwrap();
        }
    }
    solver.finish().unwrap()
}

/// The least sum of two sides whose product is 100 at least.
fn plate(x: &[f64], _: usize) -> Outcome {
    (x[0] + x[1], vec![x[0] * x[1]]).into()
}

fn area() -> Options {
    Options::new().limits(&[100.0], &[f64::INFINITY])
}

/// The sum of the sides with so many sigmas of 2% each.
fn least(margin: f64) -> f64 {
    20.0 / (1.0 - margin * 0.02 * 2_f64.sqrt()).sqrt()
}

#[test]
fn a_linear_limit_is_kept_by_the_closed_form() {
    let simulate =
        |x: &[f64], _| (x[0] * x[0] + x[1] * x[1], vec![3.0 * x[0] + 4.0 * x[1], x[0]]).into();
    for width in [1, 8, 40] {
        let options =
            Options::new().limits(&[50.0, -9.0], &[f64::INFINITY, 30.0]).margin(2.0).width(width);
        let report = run(options, variables(&[20.0, 3.0], Scatter::Absolute(0.1)), simulate);
        let limit = &report.limits[0];
        assert!(
            report.stop == Stop::Converged && (limit.margin - 1.0).abs() < 0.03,
            "{report}\n{limit:?}"
        );
        assert!(limit.is_active && limit.lower == 50.0 && limit.value >= 50.0 + limit.margin);
        assert!((report.margin_cost.unwrap() / (report.f - 100.0) - 1.0).abs() < 0.03, "{report}");
    }
}

#[test]
fn the_margin_is_that_of_the_slopes_at_the_result() {
    for (width, start) in [(1, [30.0, 30.0]), (4, [1.0, 2.0]), (24, [35.0, 1.0])] {
        let report =
            run(area().margin(3.0).width(width), variables(&start, Scatter::Relative(0.02)), plate);
        assert!(report.success() && report.feasible, "{report}");
        assert!(((report.f - 20.0) / (least(3.0) - 20.0) - 1.0).abs() < 0.05, "{report}");
    }
}

#[test]
fn it_holds_in_each_case_and_for_whole_numbers() {
    let options = area().margin(3.0).width(8);
    let weaker =
        |x: &[f64], case: usize| (x[0] + x[1], vec![x[0] * x[1] * [2.0, 1.0][case]]).into();
    let both = options.clone().cases(vec![Case::new("tt"), Case::new("ss")]);
    let report = run(both, variables(&[20.0; 2], Scatter::Relative(0.02)), weaker);
    assert!(report.success() && (report.f / 2.0 - least(3.0)).abs() < 0.05, "{report}");

    for (integers, best) in [([true, true], 21.0), ([true, false], 20.935)] {
        let report = run(
            options.clone().integers(&integers),
            variables(&[20.0; 2], Scatter::Relative(0.02)),
            plate,
        );
        assert!(report.success() && (report.f - best).abs() < 0.05, "{report}");
    }
}

#[test]
fn margins_that_overlap_leave_no_design() {
    let narrow = Options::new().limits(&[100.0], &[104.0]).margin(3.0).width(4);
    let report = run(narrow, variables(&[20.0; 2], Scatter::Relative(0.02)), plate);
    assert!(!report.feasible && !report.success(), "{report}");
}

#[test]
fn a_resume_may_change_it_and_a_reader_agrees() {
    let folder = tempfile::tempdir().unwrap();
    let (path, mut paid) = (folder.path().join("run.journal"), 0);
    for margin in [0.0, 3.0, 3.0, 1.0, 0.0] {
        let (options, variables) =
            (area().margin(margin).width(4), variables(&[20.0, 9.0], Scatter::Relative(0.02)));
        let goal = options.solver_for(variables.clone()).unwrap().goal().clone();
        let report = run(options.journal(&path), variables, plate);
        assert!(
            report.success() && (report.f - least(margin)).abs() < 0.001 + 0.015 * margin,
            "{margin}: {report}"
        );
        assert_eq!(std::mem::replace(&mut paid, report.evaluations), report.resumed);

        let records = Vec::from_iter(Reader::open(&path).unwrap().map(Result::unwrap));
        let Record::Run(first) = &records[0] else { panic!("a journal begins with its run") };
        let mut incumbent = Incumbent::with_goal(goal, first);
        records.iter().for_each(|record| _ = incumbent.offer(record));
        assert_eq!(incumbent.result().unwrap().point.to_vec(), report.x, "{margin}");
        let points = records.iter().filter_map(|record| match record {
            Record::Evaluation(done) if !done.purpose.is_replicate() => Some(done.point.key()),
            _ => None,
        });
        assert_eq!(points.collect::<std::collections::HashSet<_>>().len() as u64, paid);
    }
}

#[test]
fn a_margin_that_cannot_work_is_refused() {
    let scattered = || variables(&[20.0; 2], Scatter::Absolute(0.1));
    let pinned = area().bounds(&[1.0, 20.0], &[30.0, 20.0]);
    for (options, variables, expected) in [
        (area().margin(-1.0), scattered(), "margin must be a number of sigmas"),
        (
            area().margin(3.0),
            vec![Variable::new(1.0)],
            "neither x[0] nor any other parameter has one",
        ),
        (Options::new().margin(3.0), scattered(), "margin needs a limit"),
        (area().margin(3.0).starts(4), scattered(), "several starts"),
        (pinned.margin(3.0), scattered(), "x[1]: margin needs its slopes"),
    ] {
        let error = options.solver_for(variables).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

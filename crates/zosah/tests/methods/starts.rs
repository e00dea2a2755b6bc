//! Many starts: the minima that are listed are real, distinct and in order.

use zosah::{Discrete, Goal, Options, Outcome, Reduce, Report, Stop, Variable};

use crate::{WIDTHS, case, scramble};

const HIMMELBLAU: [[f64; 2]; 4] =
    [[3.0, 2.0], [-2.805118, 3.131313], [-3.77931, -3.283186], [3.584428, -1.848127]];

fn himmelblau(x: &[f64]) -> f64 {
    (x[0] * x[0] + x[1] - 11.0).powi(2) + (x[0] + x[1] * x[1] - 7.0).powi(2)
}

/// Two minima of −1.0316, two of −0.2155 and two of 2.1043.
fn camel(x: &[f64]) -> f64 {
    let (a, b) = (x[0] * x[0], x[1] * x[1]);
    (4.0 - 2.1 * a + a * a / 3.0) * a + x[0] * x[1] + (4.0 * b - 4.0) * b
}

fn starts(count: u64) -> Options {
    Options::new().starts(count)
}

fn is_near(x: &[f64], y: &[f64]) -> bool {
    x.iter().zip(y).all(|(x, y)| (x - y).abs() < 2e-3)
}

fn counted(report: &Report) -> u64 {
    report.minima.iter().map(|minimum| minimum.count).sum()
}

/// One report for each width.
fn reports<O: Into<Outcome>>(
    options: Options,
    variables: &[Variable],
    simulate: impl Fn(&[f64]) -> O,
) -> [Report; 4] {
    WIDTHS.map(|width| {
        let mut solver = options.clone().width(width).solver_for(variables.to_vec()).unwrap();
        while let Some(tasks) = solver.ask() {
            for task in tasks {
                solver.tell(task.id, simulate(&task.point.to_vec())).unwrap();
            }
        }
        solver.finish().unwrap()
    })
}

fn between(start: f64, lower: f64, upper: f64) -> Variable {
    let mut variable = Variable::new(start);
    (variable.lower, variable.upper) = (lower, upper);
    variable
}

#[test]
fn each_minimum_is_listed_once() {
    let four = case(&[0.0, 0.0], himmelblau).within(&[(-5.0, 5.0)]).with(starts(20));
    four.classic_too().must(|run| {
        let Report { minima, x, .. } = &run.report;
        let is_listed = |known: &[f64; 2]| minima.iter().any(|minimum| is_near(&minimum.x, known));
        run.converged()
            && (minima.len(), counted(&run.report), &minima[0].x) == (4, 20, x)
            && HIMMELBLAU.iter().all(is_listed)
            && minima.iter().all(|minimum| minimum.is_checked)
    });
}

#[test]
fn six_digits_and_maximising_keep_the_order() {
    let printed = |x: &[f64]| -format!("{:.5e}", camel(x)).parse::<f64>().unwrap();
    let options = starts(10_000).maximize(true);
    case(&[1.0, 1.0], printed).within(&[(-3.0, 3.0), (-2.0, 2.0)]).with(options).must(|run| {
        let values: Vec<f64> = run.report.minima.iter().map(|minimum| minimum.f).collect();
        // Starts that find nothing new end the run long before the ceiling.
        let is_thorough = run.report.starts < 1000 && !run.report.may_have_missed;
        let known = [1.0316, 1.0316, 0.2155, 0.2155, -2.1043, -2.1043];
        run.converged() && is_thorough && values.len() == 6 && is_near(&values, &known)
    });
}

#[test]
fn the_first_start_is_the_user_s() {
    let needle = |x: &[f64]| camel(x) - 9.0 * (-1e3 * ((x[0] - 2.0).powi(2) + x[1] * x[1])).exp();
    case(&[2.001, 0.0], needle).within(&[(-3.0, 3.0)]).with(starts(10)).must(|run| {
        run.points[0] == [2.001, 0.0] && is_near(&run.report.x, &[2.0, 0.0]) && run.converged()
    });
}

#[test]
fn a_level_valley_is_one_minimum() {
    let valleys: [fn(&[f64]) -> f64; 4] = [
        |x| (x[0] * x[0] + x[1] * x[1] - 4.0).powi(2),
        |x| 1.0 + (x[0] * x[1] - 2.0).powi(2),
        |x| (x[0] - 1.0).powi(2),
        |_| 1.0,
    ];
    for valley in valleys {
        let level = case(&[1.0, 0.5], valley).within(&[(0.1, 5.0)]).with(starts(20));
        level.must(|run| run.report.minima.len() == 1);
    }
}

#[test]
fn minima_of_one_value_are_no_valley() {
    let waves = case(&[1.0], |x| (5.0 * x[0]).sin().powi(2)).within(&[(-4.7, 4.7)]);
    waves.with(starts(100)).must(|run| run.report.minima.len() == 15);
}

#[test]
fn doubt_is_said_only_where_it_is_due() {
    let bowl = |x: &[f64]| (x[0] - 1.0).powi(2) + 3.0 * (x[1] - x[0]).powi(2);
    let rippled = |x: &[f64]| bowl(x) + 30.0 * x.iter().map(|x| (5.0 * x).sin()).sum::<f64>();
    let doubts = |report: &Report| report.message.contains("may well have been missed");
    case(&[0.0, 0.0], bowl).within(&[(-5.0, 5.0)]).with(starts(20)).must(|run| {
        run.report.minima.len() == 1 && !run.report.may_have_missed && !doubts(&run.report)
    });
    let rippled = case(&[0.0, 0.0], rippled).within(&[(-5.0, 5.0)]).with(starts(20));
    rippled.must(|run| run.report.may_have_missed && doubts(&run.report));
}

#[test]
fn starts_are_spread_over_the_decades_of_a_logarithmic_variable() {
    let waves = |x: &[f64]| x[0].ln().sin() + 0.02 * x[0].ln();
    let decades = case(&[100.0], waves).within(&[(1e-9, 1e3)]).with(starts(20));
    decades.must(|run| run.converged() && (run.report.x[0] / 1.327e-9 - 1.0).abs() < 0.01);
}

#[test]
fn a_fit_finds_its_frequency_and_has_errors() {
    let misfit = |p: &[f64]| -> Vec<f64> {
        let at =
            |t: f64| p[0] * (p[1] * t).sin() - 2.0 * (3.0 * t).sin() + 0.05 * (7.0 * t * t).cos();
        (0..50).map(|k| at(0.2 * f64::from(k))).collect()
    };
    let variables = [between(1.0, 0.0, 5.0), between(1.0, 0.1, 6.0)];
    for report in reports(starts(15).residuals(true), &variables, misfit) {
        assert!(report.stop == Stop::Converged && (report.x[1] - 3.0).abs() < 0.01, "{report}");
        assert!(report.uncertainty.unwrap().standard_errors.iter().all(Option::is_some));
    }
    let goal = Goal::default().reduce(Reduce::MaxAbs);
    for report in reports(starts(15).goal(goal), &variables, misfit) {
        assert!(report.stop == Stop::Converged && report.f <= 0.0501, "{report}");
    }
}

#[test]
fn a_design_lists_only_feasible_minima() {
    let variables = [between(0.0, -5.0, 5.0), between(2.0, -5.0, 5.0)];
    let on_a_circle =
        |x: &[f64]| (x[0].powi(3) + x[1].powi(3) + 0.1 * x[0], vec![x[0] * x[0] + x[1] * x[1]]);
    let limited =
        |lower, upper| starts(20).goal(Goal::default().limit("constraints", lower, upper));
    for report in reports(limited(4.0, 4.0), &variables, on_a_circle) {
        let values: Vec<f64> = report.minima.iter().map(|minimum| minimum.f).collect();
        assert!(values.len() == 3 && is_near(&values, &[-8.2, -8.0008, 5.7977]), "{values:?}");
        assert!(report.stop == Stop::Converged && report.feasible, "{report}");
    }
    let islands = |x: &[f64]| {
        (x[0] * x[0] + x[1] * x[1] + x[0], vec![(2.0 * x[0]).sin() * (2.0 * x[1]).sin()])
    };
    for report in reports(limited(0.8, f64::INFINITY), &variables, islands) {
        assert!(report.stop == Stop::Converged && (report.f - 0.011472).abs() < 1e-5, "{report}");
        assert!(report.minima.iter().all(|minimum| islands(&minimum.x).1[0] >= 0.8));
    }
    for report in reports(limited(2.0, 3.0), &variables, islands) {
        assert_eq!(report.stop, Stop::Infeasible);
        assert!(report.message.ends_with("found no feasible point"), "{report}");
    }
}

#[test]
fn noise_does_not_split_the_minimum_of_a_design() {
    let variables = [between(0.0, -5.0, 5.0), between(0.0, -5.0, 5.0)];
    let noisy = |x: &[f64]| {
        let noise = [scramble(x), scramble(&[x[1], x[0]])].map(|draw| 1e-4 * draw);
        (x[0] + 2.0 * x[1] + noise[0], vec![x[0] * x[0] + x[1] * x[1] + noise[1]])
    };
    for report in reports(starts(20).limits(&[-1.0], &[5.0]), &variables, noisy) {
        assert!(report.stop == Stop::Converged && report.minima.len() == 1, "{report}");
    }
}

#[test]
fn only_allowed_values_are_drawn() {
    let stock = [40.0, 0.5, 1.0, 2.0, 3.5, 7.0, 15.0];
    let mut variables = [between(0.0, -9.5, 9.5), Variable::new(1.0), between(0.0, -1.0, 1.0)];
    variables[0].discrete = Some(Discrete::Integer);
    variables[1].discrete = Some(Discrete::Catalogue(stock.into()));
    let simulate = |x: &[f64]| {
        assert!(x[0].fract() == 0.0 && x[0].abs() <= 9.0 && stock.contains(&x[1]), "{x:?}");
        (x[0] + 0.2).cos() + 0.02 * x[0] + (x[1] / 7.0).ln().powi(2) + (x[2] - 0.3).powi(2)
    };
    for report in reports(starts(20), &variables, simulate) {
        assert!(report.success() && is_near(&report.x, &[-3.0, 7.0, 0.3]), "{report}");
    }

    // Ten switches, whose all-off and all-on settings are the only minima.
    let mut switches = vec![between(0.0, 0.0, 1.0); 10];
    switches.iter_mut().for_each(|switch| switch.discrete = Some(Discrete::Integer));
    let rugged = |x: &[f64]| {
        let on: f64 = x.iter().sum();
        (2.0 * on).min(21.0 - 2.0 * on)
    };
    for report in reports(starts(10), &switches, rugged) {
        assert!(
            report.minima.iter().map(|minimum| minimum.f).eq([0.0, 1.0]),
            "{:?}",
            report.minima
        );
    }

    // There are fewer points than starts. The best is repeated once, to tell roughness from noise.
    for report in reports(starts(10_000), &variables[..1], |x| (x[0] + 0.2).cos() + 0.02 * x[0]) {
        assert!(report.evaluations <= 20 && report.x == [-3.0] && report.success(), "{report}");
    }
}

#[test]
fn several_starts_never_end_above_one() {
    let rugged = |x: &[f64]| (9.0 * x[0]).sin() * (7.0 * x[1]).cos() + 0.1 * himmelblau(x).sqrt();
    for start in [-3.3, 0.4, 2.9] {
        let variables = [between(start, -5.0, 5.0), between(2.1, -5.0, 5.0)];
        let [one, three] = [1, 3].map(|count| reports(starts(count), &variables, rugged));
        assert!(one.iter().zip(&three).all(|(one, three)| three.f <= one.f));
    }
}

//! Outputs that jump, scatter or are printed coarsely, and fits that only crawl.

use zosah::{Options, Outcome, Stop};

use super::{Case, OPEN, Run, SEEDS, WIDTHS, case, scramble, square};

/// The weight of a stepped cantilever, and its deflection as a share of what is allowed. The least is 1.339956.
fn cantilever(x: &[f64]) -> (f64, f64) {
    let deflection = [61.0, 37.0, 19.0, 7.0, 1.0].iter().zip(x).map(|(c, x)| c / x.powi(3)).sum();
    (0.0624 * x.iter().sum::<f64>(), deflection)
}

const LEAST_WEIGHT: f64 = 1.339_956;

type Flaw = fn(f64, &[f64]) -> f64;

/// Smooth within the cells of a mesh, with jumps between them.
fn remeshed(value: f64, x: &[f64]) -> f64 {
    let mesh: Vec<f64> = x.iter().map(|x| (x * 40.0).floor()).collect();
    value * (1.0 + 0.01 * (scramble(&mesh) - 0.5))
}

fn coarse(value: f64, _: &[f64]) -> f64 {
    (value * 200.0).round() / 200.0
}

fn scattered(value: f64, x: &[f64]) -> f64 {
    value * (1.0 + 0.01 * (scramble(&[x[0], x[1], value]) - 0.5))
}

fn flawed(flaw: Flaw, options: Options) -> Case<impl Fn(&[f64]) -> (f64, Vec<f64>)> {
    case(&[7.0; 5], move |x: &[f64]| {
        let (weight, deflection) = cantilever(x);
        (flaw(weight, x), vec![flaw(deflection, x)])
    })
    .within(&[(1.0, 10.0)])
    .with(options)
    .limited(&[(-OPEN, 1.0)])
}

fn excess(run: &Run) -> f64 {
    cantilever(&run.report.x).0 - LEAST_WEIGHT
}

#[test]
fn a_rough_design_stops_by_itself_near_the_best() {
    for flaw in [remeshed, coarse, scattered] {
        flawed(flaw, Options::new()).must(|run| {
            run.report.success()
                && run.report.feasible
                && excess(run) < 0.015
                && cantilever(&run.report.x).1 < 1.006
                && run.report.evaluations < 60 * run.report.rounds.min(25) + 400
        });
    }
}

#[test]
fn a_mesh_whose_jumps_lie_far_apart_does_not_prolong_the_run() {
    let sparse: Flaw = |value, x| {
        value
            * (1.0
                + 0.01 * (scramble(&[(x[0] + x[2] - x[4]).floor(), (x[1] - x[3]).floor()]) - 0.5))
    };
    flawed(sparse, Options::new())
        .must(|run| run.report.success() && excess(run) < 0.015 && run.report.rounds < 250);
}

#[test]
fn what_is_said_to_be_left_holds_in_nine_runs_of_ten() {
    let runs: Vec<Run> = [remeshed, coarse, scattered]
        .into_iter()
        .flat_map(|flaw| WIDTHS.map(|width| (flaw, width)))
        .flat_map(|(flaw, width)| (0..2 * SEEDS).map(move |seed| (flaw, width, seed)))
        .map(|(flaw, width, seed)| {
            let case = flawed(flaw, Options::new().width(width).seed(seed));
            case.run(case.options.clone())
        })
        .filter(|run| run.report.stop == Stop::Good)
        .collect();
    let held = runs.iter().filter(|run| run.is_good_within(excess(run), 1.0)).count();
    assert!(runs.len() >= 36 && 10 * held >= 9 * runs.len(), "{held} of {}", runs.len());
}

#[test]
fn under_scatter_feasible_holds_for_the_mean() {
    flawed(scattered, Options::new()).must(|run| cantilever(&run.report.x).1 <= 1.001);
}

#[test]
fn a_rough_design_that_is_cut_short_holds_a_good_feasible_point() {
    let case = flawed(remeshed, Options::new().width(8).max_evaluations(72));
    for seed in 0..4 {
        let run = case.run(case.options.clone().seed(seed));
        assert!(run.report.feasible && excess(&run) < 0.05, "{:?}", run.report);
    }
}

#[test]
fn a_narrow_smooth_peak_is_not_taken_for_roughness() {
    let peak = |x: &[f64]| 1.0 / (1.0 + 400.0 * (square(x[0] - 1.0) + square(x[1] - 2.0)));
    case(&[1.1, 1.9], |x: &[f64]| (-peak(x), vec![x[0] + x[1]]))
        .limited(&[(-OPEN, 4.0)])
        .must_converge_to(&[1.0, 2.0], -1.0);
}

#[test]
fn fits_and_designs_follow_the_edge_of_a_region_of_failures() {
    // The least that can be reached is 0.5, at (1.5, 1.5).
    let residuals = |x: &[f64]| vec![x[0] - 2.0, x[1] - 2.0];
    let total = |x: &[f64]| residuals(x).into_iter().map(square).sum::<f64>();
    let fails = |x: &[f64]| x[0] + x[1] > 3.0;
    let is_along = |run: &Run| total(&run.report.x) < 0.51;
    case(
        &[0.2, 2.0],
        |x: &[f64]| {
            if fails(x) { Outcome::from(f64::NAN) } else { residuals(x).into() }
        },
    )
    .with(Options::new().residuals(true))
    .must(is_along);
    case(&[0.2, 2.0], |x: &[f64]| {
        if fails(x) { Outcome::from(f64::NAN) } else { (total(x), vec![x[0]]).into() }
    })
    .limited(&[(-OPEN, 5.0)])
    .must(is_along);
}

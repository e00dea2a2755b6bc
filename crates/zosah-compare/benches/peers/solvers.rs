//! Each solver, with all the parallelism that it offers and nothing to stop it but the meter.
//!
//! The meter ends a run with an error, so what a solver returns is of no interest.

use argmin::solver::{
    linesearch::MoreThuenteLineSearch, neldermead::NelderMead, quasinewton::LBFGS,
};
use basin::{Bfgs, CmaEs, DenseMatrix, Executor, FiniteDiff, Lbfgs, Method, Newuoa};
use rayon::prelude::*;

use crate::meter::{Finished, Meter};

pub type Solve = fn(&Meter);

pub const ALL: &[(&str, Solve)] = &[
    ("zosah", zosah),
    ("basin BFGS", basin_bfgs),
    ("basin L-BFGS", basin_lbfgs),
    ("basin NEWUOA", basin_newuoa),
    ("basin CMA-ES", basin_cma_es),
    ("argmin L-BFGS", argmin_lbfgs),
    ("argmin Nelder-Mead", argmin_nelder_mead),
    ("cmaes", cmaes),
];

const ENDLESS: u64 = u64::MAX;
const FIRST_STEP: f64 = 0.3;
const SEED: u64 = 1;

fn zosah(meter: &Meter) {
    let options = zosah::Options::new().workers(meter.workers).target(meter.target);
    let _ = options.minimize(|x: &[f64]| meter.value(x).unwrap_or(f64::NAN), &meter.start());
}

/// CMA-ES's usual population, rounded up so that it fills its rounds.
fn population(meter: &Meter) -> usize {
    let usual = 4 + (3.0 * (meter.problem.start.len() as f64).ln()) as usize;
    usual.next_multiple_of(meter.workers)
}

impl basin::CostFunction for &Meter<'_> {
    type Param = Vec<f64>;
    type Output = f64;
    type Error = Finished;

    fn cost(&self, x: &Vec<f64>) -> Result<f64, Finished> {
        self.value(x)
    }
}

fn basin_bfgs(meter: &Meter) {
    let problem = FiniteDiff::new(meter).gradient_method(Method::Forward);
    let run = Executor::from_start(problem.with_parallel_evaluation(), Bfgs::new(), meter.start());
    let _ = run.max_iter(ENDLESS).run();
}

fn basin_lbfgs(meter: &Meter) {
    let problem = FiniteDiff::new(meter).gradient_method(Method::Forward);
    let run = Executor::from_start(problem.with_parallel_evaluation(), Lbfgs::new(), meter.start());
    let _ = run.max_iter(ENDLESS).run();
}

fn basin_newuoa(meter: &Meter) {
    let solver = Newuoa::new().with_initial_radius(FIRST_STEP).with_final_radius(1e-12);
    let _ = Executor::from_start(meter, solver, meter.start()).max_iter(ENDLESS).run();
}

fn basin_cma_es(meter: &Meter) {
    let solver = CmaEs::<Vec<f64>, DenseMatrix>::new(SEED, FIRST_STEP)
        .with_lambda(population(meter))
        .with_parallel_evaluation();
    let _ = Executor::from_start(meter, solver, meter.start()).max_iter(ENDLESS).run();
}

impl argmin::core::CostFunction for &Meter<'_> {
    type Param = Vec<f64>;
    type Output = f64;

    fn cost(&self, x: &Vec<f64>) -> Result<f64, argmin::core::Error> {
        self.value(x).map_err(|Finished| argmin::core::Error::msg("finished"))
    }
}

/// argmin has no parallel differences of its own.
impl argmin::core::Gradient for &Meter<'_> {
    type Param = Vec<f64>;
    type Gradient = Vec<f64>;

    fn gradient(&self, x: &Vec<f64>) -> Result<Vec<f64>, argmin::core::Error> {
        let step = |x: f64| f64::EPSILON.sqrt() * x.abs().max(1.0);
        let probe = |i: usize| {
            let mut point = x.clone();
            if let Some(moved) = point.get_mut(i) {
                *moved += step(*moved);
            }
            argmin::core::CostFunction::cost(self, &point)
        };
        let probes = (0..x.len() + 1).into_par_iter().with_max_len(1).map(probe);
        let values: Vec<f64> = probes.collect::<Result<_, _>>()?;
        Ok(values.iter().zip(x).map(|(value, &at)| (value - values[x.len()]) / step(at)).collect())
    }
}

fn argmin_lbfgs(meter: &Meter) {
    let solver = LBFGS::new(MoreThuenteLineSearch::new(), 10);
    let run = argmin::core::Executor::new(meter, solver);
    let _ = run.configure(|state| state.param(meter.start())).run();
}

fn argmin_nelder_mead(meter: &Meter) {
    let mut simplex = vec![meter.start(); meter.problem.start.len() + 1];
    for (i, vertex) in simplex[1..].iter_mut().enumerate() {
        vertex[i] += FIRST_STEP;
    }
    let _ = argmin::core::Executor::new(meter, NelderMead::new(simplex)).run();
}

fn cmaes(meter: &Meter) {
    let objective = |x: &cmaes::DVector<f64>| meter.value(x.as_slice()).unwrap_or(f64::MAX);
    let options = cmaes::CMAESOptions::new(meter.start(), FIRST_STEP).seed(SEED);
    let search = options.population_size(population(meter)).build(objective);
    let mut search = search.expect("the options are valid");
    while !meter.is_finished() && search.next_parallel().is_none() {}
}

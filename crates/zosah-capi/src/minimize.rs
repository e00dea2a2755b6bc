//! A whole run in one call, with callbacks.

use std::{ffi::c_void, mem::MaybeUninit};

use zosah::{Expander, MAX_RESIDUALS, Progress};

use crate::{
    boundary::{guard_in, output, required},
    callbacks::{
        Callbacks, Function, zosah_case_simulation, zosah_objective, zosah_observer,
        zosah_residuals, zosah_simulation,
    },
    form::{Form, check_predictions, refuse_design},
    options::zosah_options,
    report::zosah_report,
    run::Run,
    status::{Fault, zosah_status},
};

/// Minimises `objective` from the `n` values of `start`. `user` is passed to it as it is.
///
/// `options` may be null, for the defaults: they have one worker. `*report` is the result, or after
/// an error the best so far, or null if the run never began. Free it in every case.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zosah_minimize(
    objective: zosah_objective,
    user: *mut c_void,
    n: usize,
    start: *const f64,
    options: Option<&zosah_options>,
    report: Option<&mut MaybeUninit<*mut zosah_report>>,
) -> zosah_status {
    // SAFETY: the same contract.
    unsafe { zosah_minimize_observed(objective, None, user, n, start, options, report) }
}

/// `zosah_minimize`, with an `observer` that may be null. It gets the same `user`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zosah_minimize_observed(
    objective: zosah_objective,
    observer: zosah_observer,
    user: *mut c_void,
    n: usize,
    start: *const f64,
    options: Option<&zosah_options>,
    report: Option<&mut MaybeUninit<*mut zosah_report>>,
) -> zosah_status {
    let function = required("objective", objective).map(Function::Value);
    // SAFETY: the same contract.
    unsafe { run(function, observer, user, n, start, options, report) }
}

/// Minimises the sum of the squares of `m` residuals, and says in `(*report)->fit` how well each
/// variable is known. All else is as in `zosah_minimize`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zosah_least_squares(
    residuals: zosah_residuals,
    user: *mut c_void,
    n: usize,
    start: *const f64,
    m: usize,
    options: Option<&zosah_options>,
    report: Option<&mut MaybeUninit<*mut zosah_report>>,
) -> zosah_status {
    // SAFETY: the same contract.
    unsafe { zosah_least_squares_observed(residuals, None, user, n, start, m, options, report) }
}

/// `zosah_least_squares`, with an `observer` that may be null. It gets the same `user`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zosah_least_squares_observed(
    residuals: zosah_residuals,
    observer: zosah_observer,
    user: *mut c_void,
    n: usize,
    start: *const f64,
    m: usize,
    options: Option<&zosah_options>,
    report: Option<&mut MaybeUninit<*mut zosah_report>>,
) -> zosah_status {
    let function = required("residuals", residuals).and_then(|residuals| match m {
        1..=MAX_RESIDUALS => Ok(Function::Residuals(residuals, m)),
        _ => Err(Fault::input(format!("m is {m}, and a fit takes 1 to {MAX_RESIDUALS} residuals"))),
    });
    // SAFETY: the same contract.
    unsafe { run(function, observer, user, n, start, options, report) }
}

/// Minimises a simulation that also gives `k` numbers, which must stay within the options
/// lower_limits and upper_limits. `(*report)->limits` says how they stand.
///
/// `m` is 1, or with the option residuals or reduce the number of residuals or terms. `k` is 0 if
/// there are no limits. All else is as in `zosah_minimize`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zosah_design(
    simulation: zosah_simulation,
    user: *mut c_void,
    n: usize,
    start: *const f64,
    m: usize,
    k: usize,
    options: Option<&zosah_options>,
    report: Option<&mut MaybeUninit<*mut zosah_report>>,
) -> zosah_status {
    // SAFETY: the same contract.
    unsafe { zosah_design_observed(simulation, None, user, n, start, m, k, options, report) }
}

/// `zosah_design`, with an `observer` that may be null. It gets the same `user`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zosah_design_observed(
    simulation: zosah_simulation,
    observer: zosah_observer,
    user: *mut c_void,
    n: usize,
    start: *const f64,
    m: usize,
    k: usize,
    options: Option<&zosah_options>,
    report: Option<&mut MaybeUninit<*mut zosah_report>>,
) -> zosah_status {
    let function = required("simulation", simulation).map(|s| Function::Design(s, Form { m, k }));
    // SAFETY: the same contract.
    unsafe { run(function, observer, user, n, start, options, report) }
}

/// Runs each point in every case that `zosah_add_case` has put into `options`. Each limit holds in
/// each case. The objective is the sum of the cases' values, unless the option residuals or reduce
/// is set. `observer` may be null. All else is as in `zosah_design_observed`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zosah_cases(
    simulation: zosah_case_simulation,
    observer: zosah_observer,
    user: *mut c_void,
    n: usize,
    start: *const f64,
    k: usize,
    options: Option<&zosah_options>,
    report: Option<&mut MaybeUninit<*mut zosah_report>>,
) -> zosah_status {
    let function = required("simulation", simulation).map(|s| Function::Cases(s, k));
    // SAFETY: the same contract.
    unsafe { run(function, observer, user, n, start, options, report) }
}

unsafe fn run(
    function: Result<Function, Fault>,
    observer: zosah_observer,
    user: *mut c_void,
    n: usize,
    start: *const f64,
    options: Option<&zosah_options>,
    report: Option<&mut MaybeUninit<*mut zosah_report>>,
) -> zosah_status {
    guard_in(|host| {
        let report = output("report", report)?;
        let function = function?;
        let is_fit = match function {
            Function::Value(_) => Some(false),
            Function::Residuals(..) => Some(true),
            Function::Design(..) | Function::Cases(..) => None,
        };
        // SAFETY: the header's contract.
        let mut run = unsafe { Run::begin(n, start, options, is_fit) }?;
        let goal = run.with(|solver| solver.goal().clone());
        let (predictions, counts) = (run.predictions, run.counts.clone());
        match (function, &counts[..]) {
            (Function::Cases(..), []) => {
                return Err(Fault::input("there are no cases: add them with zosah_add_case"));
            }
            (Function::Cases(_, k), _) => counts.iter().try_for_each(|&m| {
                Form { m, k }.check(&goal).and(check_predictions(m, predictions))
            })?,
            (_, [_, ..]) => return Err(Fault::input("with cases, call zosah_cases")),
            (Function::Design(_, form), _) => form.check(&goal)?,
            _ => refuse_design(&goal, "zosah_design")?,
        }
        if let Function::Residuals(_, m) | Function::Design(_, Form { m, .. }) = function {
            check_predictions(m, predictions)?;
        }
        let callbacks = Callbacks { function, observer, user, host, goal, predictions, counts };
        let mut expander = Expander::default();
        let observer = |progress: &Progress| callbacks.observe(progress, &mut expander);
        run.end(report, |solver| solver.run_on_threads(&callbacks, observer))
    })
}

//! Ask and tell, for codes that own their loop or their parallelism.

use std::{ffi::c_char, iter::repeat, mem::MaybeUninit};

use parking_lot::Mutex;
use zosah::{Cause, EvalId, MAX_LIMITS, MAX_RESIDUALS, Outcome, Solver, Task};

use crate::{
    boundary::{Lent, array, c_str, guard, output, required},
    form::{self, Form},
    options::zosah_options,
    report::{lend, zosah_report},
    run::Run,
    status::{Fault, Result, zosah_status},
};

/// A run that its caller drives. Any threads may use one solver at once, until it is freed.
pub struct zosah_solver(Mutex<Run>);

/// Points to evaluate, in any order and anywhere.
#[repr(C)]
pub struct zosah_batch {
    /// The number of points.
    pub count: usize,
    /// The number of variables. With cases, the most that any case in the batch has.
    pub n: usize,
    /// The id of each point, for `zosah_tell`.
    pub ids: *const u64,
    /// Point `i` begins at `x + i * n`.
    pub x: *const f64,
    /// With cases, the index of the one to simulate at each point; otherwise null.
    pub cases: *const usize,
    /// How many variables each point has. That is `n`, unless its case sees fewer.
    pub sizes: *const usize,
}

/// Makes a solver that sets out from the `n` values of `start`, or from where its journal ends.
/// Set the option width to the number of points that you evaluate at once. `options` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zosah_solver_new(
    n: usize,
    start: *const f64,
    options: Option<&zosah_options>,
    solver: Option<&mut MaybeUninit<*mut zosah_solver>>,
) -> zosah_status {
    guard(|| {
        let solver = output("solver", solver)?;
        // SAFETY: the header's contract.
        let run = unsafe { Run::begin(n, start, options, None) }?;
        *solver = Box::into_raw(Box::new(zosah_solver(Mutex::new(run))));
        Ok(())
    })
}

/// Frees a solver. All that it was told is in its journal.
#[unsafe(no_mangle)]
pub extern "C" fn zosah_solver_free(solver: Option<Box<zosah_solver>>) {
    guard(|| {
        if let Some(solver) = solver {
            solver.0.into_inner().with(Solver::finish)?;
        }
        Ok(())
    });
}

/// Gets the next points: `most` at most, or with 0 as many as are ready and fit in about 32 MB.
///
/// No point comes twice, so the batch is empty while the solver waits to be told. Once the run has
/// ended, this returns `ZOSAH_FINISHED` and `*batch` is null.
#[unsafe(no_mangle)]
pub extern "C" fn zosah_ask(
    solver: Option<&zosah_solver>,
    most: usize,
    batch: Option<&mut MaybeUninit<*mut zosah_batch>>,
) -> zosah_status {
    let mut finished = false;
    let status = guard(|| {
        let batch = output("batch", batch)?;
        with(solver, |solver| {
            match if most == 0 { solver.ask() } else { solver.ask_at_most(most) } {
                Some(tasks) => *batch = lend_batch(&tasks, solver.dimension()),
                None => finished = true,
            }
        })
    });
    if finished { zosah_status::ZOSAH_FINISHED } else { status }
}

/// Frees a batch. Its points may be told before or after.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zosah_batch_free(batch: *mut zosah_batch) {
    // SAFETY: the header's contract.
    unsafe { Lent::free(batch) }
}

/// Gives the value of a point; NaN and the infinities are failures. It is in the journal when this
/// returns. An id that is not awaited is `ZOSAH_ERROR_INPUT`, and changes nothing.
#[unsafe(no_mangle)]
pub extern "C" fn zosah_tell(solver: Option<&zosah_solver>, id: u64, f: f64) -> zosah_status {
    guard(|| tell(solver, id, f.into()))
}

/// Gives the `m` residuals of a point, to a solver that has the option residuals. The point fails
/// if one of them is not finite, or if the start had another number of them. Any predictions
/// follow them, and count in `m`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zosah_tell_residuals(
    solver: Option<&zosah_solver>,
    id: u64,
    m: usize,
    residuals: *const f64,
) -> zosah_status {
    guard(|| {
        // SAFETY: the header's contract.
        let residuals = unsafe { array("residuals", residuals, m, MAX_RESIDUALS) }?;
        with_predictions(solver, m, |solver, p| {
            form::refuse_design(solver.goal(), "zosah_tell_design")?;
            if !solver.goal().is_fit() {
                return Err(Fault::input("residuals can be told only with the option residuals"));
            }
            let outcome = form::outcome(solver.goal(), residuals.to_vec(), Vec::new(), p);
            Ok(solver.tell(EvalId(id), outcome)?)
        })
    })
}

/// Gives what a point simulated, to a solver that has limits or the option reduce. The arguments
/// are those of `zosah_simulation`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zosah_tell_design(
    solver: Option<&zosah_solver>,
    id: u64,
    m: usize,
    f: *const f64,
    k: usize,
    c: *const f64,
) -> zosah_status {
    guard(|| {
        // SAFETY: the header's contract.
        let (f, c) = unsafe { (array("f", f, m, MAX_RESIDUALS)?, array("c", c, k, MAX_LIMITS)?) };
        with_predictions(solver, m, |solver, p| {
            Form { m, k }.check(solver.goal())?;
            let outcome = form::outcome(solver.goal(), f.to_vec(), c.to_vec(), p);
            Ok(solver.tell(EvalId(id), outcome)?)
        })
    })
}

/// Says that a point has no value, and why.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zosah_tell_failure(
    solver: Option<&zosah_solver>,
    id: u64,
    reason: *const c_char,
) -> zosah_status {
    guard(|| {
        // SAFETY: the header's contract.
        let reason = unsafe { c_str("reason", reason) }?.to_string_lossy();
        tell(solver, id, Outcome::failed(Cause::Error, reason))
    })
}

/// Gets the report so far, and leaves the run as it is.
#[unsafe(no_mangle)]
pub extern "C" fn zosah_solver_report(
    solver: Option<&zosah_solver>,
    report: Option<&mut MaybeUninit<*mut zosah_report>>,
) -> zosah_status {
    guard(|| {
        let report = output("report", report)?;
        with(solver, |solver| *report = lend(&solver.report(), solver.goal()))
    })
}

/// Ends the run if it goes on, closes its journal and trace, and gets the report. Free that after
/// an error too.
#[unsafe(no_mangle)]
pub extern "C" fn zosah_finish(
    solver: Option<&zosah_solver>,
    report: Option<&mut MaybeUninit<*mut zosah_report>>,
) -> zosah_status {
    guard(|| {
        let report = output("report", report)?;
        required("solver", solver)?.0.lock().end(report, Solver::finish)
    })
}

fn with<T>(solver: Option<&zosah_solver>, body: impl FnOnce(&mut Solver) -> T) -> Result<T> {
    Ok(required("solver", solver)?.0.lock().with(body))
}

/// The same for telling `m` numbers. `body` also gets how many of them are predictions.
fn with_predictions(
    solver: Option<&zosah_solver>,
    m: usize,
    body: impl FnOnce(&mut Solver, usize) -> Result<()>,
) -> Result<()> {
    let mut run = required("solver", solver)?.0.lock();
    let p = run.predictions;
    form::check_predictions(m, p)?;
    run.with(|solver| body(solver, p))
}

/// An outcome of the wrong kind is the program's mistake, and must not cost its point.
fn tell(solver: Option<&zosah_solver>, id: u64, outcome: Outcome) -> Result<()> {
    with(solver, |solver| {
        if outcome.failure().is_none() {
            form::refuse_design(solver.goal(), "zosah_tell_design")?;
            if solver.goal().is_fit() {
                return Err(Fault::input("a fit must be told residuals, not a value"));
            }
        }
        Ok(solver.tell(EvalId(id), outcome)?)
    })?
}

fn lend_batch(tasks: &[Task], dimension: usize) -> *mut zosah_batch {
    let n = tasks.iter().map(|task| task.point.dimension()).max().unwrap_or(dimension);
    let padded = |task: &Task| task.point.to_vec().into_iter().chain(repeat(0.0)).take(n);
    Lent::into_raw(|backing| zosah_batch {
        count: tasks.len(),
        n,
        ids: backing.array(tasks.iter().map(|task| task.id.0)),
        x: backing.array(tasks.iter().flat_map(padded)),
        cases: backing.array(tasks.iter().filter_map(|task| task.case)),
        sizes: backing.array(tasks.iter().map(|task| task.point.dimension())),
    })
}

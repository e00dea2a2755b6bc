//! The program's functions, as an objective and an observer.

use std::{
    ffi::{c_int, c_void},
    ops::ControlFlow,
};

use zosah::{
    Cause, Expander, Goal, Outcome, Progress,
    exec::{Abort, Call, Halt, Objective},
};

use crate::{
    floating_point::HostMode,
    form::{self, Form},
};

/// What an objective returns to end the whole run. No error code of a simulation is likely to
/// have this value.
pub const ZOSAH_ABORT: c_int = -1000000;

/// Writes the value at `x` to `f` and returns 0. Any other code, NaN or an infinity makes a failed
/// point, which the search goes around; but `ZOSAH_ABORT` ends the run.
///
/// It is called on the workers' threads. `worker` counts from 0, and one worker always has the same
/// thread. It must return: no `longjmp`, and no exception.
pub type zosah_objective = Option<
    unsafe extern "C" fn(
        n: usize,
        x: *const f64,
        f: *mut f64,
        worker: usize,
        user: *mut c_void,
    ) -> c_int,
>;

/// Writes the `m` residuals at `x` to `r` and returns 0. One that is not finite, or is left unset,
/// makes a failed point. With the option predictions, the last so many of the `m` are predicted
/// numbers instead. All else is as for `zosah_objective`.
pub type zosah_residuals = Option<
    unsafe extern "C" fn(
        n: usize,
        x: *const f64,
        m: usize,
        r: *mut f64,
        worker: usize,
        user: *mut c_void,
    ) -> c_int,
>;

/// Writes the objective at `x` to `f`, and the `k` numbers that have limits to `c`, and returns 0.
///
/// `f` has `m` places: one for a value, or more for the residuals of a fit or the terms to reduce.
/// A number that is not finite, or is left unset, makes a failed point. All else is as for
/// `zosah_objective`.
pub type zosah_simulation = Option<
    unsafe extern "C" fn(
        n: usize,
        x: *const f64,
        m: usize,
        f: *mut f64,
        k: usize,
        c: *mut f64,
        worker: usize,
        user: *mut c_void,
    ) -> c_int,
>;

/// Simulates the case with the index `which`. `n` and `x` are the variables of that case, and `m` is
/// its own count. All else is as for `zosah_simulation`.
pub type zosah_case_simulation = Option<
    unsafe extern "C" fn(
        which: usize,
        n: usize,
        x: *const f64,
        m: usize,
        f: *mut f64,
        k: usize,
        c: *mut f64,
        worker: usize,
        user: *mut c_void,
    ) -> c_int,
>;

/// Called on the caller's thread after each evaluation, and twenty times a second between them.
/// A return other than 0 stops the run as `ZOSAH_STOP_INTERRUPTED`.
pub type zosah_observer =
    Option<unsafe extern "C" fn(progress: *const zosah_progress, user: *mut c_void) -> c_int>;

/// A run so far. It lasts until the observer returns.
#[repr(C)]
pub struct zosah_progress {
    /// The number of variables.
    pub n: usize,
    /// The best point so far, or the start.
    pub x: *const f64,
    /// The value at `x`, or NaN if no point has one yet.
    pub f: f64,
    /// How many points were paid for.
    pub evaluations: u64,
    /// How many of them failed.
    pub failures: u64,
    /// The limit on `evaluations`.
    pub budget: u64,
    /// How many rounds have begun.
    pub rounds: u64,
    /// How many steps are complete.
    pub steps: u64,
    /// How long the run has taken.
    pub seconds: f64,
    /// How far the worst limit is missed at `x`, or 0 if `x` is feasible.
    pub violation: f64,
}

#[derive(Clone, Copy)]
pub(crate) enum Function {
    Value(unsafe extern "C" fn(usize, *const f64, *mut f64, usize, *mut c_void) -> c_int),
    /// With their number.
    Residuals(
        unsafe extern "C" fn(usize, *const f64, usize, *mut f64, usize, *mut c_void) -> c_int,
        usize,
    ),
    Design(Simulation, Form),
    /// With the count of limited numbers.
    Cases(CaseSimulation, usize),
}

/// cbindgen:ignore
type Simulation = unsafe extern "C" fn(
    usize,
    *const f64,
    usize,
    *mut f64,
    usize,
    *mut f64,
    usize,
    *mut c_void,
) -> c_int;

/// cbindgen:ignore
type CaseSimulation = unsafe extern "C" fn(
    usize,
    usize,
    *const f64,
    usize,
    *mut f64,
    usize,
    *mut f64,
    usize,
    *mut c_void,
) -> c_int;

pub(crate) struct Callbacks<'a> {
    pub function: Function,
    pub observer: zosah_observer,
    pub user: *mut c_void,
    pub host: &'a HostMode,
    pub goal: Goal,
    pub predictions: usize,
    /// The `m` of each case.
    pub counts: Vec<usize>,
}

// SAFETY: `user` is only handed back, and a caller who asks for workers shares it knowingly.
unsafe impl Sync for Callbacks<'_> {}

impl Objective for Callbacks<'_> {
    type State = ();

    fn state(&self, _: usize) -> Result<(), Abort> {
        Ok(())
    }

    fn evaluate(&self, (): &mut (), call: &Call<'_>) -> Result<Outcome, Halt> {
        let (n, x, worker, user) = (call.x.len(), call.x.as_ptr(), call.worker, self.user);
        let (code, outcome) = match self.function {
            Function::Value(objective) => {
                let mut f = f64::NAN;
                // SAFETY: the pointers are valid for the call, and the function is the caller's.
                (self.host.call(|| unsafe { objective(n, x, &mut f, worker, user) }), f.into())
            }
            Function::Residuals(residuals, m) => {
                // SAFETY: as above.
                self.gather(Form { m, k: 0 }, |r, _| unsafe { residuals(n, x, m, r, worker, user) })
            }
            Function::Design(simulate, form @ Form { m, k }) => {
                // SAFETY: as above.
                self.gather(form, |f, c| unsafe { simulate(n, x, m, f, k, c, worker, user) })
            }
            Function::Cases(simulate, k) => {
                let which = call.case.unwrap_or_default();
                let m = self.counts[which];
                // SAFETY: as above.
                let call = |f, c| unsafe { simulate(which, n, x, m, f, k, c, worker, user) };
                self.gather(Form { m, k }, call)
            }
        };
        match code {
            0 => Ok(outcome),
            ZOSAH_ABORT => Err(Abort::error("the objective aborted the run").into()),
            code => Ok(Outcome::failed(Cause::Error, format!("the objective returned {code}"))),
        }
    }
}

impl Callbacks<'_> {
    /// The code of a `call`, and the outcome of the numbers that it has written.
    fn gather(&self, form: Form, call: impl Fn(*mut f64, *mut f64) -> c_int) -> (c_int, Outcome) {
        let (mut f, mut c) = (vec![f64::NAN; form.m], vec![f64::NAN; form.k]);
        let code = self.host.call(|| call(f.as_mut_ptr(), c.as_mut_ptr()));
        (code, form::outcome(&self.goal, f, c, self.predictions))
    }

    pub fn observe(&self, progress: &Progress, expander: &mut Expander) -> ControlFlow<()> {
        let Some(observer) = self.observer else { return ControlFlow::Continue(()) };
        let &Progress {
            x,
            f,
            evaluations,
            failures,
            budget,
            rounds,
            steps,
            elapsed,
            violation,
            ..
        } = progress;
        let (n, x, seconds) = (x.dimension(), expander.expand(x).as_ptr(), elapsed.as_secs_f64());
        let progress = zosah_progress {
            n,
            x,
            f,
            evaluations,
            failures,
            budget,
            rounds,
            steps,
            seconds,
            violation,
        };
        // SAFETY: as for the objective.
        match self.host.call(|| unsafe { observer(&progress, self.user) }) {
            0 => ControlFlow::Continue(()),
            _ => ControlFlow::Break(()),
        }
    }
}

//! The handle that holds options. They go by name, so a new one changes no signature.

mod choices;
mod fields;

use std::{ffi::c_char, mem::MaybeUninit};

use zosah::{Case, MAX_CATALOGUE, MAX_VARIABLES, Value};

use self::choices::Choices;
use crate::{
    boundary::{array, c_str, guard, output, required},
    status::{Result, zosah_status},
};

/// The longest array that an option takes: 2 GiB.
const LONGEST_ARRAY: usize = 1 << 28;

/// The choices of a run. A run copies them, so one handle can serve many.
pub struct zosah_options(Choices);

/// A copy of what the handle holds, or the defaults if it is null.
pub(crate) fn choices_of(options: Option<&zosah_options>) -> Choices {
    options.map_or_else(Choices::default, |options| options.0.clone())
}

/// Makes options: a copy of `original`, or the defaults if that is null.
#[unsafe(no_mangle)]
pub extern "C" fn zosah_options_new(
    original: Option<&zosah_options>,
    options: Option<&mut MaybeUninit<*mut zosah_options>>,
) -> zosah_status {
    guard(|| {
        let options = output("options", options)?;
        *options = Box::into_raw(Box::new(zosah_options(choices_of(original))));
        Ok(())
    })
}

/// Frees options. Null is allowed, as in every `_free`.
#[unsafe(no_mangle)]
pub extern "C" fn zosah_options_free(options: Option<Box<zosah_options>>) {
    drop(options);
}

/// Sets a count or a switch (0 or 1). A real option may be set this way too.
///
/// Counts: workers, width, seed, starts, max_evaluations, max_steps, max_failures_in_a_row,
/// predictions, samples, stack_size, cache_size, cache_bytes, classic.dimension, classic.period.
/// Switches: maximize, pinned, trust_journal, retry_failed, keep_history, keep_outputs, residuals (a
/// fit by ask and tell), absolute_errors, eager, one_based (messages say x(1), not x[0]),
/// adaptive.planes, adaptive.secant, adaptive.speculation.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zosah_set_integer(
    options: Option<&mut zosah_options>,
    name: *const c_char,
    value: i64,
) -> zosah_status {
    // SAFETY: the header's contract.
    unsafe { set(options, name, |_| Ok(value.into())) }
}

/// Sets target, good_to, tolerance, max_time (seconds), loss_scale, intervals (their level),
/// margin (in sigmas), classic.step_size, classic.difference_step or classic.ridge.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zosah_set_real(
    options: Option<&mut zosah_options>,
    name: *const c_char,
    value: f64,
) -> zosah_status {
    // SAFETY: the header's contract.
    unsafe { set(options, name, |_| Ok(value.into())) }
}

/// Sets journal or trace (paths), fingerprint, good_to (such as "1%"), method ("adaptive" or
/// "classic"), classic.planes ("coordinate" or "orthonormal"), loss ("linear", "soft_l1",
/// "huber", "cauchy" or "arctan") or reduce ("max", "min", "max_abs", "abs_sum", "mean" or
/// "sum").
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zosah_set_text(
    options: Option<&mut zosah_options>,
    name: *const c_char,
    value: *const c_char,
) -> zosah_status {
    // SAFETY: the header's contract.
    unsafe { set(options, name, |name| c_str(name, value).map(choices::text)) }
}

/// Sets lower, upper, scales, scatter, logarithmic and integers (0 or 1), prior_mean, prior_sigma
/// (infinite for none) or prior_logarithmic (0 or 1), with one value for each variable.
/// Or lower_limits and upper_limits, with one for each limited number.
/// Or noise_groups, with a whole number for each residual (negative for a level of 1).
/// Or known_x (one point after another), known_f or known_residuals, known_constraints and
/// known_predictions: evaluations already made.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zosah_set_array(
    options: Option<&mut zosah_options>,
    name: *const c_char,
    length: usize,
    values: *const f64,
) -> zosah_status {
    // SAFETY: the header's contract.
    unsafe {
        set(options, name, |name| array(name, values, length, LONGEST_ARRAY).map(Value::from))
    }
}

/// Lets the variable at `index`, from 0, take only these `count` values, in any order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zosah_set_catalogue(
    options: Option<&mut zosah_options>,
    index: usize,
    count: usize,
    values: *const f64,
) -> zosah_status {
    guard(|| {
        let choices = &mut required("options", options)?.0;
        // SAFETY: the header's contract.
        choices
            .set_catalogue(index, unsafe { array("the catalogue", values, count, MAX_CATALOGUE) }?);
        Ok(())
    })
}

/// Adds a case: one of the simulations of each point, which gives `m` residuals or terms, or 1 for a
/// value. It gets the `count` variables with these indices, from 0, or all of them if `count` is 0.
/// A journal knows it by its `name`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zosah_add_case(
    options: Option<&mut zosah_options>,
    name: *const c_char,
    m: usize,
    count: usize,
    variables: *const usize,
) -> zosah_status {
    guard(|| {
        let choices = &mut required("options", options)?.0;
        // SAFETY: the header's contract.
        let (name, variables) = unsafe {
            (c_str("the case's name", name)?, array("variables", variables, count, MAX_VARIABLES)?)
        };
        choices.add_case(Case::new(name.to_string_lossy()).variables(variables.to_vec()), m);
        Ok(())
    })
}

unsafe fn set(
    options: Option<&mut zosah_options>,
    name: *const c_char,
    value: impl FnOnce(&str) -> Result<Value>,
) -> zosah_status {
    guard(|| {
        let choices = &mut required("options", options)?.0;
        // SAFETY: the header's contract.
        let name = unsafe { c_str("the option's name", name) }?.to_string_lossy();
        choices.set(&name, value(&name)?)
    })
}

//! Fields: how the variables of a prior go together.

use std::ffi::c_char;

use zosah::{Error, Field, InvalidInput, MAX_VARIABLES};

use super::{LONGEST_ARRAY, zosah_options};
use crate::{
    boundary::{array, c_str, guard, required},
    status::{Result, zosah_status},
};

/// Makes a field of `count` variables that have priors and are not pinned: those with these indices,
/// from 0, or the first `count` if `variables` is null. The `size` numbers of `coordinates` are a row of
/// `axes` for each of them, and `lengths` has a number for each axis. At d lengths their correlation
/// is exp(-d) if `kernel` is "exponential", and exp(-d * d) if it is "gaussian".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zosah_add_kernel_field(
    options: Option<&mut zosah_options>,
    count: usize,
    variables: *const usize,
    size: usize,
    coordinates: *const f64,
    axes: usize,
    lengths: *const f64,
    kernel: *const c_char,
) -> zosah_status {
    guard(|| {
        let choices = &mut required("options", options)?.0;
        // SAFETY: the header's contract.
        let (members, coordinates, lengths, kernel) = unsafe {
            (
                members(count, variables)?,
                array("coordinates", coordinates, size, LONGEST_ARRAY)?,
                array("lengths", lengths, axes, LONGEST_ARRAY)?,
                c_str("kernel", kernel)?.to_string_lossy(),
            )
        };
        let field = kernel.parse().and_then(|it| Field::kernel(members, coordinates, lengths, it));
        choices.add_field(field.map_err(Error::from)?);
        Ok(())
    })
}

/// Makes such a field from the `size` numbers of its `covariance`: `count` rows of `count`, of ln x
/// where a prior is logarithmic. The diagonal sizes each prior that prior_sigma leaves infinite or
/// unset.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zosah_add_covariance_field(
    options: Option<&mut zosah_options>,
    count: usize,
    variables: *const usize,
    size: usize,
    covariance: *const f64,
) -> zosah_status {
    // SAFETY: the header's contract.
    unsafe {
        add_sized(options, count, variables, "covariance", size, covariance, Field::covariance)
    }
}

/// Makes such a field from the `size` numbers of an `ensemble`: a row of `count` for each draw, of
/// ln x where a prior is logarithmic. Their scatter sizes each prior that prior_sigma leaves infinite
/// or unset. The centre is prior_mean.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zosah_add_ensemble_field(
    options: Option<&mut zosah_options>,
    count: usize,
    variables: *const usize,
    size: usize,
    ensemble: *const f64,
) -> zosah_status {
    // SAFETY: the header's contract.
    unsafe { add_sized(options, count, variables, "ensemble", size, ensemble, Field::ensemble) }
}

/// Adds a field that has sigmas of its own.
unsafe fn add_sized(
    options: Option<&mut zosah_options>,
    count: usize,
    variables: *const usize,
    name: &str,
    size: usize,
    values: *const f64,
    make: fn(Vec<usize>, &[f64]) -> std::result::Result<Field, InvalidInput>,
) -> zosah_status {
    guard(|| {
        let choices = &mut required("options", options)?.0;
        // SAFETY: the caller's promise.
        let (members, values) =
            unsafe { (members(count, variables)?, array(name, values, size, LONGEST_ARRAY)?) };
        let field = make(members, values).map_err(Error::from)?;
        choices.sized_fields.push(field.clone());
        choices.add_field(field);
        Ok(())
    })
}

unsafe fn members(count: usize, variables: *const usize) -> Result<Vec<usize>> {
    if variables.is_null() && count <= MAX_VARIABLES {
        return Ok((0..count).collect());
    }
    // SAFETY: the caller's promise.
    Ok(unsafe { array("variables", variables, count, MAX_VARIABLES) }?.to_vec())
}

//! Results that go by name, so that a new one changes no struct.

use std::{
    ffi::{CStr, c_char},
    mem::MaybeUninit,
    slice,
};

use zosah::{Draw, End, EndKind, Posterior, Report};

use crate::{
    boundary::{Backing, c_str, guard, required},
    report::zosah_report,
    status::{Fault, zosah_status},
};

/// One of a report's results that go by name. `zosah_result` looks them up.
#[repr(C)]
pub struct zosah_named {
    /// Its name.
    pub name: *const c_char,
    /// How many numbers it has.
    pub count: usize,
    /// Those numbers, or null if there are none.
    pub values: *const f64,
}

/// Gets the numbers of the result with this `name`. They are freed with the report. `*count` is 0
/// and `*values` null if this run has no such result. `count` may be null.
///
/// One for each of a fit's p predictions: predictions, prediction_errors.
/// A low and a high end for each variable or prediction: intervals, prediction_intervals.
/// A 0 or 1 for each of those 2 (n + p) ends: unsure_ends.
/// One for each limit: margins. With a margin, one number: margin_cost.
/// One for each group, by rising label: noise_levels.
/// With the option samples, a row for each draw: samples (n numbers), sample_predictions (p) and
/// sample_misfits (one). A row of p for each of some draws of the prior: prior_predictions. NaN stands
/// for a draw that was not run, or failed. One number: samples_sound (0 or 1).
/// The 5%, 50% and 95% points of each prediction: prediction_quantiles, prior_quantiles.
/// For a fit in the prior's modes, how many it searched: modes.
/// One number: misfit, negative_log_likelihood, autocorrelation, rough (0 or 1), nonlinear (0 or 1),
/// points (which differs from the evaluations if there are cases).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zosah_result(
    report: Option<&zosah_report>,
    name: *const c_char,
    count: Option<&mut MaybeUninit<usize>>,
    values: Option<&mut MaybeUninit<*const f64>>,
) -> zosah_status {
    guard(|| {
        let count = count.map(|count| count.write(0));
        let values = required("values", values)?.write(std::ptr::null());
        let report = required("report", report)?;
        // SAFETY: the header's contract. The report's list came from `lend`, and is never empty.
        let (name, found) = unsafe {
            let name = c_str("the result's name", name)?;
            let all = slice::from_raw_parts(report.results, report.result_count);
            (name.to_string_lossy(), all.iter().find(|one| CStr::from_ptr(one.name) == name))
        };
        let found = found.ok_or_else(|| Fault::input(format!("{name} is not a result")))?;
        *values = found.values;
        count.into_iter().for_each(|count| *count = found.count);
        Ok(())
    })
}

pub(crate) fn lend(report: &Report, is_fit: bool, backing: &mut Backing) -> Vec<zosah_named> {
    let lend = |(name, values): (&str, Vec<f64>)| zosah_named {
        name: backing.text(name),
        count: values.len(),
        values: backing.array(values),
    };
    named(report, is_fit).into_iter().map(lend).collect()
}

fn named(report: &Report, is_fit: bool) -> Vec<(&'static str, Vec<f64>)> {
    let (known, likelihood) = (report.uncertainty.as_ref(), report.likelihood.as_ref());
    let error =
        |i: usize| known.and_then(|known| *known.prediction_errors.get(i)?).unwrap_or(f64::NAN);
    let found = known.and_then(|known| known.intervals.as_ref());
    let [own, predicted]: [&[End]; 2] = found.map_or([&[], &[]], |found| {
        [found.parameters.as_flattened(), found.predictions.as_flattened()]
    });
    let values = |ends: &[End]| ends.iter().map(|end| end.value).collect();
    let unsure = own.iter().chain(predicted).map(|end| (end.kind == EndKind::Unsure).into());
    let mut levels = likelihood.map(|l| l.noise_levels.clone()).unwrap_or_default();
    levels.sort_by_key(|(label, _)| label.parse::<u32>().ok());
    let of_a_fit = |value: f64| Vec::from_iter(is_fit.then_some(value));
    let mut results = vec![
        ("points", vec![report.points as f64]),
        ("margins", report.limits.iter().map(|state| state.margin).collect()),
        ("margin_cost", Vec::from_iter(report.margin_cost)),
        ("predictions", report.predictions.clone()),
        ("prediction_errors", (0..report.predictions.len()).map(error).collect()),
        ("intervals", values(own)),
        ("prediction_intervals", values(predicted)),
        ("unsure_ends", unsure.collect()),
        ("noise_levels", levels.iter().map(|&(_, level)| level).collect()),
        ("misfit", of_a_fit(likelihood.map_or(report.f, |l| l.misfit))),
        ("negative_log_likelihood", Vec::from_iter(likelihood.map(|l| l.negative_log_likelihood))),
        ("autocorrelation", Vec::from_iter(known.and_then(|known| known.autocorrelation))),
        ("rough", of_a_fit(known.is_some_and(|known| known.is_rough).into())),
        ("nonlinear", of_a_fit(known.is_some_and(|known| known.is_nonlinear).into())),
        ("modes", Vec::from_iter(known.and_then(|known| known.modes).map(|count| count as f64))),
    ];
    results.extend(drawn(report.posterior.as_ref(), report.predictions.len()));
    results
}

fn drawn(posterior: Option<&Posterior>, p: usize) -> [(&'static str, Vec<f64>); 7] {
    let [draws, prior]: [&[Draw]; 2] = posterior.map_or([&[], &[]], |it| [&it.draws, &it.prior]);
    let quantiles = |draws| {
        let mut points = Posterior::quantiles(draws).concat();
        points.resize(posterior.map_or(0, |_| 3 * p), f64::NAN);
        points
    };
    [
        ("samples", draws.iter().flat_map(|draw| draw.x.to_vec()).collect()),
        ("samples_sound", Vec::from_iter(posterior.map(|it| it.is_sound.into()))),
        ("sample_misfits", draws.iter().map(|draw| draw.misfit.unwrap_or(f64::NAN)).collect()),
        ("sample_predictions", Posterior::prediction_rows(draws, p)),
        ("prediction_quantiles", quantiles(draws)),
        ("prior_predictions", Posterior::prediction_rows(prior, p)),
        ("prior_quantiles", quantiles(prior)),
    ]
}

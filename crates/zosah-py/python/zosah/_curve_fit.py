"""Curve fitting, with the arguments and the result of `scipy.optimize.curve_fit`."""

import inspect
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from itertools import compress
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._groups import labels_of
from ._least_squares import Ends, box_of, least_squares
from ._numbers import Array, filled, has_mask, reals, refuse
from ._objective import Form, Measurements
from ._result import FitResult

# The options of `leastsq` that `least_squares` does not have. They tune parts that zosah lacks.
IGNORED = ("col_deriv", "epsfcn", "factor", "diag")
# A larger covariance that is not known stays a view of one number, so that it takes no memory.
MOST_ROWS_FILLED = 1000


@dataclass(frozen=True)
class Curve:
    """The model as a function of its parameters."""

    f: Callable[..., Any]
    size: int
    form: Form
    # Which measurements are fitted, if a mask hides some.
    shown: NDArray[np.bool_] | None

    def __call__(self, parameters: Array, xdata: Any) -> Any:
        values, *further = self.form.parts_of(self.f(xdata, *parameters))
        return (self._spread(values), *further) if further else self._spread(values)

    def _spread(self, values: Any) -> Any:
        # A constant model may give one number for all.
        if np.size(values) == 1:
            return np.repeat(values, self.size)
        if self.shown is not None and np.shape(values) == self.shown.shape:
            return np.asanyarray(values)[self.shown]
        return values


@overload
def curve_fit(
    *args: Any, full_output: Literal[True], **kwargs: Any
) -> tuple[Array, Array, FitResult, str, int]: ...
@overload
def curve_fit(*args: Any, **kwargs: Any) -> tuple[Array, Array]: ...
def curve_fit(  # type: ignore[misc]
    f: Callable[..., Any],
    xdata: Any,
    ydata: ArrayLike,
    p0: ArrayLike | None = None,
    sigma: ArrayLike | None = None,
    absolute_sigma: bool = False,
    check_finite: bool | None = None,
    bounds: Ends = (-np.inf, np.inf),
    method: Any = None,
    jac: Any = None,
    *,
    full_output: bool = False,
    nan_policy: str | None = None,
    **kwargs: Any,
) -> tuple[Any, ...]:
    """Fits `f(xdata, *parameters)` to `ydata`, and returns the parameters and their covariance.

    >>> y = [1.1, 2.9, 5.2, 6.8, 9.0]
    >>> popt, pcov = curve_fit(lambda t, a, b: a + b * t, np.arange(5), y)
    >>> popt.round(2), np.sqrt(np.diag(pcov)).round(3)
    (array([1.06, 1.97]), array([0.135, 0.055]))

    A measurement that is masked in `xdata`, `ydata` or `sigma` is left out.

    A journal holds the model's values, so it can be resumed with other `ydata`, `sigma` or `loss`.

    Args:
        p0: The start. The default is 1 for each parameter of `f`, or a point inside its bounds.
        sigma: The errors of `ydata`: one for all, one for each, or their covariance matrix.
        absolute_sigma: Whether those are true errors. If not, the covariance is scaled by the
            scatter of the residuals.
        full_output: Also return the result of `least_squares`, its message and its status.
        nan_policy: "raise", or "omit" to leave out the measurements that have a NaN.
        **kwargs: `maxfev`, and the keywords of `least_squares`, such as `workers`, `journal`,
            `prior`, `samples` or `intervals`. With `predictions`, `f` returns (values, predicted).

    Raises:
        ValueError: If an argument is wrong, or the model has no values at `p0`.
        RuntimeError: If the run ends before the fit does. Its `result` has the best point so far.
    """
    if "args" in kwargs:
        raise ValueError("args is not supported: f takes xdata and the parameters, and no more")
    if kwargs.get("cases") is not None:
        raise TypeError("curve_fit has one set of measurements: for cases, call least_squares")
    if kwargs.get("samples") and not full_output:
        raise TypeError("samples needs full_output=True: the third result then has the draws")
    n = parameter_count(f) if p0 is None else np.size(p0)
    lower, upper = box_of(bounds, n)
    xdata, measured, errors, keep, shown = data_of(xdata, ydata, sigma, check_finite, nan_policy)
    if kwargs.get("noise_groups") is not None and not keep.all():
        if len(labels := labels_of(kwargs["noise_groups"])) != keep.size:
            raise ValueError(f"noise_groups has {len(labels)} labels, but ydata has {keep.size}")
        kwargs["noise_groups"] = list(compress(labels, keep))
    for name in IGNORED:
        kwargs.pop(name, None)
    if maxfev := kwargs.pop("maxfev", None):
        # SciPy counts the differences under "lm", which is its default without bounds.
        is_lm = method == "lm" or method is None and np.isinf([lower, upper]).all()
        kwargs.setdefault("max_evaluations" if is_lm else "max_nfev", maxfev)
    fit = least_squares(
        Curve(f, measured.size, Form.of(kwargs | {"residuals": True}), shown),
        default_start(lower, upper) if p0 is None else p0,
        bounds=(lower, upper),
        method="trf" if method is None else method,
        args=(xdata,),
        absolute_sigma=bool(absolute_sigma),
        measurements=weighted(measured, errors),
        **kwargs,
    )
    if not fit.success and fit.stop != "stalled":
        error = RuntimeError(f"Optimal parameters not found: {fit.message}")
        error.result = fit  # type: ignore[attr-defined]
        raise error
    covariance = covariance_of(fit, is_pinned=lower == upper)
    if full_output:
        fit["fvec"] = fit.fun
        return fit.x, covariance, fit, fit.message, fit.status
    return fit.x, covariance


def parameter_count(f: Callable[..., Any]) -> int:
    kinds = [parameter.kind for parameter in inspect.signature(f).parameters.values()]
    count = sum(kind <= inspect.Parameter.POSITIONAL_OR_KEYWORD for kind in kinds) - 1
    if count < 1:
        raise ValueError("Unable to determine number of fit parameters: give p0")
    return count


def default_start(lower: Array, upper: Array) -> list[float]:
    def inside(low: float, high: float) -> float:
        if np.isfinite(low):
            return (low + high) / 2 if np.isfinite(high) else low + 1
        return high - 1 if np.isfinite(high) else 1.0

    return list(map(inside, lower, upper))


def data_of(
    xdata: Any, ydata: ArrayLike, sigma: Any, check_finite: bool | None, nan_policy: str | None
) -> tuple[Any, Array, Array, Any, NDArray[np.bool_] | None]:
    """`xdata`, `ydata` and `sigma`, checked and without the measurements that are omitted.

    The fourth result marks those that are kept. Where only `ydata` or `sigma` is masked, the model
    still gets all of `xdata`, which may be any object. The last result then marks them too.
    """
    if nan_policy not in (None, "raise", "omit"):
        raise ValueError(f"nan_policy must be None, 'raise' or 'omit', not {nan_policy!r}")
    y, errors = measurements_of(ydata, sigma)
    # Any other `xdata` goes to the model as it is.
    is_numbers = isinstance(xdata, list | tuple | np.ndarray)
    omitted = by_measurement(mask_of(xdata)) if is_numbers else np.False_
    if is_numbers:
        xdata = reals(filled(xdata), "xdata")
    if nan_policy == "omit" and not check_finite:
        omitted = by_measurement(np.isnan(np.asarray(xdata, float))) | np.isnan(y)
    unknown = mask_of(sigma)
    hidden = mask_of(ydata) | (np.diag(unknown) if unknown.ndim == 2 else unknown)
    keep = ~(hidden | omitted)
    if not keep.any():
        raise ValueError("every measurement is masked, or has a NaN in xdata or ydata")
    if not keep.all():
        if y.size == 1:
            y, errors = measurements_of(np.full(keep.size, y.item()), sigma)
        keep = np.broadcast_to(keep, y.shape)
        y, errors = y[keep], errors[np.ix_(*[keep] * errors.ndim)]
    if omitted.any():
        xdata = np.asarray(xdata, float)[..., keep]
    refuse(y, ~np.isfinite(y), "ydata")
    if is_numbers and (check_finite or check_finite is None and nan_policy is None):
        refuse(xdata, ~np.isfinite(xdata), "xdata")
    elif is_numbers and nan_policy == "raise":
        refuse(xdata, np.isnan(xdata), "xdata")
    return xdata, y, errors, keep, None if omitted.any() or keep.all() else keep


def measurements_of(ydata: ArrayLike, sigma: Any) -> tuple[Array, Array]:
    """As in SciPy, one number for either serves all."""
    y = np.atleast_1d(reals(filled(ydata), "ydata"))
    if y.ndim != 1 or not y.size:
        raise ValueError(f"ydata must be one row of numbers, not an array of shape {y.shape}")
    errors = reals(1.0 if sigma is None else filled(sigma), "sigma")
    if errors.size == 1:
        return y, np.full(y.size, errors.item())
    if y.size == 1:
        y = np.full(len(errors), y.item())
    if errors.shape not in (y.shape, y.shape * 2):
        raise ValueError(f"sigma has the shape {errors.shape}, but ydata has {y.size} entries")
    return y, errors


def mask_of(data: Any) -> Any:
    """What is masked, also in a list of arrays."""
    if not has_mask(data):
        return np.False_
    return np.ma.getmaskarray(np.ma.stack(data) if isinstance(data, list | tuple) else data)


def by_measurement(marks: Any) -> Any:
    """Whether any of a measurement's entries is marked. The last axis counts measurements."""
    return marks.any(axis=tuple(range(marks.ndim - 1)))


def weighted(measured: Array, errors: Array) -> Measurements:
    if errors.ndim == 1:
        refuse(errors, ~(errors > 0), "sigma", "above 0")
        return Measurements(measured, errors, np.empty(0))
    refuse(errors, ~np.isfinite(errors), "sigma")
    try:
        factor = np.linalg.cholesky(errors).astype(float)
    except np.linalg.LinAlgError:
        raise ValueError("sigma must be positive definite, if it is a matrix") from None
    return Measurements(measured, np.diag(factor), factor[np.tri(len(factor), k=-1, dtype=bool)])


def covariance_of(fit: FitResult, is_pinned: Any) -> Array:
    """As in SciPy, what cannot be estimated is infinite, with a warning."""
    n = len(fit.x)
    doubts = [] if fit.success else [f"the fit stalled: {fit.message}"]
    covariance = np.broadcast_to(np.inf, (n, n)) if fit.covariance is None else fit.covariance
    is_view = fit.covariance is None and n > MOST_ROWS_FILLED
    if not is_view:
        covariance = np.where(np.isnan(covariance), np.inf, covariance)
        covariance[is_pinned] = covariance[:, is_pinned] = 0
    if is_view or np.isinf(covariance).any():
        doubts.append(f"Covariance of the parameters could not be estimated: {cause_in(fit)}")
    category = getattr(sys.modules.get("scipy.optimize"), "OptimizeWarning", UserWarning)
    for doubt in doubts:
        warnings.warn(doubt, category, stacklevel=3)
    return covariance


def cause_in(fit: FitResult) -> str:
    """Why the covariance is not whole."""
    if fit.modes is not None:
        return "a fit in the prior's modes has only standard_errors and samples, with full_output"
    causes = [f"the data do not fix the parameters {fit.undetermined}"] * bool(fit.undetermined)
    causes += [f"the parameters {fit.on_bound} are on a bound"] * bool(fit.on_bound)
    if fit.degrees_of_freedom == 0 and not fit.absolute_sigma:
        causes.append("there are no more measurements than parameters")
    if fit.covariance is None:
        causes.append("no Jacobian was measured at the result")
    return ", and ".join(causes) or "a limit fixes a parameter"

"""Least squares, with the arguments and the result of `scipy.optimize.least_squares`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import SciPyBounds, start_of
from ._cases import cases_of
from ._minimize import minimize
from ._numbers import Array, reals, unpacked
from ._result import FitResult, Result, as_result
from ._scipy import caller_of
from ._workers.mapped import Map

Ends = Sequence[ArrayLike] | Array | SciPyBounds

SCIPY_METHODS = ("trf", "dogbox", "lm")
# As in SciPy, a success is above 0. Any other is 2.
STATUS = {
    "converged": 3,
    "budget": 0,
    "time": 0,
    "failed": -1,
    "interrupted": -2,
    "stalled": -3,
    "unbounded": -4,
    "infeasible": -5,
}
# ρ′ and ρ′ + 2zρ″ of each robust loss ρ(z).
WEIGHTS: dict[str, Callable[[Array], tuple[Array, Array]]] = {
    "soft_l1": lambda z: ((1 + z) ** -0.5, (1 + z) ** -1.5),
    "huber": lambda z: (np.maximum(z, 1) ** -0.5, np.where(z <= 1, 1.0, 0.0)),
    "cauchy": lambda z: (1 / (1 + z), (1 - z) / (1 + z) ** 2),
    "arctan": lambda z: (1 / (1 + z**2), (1 - 3 * z**2) / (1 + z**2) ** 2),
}


def least_squares(
    fun: Callable[..., Any],
    x0: ArrayLike,
    jac: Any = "2-point",
    bounds: Ends = (-np.inf, np.inf),
    method: Any = "trf",
    ftol: float | None = 1e-8,
    xtol: float | None = 1e-8,
    gtol: float | None = 1e-8,
    x_scale: Any = None,
    loss: str = "linear",
    f_scale: float = 1.0,
    diff_step: Any = None,
    tr_solver: str | None = None,
    tr_options: Mapping[str, Any] | None = None,
    jac_sparsity: Any = None,
    max_nfev: float | None = None,
    verbose: int = 0,
    args: Any = (),
    kwargs: Mapping[str, Any] | None = None,
    callback: Callable[..., Any] | None = None,
    workers: int | Executor | Map | None = None,
    **options: Any,
) -> FitResult:
    """Minimises the sum of the squares of `fun(x, *args, **kwargs)`, and gives the errors of x.

    >>> t, y = np.arange(5), np.array([1.1, 2.9, 5.2, 6.8, 9.0])
    >>> fit = least_squares(lambda p: p[0] + p[1] * t - y, [0, 0])
    >>> fit.x.round(2), fit.standard_errors.round(3)
    (array([1.06, 1.97]), array([0.135, 0.055]))

    zosah needs no derivatives and no tuning. So `jac`, SciPy's names for `method`, the tolerances,
    `x_scale`, `diff_step`, `tr_solver`, `tr_options` and `jac_sparsity` change nothing.

    Args:
        fun: Returns the residuals. One NaN or infinity among them makes a failed point.
        x0: The start.
        bounds: (lower, upper), each one number or one for each variable; or SciPy's `Bounds`.
        loss: "linear", or one of "soft_l1", "huber", "cauchy" and "arctan" against outliers.
        f_scale: The size beyond which a residual counts as an outlier.
        max_nfev: As in SciPy, it leaves out the differences: the budget is n + 1 times this.
        verbose: 1 prints how the run ended and the `summary`, and 2 draws a progress bar too.
        workers: How many processes call `fun`; an executor; or a function like `map`.
        **options: `absolute_sigma`, `prior`, `noise_groups`, `predictions`, `intervals`, `samples`,
            and the keywords of `minimize`, such as `cases` or `journal`. See `Options`.

    Raises:
        ValueError: If an argument is wrong, or the start has no residuals.
    """
    start = start_of(x0)
    lower, upper = box_of(bounds, len(start))
    if not (isinstance(method, str) and method in SCIPY_METHODS):
        options["method"] = method
    if callable(loss):
        raise ValueError(f"loss must be linear or one of {', '.join(WEIGHTS)}, not a function")
    if verbose not in (0, 1, 2):
        raise ValueError(f"verbose must be 0, 1 or 2, not {verbose!r}")
    if verbose == 2:
        options.setdefault("progress", True)
    if max_nfev is not None:
        if not max_nfev >= 1:
            raise ValueError(f"max_nfev must be at least 1, not {max_nfev}")
        if options.get("max_evaluations") is not None:
            raise TypeError("max_nfev and max_evaluations both set the budget, and both are given")
        if isinstance(options.get("cases"), Iterator):
            options["cases"] = list(options["cases"])
        sizes = [len(case.variables) for case in cases_of(options.get("cases"), len(start))]
        options["max_evaluations"] = np.floor(max_nfev) * sum(k + 1 for k in sizes or [len(start)])
    # SciPy reads `f_scale` only for a robust loss.
    options.update(loss=loss, f_scale=None if loss == "linear" else f_scale)
    as_scipy = partial(in_scipy_terms, lower=lower, upper=upper, loss=loss, f_scale=f_scale)
    try:
        result = minimize(
            partial(fun, **kwargs) if kwargs else fun,
            start,
            np.column_stack([lower, upper]),
            residuals=True,
            args=unpacked(args),
            callback=None if callback is None else with_residuals_as_fun(callback),
            workers=workers,
            **options,
        )
    except BaseException as error:
        so_far = getattr(error, "result", None)
        # A fit inside `fun` has left its own result, which is in these terms already.
        if isinstance(so_far, Result) and "residuals" in so_far and "grad" not in so_far:
            as_scipy(so_far)
        raise
    fit = as_scipy(result)
    if fit.stop == "failed" and fit.message.startswith("the start failed"):
        # Programs look for SciPy's words.
        words = "Residuals are not finite in the initial point: "
        failure = ValueError(words * fit.message.endswith(("NaN", "inf")) + fit.message)
        failure.result = fit  # type: ignore[attr-defined]
        raise failure
    if verbose:
        print(f"{fit.stop}: {fit.message}\n{fit.nfev} evaluations, final cost {fit.cost:.4e}")
        print(fit.summary)
    return fit


def box_of(bounds: Any, n: int) -> tuple[Array, Array]:
    """The lower and the upper bounds, from SciPy's form for fits."""
    ends = (bounds.lb, bounds.ub) if hasattr(bounds, "lb") else bounds
    if not np.iterable(ends) or len(ends := list(ends)) != 2:
        raise ValueError("bounds must be (lower, upper), and not a pair for each variable")
    lower, upper = (reals(end, "bounds") for end in ends)
    for end in lower, upper:
        if end.shape not in ((), (1,), (n,)):
            raise ValueError(f"bounds has an end of shape {end.shape}, but x0 has {n} entries")
        if np.isnan(end).any():
            raise ValueError("bounds holds None or NaN: an open end is -np.inf or np.inf")
    return np.broadcast_to(lower, n), np.broadcast_to(upper, n)


def with_residuals_as_fun(callback: Callable[..., Any]) -> Callable[..., Any]:
    call = caller_of(callback)
    return lambda intermediate_result: call(
        as_result(intermediate_result | {"fun": intermediate_result.residuals})
    )


def in_scipy_terms(
    result: Result, lower: Array, upper: Array, loss: str, f_scale: float
) -> FitResult:
    """Changes and adds fields in place. Those that need a Jacobian are NaN without one."""
    fit = cast(FitResult, result)
    x, residuals = fit.x, fit.residuals
    if result["jac"] is None:
        jacobian = np.broadcast_to(np.nan, (len(residuals), len(x)))
        gradient = np.full(len(x), np.nan)
    elif weights := WEIGHTS.get(loss.lower()):
        slopes, curvatures = weights((residuals / f_scale) ** 2)
        gradient = (slopes * residuals) @ fit.jac
        # SciPy's is scaled so that JᵀJ is the Gauss-Newton Hessian of the cost.
        jacobian = fit.jac * np.sqrt(np.maximum(curvatures, np.finfo(float).eps))[:, None]
    else:
        jacobian, gradient = fit.jac, residuals @ fit.jac
    room = np.where(gradient < 0, upper - x, x - lower)
    active_mask = np.where(x <= lower, -1, np.where(x >= upper, 1, 0))
    for i in fit.on_bound:
        active_mask[i] = -1 if x[i] - lower[i] <= upper[i] - x[i] else 1
    fit.update(
        fun=residuals,
        jac=jacobian,
        grad=gradient,
        optimality=float(np.abs(gradient * np.where(np.isinf(room), 1, room)).max()),
        active_mask=active_mask,
        njev=None,
        status=STATUS.get(fit.stop, 2 if fit.success else -1),
    )
    return fit

"""SciPy's conventions: what it passes to a `method=`, gives a callback, and finds in a result."""

import inspect
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import Bounds, ends_of, start_of
from ._constraints import Constraint
from ._numbers import Array
from ._result import Result, as_result

ALIASES = {
    "tol": "tolerance",
    "maxfev": "max_evaluations",
    "maxiter": "max_steps",
    "f_target": "target",
    "disp": "progress",
}

# The other options of SciPy's methods. Each tunes a part that zosah lacks, or sets by itself.
IGNORED = {
    "derivatives": "jac hess hessp eps finite_diff_rel_step hess_inv0",
    "tolerances": "ftol fatol gtol xtol xatol xrtol norm accuracy minfev final_tr_radius",
    "line searches": "c1 c2 maxls eta stepmx",
    "direct searches": "adaptive initial_simplex direc",
    "L-BFGS-B and TNC": "maxcor maxCGit offset rescale scale",
    "trust regions": "initial_trust_radius max_trust_radius initial_tr_radius rhobeg inexact "
    "subproblem_maxiter",
    "constraints": "catol feasibility_tol barrier_tol initial_barrier_parameter sparse_jacobian "
    "initial_barrier_tolerance initial_constr_penalty factorization_method",
    "printing": "iprint mesg_num verbose",
}


def translated(
    fun: Callable[..., Any], x0: ArrayLike | None, bounds: Bounds, keywords: dict[str, Any]
) -> tuple[Callable[..., Any], ArrayLike, Bounds, dict[str, Any]]:
    """The same arguments as zosah takes them, whether SciPy or the user has made the call."""
    keywords = dict(keywords)
    # SciPy's `minimize` and `minimize_scalar` pass one of these, even if it is None.
    is_from_scipy = "hessp" in keywords or "bracket" in keywords
    if x0 is None:
        if "bracket" not in keywords:
            raise TypeError("x0 is missing: it is the point from which the search starts")
        fun, x0 = partial(call_with_number, fun), scalar_start(keywords.pop("bracket"), bounds)
        bounds = None if bounds is None else [bounds]  # type: ignore[list-item]
    if is_from_scipy and bounds is not None:
        # Basin hopping jumps out of the bounds, and counts on its method to come back.
        x0 = start_of(x0)
        lower, upper = ends_of(bounds, len(x0))
        x0, bounds = np.fmin(np.fmax(x0, lower), upper), np.column_stack([lower, upper])
    drop_ignored(keywords)
    rename_aliases(keywords)
    return fun, x0, bounds, keywords


def call_with_number(fun: Callable[..., Any], x: Array, *args: Any) -> Any:
    return fun(x[0], *args)


def scalar_start(bracket: Any, bounds: Any) -> float:
    """Where `minimize_scalar` starts: at the heart of its bracket, or else of its bounds."""
    if bracket is not None:
        return float(np.median(bracket))
    ends = np.ravel(ends_of([(None, None) if bounds is None else bounds], 1))
    return float(ends.mean()) if np.isfinite(ends).all() else 0.0


def drop_ignored(keywords: dict[str, Any]) -> None:
    values = {name: keywords.pop(name, None) for name in " ".join(IGNORED.values()).split()}
    if given := [
        name for name, value in values.items() if value is not None and value is not False
    ]:
        message = f"zosah ignores {', '.join(given)}: it needs no derivatives and no tuning"
        warnings.warn(message, RuntimeWarning, stacklevel=4)


def rename_aliases(keywords: dict[str, Any]) -> None:
    budgets = [keywords.pop(name, None) for name in ("maxfev", "maxfun")]
    keywords["maxfev"] = min((budget for budget in budgets if budget is not None), default=None)
    if (disp := keywords.get("disp")) is not None:
        keywords["disp"] = disp > 0
    for theirs, ours in ALIASES.items():
        if (value := keywords.pop(theirs, None)) is not None:
            if keywords.get(ours) is not None:
                raise TypeError(f"{theirs} is another name for {ours}, and both are given")
            keywords[ours] = value


class StepObserver:
    """Calls the callback as SciPy would, and keeps the points that `return_all` asks for."""

    def __init__(self, callback: Callable[..., Any] | None, keeps_points: bool) -> None:
        self.call = None if callback is None else caller_of(callback)
        self.points: list[Array] | None = [] if keeps_points else None
        self.is_needed = keeps_points or callback is not None

    def __call__(self, progress: dict[str, Any]) -> bool:
        """Whether to stop."""
        if self.points is not None:
            self.points.append(progress["x"].copy())
        try:
            answer = self.call and self.call(progress)
        except StopIteration:
            return True
        return answer is True or answer is np.True_


def caller_of(callback: Callable[..., Any]) -> Callable[[dict[str, Any]], Any]:
    """Gives `callback` what its parameters ask for."""
    if not callable(callback):
        raise TypeError(f"callback must be callable, not {callback!r}")
    with suppress(ValueError):  # Some built-in functions have no signature.
        signature = inspect.signature(callback)
        if set(signature.parameters) == {"intermediate_result"}:
            return lambda progress: callback(intermediate_result=as_result(progress))
        if takes_state(signature):
            return lambda progress: callback(progress["x"], as_result(progress))
    return lambda progress: callback(progress["x"])


def takes_state(signature: inspect.Signature) -> bool:
    """That of trust-constr does. A default such as `seen=seen` is the callback's own, and stays."""
    try:
        bound = signature.bind("x", "state")
    except TypeError:
        return False
    second = signature.parameters[list(bound.arguments)[-1]]
    return second.default is second.empty or second.default is None or second.name == "state"


def add_scipy_fields(result: Result, constraints: Sequence[Constraint]) -> None:
    """Those of trust-constr, with an array for each constraint."""
    if constraints and (limits := result.limits) is not None:
        outputs = np.array([name.partition("[")[0] for name in limits.name])
        masks = [outputs == constraint.limit.output for constraint in constraints]
        result["constr"] = [limits.value[mask] for mask in masks]
        result["v"] = [0.0 - limits.multiplier[mask] for mask in masks]
        result["constr_violation"] = result.maxcv

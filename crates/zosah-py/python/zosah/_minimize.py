"""One call from a function to a result."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Executor
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from ._arguments import Bounds, Options, Path, start_of
from ._calling import Calling
from ._cases import cases_of
from ._constraints import constraints_of
from ._methods import Method
from ._objective import Failures, Form, Objective
from ._result import Result, result_of
from ._scipy import StepObserver, add_scipy_fields, translated
from ._workers.mapped import Map

if TYPE_CHECKING:
    from typing_extensions import Unpack


def minimize(
    fun: Callable[..., Any],
    x0: ArrayLike | None = None,
    bounds: Bounds = None,
    *,
    workers: int | Executor | Map | None = None,
    width: int | None = None,
    max_evaluations: float | None = None,
    seed: int = 0,
    method: Method = "adaptive",
    journal: Path | None = None,
    args: Any = (),
    constraints: Any = (),
    callback: Callable[..., Any] | None = None,
    failures: Failures = (),
    progress: bool | None = None,
    threads: bool = False,
    pinned: bool = False,
    stack_size: int | None = None,
    **options: Unpack[Options],
) -> Result:
    """Minimises `fun(x, *args)` from `x0`. It also serves SciPy as a `method`.

    Args:
        fun: Takes a float64 array and returns a number. NaN or an infinity is a failed point.
        x0: The start. Only `scipy.optimize.minimize_scalar` leaves it out.
        bounds: A (low, high) pair for each variable, where None is open; or SciPy's `Bounds`.
        workers: How many processes call `fun`; -1 for one on each core. By default it runs
            on this thread. Or any `concurrent.futures.Executor`, together with `width`. Or a
            function like `map`, which gets a whole batch at a time.
        width: How many evaluations the batches are shaped for. The default is `workers` if that
            is given, and otherwise the width of a resumed journal.
        max_evaluations: A hard limit, which counts a resumed journal's evaluations too.
        seed: Fixes every random choice.
        method: "adaptive", "classic", or an `Adaptive` or `Classic` with options.
        journal: A file that gets each outcome as it arrives. The same call resumes from it.
        args: Further arguments of `fun`.
        constraints: SciPy's dictionaries, `LinearConstraint` and `NonlinearConstraint`: one or a
            list. Each is called with `fun`, in its worker. For one simulation, use `limits`.
        callback: Called after each step with the best x, or with a `Result` if its parameter is
            named `intermediate_result`. It stops the run by `StopIteration`, or by returning True.
        failures: Exception types that mark a failed point. Any other is raised again here.
        progress: Whether to draw a progress bar.
        threads: Use threads instead of processes, for a `fun` that releases the GIL.
        pinned: Keep each worker on one core.
        stack_size: The stack of each worker thread, in bytes.
        **options: See `Options`.

    Raises:
        KeyboardInterrupt: On Ctrl-C. Its `result` is the result so far, as is that of an
            exception from `fun` or `callback`.
        JournalError: If the journal is in use, is damaged, or belongs to another objective.
    """
    keywords: dict[str, Any] = {"max_evaluations": max_evaluations, "progress": progress, **options}
    fun, x0, bounds, keywords = translated(fun, x0, bounds, keywords)
    progress = keywords.pop("progress")
    on_step = StepObserver(callback, keeps_points=bool(keywords.pop("return_all", False)))
    n = len(start_of(x0))
    cases, constraints = cases_of(keywords.pop("cases", None), n), constraints_of(constraints, n)
    if constraints and keywords.get("tolerance") is None:
        # Programs that were written for SLSQP count on its last digits.
        keywords["tolerance"] = 1e-12
    objective = Objective.of(fun, args, failures, Form.of(keywords), constraints, cases)
    keywords.update(bounds=bounds, seed=seed, method=method, journal=journal, width=width)
    calling = Calling(workers, threads, pinned, stack_size, progress)
    run = calling.run(objective, x0, cases, keywords, on_step if on_step.is_needed else None)
    result = result_of(run)
    add_scipy_fields(result, constraints)
    if on_step.points is not None:
        result["allvecs"] = [start_of(x0), *on_step.points]
    return result


# `scipy.optimize.shgo` calls `lower()` on its method, and knows a callable one by this name.
minimize.lower = lambda: "_custom"  # type: ignore[attr-defined]

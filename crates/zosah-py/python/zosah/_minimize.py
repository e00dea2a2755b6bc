"""One call from a function to a result."""

from __future__ import annotations

import sys
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import closing, nullcontext, suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from ._arguments import Bounds, Options, Path, open_run, start_of
from ._cases import cases_of
from ._constraints import constraints_of
from ._methods import Method
from ._native import default_workers
from ._objective import Failures, Form, Objective
from ._progress import progress_bar
from ._result import Result, result_of
from ._scipy import StepObserver, add_scipy_fields, translated
from ._workers.choice import choose_workers
from ._workers.mapped import Map, drive_by_map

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
    if callable(workers):
        if keywords.get("eager"):
            raise ValueError(
                "a function like map waits for whole batches, so with eager, workers must be a "
                "number or an Executor"
            )
        run = open_run(x0, default_workers(), cases, constraints, **keywords)
        drive = partial(drive_by_map, run, objective, workers)
    else:
        open_worker, count = choose_workers(objective, workers, width, threads)
        inline = count == 1 and not (isinstance(workers, Executor) or pinned or stack_size)
        # Workers that the user did not ask for must not change the width of a resumed run.
        given = None if workers is None else count
        run = open_run(
            x0,
            1,
            cases,
            constraints,
            workers=given,
            pinned=pinned,
            stack_size=stack_size,
            **keywords,
        )
        drive = partial(run.drive, open_worker, inline)
    if progress and (advice := run.advice()):
        print(f"zosah: hint: {advice}", file=sys.stderr)
    try:
        bar = (
            progress_bar(run.progress()["nfev"], keywords["max_evaluations"]) if progress else None
        )
        with closing(run), bar or nullcontext() as on_evaluation:
            drive(on_evaluation, on_step if on_step.is_needed else None)
    except BaseException as error:
        # Hours of evaluations must not go down with the exception.
        if not hasattr(error, "result"):
            with suppress(AttributeError):
                error.result = result_of(run)  # type: ignore[attr-defined]
        raise
    result = result_of(run)
    add_scipy_fields(result, constraints)
    if on_step.points is not None:
        result["allvecs"] = [start_of(x0), *on_step.points]
    return result


# `scipy.optimize.shgo` calls `lower()` on its method, and knows a callable one by this name.
minimize.lower = lambda: "_custom"  # type: ignore[attr-defined]

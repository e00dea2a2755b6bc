"""One call from a function to a result."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import closing, nullcontext, suppress
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from ._arguments import Bounds, Options, Path, open_run
from ._methods import Method
from ._objective import Failures, Objective
from ._progress import progress_bar
from ._result import Result, result_of
from ._scipy import step_observer, translated
from ._workers.choice import choose_workers

if TYPE_CHECKING:
    from typing_extensions import Unpack


def minimize(
    fun: Callable[..., Any],
    x0: ArrayLike,
    bounds: Bounds = None,
    *,
    workers: int | Executor = 1,
    width: int | None = None,
    max_evaluations: int | None = None,
    seed: int = 0,
    method: Method = "adaptive",
    journal: Path | None = None,
    args: Any = (),
    callback: Callable[..., Any] | None = None,
    failures: Failures = (),
    progress: bool | None = None,
    threads: bool = False,
    pinned: bool = False,
    stack_size: int | None = None,
    **options: Unpack[Options],
) -> Result:
    """Minimises `fun(x, *args)` from `x0`. It also serves as `scipy.optimize.minimize`'s `method`.

    Args:
        fun: Takes a float64 array and returns a number. NaN or an infinity is a failed point.
        x0: The start.
        bounds: A (low, high) pair for each variable, where None is open; or SciPy's `Bounds`.
        workers: How many processes call `fun`; -1 for one on each core. With 1 it runs on this
            thread. Or any `concurrent.futures.Executor`, together with `width`.
        width: How many evaluations the batches are shaped for. The default is `workers`.
        max_evaluations: A hard limit, which counts a resumed journal's evaluations too.
        seed: Fixes every random choice.
        method: "adaptive", "classic", or an `Adaptive` or `Classic` with options.
        journal: A file that gets each outcome as it arrives. The same call resumes from it.
        args: Further arguments of `fun`.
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
    keywords = translated({"max_evaluations": max_evaluations, "progress": progress, **options})
    progress = keywords.pop("progress")
    on_step = None if callback is None else step_observer(callback)
    open_worker, count = choose_workers(Objective.of(fun, args, failures), workers, width, threads)
    inline = count == 1 and not (isinstance(workers, Executor) or pinned or stack_size)
    keywords.update(bounds=bounds, seed=seed, method=method, journal=journal)
    run = open_run(x0, workers=count, width=width, pinned=pinned, stack_size=stack_size, **keywords)
    try:
        bar = progress_bar(run.report()["nfev"], keywords["max_evaluations"]) if progress else None
        with closing(run), bar or nullcontext() as on_evaluation:
            run.drive(open_worker, inline, on_evaluation, on_step)
    except BaseException as error:
        # Hours of evaluations must not go down with the exception.
        if not hasattr(error, "result"):
            with suppress(AttributeError):
                error.result = result_of(run)  # type: ignore[attr-defined]
        raise
    return result_of(run)

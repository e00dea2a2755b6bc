"""Running a solver to its end on the workers that the user chose."""

import sys
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from contextlib import closing, nullcontext, suppress
from functools import partial
from typing import Any, NamedTuple

from ._arguments import open_run
from ._cases import StatedCase
from ._native import Run, default_workers
from ._objective import Objective
from ._progress import progress_bar
from ._result import result_of
from ._workers.choice import choose_workers
from ._workers.mapped import Map, drive_by_map


class Calling(NamedTuple):
    """The arguments of `minimize` that say how `fun` is called."""

    workers: int | Executor | Map | None
    threads: bool
    pinned: bool
    stack_size: int | None
    progress: bool | None

    def run(
        self,
        objective: Objective,
        x0: Any,
        cases: Sequence[StatedCase],
        keywords: dict[str, Any],
        on_step: Callable[[dict[str, Any]], bool] | None = None,
        so_far: Callable[[Run], Any] = result_of,
    ) -> Run:
        """Gives the ended run. An exception gets what there is `so_far` as its `result`."""
        workers, threads, pinned, stack_size, progress = self
        constraints = objective.constraints
        if callable(workers):
            if keywords.get("eager"):
                raise ValueError(
                    "a function like map waits for whole batches, so with eager, workers must be a "
                    "number or an Executor"
                )
            run = open_run(x0, default_workers(), cases, constraints, **keywords)
            drive = partial(drive_by_map, run, objective, workers)
        else:
            open_worker, count = choose_workers(objective, workers, keywords["width"], threads)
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
            budget = keywords.get("max_evaluations")
            bar = progress_bar(run.progress()["nfev"], budget) if progress else None
            with closing(run), bar or nullcontext() as on_evaluation:
                drive(on_evaluation, on_step)
        except BaseException as error:
            # Hours of evaluations must not go down with the exception.
            if not hasattr(error, "result"):
                with suppress(AttributeError):
                    error.result = so_far(run)  # type: ignore[attr-defined]
            raise
        return run

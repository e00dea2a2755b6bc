"""Evaluations by a function like `map`, which is what SciPy's `workers` takes.

Such a function need not be safe to call from several threads, so it gets whole batches on this one.
"""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from .._batch import Batch
from .._native import Run
from .._objective import Failure, Objective, Outputs
from .._progress import OnEvaluation

Map = Callable[..., Iterable[Any]]


def drive_by_map(
    run: Run,
    objective: Objective,
    map_like: Map,
    on_evaluation: OnEvaluation | None,
    on_step: Callable[[dict[str, Any]], bool] | None,
) -> None:
    steps = run.progress()["nit"]
    while (batch := Batch.ask(run, None)) is not None:
        outcomes = iter(map_like(objective, batch.requests()))
        for evaluation in batch.ids:
            if not isinstance(
                outcome := next(outcomes, None), float | np.ndarray | Outputs | Failure
            ):
                raise TypeError(f"workers must give a value for each point, not {outcome!r:.80}")
            run.tell([(evaluation, outcome)])
        progress = run.progress()
        if on_evaluation:
            on_evaluation(
                progress["nfev"],
                progress["fun"],
                0.0 if progress["feasible"] else progress["maxcv"],
                None,
            )
        if on_step and progress["nit"] > steps and on_step(progress):
            return
        steps = progress["nit"]

"""Evaluations on the user's `concurrent.futures.Executor`."""

from concurrent.futures import Executor, wait
from threading import Event

from .._objective import Array, Failure, Objective, Outcome
from . import POLL, Worker


class ExecutorWorker(Worker):
    """Keeps one call in flight on an executor that it does not own."""

    def __init__(self, objective: Objective, executor: Executor) -> None:
        super().__init__(objective)
        self.executor = executor

    def evaluate(self, x: Array, cancelled: Event) -> Outcome | None:
        future = self.executor.submit(self.objective, x)
        while not wait([future], POLL).done:
            if cancelled.is_set():
                future.cancel()
                return None
        error = future.exception()
        # Dask replaces a dead worker, and blames the task with this. Its package may be absent.
        if error is not None and type(error).__name__ == "KilledWorker":
            return Failure.of(error, crashed=True)
        return future.result()

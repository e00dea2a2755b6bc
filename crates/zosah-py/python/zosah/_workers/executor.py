"""Evaluations on the user's `concurrent.futures.Executor`.

An executor pickles all that a call takes, and `args` may be large. So each of the executor's
threads keeps the latest objective that it was sent, and later calls only name it.
"""

import sys
from collections.abc import Callable
from concurrent.futures import CancelledError, Executor, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from threading import Event, local
from typing import Any, TypeVar
from uuid import uuid4

from .._objective import Failure, Objective, Outcome, Request
from . import POLL, Worker

T = TypeVar("T")

# In the executor's processes: each thread's `name`, and the `objective` of its latest `run`.
_kept = local()


@dataclass(frozen=True)
class Call:
    """What the executor runs. Without an `objective`, it uses the one that its thread has kept."""

    run: str
    objective: Objective | None
    x: Request
    # The places in `args` of the values that Dask passes to the call.
    places: tuple[int, ...]

    __name__ = "zosah"  # Dask names the task after it.

    def __call__(self, *values: Any) -> tuple[str, Outcome] | None:
        """The name of this thread and the outcome, or None if it lacks the objective."""
        if getattr(_kept, "run", None) != self.run:
            if self.objective is None:
                return None
            _kept.run, _kept.objective, _kept.name = self.run, self.objective, uuid4().hex
        objective = with_args(_kept.objective, dict(zip(self.places, values, strict=True)))
        return _kept.name, objective(self.x)

    def __dask_tokenize__(self) -> str:
        """Keeps Dask from hashing the objective, and from merging the repeats of a noisy point."""
        return uuid4().hex


def with_args(objective: Objective, changes: dict[int, Any]) -> Objective:
    args = tuple(changes.get(place, arg) for place, arg in enumerate(objective.args))
    return replace(objective, args=args)


class Courier:
    """Takes the calls of one run to an executor that it does not own."""

    def __init__(self, objective: Objective, executor: Executor) -> None:
        self.executor, self.run = executor, uuid4().hex
        # Dask puts a future's value in its place only if it sees the future among a call's own.
        self.scattered: dict[int, Any] = {}
        if type(executor).__module__.startswith("distributed."):
            futures_of = sys.modules["distributed"].futures_of
            self.scattered = {i: arg for i, arg in enumerate(objective.args) if futures_of(arg)}
        self.objective = with_args(objective, dict.fromkeys(self.scattered))
        self.threads_seen: set[str] = set()
        # Where each call gets a new process, or a batch job, a call in vain would be dear.
        self.threads_return = False

    def evaluate(self, x: Request, cancelled: Event) -> Outcome | None:
        if isinstance(self.executor, ThreadPoolExecutor):
            return self._run(cancelled, self.objective, x)
        for objective in [None, self.objective] if self.threads_return else [self.objective]:
            call = Call(self.run, objective, x, tuple(self.scattered))
            if reply := self._run(cancelled, call, *self.scattered.values()):
                thread, outcome = reply
                self.threads_return = self.threads_return or thread in self.threads_seen
                self.threads_seen.add(thread)
                return outcome
            if cancelled.is_set():
                break
        return None

    def _run(self, cancelled: Event, function: Callable[..., T], *args: Any) -> T | None:
        """The result of the call, or None if it was given up."""
        future = self.executor.submit(function, *args)
        # `wait` alone misses a future that was cancelled in the executor's queue.
        while not future.done():
            if cancelled.is_set():
                future.cancel()
                return None
            wait([future], POLL)
        if future.cancelled():
            raise CancelledError("the executor cancelled an evaluation, as when it is shut down")
        return future.result()


class ExecutorWorker(Worker):
    """Keeps one call in flight on the executor."""

    def __init__(self, courier: Courier) -> None:
        self.courier = courier

    def evaluate(self, x: Request, cancelled: Event) -> Outcome | None:
        try:
            return self.courier.evaluate(x, cancelled)
        except Exception as error:
            # Dask replaces a dead worker, and blames the task with this. Its package may be absent.
            if type(error).__name__ == "KilledWorker":
                return Failure.of(error, crashed=True)
            raise

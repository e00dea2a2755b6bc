"""Evaluations in worker processes.

Each worker has a process of its own. A shared pool would break as a whole when one of its
processes died, and could not say which point was to blame.
"""

import os
import signal
from contextlib import suppress
from threading import Event, Lock

import cloudpickle
import psutil
from loky.backend import get_context

from .._native import default_workers
from .._objective import Failure, Objective, Outcome, Request
from . import POLL, Worker
from .child import Raised, serve
from .interrupts import interrupts_blocked
from .reaper import kill_tree

THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
# How long an idle process may take to run its exit handlers, in seconds.
GRACE = 2.0
# multiprocessing's table of children is not safe to use from several threads.
_children = Lock()


def pickled(objective: Objective) -> bytes:
    try:
        return bytes(cloudpickle.dumps(objective))
    except Exception as error:
        raise TypeError(
            f"fun and args cannot be sent to worker processes ({error}). "
            "Create such objects inside fun, or pass threads=True"
        ) from error


def thread_limits(workers: int) -> dict[str, str]:
    """Shares the cores among the workers' BLAS and OpenMP, unless the user has set a limit."""
    if any(name in os.environ for name in THREAD_LIMITS):
        return {}
    return dict.fromkeys(THREAD_LIMITS, str(max(default_workers() // workers, 1)))


class Died(Exception):
    """The process has gone."""


class Cancelled(Exception):
    """Its answer is no longer wanted."""


class ProcessWorker(Worker):
    """Starts its process at once, and a new one whenever that has died."""

    def __init__(self, objective: bytes, environment: dict[str, str]) -> None:
        self.payload, self.environment = objective, environment
        self._start()

    def evaluate(self, x: Request, cancelled: Event) -> Outcome | None:
        try:
            if self._exit_status() is not None:
                self.close()
                self._start()
            if not self.loaded:
                self._await_loading(cancelled)
            self._send(x)
            return self._receive(cancelled)
        except Died as death:
            # A batch system or a terminal signals the whole job. That is no fault of the point.
            if self._exit_status() in (-signal.SIGTERM, -signal.SIGINT) and cancelled.wait(GRACE):
                return None
            return Failure(crashed=True, detail=f"the worker process {death}")
        except Cancelled:
            # One that is still loading has no point yet, and may serve the next call.
            if self.loaded:
                self._kill()
            return None

    def close(self) -> None:
        self.pipe.close()
        if self.loaded:
            self.process.join(GRACE)
        self._kill()

    def _start(self) -> None:
        context = get_context("loky")
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(
            target=serve, args=(theirs, os.getpid()), env=self.environment
        )
        with _children, theirs, interrupts_blocked():
            self.process.start()
        self.loaded = False
        self._send(self.payload)

    def _await_loading(self, cancelled: Event) -> None:
        try:
            self._receive(cancelled)
        except Died as death:
            raise RuntimeError(f"a worker process {death} while it loaded fun") from None
        self.loaded = True

    def _send(self, request: Request | bytes) -> None:
        with suppress(OSError):  # If the process has died, `_receive` says how.
            self.pipe.send(request)

    def _receive(self, cancelled: Event) -> Outcome:
        try:
            # A grandchild may hold the pipe open, so its end alone does not show a death.
            while not self.pipe.poll(POLL):
                if cancelled.is_set():
                    raise Cancelled
                if self._exit_status() is not None and not self.pipe.poll():
                    raise EOFError
            reply: Outcome | Raised = self.pipe.recv()
        except (EOFError, OSError):
            self.process.join(GRACE)
            self._kill()
            raise Died(self._describe_exit()) from None
        if isinstance(reply, Raised):
            raise reply.exception()
        return reply

    def _exit_status(self) -> int | None:
        with _children:
            status: int | None = self.process.exitcode
        return status

    def _describe_exit(self) -> str:
        status = self._exit_status() or 0
        if status < 0:
            return f"was ended by signal {-status} ({signal.strsignal(-status)})"
        return f"exited with status {status}"

    def _kill(self) -> None:
        if self._exit_status() is None:
            with suppress(psutil.NoSuchProcess):
                kill_tree(psutil.Process(self.process.pid))
            self.process.join()

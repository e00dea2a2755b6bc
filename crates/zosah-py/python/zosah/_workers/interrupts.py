"""Ctrl-C in a worker process.

A terminal sends it to every process of the job. Inside `fun` it must raise, or the death of the
simulator would pass for a result. Anywhere else the caller deals with it, and a worker that died of
it would print a traceback and be taken for a crash.
"""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing import resource_tracker

from loky.backend import resource_tracker as loky_tracker

from .._objective import Outcome, Request


@contextmanager
def interrupts_blocked() -> Iterator[None]:
    """A process that is started inside gets no Ctrl-C until it makes an `Interruptible`."""
    if sys.platform == "win32":
        yield
        return
    # The first process would start these, and doing so unblocks the signal.
    resource_tracker.ensure_running()
    loky_tracker.ensure_running()
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


class Interruptible:
    """Lets Ctrl-C raise `KeyboardInterrupt` in this process only during `call`."""

    def __init__(self) -> None:
        self.is_calling = False
        # A job that ignores the signal, as one in the background does, goes on ignoring it.
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, self._interrupt)
        if sys.platform != "win32":
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])

    def call(self, objective: Callable[[Request], Outcome], x: Request) -> Outcome:
        try:
            self.is_calling = True
            return objective(x)
        finally:
            self.is_calling = False

    def _interrupt(self, *_: object) -> None:
        if self.is_calling:
            raise KeyboardInterrupt

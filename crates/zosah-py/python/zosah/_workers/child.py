"""What runs inside a worker process."""

import pickle
import sys
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection

import cloudpickle

from .interrupts import Interruptible
from .reaper import end_with_descendants


class WorkerTraceback(Exception):
    """Where in a worker process an exception came from."""


class Raised:
    """An exception on its way to the caller. Pickling alone would lose its traceback."""

    def __init__(self, error: BaseException) -> None:
        self.summary = "".join(traceback.format_exception_only(error)).strip()
        self.traceback = "".join(traceback.format_exception(error))
        self.pickled = b""
        with suppress(Exception):
            self.pickled = cloudpickle.dumps(error)

    def exception(self) -> BaseException:
        error: BaseException = RuntimeError(f"fun raised {self.summary}")
        # Not every exception survives the journey, as when its constructor takes other arguments.
        with suppress(Exception):
            error = pickle.loads(self.pickled)
        error.__cause__ = WorkerTraceback("\n" + self.traceback)
        return error


def serve(pipe: Connection, parent: int) -> None:
    """Loads the objective from the first message, then answers each point until the pipe closes."""
    interruptible = Interruptible()
    end_with_descendants(parent, pipe)
    objective = None
    with suppress(EOFError, OSError):
        while True:
            request = pipe.recv()
            reply: object = None
            try:
                if objective is None:
                    objective = pickle.loads(request)
                else:
                    reply = interruptible.call(objective, request)
            except BaseException as error:
                reply = Raised(error)
            sys.stdout.flush()
            pipe.send(reply)

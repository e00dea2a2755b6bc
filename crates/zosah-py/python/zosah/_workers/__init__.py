"""Where evaluations run.

The scheduler is in Rust, with a thread for each worker. Each thread opens one `Worker`, and gives
it one point at a time.
"""

from threading import Event

from .._objective import Objective, Outcome, Request

# How often a waiting worker looks whether its outcome is still wanted, in seconds.
POLL = 0.05


class Worker:
    """Calls the objective on the scheduler's thread. Subclasses send the call elsewhere."""

    def __init__(self, objective: Objective) -> None:
        self.objective = objective

    def evaluate(self, x: Request, cancelled: Event) -> Outcome | None:
        """The outcome at `x`, or None if the call was given up because it is `cancelled`."""
        return self.objective(x)

    def close(self) -> None:
        """Frees what the worker holds."""

"""Runs every solver to its own stop, and judges where it ended and what it said."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import zosah

from ..problems import Array

Batch = Callable[..., Array]  # as `Tally.batch`

OURS = "zosah"


class Claim(NamedTuple):
    x: Array
    success: bool
    gain_left: float | None = None


@dataclass(frozen=True)
class Task:
    """A problem with its solvers. Gaps are in the true f, and infinite past a limit."""

    name: str
    simulate: Callable[[Array], Any]  # what a solver is shown of a point
    ours: Callable[[Batch, int, int], Claim]  # also takes the width and the seed
    peers: dict[str, Callable[[Batch], Claim]]
    gap: Callable[[Array], float]  # to the best value
    gain_near: Callable[[Array], float]  # the gap to a nearby minimum, which is dearer to find
    tolerance: float


class Verdict(NamedTuple):
    rounds: int
    is_right: bool
    is_success: bool
    is_false: bool
    gain_left_holds: bool | None  # None if the solver gave no such figure


class Tally:
    """Counts rounds at several widths at once, since a peer's batches are the same at each."""

    def __init__(self, simulate: Callable[[Array], Any]) -> None:
        self.simulate = simulate
        self.sizes: list[int] = []

    def batch(self, points: Array, *, joins_the_last: bool = False) -> Array:
        """The outputs of each point. A failed one has NaN."""
        self.sizes.append(len(points) + (self.sizes.pop() if joins_the_last else 0))
        outputs = np.array([self.simulate(x) for x in points])
        return np.where(np.isfinite(outputs), outputs, np.nan)

    def rounds(self, width: int) -> int:
        return int(np.ceil(np.array(self.sizes) / width).sum())


def run_zosah(
    start: Array, bounds: Array | None, batch: Batch, width: int, seed: int, **options: Any
) -> Claim:
    solver = zosah.Solver(start, bounds, width=width, seed=seed, history=False, **options)
    while (points := solver.ask()) is not None:
        outputs = batch(points)
        if "limits" in options:
            solver.tell(outputs[:, 0], constraints=outputs[:, 1:])
        else:
            solver.tell(outputs)
    result = solver.result()
    return Claim(result.x, result.success, result.gain_left)


def judge(task: Task, claim: Claim, rounds: Sequence[int]) -> list[Verdict]:
    """A success in a worse local minimum is neither right nor false."""
    gap = left = task.gap(claim.x)
    if claim.success and min(task.tolerance, claim.gain_left or np.inf) < gap < np.inf:
        left = min(gap, task.gain_near(claim.x))
    holds = None if claim.gain_left is None else left <= claim.gain_left
    is_false = claim.success and not (left <= task.tolerance or holds)
    return [Verdict(each, gap <= task.tolerance, claim.success, is_false, holds) for each in rounds]


def contest(
    task_at: Callable[[int], Task], widths: Sequence[int], seed: int, index: int
) -> dict[str, list[Verdict]]:
    """For each solver, a verdict at each width."""

    def run(solver: Callable[[Batch], Claim], widths: Sequence[int]) -> list[Verdict]:
        # Made afresh, so that no run's scatter depends on the runs before it.
        tally = Tally(task_at(index).simulate)
        claim = solver(tally.batch)
        return judge(task, claim, [tally.rounds(width) for width in widths])

    def ours(width: int, batch: Batch) -> Claim:
        return task.ours(batch, width, seed)

    task = task_at(index)
    verdicts = {OURS: [run(partial(ours, width), [width])[0] for width in widths]}
    return verdicts | {name: run(peer, widths) for name, peer in task.peers.items()}

"""The measure: how many rounds a solver spends on the way to each tolerance."""

import math
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from .problems import Array, Problem

TOLERANCES = (1e-3, 1e-6)
WIDTHS = (1, 8, 64)

# For each tolerance, the round in which it was met, or 0 if it never was.
Reached = list[int]


class Finished(Exception):
    """The last tolerance is met, or the rounds are spent."""


def round_budget(n: int, width: int) -> int:
    return 200 * math.ceil((n + 1) / width)


class Meter:
    """Evaluates a solver's batches. Only the point that looks best to the solver earns credit."""

    def __init__(self, problem: Problem, width: int) -> None:
        self.problem = problem
        self.width = width
        self.rounds = 0
        self.best_x = problem.start
        self.best_shown = math.inf
        self.reached: Reached = [0] * len(TOLERANCES)
        self.targets = problem.best + problem.drop * np.array(TOLERANCES)

    def run(self, solver: Callable[["Meter"], None]) -> "Meter":
        with suppress(Finished):
            solver(self)
        return self

    def batch(self, points: Array) -> Array:
        """The values of `points`, at the cost of ⌈len(points) / width⌉ rounds."""
        if self.problem.bounds is not None and (self.problem.clip(points) != points).any():
            raise ValueError(f"{self.problem.name}: a point lies outside the bounds")
        values: list[float] = []
        for first in range(0, len(points), self.width):
            if all(self.reached) or self.rounds == round_budget(self.problem.n, self.width):
                raise Finished
            self.rounds += 1
            values += map(self._evaluate, points[first : first + self.width])
        return np.array(values)

    def _evaluate(self, x: Array) -> float:
        shown, true = self.problem.evaluate(x)
        if shown < self.best_shown:
            self.best_x, self.best_shown = x.copy(), shown
            for i, target in enumerate(self.targets):
                if true <= target and not self.reached[i]:
                    self.reached[i] = self.rounds
        return shown

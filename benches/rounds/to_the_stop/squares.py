"""What sums and fits share: differences in one batch, and the judging of a sum of squares."""

import numpy as np
from scipy.optimize import least_squares

from ..problems import Array, Problem
from .contest import Batch

HUGE = 1e100  # what a peer is shown of a failed point


def box(problem: Problem) -> tuple[Array, Array]:
    if problem.bounds is None:
        return np.full(problem.n, -np.inf), np.full(problem.n, np.inf)
    return problem.bounds[:, 0], problem.bounds[:, 1]


class Probes:
    """A peer's evaluations. Asking again for the latest point costs nothing."""

    def __init__(self, problem: Problem, batch: Batch, step: float, *, rides: bool = True) -> None:
        """If the differences ride with the trial point, they are free when that is rejected."""
        self.problem, self.batch, self.step, self.rides = problem, batch, step, rides
        self.latest: tuple[Array, Array] | None = None

    def at(self, x: Array) -> Array:
        if self.latest is None or (self.latest[0] != x).any():
            self.latest = x.copy(), self.batch(self.problem.clip(x[None]))[0]
        return np.nan_to_num(self.latest[1], nan=HUGE)

    def forward(self, x: Array) -> Array:
        here, lengths = self.at(x), self._lengths(x)
        lengths[x + lengths > box(self.problem)[1]] *= -1
        return np.nan_to_num((self._outputs(x + np.diag(lengths)) - here).T / lengths)

    def central(self, x: Array) -> Array:
        self.at(x)
        moves = np.diag(self._lengths(x))
        points = self.problem.clip(x + np.r_[moves, -moves])
        (ahead, behind), (high, low) = np.split(self._outputs(points), 2), np.split(points, 2)
        return np.nan_to_num((ahead - behind).T / (high - low).diagonal())

    def _outputs(self, points: Array) -> Array:
        return self.batch(self.problem.clip(points), joins_the_last=self.rides)

    def _lengths(self, x: Array) -> Array:
        """Relative to each variable, or to its start while it passes through 0."""
        start = self.problem.start
        return self.step * np.maximum(abs(x), np.where(start == 0, 1, np.minimum(abs(start), 1)))


def gap(problem: Problem, x: Array) -> float:
    return float(np.nan_to_num(problem.truth(x) - problem.best, nan=np.inf, posinf=np.inf))


def gain_near(problem: Problem, x: Array) -> float:
    """What SciPy's `least_squares` gains from `x`, on the true residuals."""
    assert problem.residuals is not None
    end = least_squares(problem.residuals, x, bounds=box(problem), x_scale="jac", max_nfev=100)
    return problem.truth(x) - 2 * float(end.cost)

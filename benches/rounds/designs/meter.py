"""The measure for designs: the first round with a point that is low enough and keeps the limits."""

from collections.abc import Sequence

import numpy as np

from ..meter import Finished, round_budget
from ..problems import Array
from .model import Design

TOLERANCES = (1e-3, 1e-5)


class Meter:
    """Counts rounds at several widths at once, since a peer's batches are the same at each."""

    def __init__(self, design: Design, widths: Sequence[int], *, to_the_stop: bool = False) -> None:
        self.design, self.widths, self.to_the_stop = design, np.array(widths), to_the_stop
        self.budgets = np.array([round_budget(design.model.n, width) for width in widths])
        self.reached = np.zeros((len(widths), len(TOLERANCES)), int)
        self.rounds = np.zeros(len(widths), int)
        self._place = 0  # in the batch

    def batch(self, points: Array, *, joins_the_last: bool = False) -> Array:
        """A row of outputs for each point. It is all NaN if the point failed."""
        model = self.design.model
        if (model.clip(points) != points).any():
            raise ValueError(f"{model.name}: a point lies outside the bounds")
        if not joins_the_last:
            self._place = 0
        return np.array([self._evaluate(x) for x in points])

    def _evaluate(self, x: Array) -> Array:
        rounds = self.rounds + (self._place % self.widths == 0)
        if not self.to_the_stop and (self.reached.all() or (rounds > self.budgets).all()):
            raise Finished
        self.rounds, self._place = rounds, self._place + 1
        outputs = self.design.model.simulate(x)
        if not np.isfinite(outputs).all():
            return np.full_like(outputs, np.nan)
        is_met = self.design.error(outputs) <= np.array(TOLERANCES)
        self.reached = np.where(is_met & (self.reached == 0), rounds[:, None], self.reached)
        return self.design.shown(outputs)

"""What a design problem is, and how far a point is from its answer."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..problems import Array


@dataclass(frozen=True)
class Model:
    """Each limited number must be at most its limit. The last `equalities` must equal theirs."""

    name: str
    simulate: Callable[[Array], Array]  # f, then the limited numbers
    start: Array
    bounds: Array  # a (low, high) row for each variable
    limits: Array
    equalities: int = 0

    @property
    def n(self) -> int:
        return len(self.start)

    @property
    def inequalities(self) -> int:
        return len(self.limits) - self.equalities

    def clip(self, points: Array) -> Array:
        return np.clip(points, self.bounds[:, 0], self.bounds[:, 1])

    def violations(self, outputs: Array) -> Array:
        excess = outputs[1:] - self.limits
        is_inequality = np.arange(len(excess)) < self.inequalities
        return np.where(is_inequality, np.maximum(excess, 0), abs(excess))

    def ranges(self) -> list[tuple[float | None, float]]:
        """The limits as zosah takes them."""
        return [(None if i < self.inequalities else end, end) for i, end in enumerate(self.limits)]

    def sizes(self, x: Array) -> Array:
        """How large each variable is, for one that may be 0 at `x`."""
        return np.maximum(abs(x), 0.1 * np.where(self.start == 0, 1, abs(self.start)))


@dataclass(frozen=True)
class Design:
    """A model whose best value is known."""

    model: Model
    best: float
    spans: Array  # for each output, the unit of its error
    is_printed: bool = False

    def violation(self, outputs: Array) -> float:
        return float((self.model.violations(outputs) / self.spans[1:]).max())

    def error(self, outputs: Array) -> float:
        return max(float((outputs[0] - self.best) / self.spans[0]), self.violation(outputs))

    def shown(self, outputs: Array) -> Array:
        if not self.is_printed:
            return outputs
        return np.array([float(format(output, ".6g")) for output in outputs])

"""The points that a run hands out."""

from typing import NamedTuple

import numpy as np

from ._native import Run
from ._numbers import Array
from ._objective import Request


class Batch(NamedTuple):
    """Evaluations to make. With cases, each row has only the variables of its case."""

    ids: list[int]
    # An array of rows, if the cases differ in their numbers of variables.
    points: Array
    # Empty without cases.
    cases: list[int]

    @classmethod
    def ask(cls, run: Run, most: int | None) -> "Batch | None":
        if (asked := run.ask(most)) is None:
            return None
        ids, coordinates, cases = asked
        sizes = [len(case.variables) for case in run.scoring.cases] or [len(run.scoring.names)]
        if min(sizes) == max(sizes):
            return cls(ids, coordinates.reshape(len(ids), sizes[0]), cases)
        rows = np.split(coordinates, np.cumsum([sizes[case] for case in cases], dtype=int))
        return cls(ids, np.fromiter(rows, object, len(ids)), cases)

    def requests(self) -> list[Request]:
        return list(zip(self.points, self.cases, strict=True)) if self.cases else list(self.points)

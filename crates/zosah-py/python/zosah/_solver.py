"""Ask and tell, for callers that own their loop."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Sequence
from threading import Lock
from typing import TYPE_CHECKING, Any, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import Bounds, Options, Path, form_of, open_run
from ._methods import Method
from ._native import default_workers
from ._objective import LIMITED, Array, Outcome, Outputs, as_limited, as_value, as_vector, is_failed
from ._result import Result, result_of

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack


class Solver:
    """Hands out batches of points, and takes their values back. The arguments are `minimize`'s.

    `width` is the number of evaluations that you can run at once. It defaults to the journal's,
    or else to the number of cores.

    >>> solver = Solver([0, 0], width=8)
    >>> while (points := solver.ask()) is not None:
    ...     solver.tell([(x[0] - 1) ** 2 + (x[1] - 2) ** 2 for x in points])
    >>> solver.result().x.round(3)
    array([1., 2.])
    """

    def __init__(
        self,
        x0: ArrayLike,
        bounds: Bounds = None,
        *,
        width: int | None = None,
        max_evaluations: float | None = None,
        seed: int = 0,
        method: Method = "adaptive",
        journal: Path | None = None,
        **options: Unpack[Options],
    ) -> None:
        if "constraints" in options:
            raise TypeError(
                "a Solver calls no functions: give it limits, and tell it their numbers"
            )
        self._run = open_run(
            x0,
            default_workers(),
            bounds=bounds,
            width=width,
            max_evaluations=max_evaluations,
            seed=seed,
            method=method,
            journal=journal,
            **options,
        )
        self._points: Array = np.empty((0, 0))
        self._awaited: dict[int, int] = {}  # the id of each row that has no value yet
        self._lock = Lock()
        self._form = form_of(options)

    @property
    def pending(self) -> dict[int, Array]:
        """The points of the last batch that have no value yet, by their rows."""
        with self._lock:
            return {row: self._points[row].copy() for row in self._awaited}

    def ask(self) -> Array | None:
        """The next batch, with one point a row, or None once the run has ended.

        Until something is told, it returns the same batch.
        """
        with self._lock:
            if not self._awaited:
                if (batch := self._run.ask()) is None:
                    self._run.close()
                    return None
                ids, self._points = batch
                self._awaited = dict(enumerate(ids))
            elif len(self._awaited) < len(self._points):
                raise RuntimeError(
                    f"{len(self._awaited)} points of the last batch have no value yet. "
                    "Tell those first: `pending` has them"
                )
            return self._points.copy()

    def tell(
        self,
        values: Any,
        rows: SupportsIndex | Iterable[SupportsIndex] | None = None,
        *,
        constraints: Any = None,
    ) -> None:
        """Takes the values of the last batch, or of those `rows` of it. NaN is a failed point.

        With `residuals=True` or `reduce`, each point has a row, and fails if that holds NaN.
        With `limits`, `constraints` has a row of limited numbers for each point.
        With a journal, they are in it when this returns. After a wrong argument, none is taken.
        """
        numbers = self._outcomes(values, constraints, rows is not None and not np.iterable(rows))
        with self._lock:
            told = self._check_rows(range(len(self._points)) if rows is None else rows)
            if len(numbers) != len(told):
                raise ValueError(f"values has {len(numbers)} entries, for {len(told)} points")
            self._run.tell(list(zip(map(self._awaited.pop, told), numbers, strict=True)))

    def result(self) -> Result:
        """The result so far. Before the end, its `stop` is "interrupted"."""
        return result_of(self._run)

    def close(self) -> None:
        """Ends the run early, and lets go of its journal and trace."""
        with self._lock:
            self._awaited.clear()
            self._run.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _outcomes(self, values: Any, constraints: Any, is_lone: bool) -> Sequence[Outcome]:
        def by_point(table: Any) -> list[Any]:
            return [table] if is_lone and np.ndim(table) == 1 else listed(table)

        numbers: Sequence[float | Array]
        if self._form.is_vector:
            numbers = [as_residuals(row) for row in by_point(values)]
        else:
            numbers = [as_value(value, "each of values") for value in listed(values)]
        if not self._form.is_pair:
            if constraints is not None:
                raise ValueError("constraints can be told only to a Solver that has limits")
            return numbers
        if constraints is None:
            if all(map(is_failed, numbers)):
                return numbers
            raise ValueError("with limits, tell needs constraints: a row of numbers for each point")
        if len(limited := by_point(constraints)) != len(numbers):
            raise ValueError(f"constraints has {len(limited)} rows, for {len(numbers)} values")
        return list(map(with_limited, numbers, limited))

    def _check_rows(self, rows: Any) -> list[int]:
        if not self._awaited:
            raise ValueError("no values are awaited: ask comes before tell")
        try:
            numbers = [operator.index(row) for row in listed(rows)]
        except TypeError as error:
            raise TypeError(f"rows must be whole numbers: {error}") from None
        for row in numbers:
            if row not in self._awaited:
                raise ValueError(f"rows: {row} is not in the last batch, or was told already")
        if len(set(numbers)) < len(numbers):
            raise ValueError("rows names a row twice")
        return numbers


def as_residuals(row: Any) -> Array:
    vector = as_vector(row, "each row of values")
    if np.ndim(row) == 0 and np.isfinite(vector).all():
        raise ValueError(
            "values must have a row of residuals for each point, or of terms to reduce"
        )
    return vector


def with_limited(value: float | Array, row: Any) -> Outcome:
    if is_failed(value):
        return value
    return Outputs.of(value, [(LIMITED, as_limited(row, "each row of constraints"))])


def listed(one_or_many: Any) -> list[Any]:
    return list(one_or_many) if np.iterable(one_or_many) else [one_or_many]

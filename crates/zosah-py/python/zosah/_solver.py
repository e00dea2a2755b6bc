"""Ask and tell, for callers that own their loop."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Sequence
from copy import deepcopy
from threading import Lock
from typing import TYPE_CHECKING, Any, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arguments import Bounds, Options, Path, open_run, start_of
from ._batch import Batch
from ._cases import cases_of
from ._constraints import LIMITED
from ._methods import Method
from ._native import default_workers
from ._numbers import Array, as_limited, as_value, as_vector, is_failed
from ._objective import PREDICTED, Form, Outcome, Outputs
from ._result import Result, result_of

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

# The option that makes each further keyword of `tell` needed.
OPTIONS = {LIMITED: "limits", PREDICTED: "predictions"}

Indices = SupportsIndex | Iterable[SupportsIndex]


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
        cases = cases_of(options.pop("cases", None), len(start_of(x0)))
        self._run = open_run(
            x0,
            default_workers(),
            cases,
            bounds=bounds,
            width=width,
            max_evaluations=max_evaluations,
            seed=seed,
            method=method,
            journal=journal,
            **options,
        )
        self._points: Array = np.empty((0, 0))
        self._ids: list[int] = []
        self._cases: list[int] = []
        self._awaited: dict[int, Array] = {}  # by id, the points that have no value yet
        self._lock = Lock()
        self._form = Form.of(options)
        self._is_eager = bool(options.get("eager"))
        # The one number of each case may be what is reduced.
        self._needs_rows = not cases or bool(options.get("residuals"))

    @property
    def ids(self) -> NDArray[np.int64]:
        """The id of each row of the latest `ask`. It names that point for good."""
        with self._lock:
            return np.array(self._ids, dtype=np.int64)

    @property
    def cases(self) -> NDArray[np.int64]:
        """With `cases`, the index of the case to simulate for each row of the latest `ask`."""
        with self._lock:
            return np.array(self._cases, dtype=np.int64)

    @property
    def pending(self) -> dict[int, Array]:
        """The points that have no value yet: by their rows, or with `eager` by their ids."""
        with self._lock:
            awaited = self._awaited
            if self._is_eager:
                return {name: x.copy() for name, x in awaited.items()}
            return {row: awaited[i].copy() for row, i in enumerate(self._ids) if i in awaited}

    @property
    def patience(self) -> float | None:
        """With `eager`, the seconds until `ask` has new points even if nothing is told, or None."""
        return self._run.patience()

    def ask(self, most: int | None = None) -> Array | None:
        """The next batch, with one point a row, or None once the run has ended.

        It has `most` rows at most. Until something is told, it is the same batch again.
        With `eager`, no point comes twice, and there are no rows while the search waits.
        With `cases`, a row is one simulation, and has only the variables of its case.
        """
        if most is not None and operator.index(most) < (least := 0 if self._is_eager else 1):
            raise ValueError(f"most must be at least {least}, not {most}")
        with self._lock:
            if self._is_eager or not self._awaited:
                if (batch := Batch.ask(self._run, most)) is None:
                    # Late points may still be told.
                    if not self._awaited:
                        self._run.close()
                    return None
                self._ids, self._points, self._cases = batch
                self._awaited.update(zip(self._ids, self._points, strict=True))
            elif len(self._awaited) < len(self._points):
                raise RuntimeError(
                    f"{len(self._awaited)} points of the last batch have no value yet. "
                    "Tell those first: `pending` has them"
                )
            return deepcopy(self._points)

    def tell(
        self,
        values: Any,
        rows: Indices | None = None,
        *,
        ids: Indices | None = None,
        constraints: Any = None,
        predictions: Any = None,
    ) -> None:
        """Takes the values of the last batch, of some `rows` of it, or of the points with `ids`.

        NaN is a failed point.
        With `residuals=True` or `reduce`, each point has a row, and fails if that holds NaN.
        With `limits`, `constraints` has a row of limited numbers for each point.
        With `predictions`, that keyword has a row of predicted numbers for each point.
        With a journal, they are in it when this returns. After a wrong argument, none is taken.
        """
        if rows is not None and ids is not None:
            raise TypeError("give rows or ids, not both")
        named = rows if ids is None else ids
        further = {LIMITED: constraints, PREDICTED: predictions}
        numbers = self._outcomes(values, further, named is not None and not np.iterable(named))
        with self._lock:
            told = self._ids_of(rows) if ids is None else self._check_ids(ids)
            if len(numbers) != len(told):
                raise ValueError(f"values has {len(numbers)} entries, for {len(told)} points")
            for name in told:
                del self._awaited[name]
            self._run.tell(list(zip(told, numbers, strict=True)))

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

    def _outcomes(self, values: Any, further: dict[str, Any], is_lone: bool) -> Sequence[Outcome]:
        def by_point(table: Any) -> list[Any]:
            return [table] if is_lone and np.ndim(table) == 1 else listed(table)

        numbers: Sequence[float | Array]
        if self._form.is_vector:
            numbers = [as_row(row, self._needs_rows) for row in by_point(values)]
        else:
            numbers = [as_value(value, "each of values") for value in listed(values)]
        tables = {}
        for name, table in further.items():
            if name not in self._form.further:
                if table is not None:
                    raise ValueError(
                        f"{name} can be told only to a Solver that has {OPTIONS[name]}"
                    )
            elif table is not None:
                tables[name] = by_point(table)
                if (count := len(tables[name])) != len(numbers):
                    raise ValueError(f"{name} has {count} rows, for {len(numbers)} values")
            elif not all(map(is_failed, numbers)):
                needed = f"{name}: a row of numbers for each point"
                raise ValueError(f"with {OPTIONS[name]}, tell needs {needed}")
        return [with_further(numbers[row], tables, row) for row in range(len(numbers))]

    def _ids_of(self, rows: Indices | None) -> list[int]:
        if not self._awaited:
            raise ValueError("no values are awaited: ask comes before tell")
        numbers = distinct(range(len(self._ids)) if rows is None else rows, "rows", "a row")
        for row in numbers:
            if not 0 <= row < len(self._ids) or self._ids[row] not in self._awaited:
                raise ValueError(f"rows: {row} is not in the last batch, or was told already")
        return [self._ids[row] for row in numbers]

    def _check_ids(self, ids: Indices) -> list[int]:
        numbers = distinct(ids, "ids", "a point")
        for name in numbers:
            if name not in self._awaited:
                raise ValueError(f"ids: {name} was never asked for, or was told already")
        return numbers


def distinct(indices: Indices, name: str, each: str) -> list[int]:
    try:
        numbers = [operator.index(index) for index in listed(indices)]
    except TypeError as error:
        raise TypeError(f"{name} must be whole numbers: {error}") from None
    if len(set(numbers)) < len(numbers):
        raise ValueError(f"{name} names {each} twice")
    return numbers


def as_row(row: Any, needs_row: bool) -> Array:
    vector = as_vector(row, "each row of values")
    if needs_row and np.ndim(row) == 0 and np.isfinite(vector).all():
        raise ValueError(
            "values must have a row of residuals for each point, or of terms to reduce"
        )
    return vector


def with_further(value: float | Array, tables: dict[str, list[Any]], row: int) -> Outcome:
    if not tables or is_failed(value):
        return value
    named = ((name, as_limited(tables[name][row], f"each row of {name}")) for name in tables)
    return Outputs.of(value, named)


def listed(one_or_many: Any) -> list[Any]:
    return list(one_or_many) if np.iterable(one_or_many) else [one_or_many]

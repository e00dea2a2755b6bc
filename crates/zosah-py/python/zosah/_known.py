"""Evaluations that the user has made already."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ._constraints import LIMITED, Constraint, Limit
from ._numbers import Array, reals
from ._objective import PREDICTED, Outcome, Outputs


def known_of(
    known: Any, limits: list[Limit], constraints: Sequence[Constraint], has_predictions: bool
) -> list[tuple[list[float], Outcome]]:
    if known is None:
        return []
    parts = [reals(part, "known") for part in known] if isinstance(known, Sequence) else []
    if not (
        len(parts) - has_predictions in (2, 3)
        and parts[0].ndim == 2
        and all(part.ndim in (1, 2) and len(part) == len(parts[0]) for part in parts)
    ):
        last = ", predictions" * has_predictions
        forms = f"(points, values{last}) or (points, values, constraints{last})"
        raise ValueError(f"known must be {forms}, with a row of points for each value")
    points, values = parts[0].tolist(), list(parts[1])
    if len(parts) == 2 or not points:
        return list(zip(points, values, strict=True))
    tables = [part.reshape(len(points), -1) for part in parts[2:]]
    further = {PREDICTED: tables.pop()} if has_predictions else {}
    if tables:
        further |= limited_of(tables[0], parts[0][0], limits, constraints)
    named = (zip(further, row, strict=True) for row in zip(*further.values(), strict=True))
    return list(zip(points, map(Outputs.of, values, named), strict=True))


def limited_of(
    rows: Array, first: Array, limits: list[Limit], constraints: Sequence[Constraint]
) -> dict[str, Array]:
    """The columns of each limited output."""
    if not (limits or constraints):
        raise ValueError("known has constraints, but there are no limits")
    # Only a call shows how many of the columns belong to each of SciPy's constraints.
    sizes = [np.size(constraint.call(first)) for constraint in constraints]
    rest = rows.shape[1] - sum(sizes)
    wanted = sum(len(limit.lower) if limit.is_each else max(rest, 1) for limit in limits)
    if rest != wanted:
        total = wanted + sum(sizes)
        raise ValueError(f"known has {rows.shape[1]} constraints for each point, and needs {total}")
    names = [LIMITED] * len(limits) + [constraint.limit.output for constraint in constraints]
    cuts = np.cumsum([rest] * len(limits) + sizes)[:-1]
    return dict(zip(names, np.split(rows, cuts, axis=1), strict=True))

"""Evaluations that the user has made already."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ._constraints import LIMITED, Constraint, Limit
from ._numbers import reals
from ._objective import Outcome, Outputs


def known_of(
    known: Any, limits: list[Limit], constraints: Sequence[Constraint]
) -> list[tuple[list[float], Outcome]]:
    if known is None:
        return []
    parts = [reals(part, "known") for part in known] if isinstance(known, Sequence) else []
    if not (
        len(parts) in (2, 3)
        and parts[0].ndim == 2
        and all(part.ndim in (1, 2) and len(part) == len(parts[0]) for part in parts)
    ):
        forms = "(points, values) or (points, values, constraints)"
        raise ValueError(f"known must be {forms}, with a row of points for each value")
    points, values = parts[0].tolist(), list(parts[1])
    if len(parts) == 2 or not points:
        return list(zip(points, values, strict=True))
    if not (limits or constraints):
        raise ValueError("known has constraints, but there are no limits")
    # Only a call shows how many of the columns belong to each of SciPy's constraints.
    sizes = [np.size(constraint.call(parts[0][0])) for constraint in constraints]
    rows = parts[2].reshape(len(points), -1)
    rest = rows.shape[1] - sum(sizes)
    wanted = sum(len(limit.lower) if limit.is_each else max(rest, 1) for limit in limits)
    if rest != wanted:
        total = wanted + sum(sizes)
        raise ValueError(f"known has {rows.shape[1]} constraints for each point, and needs {total}")
    names = [LIMITED] * len(limits) + [constraint.limit.output for constraint in constraints]
    cuts = np.cumsum([rest] * len(limits) + sizes)[:-1]
    named = (zip(names, np.split(row, cuts), strict=True) for row in rows)
    return list(zip(points, map(Outputs.of, values, named), strict=True))

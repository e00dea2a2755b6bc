"""The arguments that `minimize` and `Solver` share, brought into the form that Rust reads."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import timedelta
from os import PathLike
from typing import Any, Protocol, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from ._methods import Adaptive, Classic
from ._native import Run
from ._objective import Array

# A history takes 8 bytes for each coordinate, and a long run has about n² of them or more.
MOST_VARIABLES_WITH_HISTORY = 200

Path = str | PathLike[str]


class SciPyBounds(Protocol):
    lb: Any
    ub: Any


Bounds = Iterable[Sequence[float | None] | Array] | SciPyBounds | None


class Options(TypedDict, total=False):
    """The further keywords of `minimize` and `Solver`. None stands for the default.

    Attributes:
        target: Stop at a value this good.
        tolerance: A step shorter than this share of each variable's size counts as none.
        max_steps: A limit on the method's steps.
        max_time: No evaluation begins after this many seconds.
        max_failures_in_a_row: Stop after so many failed points with no value between them.
        maximize: Seek the greatest value instead.
        scales: The size of a change that matters: one number, or one for each variable.
        logarithmic: Whether to search in the logarithm: one choice, or one for each variable.
        names: What messages and the journal call the variables.
        known: Evaluations already made, as (points, values). The search starts from the best.
        fingerprint: What decides the values, as {part: version}. Another journal is refused.
        trust_journal: Resume without evaluating the best journalled point again.
        retry_failed: Evaluate the journal's failed points again.
        cache_size: How many of the latest points are never paid for twice.
        history: Whether to keep every evaluation. The default is yes, up to 200 variables.
        trace: A file for the run's spans, which Perfetto opens.
    """

    target: float | None
    tolerance: float | None
    max_steps: int | None
    max_time: float | timedelta | None
    max_failures_in_a_row: int | None
    maximize: bool | None
    scales: float | Sequence[float | None] | Array | None
    logarithmic: bool | Sequence[bool | None] | None
    names: Sequence[str] | None
    known: tuple[ArrayLike, ArrayLike] | None
    fingerprint: Mapping[str, str] | None
    trust_journal: bool | None
    retry_failed: bool | None
    cache_size: int | None
    history: bool | None
    trace: Path | None


def reals(value: Any, name: str) -> Array:
    try:
        if np.iscomplexobj(value):
            raise TypeError("they are complex")
        return np.array(value, dtype=float)
    except (TypeError, ValueError) as error:
        raise type(error)(f"{name} must hold real numbers: {error}") from None


def start_of(x0: ArrayLike) -> Array:
    start = np.atleast_1d(reals(x0, "x0"))
    if start.ndim != 1 or not start.size:
        raise ValueError(f"x0 must be one row of numbers, not an array of shape {start.shape}")
    for i in np.flatnonzero(~np.isfinite(start)):
        raise ValueError(f"x0[{i}] is {start[i]}, but it must be finite")
    return start


def pairs_of(bounds: Any, n: int) -> list[tuple[float, float]]:
    if hasattr(bounds, "lb"):
        pairs = list(zip(np.ravel(bounds.lb), np.ravel(bounds.ub), strict=True))
        bounds = pairs * n if len(pairs) == 1 else pairs
    try:
        return [
            (-math.inf if low is None else float(low), math.inf if high is None else float(high))
            for low, high in bounds
        ]
    except (TypeError, ValueError) as error:
        raise type(error)(f"bounds must be a (low, high) pair for each variable: {error}") from None


def method_of(method: object) -> Adaptive | Classic:
    if isinstance(method, Adaptive | Classic):
        return method
    if isinstance(method, str) and method.lower() in ("adaptive", "classic"):
        return Adaptive() if method.lower() == "adaptive" else Classic()
    choices = "'adaptive', 'classic', a zosah.Adaptive or a zosah.Classic"
    raise ValueError(f"method must be {choices}, not {method!r}")


def evaluations_of(known: Any) -> list[tuple[list[float], float]]:
    if isinstance(known, Sequence) and len(known) == 2:
        points, values = (reals(part, "known") for part in known)
        if points.ndim == 2 and values.shape == points.shape[:1]:
            return list(zip(points.tolist(), values.tolist(), strict=True))
    raise ValueError("known must be (points, values), with a row of points for each value")


def whole(count: Any) -> Any:
    """Budgets are often written as 1e4."""
    return int(count) if isinstance(count, float) and count.is_integer() else count


def open_run(x0: ArrayLike, **keywords: Any) -> Run:
    start = start_of(x0)
    n = len(start)

    def for_each_variable(value: Any) -> Any:
        return list(value) if isinstance(value, Iterable) else [value] * n

    conversions: dict[str, Callable[[Any], Any]] = {
        "bounds": lambda bounds: pairs_of(bounds, n),
        "known": evaluations_of,
        "scales": for_each_variable,
        "logarithmic": for_each_variable,
        "max_evaluations": whole,
        "max_steps": whole,
        "max_time": lambda time: time.total_seconds() if isinstance(time, timedelta) else time,
    }
    for name, convert in conversions.items():
        if keywords.get(name) is not None:
            keywords[name] = convert(keywords[name])
    keywords["method"] = method_of(keywords["method"])
    if keywords.get("history") is None:
        keywords["history"] = n <= MOST_VARIABLES_WITH_HISTORY
    return Run(start.tolist(), keywords)

"""Whatever a user gives for numbers, as floats and arrays, or an error that names it."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def reals(value: Any, name: str) -> Array:
    try:
        if np.iscomplexobj(value):
            raise TypeError("they are complex")
        return np.array(value, dtype=float)
    except (TypeError, ValueError) as error:
        raise type(error)(f"{name} must hold real numbers: {error}") from None


def as_vector(value: Any, source: str) -> Array:
    """One row of real numbers, as a copy: a simulation may reuse its buffer."""
    if value is None:
        raise TypeError(f"{source} must hold real numbers, not None")
    vector = np.atleast_1d(reals(value, source))
    if vector.ndim != 1:
        raise ValueError(f"{source} must be one row of numbers, not of shape {vector.shape}")
    return vector


def as_value(value: Any, source: str) -> float:
    """One real number, also from an array of one element."""
    if isinstance(value, float):
        return value
    if not hasattr(value, "item") or isinstance(value, np.generic):
        value = np.asarray(value)
    if (shape := tuple(value.shape)) and np.prod(shape) != 1:
        raise ValueError(f"{source} must be one number, not an array of shape {shape}")
    number = value.item()
    if not hasattr(number, "__float__") or isinstance(number, complex):
        raise TypeError(f"{source} must be a real number, not {number!r:.80}")
    return float(number)


def as_limited(value: Any, source: str) -> Array:
    """Limited numbers of any shape, in one row."""
    return as_vector(value if value is None else reals(value, source).ravel(), source)


def is_failed(value: float | Array) -> bool:
    return not np.isfinite(value).all()


def pairs_of(given: Any, rule: str) -> list[tuple[float, float]]:
    if hasattr(given, "lb"):
        given = zip(np.ravel(given.lb), np.ravel(given.ub), strict=True)
    try:
        return [(end_of(low, -math.inf), end_of(high, math.inf)) for low, high in given]
    except (TypeError, ValueError) as error:
        raise type(error)(f"{rule}: {error}") from None


def end_of(bound: Any, open_end: float) -> float:
    return open_end if bound is None else float(np.asarray(bound).item())

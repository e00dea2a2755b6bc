"""Whatever a user gives for numbers, as floats and arrays, or an error that names it."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def has_mask(value: Any) -> bool:
    """Whether a masked array hides an entry, also inside a list."""
    if isinstance(value, list | tuple):
        return any(has_mask(item) for item in value if not isinstance(item, float))
    return isinstance(value, np.ma.MaskedArray) and bool(np.ma.is_masked(value))


def filled(value: Any) -> Any:
    """The same with NaN for each masked entry, because what lies under a mask is no value."""
    if not has_mask(value):
        return value
    if isinstance(value, list | tuple):
        return [filled(item) for item in value]
    return np.where(value.mask, np.nan, value.data)


def reals(value: Any, name: str) -> Array:
    if has_mask(value):
        raise ValueError(f"{name} has masked entries: fill them, or leave them out")
    try:
        if np.iscomplexobj(value):
            raise TypeError("they are complex")
        return np.array(value, dtype=float)
    except (TypeError, ValueError) as error:
        raise type(error)(f"{name} must hold real numbers: {error}") from None


def refuse(values: Array, wrong: Any, name: str, rule: str = "finite") -> None:
    for place in np.argwhere(wrong):
        where = ", ".join(map(str, place))
        raise ValueError(f"{name}[{where}] is {values[tuple(place)]}, but it must be {rule}")


def as_vector(value: Any, source: str) -> Array:
    """One row of real numbers, as a copy: a simulation may reuse its buffer."""
    if value is None:
        raise TypeError(f"{source} must hold real numbers, not None")
    vector = np.atleast_1d(reals(filled(value), source))
    if vector.ndim != 1:
        raise ValueError(f"{source} must be one row of numbers, not of shape {vector.shape}")
    return vector


def as_value(value: Any, source: str) -> float:
    """One real number, also from an array of one element."""
    if isinstance(value, float):
        return value
    value = filled(value)
    if not hasattr(value, "item") or isinstance(value, np.generic):
        value = np.asarray(value)
    if (shape := tuple(value.shape)) and np.prod(shape) != 1:
        raise ValueError(f"{source} must be one number, not an array of shape {shape}")
    number = value.item()
    if not hasattr(number, "__float__") or isinstance(number, complex):
        raise TypeError(f"{source} must be a real number, not {number!r:.80}")
    return float(number)


def as_limited(value: Any, source: str) -> Array:
    """Limited or predicted numbers of any shape, in one row."""
    return as_vector(value if value is None else reals(filled(value), source).ravel(), source)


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
    if isinstance(bound, float):
        return float(bound)
    if has_mask(bound):
        raise ValueError("an end is masked")
    return open_end if bound is None else float(np.asarray(bound).item())


def unpacked(args: Any) -> tuple[Any, ...]:
    """The `args` of a fit or a constraint, where SciPy unpacks any sequence."""
    is_several = np.iterable(args) and not isinstance(args, str | bytes | Mapping)
    return tuple(args) if is_several else (args,)


def indices_of(chosen: Any, n: int, name: str) -> NDArray[np.intp]:
    """Some of n variables, chosen as in a NumPy array. None stands for all."""
    if not isinstance(chosen, slice | None):
        chosen = np.asarray(chosen) if np.size(chosen) else slice(0)
    try:
        indices = np.atleast_1d(np.arange(n)[slice(None) if chosen is None else chosen])
    except IndexError as error:
        raise ValueError(f"{name} must be indices of the {n} variables: {error}") from None
    if indices.ndim != 1 or len(np.unique(indices)) < len(indices):
        raise ValueError(f"{name} must be one row of indices, with none twice")
    return indices

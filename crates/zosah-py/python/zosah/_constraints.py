"""Limits on what `fun` returns, and SciPy's constraints, which are functions with limits."""

import hashlib
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._numbers import Array, pairs_of, reals, unpacked

# The output that has the numbers of `limits=`.
LIMITED = "constraints"
# The upper end of each type of dictionary. The lower end is 0.
UPPER = {"eq": 0.0, "ineq": np.inf}
# What stands for an infinite number on the open side of its limit. The solver needs finite ones.
FAR = 1e30


class Limit(NamedTuple):
    """The ends for each number of an output, or one pair for all."""

    output: str
    lower: Array
    upper: Array
    is_each: bool


@dataclass(frozen=True)
class Constraint:
    """One of SciPy's: a function of its own, whose numbers have limits."""

    fun: Callable[..., Any]
    args: tuple[Any, ...]
    limit: Limit
    # The numbers that must be within their limits before the objective is called.
    kept: NDArray[np.bool_]

    def call(self, x: Array) -> Any:
        return self.fun(x.copy(), *self.args)

    def made_finite(self, values: Array) -> Array:
        """An infinity meets a limit that is open on its side, as in `np.inf - x >= 0`."""
        _, lower, upper, is_each = self.limit
        if is_each and len(values) != len(lower):
            return values
        is_met = np.isinf(values) & ((values == lower) | (values == upper))
        return np.where(is_met, np.copysign(FAR, values), values)

    def refusal(self, values: Array) -> str | None:
        """Why the objective may not be called, if it may not."""
        name, lower, upper, is_each = self.limit
        if is_each and len(values) != len(lower):
            return f"{name} has {len(values)} numbers, and limits for {len(lower)}"
        for i in np.flatnonzero(self.kept & ~((lower <= values) & (values <= upper))):
            label = f"{name}[{i}]" if is_each or len(values) > 1 else name
            return f"{label} = {values[i]} is past a limit that has keep_feasible"
        return None


def limits_of(limits: Any) -> list[Limit]:
    """The limit on the second value of `fun`, if there is one."""
    if limits is None:
        return []
    if hasattr(limits, "lb"):
        is_bare = np.size(limits.lb) == 1
    else:
        limits = list(limits) if np.iterable(limits) else [limits]
        if is_bare := len(limits) == 2 and not any(map(np.iterable, limits)):
            limits = [limits]
    pairs = pairs_of(limits, "limits must be a (low, high) pair for each limited number")
    lower, upper = np.reshape(pairs, (-1, 2)).T
    return [Limit(LIMITED, lower, upper, is_each=not is_bare)]


def constraints_of(given: Any, n: int) -> tuple[Constraint, ...]:
    """Takes None, one constraint or several, for n variables."""
    if given is None:
        return ()
    several = [given] if isinstance(given, Mapping) or not np.iterable(given) else given
    return tuple(constraint_of(one, f"constraint_{i}", n) for i, one in enumerate(several))


def constraint_of(given: Any, name: str, n: int) -> Constraint:
    if isinstance(given, Mapping):
        if (kind := str(given.get("type")).lower()) not in UPPER:
            raise ValueError(f"{name}: type must be 'eq' or 'ineq', not {given.get('type')!r}")
        fun, args, ends = given.get("fun"), given.get("args", ()), (0.0, UPPER[kind], False)
    elif hasattr(given, "lb") and hasattr(given, "ub"):
        fun, args = function_of(given, name, n), ()
        ends = given.lb, given.ub, getattr(given, "keep_feasible", False)
    else:
        kinds = "a dictionary, a LinearConstraint, a NonlinearConstraint or a Bounds"
        raise TypeError(f"{name} must be {kinds}, not {given!r:.80}")
    if not callable(fun):
        raise TypeError(f"{name}: fun must be callable, not {fun!r:.80}")
    parts = [reals(end, f"the limits of {name}").ravel() for end in ends]
    if len({part.size for part in parts} - {1}) > 1:
        raise ValueError(f"{name}: lb, ub and keep_feasible differ in length")
    lower, upper, kept = (part.copy() for part in np.broadcast_arrays(*parts))
    limit = Limit(name, lower, upper, is_each=lower.size != 1)
    # As in SciPy, keep_feasible means nothing for an equality.
    return Constraint(fun, unpacked(args), limit, kept=(kept != 0) & (lower < upper))


def function_of(given: Any, name: str, n: int) -> Any:
    if not hasattr(given, "A"):
        return getattr(given, "fun", np.asarray)  # A `Bounds` limits x itself.
    matrix = given.A if hasattr(given.A, "tocsr") else np.atleast_2d(reals(given.A, f"{name}.A"))
    if matrix.shape[-1] != n:
        raise ValueError(f"{name}: A has {matrix.shape[-1]} columns, but x0 has {n} entries")
    return partial(operator.matmul, matrix)


def fingerprint_of(constraints: Sequence[Constraint]) -> dict[str, str]:
    """A journal has the numbers of just these functions, and failures where one was kept."""
    parts = {"the number of constraints": str(len(constraints))} if constraints else {}
    for constraint in constraints:
        if constraint.kept.any():
            name, lower, upper, _ = constraint.limit
            digest = hashlib.sha256(np.where(constraint.kept, [lower, upper], 0).tobytes())
            parts[f"the limits of {name} that have keep_feasible"] = digest.hexdigest()[:16]
    return parts

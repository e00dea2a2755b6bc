"""The user's function, and what its answers mean."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ._constraints import LIMITED, Constraint, Limit
from ._numbers import Array, as_limited, as_value, as_vector, has_mask, is_failed

MASKED = "the function returned masked entries. To leave them out, return `array.compressed()`"


class Failure(NamedTuple):
    """A point without a value."""

    crashed: bool
    detail: str

    @classmethod
    def of(cls, error: BaseException, *, crashed: bool = False) -> "Failure":
        return cls(crashed, f"{type(error).__name__}: {error}")


class Measurements(NamedTuple):
    """What `curve_fit` compares a model's values with. `src/fit.rs` describes the fields."""

    values: Array
    sigma: Array
    below_diagonal: Array


class Scoring(NamedTuple):
    """What a run compares the outputs with."""

    measurements: Measurements | None
    limits: list[Limit]


class Outputs(NamedTuple):
    """What one point gave, if that includes limited numbers."""

    named: list[tuple[str, float | Array]]

    @classmethod
    def of(cls, value: float | Array, limited: Iterable[tuple[str, Array]]) -> "Outputs":
        return cls([("f" if isinstance(value, float) else "residuals", value), *limited])


class Form(NamedTuple):
    """What `fun` returns: a number or a vector, alone or in a pair with limited numbers."""

    is_vector: bool
    is_pair: bool


Outcome = float | Array | Outputs | Failure
Failures = type[BaseException] | Iterable[type[BaseException]]


@dataclass(frozen=True)
class Objective:
    """What a worker calls, in whichever process it runs."""

    fun: Callable[..., Any]
    args: tuple[Any, ...]
    failures: tuple[type[BaseException], ...]
    form: Form
    constraints: tuple[Constraint, ...]

    @classmethod
    def of(
        cls,
        fun: Callable[..., Any],
        args: Any,
        failures: Failures,
        form: Form,
        constraints: tuple[Constraint, ...],
    ) -> "Objective":
        """Checks the arguments. Like SciPy, it takes a lone `args` for a tuple of one."""
        if not callable(fun):
            raise TypeError(f"fun must be callable, not {fun!r:.80}")
        kinds = tuple(failures) if isinstance(failures, Iterable) else (failures,)
        if not all(isinstance(kind, type) and issubclass(kind, BaseException) for kind in kinds):
            raise TypeError(f"failures must be exception types, not {failures!r}")
        return cls(fun, args if isinstance(args, tuple) else (args,), kinds, form, constraints)

    def __call__(self, x: Array) -> Outcome:
        found: dict[str, Array] = {}
        if failure := self._constrain(x, found, kept=True):
            return failure
        answer = self._attempt(self.fun, x.copy() if self.constraints else x, *self.args)
        if isinstance(answer, Failure):
            return answer
        if self.form.is_pair:
            answer, limited = pair_of(answer)
        elif isinstance(answer, tuple) and len(answer) == 2 and np.ndim(answer[1]) > 0:
            raise ValueError("fun returned a pair, but there are no `limits` for its second part")
        value = (as_vector if self.form.is_vector else as_value)(answer, "the value of fun")
        if not (self.form.is_pair or self.constraints) or is_failed(value):
            return value
        if self.form.is_pair:
            found[LIMITED] = as_limited(limited, "the second value of fun")
        return self._constrain(x, found, kept=False) or Outputs.of(value, found.items())

    def _constrain(self, x: Array, found: dict[str, Array], kept: bool) -> Failure | None:
        """Adds the numbers of the constraints that have `keep_feasible`, or of the others."""
        for constraint in self.constraints:
            if constraint.kept.any() == kept:
                if isinstance(answer := self._attempt(constraint.call, x), Failure):
                    return answer
                values = as_limited(answer, f"the value of {constraint.limit.output}")
                if kept and (refusal := constraint.refusal(values)):
                    return Failure(crashed=False, detail=refusal)
                found[constraint.limit.output] = constraint.made_finite(values)
        return None

    def _attempt(self, function: Callable[..., Any], *args: Any) -> Any:
        try:
            answer = function(*args)
        except KeyboardInterrupt:
            raise
        except self.failures as error:
            return Failure.of(error)
        # NumPy also masks what it cannot compute, so a fit without those entries could win by it.
        return Failure(crashed=False, detail=MASKED) if has_mask(answer) else answer


def pair_of(answer: Any) -> tuple[Any, Any]:
    """The objective's part and the limited numbers. A bare NaN is a failed point."""
    if isinstance(answer, tuple | list) and len(answer) == 2:
        return answer[0], answer[1]
    if isinstance(answer, float | np.floating | np.ndarray) and is_failed(np.asarray(answer)):
        return np.nan, None
    raise TypeError(f"with limits, fun must return a pair (f, values), not {answer!r:.80}")

"""The user's function, and what its answers mean."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ._cases import StatedCase
from ._constraints import LIMITED, Constraint, Limit
from ._native import Field
from ._numbers import Array, as_limited, as_value, as_vector, has_mask, is_failed

MASKED = "the function returned masked entries. To leave them out, return `array.compressed()`"
# The output that has the numbers of `predictions=`.
PREDICTED = "predictions"
FORMS: dict[tuple[str, ...], str] = {
    (LIMITED,): "with limits, fun must return a pair (f, values)",
    (PREDICTED,): "with predictions, fun must return a pair (residuals, predicted)",
    (
        LIMITED,
        PREDICTED,
    ): "with limits and predictions, fun must return (residuals, values, predicted)",
}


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


class Plan(NamedTuple):
    """The points that `sample` evaluates in place of a search."""

    points: int
    is_drawn: bool


class Scoring(NamedTuple):
    """What a run compares the outputs with, and what its result calls things."""

    measurements: Measurements | None
    limits: list[Limit]
    # The user's label of each noise group, by the text that stands for it in Rust.
    labels: dict[str, Any]
    names: Sequence[str | None]
    cases: Sequence[StatedCase]
    interval_level: float | None
    plan: Plan | None
    fields: list[Field]
    samples: int | None


class Outputs(NamedTuple):
    """What one point gave, if that includes limited or predicted numbers."""

    named: list[tuple[str, float | Array]]

    @classmethod
    def of(cls, value: float | Array, further: Iterable[tuple[str, Array]]) -> "Outputs":
        # Rust takes the last output for the predictions.
        further = sorted(further, key=lambda output: output[0] == PREDICTED)
        return cls([("f" if isinstance(value, float) else "residuals", value), *further])


class Form(NamedTuple):
    """What `fun` returns: a number or a vector, and after it the `further` outputs."""

    # None takes either.
    is_vector: bool | None
    further: tuple[str, ...]

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> "Form":
        is_vector = bool(keywords.get("residuals")) or keywords.get("reduce") is not None
        further = [LIMITED] * (keywords.get("limits") is not None)
        is_free = "plan" in keywords
        return cls(
            None if is_free else is_vector,
            (*further, *[PREDICTED] * bool(keywords.get("predictions"))),
        )

    def parts_of(self, answer: Any) -> Sequence[Any]:
        """The objective's part, and one for each further output. A bare NaN is a failed point."""
        count = 1 + len(self.further)
        if isinstance(answer, tuple) and len(answer) == count + 1 and any(map(np.ndim, answer)):
            if not np.size(answer[-1]):
                return answer[:-1]
            if not self.further:
                wanted = "`limits` or `predictions`" if self.is_vector else "`limits`"
                raise ValueError(
                    f"fun returned a pair, but there are no {wanted} for its second part"
                )
        if not self.further:
            return [answer]
        if isinstance(answer, tuple | list) and len(answer) == count:
            return answer
        if isinstance(answer, float | np.floating | np.ndarray) and is_failed(np.asarray(answer)):
            return [np.nan] * count
        raise TypeError(f"{FORMS[self.further]}, not {answer!r:.80}")


# A point, or the variables of a case together with its index.
Request = Array | tuple[Array, int]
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
    case_args: tuple[tuple[Any, ...], ...]

    @classmethod
    def of(
        cls,
        fun: Callable[..., Any],
        args: Any,
        failures: Failures,
        form: Form,
        constraints: tuple[Constraint, ...],
        cases: Sequence[StatedCase],
    ) -> "Objective":
        """Checks the arguments. Like SciPy, it takes a lone `args` for a tuple of one."""
        if not callable(fun):
            raise TypeError(f"fun must be callable, not {fun!r:.80}")
        kinds = tuple(failures) if isinstance(failures, Iterable) else (failures,)
        if not all(isinstance(kind, type) and issubclass(kind, BaseException) for kind in kinds):
            raise TypeError(f"failures must be exception types, not {failures!r}")
        if cases and constraints:
            raise TypeError("with cases, give limits on what fun returns, and not constraints")
        args = args if isinstance(args, tuple) else (args,)
        return cls(fun, args, kinds, form, constraints, tuple(case.args for case in cases))

    def __call__(self, request: Request) -> Outcome:
        if isinstance(request, tuple):
            x, args = request[0], self.case_args[request[1]] + self.args
        else:
            x, args = request, self.args
        found: dict[str, Array] = {}
        if failure := self._constrain(x, found, kept=True):
            return failure
        answer = self._attempt(self.fun, x.copy() if self.constraints else x, *args)
        if isinstance(answer, Failure):
            return answer
        answer, *further = self.form.parts_of(answer)
        is_vector = np.ndim(answer) > 0 if self.form.is_vector is None else self.form.is_vector
        value = (as_vector if is_vector else as_value)(answer, "the value of fun")
        if not (further or self.constraints) or is_failed(value):
            return value
        for name, part, place in zip(self.form.further, further, ("second", "third"), strict=False):
            found[name] = as_limited(part, f"the {place} value of fun")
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

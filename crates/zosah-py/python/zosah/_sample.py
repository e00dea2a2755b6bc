"""Before and after a search: which variables matter, and how many parts will pass."""

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from datetime import timedelta
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arguments import Bounds, Path, Scatter, start_of
from ._calling import Calling
from ._cases import Case, cases_of
from ._native import Run
from ._numbers import Array, pairs_of
from ._objective import Failures, Form, Objective, Plan
from ._workers.mapped import Map


class FailureTrend(NamedTuple):
    """Points fail more often `above` a `threshold` of a `variable`, or else below it."""

    variable: int
    above: bool
    threshold: float
    # The shares of the points that failed on that side, and on the other.
    share: float
    share_elsewhere: float


class Sample:
    """Points, what `fun` returned at them, and what that shows.

    Attributes:
        x: A row for each point.
        outputs: A row for each point: all numbers that `fun` returned, case after case. It is NaN
            where the point failed.
        names: What messages call each of those numbers.
        errors: Why each point that failed did so, by its row.
        passes: Whether each point has a value and meets every limit.
        passed: The share of the points that do. For draws of a scatter, it is the yield.
        passed_interval: The 95% confidence interval of that yield.
        passed_each: For each limited number, the share of the points that meet its limit.
        success: Whether every point has an outcome, and at least one has a value.
        message: Why the sample ended.
        nfev: The simulations that were paid for, with all that a resumed journal held.
        failures: How many of those failed.
        resumed: How many of those came from the journal.
    """

    def __init__(self, run: Run, variables: int) -> None:
        self._table: Any = run.sample()
        fields, report = self._table.fields(), run.report()
        self.x: Array = fields["x"].reshape(-1, variables)
        self.outputs: Array = fields["outputs"]
        self.names: list[str] = fields["names"]
        self.errors: dict[int, str] = fields["errors"]
        self.passes: NDArray[np.bool_] = fields["passes"]
        self.passed: float = fields["passed"]
        self.passed_interval: tuple[float, float] = fields["passed_interval"]
        self.passed_each: Array = fields["passed_each"]
        self.success: bool = report["success"] and bool(self.names)
        self.message: str = report["message"]
        if report["success"] and not self.names:
            self.message = f"every point failed. The first: {self.errors.get(0)}"
        self.nfev: int = report["nfev"]
        self.failures: int = report["failures"]
        self.resumed: int = report["resumed"]

    @cached_property
    def _effects(self) -> dict[str, Any]:
        """They take a model, so they are worked out when they are first read."""
        found: dict[str, Any] = self._table.effects()
        return found

    @property
    def effects(self) -> Array:
        """The total Sobol indices, outputs by variables. NaN where too little is `explained`."""
        return np.asarray(self._effects["effects"])

    @property
    def directions(self) -> Array:
        """In the same shape: from 1 where the output only rises, to -1 where it only falls."""
        return np.asarray(self._effects["directions"])

    @property
    def explained(self) -> Array:
        """The cross-validated R² of each output. NaN if it is constant, or with too few points."""
        return np.asarray(self._effects["explained"])

    @property
    def logarithmic(self) -> NDArray[np.bool_]:
        """Whether each variable was sampled in its logarithm."""
        return np.asarray(self._effects["logarithmic"])

    @property
    def failure_trends(self) -> list[FailureTrend]:
        """The variables that go with failures beyond chance, the strongest first."""
        return [FailureTrend(*trend) for trend in self._effects["trends"]]

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_effects": self._effects, "_table": None}

    def __repr__(self) -> str:
        (points, variables), outputs = self.x.shape, len(self.names)
        return f"Sample({points=}, {variables=}, {outputs=}, passed={self.passed:.3g})"


def sample(
    fun: Callable[..., Any],
    bounds: Bounds,
    n: int,
    *,
    seed: int = 0,
    logarithmic: bool | Sequence[bool | None] | None = None,
    around: ArrayLike | None = None,
    scatter: Scatter = None,
    limits: Bounds | tuple[float | None, float | None] = None,
    cases: Sequence[Case] | None = None,
    integrality: ArrayLike | None = None,
    values: Iterable[Iterable[float] | None] | None = None,
    names: Sequence[str] | None = None,
    args: Any = (),
    failures: Failures = (),
    workers: int | Executor | Map | None = None,
    width: int | None = None,
    threads: bool = False,
    pinned: bool = False,
    stack_size: int | None = None,
    progress: bool | None = None,
    max_time: float | timedelta | None = None,
    journal: Path | None = None,
    fingerprint: Mapping[str, str] | None = None,
    trust_journal: bool | None = None,
    retry_failed: bool | None = None,
    trace: Path | None = None,
) -> Sample:
    """Calls `fun(x, *args)` at `n` points that fill the bounds, or at `n` draws of a scatter.

    >>> sample(lambda x: 3 * x[0] - x[1], [(0, 1), (0, 1)], 20).effects.round(2)
    array([[0.9, 0.1]])

    Args:
        fun: Returns a number or a vector. With `limits`, it returns that and the limited numbers.
        bounds: A (low, high) pair for each variable. Draws need none, and do not keep to them.
        n: How many points. A larger one extends them, so with a `journal` it repeats nothing.
        around: The design to draw around, with a normal `scatter`.
        scatter: One sigma: a number or a percentage such as "1%", or one for each variable,
            where None is none.

    The other arguments are those of `minimize`.

    Raises:
        KeyboardInterrupt: On Ctrl-C. Its `result` is the sample so far, as is that of an
            exception from `fun`.
    """
    if around is None and scatter is not None:
        raise ValueError("a scatter needs `around`, the design to draw around")
    if around is not None:
        x0, bounds, logarithmic, integrality, values = start_of(around), None, None, None, None
    elif bounds is None:
        first = names[0] if names else "x[0]"
        raise ValueError(f"{first} needs a lower and an upper bound, because a sample fills them")
    else:
        pairs = pairs_of(bounds, "bounds must be a (low, high) pair for each variable")
        x0, bounds = np.zeros(len(pairs)), pairs
    if not hasattr(n, "__index__") or operator.index(n) < 1:
        raise ValueError(f"n must be a whole number of at least 1, not {n!r:.80}")
    keywords = {
        "plan": Plan(min(operator.index(n), 2**62), is_drawn=around is not None),
        "method": "adaptive",
        "history": False,
        "bounds": bounds,
        "seed": seed,
        "logarithmic": logarithmic,
        "scatter": scatter,
        "limits": limits,
        "integrality": integrality,
        "values": values,
        "names": names,
        "width": width,
        "max_time": max_time,
        "journal": journal,
        "fingerprint": fingerprint,
        "trust_journal": trust_journal,
        "retry_failed": retry_failed,
        "trace": trace,
    }
    stated, so_far = cases_of(cases, len(x0)), partial(Sample, variables=len(x0))
    objective = Objective.of(fun, args, failures, Form.of(keywords), (), stated)
    calling = Calling(workers, threads, pinned, stack_size, progress)
    return so_far(calling.run(objective, x0, stated, keywords, so_far=so_far))

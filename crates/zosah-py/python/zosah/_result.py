"""What a run returns."""

import sys
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ._estimates import summary_of
from ._native import Run
from ._numbers import Array
from ._objective import Scoring

Stop = Literal[
    "converged",
    "good",
    "target",
    "budget",
    "stalled",
    "infeasible",
    "unbounded",
    "time",
    "interrupted",
    "failed",
]
STATUS = {
    "budget": 1,
    "stalled": 2,
    "unbounded": 3,
    "time": 4,
    "interrupted": 5,
    "failed": 6,
    "infeasible": 7,
}
MOST_LIMITS_SHOWN = 20
MOST_ENTRIES_SHOWN = 100


@dataclass(frozen=True, repr=False, eq=False)
class History:
    """Every evaluation, one a row, in the order in which the points were asked for.

    With cases a row is a whole point, and its vectors have one case after another.

    Attributes:
        x: The points.
        fun: Their values. A failed point has NaN.
        outputs: For a fit or `reduce`, the vector of each point. None if too long to keep.
        constraints: The limited numbers of each point. None if there are none, or too many to keep.
        predictions: The predicted numbers of each point, in the same way.
        violation: How far each point misses its worst limit: 0 if it is feasible, NaN if it failed.
        step: The step of the method that asked.
        round: The round to which the evaluation belongs.
        worker: Who ran it, counted from zero; -1 under ask and tell, and with cases.
        started: When it began, in seconds since 1970.
        duration: How long it took, in seconds.
        errors: Why a point failed, by its row.
    """

    x: Array
    fun: Array
    outputs: Array | None
    constraints: Array | None
    predictions: Array | None
    violation: Array
    step: NDArray[np.int64]
    round: NDArray[np.int64]
    worker: NDArray[np.int64]
    started: Array
    duration: Array
    errors: dict[int, str]

    @property
    def feasible(self) -> NDArray[np.bool_]:
        """Whether each point has a value and meets every limit."""
        return np.equal(self.violation, 0)

    def __len__(self) -> int:
        return len(self.fun)

    def __repr__(self) -> str:
        return f"<History of {len(self)} evaluations>"


@dataclass(frozen=True, repr=False, eq=False)
class Limits:
    """How the result stands against its limits, with an entry for each limited number.

    Attributes:
        name: What messages call the number.
        value: What was simulated.
        lower: The lower end, or −inf.
        upper: The upper end, or inf.
        tolerance: How far an equality may be missed. It is 0 for an inequality.
        margin: How far inside its ends the number must stay, for the scatter.
        violation: How far the limit is missed, or 0 if it holds.
        multiplier: The change of the best f for a unit rise of the limit. NaN if it is not known.
        active: Whether the limit holds the result where it is.
        conflicting: Whether it is one of the limits that could not be met together.
    """

    name: list[str]
    value: Array
    lower: Array
    upper: Array
    tolerance: Array
    margin: Array
    violation: Array
    multiplier: Array
    active: NDArray[np.bool_]
    conflicting: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.name)

    def __repr__(self) -> str:
        shown = np.flatnonzero(self.active | self.conflicting | (self.violation > 0))
        lines = [f"{len(shown)} of {len(self)} are active or missed"]
        return "\n".join(lines + [self._line(i) for i in shown[:MOST_LIMITS_SHOWN]])

    def _line(self, i: int) -> str:
        line = f"{self.name[i]} = {self.value[i]:.8g} in [{self.lower[i]:.8g}, {self.upper[i]:.8g}]"
        if self.margin[i] > 0:
            line += f" with a margin of {self.margin[i]:.3g}"
        if self.violation[i] > 0:
            return f"{line}, missed by {self.violation[i]:.3g}"
        if np.isnan(self.multiplier[i]):
            return line
        return f"{line}, multiplier {self.multiplier[i]:.4g}"


class Minimum(dict[str, Any]):
    """One of the distinct minima that several starts found. Its keys are attributes too.

    Attributes:
        x: The best point that was evaluated there.
        fun: Its value. For a fit, that is the sum of squares.
        count: How many starts ended there, or were ended because they had entered its basin.
        checked: Whether `x` passed the check of a minimum. If not, a descent only came to rest.
        maxcv: How far `x` misses its worst limit, or 0.
    """

    x: Array
    fun: float
    count: int
    checked: bool
    maxcv: float

    def __init__(self, fields: dict[str, Any]) -> None:
        super().__init__(fields)
        vars(self).update(fields)

    def __repr__(self) -> str:
        x = np.array2string(self.x, precision=6, threshold=8, max_line_width=200, separator=", ")
        return f"Minimum(fun={self.fun:.8g}, count={self.count}, checked={self.checked}, x={x})"


class Result(dict[str, Any]):
    """A dictionary whose keys are attributes too, like SciPy's `OptimizeResult`.

    `x` is the best point really evaluated, and `fun` its value, or NaN if no point has one.
    Where repeats of a point differ, `fun` is a mean, with the standard error `fun_error`.
    If `stop` is "good", `gain_left` is about how much of `fun` may be left to gain near `x`.
    docs/reference.md lists the rest.
    """

    x: Array
    fun: float
    fun_error: float | None
    success: bool
    status: int
    stop: Stop
    message: str
    nit: int
    nfev: int
    points: int
    failures: int
    rounds: int
    width: int
    resumed: int
    cache_hits: int
    late: int
    abandoned: int
    waited: float
    steals: int
    utilisation: float | None
    elapsed: float
    stop_value: float
    stop_threshold: float
    gain_left: float | None
    margin_cost: float | None
    idle_variables: list[int]
    minima: list[Minimum]
    starts: int
    may_have_missed: bool
    notes: list[str]
    history: History | None
    feasible: bool
    maxcv: float
    constraints: Array
    multipliers: Array
    limits: Limits | None
    cases: dict[str, Any] | None

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None

    def __setattr__(self, name: str, value: Any) -> None:
        self[name] = value

    def __reduce__(self) -> tuple[Any, ...]:
        return as_result, (dict(self),)

    def __dir__(self) -> list[str]:
        return list(self)

    def __repr__(self) -> str:
        column = max(map(len, self), default=0)
        indent = "\n" + " " * (column + 2)
        lines = (
            f"{key:>{column}}: " + text_of(value).replace("\n", indent)
            for key, value in self.items()
        )
        return "\n".join(lines)


class FitResult(Result):
    """The result of `least_squares`, whose `fun` is the vector of residuals.

    `cost` is half the sum of their squares. `gain_left` is in units of the whole sum, as `good_to`
    and the message are. With priors, that sum has their terms too, and `misfit` is the data's part.

    If many parameters all have priors, the search goes along so many of the prior's `modes`. There
    are `standard_errors` then, but `covariance` is None and `jac` is NaN.

    The attributes below are None unless `samples` were asked for. A draw that was not run, or that
    failed, has NaN for its misfit and its predictions. So has `samples` if none could be drawn.

    Attributes:
        samples: Draws from the posterior, one a row.
        samples_sound: Whether those that were run fit the data as such draws should.
        sample_misfits: The `misfit` of each.
        sample_predictions: The predictions of each, one a row.
        prediction_quantiles: A row for each prediction, with its 5%, 50% and 95% points.
        prior_predictions: The predictions of some draws from the prior, one a row.
        prior_quantiles: Their 5%, 50% and 95% points: the forecast before the data.
    """

    fun: Array  # type: ignore[assignment]
    residuals: Array
    cost: float
    standard_errors: Array
    absolute_sigma: bool
    covariance: Array | None
    correlations: Array | None
    degrees_of_freedom: int | None
    undetermined: list[int]
    undetermined_groups: list[list[int]]
    on_bound: list[int]
    predictions: Array
    prediction_errors: Array
    interval_level: float | None
    intervals: Array | None
    prediction_intervals: Array | None
    unsure_ends: NDArray[np.bool_] | None
    modes: int | None
    samples: Array | None
    samples_sound: bool | None
    sample_misfits: Array | None
    sample_predictions: Array | None
    prediction_quantiles: Array | None
    prior_predictions: Array | None
    prior_quantiles: Array | None
    noise_levels: dict[Any, float]
    misfit: float
    negative_log_likelihood: float | None
    rough: bool
    nonlinear: bool
    autocorrelation: float | None
    summary: str
    jac: Array
    grad: Array
    optimality: float
    active_mask: NDArray[np.int64]
    njev: None


def text_of(value: Any) -> str:
    if isinstance(value, list) and len(value) > MOST_ENTRIES_SHOWN:
        return f"{value[:MOST_ENTRIES_SHOWN]} and {len(value) - MOST_ENTRIES_SHOWN} more"
    if isinstance(value, np.ndarray):
        return np.array2string(value, threshold=MOST_ENTRIES_SHOWN)
    return str(value)


def as_result(fields: dict[str, Any]) -> Result:
    """A `Result`. In a program that uses SciPy, which may insist, an `OptimizeResult` too."""
    theirs = getattr(sys.modules.get("scipy.optimize"), "OptimizeResult", None)
    return Result(fields) if theirs is None else derived_from(theirs)(fields)


@cache
def derived_from(base: type) -> type[Result]:
    return type("Result", (Result, base), {"__doc__": Result.__doc__})


def result_of(run: Run) -> Result:
    report = run.report()
    history = History(**report["history"])
    was_kept = len(history) > 0 or report["points"] == 0
    status = STATUS.get(report["stop"], 0)
    limits = report["limits"] and Limits(**report["limits"])
    report["minima"] = [Minimum(fields) for fields in report["minima"]]
    report.update(history=history if was_kept else None, status=status, limits=limits)
    report["multipliers"] = limits.multiplier if limits else np.empty(0)
    if "residuals" in report:
        complete_fit(report, run.scoring)
    return as_result(report)


def complete_fit(fit: dict[str, Any], scoring: Scoring) -> None:
    """Adds what only Python knows: the user's names and wishes, and `curve_fit`'s errors."""
    levels = fit["noise_levels"]
    fit["noise_levels"] = {scoring.labels.get(text, text): level for text, level in levels}
    if scoring.measurements and fit["negative_log_likelihood"] is not None:
        sigma = np.resize(scoring.measurements.sigma, len(fit["residuals"]))
        fit["negative_log_likelihood"] += float(np.log(sigma[sigma < np.inf]).sum())
    fit["interval_level"] = scoring.interval_level
    if scoring.interval_level is not None and fit["intervals"] is None:
        n, p = len(fit["x"]), len(fit["predictions"])
        fit["intervals"], fit["prediction_intervals"] = np.split(np.full((n + p, 2), np.nan), [n])
        fit["unsure_ends"] = np.ones((n + p, 2), dtype=bool)
    if "samples" not in fit:
        fit.update(without_draws(scoring.samples or 0, len(fit["x"]), len(fit["predictions"])))
    names = [name or f"x[{i}]" for i, name in enumerate(scoring.names)]
    fit["summary"] = summary_of(fit, names, fit.pop("logarithmic"))


def without_draws(count: int, n: int, p: int) -> dict[str, Any]:
    """The fields of the draws, for a run that ended before them or was asked for none."""
    shapes = {
        "samples": (count, n),
        "sample_misfits": (count,),
        "sample_predictions": (count, p),
        "prediction_quantiles": (p, 3),
        "prior_predictions": (0, p),
        "prior_quantiles": (p, 3),
    }
    fields = {key: np.broadcast_to(np.nan, shape) for key, shape in shapes.items()}
    blank = fields | {"samples_sound": False}
    return blank if count else dict.fromkeys(blank)

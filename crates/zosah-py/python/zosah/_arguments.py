"""The arguments that `minimize` and `Solver` share, brought into the form that Rust reads."""

import os
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import asdict
from datetime import timedelta
from typing import Any, Literal, Protocol, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from ._cases import Case, StatedCase
from ._constraints import Constraint, fingerprint_of, limits_of
from ._groups import labels_of, texts_of
from ._known import known_of
from ._methods import Adaptive, Classic
from ._native import Field, Run
from ._numbers import Array, pairs_of, reals, refuse
from ._objective import Scoring
from ._prior import Prior, priors_of

# A history takes 8 bytes for each coordinate, and a long run has about n² of them or more.
MOST_VARIABLES_WITH_HISTORY = 200
# The interpreter overflows a stack much smaller than this.
LEAST_STACK = 1 << 20

# What Rust calls the options that have SciPy's names here.
SCIPY_NAMES = {
    "f_scale": "loss_scale",
    "absolute_sigma": "absolute_errors",
    "integrality": "integers",
    "values": "catalogues",
}

Path = str | os.PathLike[str]


class SciPyBounds(Protocol):
    lb: Any
    ub: Any


Bounds = Iterable[Sequence[float | None] | Array] | SciPyBounds | None
Scatter = float | str | Sequence[float | str | None] | Array | None


class Options(TypedDict, total=False):
    """The further keywords of `minimize` and `Solver`. None stands for the default.

    Attributes:
        target: Stop at a value this good.
        good_to: Stop once less than this is left to gain: a number, or a percentage such as "1%".
        tolerance: About how far each variable may end from the minimum, as a share of its size.
        max_steps: A limit on the method's steps.
        max_time: No evaluation begins after this many seconds.
        max_failures_in_a_row: Stop after so many failed points with no value between them.
        starts: Search from so many starts at most, inside the bounds. See the result's `minima`.
        eager: Go on without slow evaluations, and end those that hang. Timing then shapes the run.
        maximize: Seek the greatest value instead.
        limits: A (low, high) pair for each simulated number that has limits, or one bare pair for
            all. None is open, and equal ends make an equality. `fun` then returns (f, numbers).
        reduce: "max", "min", "max_abs", "abs_sum", "mean" or "sum": what makes the objective of
            the vector that `fun` returns, or of the values of the cases.
        cases: The simulations that make up each point, as a list of `Case`.
        integrality: Whether a variable takes only whole numbers: one choice, or one for each.
        values: For each variable, the only values that it may take, or None for any.
        scales: The size of a change that matters: one number, or one for each variable.
        scatter: One sigma of the variables as built: a number or a percentage such as "1%", or
            one for each, where None is none.
        margin: Keep each limit with so many sigmas of what the scatter does to it.
        logarithmic: Whether to search in the logarithm: one choice, or one for each variable.
        names: What messages and the journal call the variables.
        known: Evaluations already made, as (points, values) or (points, values, constraints). The
            predictions come last, if there are any. The search starts from the best.
            If the objective has another value there, they are set aside with a note.
        fingerprint: What decides the values, as {part: version}. Another journal is refused.
        trust_journal: Resume without evaluating the best journalled point again.
        retry_failed: Evaluate the journal's failed points again.
        residuals: Make the run a fit: each point has a vector, whose squares are summed.
        loss: For a fit: "linear", "soft_l1", "huber", "cauchy" or "arctan".
        f_scale: The size beyond which such a loss takes a residual for an outlier.
        absolute_sigma: Whether a fit's residuals were divided by true standard deviations. If not,
            its errors are scaled by their scatter.
        prior: What is known of a fit's parameters beforehand: a `Prior`, or a list of them.
        noise_groups: A label for each residual. Each label gets a noise level, which is estimated.
        predictions: How many numbers `fun` returns after the residuals, to be given errors too.
        intervals: The level of the profile intervals to find after the fit, or True for 0.95.
        samples: How many draws to make from the posterior of a fit with a `prior`. Real runs check
            them. See `FitResult`.
        cache_bytes: How much of a fit's earlier residuals stays in memory. The rest go to a file.
        keep_outputs: Whether the history keeps vectors of more than 64 numbers.
        cache_size: How many of the latest points are never paid for twice.
        history: Whether to keep every evaluation. The default is yes, up to 200 variables.
        trace: A file for the run's spans, which Perfetto opens.
    """

    target: float | None
    good_to: float | str | None
    tolerance: float | None
    max_steps: float | None
    max_time: float | timedelta | None
    max_failures_in_a_row: int | None
    starts: int | None
    eager: bool | None
    maximize: bool | None
    limits: Bounds | tuple[float | None, float | None]
    reduce: Literal["max", "min", "max_abs", "abs_sum", "mean", "sum"] | None
    cases: Sequence[Case] | None
    integrality: ArrayLike | None
    values: Iterable[Iterable[float] | None] | None
    scales: float | Sequence[float | None] | Array | None
    scatter: Scatter
    margin: float | None
    logarithmic: bool | Sequence[bool | None] | None
    names: Sequence[str] | None
    known: tuple[ArrayLike, ...] | None
    fingerprint: Mapping[str, str] | None
    trust_journal: bool | None
    retry_failed: bool | None
    residuals: bool | None
    loss: str | None
    f_scale: float | None
    absolute_sigma: bool | None
    prior: Prior | Sequence[Prior] | None
    noise_groups: Iterable[Hashable] | None
    predictions: int | None
    intervals: float | None
    samples: int | None
    cache_bytes: int | None
    keep_outputs: bool | None
    cache_size: int | None
    history: bool | None
    trace: Path | None


def start_of(x0: ArrayLike) -> Array:
    start = np.atleast_1d(reals(x0, "x0"))
    if start.ndim != 1 or not start.size:
        raise ValueError(f"x0 must be one row of numbers, not an array of shape {start.shape}")
    refuse(start, ~np.isfinite(start), "x0")
    return start


def ends_of(bounds: Any, n: int) -> tuple[Array, Array]:
    """The lower and the upper bounds. As in SciPy, a lone pair serves every variable."""
    pairs = pairs_of(bounds, "bounds must be a (low, high) pair for each variable")
    if len(pairs) not in (1, n):
        raise ValueError(f"bounds has {len(pairs)} entries, but x0 has {n}")
    lower, upper = np.broadcast_to(pairs, (n, 2)).T
    return lower, upper


def method_options(method: object) -> dict[str, Any]:
    if isinstance(method, Adaptive | Classic):
        name = "adaptive" if isinstance(method, Adaptive) else "classic"
        return {"method": name} | {f"{name}.{key}": value for key, value in asdict(method).items()}
    if isinstance(method, str):
        return {"method": method}
    choices = "'adaptive', 'classic', a zosah.Adaptive or a zosah.Classic"
    raise ValueError(f"method must be {choices}, not {method!r}")


def catalogues_of(values: Any) -> list[Array | None]:
    rule = "values must have a list of numbers, or None, for each variable"
    if not np.iterable(values) or isinstance(values, Mapping):
        raise TypeError(f"{rule}, not {values!r:.80}")
    catalogues: list[Array | None] = []
    for i, allowed in enumerate(values):
        if allowed is not None and (not np.iterable(allowed) or isinstance(allowed, str)):
            raise TypeError(f"{rule}, but values[{i}] is {allowed!r:.80}")
        catalogues.append(allowed if allowed is None else reals(list(allowed), "values").ravel())
    return catalogues


def open_run(
    x0: ArrayLike,
    default_workers: int,
    cases: Sequence[StatedCase],
    constraints: Sequence[Constraint] = (),
    /,
    **keywords: Any,
) -> Run:
    """Translates what Python writes in its own way. Rust's table of options takes the rest."""
    start = start_of(x0)
    n = len(start)
    options = method_options(keywords.pop("method"))
    is_pinned = np.zeros(n, bool)
    if (bounds := keywords.pop("bounds")) is not None:
        options["lower"], options["upper"] = ends_of(bounds, n)
        is_pinned = options["lower"] == options["upper"]
    limits = limits_of(keywords.pop("limits", None))
    known = known_of(
        keywords.pop("known", None), limits, constraints, bool(keywords.get("predictions"))
    )
    limits += [constraint.limit for constraint in constraints]
    if parts := fingerprint_of(constraints):
        own = keywords.get("fingerprint") or {}
        keywords["fingerprint"] = parts | (
            {"fingerprint": own} if isinstance(own, str) else {**own}
        )
    if keywords.get("values") is not None:
        keywords["values"] = catalogues_of(keywords["values"])
    if (history := keywords.pop("history", None)) is None:
        keywords.setdefault("keep_history", n <= MOST_VARIABLES_WITH_HISTORY)
    else:
        options["keep_history"] = history
    for ours, theirs in SCIPY_NAMES.items():
        if ours in keywords:
            options[theirs] = keywords.pop(ours)
    fields: list[Field] = []
    if (prior := keywords.pop("prior", None)) is not None:
        priors, fields = priors_of(prior, is_pinned)
        options |= priors
    labels: dict[str, Any] = {}
    if (groups := keywords.pop("noise_groups", None)) is not None:
        options["noise_groups"], labels = texts_of(labels_of(groups))
    if isinstance(wanted := keywords.get("intervals"), bool):
        keywords["intervals"] = 0.95 if wanted else None
    names: list[str | None] = [None] * n
    if np.iterable(given := keywords.get("names")) and not isinstance(given, str | Mapping):
        names = keywords["names"] = list(given)
    measurements = keywords.pop("measurements", None)
    level, plan = keywords.get("intervals"), keywords.pop("plan", None)
    samples = keywords.get("samples")
    scoring = Scoring(measurements, limits, labels, names, cases, level, plan, fields, samples)
    if isinstance(time := keywords.get("max_time"), timedelta):
        keywords["max_time"] = time.total_seconds()
    if isinstance(size := keywords.get("stack_size"), int | np.integer) and size < LEAST_STACK:
        raise ValueError(f"stack_size must be at least {LEAST_STACK} bytes")
    if not isinstance(trace := keywords.pop("trace", None), str | os.PathLike | None):
        raise TypeError(f"trace must be a path, not {trace!r}")
    for name in options.keys() & keywords.keys():
        raise TypeError(f"{name} is given twice: once by its name, and once by another argument")
    try:
        return Run(start.tolist(), options | keywords, trace, default_workers, scoring, known)
    except (TypeError, ValueError) as error:
        for ours, theirs in SCIPY_NAMES.items():
            error.args = (str(error).replace(theirs, ours),)
        raise

"""Profile intervals of the curves' parameters, against pinned fits and a search for the root."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import brentq, least_squares
from scipy.stats import chi2, gmean

import zosah

from .page import table
from .problems import Array
from .results import Results
from .to_the_stop.curves import STARTS, curves

RISE = float(chi2.ppf(0.95, 1))
RIGHT, SHORT = 0.03, 0.1  # as shares of an end's distance from the best fit
SIDES = np.array([-1, 1])


class Ends(NamedTuple):
    values: Array
    unsure: Array
    rounds: list[float]  # at each width


class Profile:
    """The least χ² with one parameter pinned, in logarithms. Each fit sets out from the last."""

    def __init__(self, residuals: Callable[[Array], Array], x: Array, box: Array, k: int) -> None:
        self.residuals, self.box, self.k = residuals, np.log(np.delete(box, k, 0)).T, k
        self.others = np.log(np.delete(x, k))
        self.evaluations = self.batches = 0

    def at(self, value: float, tolerance: float) -> float:
        def pinned(others: Array) -> Array:
            self.evaluations += 1
            return self.residuals(np.exp(np.insert(others, self.k, value)))

        fit = least_squares(pinned, self.others, bounds=self.box, ftol=tolerance)
        self.others, self.batches = fit.x, self.batches + fit.nfev + fit.njev
        return float(2 * fit.cost)


def end_of(
    profile: Profile, best: float, stride: float, wall: float, level: float, tolerance: float
) -> float:
    """Doubles the stride until χ² passes the level, and then finds where it does."""
    inside = best
    while inside != wall:
        outside = min(best + stride, wall) if stride > 0 else max(best + stride, wall)
        if (beyond := profile.at(outside, tolerance) - level) > 0:
            known = {outside: beyond, best: -RISE}

            def excess(value: float, known: dict[float, float] = known) -> float:
                return known.get(value) or profile.at(value, tolerance) - level

            return float(brentq(excess, inside, outside, xtol=10 * tolerance * abs(stride)))
        inside, stride = outside, 2 * stride
    return wall


def by_pinning(index: int, widths: list[int], tolerance: float, first: float) -> tuple[Array, Ends]:
    """All ends are sought side by side, and no worker is ever idle while one has points."""
    problem = curves()[index].problem
    assert problem.residuals is not None and problem.bounds is not None
    fit = zosah.least_squares(
        problem.residuals, problem.start, bounds=problem.bounds.T, absolute_sigma=True, width=8
    )
    errors = np.nan_to_num(fit.standard_errors / fit.x, nan=1).clip(max=0.5)
    ends, profiles = np.empty((len(fit.x), 2)), []
    for k, side in np.ndindex(ends.shape):
        profiles.append(profile := Profile(problem.residuals, fit.x, problem.bounds, k))
        best, wall = math.log(fit.x[k]), math.log(problem.bounds[k, side])
        stride, level = first * SIDES[side] * errors[k], 2 * fit.cost + RISE
        ends[k, side] = math.exp(end_of(profile, best, stride, wall, level, tolerance))
    longest = max(profile.batches for profile in profiles)
    work = sum(profile.evaluations for profile in profiles)
    rounds = [max(longest, np.ceil(work / width)) for width in widths]
    return fit.x, Ends(ends, np.zeros_like(ends), rounds)


def by_zosah(index: int, width: int) -> Ends:
    problem = curves()[index].problem
    assert problem.residuals is not None and problem.bounds is not None
    options: dict[str, Any] = {"bounds": problem.bounds.T, "absolute_sigma": True, "width": width}
    plain, fit = (
        zosah.least_squares(problem.residuals, problem.start, intervals=level, **options)
        for level in (None, 0.95)
    )
    assert fit.intervals is not None and fit.unsure_ends is not None
    return Ends(fit.intervals, fit.unsure_ends.astype(float), [max(fit.rounds - plain.rounds, 1)])


def tally(found: list[Ends], truths: list[tuple[Array, Ends]], column: int) -> list[str]:
    """Rounds, the share of right ends, and the number that are too short without a flag."""
    shorts = [
        (truth.values - ends.values) * SIDES / (abs(truth.values - x[:, None]) + 1e-9 * x[:, None])
        for ends, (x, truth) in zip(found, truths, strict=True)
    ]
    short = np.concatenate(shorts)
    is_false = (short > SHORT) & ~np.concatenate([ends.unsure for ends in found]).astype(bool)
    rounds = gmean([ends.rounds[column] for ends in found])
    return [f"{rounds:.1f}", f"{np.mean(abs(short) <= RIGHT):.0%}", str(is_false.sum())]


def intervals(results: Results) -> str:
    indices, widths = range(0, len(curves()), len(STARTS)), list(results.widths)
    truths = [by_pinning(index, widths, 1e-10, 0.1) for index in indices]
    peer = [by_pinning(index, widths, 1e-3, 2)[1] for index in indices]
    rows = [
        [width, *tally([by_zosah(index, width) for index in indices], truths, 0)]
        + tally(peer, truths, column)
        for column, width in enumerate(widths)
    ]
    figures = ["rounds", "right", "too short"]
    head = ["Width", *(f"{who}: {figure}" for who in ("zosah", "pinned") for figure in figures)]
    return table(head, rows)

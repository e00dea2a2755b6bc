"""Rounds to the likeliest field and to the stop, and whether the forecasts' intervals hold."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

import zosah

from ..page import table
from ..problems import Array
from ..results import Results, geometric_mean
from . import peers
from .models import MODELS
from .problem import Problem, squares

WIDTHS = (16, 64)
MODES = (15, 31, 47, 63, 95, 127, 191, 255, 383)  # with their centre, they fill whole rounds
TRUTHS = {"beam": 16, "river": 16, "epidemic": 16, "snow": 3, "coating": 3}  # as time allows
DRAWS = 100
BUDGET = 100  # in rounds, and what a miss costs


class Draws(NamedTuple):
    held: float  # the share of true forecasts within the 90% intervals
    misfit: float  # the median χ² for each datum


class Run(NamedTuple):
    """One truth at one width."""

    to_minimum: int
    marquardt: list[int]  # the same, for each of its settings
    to_stop: int
    is_success: bool
    is_false: bool
    draws: Draws
    smoother: Draws


def rounds_to(target: float, batches: Iterable[Array], width: int) -> int:
    rounds = 0
    for batch in batches:
        for first in range(0, len(batch), width):
            rounds += 1
            if batch[first : first + width].min() <= target or rounds == BUDGET:
                return rounds
    return BUDGET


def judged(problem: Problem, draws: Array) -> Draws:
    residuals, forecasts = problem.run(draws)
    low, high = np.quantile(forecasts, [0.05, 0.95], axis=0)
    held = (low <= problem.forecasts) & (problem.forecasts <= high)
    return Draws(held.mean(), float(np.median(squares(residuals))) / len(problem.data))


def by_zosah(problem: Problem, width: int) -> tuple[zosah.Result, list[Array]]:
    """The result, and Φ of each batch."""
    solver = zosah.Solver(
        np.zeros(problem.model.n),
        width=width,
        max_evaluations=2 * BUDGET * width,
        history=False,
        residuals=True,
        absolute_sigma=True,
        prior=problem.model.priors,
        predictions=len(problem.forecasts),
        samples=DRAWS,
    )
    batches = []
    while (points := solver.ask()) is not None:
        residuals, forecasts = problem.run(points)
        solver.tell(residuals, predictions=forecasts)
        batches.append(problem.phi(points))
    return solver.result(), batches


def contest(name: str, seed: int) -> list[Run]:
    """A run at each width. A success in a worse local minimum is a miss, but is not false."""
    problem = Problem(MODELS[name], seed)
    target = peers.minimum_near(problem, problem.truth) + problem.scatter
    descents = [
        list(descend(problem, np.zeros(modes)))
        for descend in (peers.laddered, peers.riding)
        for modes in sorted({min(modes, problem.model.n) for modes in MODES})
    ]
    smoother = judged(problem, peers.smooth(problem))

    def is_short(x: Array) -> bool:
        [phi] = problem.phi(x[None])
        return bool(phi > target and phi > peers.minimum_near(problem, x) + problem.scatter)

    def run(width: int) -> Run:
        result, batches = by_zosah(problem, width)
        assert result.samples is not None
        return Run(
            to_minimum=rounds_to(target, batches, width),
            marquardt=[rounds_to(target, descent, width) for descent in descents],
            to_stop=sum(math.ceil(len(batch) / width) for batch in batches),
            is_success=result.success,
            is_false=result.success and is_short(result.x),
            draws=judged(problem, result.samples),
            smoother=smoother,
        )

    return [run(width) for width in WIDTHS]


def summed_up(draws: Sequence[Draws]) -> str:
    held, misfits = zip(*draws, strict=True)
    return f"{np.mean(held):.0%}, {geometric_mean(misfits):.1f}"


def rounds_of(runs: Sequence[Run]) -> list[float]:
    """Of one model at one width."""
    settings = zip(*(run.marquardt for run in runs), strict=True)
    return [
        geometric_mean([run.to_minimum for run in runs]),
        min(map(geometric_mean, settings)),
        geometric_mean([run.to_stop for run in runs]),
    ]


def figures(models: Sequence[list[list[Run]]]) -> list[str]:
    """Takes the runs by model, truth and width. In rounds, the models count alike."""
    rounds = [[rounds_of(runs) for runs in zip(*model, strict=True)] for model in models]
    means = np.exp(np.log(rounds).mean(axis=0))
    runs = [run for model in models for truth in model for run in truth]
    return [
        *(" / ".join(f"{each:.1f}" for each in by_width) for by_width in means.T),
        f"{sum(run.is_success for run in runs)} of {len(runs)}",
        str(sum(run.is_false for run in runs)),
        summed_up([run.draws for run in runs]),
        summed_up([run.smoother for run in runs]),
    ]


def fields(results: Results, truths: Mapping[str, int] = TRUTHS) -> str:
    models = {
        name: list(results.pool.map(partial(contest, name), range(count)))
        for name, count in truths.items()
    }
    rows = [
        [name, " + ".join(f"{field.size:,}" for field in MODELS[name].fields), *figures([runs])]
        for name, runs in models.items()
    ]
    head = ["Model", "Parameters", "To the minimum", "Marquardt", "To the stop", "Successes"]
    head += ["False", "Draws: held, misfit", "ES-MDA"]
    return table(head, [*rows, ["all", "", *figures(list(models.values()))]])

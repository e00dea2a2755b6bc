"""The stopping rule: runs that nothing but zosah itself ends."""

import math
import sys
from functools import partial
from typing import NamedTuple

import numpy as np

import zosah

from .meter import TOLERANCES
from .page import table
from .peers import polished
from .problems import Array, Problem, load
from .results import Results


class Ending(NamedTuple):
    stop: str
    false_convergence: bool
    surplus: float  # evaluations after the tolerance was met; NaN if it never was


def peers_still_gain(problem: Problem, x: Array) -> bool:
    value, margin = problem.truth(x), TOLERANCES[-1] * problem.drop
    if abs(value - problem.best) <= margin:
        return False
    return value - problem.truth(polished(problem, x)) > margin


def run_to_the_end(suite: str, width: int, seed: int, index: int) -> Ending:
    problem = load(suite)[index]
    target = problem.best + TOLERANCES[-1] * problem.drop
    solver = zosah.Solver(problem.start, problem.bounds, width=width, seed=seed, history=False)
    best_shown, surplus = math.inf, math.nan
    while (points := solver.ask()) is not None:
        values = [problem.evaluate(x) for x in points]
        for shown, true in values:
            surplus += 1
            if shown < best_shown:
                best_shown = shown
                if true <= target and math.isnan(surplus):
                    surplus = 0
        solver.tell([shown for shown, _ in values])
    result = solver.result()
    false_convergence = result.stop == "converged" and peers_still_gain(problem, result.x)
    if false_convergence:
        print(f"false convergence: {suite}, width {width}, {problem.name}", file=sys.stderr)
    return Ending(result.stop, false_convergence, surplus)


def summary(endings: list[Ending]) -> list[object]:
    stops = [ending.stop for ending in endings]
    return [
        f"{1 - stops.count('budget') / len(stops):.0%} of {len(stops)}",
        stops.count("converged"),
        stops.count("stalled"),
        sum(ending.false_convergence for ending in endings),
        f"{np.nanmedian([ending.surplus for ending in endings]):.0f}",
    ]


def stops(results: Results) -> str:
    rows, everything = [], []
    for suite, width in results.cells:
        job = partial(run_to_the_end, suite, width, results.seeds[0])
        endings = results.each_problem(suite, job)
        rows.append([suite, width, *summary(endings)])
        everything += endings
    rows.append(["all", "", *summary(everything)])
    head = ["Suite", "Width", "End before the budget", "`converged`", "`stalled`"]
    return table([*head, "False `converged`", "Surplus"], rows)

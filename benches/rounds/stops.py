"""The stopping rule: runs that nothing but zosah itself ends."""

import math
import subprocess
import sys
from functools import partial
from typing import NamedTuple

import zosah

from .meter import TOLERANCES
from .page import table
from .peers import polished
from .problems import Array, Problem, load
from .results import Results, geometric_mean

SUMMARY = (
    "Rounds to the answer",
    "Rounds to the stop",
    "End before the budget",
    "`converged`",
    "`good`",
    "`stalled`",
    "False `converged`",
)


class Ending(NamedTuple):
    stop: str
    false_convergence: bool
    to_answer: float  # rounds until the tolerance was met; NaN if it never was
    to_stop: int


def peers_still_gain(problem: Problem, x: Array) -> bool:
    value, margin = problem.truth(x), TOLERANCES[-1] * problem.drop
    if abs(value - problem.best) <= margin:
        return False
    return value - problem.truth(polished(problem, x)) > margin


def run_to_the_end(suite: str, width: int, seed: int, index: int) -> Ending:
    problem = load(suite)[index]
    target = problem.best + TOLERANCES[-1] * problem.drop
    solver = zosah.Solver(problem.start, problem.bounds, width=width, seed=seed, history=False)
    best_shown, rounds, to_answer = math.inf, 0, math.nan
    while (points := solver.ask()) is not None:
        values = [problem.evaluate(x) for x in points]
        for place, (shown, true) in enumerate(values):
            rounds += place % width == 0
            if shown < best_shown:
                best_shown = shown
                if true <= target and math.isnan(to_answer):
                    to_answer = rounds
        solver.tell([shown for shown, _ in values])
    result = solver.result()
    false_convergence = result.stop == "converged" and peers_still_gain(problem, result.x)
    if false_convergence:
        print(f"false convergence: {suite}, width {width}, {problem.name}", file=sys.stderr)
    return Ending(result.stop, false_convergence, to_answer, rounds)


def summary(endings: list[Ending]) -> list[object]:
    stops = [ending.stop for ending in endings]
    solved = [ending for ending in endings if not math.isnan(ending.to_answer)]
    return [
        f"{geometric_mean([ending.to_answer for ending in solved]):.1f}",
        f"{geometric_mean([ending.to_stop for ending in solved]):.1f}",
        f"{1 - stops.count('budget') / len(stops):.0%} of {len(stops)}",
        stops.count("converged"),
        stops.count("good"),
        stops.count("stalled"),
        sum(ending.false_convergence for ending in endings),
    ]


def stops(results: Results) -> str:
    rows, everything = [], []
    for suite, width in results.cells:
        job = partial(run_to_the_end, suite, width, results.seeds[0])
        endings = results.each_problem(suite, job)
        rows.append([suite, width, *summary(endings)])
        everything += endings
    rows.append(["all", "", *summary(everything)])
    return table(["Suite", "Width", *SUMMARY], rows)


def traps() -> str:
    """Each route in all, and each family that has deceived it."""
    command = "cargo run --quiet --release -p zosah-suites --example honesty"
    _, *lines = subprocess.check_output(command.split(), text=True).splitlines()
    head = [
        "Route",
        "Family",
        "Right",
        "Missed, and said so",
        "False success",
        "Successes",
        "Rounds",
    ]
    rows = (line.split() for line in lines)
    return table(head, (row for row in rows if row[1] == "all" or row[4] != "0"))

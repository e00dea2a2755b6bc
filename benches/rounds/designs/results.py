"""Runs zosah on the designs to its own stop, and gives the tables their figures."""

import json
import math
import sys
from dataclasses import replace
from functools import partial

import numpy as np

import zosah

from ..meter import Reached, round_budget
from ..problems import DATA, Array
from ..results import Results, Score
from ..stops import Ending
from .meter import TOLERANCES, Meter
from .model import Design
from .peers import entrants, polished
from .suites import PRINTED, load, model_of, names

STORED_PEERS = DATA / "design-peers.json"


def gain_near(design: Design, x: Array) -> float:
    """What SLSQP gains on the true values, within a tenth of each variable."""
    model, reach = design.model, 0.1 * design.model.sizes(x)
    near = replace(model, start=x, bounds=model.clip(np.array([x - reach, x + reach])).T)
    ends = [end[0] for end in map(model.simulate, polished(near)) if design.violation(end) <= 1e-8]
    return float(model.simulate(x)[0] - min(ends, default=math.inf))


def is_a_minimum(design: Design, x: Array) -> bool:
    """Whether x keeps the limits, and nothing is left to gain near it."""
    outputs, tolerance = design.model.simulate(x), TOLERANCES[-1]
    if design.error(outputs) <= tolerance:
        return True
    if design.violation(outputs) > tolerance:
        return False
    return gain_near(design, x) <= tolerance * float(design.spans[0])


def run_ours(suite: str, width: int, seed: int, index: int) -> tuple[Reached, Ending]:
    design = load(suite, index)
    model, meter = design.model, Meter(design, [width], to_the_stop=True)
    solver = zosah.Solver(
        model.start, model.bounds, limits=model.ranges(), width=width, seed=seed, history=False
    )
    while (points := solver.ask()) is not None:
        rows = meter.batch(points)
        solver.tell(rows[:, 0], constraints=rows[:, 1:])
    result, reached = solver.result(), meter.reached[0].tolist()
    stop = result.stop
    is_false = stop == "converged" and not is_a_minimum(design, result.x)
    if is_false or stop == "infeasible":
        print(f"false {stop}: {suite}, width {width}, {model.name}", file=sys.stderr)
    return reached, Ending(stop, is_false, reached[-1] or math.nan, int(meter.rounds[0]))


class DesignResults(Results):
    """The same questions, of suites of designs. One run of one seed answers them all."""

    def __init__(self, results: Results, suites: list[str]) -> None:
        super().__init__(results.pool, suites, results.widths, results.seeds)
        self._peers = json.loads(STORED_PEERS.read_text())
        self._runs: dict[tuple[str, int], list[tuple[Reached, Ending]]] = {}

    def names(self, suite: str) -> list[str]:
        return names(suite)

    def ours(self, name: str, suite: str, width: int, *, all_seeds: bool = False) -> Score:
        return self._scored([reached for reached, _ in self._run(suite, width)], suite, width)

    def endings(self, suite: str, width: int) -> list[Ending]:
        return [ending for _, ending in self._run(suite, width)]

    def peers(self, suite: str, width: int) -> dict[str, Score]:
        scores = {
            name: self._scored(self._peers[f"{suite}/{name}/{width}"], suite, width)
            for name in entrants(suite.endswith(PRINTED))
        }
        return dict(sorted(scores.items(), key=lambda item: item[1].rounds))

    def _run(self, suite: str, width: int) -> list[tuple[Reached, Ending]]:
        if (suite, width) not in self._runs:
            job = partial(run_ours, suite, width, self.seeds[0])
            self._runs[suite, width] = self.each_problem(suite, job)
        return self._runs[suite, width]

    @staticmethod
    def _scored(run: list[Reached], suite: str, width: int) -> Score:
        budgets = [round_budget(model_of(name).n, width) for name in names(suite)]
        return Score(np.array([run], float), np.array(budgets, float))

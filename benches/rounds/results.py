"""Runs solvers over the suites, on all cores, and remembers what they reached."""

import json
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TypeVar

import numpy as np

import zosah

from .meter import Meter, Reached, round_budget
from .peers import PEERS, SERIAL, entrants
from .problems import DATA, Array, load, save

T = TypeVar("T")

STORED_PEERS = DATA / "peers.json"
OURS: dict[str, zosah.Adaptive | zosah.Classic] = {
    "adaptive": zosah.Adaptive(),
    "classic": zosah.Classic(),
    "no planes": zosah.Adaptive(planes=False),
    "no secant update": zosah.Adaptive(secant=False),
    "no speculation": zosah.Adaptive(speculation=False),
}


def geometric_mean(values: Array | Sequence[float]) -> float:
    return float(np.exp(np.mean(np.log(values))))


def run_ours(name: str, seed: int, meter: Meter) -> None:
    problem, width = meter.problem, meter.width
    solver = zosah.Solver(
        problem.start,
        problem.bounds,
        method=OURS[name],
        width=width,
        seed=seed,
        history=False,
        max_evaluations=round_budget(problem.n, width) * width,
    )
    while (points := solver.ask()) is not None:
        solver.tell(meter.batch(points))


def reach(name: str, suite: str, width: int, seed: int, index: int) -> Reached:
    solver = PEERS[name] if name in PEERS else partial(run_ours, name, seed)
    return Meter(load(suite)[index], width).run(solver).reached


@dataclass
class Score:
    """One solver on one suite at one width."""

    reached: Array  # by seed, problem and tolerance
    budgets: Array  # by problem

    @cached_property
    def met(self) -> Array:
        """The round in which each tolerance was met, or infinity."""
        in_time = (self.reached > 0) & (self.reached <= self.budgets[:, None])
        return np.where(in_time, self.reached, np.inf)

    @property
    def charges(self) -> Array:
        """A miss costs twice the budget."""
        return np.minimum(self.met, 2 * self.budgets[:, None])

    @property
    def rounds(self) -> float:
        return geometric_mean(self.charges)

    @property
    def solved(self) -> float:
        return float(np.isfinite(self.met[..., -1]).sum(axis=1).mean())


class Results:
    """Measures whatever a table or a plot asks for, once. The peers' results are kept on disk."""

    def __init__(
        self, pool: Executor, suites: list[str], widths: list[int], seeds: list[int]
    ) -> None:
        self.pool, self.suites, self.widths, self.seeds = pool, suites, widths, seeds
        self._ours: dict[tuple[str, str, int, int], list[Reached]] = {}
        self._peers: dict[str, list[Reached]] = json.loads(STORED_PEERS.read_text())

    @property
    def cells(self) -> list[tuple[str, int]]:
        return [(suite, width) for suite in self.suites for width in self.widths]

    def names(self, suite: str) -> list[str]:
        return [problem.name for problem in load(suite)]

    def each_problem(self, suite: str, job: Callable[[int], T]) -> list[T]:
        return list(self.pool.map(job, range(len(self.names(suite)))))

    def ours(self, name: str, suite: str, width: int, *, all_seeds: bool = False) -> Score:
        keys = [(name, suite, width, seed) for seed in self.seeds[: None if all_seeds else 1]]
        for key in keys:
            if key not in self._ours:
                self._ours[key] = self.each_problem(suite, partial(reach, *key))
        return self._score([self._ours[key] for key in keys], suite, width)

    def peers(self, suite: str, width: int) -> dict[str, Score]:
        """The peers of a cell, the best one first."""
        scores = {
            name: self._score([self._peers[self._key(name, suite, width)]], suite, width)
            for name in entrants(suite)
        }
        return dict(sorted(scores.items(), key=lambda item: item[1].rounds))

    def measure_peers(self) -> None:
        for suite in self.suites:
            for name in entrants(suite):
                for width in [1] if name in SERIAL else self.widths:
                    job = partial(reach, name, suite, width, 0)
                    self._peers[self._key(name, suite, width)] = self.each_problem(suite, job)
            save(STORED_PEERS, self._peers)

    @staticmethod
    def _key(name: str, suite: str, width: int) -> str:
        return f"{suite}/{name}/{1 if name in SERIAL else width}"

    @staticmethod
    def _score(runs: list[list[Reached]], suite: str, width: int) -> Score:
        budgets = [round_budget(problem.n, width) for problem in load(suite)]
        return Score(np.array(runs, float), np.array(budgets, float))

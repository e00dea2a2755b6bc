"""Integers and catalogues: seeded problems that are small enough to list every design."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

import numpy as np

import zosah

from ..page import table
from ..problems import Array
from ..results import Results

DRAWS = 10


@dataclass(frozen=True)
class Choice:
    """A discrete problem. Its limited numbers must be at most 1."""

    simulate: Callable[[Array], list[Array]]  # f, then the limited numbers; of a point or of rows
    start: Array
    values: list[Array | None]  # None is a continuous variable
    bounds: list[tuple[float, float]]
    best: float


def every_design(values: Array, n: int) -> Array:
    return np.stack(np.meshgrid(*[values] * n), axis=-1).reshape(-1, n)


def listed(simulate: Callable[[Array], list[Array]], values: Array, start: Array) -> Choice:
    n = len(start)
    f, *limited = simulate(every_design(values, n))
    best = f[np.max(limited, axis=0) <= 1].min()
    return Choice(simulate, start, [values] * n, [(values[0], values[-1])] * n, best)


def pipes(random: np.random.Generator) -> Choice:
    """The cheapest six pipes of nine stock diameters, with the head lost along two branches."""
    diameters = np.array([80, 100, 125, 150, 200, 250, 300, 350, 400]) / 1e3
    lengths = random.uniform(200, 900, 6)
    branches = np.array([[1, 1, 1, 1, 0, 0], [1, 1, 0, 0, 1, 1]])
    flows = random.uniform(0.01, 0.04, 2) @ branches * np.array([1.3, 1.1, 1.2, 1, 1.2, 1])

    def simulate(x: Array) -> list[Array]:
        losses = 10.67 * lengths * (flows / 120) ** 1.852 / x**4.87
        return [900 * x**1.4 @ lengths, *branches @ losses.T / 25]

    return listed(simulate, diameters, np.full(6, 0.3))


def spares(random: np.random.Generator) -> Choice:
    """The least chance that one of seven stages fails, by units in each, within cost and weight."""
    failure, prices = random.uniform(0.1, 0.4, 7), random.uniform(1, 5, (2, 7))

    def simulate(x: Array) -> list[Array]:
        shares = prices @ (x + np.exp(x / 4)).T
        return [1 - (1 - failure**x).prod(axis=-1), *(shares.T / prices.sum(axis=1) / 5.5).T]

    return listed(simulate, np.arange(1.0, 7), np.ones(7))


def options(random: np.random.Generator) -> Choice:
    """The most worth from 14 things to take or leave, which interact, within two budgets."""
    worth, costs = random.uniform(1, 4, 14), random.uniform(1, 5, (2, 14))
    pairs = np.triu(random.normal(0, 0.3, (14, 14)), 1)

    def simulate(x: Array) -> list[Array]:
        shares = x @ costs.T / (0.45 * costs.sum(axis=1))
        return [-((worth + x @ pairs) * x).sum(axis=-1), *shares.T]

    return listed(simulate, np.arange(2.0), np.zeros(14))


def pumps(random: np.random.Generator) -> Choice:
    """The cheapest numbers and speeds of four kinds of pump that meet a demand."""
    price, power, flow = random.uniform(1, 3, (3, 4))
    demand = 3 * flow.sum()

    def simulate(x: Array) -> list[Array]:
        counts, speeds = x[:4], x[4:]
        return [counts @ (price + power * speeds**3), 2 - counts @ (flow * speeds) / demand]

    # For given counts, the best speeds are proportional to √(flow / power).
    values = np.arange(1.0, 13)
    counts = every_design(values, 4)
    best = (counts @ price + demand**3 / (counts @ (flow * np.sqrt(flow / power))) ** 2).min()
    bounds = [(1.0, 12.0)] * 4 + [(0.05, 5.0)] * 4
    return Choice(simulate, np.repeat([3.0, 1.5], 4), [*[values] * 4, *[None] * 4], bounds, best)


FAMILIES = {family.__name__: family for family in (pipes, spares, options, pumps)}


class Outcome(NamedTuple):
    excess: float  # over the optimum, as a share of it
    has_converged: bool
    evaluations: int
    rounds: int


@cache
def drawn(family: str, draw: int) -> Choice:
    return FAMILIES[family](np.random.default_rng(draw))


def solve(family: str, width: int, seed: int, draw: int) -> Outcome:
    choice = drawn(family, draw)
    limits = [(None, 1)] * (len(choice.simulate(choice.start)) - 1)
    solver = zosah.Solver(
        choice.start, choice.bounds, values=choice.values, limits=limits, width=width, seed=seed
    )
    rounds = 0
    while (points := solver.ask()) is not None:
        rows = np.array([choice.simulate(x) for x in points])
        solver.tell(rows[:, 0], constraints=rows[:, 1:])
        rounds += -(-len(points) // width)
    result = solver.result()
    f, *limited = map(float, choice.simulate(result.x))
    excess = (f - choice.best) / abs(choice.best) if max(limited) <= 1 else np.inf
    return Outcome(excess, result.stop == "converged", result.nfev, rounds)


def discrete(results: Results) -> str:
    rows = []
    for family in FAMILIES:
        for width in results.widths:
            job = partial(solve, family, width, results.seeds[0])
            excess, converged, *costs = np.array(list(results.pool.map(job, range(DRAWS)))).T
            counts = [(excess <= 0.01).sum(), (excess <= 1e-6).sum(), int(converged.sum())]
            medians = [f"{np.median(cost):.0f}" for cost in costs]
            rows.append([family, width, *counts, f"{excess.max():.1%}", *medians])
    head = ["Family", "Width", "Within 1%", "At the optimum", "`converged`", "Worst"]
    return table([*head, "Evaluations to the stop", "Rounds"], rows)

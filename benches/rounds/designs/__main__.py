"""Finds the designs' answers and measures their peers again: python -m benches.rounds.designs"""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache

import numpy as np

from ..meter import WIDTHS, Reached
from ..problems import Array, save
from .meter import Meter
from .peers import entrants, polished, run
from .results import STORED_PEERS
from .suites import ANSWERS, NAMES, load, model_of, spans_at, with_printed


def answer(name: str) -> list[float]:
    """The best feasible end of SLSQP. Two moved starts must lead to the same value."""
    model, random = model_of(name), np.random.default_rng(0)

    def merit(x: Array) -> float:
        outputs = model.simulate(x)
        is_feasible = (model.violations(outputs) <= 1e-8 * spans_at(model, x)[1:]).all()
        return outputs[0] if is_feasible else np.inf

    moves = [0, *random.uniform(-0.1, 0.1, (2, model.n)) * model.sizes(model.start)]
    starts = [replace(model, start=model.clip(model.start + move)) for move in moves]
    ends = sorted((min(polished(moved), key=merit) for moved in starts), key=merit)
    if not merit(ends[-1]) - merit(ends[0]) <= 1e-6 * spans_at(model, ends[0])[0]:
        raise ValueError(f"{name} has no clear answer: SLSQP ends at {list(map(merit, ends))}")
    return list(ends[0])


def reach(suite: str, index: int) -> dict[str, list[Reached]]:
    """For each peer and width, the rounds to each tolerance."""
    design = load(suite, index)
    # The peers share many points.
    at = cache(lambda x: design.model.simulate(np.array(x)))
    cached = replace(design, model=replace(design.model, simulate=lambda x: at(tuple(x))))
    solvers = entrants(design.is_printed).items()
    return {name: run(solver, Meter(cached, WIDTHS)).reached.tolist() for name, solver in solvers}


def main() -> None:
    stored = {}
    with ProcessPoolExecutor() as pool:
        every = [name for names in NAMES.values() for name in names]
        save(ANSWERS, dict(zip(every, pool.map(answer, every), strict=True)))
        for group, names in NAMES.items():
            for suite in with_printed(group):
                rows = list(pool.map(reach, [suite] * len(names), range(len(names))))
                for peer in rows[0]:
                    for k, width in enumerate(WIDTHS):
                        stored[f"{suite}/{peer}/{width}"] = [row[peer][k] for row in rows]
    save(STORED_PEERS, stored)


if __name__ == "__main__":
    main()

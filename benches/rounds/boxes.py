"""Draws the bounds of the `boxed` suite and finds their minima: python -m benches.rounds.boxes"""

import zlib
from dataclasses import replace

import numpy as np

from .peers import polished
from .problems import BOXES, Array, Problem, more_wild, save


def draw_box(problem: Problem) -> Array:
    """Loose walls around the start and the free minimum, but one in three cuts the minimum off."""
    rng = np.random.default_rng(zlib.crc32(problem.name.encode()))
    start, free = problem.start, polished(problem, problem.start)
    # Some valleys run to infinity.
    size = np.maximum(abs(start), 0.1)
    way = np.clip(free - start, -20 * size, 20 * size)
    low, high = np.sort([start, start + way], axis=0)
    margins = rng.uniform(0.5, 3, (2, problem.n)) * np.maximum(size, abs(way))
    box = np.column_stack([low - margins[0], high + margins[1]])
    movers = np.flatnonzero(abs(way) > 0.01 * size)
    for i in rng.permutation(movers)[: max(problem.n // 3, 1)]:
        box[i, int(way[i] > 0)] = start[i] + rng.uniform(0.5, 0.9) * way[i]
    return np.array([[float(f"{wall:.5g}") for wall in walls] for walls in box])


def main() -> None:
    boxes = {}
    for problem in more_wild():
        bounds = draw_box(problem)
        inside = replace(problem, bounds=bounds)
        best = problem.truth(polished(inside, polished(inside, problem.start)))
        boxes[problem.name] = {"bounds": bounds.tolist(), "best": best}
    save(BOXES, boxes)


if __name__ == "__main__":
    main()

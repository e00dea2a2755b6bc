"""The table of a contest: a row for each suite and solver."""

import sys
from collections.abc import Callable
from functools import partial

from ..page import table
from ..results import Results, geometric_mean
from .contest import OURS, Task, Verdict, contest

Runs = list[list[Verdict]]  # by problem and width


def compare(results: Results, task_at: Callable[[str, int], Task], sizes: dict[str, int]) -> str:
    """`sizes` has the number of problems in each suite."""
    rows = []
    for suite, size in sizes.items():
        job = partial(contest, partial(task_at, suite), results.widths, results.seeds[0])
        contests = list(results.pool.map(job, range(size)))
        ours = [verdicts[OURS] for verdicts in contests]
        for index, verdicts in enumerate(ours):
            for width, verdict in zip(results.widths, verdicts, strict=True):
                if verdict.is_false:
                    where = f"{suite}, width {width}, {task_at(suite, index).name}"
                    print(f"false success: {where}", file=sys.stderr)
        for name in contests[0]:
            runs = [verdicts[name] for verdicts in contests]
            lead = "" if name == OURS else speed_ups(ours, runs)
            rows.append([suite, name, rounds(runs), lead, *counts(runs)])
    widths = " / ".join(map(str, results.widths))
    head = ["Suite", "Solver", f"Rounds at width {widths}", "zosah's speed-up"]
    return table([*head, "Right", "Successes", "False", "`gain_left` holds"], rows)


def rounds(runs: Runs) -> str:
    by_width = ([run.rounds for run in column] for column in zip(*runs, strict=True))
    return " / ".join(f"{geometric_mean(column):.1f}" for column in by_width)


def speed_ups(ours: Runs, theirs: Runs) -> str:
    """Only where both are right, since it is easy to stop soon in the wrong place."""

    def at(column: int) -> str:
        pairs = ((we[column], they[column]) for we, they in zip(ours, theirs, strict=True))
        ratios = [they.rounds / we.rounds for we, they in pairs if we.is_right and they.is_right]
        return f"{geometric_mean(ratios):.2f}×" if ratios else "none"

    return " / ".join(map(at, range(len(ours[0]))))


def counts(runs: Runs) -> list[object]:
    every = [run for problem in runs for run in problem]
    estimates = [run.gain_left_holds for run in every if run.gain_left_holds is not None]
    return [
        f"{sum(run.is_right for run in every)} of {len(every)}",
        sum(run.is_success for run in every),
        sum(run.is_false for run in every),
        f"{sum(estimates)} of {len(estimates)}" if estimates else "",
    ]

"""Sums of squares that a solver sees as one number."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import nlopt
from scipy.optimize import minimize

from ..meter import TOLERANCES
from ..peers import SCIPY_STEP, sizes
from ..problems import INEXACT, Array, Problem, load
from ..results import Results
from .contest import Batch, Claim, Task, run_zosah
from .squares import Probes, box, gain_near, gap
from .tables import compare

# Each suite, with the share of the best value that its flaw hides.
HIDDEN = {"smooth": 0, "boxed": 0, "summed": 1e-5, "noisy": 3e-3}


def descend(problem: Problem, method: str, scheme: str, step: float, batch: Batch) -> Claim:
    probes = Probes(problem, batch, step)
    setup = {"jac": getattr(probes, scheme), "bounds": problem.bounds, "options": {"maxiter": 1000}}
    end = minimize(probes.at, problem.start, method=method, **setup)
    return Claim(problem.clip(end.x), end.success)


def bobyqa(problem: Problem, batch: Batch) -> Claim:
    probes, search = Probes(problem, batch, 0), nlopt.opt(nlopt.LN_BOBYQA, problem.n)
    seen = []

    def fun(x: Array, _gradient: Array) -> float:
        seen.append((float(probes.at(x)), x.copy()))
        return seen[-1][0]

    search.set_min_objective(fun)
    low, high = box(problem)
    search.set_lower_bounds(low.copy())
    search.set_upper_bounds(high.copy())
    search.set_initial_step(0.1 * sizes(problem))
    search.set_xtol_abs(1e-7 * sizes(problem))
    search.set_maxeval(200 * (problem.n + 1))
    # These errors lose the best point.
    with suppress(nlopt.RoundoffLimited, nlopt.runtime_error):
        search.optimize(problem.start)
    success = search.last_optimize_result() in (nlopt.SUCCESS, nlopt.XTOL_REACHED)
    return Claim(min(seen, key=lambda entry: entry[0])[1], success)


def task_at(suite: str, index: int) -> Task:
    problem = load(suite)[index]
    scheme, step = "forward", SCIPY_STEP
    if suite in INEXACT:
        scheme, step = "central", 1e-2 if suite == "noisy" else 1e-3
    peers: dict[str, Callable[[Batch], Claim]] = {
        method: partial(descend, problem, method, scheme, step) for method in ("L-BFGS-B", "SLSQP")
    }
    return Task(
        name=problem.name,
        simulate=lambda x: problem.evaluate(x)[0],
        ours=partial(run_zosah, problem.start, problem.bounds),
        peers=peers | {"BOBYQA": partial(bobyqa, problem)},
        gap=partial(gap, problem),
        gain_near=partial(gain_near, problem),
        tolerance=TOLERANCES[-1] * problem.drop + HIDDEN[suite] * problem.best,
    )


def sums(results: Results) -> str:
    return compare(results, task_at, {suite: len(load(suite)) for suite in HIDDEN})

"""The peers, each set up better than its defaults would leave it.

Their stopping tolerances are off. The gradient methods send all differences as one batch, try a
failed probe on the other side, and start again wherever they give up. CMA-ES fills its rounds.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import cma
import nlopt
import numpy as np
from scipy.optimize import minimize

from .meter import Finished, Meter
from .problems import INEXACT, Array, Problem

Solver = Callable[[Meter], None]

SCIPY_STEP = 1.49e-8
ENDLESS = 10**9


def penalised(values: Array) -> Array:
    """No peer knows a failed point, so it is shown a huge value."""
    return np.where(np.isfinite(values), values, 1e300)


def value_at(meter: Meter, x: Array) -> float:
    return float(penalised(meter.batch(meter.problem.clip(x[None])))[0])


class Differences:
    """Finite differences with a step relative to each variable."""

    def __init__(self, meter: Meter, step: float = SCIPY_STEP) -> None:
        self.meter, self.problem, self.step = meter, meter.problem, step

    def forward(self, x: Array) -> tuple[float, Array]:
        """The value and the gradient, from one batch."""
        moves = self._moves(x)
        points, values = self._with_second_try(
            np.vstack([x, x + moves]), np.vstack([np.nextafter(x, 0), x - moves])
        )
        gradient = self._slopes(values[1:] - values[0], points[1:] - x)
        return penalised(values)[0], gradient

    def central(self, x: Array) -> tuple[float, Array]:
        moves = self._moves(x)
        points = self.problem.clip(np.vstack([x, x + moves, x - moves]))
        values = self.meter.batch(points)
        ahead, behind = slice(1, len(x) + 1), slice(len(x) + 1, None)
        gradient = self._slopes(values[ahead] - values[behind], points[ahead] - points[behind])
        return penalised(values)[0], gradient

    def gradient(self, x: Array, value: float) -> Array:
        """Forward differences around a point whose value is known."""
        moves = self._moves(x)
        points, values = self._with_second_try(x + moves, x - moves)
        return self._slopes(values - value, points - x)

    def _moves(self, x: Array) -> Array:
        lengths = self.step * np.maximum(abs(x), 1)
        if self.problem.bounds is not None:
            lengths[x + lengths > self.problem.bounds[:, 1]] *= -1
        return np.diag(lengths)

    def _with_second_try(self, first: Array, second: Array) -> tuple[Array, Array]:
        points = self.problem.clip(first)
        values = self.meter.batch(points)
        failed = np.isnan(values)
        if 0 < failed.sum() < len(points):
            points[failed] = self.problem.clip(second[failed])
            values[failed] = self.meter.batch(points[failed])
        return points, values

    @staticmethod
    def _slopes(rises: Array, moves: Array) -> Array:
        slopes = rises / moves.diagonal()
        return np.where(np.isfinite(slopes), slopes, 0.0)


def descend_until_stuck(problem: Problem, fun: Callable[..., Any], **setup: Any) -> None:
    x = problem.start
    while True:
        end = minimize(fun, x, bounds=problem.bounds, **setup).x
        if (end == x).all() or not np.isfinite(end).all():
            return
        x = end


def l_bfgs_b(meter: Meter, scheme: str = "forward", step: float = SCIPY_STEP) -> None:
    fun = getattr(Differences(meter, step), scheme)
    options = {"maxfun": ENDLESS, "maxiter": ENDLESS, "ftol": 0, "gtol": 0}
    descend_until_stuck(meter.problem, fun, jac=True, method="L-BFGS-B", options=options)


def slsqp(meter: Meter) -> None:
    latest = math.nan

    def fun(x: Array) -> float:
        nonlocal latest
        latest = value_at(meter, x)
        return latest

    def jac(x: Array) -> Array:
        return Differences(meter).gradient(x, latest)

    options = {"maxiter": 10**6, "ftol": 1e-30}
    descend_until_stuck(meter.problem, fun, jac=jac, method="SLSQP", options=options)


def nelder_mead(meter: Meter) -> None:
    problem = meter.problem
    options = {"maxfev": ENDLESS, "maxiter": ENDLESS, "xatol": 0, "fatol": 0, "adaptive": True}
    fun = partial(value_at, meter)
    minimize(fun, problem.start, method="Nelder-Mead", bounds=problem.bounds, options=options)


def bobyqa(meter: Meter) -> None:
    problem = meter.problem
    search = nlopt.opt(nlopt.LN_BOBYQA, problem.n)

    def fun(x: Array, _gradient: Array) -> float:
        with suppress(Finished):
            return value_at(meter, x)
        search.force_stop()
        return 0.0

    search.set_min_objective(fun)
    search.set_xtol_abs(1e-14)
    if problem.bounds is not None:
        search.set_lower_bounds(problem.bounds[:, 0].copy())
        search.set_upper_bounds(problem.bounds[:, 1].copy())
    search.set_initial_step(0.1 * sizes(problem))
    with suppress(nlopt.ForcedStop, nlopt.RoundoffLimited, nlopt.runtime_error):
        search.optimize(problem.start)


def cma_es(meter: Meter) -> None:
    problem = meter.problem
    usual_population = 4 + int(3 * math.log(problem.n))
    population = math.ceil(usual_population / meter.width) * meter.width
    options: dict[str, Any] = {"popsize": population, "seed": 1, "verbose": -9}
    spread = 0.2
    if problem.bounds is None:
        spread *= sizes(problem)[0]
    else:
        options |= {"bounds": problem.bounds.T.tolist(), "CMA_stds": sizes(problem)}
    search = cma.CMAEvolutionStrategy(problem.start, spread, options)
    while search.sigma * search.D.max() > 1e-14:
        generation = search.ask()
        values = meter.batch(problem.clip(np.array(generation)))
        search.tell(generation, penalised(values).tolist())


def sizes(problem: Problem) -> Array:
    """The extent of the box, or without one the size of the start."""
    if problem.bounds is None:
        return np.full(problem.n, max(abs(problem.start).max(), 1))
    return problem.bounds[:, 1] - problem.bounds[:, 0]


# These ask for one point at a time, so their rounds are the same at every width.
SERIAL: dict[str, Solver] = {"BOBYQA": bobyqa, "Nelder-Mead": nelder_mead}
BATCHED: dict[str, Solver] = {"L-BFGS-B": l_bfgs_b, "SLSQP": slsqp, "CMA-ES": cma_es}
WIDER_STEPS: dict[str, Solver] = {
    f"L-BFGS-B {scheme} {step:g}": partial(l_bfgs_b, scheme=scheme, step=step)
    for scheme, steps in {
        "forward": (1e-6, 1e-5, 1e-4, 1e-3),
        "central": (1e-4, 1e-3, 1e-2, 1e-1),
    }.items()
    for step in steps
}
PEERS = SERIAL | BATCHED | WIDER_STEPS


def entrants(suite: str) -> list[str]:
    """The peers that run on a suite. A simplex is hopeless at large n."""
    names = [*SERIAL, *BATCHED, *(WIDER_STEPS if suite in INEXACT else ())]
    return [name for name in names if (name, suite) != ("Nelder-Mead", "large")]


def polished(problem: Problem, x: Array) -> Array:
    """The lowest point that three peers in turn reach from `x`, on the true values."""
    for solver in (partial(l_bfgs_b, scheme="central", step=1e-6), slsqp, nelder_mead):
        # Without a best value no tolerance is ever met, so each peer may spend its whole budget.
        x = Meter(replace(problem, start=x, best=math.nan, flaw=None), 1).run(solver).best_x
    return x

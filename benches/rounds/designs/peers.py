"""SLSQP and COBYLA in several scalings, without stopping tolerances.

One evaluation gives all outputs. SLSQP's differences go out with the trial point, and cost nothing
if that is rejected. It starts again wherever it gives up.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import nlopt
import numpy as np
from scipy.optimize import minimize

from ..meter import Finished
from ..peers import SCIPY_STEP
from ..problems import Array
from .meter import Meter
from .model import Model

Batch = Callable[..., Array]  # as `Meter.batch`
Solver = Callable[[Model, Batch], object]

HUGE = 1e30  # what a peer is shown of a failed point


class Scaled:
    """A model in a peer's variables z. Its outputs are f, and how far each limit is from broken."""

    def __init__(self, model: Model, batch: Batch, units: str) -> None:
        self.model, self.batch, self.units = model, batch, units
        low, high = model.bounds.T
        self.is_log = (low > 0) & (high > 2 * low) & (units == "log")
        size = np.where(model.start == 0, 1, abs(model.start))
        size = np.where(high - low < 1e3 * size, (high - low) / 3, size)
        self.unit = np.where(self.is_log | (units == "raw"), 1, size)
        self.start, self.low, self.high = map(self.z_of, (model.start, low, high))
        self.weights: Array = np.r_[1.0, -np.ones(len(model.limits))]
        self.ends: Array = np.r_[0, model.limits]
        self.known: dict[bytes, Array] = {}

    def z_of(self, x: Array) -> Array:
        return np.asarray(np.where(self.is_log, np.log(x), x) / self.unit)

    def x_of(self, z: Array) -> Array:
        return self.model.clip(np.where(self.is_log, np.exp(z), np.nan_to_num(z) * self.unit))

    def rows(self, points: Array, *, joins_the_last: bool = False) -> Array:
        outputs = self.batch(self.x_of(points), joins_the_last=joins_the_last)
        return np.nan_to_num(outputs - self.ends, nan=HUGE)

    def unweighted(self, z: Array) -> Array:
        if z.tobytes() not in self.known:
            self.known[z.tobytes()] = self.rows(z[None])[0]
        return self.known[z.tobytes()]

    def values(self, z: Array) -> Array:
        return self.weights * self.unweighted(z)

    def differences(self, z: Array, step: float, is_central: bool) -> Array:
        """The unweighted Jacobian."""
        here, lengths = self.unweighted(z), step * np.where(self.is_log, 1, np.maximum(abs(z), 1))
        if is_central:
            ahead, behind = np.minimum(lengths, self.high - z), np.minimum(lengths, z - self.low)
            rows = self.rows(z + np.r_[np.diag(ahead), -np.diag(behind)], joins_the_last=True)
            return np.asarray((rows[: len(z)] - rows[len(z) :]).T / (ahead + behind))
        lengths[z + lengths > self.high] *= -1
        return np.asarray((self.rows(z + np.diag(lengths), joins_the_last=True) - here).T / lengths)

    def divide_outputs(self, sizes: Array) -> None:
        first = abs(self.unweighted(self.start))
        self.weights /= np.where(sizes > 1e-6 * first + 1e-12, sizes, np.maximum(first, 1))


def slsqp_arguments(view: Scaled, first_step: float, step: float, scheme: str) -> dict[str, Any]:
    """The problem as SciPy's `minimize` takes it. The first step is as long as f's gradient."""
    jacobians: dict[bytes, Array] = {}

    def jacobian(z: Array) -> Array:
        if z.tobytes() not in jacobians:
            jacobians[z.tobytes()] = view.differences(z, step, scheme == "central")
        # SLSQP misreads a gradient whose numbers are not adjacent in memory.
        return np.ascontiguousarray(view.weights[:, None] * jacobians[z.tobytes()])

    def part(rows: int | slice) -> dict[str, Callable[[Array], Array]]:
        return {"fun": lambda z: view.values(z)[rows], "jac": lambda z: jacobian(z)[rows]}

    if view.units != "raw":
        view.divide_outputs(np.linalg.norm(jacobian(view.start), axis=1))
        view.weights[0] *= first_step
    split = 1 + view.model.inequalities
    limits = [{"type": "ineq", **part(slice(1, split))}, {"type": "eq", **part(slice(split, None))}]
    bounds = np.c_[view.low, view.high]
    return {"method": "SLSQP", "bounds": bounds, "constraints": limits, **part(0)}


def slsqp(
    model: Model,
    batch: Batch,
    units: str = "scaled",
    first_step: float = 1,
    step: float = SCIPY_STEP,
    scheme: str = "forward",
    attempts: int = 10,
    ftol: float = 1e-16,
) -> Array:
    """Returns the last point."""
    view = Scaled(model, batch, units)
    arguments, z = slsqp_arguments(view, first_step, step, scheme), view.start
    for _ in range(attempts):
        end = minimize(x0=z, options={"maxiter": 200, "ftol": ftol}, **arguments).x
        if (end == z).all() or not np.isfinite(end).all():
            break
        z = np.clip(end, view.low, view.high)
    return view.x_of(z)


def cobyla(model: Model, batch: Batch, units: str) -> None:
    view, search = Scaled(model, batch, units), nlopt.opt(nlopt.LN_COBYLA, model.n)
    if units != "raw":
        view.divide_outputs(np.maximum(abs(view.unweighted(view.start)), abs(view.ends)))

    def output(index: int, z: Array, _gradient: Array) -> float:
        with suppress(Finished):
            return float(view.values(z)[index]) * (-1 if index else 1)
        search.force_stop()
        return 0.0

    search.set_min_objective(partial(output, 0))
    for i in range(len(model.limits)):
        is_equality = i >= model.inequalities
        add = search.add_equality_constraint if is_equality else search.add_inequality_constraint
        add(partial(output, i + 1))
    search.set_lower_bounds(view.low)
    search.set_upper_bounds(view.high)
    search.set_initial_step(np.minimum(0.5, (view.high - view.low) / 4))
    search.set_xtol_abs(1e-12)
    # It may circle among known points, which the meter never sees.
    search.set_maxeval(400 * (model.n + 1))
    with suppress(nlopt.ForcedStop, nlopt.RoundoffLimited, nlopt.runtime_error):
        search.optimize(view.start)


def entrants(is_printed: bool) -> dict[str, Solver]:
    scalings: dict[str, Solver] = {"raw": partial(slsqp, units="raw")}
    for units in ("scaled", "log"):
        scalings[units] = partial(slsqp, units=units)
        scalings[f"{units} bold"] = partial(slsqp, units=units, first_step=5)
    steps = [("forward", 1e-3), ("forward", 3e-3), ("central", 3e-3)]
    differences = {
        f" {scheme} {step:g}": {"scheme": scheme, "step": step} for scheme, step in steps
    }
    return {
        f"SLSQP {scaling}{name}": partial(solver, **options)
        for scaling, solver in scalings.items()
        for name, options in (differences if is_printed else {"": {}}).items()
    } | {f"COBYLA {units}": partial(cobyla, units=units) for units in ("raw", "log")}


def run(solver: Solver, meter: Meter) -> Meter:
    with suppress(Finished):
        solver(meter.design.model, meter.batch)
    return meter


def polished(model: Model) -> list[Array]:
    """Where SLSQP ends in two scalings, on the true values and unmetered."""

    def batch(points: Array, **_: bool) -> Array:
        return np.array([model.simulate(x) for x in points])

    descend = partial(slsqp, model, batch, step=1e-6, scheme="central", attempts=2, ftol=1e-11)
    return [descend(units=units) for units in ("raw", "scaled")]

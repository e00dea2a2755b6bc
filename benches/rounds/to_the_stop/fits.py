"""Fits, where a solver sees every residual."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.optimize import least_squares

from ..meter import TOLERANCES
from ..peers import SCIPY_STEP
from ..problems import Array, Problem, load
from ..results import Results
from .contest import Batch, Claim, Task, run_zosah
from .curves import curves
from .squares import Probes, box, gain_near, gap
from .tables import compare

CHI_SQUARED = 0.01  # a tenth of a standard error, in any direction


def scipy_fit(problem: Problem, method: str, step: float, rides: bool, batch: Batch) -> Claim:
    probes = Probes(problem, batch, step, rides=rides)
    end = least_squares(
        probes.at, problem.start, probes.forward, box(problem), method, x_scale="jac"
    )
    return Claim(end.x, end.success)


def task_of(
    problem: Problem, simulate: Callable[[Array], Array], step: float, tolerance: float
) -> Task:
    # lm takes no bounds.
    other = "lm" if problem.bounds is None else "dogbox"
    return Task(
        name=problem.name,
        simulate=simulate,
        ours=partial(run_zosah, problem.start, problem.bounds, residuals=True),
        peers={
            "trf": partial(scipy_fit, problem, "trf", step, False),
            "trf, riding": partial(scipy_fit, problem, "trf", step, True),
            other: partial(scipy_fit, problem, other, step, False),
        },
        gap=partial(gap, problem),
        gain_near=partial(gain_near, problem),
        tolerance=tolerance,
    )


def printed(residuals: Callable[[Array], Array], data: Array, x: Array) -> Array:
    """The curve is printed to six digits, and the data are subtracted afterwards."""
    curve = [float(format(value, ".6g")) for value in residuals(x) + data]
    return np.asarray(curve - data)


def task_at(suite: str, index: int) -> Task:
    is_curve = suite.startswith("curves")
    problem = curves()[index].problem if is_curve else load(suite)[index]
    assert problem.residuals is not None
    if suite == "curves, printed":
        simulate = partial(printed, problem.residuals, curves()[index].data)
        return task_of(problem, simulate, 1e-3, CHI_SQUARED)
    tolerance = CHI_SQUARED if is_curve else TOLERANCES[-1] * problem.drop
    return task_of(problem, problem.residuals, SCIPY_STEP, tolerance)


def fits(results: Results) -> str:
    sizes = dict.fromkeys(("curves", "curves, printed"), len(curves()))
    sizes |= {suite: len(load(suite)) for suite in ("smooth", "boxed")}
    return compare(results, task_at, sizes)

"""Designs whose outputs are exact, or printed to six digits."""

import math
from functools import partial

from scipy.optimize import minimize

from ..designs.meter import TOLERANCES
from ..designs.model import Design, Model
from ..designs.peers import Scaled, slsqp_arguments
from ..designs.results import gain_near
from ..designs.suites import load, names, with_printed
from ..peers import SCIPY_STEP
from ..problems import Array
from ..results import Results
from .contest import Batch, Claim, Task, run_zosah
from .tables import compare


def slsqp(
    model: Model,
    batch: Batch,
    units: str = "log",
    first_step: float = 1,
    step: float = SCIPY_STEP,
    scheme: str = "forward",
    ftol: float = 1e-6,
) -> Claim:
    view = Scaled(model, batch, units)
    arguments = slsqp_arguments(view, first_step, step, scheme)
    end = minimize(x0=view.start, options={"maxiter": 100, "ftol": ftol}, **arguments)
    return Claim(view.x_of(end.x), end.success)


def gap(design: Design, tolerance: float, x: Array) -> float:
    outputs = design.model.simulate(x)
    return float(outputs[0] - design.best) if design.violation(outputs) <= tolerance else math.inf


def task_at(suite: str, index: int) -> Task:
    design = load(suite, index)
    model, tolerance = design.model, TOLERANCES[-1]
    peer = partial(slsqp, model)
    if design.is_printed:
        # Six digits leave 1e-5 too little room, and SLSQP must not wait for what they hide.
        tolerance, peer = 1e-4, partial(peer, step=1e-3, ftol=3e-5)
    return Task(
        name=model.name,
        simulate=lambda x: design.shown(model.simulate(x)),
        ours=partial(run_zosah, model.start, model.bounds, limits=model.ranges()),
        peers={
            "SLSQP raw": partial(peer, units="raw"),
            "SLSQP log": peer,
            "SLSQP log bold": partial(peer, first_step=5),
        },
        gap=partial(gap, design, tolerance),
        gain_near=partial(gain_near, design),
        tolerance=tolerance * design.spans[0],
    )


def designs(results: Results) -> str:
    suites = with_printed("unseen", "engineering")
    return compare(results, task_at, {suite: len(names(suite)) for suite in suites})

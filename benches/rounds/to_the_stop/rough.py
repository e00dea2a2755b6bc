"""The engineering designs behind three kinds of rough simulator."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.optimize import minimize

from ..designs.model import Design, Model
from ..designs.peers import Scaled
from ..designs.suites import load, names
from ..problems import Array, chance_at
from ..results import Results
from .contest import Batch, Claim, Task, run_zosah
from .designs import slsqp
from .tables import compare

Flaw = Callable[[Array, Array, np.random.Generator], Array]  # of a point and its true outputs

ROUGHNESS = 0.003  # the standard deviation of a jump or of the scatter, as a share of an output
MESH_CELL = 0.05  # the relative change of a variable that makes a new mesh
F_MARGIN, LIMIT_MARGIN = 0.02, 0.01
STARTS = 2


def scattered(_x: Array, outputs: Array, random: np.random.Generator) -> Array:
    return outputs * (1 + ROUGHNESS * random.standard_normal(len(outputs)))


def remeshed(x: Array, outputs: Array, _random: np.random.Generator) -> Array:
    """Each mesh has its own error, so the outputs are smooth until the mesh changes."""
    return scattered(x, outputs, chance_at(np.floor(np.log(x) / MESH_CELL)))


def printed(_x: Array, outputs: Array, _random: np.random.Generator) -> Array:
    return np.array([float(format(output, ".3g")) for output in outputs])


FLAWS: dict[str, Flaw] = {"remeshed": remeshed, "three digits": printed, "scattered": scattered}


def without_equalities(model: Model) -> Model:
    """Rough outputs cannot meet an equality. In these models a lower limit has the same answer."""
    signs = np.r_[np.ones(1 + model.inequalities), -np.ones(model.equalities)]
    limits = signs[1:] * model.limits
    return replace(model, simulate=lambda x: signs * model.simulate(x), limits=limits, equalities=0)


def design_at(index: int) -> Design:
    """Each model from its own start, and then from moved ones."""
    moved, place = divmod(index, len(names("engineering")))
    design = load("engineering", place)
    model = without_equalities(design.model)
    if moved:
        low, high = model.bounds.T
        moves = np.random.default_rng(index).uniform(-0.15, 0.15, model.n)
        model = replace(model, start=model.clip(model.start * (high / low) ** moves))
    return replace(design, model=model)


def gap(design: Design, x: Array) -> float:
    model, outputs = design.model, design.model.simulate(x)
    is_feasible = (model.violations(outputs) <= LIMIT_MARGIN * abs(model.limits)).all()
    return float(outputs[0] - design.best) if is_feasible else math.inf


def trust_region(model: Model, method: str, batch: Batch) -> Claim:
    """It ends at steps of 1% of each variable, and lets a limit be missed by the roughness."""
    view = Scaled(model, batch, "log")
    view.divide_outputs(abs(np.r_[view.unweighted(view.start)[0], model.limits]))
    options = {
        "COBYLA": {"rhobeg": 0.5, "tol": 0.01, "catol": ROUGHNESS},
        "COBYQA": {"initial_tr_radius": 0.5, "final_tr_radius": 0.01, "feasibility_tol": ROUGHNESS},
    }
    end = minimize(
        lambda z: view.values(z)[0],
        view.start,
        method=method,
        bounds=np.c_[view.low, view.high],
        constraints={"type": "ineq", "fun": lambda z: view.values(z)[1:]},
        options=options[method],
    )
    return Claim(view.x_of(end.x), end.success)


def task_at(suite: str, index: int) -> Task:
    design, random = design_at(index), np.random.default_rng(index)
    model = design.model
    wide = partial(slsqp, model, ftol=ROUGHNESS)
    return Task(
        name=model.name,
        simulate=lambda x: FLAWS[suite](x, model.simulate(x), random),
        ours=partial(run_zosah, model.start, model.bounds, limits=model.ranges()),
        peers={
            "SLSQP forward": partial(wide, step=0.1),
            "SLSQP central": partial(wide, step=0.1, scheme="central"),
            "COBYLA": partial(trust_region, model, "COBYLA"),
            "COBYQA": partial(trust_region, model, "COBYQA"),
        },
        gap=partial(gap, design),
        # Each model has one minimum.
        gain_near=partial(gap, design),
        tolerance=F_MARGIN * design.best,
    )


def rough(results: Results) -> str:
    return compare(results, task_at, dict.fromkeys(FLAWS, STARTS * len(names("engineering"))))

"""The suites of continuous designs."""

import json
from dataclasses import replace
from functools import cache

import numpy as np
from optiprofiler.problem_libs.s2mpj import s2mpj_load

from ..problems import DATA, Array
from .engineering import MODELS
from .model import Design, Model

ANSWERS = DATA / "design-answers.json"
# The method was tuned on these, among others.
FAMILIAR = "HS6 HS14 HS26 HS32 HS40 HS60 HS65 HS71 HS74 HS79 HS93 HS104 HS106"
UNSEEN = (
    "ALJAZZAF AVGASA BT8 BT13 BYRDSPHR CONGIGMZ CRESC4 CSFI1 CSFI2 CVXQP1 DEMYMALO EIGENA2 "
    "GENHS28 GIGOMEZ1 HONG HS9 HS16 HS20 HS44 HS48 HS54 HS59 HS68 HS69 HS268 HUBFIT KIWCRESC LIN "
    "LOTSCHD MADSEN MINMAXRB MISTAKE PENTAGON ROSEPETAL SNAKE SPIRAL STANCMIN STREGNE "
    "WACHBIEG ZY2"
)
NAMES = {
    "unseen": UNSEEN.split(),
    "engineering": [model.name for model in MODELS],
    "familiar": FAMILIAR.split(),
}
PRINTED = ", printed"


def with_printed(*groups: str) -> list[str]:
    """Each group of problems makes two suites."""
    return [group + form for group in groups for form in ("", PRINTED)]


def names(suite: str) -> list[str]:
    return NAMES[suite.removesuffix(PRINTED)]


def cutest(name: str) -> Model:
    p = s2mpj_load(name)
    aub, bub, aeq, beq = p.aub, p.bub, p.aeq, p.beq

    def simulate(x: Array) -> Array:
        return np.concatenate([[p.fun(x)], aub @ x - bub, p.cub(x), aeq @ x - beq, p.ceq(x)])

    start, bounds = np.clip(p.x0, p.xl, p.xu), np.c_[p.xl, p.xu]
    limits = np.zeros(len(simulate(start)) - 1)
    return Model(name, simulate, start, bounds, limits, len(beq) + len(p.ceq(start)))


@cache
def model_of(name: str) -> Model:
    return next((model for model in MODELS if model.name == name), None) or cutest(name)


def spans_at(model: Model, answer: Array) -> Array:
    """Each output's size, or ten times its change when one variable moves by a tenth."""
    there, moves = model.simulate(answer), np.diag(0.1 * model.sizes(answer))
    nearby = np.array([model.simulate(x) for x in model.clip(answer + np.r_[moves, -moves])])
    changes = 10 * np.nan_to_num(abs(nearby - there), posinf=0).max(axis=0)
    spans = np.max([changes, abs(there), np.r_[0, abs(model.limits)]], axis=0)
    spans[0] = max(spans[0], abs(model.simulate(model.start)[0] - there[0]))
    return np.array([float(format(span, ".2g")) or 1.0 for span in spans])


@cache
def load(suite: str, index: int) -> Design:
    model = model_of(names(suite)[index])
    answer = np.array(json.loads(ANSWERS.read_text())[model.name])
    spans = spans_at(model, answer)
    # Six digits of a distance from 0 would be exact at the limit, as no simulator's output is.
    shifts = np.r_[0, np.where(model.limits == 0, spans[1:], 0)]
    shifted = replace(
        model, simulate=lambda x: model.simulate(x) + shifts, limits=model.limits + shifts[1:]
    )
    return Design(shifted, model.simulate(answer)[0], spans, suite.endswith(PRINTED))

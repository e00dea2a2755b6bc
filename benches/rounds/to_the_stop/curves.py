"""Curves with noisy measurements. Residuals are in standard deviations, so f is χ²."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.optimize import least_squares

from ..problems import Array, Problem

T = np.linspace(0.025, 1, 40)
ERROR = 0.01  # of a measurement, as a share of the largest
STARTS = (1.3, 2, 3)  # the most by which each start may be off, as a factor


def peak(height: float, middle: float, width: float) -> Array:
    return height * np.exp(-(((T - middle) / width) ** 2))


def decays(p: Array) -> Array:
    return np.asarray(p[::2] @ np.exp(-np.outer(p[1::2], T)))


# Each curve, with its true parameters. The last two are sloppy.
CURVES: dict[str, tuple[Callable[[Array], Array], list[float]]] = {
    "dose": (lambda p: p[0] + p[1] / (1 + (p[2] / T) ** p[3]), [12, 85, 0.3, 2.5]),
    "absorption": (lambda p: p[0] * (np.exp(-p[1] * T) - np.exp(-p[2] * T)), [4e-3, 2, 14]),
    "creep": (lambda p: p[0] * T ** p[1] + p[2] * np.expm1(p[3] * T), [2e-2, 0.35, 2e-4, 4.5]),
    "ringing": (lambda p: p[0] + p[1] * np.exp(-p[2] * T) * np.cos(p[3] * T), [5, 3, 2.5, 7]),
    "peaks": (lambda p: peak(*p[:3]) + peak(*p[3:]), [900, 0.3, 0.15, 500, 0.65, 0.2]),
    "two decays": (decays, [70, 18, 30, 1.5]),
    "three decays": (decays, [50, 20, 30, 6, 20, 1.5]),
    "two sites": (lambda p: p[0] * T / (p[1] + T) + p[2] * T / (p[3] + T), [2, 0.05, 3, 0.6]),
}


@dataclass(frozen=True)
class Fit:
    problem: Problem
    data: Array  # in standard deviations; the curve is this plus the residuals


def fits_of(name: str, random: np.random.Generator) -> list[Fit]:
    curve, truth = CURVES[name][0], np.array(CURVES[name][1], float)
    sigma = ERROR * abs(curve(truth)).max()
    data = curve(truth) / sigma + random.standard_normal(len(T))

    def residuals(p: Array) -> Array:
        return np.asarray(curve(p) / sigma - data)

    def chi_squared(p: Array) -> float:
        return float(np.sum(residuals(p) ** 2))

    bounds = np.outer(truth, [0.03, 30])
    tight = {"ftol": 1e-14, "xtol": 1e-14, "gtol": 1e-14, "max_nfev": 5000}
    best = 2 * least_squares(residuals, truth, bounds=bounds.T, x_scale=truth, **tight).cost
    starts = (truth * factor ** random.uniform(-1, 1, len(truth)) for factor in STARTS)
    problems = (Problem(name, chi_squared, x, best, bounds, residuals=residuals) for x in starts)
    return [Fit(problem, data) for problem in problems]


@cache
def curves() -> list[Fit]:
    random = np.random.default_rng(0)
    return [fit for name in CURVES for fit in fits_of(name, random)]

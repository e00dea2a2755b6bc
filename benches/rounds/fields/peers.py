"""Marquardt's method in the prior's modes, and the ensemble smoother ES-MDA."""

from collections.abc import Iterator

import numpy as np

from ..problems import Array
from .problem import Problem, squares

DIFFERENCE = 1e-6
DAMPINGS = np.append(0, np.geomspace(0.3, 1e5, 15))  # they fill the narrowest round
MEMBERS, UPDATES = 128, 4


def slopes(problem: Problem, z: Array) -> tuple[Array, Array]:
    """The residuals, and their Jacobian in the first len(z) modes."""
    modes = problem.model.modes[: len(z)]
    x = z @ modes
    [residuals], _ = problem.run(x[None])
    chunks = np.array_split(modes, 1 + len(z) // 32)  # which stay in the processor's cache
    moved = np.vstack([problem.run(x + DIFFERENCE * chunk)[0] for chunk in chunks])
    return residuals, (moved - residuals).T / DIFFERENCE


def damped(z: Array, residuals: Array, jacobian: Array, dampings: Array) -> Array:
    """Where Marquardt's step leads, with a row for each damping."""
    _, singular, axes = np.linalg.svd(jacobian, full_matrices=False)
    gradient, ridge = residuals @ jacobian + z, 1 + dampings[:, None]
    held = (axes @ gradient * singular**2 / (singular**2 + ridge)) @ axes
    return np.asarray(z - (gradient - held) / ridge)


def phi_at(problem: Problem, z: Array) -> Array:
    return squares(problem.run(z @ problem.model.modes[: z.shape[1]])[0]) + squares(z)


def laddered(problem: Problem, z: Array) -> Iterator[Array]:
    """Φ of each batch. One has the differences, and the next tries all dampings."""
    [phi], gain = phi_at(problem, z[None]), np.inf
    while gain > problem.scatter / 200:
        yield np.full(len(z) + 1, phi)
        trials = damped(z, *slopes(problem, z), DAMPINGS)
        yield (values := phi_at(problem, trials))
        z, phi, gain = trials[values.argmin()], values.min(), phi - values.min()


def riding(problem: Problem, z: Array) -> Iterator[Array]:
    """Φ of each batch. A trial's differences go with it, and cost nothing if it is rejected."""
    trial, phi, damping = z, np.inf, 30.0
    while damping < DAMPINGS[-1]:
        [value] = phi_at(problem, trial[None])
        yield np.full(len(z) + 1 if value < phi else 1, value)
        if 0 <= phi - value < problem.scatter / 200:
            return
        if value < phi:
            z, phi, tangent, damping = trial, value, slopes(problem, trial), damping / 10
        else:
            damping = 10 * max(damping, 0.1)
        [trial] = damped(z, *tangent, np.array([damping]))


def minimum_near(problem: Problem, x: Array) -> float:
    """The least Φ of a descent in all modes."""
    return float(min(batch.min() for batch in laddered(problem, x @ problem.model.whitener)))


def smooth(problem: Problem) -> Array:
    """The members after ES-MDA. Each update takes a run of each, and their forecasts one more."""
    random = np.random.default_rng(0)
    members: Array = random.standard_normal((MEMBERS, problem.model.n)) @ problem.model.modes
    for _ in range(UPDATES):
        residuals, _ = problem.run(members)
        spread = residuals - residuals.mean(0)
        covariance = spread.T @ spread + (MEMBERS - 1) * UPDATES * np.eye(len(problem.data))
        noisy = residuals + np.sqrt(UPDATES) * random.standard_normal(residuals.shape)
        members = members - noisy @ np.linalg.solve(covariance, spread.T @ members)
    return members

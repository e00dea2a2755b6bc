"""Five small simulators. A positive quantity comes as the logarithm of its share of the median."""

import numpy as np

from ..problems import Array
from .problem import Field, Model


def centres(cells: int) -> Array:
    return (np.arange(cells) + 0.5) / cells


def refined(coarse: Array, cells: int) -> Array:
    return np.repeat(coarse, cells // coarse.shape[1], axis=1)


def beam(stiffness: Array, load: Array, settlements: Array) -> tuple[Array, Array]:
    """A beam on three supports sags under its own load, and under two test weights."""
    cells = stiffness.shape[1]
    s, compliance = centres(cells), np.exp(-stiffness)
    # Without the middle support, a unit force at a bends the beam at b by this moment.
    moment = np.minimum.outer(s, s) * (1 - np.maximum.outer(s, s))
    middle = cells // 2
    propped = (compliance * moment[middle]) @ moment / cells

    def sag(forces: Array, sunk: Array) -> tuple[Array, Array]:
        free = (compliance * (forces @ moment)) @ moment / cells + sunk[:, 1:] * s
        reaction = (free[:, [middle]] - sunk[:, :1]) / propped[:, [middle]]
        return free - reaction * propped, reaction

    def weighed(at: float) -> Array:
        return sag(np.eye(1, cells, int(at * cells)) / 4, np.zeros((1, 2)))[0]

    resting, reaction = sag(refined(np.exp(load), cells) / cells, 1e-4 * settlements)
    gauges = np.hstack([shape[:, 7::15] for shape in (resting, weighed(0.2), weighed(0.7))])
    forecasts = [reaction, weighed(0.4).max(1), weighed(0.9).max(1), stiffness[:, 140:160].mean(1)]
    return gauges / 4e-6, np.column_stack(forecasts)


def river(decay: Array, section: Array, inflow: Array, gains: Array) -> tuple[Array, Array]:
    """A pollutant drifts, spreads and decays on its way past four sensors of uncertain gain."""
    cells = decay.shape[1]
    stays = refined(np.exp(section), cells) * 0.3 / cells
    reaches = np.array([1, 2, 3, 4, 5]) * cells // 5 - 1  # the last has no sensor
    ages = stays.cumsum(1)[:, reaches, None, None]
    left = np.exp(-(5 * np.exp(decay) * stays).cumsum(1))[:, reaches, None]
    lags = np.linspace(0.45, 1, 20)[:, None] - centres(inflow.shape[1])
    plume = np.exp(-((lags - ages) ** 2) / (0.006 * ages)) / np.sqrt(ages)
    concentration = left * np.einsum("psti,pi->pst", plume, np.exp(inflow)) / 6.6
    sensed = concentration[:, :4] * np.exp(gains)[..., None]
    mouth = concentration[:, 4]
    forecasts = [mouth.max(1), mouth.mean(1), ages[:, 4].ravel(), np.exp(inflow).mean(1)]
    return sensed.reshape(len(decay), -1) / 0.02, np.column_stack(forecasts)


def snow(depth: Array, melt: Array, warmth: Array) -> tuple[Array, Array]:
    """Snow melts off a slope, faster below. Stakes and the runoff of four valleys are measured."""
    runs, side = len(depth), 48
    pack = np.exp(depth).reshape(runs, side, side)
    rate = np.exp(melt).reshape(runs, 4, 4).repeat(side // 4, 1).repeat(side // 4, 2)
    rate *= 1.5 - centres(side)
    stakes, stores = pack[:, 4::8, 4::8].reshape(runs, -1), []
    for thaw in 0.15 * np.exp(warmth).cumsum(1).T:
        excess = pack - rate * thaw[:, None, None]
        lying = (excess + np.sqrt(excess**2 + 0.01)) / 2
        stores.append(lying.reshape(runs, 4, -1).mean(2))
    runoff = -np.diff(stores, axis=0).swapaxes(0, 1).reshape(runs, -1)
    forecasts = [pack.mean((1, 2)), lying.mean((1, 2)), pack[:, :8, 20:28].mean((1, 2)), thaw]
    return np.hstack([stakes / 0.05, runoff / 0.003]), np.column_stack(forecasts)


def epidemic(contact: Array, reporting: Array, scalars: Array) -> tuple[Array, Array]:
    """An SIR outbreak with a contact rate for each day. Some cases of 120 days are reported."""
    recovery, ill = 0.15 * np.exp(scalars[:, 0] / 5), 1e-4 * np.exp(scalars[:, 1])
    susceptible, days = 1 - ill, []
    for rate in 0.21 * np.exp(contact.T):
        days.append(caught := -susceptible * np.expm1(-rate * ill))
        susceptible, ill = susceptible - caught, ill * np.exp(-recovery) + caught
    cases = np.log(days).T
    reported = cases[:, :120] + refined(reporting, 120)
    forecasts = [cases[:, 125], cases[:, -1], np.log(1 - susceptible), recovery]
    return reported.reshape(len(cases), -1, 3).mean(2) / 0.05, np.column_stack(forecasts)


def coating(thickness: Array) -> tuple[Array, Array]:
    """The reflectance of a mirror of quarter-wave layers, each a little too thick or too thin."""
    waves = np.concatenate([np.linspace(0.9, 1.1, 60), [0.8, 0.88, 1.12, 2]])
    step, echo = 0.012, np.zeros((len(thickness), len(waves)), complex)
    for layer in np.exp(thickness.T):
        step = -step
        echo = echo * np.exp(1j * np.pi * np.outer(layer, waves))
        echo = (step + echo) / (1 + step * echo)
    reflectance = abs(echo) ** 2
    return reflectance[:, :60] / 0.003, reflectance[:, 60:]


MODELS = {
    "beam": Model(beam, (Field((300,), 0.4, 0.1), Field((12,), 0.3, 0.3), Field((2,), 1))),
    "river": Model(
        river,
        (
            Field((600,), 0.6, 0.15),
            Field((30,), 0.2, 0.2),
            Field((48,), 0.5, 0.08, "gaussian"),
            Field((4,), 0.05),
        ),
    ),
    "snow": Model(snow, (Field((48, 48), 0.4, 0.25), Field((4, 4), 0.2, 0.5), Field((10,), 0.3))),
    "epidemic": Model(epidemic, (Field((150,), 0.25, 0.1), Field((8,), 0.3, 0.5), Field((2,), 1))),
    "coating": Model(coating, (Field((120,), 0.04),)),
}

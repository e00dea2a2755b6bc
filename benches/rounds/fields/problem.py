"""A simulator with its priors, and the data that one truth gives."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.spatial.distance import cdist

import zosah

from ..problems import Array

INDEPENDENT_SHARE = 1e-4  # of a Gaussian kernel's variance, as in zosah


@dataclass(frozen=True)
class Field:
    """Cells with a mean of 0 on the unit line or square. Without a length they are independent."""

    shape: tuple[int, ...]
    sd: float
    length: float | None = None
    kernel: Literal["exponential", "gaussian"] = "exponential"

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def coordinates(self) -> Array:
        return np.asarray((np.indices(self.shape).reshape(-1, self.size).T + 0.5) / self.shape)

    def prior(self, variables: slice) -> zosah.Prior:
        if self.length is None:
            return zosah.Prior(0, self.sd, variables=variables)
        return zosah.Prior(
            0,
            self.sd,
            variables=variables,
            coordinates=self.coordinates,
            length=self.length,
            kernel=self.kernel,
        )

    def correlation(self) -> Array:
        same = np.eye(self.size)
        if self.length is None:
            return same
        distances: Array = cdist(self.coordinates, self.coordinates) / self.length
        if self.kernel == "exponential":
            return np.exp(-distances)
        return (1 - INDEPENDENT_SHARE) * np.exp(-(distances**2)) + INDEPENDENT_SHARE * same


@dataclass(frozen=True)
class Model:
    """The simulator takes each field, and gives data over their errors, and forecasts.

    All of these have a row for each run.
    """

    simulator: Callable[..., tuple[Array, Array]]
    fields: tuple[Field, ...]

    @cached_property
    def places(self) -> list[slice]:
        ends = np.cumsum([field.size for field in self.fields]).tolist()
        return [slice(end - field.size, end) for field, end in zip(self.fields, ends, strict=True)]

    @property
    def n(self) -> int:
        return sum(field.size for field in self.fields)

    @property
    def priors(self) -> list[zosah.Prior]:
        return [field.prior(place) for field, place in zip(self.fields, self.places, strict=True)]

    @cached_property
    def modes(self) -> Array:
        """x = z @ modes, for a standard normal z. Those with most of their own field come first."""
        modes, shares = np.zeros((self.n, self.n)), np.zeros(self.n)
        for field, place in zip(self.fields, self.places, strict=True):
            variances, vectors = np.linalg.eigh(field.correlation())
            modes[place, place] = field.sd * (vectors * np.sqrt(variances)).T
            shares[place] = variances / field.size
        return modes[np.argsort(-shares, kind="stable")]

    @cached_property
    def whitener(self) -> Array:
        """z = x @ whitener, since the modes are orthogonal."""
        return np.asarray(self.modes.T / np.sum(self.modes**2, axis=1))

    def simulate(self, points: Array) -> tuple[Array, Array]:
        return self.simulator(*(points[:, place] for place in self.places))


class Problem:
    """The truth is a draw of the prior, and its data have standard normal errors."""

    def __init__(self, model: Model, seed: int) -> None:
        random = np.random.default_rng([seed, model.n])
        self.model = model
        self.truth = random.standard_normal(model.n) @ model.modes
        [exact], [self.forecasts] = model.simulate(self.truth[None])
        self.data: Array = exact + random.standard_normal(len(exact))
        self.scatter = math.sqrt(2 * len(exact))

    def run(self, points: Array) -> tuple[Array, Array]:
        """Residuals and forecasts."""
        simulated, forecasts = self.model.simulate(points)
        return simulated - self.data, forecasts

    def phi(self, points: Array) -> Array:
        return squares(self.run(points)[0]) + squares(points @ self.model.whitener)


def squares(rows: Array) -> Array:
    return np.asarray(np.sum(rows**2, axis=-1))

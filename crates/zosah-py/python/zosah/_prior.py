"""What is known of the parameters before any measurement."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._native import Field
from ._numbers import Array, indices_of, reals, refuse

# The ways to state how the parameters go together.
SOURCES = ("coordinates", "covariance", "ensemble")


@dataclass(frozen=True, eq=False)
class Prior:
    """A normal or log-normal belief about some parameters of a fit.

    They are independent, unless one of `coordinates`, `covariance` and `ensemble` makes them a
    field. A parameter that equal bounds pin is left out of its field.

    Attributes:
        mean: One number for all, or one for each. With `log`, it is the median. An ensemble has
            its own, which is the default.
        sd: The standard deviation, in the same way. With `log`, it is that of ln x. Infinity
            stands for no prior. A covariance and an ensemble have their own, which is the default.
        log: Whether ln x is normal, and not x. One choice for all, or one for each.
        variables: The indices of the parameters that it is about. The default is all.
        coordinates: Where each of them lies: a row for each, or on a line one number for each.
        length: The distance at which their correlation is 1/e. One number, or one for each axis.
        kernel: At d lengths, the correlation is exp(-d) if "exponential", which gives rough
            fields, and exp(-d²) if "gaussian", which gives smooth ones.
        covariance: Their covariance matrix. With `log`, it is that of ln x.
        ensemble: Draws of them, one a row. These are values of x, also with `log`.
    """

    mean: ArrayLike | None = None
    sd: ArrayLike | None = None
    _: KW_ONLY
    log: ArrayLike = False
    variables: ArrayLike | slice | None = None
    coordinates: ArrayLike | None = None
    length: ArrayLike | None = None
    kernel: Literal["exponential", "gaussian"] = "exponential"
    covariance: ArrayLike | None = None
    ensemble: ArrayLike | None = None


def priors_of(
    given: Prior | Sequence[Prior], is_pinned: NDArray[np.bool_]
) -> tuple[dict[str, Array], list[Field]]:
    """The same as Rust's options, which have an entry for each variable, and its fields."""
    is_several = isinstance(given, Sequence) and not isinstance(given, str)
    table, fields = np.tile([[0.0], [np.inf], [0.0]], len(is_pinned)), []
    for i, prior in enumerate(given if isinstance(given, Sequence) and is_several else [given]):
        if not isinstance(prior, Prior):
            raise TypeError(f"prior must be a zosah.Prior or a list of them, not {given!r:.80}")
        stated = StatedPrior(prior, f"prior[{i}]" if is_several else "prior", is_pinned)
        is_stated = stated.sd != np.inf
        variables = stated.variables[is_stated]
        for taken in variables[table[1, variables] != np.inf]:
            raise ValueError(f"{stated.name} is a second prior on x[{taken}]")
        table[:, variables] = np.array([stated.mean, stated.sd, stated.log])[:, is_stated]
        if stated.field is not None:
            fields.append(stated.field)
    return dict(zip(("prior_mean", "prior_sigma", "prior_logarithmic"), table, strict=True)), fields


class StatedPrior:
    """A `Prior` that has been checked, with an entry for each of its variables."""

    def __init__(self, prior: Prior, name: str, is_pinned: NDArray[np.bool_]) -> None:
        self.prior, self.name = prior, name
        self.variables = indices_of(prior.variables, len(is_pinned), f"{name}.variables")
        source = self._source()
        self.log = self._each("log", 0)
        self.mean = self._each("mean", np.nan if source == "ensemble" else None)
        self.sd = self._each("sd", np.inf if source in ("covariance", "ensemble") else None)
        self.field: Field | None = None
        # The members of the field.
        self._kept = ~is_pinned[self.variables] & ((self.sd != np.inf) | (prior.sd is None))
        if source is None or not self._kept.any():
            return
        makers = {"coordinates": self._kernel, "covariance": self._matrix, "ensemble": self._draws}
        make, *arguments = makers[source](reals(getattr(prior, source), f"{name}.{source}"))
        try:
            self.field = field = make(self.variables[self._kept].tolist(), *arguments)
        except ValueError as error:
            # Rust counts the rows that it was given.
            part = "" if self._kept.all() else ", without its pinned variables and infinite sd"
            raise ValueError(f"{name}{part}: {error}") from None
        if prior.sd is None:
            self.sd[self._kept] = field.sigmas()

    def _source(self) -> str | None:
        given = [key for key in SOURCES if getattr(self.prior, key) is not None]
        if len(given) > 1:
            raise TypeError(f"{self.name} has both {given[0]} and {given[1]}: give one of them")
        if (self.prior.coordinates is None) != (self.prior.length is None):
            raise TypeError(f"{self.name} needs coordinates and a length together, or neither")
        return given[0] if given else None

    def _each(self, key: str, default: float | None) -> Array:
        if (given := getattr(self.prior, key)) is None and default is None:
            raise TypeError(f"{self.name}.{key} is missing")
        values = reals(default if given is None else given, f"{self.name}.{key}")
        self._need(values.shape in ((), (1,), self.variables.shape), key, values)
        return np.full(len(self.variables), values)

    def _need(self, is_right: bool, key: str, values: Array, advice: str = "") -> None:
        if not is_right:
            shape = f"the shape {values.shape}, for {len(self.variables)} variables"
            raise ValueError(f"{self.name}.{key} has {shape}{advice}")

    def _kernel(self, places: Array) -> tuple[Any, ...]:
        is_right = places.ndim in (1, 2) and len(places) == len(self.variables) and places.size > 0
        self._need(is_right, "coordinates", places, ": it needs a row for each")
        refuse(places, ~np.isfinite(places), f"{self.name}.coordinates")
        axes, lengths = places[0].size, reals(self.prior.length, f"{self.name}.length")
        if lengths.shape not in ((), (1,), (axes,)):
            raise ValueError(f"{self.name}.length has the shape {lengths.shape}, for {axes} axes")
        kernel = str(self.prior.kernel)
        return Field.kernel, places[self._kept].ravel(), np.full(axes, lengths), kernel

    def _matrix(self, matrix: Array) -> tuple[Any, ...]:
        self._need(matrix.shape == self.variables.shape * 2, "covariance", matrix)
        refuse(matrix, ~np.isfinite(matrix), f"{self.name}.covariance")
        return Field.covariance, matrix[np.ix_(self._kept, self._kept)].ravel()

    def _draws(self, draws: Array) -> tuple[Any, ...]:
        is_right = draws.shape[1:] == self.variables.shape and len(draws) > 2
        self._need(is_right, "ensemble", draws, ": it needs three draws or more, one a row")
        name, is_log = f"{self.name}.ensemble", (self.log != 0) & self._kept
        refuse(draws, ~np.isfinite(draws), name)
        refuse(draws, is_log & (draws <= 0), name, "above 0 for a log-normal prior")
        np.log(draws, out=draws, where=is_log)
        if self.prior.mean is None:
            self.mean = draws.mean(axis=0)
            np.exp(self.mean, out=self.mean, where=is_log)
        return Field.ensemble, draws[:, self._kept].ravel()

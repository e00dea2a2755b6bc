"""What is known of the parameters before any measurement."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._numbers import indices_of, reals


@dataclass(frozen=True, eq=False)
class Prior:
    """A normal or log-normal belief about each of some parameters of a fit.

    Attributes:
        mean: One number for all, or one for each. With `log`, it is the median.
        sd: The standard deviation, in the same way. With `log`, it is that of ln x. Infinity
            stands for no prior.
        log: Whether ln x is normal, and not x. One choice for all, or one for each.
        variables: The indices of the parameters that it is about. The default is all.
    """

    mean: ArrayLike
    sd: ArrayLike
    _: KW_ONLY
    log: ArrayLike = False
    variables: ArrayLike | slice | None = None


def prior_options(given: Prior | Sequence[Prior], n: int) -> dict[str, Any]:
    """The same as Rust's options, which have an entry for each of the n variables."""
    is_several = isinstance(given, Sequence) and not isinstance(given, str)
    table = np.tile([[0.0], [np.inf], [0.0]], n)
    for i, prior in enumerate(given if isinstance(given, Sequence) and is_several else [given]):
        if not isinstance(prior, Prior):
            raise TypeError(f"prior must be a zosah.Prior or a list of them, not {given!r:.80}")
        name = f"prior[{i}]" if is_several else "prior"
        variables = indices_of(prior.variables, n, f"{name}.variables")
        own = np.array([each(prior, key, len(variables), name) for key in ("mean", "sd", "log")])
        is_stated = own[1] != np.inf
        variables, own = variables[is_stated], own[:, is_stated]
        for taken in variables[table[1, variables] != np.inf]:
            raise ValueError(f"{name} is a second prior on x[{taken}]")
        table[:, variables] = own
    return dict(zip(("prior_mean", "prior_sigma", "prior_logarithmic"), table, strict=True))


def each(prior: Prior, key: str, count: int, name: str) -> Any:
    values = reals(getattr(prior, key), f"{name}.{key}")
    if values.shape not in ((), (1,), (count,)):
        raise ValueError(f"{name}.{key} has the shape {values.shape}, for {count} variables")
    return np.broadcast_to(values, count)

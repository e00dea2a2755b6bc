"""Several simulations for each point: experiments, corners or load cases."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ._numbers import indices_of


@dataclass(frozen=True, eq=False)
class Case:
    """One of the simulations of each point: a call of `fun(x[variables], *args)`.

    Attributes:
        args: What sets this case apart: a tuple or a list. The run's own `args` follow them.
        variables: The indices of the variables that it depends on. The default is all.
        name: What messages, the result and the journal call it. The default is its index.
    """

    args: Any = ()
    variables: ArrayLike | slice | None = None
    name: str | None = None


class StatedCase(NamedTuple):
    """A case with nothing left to a default."""

    name: str
    variables: list[int]
    args: tuple[Any, ...]
    # A journal's simulations serve only a case with the same digest.
    digest: str


def cases_of(given: Any, n: int) -> tuple[StatedCase, ...]:
    if given is None:
        return ()
    cases = list(given) if np.iterable(given) else []
    if not cases or not all(isinstance(case, Case) for case in cases):
        raise TypeError(f"cases must be a list of one or more zosah.Case, not {given!r:.80}")
    return tuple(stated(case, i, n) for i, case in enumerate(cases))


def stated(case: Case, index: int, n: int) -> StatedCase:
    variables = indices_of(case.variables, n, f"cases[{index}].variables")
    if not variables.size:
        raise ValueError(f"cases[{index}].variables is empty, but a case needs a variable")
    args = tuple(case.args) if isinstance(case.args, tuple | list) else (case.args,)
    digest = hashlib.sha256()
    for part in plain_data(args):
        digest.update(b"%d:%b" % (len(part), part))
    name = str(index if case.name is None else case.name)
    return StatedCase(name, variables.tolist(), args, digest.hexdigest()[:16])


def plain_data(value: Any, depth: int = 8) -> Iterator[bytes]:
    """The numbers and texts in `value`. Other objects may not look the same in the next process."""
    if isinstance(value, np.generic):
        value = value.item()
    elif isinstance(value, type):
        value = value.__name__
    elif is_dataclass(value):
        value = [getattr(value, field.name, None) for field in fields(value)]
    elif hasattr(value, "to_numpy"):
        value = value.to_numpy()
    if isinstance(value, np.ndarray) and value.dtype.hasobject:
        value = value.tolist()
    if isinstance(value, str | bytes | os.PathLike):
        yield repr(os.fspath(value)).encode()
    elif isinstance(value, int | float | complex | None):
        yield repr(value).encode()
    elif isinstance(value, np.ndarray):
        yield from (f"{value.dtype} {value.shape}".encode(), value.tobytes())
    elif isinstance(value, list | tuple | Mapping) and depth:
        yield b"["
        for item in value.items() if isinstance(value, Mapping) else value:
            yield from plain_data(item, depth - 1)
        yield b"]"
    else:
        yield b"?"

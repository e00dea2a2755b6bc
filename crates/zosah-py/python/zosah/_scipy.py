"""SciPy's conventions: what it passes to a `method=`, and how it calls a callback."""

import inspect
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from ._result import Result

ALIASES = {
    "tol": "tolerance",
    "maxfev": "max_evaluations",
    "maxfun": "max_evaluations",
    "maxiter": "max_steps",
    "disp": "progress",
}


def translated(keywords: dict[str, Any]) -> dict[str, Any]:
    """`keywords` without SciPy's own, and with our names for its options."""
    keywords = dict(keywords)
    if keywords.pop("constraints", None):
        raise ValueError("constraints are not supported; only bounds are")
    for name in ("jac", "hess", "hessp"):
        if keywords.pop(name, None):
            warnings.warn(f"zosah uses no derivatives, and ignores {name}", RuntimeWarning, 3)
    for theirs, ours in ALIASES.items():
        if (value := keywords.pop(theirs, None)) is not None:
            if keywords.get(ours) is not None:
                raise TypeError(f"{theirs} is another name for {ours}, and both are given")
            keywords[ours] = value
    return keywords


def step_observer(callback: Callable[..., Any]) -> Callable[[dict[str, Any]], bool]:
    """Calls `callback` with what its parameter's name asks for, and says whether to stop."""
    if not callable(callback):
        raise TypeError(f"callback must be callable, not {callback!r}")
    wants_result = False
    with suppress(ValueError):  # Some built-in functions have no signature.
        wants_result = set(inspect.signature(callback).parameters) == {"intermediate_result"}

    def on_step(progress: dict[str, Any]) -> bool:
        try:
            if wants_result:
                answer = callback(intermediate_result=Result(progress))
            else:
                answer = callback(progress["x"])
        except StopIteration:
            return True
        return answer is True or answer is np.True_

    return on_step

"""The two methods and their options."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class Adaptive:
    """The default method. A switch leaves one of its parts out, to measure what that part buys.

    Attributes:
        planes: Measure curvature in planes and larger blocks.
        secant: Learn curvature from the change of the gradient along each step.
        speculation: Send a trial point together with the probes around it.
    """

    planes: bool = True
    secant: bool = True
    speculation: bool = True


@dataclass(frozen=True, kw_only=True)
class Classic:
    """ZO-SAH itself. An option left at None has the default that docs/reference.md gives.

    Attributes:
        step_size: η, the share of the summed Newton step to take. By default a line search chooses.
        difference_step: ε, in units of each variable's scale.
        dimension: m, the number of directions that the planes span.
        period: T, the number of steps for which the planes are kept.
        ridge: λ, the ridge of each plane's fit.
        planes: Random pairs of variables, or pairs from a random orthonormal frame.
    """

    step_size: float | None = None
    difference_step: float | None = None
    dimension: int | None = None
    period: int | None = None
    ridge: float | None = None
    planes: Literal["coordinate", "orthonormal"] = "coordinate"


Method = Literal["adaptive", "classic"] | Adaptive | Classic

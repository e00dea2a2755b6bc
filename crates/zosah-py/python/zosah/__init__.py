"""Minimise an expensive function that has no gradient, on all cores, with nothing to tune.

>>> import zosah
>>> zosah.minimize(lambda x: (x[0] - 3) ** 2 + (x[1] + x[0]) ** 2, [0, 0]).x.round(3)
array([ 3., -3.])
"""

from ._arguments import Options
from ._cases import Case
from ._curve_fit import curve_fit
from ._least_squares import least_squares
from ._methods import Adaptive, Classic
from ._minimize import minimize
from ._native import VERSION, JournalError, default_workers
from ._prior import Prior
from ._result import FitResult, History, Limits, Minimum, Result
from ._sample import FailureTrend, Sample, sample
from ._solver import Solver

__version__ = VERSION
__all__ = [
    "Adaptive",
    "Case",
    "Classic",
    "FailureTrend",
    "FitResult",
    "History",
    "JournalError",
    "Limits",
    "Minimum",
    "Options",
    "Prior",
    "Result",
    "Sample",
    "Solver",
    "curve_fit",
    "default_workers",
    "least_squares",
    "minimize",
    "sample",
]

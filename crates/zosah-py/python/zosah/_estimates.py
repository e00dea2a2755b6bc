"""What a fit has learnt, as a table for people to read."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

MOST_ROWS_SHOWN = 30


def summary_of(fit: Mapping[str, Any], names: Sequence[str], logarithmic: Sequence[bool]) -> str:
    """A line for each parameter and prediction, and then the reasons to doubt them."""
    n, p = len(names), len(fit["predictions"])
    labels = [*names, *(f"predictions[{i}]" for i in range(p))]
    # The predictions are the point of a field, so its parameters leave room for them.
    predictions = min(p, max(MOST_ROWS_SHOWN - n, MOST_ROWS_SHOWN // 2))
    shown = [*range(min(n, MOST_ROWS_SHOWN - predictions)), *range(n, n + predictions)]
    rows = [[labels[i], *cells(fit, i, i < len(logarithmic) and logarithmic[i])] for i in shown]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    if len(labels) > len(rows):
        lines.append(f"and {len(labels) - len(rows)} more")
    return "\n".join([*lines, *doubts(fit)])


def cells(fit: Mapping[str, Any], i: int, is_logarithmic: bool) -> list[str]:
    """The value, the error, the interval and a remark."""
    n = len(fit["x"])
    keys = ("x", "standard_errors", "intervals")
    if i >= n:
        keys = ("predictions", "prediction_errors", "prediction_intervals")
    row = i if i < n else i - n
    value, error, ends = (None if fit[key] is None else fit[key][row] for key in keys)
    remark = "undetermined" * (i in fit["undetermined"]) or "on a bound" * (i in fit["on_bound"])
    style, interval = style_of(value, error), ""
    if ends is not None and not np.isnan(ends).all():
        marked = zip(ends, fit["unsure_ends"][i], strict=True)
        low, high = (f"{end:{style}}" + "?" * int(is_unsure) for end, is_unsure in marked)
        interval = f"{100 * fit['interval_level']:g}%: [{low}, {high}]"
    elif i >= n and fit["samples_sound"]:
        low, _, high = (f"{point:{style}}" for point in fit["prediction_quantiles"][row])
        interval = f"90% of draws: [{low}, {high}]"
    return [f"{value:{style}}", spread(value, error, is_logarithmic), interval, remark]


def style_of(value: Any, error: Any) -> str:
    """A format with the digits that the error leaves worth reading."""
    if not error > 0:
        return ".6g"
    return f".{min(3 + int(np.log10(max(abs(value), error)) - np.log10(error)), 16)}g"


def spread(value: Any, error: Any, is_logarithmic: bool) -> str:
    if np.isnan(error):
        return ""
    if not is_logarithmic:
        return f"± {error:.2g}"
    # With ±, such a parameter could seem to cross zero.
    style = style_of(value, error)
    with np.errstate(over="ignore"):
        low, high = sorted(value * np.exp(np.array([-error, error]) / value))
    return f"({low:{style}} to {high:{style}})"


def doubts(fit: Mapping[str, Any]) -> Iterator[str]:
    if fit["intervals"] is not None and np.isnan(fit["intervals"]).all():
        yield "No intervals were found."
    elif fit["intervals"] is not None and fit["unsure_ends"].any():
        yield "An end with ? is unsure: the interval may be wider."
    if fit["samples_sound"] is False:
        yield "The samples are not sound: runs have not shown that they fit the data."
    if fit["rough"]:
        yield "The errors are rough, because the fit was stopped before its end."
    if fit["nonlinear"] and fit["intervals"] is None:
        yield "The model is too far from linear to trust these errors. Pass intervals=0.95."
    if (correlation := fit["autocorrelation"]) is not None:
        yield f"Neighbouring residuals are correlated ({correlation:.2f}): errors are too small."

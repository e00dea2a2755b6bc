"""The labels that sort a fit's residuals into noise groups."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np


def labels_of(groups: Any) -> list[Any]:
    rule = "noise_groups must have a label for each residual"
    if not np.iterable(groups) or isinstance(groups, str | Mapping):
        raise TypeError(f"{rule}, not {groups!r:.80}")
    labels = groups.tolist() if hasattr(groups, "tolist") else list(groups)
    if not labels or not all(isinstance(label, Hashable) for label in labels):
        raise TypeError(f"{rule}, such as a name or a number, all in one row")
    return [label.item() if isinstance(label, np.generic) else label for label in labels]


def texts_of(labels: list[Any]) -> tuple[list[str | None], dict[str, Any]]:
    """The labels as Rust takes them, and the label that each text stands for."""
    texts = {label: str(label) for label in dict.fromkeys(labels) if label is not None}
    if any(label != label for label in texts):
        raise ValueError("noise_groups holds NaN. A residual in no group has the label None")
    by_text = {text: label for label, text in texts.items()}
    for label, text in texts.items():
        if by_text[text] is not label:
            raise ValueError(f"noise_groups has both {label!r} and {by_text[text]!r}")
    return [texts.get(label) for label in labels], by_text

"""Data profiles: the share of a suite that each solver has solved, against the rounds spent."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .peers import WIDER_STEPS
from .results import Results, Score

# Text stays text, and the same figures give the same file.
SVG: dict[Any, Any] = {"svg.fonttype": "none", "svg.hashsalt": "zosah", "font.size": 9}
BEST_STEP = "L-BFGS-B, best wider step"
STYLES = {
    "adaptive": ("#000000", "-", 2.2),
    "classic": ("#000000", ":", 1.4),
    "L-BFGS-B": ("#0072b2", "-", 1.1),
    BEST_STEP: ("#56b4e9", "--", 1.1),
    "SLSQP": ("#009e73", "-", 1.1),
    "BOBYQA": ("#d55e00", "-", 1.1),
    "Nelder-Mead": ("#cc79a7", "-", 1.1),
    "CMA-ES": ("#e69f00", "-", 1.1),
}
GRADIENTS = np.geomspace(1, 200, 50)


def contenders(results: Results, suite: str, width: int) -> dict[str, Score]:
    scores = {name: results.ours(name, suite, width) for name in ("adaptive", "classic")}
    for name, score in results.peers(suite, width).items():
        scores.setdefault(BEST_STEP if name in WIDER_STEPS else name, score)
    return scores


def draw_profile(axes: Axes, name: str, score: Score) -> None:
    cost = score.met[0, :, -1] / score.budgets * GRADIENTS[-1]
    share = (cost <= GRADIENTS[:, None]).mean(axis=1)
    colour, dashes, weight = STYLES[name]
    axes.plot(GRADIENTS, share, color=colour, linestyle=dashes, linewidth=weight, label=name)


def draw_width(results: Results, width: int) -> Figure:
    figure = Figure(figsize=(10, 5), layout="constrained")
    panels = list(figure.subplots(2, 4, sharey=True).flat)
    for axes, suite in zip(panels, results.suites, strict=False):
        for name, score in contenders(results, suite, width).items():
            draw_profile(axes, name, score)
        axes.set(title=suite, xscale="log", xlim=(1, 200), ylim=(0, 1.02))
        axes.set_xticks([1, 10, 100], ["1", "10", "100"])
        axes.minorticks_off()
    for axes in panels[len(results.suites) :]:
        axes.set_axis_off()
    lines = {line.get_label(): line for axes in panels for line in axes.lines}
    panels[-1].legend(handles=[lines[name] for name in STYLES if name in lines], frameon=False)
    figure.supxlabel(f"rounds at width {width}, in forward-difference gradients")
    figure.supylabel("share solved to 1e-6")
    return figure


def profiles(results: Results, folder: Path) -> str:
    folder.mkdir(parents=True, exist_ok=True)
    links = []
    for width in results.widths:
        path = folder / f"width-{width}.svg"
        with rc_context(SVG):
            draw_width(results, width).savefig(path, metadata={"Date": None, "Creator": None})
        links.append(f"![Data profiles at width {width}]({folder.name}/{path.name})")
    return "\n\n".join(links)

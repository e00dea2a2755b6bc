"""The tables of the designs."""

import math

from .. import stops, tables
from ..page import table
from ..results import Results, geometric_mean
from .results import DesignResults
from .suites import with_printed


def designs(results: Results) -> str:
    new = DesignResults(results, with_printed("unseen", "engineering"))
    familiar = DesignResults(results, with_printed("familiar"))
    return "\n\n".join(
        [
            "### Problems that the method was not tuned on",
            tables.against_peers(new),
            "### Problems that it was tuned on",
            tables.against_peers(familiar),
            "### Where a peer wins on a design",
            "The problems on which some form of some peer reaches 1e-5 in fewer rounds.",
            tables.losses(new),
            "### How designs stop",
            endings(new, familiar),
        ]
    )


def endings(*groups: DesignResults) -> str:
    """A row for each suite, over all widths."""
    by_suite = {
        suite: [ending for width in group.widths for ending in group.endings(suite, width)]
        for group in groups
        for suite in group.suites
    }
    by_suite["all"] = [ending for suite in by_suite.values() for ending in suite]
    rows = [[suite, *stops.summary(runs), overrun(runs)] for suite, runs in by_suite.items()]
    return table(["Suite", *stops.SUMMARY, "Stop over answer"], rows)


def overrun(runs: list[stops.Ending]) -> str:
    ratios = [run.to_stop / run.to_answer for run in runs if not math.isnan(run.to_answer)]
    return f"{geometric_mean(ratios):.2f}×"

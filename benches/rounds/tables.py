"""The tables of rounds."""

import numpy as np

from .page import table
from .results import Results, geometric_mean

SWITCHES = ("no planes", "no secant update", "no speculation")
SWITCH_SUITES = ("smooth", "noisy")


def against_peers(results: Results) -> str:
    rows, speedups, over_oracle = [], [], []
    for suite, width in results.cells:
        ours = results.ours("adaptive", suite, width, all_seeds=True)
        peers = results.peers(suite, width)
        rival = next(iter(peers))
        oracle = geometric_mean(np.min([peer.charges for peer in peers.values()], axis=0))
        speedups.append(peers[rival].rounds / ours.rounds)
        over_oracle.append(oracle / ours.rounds)
        most_solved = max(peer.solved for peer in peers.values())
        rounds = [
            f"{ours.rounds:.1f}",
            rival,
            f"**{speedups[-1]:.2f}×**",
            f"{over_oracle[-1]:.2f}×",
        ]
        solved = [f"{ours.solved:.1f} of {len(results.names(suite))}", f"{most_solved:.0f}"]
        rows.append([suite, width, *rounds, *solved])
    head = ["Suite", "Width", "Rounds", "Best peer", "Speed-up", "Over the oracle", "Solved"]
    return (
        f"Over {len(rows)} cells, `adaptive` is **{geometric_mean(speedups):.2f}×** as fast as "
        f"each cell's best peer, and {geometric_mean(over_oracle):.2f}× as fast as the oracle.\n\n"
        + table([*head, "Most solved by a peer"], rows)
    )


def losses(results: Results) -> str:
    """For each cell, the problems on which some peer is at least twice as fast."""
    rows = []
    for suite, width in results.cells:
        charges = results.ours("adaptive", suite, width, all_seeds=True).charges[..., -1]
        peers = results.peers(suite, width)
        theirs = np.array([peer.met[0, :, -1] for peer in peers.values()])
        lead = np.median(charges, axis=0) / theirs.min(axis=0)
        worst = int(lead.argmax())
        winner = list(peers)[theirs[:, worst].argmin()]
        missed = np.median(charges[:, worst]) > peers[winner].budgets[worst]
        how = "solves it, zosah does not" if missed else f"{lead[worst]:.1f}×"
        example = f"{results.names(suite)[worst]}: {winner}, {how}" if lead[worst] > 1 else ""
        rows.append([suite, width, (lead > 1).sum(), (lead >= 2).sum(), example])
    return table(["Suite", "Width", "A peer is faster", "Twice as fast", "Widest gap"], rows)


def classic(results: Results) -> str:
    def cell(suite: str, width: int) -> str:
        ours, plain = (results.ours(name, suite, width) for name in ("adaptive", "classic"))
        return f"{plain.rounds / ours.rounds:.1f}×, {plain.solved:.0f} against {ours.solved:.0f}"

    rows = [[suite, *(cell(suite, width) for width in results.widths)] for suite in results.suites]
    return table(["Suite", *(f"Width {width}" for width in results.widths)], rows)


def parts(results: Results) -> str:
    def cell(name: str, suite: str, width: int) -> str:
        if name != "no planes" and suite not in SWITCH_SUITES:
            return ""
        whole, without = (results.ours(method, suite, width) for method in ("adaptive", name))
        return f"{without.rounds / whole.rounds:.2f}×, {without.solved - whole.solved:+.0f}"

    rows = [
        [suite, width, *(cell(name, suite, width) for name in SWITCHES)]
        for suite, width in results.cells
        if suite in SWITCH_SUITES or width == 64
    ]
    return table(["Suite", "Width", *map(str.capitalize, SWITCHES)], rows)

"""Measures the figures of docs/benchmarks.md: python -m benches.rounds [SECTION ...] [--write]"""

import argparse
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from . import clock, intervals, plots, stops, tables
from .designs.discrete import discrete
from .designs.tables import designs
from .fields.tables import fields
from .meter import WIDTHS
from .page import PAGE, publish
from .problems import SUITES
from .results import Results
from .to_the_stop import designs as finished_designs
from .to_the_stop import fits, rough, sums


def sections(plot_folder: Path) -> dict[str, Callable[[Results], str]]:
    return {
        "rounds": tables.against_peers,
        "losses": tables.losses,
        "classic": tables.classic,
        "profiles": lambda results: plots.profiles(results, plot_folder),
        "parts": tables.parts,
        "stops": stops.stops,
        "traps": lambda _: stops.traps(),
        "designs": designs,
        "discrete": discrete,
        "sums-to-the-stop": sums.sums,
        "fits-to-the-stop": fits.fits,
        "designs-to-the-stop": finished_designs.designs,
        "rough": rough.rough,
        "intervals": intervals.intervals,
        "fields": fields,
        "wall-time": lambda _: clock.wall_time(),
        "throughput": lambda _: clock.throughput(),
        "rust": lambda _: clock.rust_peers(),
    }


def parse_arguments() -> argparse.Namespace:
    names = list(sections(Path()))
    parser = argparse.ArgumentParser(prog="python -m benches.rounds", description=__doc__)
    parser.add_argument("sections", nargs="*", default=names, help=", ".join(names))
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=list(SUITES))
    parser.add_argument("--widths", nargs="+", type=int, choices=WIDTHS, default=list(WIDTHS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--peers", action="store_true", help="measure the peers again (slow)")
    parser.add_argument("--write", action="store_true", help="put the figures into the page")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(names):
        parser.error(f"no section is called {unknown.pop()}; there are {', '.join(names)}")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    plot_folder = (PAGE.parent if arguments.write else Path("target")) / "profiles"
    with ProcessPoolExecutor() as pool:
        results = Results(pool, arguments.suites, arguments.widths, arguments.seeds)
        if arguments.peers:
            results.measure_peers()
        for name in arguments.sections:
            began = time.perf_counter()
            text = sections(plot_folder)[name](results)
            print(f"## {name} ({time.perf_counter() - began:.0f} s)\n\n{text}\n", flush=True)
            if arguments.write:
                publish(name, text)


if __name__ == "__main__":
    main()

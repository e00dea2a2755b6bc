"""Wall time: a sleeping objective against SciPy, a busy one against bare processes, and Rust."""

import math
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import cloudpickle
import numpy as np
import scipy.optimize

import zosah

from .meter import TOLERANCES, Finished
from .page import table
from .peers import ENDLESS
from .problems import Array, Problem, load
from .results import geometric_mean

Objective = Callable[[Array], float]

WORKERS = 8
SLEEP = 0.010
PATIENCE = 10.0
BUSY = 0.050
BUSY_CALLS = 80


def zosah_on_threads(fun: Objective, start: Array) -> None:
    zosah.minimize(fun, start, workers=WORKERS, threads=True)


def scipy_on_threads(fun: Objective, start: Array) -> None:
    with ThreadPoolExecutor(WORKERS) as pool:
        options = {"workers": pool.map, "ftol": 0, "gtol": 0, "maxfun": ENDLESS}
        scipy.optimize.minimize(fun, start, method="L-BFGS-B", options=options)


def seconds_to_solve(solve: Callable[[Objective, Array], None], problem: Problem) -> float:
    target = problem.best + TOLERANCES[-1] * problem.drop
    began, solved_after = time.perf_counter(), math.inf

    def fun(x: Array) -> float:
        nonlocal solved_after
        time.sleep(SLEEP)
        value, elapsed = problem.truth(x), time.perf_counter() - began
        if value <= target:
            solved_after = min(solved_after, elapsed)
        if value <= target or elapsed > PATIENCE:
            raise Finished
        return value

    with suppress(Finished):
        solve(fun, problem.start)
    return solved_after


def wall_time() -> str:
    def row(name: str, n: object, ours: float, theirs: float) -> list[object]:
        times = [f"{t:.2f} s" if math.isfinite(t) else "miss" for t in (ours, theirs)]
        return [name, n, *times, f"{theirs / ours:.2f}×" if math.isfinite(ours + theirs) else ""]

    problems = [problem for problem in load("smooth") if problem.n >= 10]
    solvers = (zosah_on_threads, scipy_on_threads)
    seconds = np.array([[seconds_to_solve(solve, p) for solve in solvers] for p in problems])
    rows = [row(p.name, p.n, *pair) for p, pair in zip(problems, seconds, strict=True)]
    both_solve = seconds[np.isfinite(seconds).all(axis=1)]
    rows.append(row("geometric mean where both solve", "", *map(geometric_mean, both_solve.T)))
    return table(["Problem", "n", "zosah", "L-BFGS-B with `workers`", "Speed-up"], rows)


def busy_call(x: Array, log: Path) -> float:
    """Burns processor time, and notes when it began and ended."""
    began, until = time.time(), time.process_time() + BUSY
    while time.process_time() < until:
        pass
    with log.open("a") as file:
        print(began, time.time(), file=file)
    return float(np.cosh(x - 3).sum())


def in_zosah(log: Path, workers: int) -> None:
    start = np.zeros(11)
    zosah.minimize(lambda x: busy_call(x, log), start, workers=workers, max_evaluations=BUSY_CALLS)


def in_bare_processes(log: Path, workers: int) -> None:
    with ProcessPoolExecutor(workers) as pool:
        list(pool.map(busy_call, np.zeros((BUSY_CALLS, 11)), [log] * BUSY_CALLS))


def rate_and_delay(run: Callable[[Path, int], None], workers: int) -> tuple[float, float]:
    """Calls a second after start-up, and the seconds before the first call."""
    with TemporaryDirectory() as folder:
        log, launched = Path(folder, "calls"), time.time()
        run(log, workers)
        calls = np.loadtxt(log)
    return len(calls) / np.ptp(calls), calls.min() - launched


def throughput() -> str:
    workers = zosah.default_workers()
    # A worker that must import this module would spend its start-up on the test problems.
    cloudpickle.register_pickle_by_value(sys.modules[__name__])
    runs = [
        (*rate_and_delay(in_zosah, workers), rate_and_delay(in_bare_processes, workers)[0])
        for _ in range(3)
    ]
    ours, delay, bare = map(median, zip(*runs, strict=True))
    head = ["Workers", "zosah, calls a second", "Bare processes", "Ratio", "zosah's start-up"]
    row = [workers, f"{ours:.1f}", f"{bare:.1f}", f"**{ours / bare:.2f}×**", f"{delay:.2f} s"]
    return table(head, [row])


def rust_peers() -> str:
    command = ["cargo", "bench", "--quiet", "--package", "zosah-compare"]
    return subprocess.check_output(command, text=True).strip()

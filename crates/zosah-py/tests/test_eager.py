import os
import time
import zlib

import numpy as np
import pytest

import zosah

START = [-1.2, 1.0]


def residuals(x):
    return np.array([1 - x[0], 4 * (x[1] - x[0] ** 2), 1])


def valley(x):
    return float(residuals(x) @ residuals(x))


def hangs(x):
    return zlib.crc32(x.tobytes()) % 25 == 0


def test_worker_processes_that_hang_are_ended(tmp_path, is_gone):
    def fun(x):
        # The first two hang in any case, so that the run can go on only by ending one.
        if x[0] > -0.5 and (hangs(x) or len(os.listdir(tmp_path)) < 2):
            (tmp_path / str(os.getpid())).touch()
            time.sleep(300)
        return valley(x)

    result = zosah.minimize(fun, START, workers=2, eager=True)
    assert (result.stop, result.failures) == ("converged", 0)
    assert result.fun == pytest.approx(1) and result.abandoned > 0
    assert all(is_gone(int(pid)) for pid in os.listdir(tmp_path))


@pytest.mark.parametrize("is_fit", [False, True])
def test_points_that_are_held_back_can_be_told_by_their_ids_at_any_time(tmp_path, is_fit):
    fun, journal = residuals if is_fit else valley, tmp_path / "journal"
    solver = zosah.Solver(START, width=8, eager=True, residuals=is_fit, journal=journal)
    held, asked = {}, []
    while (points := solver.ask()) is not None:
        asked += list(solver.ids)
        for name, x in zip(solver.ids, points, strict=True):
            if name == 3 or hangs(x):
                held[name] = x
            else:
                solver.tell(fun(x), ids=name)
        time.sleep(solver.patience or 0)
    assert len(set(asked)) == len(asked) and solver.pending.keys() == held.keys()
    assert solver.result().stop == "converged"

    solver.tell([fun(x) for x in held.values()], ids=list(held))
    assert (solver.result().nfev, solver.result().late) == (len(asked), len(held))
    with pytest.raises(ValueError, match="ids: 3 was never asked for, or was told already"):
        solver.tell(fun(held[3]), ids=3)
    resumed = zosah.Solver(START, residuals=is_fit, journal=journal, trust_journal=True)
    assert resumed.ask() is None and resumed.result().nfev == len(asked)


def test_ask_gives_no_more_than_is_asked_for_and_ids_serve_without_eager():
    solver = zosah.Solver(START, width=8, eager=True)
    assert [len(solver.ask(most)) for most in (0, 3, 8, 8)] == [0, 3, 5, 0]
    assert sorted(solver.pending) == list(range(8)) and solver.patience is None

    solver = zosah.Solver(START, width=8)
    while (points := solver.ask()) is not None:
        solver.tell([valley(x) for x in points[::-1]], ids=solver.ids[::-1])
    assert solver.result().fun == zosah.minimize(valley, START, width=8).fun
    with pytest.raises(TypeError, match="rows or ids"):
        solver.tell(1.0, rows=0, ids=0)


def test_a_function_like_map_cannot_be_eager():
    with pytest.raises(ValueError, match="waits for whole batches"):
        zosah.minimize(valley, START, workers=map, eager=True)

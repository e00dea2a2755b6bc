import numpy as np
import pytest

import zosah

START = [0.0, 0.0, 0.0]


def fun(x):
    return float(np.cosh(x - [1, 2, 3]).sum() + x[0] * x[1] / 10)


def solver_with_a_batch(**options):
    solver = zosah.Solver(START, width=4, **options)
    while len(points := solver.ask()) < 3:
        solver.tell(map(fun, points))
    return solver, points


def test_rows_told_in_any_order_give_the_bits_of_minimize():
    solver, rng = zosah.Solver(START, width=4, seed=3), np.random.default_rng(0)
    while (points := solver.ask()) is not None:
        first, *rest = rng.permutation(len(points))
        solver.tell(fun(points[first]), first)
        assert sorted(solver.pending) == sorted(rest)
        if rest:
            solver.tell([fun(points[row]) for row in rest], rows=rest)
    told, run = solver.result(), zosah.minimize(fun, START, width=4, seed=3)
    assert told.success and np.array_equal(told.history.x, run.history.x)


def test_asking_again_never_renumbers_the_rows():
    solver, points = solver_with_a_batch()
    assert np.array_equal(solver.ask(), points)
    solver.tell([1.0], [1])
    with pytest.raises(RuntimeError, match="pending"):
        solver.ask()
    assert np.array_equal(solver.pending[2], points[2])


@pytest.mark.parametrize(
    ("values", "rows", "error", "named"),
    [
        ([1.0], None, ValueError, "values has 1"),
        ([1.0, "two"], [0, 1], TypeError, "values"),
        ([1.0, 2.0], [0, 0], ValueError, "rows"),
        ([1.0, 2.0], [0, 99], ValueError, "rows"),
        ([1.0], [-1], ValueError, "rows"),
        ([1.0], [0.5], TypeError, "rows"),
    ],
)
def test_a_wrong_tell_changes_nothing(values, rows, error, named):
    solver, points = solver_with_a_batch()
    before = solver.result().nfev
    with pytest.raises(error, match=named):
        solver.tell(values, rows)
    assert solver.result().nfev == before and len(solver.pending) == len(points)


def test_tell_needs_an_ask():
    with pytest.raises(ValueError, match="ask"):
        zosah.Solver(START).tell([1.0])


def test_a_part_of_a_batch_is_journalled_at_once(tmp_path):
    journal = tmp_path / "run.journal"
    solver, points = solver_with_a_batch(journal=journal)
    with solver:
        solver.tell([fun(points[1])], [1])
        with pytest.raises(zosah.JournalError):
            zosah.Solver(START, journal=journal)
    resumed = zosah.minimize(fun, START, width=4, journal=journal)
    assert resumed.resumed == solver.result().nfev
    assert np.array_equal(resumed.x, zosah.minimize(fun, START, width=4).x)


def test_the_journal_of_another_objective_is_refused(tmp_path):
    run = {"journal": tmp_path / "run.journal", "fingerprint": {"mesh": "coarse"}}
    zosah.minimize(fun, START, max_evaluations=9, **run)
    with pytest.raises(zosah.JournalError):
        zosah.minimize(lambda x: fun(x) + 1, START, **run)
    with pytest.raises(zosah.JournalError, match="mesh"):
        zosah.minimize(fun, START, **run | {"fingerprint": {"mesh": "fine"}})
    assert zosah.minimize(fun, START, **run).resumed == 9

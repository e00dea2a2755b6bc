import os
import signal
import threading
import time
import traceback
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import psutil
import pytest
from distributed import Client
from pytest import approx
from scipy.optimize import rosen

import zosah


def test_a_closure_gives_the_same_bits_on_any_workers():
    c = np.array([1.5, -2.5, 4.0])

    def run(**workers):
        return zosah.minimize(
            lambda x: ((x - c) ** 2).sum() + 0.75, np.zeros(3), width=3, **workers
        )

    alone = run(workers=1)
    assert alone.x == approx(c, rel=1e-3) and alone.fun == approx(0.75, rel=1e-6)
    with ThreadPoolExecutor(2) as pool:
        for other in (run(workers=3), run(workers=2, threads=True), run(workers=pool)):
            assert np.array_equal(other.history.x, alone.history.x) and other.fun == alone.fun


def test_workers_are_processes_that_run_at_once_and_end_with_the_run(tmp_path, is_gone):
    def fun(x):
        if x.any():
            (tmp_path / str(os.getpid())).write_text(os.environ["OMP_NUM_THREADS"])
            deadline = time.monotonic() + 60
            while len(os.listdir(tmp_path)) < 3:
                assert time.monotonic() < deadline
        return x @ x

    zosah.minimize(fun, np.zeros(5), workers=3, max_evaluations=6)
    pids = [int(name) for name in os.listdir(tmp_path)]
    assert len(pids) == 3 and all(map(is_gone, pids))
    share = os.environ.get("OMP_NUM_THREADS", max(zosah.default_workers() // 3, 1))
    assert {path.read_text() for path in tmp_path.iterdir()} == {str(share)}


@pytest.mark.parametrize("workers", [{}, {"workers": 3}, {"workers": 3, "threads": True}])
def test_an_exception_is_raised_again_with_its_traceback(tmp_path, workers):
    def simulate(x):
        raise KeyError("porosity")

    journal = tmp_path / "run.journal"
    with pytest.raises(KeyError, match="porosity") as caught:
        zosah.minimize(simulate, [1, 2], journal=journal, **workers)
    assert "in simulate" in "".join(traceback.format_exception(caught.value))
    mended = zosah.minimize(rosen, [1, 2], journal=journal)
    assert mended.success and mended.failures == 0


def test_an_exception_that_cannot_be_pickled_is_not_lost():
    def fun(x):
        raise KeyError("porosity", threading.Lock())

    with pytest.raises(RuntimeError, match=r"KeyError.*porosity"):
        zosah.minimize(fun, [1, 2], workers=2)


def failing_once(marker, fail):
    def fun(x):
        if x.any() and not marker.exists():
            try:
                marker.touch(exist_ok=False)
            except FileExistsError:
                pass  # Another worker was first.
            else:
                fail()
        return ((x - 2) ** 2).sum()

    return fun


@pytest.mark.parametrize(
    ("fail", "cause"),
    [
        (lambda: os._exit(7), "status 7"),
        (lambda: os.kill(os.getpid(), signal.SIGKILL), "signal 9"),
        (lambda: {}["mesh"], "KeyError: 'mesh'"),
    ],
)
def test_a_death_or_a_listed_exception_is_one_failed_point(tmp_path, fail, cause):
    fun = failing_once(tmp_path / "failed", fail)
    result = zosah.minimize(fun, [0, 0], workers=2, failures=[LookupError])
    (error,) = result.history.errors.values()
    assert cause in error and result.x == approx([2, 2], rel=1e-3)


@pytest.mark.parametrize(
    ("recipe", "error"),
    [((os._exit, (3,)), RuntimeError), ((__import__, ("absent",)), ImportError)],
)
def test_an_objective_that_a_worker_cannot_load_is_an_error(recipe, error):
    class Model:
        def __reduce__(self):
            return recipe

    with pytest.raises(error):
        zosah.minimize(lambda x, model: 0.0, [0], args=Model(), workers=2)


@pytest.mark.skipif(not hasattr(psutil.Process, "cpu_affinity"), reason="no affinity here")
def test_a_pinned_process_has_one_core():
    result = zosah.minimize(
        lambda x: len(psutil.Process().cpu_affinity()), [0], workers=2, pinned=True, max_steps=1
    )
    assert set(result.history.fun) == {1}


def test_a_pool_of_the_standard_library():
    with ProcessPoolExecutor(2) as pool:
        assert zosah.minimize(rosen, [0, 0], workers=pool, width=2).x == approx([1, 1], rel=1e-3)


def test_a_dask_cluster_that_loses_a_worker(tmp_path):
    fun = failing_once(tmp_path / "failed", lambda: os._exit(1))
    cluster = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with Client(**cluster, scheduler_kwargs={"allowed_failures": 0}) as client:
        result = zosah.minimize(fun, [0, 0], workers=client.get_executor(), width=2)
        with pytest.raises(ZeroDivisionError):
            zosah.minimize(lambda x: 1 / 0, [0], workers=client.get_executor(), width=2)
    assert result.x == approx([2, 2], rel=1e-3)
    assert result.failures and all("Killed" in error for error in result.history.errors.values())

import inspect
import pickle
import signal
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
import scipy.optimize
from pytest import approx

import zosah

T = np.arange(5.0)
Y = np.array([1.1, 2.9, 5.2, 6.8, 9.0])
TIMES = np.linspace(0, 4, 30)
DECAY = 2.5 * np.exp(-1.3 * TIMES) + 0.5 + np.random.default_rng(0).normal(0, 0.05, 30)


def line(p, t=T, y=Y):
    return p[0] + p[1] * t - y


def decay(p, y=DECAY):
    return p[0] * np.exp(-p[1] * TIMES) + p[2] - y


def essence(fit):
    return fit.nfev, fit.x.tolist(), fit.residuals.tolist(), fit.standard_errors.tolist()


@pytest.mark.parametrize("name", ["least_squares", "curve_fit"])
def test_the_arguments_are_those_of_scipy(name):
    def named(module):
        parameters = inspect.signature(getattr(module, name)).parameters.values()
        return [(p.name, p.kind, p.default) for p in parameters if p.kind != p.VAR_KEYWORD]

    assert named(zosah) == named(scipy.optimize)


@pytest.mark.parametrize("unit", [1, 1e12, 1e-12])
def test_a_line_in_any_unit(unit):
    fit = zosah.least_squares(line, [0, 0], args=(T * unit,))
    assert fit.success and fit.stop == "converged" and fit.status > 0
    assert fit.x * [1, unit] == approx([1.06, 1.97], abs=1e-3)
    assert 2 * fit.cost == approx(0.091, rel=1e-5)
    assert fit.standard_errors * [1, unit] == approx([0.134907, 0.0550757], rel=1e-4)
    assert fit.correlations[0, 1] == approx(-0.816497, abs=1e-5)
    assert not fit.absolute_sigma and fit.degrees_of_freedom == 3


def test_absolute_errors():
    fit = zosah.least_squares(lambda p: line(p) / 0.5, [0, 0], absolute_sigma=True)
    assert fit.absolute_sigma and fit.standard_errors == approx([0.387298, 0.158114], rel=1e-5)


def test_parameters_that_are_fixed_only_in_combination():
    fit = zosah.least_squares(lambda p: line([p[0], p[1] + p[2]]), [0, 0, 0])
    assert fit.undetermined == [1, 2] and fit.undetermined_groups == [[1, 2]]
    assert fit.standard_errors == approx([0.134907, np.nan, np.nan], rel=1e-4, nan_ok=True)


def test_a_parameter_on_its_bound_has_no_error():
    fit = zosah.least_squares(line, [0, 0], bounds=(-np.inf, [np.inf, 1.5]))
    assert [*fit.x, 2 * fit.cost] == approx([2, 1.5, 2.3], abs=2e-3)
    assert fit.on_bound == [1] and fit.active_mask.tolist() == [0, 1] and fit.optimality < 0.01
    assert np.isnan(fit.standard_errors).tolist() == [False, True]


@pytest.mark.filterwarnings("ignore:invalid value")
def test_one_nan_fails_a_point_whole():
    t = np.arange(1, 6)
    fit = zosah.least_squares(lambda p: np.sqrt(t - p[0]) - np.sqrt(t - 0.9), -3)
    assert fit.x == approx([0.9], abs=1e-6) and fit.failures
    assert np.isnan(fit.history.fun).tolist() == np.isnan(fit.history.outputs).any(axis=1).tolist()


@pytest.mark.parametrize("width", [1, 8])
def test_fewer_values_are_a_failed_point(width):
    fit = zosah.least_squares(lambda p: line(p)[: 4 if p[1] > 1.5 else 5], [0, 0], width=width)
    assert len(fit.fun) == 5 and fit.x[1] <= 1.5
    causes = set(fit.history.errors.values())
    assert causes == {"the length of `residuals` is 4, and was 5 at the first point"}


@pytest.mark.parametrize("width", [1, 4])
def test_at_every_budget_the_result_is_one_evaluated_point(width):
    for budget in range(1, 31):
        seen = []
        fit = zosah.least_squares(
            lambda p, seen=seen: seen.append(p.tolist()) or decay(p),
            [1, 1, 0],
            max_evaluations=budget,
            width=width,
        )
        assert fit.x.tolist() in seen and fit.nfev == len(seen) <= budget
        assert fit.fun.tolist() == decay(fit.x).tolist()
        assert fit.cost == approx(fit.fun @ fit.fun / 2, rel=1e-14)
        assert fit.success or (fit.status, fit.jac.shape) == (0, (30, 3))


@pytest.mark.parametrize("loss", ["linear", "soft_l1", "huber", "cauchy", "arctan"])
def test_the_result_is_that_of_scipy(loss):
    call = {"args": [DECAY + 2 * np.eye(30)[7]], "loss": loss, "f_scale": 0.1}
    ours = zosah.least_squares(decay, [2, 1, 0.4], bounds=(0, 10), **call)
    theirs = scipy.optimize.least_squares(decay, [2, 1, 0.4], bounds=(0, 10), **call)
    assert isinstance(ours, scipy.optimize.OptimizeResult) and set(theirs) <= set(ours)
    assert ours.success and ours.cost == approx(theirs.cost, rel=1e-5)
    assert ours.x == approx(theirs.x, abs=2e-3) and ours.fun == approx(theirs.fun, abs=2e-3)
    # With no step to take, SciPy describes the same point. Our Jacobian precedes the last step.
    there = scipy.optimize.least_squares(decay, ours.x, bounds=(0, 10), max_nfev=1, **call)
    assert ours.jac == approx(there.jac, abs=3e-3) and ours.grad == approx(there.grad, abs=1e-3)
    assert ours.optimality == approx(there.optimality, abs=3e-3)


@pytest.mark.filterwarnings("error")
def test_what_users_of_scipy_leave_in_place_changes_nothing(capsys):
    tuning = {"ftol": 1e-12, "xtol": None, "gtol": 1e-3, "x_scale": "jac", "diff_step": 1e-3}
    tuning |= {"tr_solver": "lsmr", "tr_options": {}, "jac_sparsity": np.ones((5, 2))}
    fit = zosah.least_squares(
        line, [0, 0], np.ones_like, scipy.optimize.Bounds(), "lm", verbose=1, **tuning
    )
    assert essence(fit) == essence(zosah.least_squares(line, [0, 0]))
    assert capsys.readouterr().out.startswith("converged")
    assert zosah.least_squares(line, [0, 0], kwargs={"y": 2 * T}).x == approx([0, 2], abs=1e-6)
    assert zosah.least_squares(decay, [1, 1, 0], max_nfev=2).nfev == 8
    assert zosah.least_squares(lambda p: p[0] - 2, 0).x == approx([2])


@pytest.mark.parametrize(
    ("wrong", "text"),
    [
        ({"bounds": [(0, 1)] * 3}, "lower, upper"),
        ({"bounds": ([0] * 3, 1)}, "shape"),
        ({"bounds": (1, 2)}, "outside"),
        ({"bounds": (1, -1)}, "bound"),
        ({"method": "newton"}, "method"),
        ({"loss": "cubic"}, "huber"),
        ({"max_nfev": 0}, "max_nfev"),
        ({"verbose": 3}, "verbose"),
        ({"x0": [[0, 0]]}, "x0"),
        ({"fun": lambda p: np.ones((2, 2))}, "shape"),
        ({"fun": lambda p: [1, np.inf]}, "not finite in the initial point.*number 2 of 2"),
    ],
)
def test_what_scipy_refuses(wrong, text):
    call = {"fun": line, "x0": [0, 0]} | wrong
    with pytest.raises(ValueError):
        scipy.optimize.least_squares(**call)
    with pytest.raises(ValueError, match=text):
        zosah.least_squares(**call)


def test_a_callback_sees_the_residuals_and_can_stop():
    def stop(intermediate_result):
        now = intermediate_result
        assert now.fun.tolist() == decay(now.x).tolist() and now.cost == approx(sum(now.fun**2) / 2)
        raise StopIteration

    assert zosah.least_squares(decay, [1, 1, 0], callback=stop).status == -2
    points = []
    zosah.least_squares(decay, [1, 1, 0], callback=points.append)
    assert points[-1].shape == (3,)


def test_every_kind_of_worker_and_ask_and_tell_give_the_same_bits():
    fit = partial(zosah.least_squares, lambda p, y=DECAY: p[0] * np.exp(-p[1] * TIMES) + p[2] - y)
    expected = essence(fit([1, 1, 0], width=3))
    assert essence(fit([1, 1, 0], workers=3)) == expected
    assert essence(fit([1, 1, 0], workers=map, width=3)) == expected
    for pool in ThreadPoolExecutor(2), ProcessPoolExecutor(2):
        with pool:
            assert essence(zosah.least_squares(decay, [1, 1, 0], workers=pool, width=3)) == expected
    solver = zosah.Solver([1, 1, 0], residuals=True, width=3)
    while (points := solver.ask()) is not None:
        solver.tell(decay(points[0]), rows=0)
        if len(points) > 1:
            solver.tell(np.array([decay(p) for p in points[1:]]), rows=range(1, len(points)))
    assert essence(pickle.loads(pickle.dumps(solver.result()))) == expected


def test_tell_wants_a_row_for_each_point():
    solver = zosah.Solver([0, 0], residuals=True, width=4)
    points = solver.ask()
    with pytest.raises(ValueError, match="a row of residuals for each point"):
        solver.tell([1.0] * len(points))
    solver.tell([line(points[0]), *[np.nan] * (len(points) - 1)])
    assert solver.result().failures == len(points) - 1


def test_a_reused_buffer_is_copied():
    buffer = np.empty(5)
    solver = partial(zosah.least_squares, x0=[0, 0], width=4, workers=lambda f, xs: [*map(f, xs)])
    assert essence(solver(lambda p: np.add(line(p), 0, out=buffer))) == essence(solver(line))


def test_known_residuals_are_not_paid_for():
    points = np.array([[1.0, 2.0], [0.0, 1.0]])
    fit = zosah.least_squares(line, [0, 0], known=(points, [line(p) for p in points]))
    assert fit.success and not fit.notes and [1, 2] not in fit.history.x.tolist()


def test_an_exception_carries_the_fit_so_far():
    calls = iter(range(4))
    with pytest.raises(IndexError) as raised:
        zosah.least_squares(lambda p: decay(p) * [1, 1, 1][next(calls)], [1, 1, 0])
    assert raised.value.result.fun.tolist() == decay(raised.value.result.x).tolist()


def test_the_history_keeps_long_vectors_only_if_asked():
    long = partial(zosah.least_squares, lambda p: p[0] - np.arange(65.0), 0)
    assert long().history.outputs is None
    assert long(keep_outputs=True).history.outputs[0].tolist() == (-np.arange(65.0)).tolist()


def test_a_killed_fit_with_long_vectors_loses_nothing(script, tmp_path):
    program = """
        import os, signal, numpy as np, zosah
        t, calls = np.linspace(0, 4, 5000), []
        def fun(p):
            calls.append(p)
            if len(calls) == {life}:
                os.kill(os.getpid(), signal.SIGKILL)
            return p[0] * np.exp(-p[1] * t) - 1 / (1 + t)
        fit = zosah.least_squares(fun, [3, 3], journal={journal!r}, cache_bytes=100_000)
        print(fit.resumed, len(calls), fit.nfev, *fit.x, *fit.standard_errors)
    """
    unbroken = script(program.format(life=0, journal=None)).communicate()[0].split()
    assert script(program.format(life=9, journal="j")).wait() == -signal.SIGKILL
    resumed = script(program.format(life=0, journal="j")).communicate()[0].split()
    assert resumed == ["8", str(int(unbroken[1]) - 8 + 1), *unbroken[2:]]


def test_a_message_names_the_keyword_as_it_was_typed():
    with pytest.raises(TypeError, match="^f_scale must be a number"):
        zosah.least_squares(line, [0, 0], loss="huber", f_scale="wide")
    with pytest.raises(ValueError, match="^the start failed: there are 0 residuals"):
        zosah.least_squares(lambda p: [], [0, 0])


def test_a_rough_fit_says_what_is_left_of_the_whole_sum(capsys):
    fit = zosah.least_squares(lambda p: decay(p, 0).round(3) - DECAY, [1, 1, 0], width=4, verbose=1)
    assert (fit.stop, fit.success, fit.status) == ("good", True, 2)
    exact = zosah.least_squares(decay, [1, 1, 0], width=4)
    assert exact.gain_left is None
    assert np.sum(decay(fit.x) ** 2) - 2 * exact.cost <= fit.gain_left < exact.cost
    # The message has the same figure, and not that of the cost.
    said = capsys.readouterr().out.partition("about ")[2].split()[0]
    assert float(said) == approx(fit.gain_left, rel=0.05)
    assert f"gain_left: {fit.gain_left}" in repr(fit)

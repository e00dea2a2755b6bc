"""Masked arrays, and the less usual forms that SciPy takes."""

import numpy as np
import pytest
import scipy.optimize

import zosah

X = np.arange(6.0)
Y = np.array([1.1, 2.9, -9999, 6.8, 9.0, 11.2])
HIDDEN = Y == -9999
BEST = np.polyfit(X[~HIDDEN], Y[~HIDDEN], 1)[::-1]


def line(x, a, b):
    return a + b * x


def masked(values):
    return np.ma.array(values, mask=HIDDEN)


@pytest.mark.parametrize(
    "x, y, sigma",
    [
        (X, masked(Y), None),
        (masked(X), Y, None),
        (X, Y, masked(np.ones(6))),
        (X, masked(Y), np.eye(6)),
        (masked(X), masked(Y), 0.5),
    ],
)
def test_curve_fit_leaves_out_what_is_masked(x, y, sigma):
    popt, _, fit, *_ = zosah.curve_fit(line, x, y, sigma=sigma, full_output=True)
    assert np.allclose(popt, BEST, rtol=1e-3) and fit.degrees_of_freedom == 3


def test_a_mask_serves_for_several_variables_and_for_any_xdata():
    popt, _ = zosah.curve_fit(lambda x, a, b: a * x[0] + b * x[1], (np.ones(6), masked(X)), Y)
    assert np.allclose(popt, BEST, rtol=1e-3)
    popt, _ = zosah.curve_fit(lambda data, a, b: a + b * data["t"], {"t": X}, masked(Y))
    assert np.allclose(popt, BEST, rtol=1e-3)


def test_masked_residuals_are_refused_with_the_way_out():
    with pytest.raises(ValueError, match="masked.*compressed"):
        zosah.least_squares(lambda p: line(X, *p) - masked(Y), [1, 1])
    fit = zosah.least_squares(lambda p: (line(X, *p) - masked(Y)).compressed(), [1, 1])
    assert np.allclose(fit.x, BEST, rtol=1e-3)


def test_a_masked_value_is_a_failed_point():
    result = zosah.minimize(lambda x: np.ma.sqrt(x[0] - 1) + 5, [3.0], max_evaluations=60)
    assert result.x[0] >= 1 and result.fun >= 5 and result.failures > 0
    with zosah.Solver([1.0], width=1) as solver:
        solver.tell([np.ma.masked] * len(solver.ask()))
        assert np.isnan(solver.result().fun)


def test_a_masked_argument_is_refused():
    with pytest.raises(ValueError, match="x0 has masked entries"):
        zosah.minimize(np.sum, masked(X))


@pytest.mark.parametrize("sigma", [None, 0.5, np.full(6, 0.5), np.eye(6)])
def test_one_number_serves_as_all_of_ydata(sigma):
    y = 2 * X + 1 + 0.01 * np.sin(9 * X)
    popt, _ = zosah.curve_fit(lambda x, a, b: line(x, a, b) - y, X, 0, sigma=sigma)
    assert np.allclose(popt, np.polyfit(X, y, 1)[::-1], rtol=1e-3)


@pytest.mark.parametrize("args", [np.array([2.0, 6.0]), range(2, 7, 4), [2, 6]])
def test_any_sequence_of_args_is_unpacked(args):
    assert np.allclose(zosah.least_squares(lambda p, a, b: a * p - b, [1], args=args).x, 3)
    limit = {"type": "ineq", "fun": lambda x, a, b: a * x[0] - b, "args": args}
    assert np.allclose(zosah.minimize(lambda x: x[0] ** 2, [5], constraints=limit).x, 3)


def test_a_callback_gets_the_state_unless_it_has_a_default_of_its_own():
    seen = []
    for callback in (
        lambda x, state=None: seen.append(state.nit),
        lambda *given: seen.append(given[1].nit),
        lambda x, own=seen: own.append(len(x)),
    ):
        seen.clear()
        zosah.minimize(scipy.optimize.rosen, [-1.2, 1], callback=callback, max_steps=3)
        assert seen and min(seen) > 0


@pytest.mark.parametrize(
    "limit",
    [
        {"type": "ineq", "fun": lambda x: np.array([1, np.inf]) - x},
        scipy.optimize.NonlinearConstraint(lambda x: x - [1, np.inf], -np.inf, 0),
    ],
)
def test_an_infinity_on_the_open_side_meets_its_constraint(limit):
    result = zosah.minimize(lambda x: ((x - 2) ** 2).sum(), [0, 0], constraints=limit)
    assert result.success and np.allclose(result.x, [1, 2], atol=1e-5)


def test_an_infinity_on_the_closed_side_is_a_failed_point():
    limit = {"type": "ineq", "fun": lambda x: -np.inf}
    assert zosah.minimize(lambda x: x[0] ** 2, [1], constraints=limit).stop == "failed"

"""Designs whose answers are known."""

import numpy as np
import pytest
from scipy import optimize

import zosah

TIMES, MEASURED = np.arange(5), np.array([1.1, 2.9, 5.2, 6.8, 9.0])


def line(p):
    return p[0] + p[1] * TIMES - MEASURED


def disc(x, unit=1):
    return x[0] + 2 * x[1], [unit * (x @ x)]


def test_limits_that_conflict_are_named():
    limits = [(3, None), (None, 2), (-9, 9)]
    result = zosah.minimize(lambda x: (x @ x, [x[0], x[0], x[1]]), [0, 1], limits=limits)
    assert (result.stop, result.status, result.success) == ("infeasible", 7, False)
    assert "constraints[0]" in result.message and "constraints[1]" in result.message
    assert list(result.limits.conflicting) == [True, True, False]
    assert not result.feasible and result.maxcv == pytest.approx(0.5, abs=1e-6)


def test_a_start_that_is_better_but_infeasible_is_not_the_result():
    result = zosah.minimize(lambda x: (((x - 2) ** 2).sum(), x.sum()), [2, 2], limits=[(None, 2)])
    assert result.stop == "converged" and result.x == pytest.approx([1, 1], abs=1e-4)
    assert result.x.sum() <= 2 and result.multipliers == pytest.approx([-2], rel=1e-2)


@pytest.mark.parametrize("unit", [1, 1e-9, 1e9])
def test_the_unit_of_a_limit_does_not_matter(unit):
    result = zosah.minimize(disc, [0, 0], args=unit, limits=[(None, 5 * unit)])
    assert result.stop == "converged" and result.x == pytest.approx([-1, -2], abs=1e-4)
    assert result.multipliers == pytest.approx([-0.5 / unit], rel=1e-2)


def test_a_feasible_start_gives_a_feasible_result_at_every_budget():
    for budget in range(1, 51):
        result = zosah.minimize(disc, [0, 0], limits=[(None, 5)], max_evaluations=budget)
        assert result.feasible and result.x @ result.x <= 5 and result.nfev <= budget


def test_equalities_may_repeat_each_other():
    def fun(x):
        return x @ x, [x.sum(), x.sum(), 3 * x.sum()]

    result = zosah.minimize(fun, [0, 1], limits=[(4, 4), (4, 4), (12, 12)])
    assert result.stop == "converged" and result.x == pytest.approx([2, 2], abs=1e-4)
    assert np.all(np.abs(result.constraints - [4, 4, 12]) <= result.limits.tolerance)
    assert result.limits.tolerance.max() < 1e-6


def test_an_objective_may_fail_outside_its_domain():
    def fun(x):
        with np.errstate(all="ignore"):
            return -np.log([*x, 1 - x.sum()]) @ [1, 2, 3], [x.sum()]

    result = zosah.minimize(fun, [0.1, 0.1], limits=[(None, 0.4)])
    assert result.stop == "converged" and result.fun == pytest.approx(6.1908916, abs=1e-6)


def test_a_maximum_keeps_its_sign_in_the_multipliers():
    result = zosah.minimize(disc, [0, 0], limits=[(None, 5)], maximize=True)
    assert (result.fun, *result.multipliers) == pytest.approx((5, 0.5), rel=1e-2)


def test_scipy_gets_the_answer_and_the_multipliers_of_its_own_method():
    problem = {
        "fun": optimize.rosen,
        "x0": [0.5, 0],
        "bounds": optimize.Bounds([0, -0.5], [1, 2]),
        "constraints": [
            {"type": "eq", "fun": lambda x: 2 * x[0] + x[1] - 1},
            {"type": "ineq", "fun": lambda x: [0.7 - x[0] - 2 * x[1], 1 - x[0] ** 2 - x[1]]},
        ],
    }
    ours = optimize.minimize(**problem, method=zosah.minimize)
    theirs = optimize.minimize(**problem, method="SLSQP", tol=1e-12)
    assert ours.success and ours.maxcv < 1e-8 and ours.x == pytest.approx(theirs.x, abs=1e-5)
    assert ours.multipliers == pytest.approx(theirs.multipliers, rel=1e-2)
    assert np.array_equal(np.concatenate(ours.v), -ours.multipliers)


def test_a_polish_keeps_to_the_constraints():
    ball = optimize.NonlinearConstraint(lambda x: x @ x, 0, 5)
    result = optimize.differential_evolution(
        lambda x: disc(x)[0],
        [(-3, 3)] * 2,
        constraints=ball,
        polish=zosah.minimize,
        maxiter=3,
        rng=1,
    )
    assert result.x == pytest.approx([-1, -2], abs=1e-4)


def test_keep_feasible_keeps_fun_from_running_outside():
    def fun(x):
        assert x @ x <= 5
        return disc(x)[0]

    ball = optimize.NonlinearConstraint(lambda x: x @ x, -np.inf, 5, keep_feasible=True)
    result = zosah.minimize(fun, [0, 0], constraints=ball)
    assert result.success and result.fun == pytest.approx(-5, abs=1e-4)
    outside = zosah.minimize(fun, [3, 0], constraints=ball)
    assert outside.stop == "failed" and "9.0 is past a limit that has keep_f" in outside.message


def test_every_kind_of_fit_keeps_to_a_limit():
    limits = [(None, 1.5)]
    solver = zosah.Solver([0, 0], residuals=True, limits=limits, width=3)
    while (points := solver.ask()) is not None:
        solver.tell([line(p) for p in points], constraints=points[:, 1:])
    fits = [
        solver.result(),
        zosah.least_squares(lambda p: (line(p), p[1]), [0, 0], limits=limits),
        zosah.least_squares(line, [0, 0], constraints=optimize.LinearConstraint([0, 1], ub=1.5)),
    ]
    for fit in fits:
        assert fit.success and fit.x == pytest.approx([2, 1.5], abs=1e-3) and fit.x[1] <= 1.5
        assert 2 * fit.cost == pytest.approx(2.3, rel=1e-4) and len(fit.residuals) == 5
    with pytest.warns(optimize.OptimizeWarning, match="a limit fixes a parameter"):
        best, _ = zosah.curve_fit(lambda t, a, b: (a + b * t, [b]), TIMES, MEASURED, limits=limits)
    assert best == pytest.approx([2, 1.5], abs=1e-3)


def test_a_fit_that_is_infeasible_is_no_success_by_scipys_rule():
    fit = zosah.least_squares(lambda p: (line(p), p[1] ** 2), [0, 1], limits=[(None, -1)])
    assert (fit.stop, fit.status, fit.success) == ("infeasible", -5, False)


@pytest.mark.parametrize(("reduce", "least"), [("max_abs", 0.175), ("abs_sum", 0.55)])
def test_a_kinked_fit_reaches_the_linear_programs_answer(reduce, least):
    result = zosah.minimize(line, [0, 0], reduce=reduce)
    assert result.stop == "converged" and result.fun == pytest.approx(least, abs=1e-6)


def test_only_allowed_values_are_simulated_and_none_twice():
    def beam(x):
        return x[0] * x[1], [6e6 / (x[0] * x[1] ** 2), x[1] / x[0]]

    stock = [30, 10, 12, 15, 20]
    options = {"values": [stock, None], "integrality": [False, True], "width": 4}
    result = zosah.minimize(beam, [20, 20], [(5, 200)], limits=[(None, 150), (1, 4)], **options)
    assert result.stop == "converged" and list(result.x) == [15, 52]
    widths, heights = result.history.x.T
    assert set(widths) <= set(stock) and not np.any(heights % 1)
    assert len(np.unique(result.history.x, axis=0)) == result.nfev


def test_a_fit_takes_an_integer():
    fit = zosah.least_squares(line, [0, 0], integrality=[False, True])
    assert fit.success and fit.x == pytest.approx([1, 2], abs=1e-3) and fit.x[1] == 2
    assert 2 * fit.cost == pytest.approx(0.1, rel=1e-4)


def test_constraints_in_the_form_of_scipy_get_the_last_digits():
    result = zosah.minimize(
        lambda x: -(2 * x[0] * x[1] + 2 * x[0] - x[0] ** 2 - 2 * x[1] ** 2),
        [-1.0, 1.0],
        constraints={"type": "eq", "fun": lambda x: x[0] - x[1]},
    )
    assert result.success and abs(result.x - 1).max() < 1e-7

from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np
import pytest
import scipy.optimize
from pytest import approx

import zosah

RNG = np.random.default_rng(0)
TIMES = [np.linspace(0, 3, count) for count in (8, 11, 6)]
DATA = [(2 + i) * np.exp(-0.7 * t) + RNG.normal(0, 0.02, t.size) for i, t in enumerate(TIMES)]
# The rate is shared, each has its own height, and the last has a floor too.
SEEN = [[0, 1], [0, 2], [0, 3, 4]]
CASES = [zosah.Case((TIMES[i], DATA[i]), SEEN[i], name) for i, name in enumerate("abc")]
START = [1, 1, 1, 1, 0]


def decay(p, t, y):
    return p[1] * np.exp(-p[0] * t) + p[2:].sum() - y


def whole(p):
    return np.concatenate([decay(p[case.variables], *case.args) for case in CASES])


def essence(fit):
    return fit.nfev, fit.points, fit.x.tolist(), fit.standard_errors.tolist()


def test_a_fit_is_that_of_all_residuals_and_counts_simulations():
    calls = []
    fit = zosah.least_squares(lambda *all: calls.append(all) or decay(*all), START, cases=CASES)
    theirs = scipy.optimize.least_squares(whole, START)
    assert fit.success and fit.x == approx(theirs.x, abs=1e-3)
    assert fit.fun.tolist() == whole(fit.x).tolist() and fit.jac == approx(theirs.jac, abs=0.02)
    variances = np.diag(np.linalg.inv(theirs.jac.T @ theirs.jac)) * 2 * theirs.cost / 20
    assert fit.standard_errors == approx(np.sqrt(variances), rel=0.02)
    assert fit.nfev == len(calls) <= 3 * fit.points and len(fit.history) == fit.points
    assert len({(tuple(x), len(t)) for x, t, _ in calls}) > 0.9 * len(calls)
    assert list(fit.cases) == ["a", "b", "c"] and fit.cases["c"].tolist() == fit.fun[19:].tolist()
    assert fit.history.outputs[0].tolist() == whole(fit.history.x[0]).tolist()


def test_every_kind_of_worker_gives_the_same_bits():
    def fit(**options):
        return essence(zosah.least_squares(decay, START, cases=CASES, width=4, **options))

    expected = fit()
    assert fit(workers=2) == fit(workers=3, threads=True) == fit(workers=map) == expected
    for kind in ThreadPoolExecutor, ProcessPoolExecutor:
        with kind(2) as pool:
            assert fit(workers=pool) == fit(workers=pool.map) == expected
    solver = zosah.Solver(START, residuals=True, cases=CASES, width=4)
    while (points := solver.ask()) is not None:
        pairs = zip(points, solver.cases, strict=True)
        solver.tell([decay(x, *CASES[i].args) for x, i in pairs])
    assert essence(solver.result()) == expected


def distance(x, centre, floor=0):
    return (x[0] - centre) ** 2 + floor


@pytest.mark.parametrize(
    ("reduce", "x", "f"), [(None, 2, 14), ("sum", 2, 14), ("mean", 2, 14 / 3), ("max", 2.5, 6.25)]
)
def test_the_values_of_cases_are_reduced(reduce, x, f):
    cases = [zosah.Case(centre) for centre in (0, 1, 5)]
    result = zosah.minimize(distance, [0], cases=cases, reduce=reduce, width=3)
    assert [*result.x, result.fun] == approx([x, f], abs=1e-4)
    assert result.cases["2"] == approx((x - 5) ** 2, abs=1e-3)
    solver = zosah.Solver([0], cases=cases, reduce=reduce, width=3)
    while (points := solver.ask()) is not None:
        solver.tell((points[:, 0] - np.array([0, 1, 5])[solver.cases]) ** 2)
    assert solver.result().x == result.x


def test_the_least_of_a_vector_is_raised():
    result = zosah.minimize(lambda x: [x[0], 3 - 2 * x[0]], [0], reduce="min", maximize=True)
    assert [*result.x, result.fun, *result.terms] == approx([1] * 4)


def test_the_args_of_the_run_follow_those_of_the_case():
    result = zosah.minimize(distance, [0], cases=[zosah.Case(args=(3,))], args=(7,))
    assert [*result.x, result.fun] == approx([3, 7], abs=1e-4)


def test_each_limit_holds_in_each_case():
    cases = [zosah.Case(2, name="day"), zosah.Case(3, name="storm")]
    fun = lambda x, load: (x[0], [load / x[0]])  # noqa: E731
    result = zosah.minimize(fun, [9], [(0.1, 10)], cases=cases, limits=[(None, 1)], reduce="max")
    assert result.x == approx([3]) and result.constraints == approx([2 / 3, 1])
    assert result.limits.name == ["constraints[day][0]", "constraints[storm][0]"]
    assert result.limits.active.tolist() == [False, True]
    assert result.history.constraints[0] == approx([2 / 9, 3 / 9])


def test_each_case_has_its_predictions_and_may_have_its_noise():
    labels = np.repeat(list("abc"), [8, 11, 6])
    options = {"cases": CASES, "predictions": 1, "noise_groups": labels, "intervals": 0.95}
    fit = zosah.least_squares(lambda p, t, y: (decay(p, t, y), [2 * p[1]]), START, **options)
    assert fit.predictions.tolist() == (2 * fit.x[1:4]).tolist()
    assert fit.prediction_errors == approx(2 * fit.standard_errors[1:4], rel=1e-2)
    assert fit.prediction_intervals == approx(2 * fit.intervals[1:4], rel=2e-3)
    assert fit.noise_levels["b"] == approx(np.sqrt(np.mean(fit.cases["b"] ** 2)), rel=1e-3)


def test_a_failure_names_its_case():
    def fun(p, t, y):
        return decay(p, t, y) * (np.nan if len(t) == 11 else 1)

    with pytest.raises(ValueError, match="case `b`"):
        zosah.least_squares(fun, START, cases=CASES)


@dataclass
class Setting:
    centre: np.ndarray
    tool: object = field(default_factory=object)


def test_a_resume_simulates_only_a_case_that_is_new_or_changed(tmp_path):
    def simulated(centres):
        calls = []
        cases = [zosah.Case([Setting(np.array(at))], name=name) for name, at in centres.items()]

        def fun(x, setting):
            calls.append((*x, setting.centre.item()))
            return distance(x, setting.centre)

        options = {"journal": tmp_path / "journal", "trust_journal": True}
        result = zosah.minimize(fun, [0], cases=cases, **options)
        assert result.x == approx([np.mean([*centres.values()])], abs=1e-4)
        return result.x[0], set(calls)

    best, first = simulated({"a": 1, "b": 2})
    assert simulated({"a": 1, "b": 2})[1] == set()
    _, second = simulated({"c": 6, "a": 1, "b": 2})
    assert (best, 6) in second and not first & second
    _, third = simulated({"a": 1, "b": 4})
    assert not third & (first | second)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cases": []}, "one or more zosah.Case"),
        ({"cases": [(1, 2)]}, "one or more zosah.Case"),
        ({"cases": [zosah.Case(variables=[1])]}, r"cases\[0\].variables must be indices"),
        ({"cases": [zosah.Case(variables=[])]}, "is empty"),
        ({"cases": [zosah.Case(name="cold")] * 2}, "cold"),
        ({"constraints": {"type": "eq", "fun": sum}}, "not constraints"),
        ({"known": ([[1.0]], [1.0])}, "cases"),
    ],
)
def test_a_wrong_argument_is_named(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        zosah.minimize(distance, [0], **{"cases": [zosah.Case(1)]} | options)

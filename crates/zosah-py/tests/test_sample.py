import pickle

import numpy as np
import pytest

import zosah

UNIT = [(0, 1)] * 3


def two(x):
    return np.array([3 * x[0] - x[1], x[1] * x[2]])


def test_each_number_of_a_vector_has_its_effects():
    s = zosah.sample(lambda x: np.append(two(x), 7.0), UNIT, 24)
    assert s.success and s.nfev == 24 and s.x.shape == (24, 3)
    assert np.array_equal(s.outputs[:, :2], [two(x) for x in s.x])
    assert np.allclose(s.effects[:2], [[0.9, 0.1, 0], [0, 4 / 7, 4 / 7]], atol=0.01)
    assert np.allclose(s.directions[0], [1, -1, 0], atol=0.05)
    assert s.explained[1] > 0.99 and np.isnan([s.explained[2], *s.effects[2]]).all()
    assert np.array_equal(pickle.loads(pickle.dumps(s)).effects, s.effects, equal_nan=True)


def test_many_outputs_share_models_and_keep_their_own_curves():
    s = zosah.sample(lambda x: x**2 - x + x[::-1] / 20, [(0, 1)] * 100, 800)
    assert s.explained.min() > 0.99 and np.allclose(s.effects.diagonal(), 0.964, atol=0.02)


def test_cases_and_limited_numbers_are_outputs_too():
    cases = [zosah.Case(args=(k,), name=name) for k, name in enumerate("ab")]
    s = zosah.sample(lambda x, k: (x[k], [x[2]]), UNIT, 16, cases=cases, limits=[(None, 0.5)])
    assert s.names == ["f[a]", "constraints[a][0]", "f[b]", "constraints[b][0]"]
    assert s.nfev == 32 and s.effects.argmax(axis=1).tolist() == [0, 2, 1, 2]
    assert s.passed == 0.5 and s.passed_each.tolist() == [0.5, 0.5]


def test_logarithms_integers_and_catalogues():
    bounds = [(1e-2, 1e2), (0.5, 4.5), (None, None)]
    allowed = {"integrality": [0, 1, 0], "values": [None, None, [2.2, 4.7]]}
    s = zosah.sample(sum, bounds, 32, **allowed)
    assert s.logarithmic.tolist() == [True, False, False] and (s.x[:, 0] < 1).sum() == 16
    assert set(s.x[:, 1]) == {1, 2, 3, 4} and set(s.x[:, 2]) == {2.2, 4.7}
    assert (zosah.sample(sum, bounds[:1], 32, logarithmic=False).x < 50).sum() == 16


@pytest.mark.parametrize(
    ("fun", "search"),
    [(lambda x: sum((x - 0.3) ** 2), zosah.minimize), (lambda x: x - 0.3, zosah.least_squares)],
)
def test_a_journal_serves_a_larger_sample_and_a_search(tmp_path, fun, search):
    journal = tmp_path / "run.journal"
    few = zosah.sample(fun, UNIT, 8, journal=journal)
    more = zosah.sample(fun, UNIT, 20, journal=journal, workers=2, threads=True)
    assert (more.resumed, more.nfev) == (8, 20) and np.array_equal(more.x[:8], few.x)
    bounds = UNIT if search is zosah.minimize else (0, 1)
    r = search(fun, [0.9] * 3, bounds=bounds, journal=journal)
    assert r.resumed == 20 and np.allclose(r.x, 0.3)
    assert zosah.sample(fun, UNIT, 20, journal=journal).nfev == r.nfev


def test_failures_are_nan_and_have_a_trend():
    def fragile(x):
        if x[1] < 0.25:
            raise ArithmeticError
        return two(x)

    s = zosah.sample(fragile, UNIT, 48, failures=ArithmeticError)
    assert np.array_equal(np.isnan(s.outputs).all(axis=1), s.x[:, 1] < 0.25)
    [trend] = s.failure_trends
    assert (trend.variable, trend.above, trend.share, s.failures) == (1, False, 1, 12)
    none = zosah.sample(lambda x: 1 / 0, UNIT, 8, failures=ArithmeticError)
    assert "ZeroDivisionError" in none.message and len(none.errors) == 8
    assert not none.success and none.passed == 0 and none.effects.shape == (0, 3)


def test_an_exception_carries_the_sample_so_far():
    answers = iter(range(5))
    with pytest.raises(KeyError) as raised:
        zosah.sample(lambda x: {0: 1.0, 1: 2.0}[next(answers)], UNIT, 9)
    assert raised.value.result.outputs[:2].tolist() == [[1], [2]]


def test_a_yield_on_processes():
    s = zosah.sample(
        lambda x: (0.0, [x[0] + x[1]]),
        None,
        400,
        around=[10, 20, 5],
        scatter=[0.3, "2%", None],
        limits=[(None, 30.5)],
        workers=2,
    )
    low, high = s.passed_interval
    assert abs(s.passed - 0.8413) < 0.055 and low < s.passed < high < low + 0.08
    assert s.passed == s.passes.mean() == (s.outputs[:, 1] <= 30.5).mean()
    assert np.allclose(s.effects[1], [0.36, 0.64, 0], atol=0.01) and (s.x[:, 2] == 5).all()


def test_a_margin_buys_the_yield_that_it_promises():
    def plate(x):
        return x[0] + x[1], [x[0] * x[1]]

    built = {"limits": [(100, None)], "scatter": "2%"}
    r = zosah.minimize(plate, [20, 20], margin=2, **built)
    assert r.feasible and r.limits.margin[0] == pytest.approx(6, abs=0.2)
    assert r.margin_cost == pytest.approx(r.fun - 20, rel=0.1) and "margin of" in str(r.limits)
    assert zosah.sample(plate, None, 2000, around=r.x, **built).passed == pytest.approx(
        0.977, 0.012
    )

    fit = zosah.least_squares(lambda x: (x, [x[0] * x[1]]), [20, 20], margin=2, **built)
    with zosah.Solver([20, 20], margin=2, **built) as solver:
        while (points := solver.ask()) is not None:
            solver.tell(points.sum(axis=1), constraints=points.prod(axis=1)[:, None])
    assert np.allclose([fit.x, solver.result().x], r.x, rtol=0.01)
    with pytest.raises(ValueError, match="scatter"):
        zosah.minimize(plate, [20, 20], limits=[(100, None)], margin=2)


@pytest.mark.parametrize(
    ("bounds", "n", "keywords", "words"),
    [
        (None, 9, {}, "needs a lower and an upper bound"),
        ([(0, 1), (0, None)], 9, {"names": ["a", "b"]}, "b needs an upper bound"),
        ([(0, 1), (3, 2)], 9, {}, r"x\[1\]: the lower bound"),
        ([(0, 1)], 9, {"logarithmic": True}, r"x\[0\] needs a positive lower bound"),
        (UNIT, 2.5, {}, "n must be"),
        (UNIT, 10**30, {}, "1000000 points"),
        (None, 9, {"around": [1, 2]}, "no parameter has one"),
        (UNIT, 9, {"scatter": 0.1}, "around"),
        (None, 9, {"around": [1, 2], "scatter": [0.1, 0]}, r"x\[1\]: the scatter"),
        (None, 9, {"around": [1], "scatter": "-1%", "names": ["w"]}, "w: the scatter"),
    ],
)
def test_refusals(bounds, n, keywords, words):
    with pytest.raises(ValueError, match=words):
        zosah.sample(pytest.fail, bounds, n, **keywords)

import pickle

import numpy as np
import pytest

import zosah

BOX = [(-5, 5), (-5, 5)]


def himmelblau(x):
    return (x[0] ** 2 + x[1] - 11) ** 2 + (x[0] + x[1] ** 2 - 7) ** 2


def test_the_minima_have_attributes_and_keys():
    result = zosah.minimize(himmelblau, [0, 0], bounds=BOX, starts=20)
    best = result.minima[0]
    assert (best.fun, best["fun"], list(best.x)) == (result.fun, result.fun, list(result.x))
    assert sorted(round(m.x[0], 2) for m in result.minima) == [-3.78, -2.81, 3, 3.58]
    assert sum(m.count for m in result.minima) == result.starts == 20
    assert all(m.checked for m in result.minima) and not result.may_have_missed
    assert repr(pickle.loads(pickle.dumps(result)).minima) == repr(result.minima)
    assert zosah.minimize(himmelblau, [0, 0]).minima == []


def test_a_curve_is_fitted_from_a_wrong_frequency():
    t = np.linspace(0, 10, 60)
    y = 2 * np.sin(3 * t) + 0.05 * np.cos(7 * t * t)
    arguments = (lambda t, a, w: a * np.sin(w * t), t, y, [1, 1])
    box = ([0, 0.1], [5, 6])
    assert zosah.curve_fit(*arguments, bounds=box)[0][1] != pytest.approx(3, abs=0.5)
    best, covariance = zosah.curve_fit(*arguments, bounds=box, starts=10)
    assert best == pytest.approx([2, 3], abs=0.02) and np.isfinite(covariance).all()


def test_missing_bounds_are_named():
    with pytest.raises(ValueError, match=r"x\[0\] needs a lower and an upper bound"):
        zosah.minimize(himmelblau, [0, 0], starts=5)

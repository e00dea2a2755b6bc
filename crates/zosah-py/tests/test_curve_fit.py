import numpy as np
import pytest
import scipy.optimize
from pytest import approx

import zosah

T = np.arange(5.0)
Y = np.array([1.1, 2.9, 5.2, 6.8, 9.0])
TIMES = np.linspace(0, 4, 20)
DECAY = 2.5 * np.exp(-1.3 * TIMES) + 0.5 + np.random.default_rng(0).normal(0, 0.05, 20)
CORRELATED = 0.01 * np.exp(-np.abs(TIMES[:, None] - TIMES)) * np.outer(1 + TIMES, 1 + TIMES)
GAPPED = np.where(np.arange(20) == 3, np.nan, DECAY)


def line(t, a, b):
    return a + b * t


def decay(t, height, rate, floor):
    return height * np.exp(-rate * t) + floor


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("absolute_sigma", [False, True])
@pytest.mark.parametrize(
    "call",
    [
        {},
        {"p0": [2, 2, 0], "method": "dogbox", "jac": "3-point", "ftol": 1e-12, "max_nfev": 500},
        {"maxfev": 10_000, "epsfcn": 1e-10, "factor": 10},
        {"bounds": (0, [5, np.inf, 1])},
        {"sigma": 0.05},
        {"sigma": list(0.05 + TIMES / 20)},
        {"sigma": CORRELATED},
        {"ydata": GAPPED, "nan_policy": "omit", "sigma": CORRELATED},
        {"xdata": TIMES + 0 * GAPPED, "nan_policy": "omit", "sigma": 0.05 + TIMES / 20},
        {"f": lambda x, a, b: a * x[0] + b * x[1], "xdata": (TIMES, TIMES**0)},
        {"f": lambda x, a, b: line(x["t"], a, b), "xdata": {"t": TIMES}},
        {"f": lambda t, level: level},
        {"f": lambda t, level: np.array([level])},
        {"f": lambda t, *p: decay(t, *p), "p0": (1, 1, 1)},
    ],
)
def test_the_result_is_that_of_scipy(call, absolute_sigma):
    call = {"f": decay, "xdata": TIMES, "ydata": DECAY, "absolute_sigma": absolute_sigma} | call
    (ours, our_covariance), (theirs, covariance) = (
        module.curve_fit(**call) for module in (zosah, scipy.optimize)
    )
    errors = np.sqrt(np.diag(covariance))
    assert (ours - theirs) / errors == approx(0, abs=0.01)
    # Slopes that are right to 1% give variances that are right to 2%.
    assert (our_covariance - covariance) / np.outer(errors, errors) == approx(0, abs=0.02)


def test_an_empty_cell_is_left_out_with_its_error():
    y, sigma = np.where(T == 2, np.nan, Y), [1, 1, np.nan, 1, 1]
    popt, _, info, message, status = zosah.curve_fit(
        line, T, y, sigma=sigma, nan_policy="omit", full_output=True
    )
    assert [popt[0], sum(info["fvec"] ** 2)] == approx([1.01, 0.041], abs=1e-3)
    assert status in (1, 2, 3, 4) and info["nfev"] > 0 and message == info.message


@pytest.mark.parametrize(
    ("wrong", "text"),
    [
        ({"ydata": GAPPED}, r"ydata\[3\] is nan"),
        ({"ydata": GAPPED, "nan_policy": "raise"}, r"ydata\[3\] is nan"),
        ({"xdata": GAPPED}, r"xdata\[3\] is nan"),
        ({"nan_policy": "propagate"}, "nan_policy"),
        ({"ydata": []}, "ydata"),
        ({"ydata": DECAY[1:]}, "the model gave 20 values, and ydata has 19"),
        ({"sigma": [1, 2]}, "sigma has the shape"),
        ({"sigma": -CORRELATED}, "positive definite"),
        ({"f": lambda t, *p: t}, "number of fit parameters"),
        ({"args": (1,)}, "args"),
        ({"p0": [9, 9, 9], "bounds": (0, 5)}, "outside"),
    ],
)
def test_what_scipy_refuses(wrong, text):
    call = {"f": decay, "xdata": TIMES, "ydata": DECAY} | wrong
    with pytest.raises(ValueError):
        scipy.optimize.curve_fit(**call)
    with pytest.raises(ValueError, match=text):
        zosah.curve_fit(**call)


def test_an_error_of_zero_is_refused():
    with pytest.raises(ValueError, match=r"sigma\[0\] is 0.0, but it must be above 0"):
        zosah.curve_fit(line, T, Y, sigma=T)


def test_a_spent_budget_is_an_error_with_the_result_so_far():
    with pytest.raises(RuntimeError, match="Optimal parameters not found") as raised:
        zosah.curve_fit(decay, TIMES, DECAY, maxfev=5)
    assert raised.value.result.nfev == 5


@pytest.mark.parametrize(
    ("call", "cause", "is_finite"),
    [
        ({"f": lambda t, a, b, c: a + (b + c) * t}, r"not fix the parameters \[1, 2\]", [1, 0, 0]),
        ({"bounds": (-9, [9, 1.5])}, r"parameters \[1\] are on a bound", [1, 0]),
        ({"xdata": T[:2], "ydata": Y[:2]}, "no more measurements", [0, 0]),
    ],
)
def test_what_is_not_known_is_infinite(call, cause, is_finite):
    with pytest.warns(scipy.optimize.OptimizeWarning, match=cause):
        _, covariance = zosah.curve_fit(**{"f": line, "xdata": T, "ydata": Y} | call)
    assert np.isfinite(np.diag(covariance)).tolist() == is_finite


def test_processes_give_the_same_bits():
    fits = [
        zosah.curve_fit(lambda t, a, b: a + b * t, T, Y, **{n: 2}) for n in ("workers", "width")
    ]
    assert all((a == b).all() for a, b in zip(*fits, strict=True))


def test_other_measurements_errors_and_losses_resume_the_journal(tmp_path):
    paid = []

    def model(t, *p):
        paid.append(p)
        return decay(t, *p)

    changes = [{}, {"ydata": DECAY + 0.1 * TIMES}, {"sigma": CORRELATED}, {"loss": "huber"}]
    for checks, change in enumerate(changes):
        call = {"xdata": TIMES, "ydata": DECAY, "p0": [1, 1, 1], "f_scale": 0.05} | change
        popt, _, info, *_ = zosah.curve_fit(model, **call, journal=tmp_path / "j", full_output=True)
        assert popt == approx(scipy.optimize.curve_fit(decay, **call, method="trf")[0], abs=2e-3)
        assert len(paid) - checks == len(set(paid)) == info.nfev
    with pytest.raises(zosah.JournalError, match="another objective"):
        zosah.curve_fit(model, 2 * TIMES, DECAY, [1, 1, 1], journal=tmp_path / "j")
    with pytest.raises(zosah.JournalError, match="the number of measurements"):
        zosah.curve_fit(model, TIMES[1:], DECAY[1:], [1, 1, 1], journal=tmp_path / "j")


@pytest.mark.filterwarnings("error")
def test_a_rough_model_is_a_success_that_says_what_is_left():
    def printed(t, a, k, c):
        return np.round(a * np.exp(-k * t) + c, 3)

    _, pcov, fit, *_ = zosah.curve_fit(printed, TIMES, DECAY, width=4, full_output=True)
    assert fit.stop == "good" and 0 < fit["gain_left"] < fit.cost
    assert np.isfinite(pcov).all()

"""Priors, noise levels, predictions and intervals, against closed forms."""

import numpy as np
import pytest
import scipy.optimize
import scipy.stats
from pytest import approx

import zosah

T = np.arange(12.0)
A = np.column_stack([np.ones(12), T])
SENSOR = np.arange(12) % 2
Y = 1 + 2 * T + np.random.default_rng(3).normal(0, np.where(SENSOR, 1, 0.1))
LATER = np.array([[1.0, 20.0], [1.0, -5.0]])
BEST, (SQUARES,), *_ = np.linalg.lstsq(A, Y, rcond=None)
COVARIANCE = np.linalg.inv(A.T @ A) * SQUARES / 10


def line(p):
    return A @ p - Y


def forecast(p):
    return line(p), LATER @ p


def essence(fit):
    return fit.nfev, fit.x.tolist(), fit.predictions.tolist(), fit.prediction_errors.tolist()


@pytest.mark.parametrize(
    "prior",
    [
        zosah.Prior([0, 1.8], [np.inf, 0.05]),
        zosah.Prior(1.8, 0.05, variables=1),
        [zosah.Prior(np.nan, np.inf), zosah.Prior(1.8, 0.05, variables=[False, True])],
    ],
)
def test_a_prior_on_a_line_gives_the_closed_form(prior):
    precision = np.diag([0, 0.05**-2])
    covariance = np.linalg.inv(A.T @ A + precision)
    fit = zosah.least_squares(line, [0, 0], prior=prior, absolute_sigma=True)
    assert fit.x == approx(covariance @ (A.T @ Y + precision @ [0, 1.8]), abs=1e-4)
    assert fit.covariance == approx(covariance, rel=1e-3)
    assert fit.fun.tolist() == line(fit.x).tolist() and fit.jac == approx(A, abs=1e-3)
    assert fit.misfit == approx(fit.fun @ fit.fun)
    assert 2 * fit.cost == approx(fit.misfit + ((fit.x[1] - 1.8) / 0.05) ** 2)


def test_a_log_normal_prior():
    prior = zosah.Prior([1, 3], [np.inf, 0.1], log=[False, True])
    fit = zosah.least_squares(line, [0, 1], prior=prior, absolute_sigma=True)
    theirs = scipy.optimize.least_squares(lambda p: [*line(p), np.log(p[1] / 3) / 0.1], [0, 1])
    assert fit.x == approx(theirs.x, abs=5e-3) and fit.cost == approx(theirs.cost, rel=1e-4)


@pytest.mark.parametrize("labels", [SENSOR, np.array(["a", "b"])[SENSOR], [(0, 1), 2.5] * 6])
def test_each_label_gets_the_level_of_greatest_likelihood(labels):
    def levels(p):
        return np.sqrt([np.mean(line(p)[group == SENSOR] ** 2) for group in (0, 1)])

    def unlikelihood(p):
        return -scipy.stats.norm.logpdf(line(p), 0, levels(p)[SENSOR]).sum()

    theirs = scipy.optimize.minimize(unlikelihood, [1, 2])
    fit = zosah.least_squares(line, [0, 0], noise_groups=labels)
    assert fit.negative_log_likelihood == approx(theirs.fun, abs=1e-3)
    assert fit.noise_levels == approx(
        dict(zip(labels[:2], levels(theirs.x), strict=True)), rel=1e-2
    )


def test_curve_fit_counts_its_sigma_in_the_likelihood_and_omits_labels_with_measurements():
    plain = zosah.least_squares(lambda p: line(p)[1:], [1, 1], noise_groups=SENSOR[1:])
    options = {"noise_groups": SENSOR, "nan_policy": "omit", "full_output": True}
    fit = zosah.curve_fit(lambda t, a, b: a + b * t, T, [np.nan, *Y[1:]], sigma=4, **options)[2]
    assert fit.negative_log_likelihood == approx(plain.negative_log_likelihood, abs=1e-3)
    assert 4 * fit.noise_levels[1] == approx(plain.noise_levels[1], rel=1e-2)


def test_predictions_get_errors_for_nothing():
    fit = zosah.least_squares(forecast, [0, 0], predictions=2)
    assert fit.predictions.tolist() == (LATER @ fit.x).tolist()
    assert fit.prediction_errors**2 == approx(np.diag(LATER @ COVARIANCE @ LATER.T), rel=1e-3)
    assert fit.nfev == zosah.least_squares(line, [0, 0]).nfev
    assert fit.history.predictions == approx(fit.history.x @ LATER.T)
    assert fit.intervals is fit.unsure_ends is fit.negative_log_likelihood is None


def test_every_way_to_run_predicts_alike():
    expected = essence(zosah.least_squares(forecast, [0, 0], predictions=2, width=2))
    assert essence(zosah.least_squares(forecast, [0, 0], predictions=2, workers=2)) == expected
    curve = lambda t, *p: (A @ p, LATER @ p)  # noqa: E731
    fit = zosah.curve_fit(curve, T, Y, [0, 0], predictions=2, width=2, full_output=True)[2]
    assert essence(fit) == expected
    solver = zosah.Solver([0, 0], residuals=True, predictions=2, width=2)
    while (points := solver.ask()) is not None:
        rows, predicted = zip(*map(forecast, points), strict=True)
        with pytest.raises(ValueError, match="with predictions, tell needs predictions"):
            solver.tell(rows)
        solver.tell(rows, predictions=predicted)
    assert essence(solver.result()) == expected


def test_predictions_come_after_limits_and_constraints():
    options = {"predictions": 2, "limits": [(None, 1.5)]}
    options["constraints"] = {"type": "ineq", "fun": lambda p: p[0] + 100}
    fun = lambda p: (line(p), [p[1]], LATER @ p)  # noqa: E731
    fit = zosah.least_squares(fun, [0, 0], **options)
    assert fit.x[1] == approx(1.5) and fit.predictions.tolist() == (LATER @ fit.x).tolist()
    past = fit.history
    known = past.x, past.outputs, past.constraints, past.predictions
    again = zosah.least_squares(fun, [0, 0], known=known, **options)
    assert again.x == approx(fit.x, abs=1e-3) and not any("set aside" in n for n in again.notes)


def test_no_predictions_may_be_returned_or_left_out():
    fits = [zosah.least_squares(f, [0, 0], predictions=0) for f in (line, lambda p: (line(p), []))]
    assert essence(fits[0]) == essence(fits[1])


def test_the_intervals_of_a_line_are_students():
    fit = zosah.least_squares(forecast, [0, 0], predictions=2, intervals=0.9, names=["a", "b"])
    rows = np.vstack([np.eye(2), LATER])
    reach = scipy.stats.t.ppf(0.95, 10) * np.sqrt(np.diag(rows @ COVARIANCE @ rows.T))
    ends = np.vstack([fit.intervals, fit.prediction_intervals])
    assert ends - (rows @ BEST)[:, None] == approx(np.outer(reach, [-1, 1]), rel=0.02)
    assert fit.unsure_ends.tolist() == [[False, False]] * 4 and fit.interval_level == 0.9
    assert f"90%: [{fit.intervals[1, 0]:.4g}, " in fit.summary.splitlines()[1]


def test_intervals_that_were_not_reached_keep_their_shapes():
    fit = zosah.least_squares(forecast, [0, 0], predictions=2, intervals=0.9, max_evaluations=2)
    assert np.isnan([fit.intervals, fit.prediction_intervals]).sum() == 8
    assert fit.unsure_ends.sum() == 8 and "No intervals" in fit.summary


def test_intervals_may_be_switched_on_and_off():
    levels = [
        zosah.least_squares(line, [0, 0], intervals=on).interval_level for on in (True, False)
    ]
    assert levels == [0.95, None]


def test_predictions_that_were_not_declared_are_named():
    with pytest.raises(ValueError, match="no `limits` or `predictions`"):
        zosah.least_squares(lambda p: (line(p), p[0]), [0, 0])


def test_the_summary_has_a_line_for_each_number():
    fit = zosah.least_squares(
        forecast, [0, 1], predictions=2, names=["a", None], logarithmic=[False, True]
    )
    a, b, *predicted = map(str.split, fit.summary.splitlines())
    assert a == ["a", f"{fit.x[0]:.3g}", "±", f"{fit.standard_errors[0]:.2g}"]
    assert b[0] == "x[1]" and b[3] == "to" and float(b[2][1:]) < fit.x[1] < float(b[4][:-1])
    assert [words[0] for words in predicted] == ["predictions[0]", "predictions[1]"]


def test_a_fit_that_its_budget_stops_has_rough_errors():
    fit = zosah.least_squares(lambda p: p[0] * np.exp(-p[1] * T) - 1 / (1 + T), [1, 3], max_nfev=3)
    assert fit.stop == "budget" and fit.rough and "rough" in fit.summary
    assert np.isfinite([*fit.jac.ravel(), *fit.grad, *fit.standard_errors]).all()


def test_correlated_residuals_are_pointed_out():
    t = np.linspace(0, 6, 100)
    fit = zosah.least_squares(lambda p: p[0] + p[1] * t - np.sin(2 * t), [0, 0])
    assert fit.autocorrelation > 0.9 and "correlated" in fit.summary
    assert zosah.least_squares(line, [0, 0]).autocorrelation is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prior": (0, 1)}, "prior must be a zosah.Prior"),
        ({"prior": zosah.Prior([1, 2, 3], 1)}, r"prior.mean has the shape \(3,\), for 2"),
        ({"prior": zosah.Prior(1, 1, variables=[2])}, "prior.variables must be indices"),
        ({"prior": zosah.Prior(1, 1, variables=[0, 0])}, "none twice"),
        ({"prior": [zosah.Prior(1, 1)] * 2}, r"prior\[1\] is a second prior on x\[0\]"),
        ({"prior": zosah.Prior(1, [1, 0])}, r"x\[1\]"),
        ({"prior": zosah.Prior(1, [1, np.nan])}, r"x\[1\]"),
        ({"prior": zosah.Prior(0, 1, log=True)}, r"x\[0\]"),
        ({"noise_groups": "ab"}, "a label for each residual"),
        ({"noise_groups": [[0, 1]] * 6}, "in one row"),
        ({"noise_groups": [1, np.nan] * 6}, "holds NaN"),
        ({"noise_groups": [1, "1"] * 6}, "both 1 and '1'"),
        ({"noise_groups": [0] * 11}, "11"),
        ({"noise_groups": [0] * 13}, "13"),
        ({"predictions": 2}, r"must return a pair \(residuals, predicted\)"),
        ({"predictions": -1}, "predictions must be 0 or more"),
        ({"intervals": 95}, "95"),
    ],
)
def test_a_wrong_argument_is_named(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        zosah.least_squares(line, [1, 1], **options)

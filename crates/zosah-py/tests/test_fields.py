"""Fields and draws from their posterior, against the closed form of a linear model."""

import tracemalloc

import numpy as np
import pytest
from pytest import approx

import zosah

N = 12
PLACES = np.linspace(0, 1, N)
CORRELATION = np.exp(-abs(PLACES[:, None] - PLACES) / 0.4)
RANDOM = np.random.default_rng(5)
SENSORS = RANDOM.normal(size=(4, N))
DATA = SENSORS @ np.sin(3 * PLACES)
DRAWS = RANDOM.multivariate_normal(np.ones(N), 4 * CORRELATION, 60)
PLANE = RANDOM.uniform(size=(N, 2))


def residuals(x):
    return SENSORS @ x - DATA


def forecast(x):
    return residuals(x), [x.mean(), x[0]]


def posterior(mean, covariance, sensors=SENSORS, data=DATA):
    spread = sensors @ covariance @ sensors.T + np.eye(len(data))
    gain = covariance @ sensors.T @ np.linalg.inv(spread)
    return mean + gain @ (data - sensors @ mean), covariance - gain @ sensors @ covariance


def fit_with(prior, fun=residuals, x0=np.ones(N), **options):  # noqa: B008
    return zosah.least_squares(fun, x0, prior=prior, absolute_sigma=True, width=16, **options)


def squared_distances(places):
    return ((places[:, None] - places) ** 2).sum(axis=-1)


def halves(matrix):
    is_first = np.arange(N) < 6
    return matrix * (is_first[:, None] == is_first)


FORMS = {
    "independent": (zosah.Prior(1, 2, coordinates=None, length=None, kernel="gaussian"), np.eye(N)),
    "a line": (zosah.Prior(1, 2, coordinates=PLACES, length=0.4), CORRELATION),
    "two lengths": (
        zosah.Prior(1, 2, coordinates=PLANE, length=[0.2, 0.7], kernel="gaussian"),
        np.exp(-squared_distances(PLANE / [0.2, 0.7])),
    ),
    "a covariance": (zosah.Prior(1, covariance=4 * CORRELATION), CORRELATION),
    "a correlation": (zosah.Prior(1, 2, covariance=CORRELATION), CORRELATION),
    "an ensemble about a mean": (zosah.Prior(1, ensemble=DRAWS), np.cov(DRAWS.T) / 4),
    "two fields": (
        [
            zosah.Prior(1, 2, coordinates=PLACES[6:], length=0.4, variables=slice(6, None)),
            zosah.Prior(1, covariance=4 * CORRELATION[:6, :6], variables=range(6)),
        ],
        halves(CORRELATION),
    ),
}


@pytest.mark.parametrize(("prior", "correlation"), FORMS.values(), ids=FORMS)
def test_each_form_of_a_field_gives_the_closed_form(prior, correlation):
    best, covariance = posterior(np.ones(N), 4 * correlation)
    fit = fit_with(prior)
    assert fit.success and fit.x == approx(best, abs=0.05)
    assert fit.standard_errors == approx(np.sqrt(np.diag(covariance)), rel=0.05)
    assert fit.samples is fit.samples_sound is fit.prediction_quantiles is None


def test_a_log_normal_ensemble_holds_values_and_brings_its_own_median():
    draws = np.exp(DRAWS / 4)
    best, _ = posterior(DRAWS.mean(axis=0) / 4, np.cov(DRAWS.T / 4))
    fit = fit_with(zosah.Prior(ensemble=draws, log=True), lambda x: residuals(np.log(x)))
    assert np.log(fit.x) == approx(best, abs=0.02)
    assert np.array_equal(draws, np.exp(DRAWS / 4))


@pytest.mark.parametrize("form", ["a line", "a covariance"])
def test_a_pinned_variable_is_left_out_of_its_field(form):
    bounds = np.full((2, N), [[-np.inf], [np.inf]])
    bounds[:, 0] = 1
    rest = 4 * CORRELATION[1:, 1:]
    best, _ = posterior(np.ones(N - 1), rest, SENSORS[:, 1:], DATA - SENSORS[:, 0])
    fit = fit_with(FORMS[form][0], bounds=bounds, samples=5)
    assert fit.x == approx([1, *best], abs=0.05) and (fit.samples[:, 0] == 1).all()


def test_draws_and_forecasts_before_and_after_the_data():
    best, covariance = posterior(np.ones(N), 4 * CORRELATION)
    errors = np.sqrt(np.diag(covariance))
    fit = fit_with(FORMS["a line"][0], forecast, predictions=2, samples=400)
    assert fit.success and fit.samples_sound and fit.samples.shape == (400, N)
    assert (fit.samples.mean(axis=0) - best) / errors == approx(0, abs=0.25)
    assert fit.samples.std(axis=0) == approx(errors, rel=0.2)
    assert fit.sample_predictions == approx(np.array([forecast(x)[1] for x in fit.samples]))
    assert fit.sample_misfits == approx([sum(residuals(x) ** 2) for x in fit.samples])
    points = np.quantile(fit.sample_predictions, [0.05, 0.5, 0.95], axis=0).T
    assert fit.prediction_quantiles == approx(points, abs=0.05)
    assert len(fit.prior_predictions) >= 20 and np.isfinite(fit.prior_predictions).all()
    assert np.ptp(fit.prior_quantiles[0]) > 1.5 * np.ptp(fit.prediction_quantiles[0])
    assert "90% of draws: [" in fit.summary


def test_the_solver_and_curve_fit_draw_the_same():
    options = {"prior": FORMS["a line"][0], "samples": 10, "absolute_sigma": True, "width": 16}
    solver = zosah.Solver(np.ones(N), residuals=True, **options)
    while (points := solver.ask()) is not None:
        solver.tell([residuals(x) for x in points])
    arguments = lambda sensors, *x: sensors @ x, SENSORS, DATA, np.ones(N)
    fit = zosah.curve_fit(*arguments, full_output=True, **options)[2]
    assert fit.samples.shape == (10, N) and fit.samples == approx(solver.result().samples)
    with pytest.raises(TypeError, match="samples needs full_output"):
        zosah.curve_fit(*arguments, **options)


def test_a_run_that_ends_early_has_all_its_rows_and_does_not_vouch_for_them():
    fit = fit_with(FORMS["a line"][0], forecast, predictions=2, samples=30, max_evaluations=2)
    assert not fit.success and fit.samples_sound is False and "not sound" in fit.summary
    assert fit.samples.shape == (30, N) and fit.sample_predictions.shape == (30, 2)
    assert np.isnan(fit.prediction_quantiles).all() and fit.prediction_quantiles.shape == (2, 3)


def test_a_large_field_has_no_square_matrix_and_prints_briefly():
    n = 5000
    places = np.linspace(0, 1, n)

    def wells(indices, *x):
        return np.take(x, indices.astype(int)), [x[n // 2]]

    sites = np.arange(0, n, 700)
    options = {"prior": zosah.Prior(0, 1, coordinates=places, length=0.5, kernel="gaussian")}
    options |= {"predictions": 1, "samples": 4, "width": 16, "full_output": True}
    tracemalloc.start()
    with pytest.warns(UserWarning, match="prior's modes"):
        x, covariance, fit, *_ = zosah.curve_fit(
            wells, sites, np.sin(2 * places[sites]), np.zeros(n), 0.05, True, **options
        )
    _, most_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert most_bytes < n * n and covariance.shape == (n, n) and covariance[3, 4] == np.inf
    assert x == approx(np.sin(2 * places), abs=0.1)
    assert fit.modes < 100 and fit.covariance is None and fit.jac.shape == (len(sites), n)
    assert (fit.standard_errors < 0.2).all() and "predictions[0]" in fit.summary
    assert len(repr(fit)) < 10_000


def with_entry(array, place, value):
    changed = np.array(array)
    changed[place] = value
    return changed


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"coordinates": PLACES}, "coordinates and a length together"),
        ({"length": 1}, "coordinates and a length together"),
        ({"covariance": CORRELATION, "ensemble": DRAWS}, "both covariance and ensemble"),
        ({"coordinates": PLACES, "length": 1, "sd": None}, "prior.sd is missing"),
        ({"covariance": CORRELATION, "mean": None}, "prior.mean is missing"),
        ({"coordinates": PLANE.T, "length": 1}, r"coordinates has the shape \(2, 12\), for 12"),
        ({"coordinates": PLANE, "length": [1, 2, 3]}, "length has the shape .* for 2 axes"),
        ({"coordinates": PLANE, "length": 0}, "prior: .*length"),
        ({"coordinates": PLANE, "length": 1, "kernel": "cubic"}, "prior: .*gaussian"),
        ({"coordinates": with_entry(PLANE, (3, 1), np.nan), "length": 1}, r"coordinates\[3, 1\]"),
        ({"covariance": CORRELATION[1:]}, r"covariance has the shape \(11, 12\)"),
        ({"covariance": -CORRELATION}, "prior: "),
        ({"ensemble": DRAWS.T}, "ensemble has the shape .* one a row"),
        ({"ensemble": with_entry(np.exp(DRAWS), (7, 2), 0), "log": True}, r"ensemble\[7, 2\] is 0"),
    ],
)
def test_a_wrong_field_is_refused_before_any_evaluation(keywords, words):
    with pytest.raises((TypeError, ValueError), match=words):
        fit_with(zosah.Prior(**{"mean": 1, "sd": 1} | keywords), pytest.fail)


def test_samples_need_a_prior():
    with pytest.raises(ValueError, match="prior"):
        zosah.least_squares(pytest.fail, [1, 1], samples=10)

import inspect
import multiprocessing
import pickle
import warnings
from functools import partial

import numpy as np
import pytest
from pytest import approx
from scipy import optimize

import zosah


def through_scipy(fun=optimize.rosen, x0=(-1.2, 1), **keywords):
    return optimize.minimize(fun, x0, method=zosah.minimize, **keywords)


def test_it_is_a_method_of_scipy():
    result = through_scipy(lambda x, c: optimize.rosen(x - c), args=(2,), tol=1e-9)
    assert result.success and result.x == approx([3, 3], rel=1e-3)
    assert {"x", "fun", "nfev", "nit", "status", "message"} <= result.keys()


@pytest.mark.parametrize(
    "bounds",
    [optimize.Bounds(-2, 0.5), optimize.Bounds([-2, -np.inf], [0.5, np.inf]), [(None, 0.5)] * 2],
)
def test_bounds(bounds):
    assert through_scipy(x0=[0, 0], bounds=bounds).x == approx([0.5, 0.25], rel=1e-3)


def test_options_go_by_either_name():
    assert through_scipy(options={"maxfev": 7}).nfev == 7
    assert through_scipy(options={"maxiter": 3}).nit == 3
    assert through_scipy(options={"workers": 2, "threads": True}).width == 2


def test_derivatives_are_ignored():
    with pytest.warns(RuntimeWarning, match="jac"):
        assert through_scipy(jac=optimize.rosen_der).success


def test_a_callback_gets_the_best_point_of_each_step():
    points = []
    result = through_scipy(callback=points.append)
    values = [optimize.rosen(x) for x in points]
    assert 3 < len(values) <= result.nit and values == sorted(values, reverse=True)


def test_a_callback_gets_a_result_and_can_stop_the_run():
    def callback(intermediate_result):
        if intermediate_result.nit == 2:
            raise StopIteration

    result = through_scipy(callback=callback)
    assert (result.stop, result.nit, result.success) == ("interrupted", 2, False)
    assert through_scipy(callback=lambda x: x[0] > 0).stop == "interrupted"


def test_an_exception_in_a_callback_carries_the_result():
    with pytest.raises(ZeroDivisionError) as caught:
        through_scipy(callback=lambda x: 1 / 0)
    assert caught.value.result.nfev > 0


def test_it_is_the_local_method_of_basin_hopping():
    local = {"method": zosah.minimize}
    result = optimize.basinhopping(optimize.rosen, [0, 0], niter=2, minimizer_kwargs=local)
    assert result.x == approx([1, 1], rel=1e-3)


def bowl(x, centre=0.25):
    assert np.all(np.abs(x) <= 1), "outside the bounds"
    return np.sum((x - centre) ** 2) + 1


BOX = [(-1, 1)] * 2
LOCAL = {"method": zosah.minimize, "bounds": BOX}
DRIVERS = {
    "minimize": lambda: through_scipy(bowl, [5, -5], bounds=[(-1, 1)]),
    "basinhopping": lambda: optimize.basinhopping(
        bowl, [0, 0], niter=4, stepsize=9, minimizer_kwargs=LOCAL, rng=1
    ),
    "differential_evolution": lambda: optimize.differential_evolution(
        bowl, BOX, maxiter=1, polish=partial(zosah.minimize, workers=2, threads=True), rng=1
    ),
    "dual_annealing": lambda: optimize.dual_annealing(
        bowl, BOX, maxiter=3, minimizer_kwargs=dict(LOCAL), rng=1
    ),
    "shgo": lambda: optimize.shgo(bowl, BOX, minimizer_kwargs={"method": zosah.minimize}),
    "shgo by Sobol": lambda: optimize.shgo(
        bowl, BOX, n=16, sampling_method="sobol", minimizer_kwargs={"method": zosah.minimize}
    ),
}


@pytest.mark.parametrize("driver", DRIVERS)
def test_every_driver_reaches_the_minimum_inside_its_bounds(driver):
    assert DRIVERS[driver]().x == approx([0.25, 0.25], abs=1e-5)


def test_it_finishes_a_search_by_brute_force():
    x = optimize.brute(lambda x, c: np.sum((x - c) ** 2), BOX, (0.3,), Ns=3, finish=zosah.minimize)
    assert x == approx([0.3, 0.3], abs=1e-5)


@pytest.mark.parametrize(
    ("region", "best"),
    [({}, 3), ({"bracket": (0, 1)}, 3), ({"bracket": (-9, 1, 20)}, 3), ({"bounds": (5, 9)}, 5)],
)
def test_it_is_a_method_for_one_variable(region, best):
    def fun(x, centre):
        assert np.ndim(x) == 0
        return (x - centre) ** 2 + 1

    result = optimize.minimize_scalar(fun, args=(3,), method=zosah.minimize, **region)
    assert result.success and np.ndim(result.x) == 0 and result.x == approx(best, abs=1e-5)


def test_the_result_is_scipys_and_survives_pickling_without_scipy(tmp_path, script):
    result = through_scipy()
    assert isinstance(result, optimize.OptimizeResult) and isinstance(result, zosah.Result)
    (tmp_path / "result").write_bytes(pickle.dumps(result))
    program = script("""
        import pickle, sys
        print(pickle.load(open("result", "rb")).nfev, "scipy" in sys.modules)
    """)
    assert program.communicate(timeout=60) == (f"{result.nfev} False\n", "")


def options_of_scipys_methods():
    """Each option of each method of the installed SciPy, with its default."""
    passed_by_scipy = {"args", "jac", "hess", "hessp", "bounds", "constraints", "callback", "brack"}
    internal = {"_minimize_trust_region": {"subproblem"}}
    functions = vars(optimize._minimize) | vars(optimize._trustregion)
    return {
        name: {
            parameter.name: None if type(parameter.default) is object else parameter.default
            for parameter in inspect.signature(function).parameters.values()
            if parameter.default is not parameter.empty
            and parameter.name not in passed_by_scipy | internal.get(name, set())
        }
        for name, function in functions.items()
        if name.startswith("_minimize_")
    }


@pytest.mark.filterwarnings("ignore:zosah ignores")
@pytest.mark.parametrize("method", options_of_scipys_methods())
def test_the_options_of_every_method_may_stay(method):
    options = options_of_scipys_methods()[method]
    assert through_scipy(options=options).x == approx([1, 1], abs=0.01)


def test_options_without_use_are_named_and_change_nothing():
    options = {"ftol": 0.1, "gtol": 0.1, "xatol": 0.1, "initial_simplex": np.eye(3, 2)}
    with pytest.warns(RuntimeWarning, match="ftol, gtol, xatol, initial_simplex"):
        assert through_scipy(options=options).nfev == through_scipy().nfev


@pytest.mark.parametrize("name", ["ftoll", "max_iter", "worker"])
def test_a_misspelt_option_is_caught(name):
    with warnings.catch_warnings(), pytest.raises(TypeError, match=name):
        warnings.simplefilter("ignore")
        through_scipy(options={"gtol": 1e-5, name: 3})


def test_limits_and_targets_keep_their_meaning():
    endless = {"maxiter": np.inf, "maxfev": np.inf, "disp": True}
    assert through_scipy(options=endless).nfev == through_scipy().nfev
    assert through_scipy(options={"maxfev": 50, "maxfun": 1e1}).nfev == 10
    assert through_scipy(options={"f_target": 2}).stop == "target"


def test_return_all_and_the_callback_of_trust_constr():
    seen = []
    result = through_scipy(
        options={"return_all": True}, callback=lambda x, state: seen.append((x, state.fun))
    )
    assert np.array_equal(result.allvecs, [[-1.2, 1], *(x for x, _ in seen)])
    assert len(seen) > 3 and all(optimize.rosen(x) == f for x, f in seen)


def test_workers_may_be_a_map(tmp_path):
    expected = through_scipy(options={"width": 3})
    with multiprocessing.get_context("spawn").Pool(2) as pool:
        for workers in (map, pool.map):
            result = through_scipy(options={"workers": workers, "width": 3})
            assert result.success and np.array_equal(result.history.x, expected.history.x)
    stopped = through_scipy(options={"workers": map}, callback=lambda x: x[0] > 0)
    assert stopped.stop == "interrupted" and 0 < stopped.x[0] < 0.9


def test_a_map_reports_failures_and_must_give_values():
    def fun(x):
        return {}["mesh"] if x[0] > 2 else (x[0] - 3) ** 2

    result = zosah.minimize(fun, [0], workers=map, failures=KeyError)
    assert set(result.history.errors.values()) == {"KeyError: 'mesh'"}
    with pytest.raises(TypeError, match="workers must give a value for each point"):
        zosah.minimize(fun, [0], workers=lambda function, points: [])


def test_only_a_good_run_says_what_is_left_to_gain():
    def printed(x):
        return round(100 + (x[0] - 3) ** 2, 1)

    result = through_scipy(printed, [0], bounds=[(-5, 5)], options={"width": 4})
    assert (result.stop, result.success, result.status) == ("good", True, 0)
    assert (result.x[0] - 3) ** 2 <= result.gain_left < 1
    assert through_scipy().gain_left is None

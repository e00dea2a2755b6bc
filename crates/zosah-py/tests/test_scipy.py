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


def test_constraints_are_refused_and_derivatives_ignored():
    with pytest.raises(ValueError, match="constraints"):
        through_scipy(constraints={"type": "ineq", "fun": sum})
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

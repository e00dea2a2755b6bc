from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.optimize import minimize

from benches.rounds import tables
from benches.rounds.designs import discrete, peers, suites
from benches.rounds.designs.meter import Meter
from benches.rounds.designs.model import Design, Model
from benches.rounds.designs.results import DesignResults, is_a_minimum
from benches.rounds.meter import Finished
from benches.rounds.results import Results

# The least x + y with 1/x ≤ 1 and y = 2.
MODEL = Model(
    "corner",
    lambda x: np.array([x.sum(), 1 / x[0], x[1]]),
    np.array([3.0, 3]),
    np.array([[0.1, 5]] * 2),
    np.array([1.0, 2]),
    equalities=1,
)
CORNER = Design(MODEL, 3.0, np.ones(3))


def test_only_a_point_that_keeps_its_limits_is_an_answer():
    meter = Meter(CORNER, [1, 8])
    meter.batch(np.array([[0.9, 2], [1, 1.9], [1.0001, 2]]))
    meter.batch(np.array([[1.0, 2]]))
    assert meter.reached.tolist() == [[3, 4], [1, 2]]
    with pytest.raises(Finished):
        meter.batch(np.ones((1, 2)))


def test_differences_ride_with_the_trial_point():
    meter = Meter(CORNER, [1, 8])
    view = peers.Scaled(MODEL, meter.batch, "raw")
    jacobian = view.differences(view.start, 1e-7, is_central=False)
    assert meter.rounds.tolist() == [3, 1]
    assert jacobian == pytest.approx(np.array([[1, 1], [-1 / 9, 0], [0, 1]]), abs=1e-6)


@pytest.mark.parametrize("name", peers.entrants(is_printed=False))
def test_each_peer_solves_an_easy_design(name):
    assert peers.run(peers.entrants(is_printed=False)[name], Meter(CORNER, [1])).reached.all()


def test_a_convergence_short_of_the_minimum_or_past_a_limit_is_found_out():
    verdicts = [is_a_minimum(CORNER, np.array(x)) for x in ([1.0, 2], [1.01, 2], [0.99, 2])]
    assert verdicts == [True, False, False]


def test_the_formula_for_the_best_pumps_agrees_with_a_search():
    choice = discrete.drawn("pumps", 0)
    limit = {"type": "ineq", "fun": lambda x: 1 - choice.simulate(x)[1]}
    setup = {"method": "SLSQP", "constraints": limit, "tol": 1e-10}
    relaxed = minimize(lambda x: choice.simulate(x)[0], choice.start, bounds=choice.bounds, **setup)
    assert relaxed.fun <= choice.best <= 1.01 * relaxed.fun


def test_the_stored_peers_cover_every_design_and_a_slice_makes_a_table():
    with ThreadPoolExecutor(1) as pool:
        shared = Results(pool, [], [8], [0])
        results = DesignResults(shared, suites.with_printed(*suites.NAMES))
        for suite, width in results.cells:
            shapes = {score.charges.shape for score in results.peers(suite, width).values()}
            assert shapes == {(1, len(suites.names(suite)), 2)}
        assert "| engineering | 8 |" in tables.against_peers(DesignResults(shared, ["engineering"]))

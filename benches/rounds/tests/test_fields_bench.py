from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from benches.rounds.fields import peers, tables
from benches.rounds.fields.models import MODELS
from benches.rounds.fields.problem import Field, Model, Problem, squares
from benches.rounds.results import Results


def test_a_batch_costs_rounds_up_to_its_first_good_point():
    batches = [np.full(5, 9.0), np.array([9, 9, 1, 9, 9])]
    assert [tables.rounds_to(1, batches, width) for width in (1, 2, 8)] == [8, 5, 2]
    assert tables.rounds_to(0, batches, 8) == tables.BUDGET


@pytest.mark.parametrize("name", MODELS)
def test_a_run_does_not_depend_on_the_others_of_its_batch(name):
    model = MODELS[name]
    points = np.random.default_rng(0).normal(0, 0.05, (3, model.n))
    for together, alone in zip(model.simulate(points), model.simulate(points[1:2]), strict=True):
        assert together[1] == pytest.approx(alone[0])


def test_the_peers_and_zosah_find_the_exact_answer_of_a_linear_model():
    def simulator(rough, smooth):
        return (rough[:, ::10] + smooth[:, ::2]) / 0.1, rough[:, :1]

    model = Model(simulator, (Field((100,), 1, 0.3), Field((20,), 2, 0.2, "gaussian")))
    problem, start = Problem(model, 0), np.zeros(model.n)
    slopes, _ = model.simulate(model.modes)
    least = problem.data @ np.linalg.solve(slopes.T @ slopes + np.eye(10), problem.data)

    assert peers.minimum_near(problem, start) == pytest.approx(least)
    assert list(peers.riding(problem, start))[-1][0] == pytest.approx(least, rel=0.01)
    assert np.median(squares(problem.run(peers.smooth(problem))[0])) < 20
    result, _ = tables.by_zosah(problem, 64)
    assert problem.phi(result.x[None])[0] == pytest.approx(2 * result.cost, rel=1e-3)
    assert 2 * result.cost < least + problem.scatter


def test_a_slice_makes_a_table():
    with ThreadPoolExecutor(1) as pool:
        text = tables.fields(Results(pool, [], [], [0]), {"epidemic": 1})
    assert "| epidemic | 150 + 8 + 2 |" in text and text.count("| 2 of 2 | 0 |") == 2

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from benches.rounds import page, plots, stops, tables
from benches.rounds.__main__ import sections
from benches.rounds.meter import Finished, Meter
from benches.rounds.peers import entrants
from benches.rounds.problems import SUITES, Problem, load
from benches.rounds.results import Results, Score

BOWL = Problem("bowl", lambda x: float(x @ x), np.array([1.0, 0.0]), 0.0)


def test_a_batch_costs_whole_rounds_and_each_tolerance_has_its_own():
    meter = Meter(BOWL, width=2)
    meter.batch(np.array([[1.0, 0], [2, 0], [0.01, 0]]))
    meter.batch(np.array([[1e-4, 0]]))
    assert meter.reached == [2, 3]
    with pytest.raises(Finished):
        meter.batch(np.zeros((1, 2)))


def test_a_point_outside_the_box_is_refused():
    with pytest.raises(ValueError, match="outside"):
        Meter(replace(BOWL, bounds=np.array([[0.0, 1]] * 2)), 1).batch(np.array([[2.0, 0]]))


def test_a_miss_costs_twice_the_budget():
    score = Score(np.array([[[4.0, 0], [4, 101]]]), np.array([50.0, 100]))
    assert score.charges.tolist() == [[[4, 100], [4, 200]]] and score.solved == 0


def test_a_convergence_short_of_the_minimum_is_found_out():
    assert stops.peers_still_gain(BOWL, np.array([0.01, 0]))
    assert not stops.peers_still_gain(BOWL, np.array([1e-4, 0]))


def test_the_stored_peers_cover_every_problem():
    results = Results(None, list(SUITES), [1, 8, 64], [0])
    for suite, width in results.cells:
        shapes = [score.charges.shape for score in results.peers(suite, width).values()]
        assert shapes == [(1, len(load(suite)), 2)] * len(entrants(suite))


def test_a_slice_fills_the_page(tmp_path, monkeypatch):
    copy = tmp_path / "page.md"
    copy.write_bytes(page.PAGE.read_bytes())
    monkeypatch.setattr(page, "PAGE", copy)
    for name in sections(tmp_path):
        page.publish(name, "stale")
    with ThreadPoolExecutor(1) as pool:
        results = Results(pool, ["bbob"], [8], [0])
        page.publish("rounds", tables.against_peers(results))
        page.publish("profiles", plots.profiles(results, tmp_path))
    text = copy.read_text(encoding="utf-8")
    assert "| bbob | 8 |" in text and text.count("stale\n") == len(sections(tmp_path)) - 2
    assert "SLSQP" in (tmp_path / "width-8.svg").read_text(encoding="utf-8")

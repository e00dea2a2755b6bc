from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from benches.rounds.results import Results
from benches.rounds.to_the_stop import designs, fits, rough, sums, tables
from benches.rounds.to_the_stop.contest import Claim, Tally, Task, Verdict, contest, judge


def test_a_batch_that_joins_the_last_shares_its_rounds():
    tally = Tally(np.sum)
    tally.batch(np.ones((1, 2)))
    tally.batch(np.ones((2, 2)), joins_the_last=True)
    tally.batch(np.ones((1, 2)))
    assert [tally.rounds(width) for width in (1, 2, 8)] == [4, 3, 2]


@pytest.mark.parametrize(
    ("gap", "gain_near", "success", "gain_left", "expected"),
    [
        (0.05, 0.05, True, None, (True, False, None)),
        (1, 1, True, None, (False, True, None)),
        (1, 1, False, None, (False, False, None)),
        (1, 0, True, None, (False, False, None)),
        (1, 1, True, 2, (False, False, True)),
        (1, 1, True, 0.5, (False, True, False)),
        (0.05, 0.05, True, 0.01, (True, False, False)),
        (np.inf, 0, True, 2, (False, True, False)),
    ],
)
def test_a_claim_is_judged_by_the_true_values(gap, gain_near, success, gain_left, expected):
    task = Task("", None, None, {}, lambda _: gap, lambda _: gain_near, tolerance=0.1)
    [verdict] = judge(task, Claim(np.zeros(1), success, gain_left), [1])
    assert (verdict.is_right, verdict.is_false, verdict.gain_left_holds) == expected


def test_a_quick_stop_in_the_wrong_place_is_no_speed_up():
    def runs(*ends):
        return [[Verdict(rounds, is_right, True, False, None)] for rounds, is_right in ends]

    assert tables.speed_ups(runs((5, True), (1, False)), runs((10, True), (9, True))) == "2.00×"


@pytest.mark.parametrize(
    ("section", "suite", "index"),
    [
        (sums, "smooth", 0),
        (fits, "curves, printed", 0),
        (designs, "engineering", 4),
        (rough, "three digits", 1),
    ],
)
def test_every_solver_ends_right_on_an_easy_problem(section, suite, index):
    verdicts = contest(lambda at: section.task_at(suite, at), [8], 0, index)
    assert len(verdicts) >= 4
    assert [name for name, [verdict] in verdicts.items() if not verdict.is_right] == []


def test_a_mesh_is_smooth_within_a_cell_and_jumps_between_cells():
    near, nearer, far = (rough.remeshed(np.array([x]), np.ones(1), None) for x in (1.01, 1.02, 1.1))
    assert near == nearer != far


def test_a_slice_makes_a_table():
    with ThreadPoolExecutor(1) as pool:
        text = tables.compare(Results(pool, [], [1, 8], [0]), fits.task_at, {"curves": 2})
    assert "Rounds at width 1 / 8" in text and text.count("| 4 of 4 |") == 4

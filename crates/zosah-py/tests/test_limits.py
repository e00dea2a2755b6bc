"""How limits, `reduce` and discrete variables get in and out. test_designs.py has the answers."""

import pickle
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
from scipy import optimize, sparse

import zosah


def bowl(x):
    return (x[0] - 2) ** 2 + (x[1] - 2) ** 2


def total(x):
    return x[0] + x[1]


def paired(x):
    return bowl(x), [total(x)]


def short_run(fun=paired, x0=(0, 0), **keywords):
    return zosah.minimize(fun, x0, **{"width": 3, "max_evaluations": 20} | keywords)


@pytest.fixture(scope="module")
def reference():
    return short_run(limits=[(None, 2)]).history.x


@pytest.mark.parametrize(
    "form",
    [
        {"limits": (None, 2)},
        {"limits": np.array([[-np.inf, 2]])},
        {"limits": optimize.Bounds(ub=2)},
        {"limits": [(None, 2)], "fun": lambda x: (np.array([bowl(x)]), total(x))},
        {"fun": bowl, "constraints": optimize.NonlinearConstraint(total, -np.inf, 2)},
        {"fun": bowl, "constraints": [optimize.LinearConstraint([1, 1], ub=2)]},
        {"fun": bowl, "constraints": optimize.LinearConstraint(sparse.csr_array([[1, 1]]), ub=2)},
    ],
)
def test_each_form_of_one_limit_gives_the_same_run(form, reference):
    assert np.array_equal(short_run(**form, tolerance=1e-8).history.x, reference)


@pytest.mark.parametrize("kind", ["processes", "threads", "map", "thread pool", "process pool"])
def test_each_kind_of_worker_gives_the_same_run(kind):
    problem = {"limits": [(None, 2)], "constraints": optimize.NonlinearConstraint(np.prod, -1, 0.5)}
    with ThreadPoolExecutor(2) as threads, ProcessPoolExecutor(2) as processes:
        workers = {"map": map, "thread pool": threads, "process pool": processes}.get(kind, 2)
        result = short_run(workers=workers, threads=kind == "threads", **problem)
    assert np.array_equal(result.history.constraints, short_run(**problem).history.constraints)


def test_ask_and_tell_gives_the_same_run(reference):
    for is_lone in False, True:
        solver = zosah.Solver([0, 0], limits=[(None, 2)], width=3, max_evaluations=20)
        while (points := solver.ask()) is not None:
            if is_lone:
                for row, x in enumerate(points):
                    solver.tell(bowl(x), row, constraints=[total(x)])
            else:
                solver.tell([bowl(x) for x in points], constraints=points.sum(axis=1))
        assert np.array_equal(solver.result().history.x, reference)


def test_a_wrong_tell_takes_nothing():
    solver = zosah.Solver([0, 0], limits=[(None, 2)], width=4)
    values = np.ones(len(solver.ask()))
    with pytest.raises(ValueError, match="tell needs constraints"):
        solver.tell(values)
    with pytest.raises(ValueError, match=f"constraints has 9 rows, for {len(values)} values"):
        solver.tell(values, constraints=np.ones((9, 1)))
    assert len(solver.pending) == len(values)
    free = zosah.Solver([0, 0], width=1)
    with pytest.raises(ValueError, match="Solver that has limits"):
        free.tell(np.ones(len(free.ask())), constraints=[[1]])
    with pytest.raises(TypeError, match="give it limits"):
        zosah.Solver([0, 0], constraints={"type": "eq", "fun": total})


def test_every_form_of_scipy_is_reported_in_its_order():
    constraints = [
        {"type": "INEQ", "fun": lambda x, a, b: a * x[0] + b, "args": [2, -5], "jac": None},
        {"type": "eq", "fun": lambda x: [[x[0] - 1], [x[1] - 2]]},
        optimize.NonlinearConstraint(lambda x: x**2, [0, 5], 9),
        optimize.Bounds(0, 7),
    ]
    options = {"max_evaluations": 1, "limits": [(None, 3)]}
    result = optimize.minimize(
        paired, [1, 2], method=zosah.minimize, constraints=constraints, options=options
    )
    assert list(result.constraints) == [3, -3, 0, 0, 1, 4, 1, 2]
    assert [list(values) for values in result.constr] == [[-3], [0, 0], [1, 4], [1, 2]]
    assert (result.feasible, result.maxcv, result.constr_violation) == (False, 3, 3)
    assert list(result.limits.violation) == [0, 3, 0, 0, 0, 1, 0, 0]
    assert result.limits.name[:3] == ["constraints[0]", "constraint_0", "constraint_1[0]"]
    assert "constraint_0 = -3 in [0, inf], missed by 3" in repr(pickle.loads(pickle.dumps(result)))


def test_functions_that_change_their_argument_do_not_disturb_each_other():
    def spoiling(function):
        def spoil(x):
            value = function(x)
            x[:] = 99
            return value

        return spoil

    twice = [optimize.NonlinearConstraint(spoiling(total), -np.inf, 2)] * 2
    history = short_run(spoiling(bowl), constraints=twice).history
    assert np.array_equal(history.constraints.T, [history.x.sum(axis=1)] * 2)


@pytest.mark.parametrize("count", [1, 100])
def test_the_history_and_the_callback_show_feasibility(count):
    def fun(x):
        return np.nan if x[1] > 2.001 else (bowl(x), np.full(count, total(x)))

    seen = []
    result = short_run(
        fun,
        [2, 2],
        limits=(None, 3),
        max_evaluations=60,
        callback=lambda intermediate_result: seen.append(intermediate_result),
    )
    history = result.history
    expected = np.where(history.x[:, 1] > 2.001, np.nan, np.maximum(history.x.sum(axis=1) - 3, 0))
    assert result.failures and np.array_equal(history.violation, expected, equal_nan=True)
    assert np.array_equal(history.feasible, expected == 0) and history.outputs is None
    assert (history.constraints is None) == (count > 64)
    assert seen
    for state in seen:
        assert list(state.constraints) == [total(state.x)] * count
        assert state.maxcv == max(total(state.x) - 3, 0) and state.feasible == (state.maxcv == 0)


def test_without_limits_every_value_is_feasible():
    result = short_run(bowl)
    assert result.feasible and result.maxcv == 0 and result.limits is None
    assert result.constraints.size == result.multipliers.size == 0
    assert result.history.feasible.all() and result.history.constraints is None


def test_points_without_their_numbers_fail():
    def broken(x):
        raise OSError("no licence")

    for keywords, cause in [
        ({"limits": [(0, 1), (0, 1)]}, "has 1 numbers, but there are limits for 2"),
        ({"limits": (0, 1), "fun": lambda x: (1, [0, np.nan])}, "number 2 of 2"),
        ({"limits": (0, 1), "fun": lambda x: (np.inf, None)}, "inf"),
        ({"fun": bowl, "constraints": {"type": "eq", "fun": broken}}, "OSError: no licence"),
    ]:
        result = short_run(failures=OSError, **keywords)
        assert result.stop == "failed" and cause in result.message and not result.feasible


def test_a_resume_with_other_limits_repeats_nothing(tmp_path):
    calls = []

    def run(upper, budget, function=total, copies=1):
        constraints = [optimize.NonlinearConstraint(function, -np.inf, upper)] * copies
        return short_run(
            lambda x: calls.append(tuple(x)) or bowl(x),
            constraints=constraints,
            journal=tmp_path / "journal",
            max_evaluations=budget,
        )

    first, second = run(2, 12), run(0.5, 24)
    assert second.resumed == first.nfev < second.nfev and total(second.x) <= 0.5
    assert len(calls) - len(set(calls)) == 1  # The check of the journal.
    with pytest.raises(zosah.JournalError, match="constraint_0"):
        run(0.5, 40, function=lambda x: total(x) + 1)
    with pytest.raises(zosah.JournalError, match="the number of constraints"):
        run(0.5, 40, copies=2)


def test_known_evaluations_bring_their_limited_numbers():
    problem = {"limits": [(None, 2)], "constraints": optimize.Bounds(-5, [0.5, 5])}
    first = short_run(**problem)
    history = first.history
    second = short_run(known=(history.x, history.fun, history.constraints), **problem)
    assert not second.notes and second.feasible and second.fun <= first.fun
    assert not set(map(tuple, history.x)) & set(map(tuple, second.history.x))
    stale = short_run(known=(history.x, history.fun, history.constraints - 0.25), **problem)
    assert "set aside" in stale.notes[0] and stale.constraints[0] == total(stale.x)
    with pytest.raises(ValueError, match="known has 2 constraints for each point, and needs 3"):
        short_run(known=(history.x, history.fun, history.constraints[:, 1:]), **problem)


@pytest.mark.parametrize("reduce", ["max", "max_abs", "abs_sum"])
def test_reduce_scores_the_terms(reduce):
    result = short_run(lambda x: [x[0] - 3, 2 * x[1] + 1], reduce=reduce, max_evaluations=1)
    assert result.fun == {"max": 1, "max_abs": 3, "abs_sum": 4}[reduce]
    assert list(result.terms) == list(result.history.outputs[0]) == [-3, 1]


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"limits": [(0, 1), (3, 2)]}, r"constraints\[1\]: the lower limit 3.0 is above"),
        ({"limits": [(0, np.nan)]}, "a limit is NaN"),
        ({"limits": [1, 2, 3]}, r"limits must be a \(low, high\) pair"),
        ({"limits": 0}, r"limits must be a \(low, high\) pair"),
        ({"constraints": {"type": "less", "fun": total}}, "constraint_0: type must be 'eq' or"),
        ({"constraints": [{"type": "eq"}]}, "constraint_0: fun must be callable"),
        ({"constraints": total}, "constraint_0 must be a dictionary"),
        ({"constraints": optimize.LinearConstraint([1, 1, 1])}, "A has 3 columns, but x0 has 2"),
        ({"constraints": optimize.NonlinearConstraint(total, 2, 1)}, "constraint_0: the lower"),
        ({"constraints": optimize.NonlinearConstraint(total, [0] * 2, [1] * 3)}, "in length"),
        ({"reduce": "median"}, 'reduce must be "max" or "max_abs" or "abs_sum"'),
        ({"reduce": "max", "residuals": True}, "not for a fit"),
        ({"integrality": [True]}, "integrality: the length is 1, but there are 2 variables"),
        ({"integrality": [2, 0]}, "integrality must be"),
        ({"integrality": True, "x0": [0, 0.5]}, r"x\[1\]: the start 0.5 is not an integer"),
        ({"values": [None, []]}, r"x\[1\]: the catalogue is empty"),
        ({"values": [{1, 2}, None]}, r"x\[0\]: the start 0.0 is not in the catalogue"),
        ({"values": [0, 1]}, r"values\[0\] is 0"),
        ({"values": [[0, 1]]}, "values: the length is 1, but there are 2 variables"),
        ({"values": [["M8"], None]}, "values must hold real numbers"),
        ({"known": ([[0, 0]], [1], [[1]])}, "there are no limits"),
        ({"known": ([[0, 0]], [[1]]), "residuals": True, "limits": (0, 1)}, "lacks `constraints`"),
    ],
)
def test_wrong_arguments_are_refused_before_any_call(wrong, message):
    with pytest.raises((TypeError, ValueError), match=message):
        short_run(lambda x: pytest.fail("fun was called"), **wrong)


def test_a_pair_without_limits_is_named():
    with pytest.raises(ValueError, match="a pair, but there are no `limits`"):
        short_run(lambda x: (bowl(x), [total(x)]))
    with pytest.raises(ValueError, match="a pair, but there are no `limits`"):
        zosah.least_squares(lambda x: (x - 2, [total(x)]), [0, 0])
    assert zosah.least_squares(lambda x: (x[0] - 2, x[1] - 3), [0, 0]).x == pytest.approx([2, 3])


def test_a_bare_value_under_limits_is_a_mistake_of_the_program():
    with pytest.raises(TypeError, match=r"must return a pair \(f, values\), not .*8"):
        short_run(bowl, limits=[(0, 1)])

"""The examples under their real simulators. It needs zosah, ngspice, gfortran, ccx and nec2c."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[3] / "examples"


def copy_of(name, tmp_path):
    return shutil.copytree(EXAMPLES / name, tmp_path / name, ignore=shutil.ignore_patterns("*.run"))


def run(folder, *flags, problem="problem.toml", workers=8):
    command = ["zosah", "run", problem, "-j", str(workers), "--json", "--quiet", *flags]
    result = json.loads(subprocess.check_output(command, cwd=folder))
    print(folder.name, problem, *flags, {key: result[key] for key in ("f", "evaluations", "stop")})
    return result


def test_lc_filter(tmp_path):
    folder = copy_of("lc-filter", tmp_path)
    # The cost has several minima, and about half of the seeds find the lowest this soon.
    flags = [("--seed", str(seed), "--out", f"seed-{seed}") for seed in range(5)]
    costs = sorted(run(folder, "--max-evaluations", "480", *own)["f"] for own in flags)
    assert costs[1] < 0.00759 and costs[-1] < 0.02
    # Going on from the journal ends where an unbroken run does.
    assert run(folder, *flags[0])["stop"] in ("converged", "stalled")

    fit = run(folder, problem="fit.toml")
    assert fit["stop"] == "converged"
    assert fit["f"] in [pytest.approx(minimum, rel=1e-4) for minimum in (0.0063936, 0.0064354)]


def test_heat_inverse(tmp_path):
    folder = copy_of("heat-inverse", tmp_path)
    build = ["gfortran", "-O2", "-ffp-contract=off", "-o", "heat", "heat.f90"]
    subprocess.check_call(build, cwd=folder)
    assert run(folder, "--max-evaluations", "680")["f"] < 0.00565
    result = run(folder)
    assert result["stop"] == "converged"
    assert result["f"] < 0.00265

    fit = run(folder, problem="fit.toml")
    assert fit["stop"] == "converged"
    assert fit["f"] == pytest.approx(0.0026267, rel=1e-3)
    assert fit["evaluations"] < 3783 / 3


def test_truss(tmp_path):
    folder = copy_of("truss", tmp_path)
    result = run(folder, "--width", "11", "--max-evaluations", "400", workers=2)
    assert (result["stop"], result["feasible"], result["failures"]) == ("converged", True, 0)
    assert result["f"] < 5080
    # The kept folder is the result's, and its own files bear the limits out.
    for name, limit in [("stress", 25e3), ("displacement", 2)]:
        kept = [
            float(word) for word in (folder / f"problem.run/best/{name}.txt").read_text().split()
        ]
        assert kept == result["outputs"][name]
        assert max(map(abs, kept)) <= limit


def test_truss_from_a_catalogue(tmp_path):
    folder = copy_of("truss", tmp_path)
    flags = ("--width", "11", "--max-evaluations", "1100")
    result = run(folder, *flags, problem="catalogue.toml", workers=2)
    assert result["feasible"]
    assert result["f"] < 5600
    sections = {float(word) for word in (folder / "sections.txt").read_text().split()}
    rows = (folder / "catalogue.run/history.csv").read_text().splitlines()[1:]
    designs = [tuple(map(float, row.split(",")[:10])) for row in rows]
    assert len(set(designs)) == len(designs)
    assert {area for design in designs for area in design} <= sections


def test_antenna(tmp_path):
    folder = copy_of("antenna", tmp_path)
    result = run(folder, "--width", "12", "--max-evaluations", "1000", workers=2)
    assert result["success"] and result["feasible"]
    assert -result["f"] >= 11.85


def test_opamp(tmp_path):
    result = run(copy_of("opamp", tmp_path), "--width", "60", workers=2)
    assert result["success"] and result["feasible"]
    assert result["f"] == max(result["outputs"]["pw"].values()) < 0.67
    assert len(result["limits"]) == 35


def test_beam(tmp_path):
    folder = copy_of("beam", tmp_path)
    sample = ["zosah", "sample", "problem.toml", "--json", "-n"]
    effects = json.loads(subprocess.check_output([*sample, "30"], cwd=folder))["effects"]
    assert effects["mass"]["wall"] > 0.7 and effects["sag"]["height"] > 0.4
    assert run(folder)["margin_cost"] == pytest.approx(1.63, abs=0.05)
    draws = json.loads(subprocess.check_output([*sample, "200", "--scatter"], cwd=folder))
    assert draws["yield"] > 0.97


def test_kinetics(tmp_path):
    result = run(copy_of("kinetics", tmp_path))
    assert result["success"]
    for name, truth in {"rate1": 0.08, "rate2": 0.02, "energy2": 70, "charge[hot]": 1.08}.items():
        assert abs(result["x"][name] - truth) < 3 * result["standard_errors"][name] < truth / 5
    assert result["noise_levels"] == pytest.approx({"A": 0.005, "B": 0.015}, rel=0.4)


def test_aquifer(tmp_path):
    result = run(copy_of("aquifer", tmp_path), "--width", "16", "--samples", "200", workers=2)
    assert result["success"]
    # The field that gave the measurements has these.
    for name, truth in {"well": 3.31, "marsh": 0.614}.items():
        low, _, high = result["output_quantiles"][name]
        before = result["prior_output_quantiles"][name]
        assert low < truth < high
        assert high - low < 0.7 * (before[2] - before[0])


def test_pest(tmp_path):
    result = run(copy_of("pest", tmp_path), "--samples", "100", problem="strip.pst", workers=2)
    assert result["success"]
    # The zones that gave the measurements have this head.
    low, _, high = result["output_quantiles"]["pumped"]
    assert low < 10.99 < high


@pytest.mark.skipif(not shutil.which("mf6"), reason="MODFLOW 6 is not on the PATH")
def test_groundwater(tmp_path):
    folder = copy_of("groundwater", tmp_path)
    assert run(folder, "--max-evaluations", "35", "--out", "narrow", workers=1)["f"] < 37.5
    result = run(folder, workers=9)
    assert result["evaluations"] <= 400
    assert "k_corner" in result["undetermined"]
    assert result["x"]["k_mid"] == pytest.approx(6.03, abs=0.05)
    assert result["standard_errors"]["k_mid"] == pytest.approx(0.1, rel=0.3)

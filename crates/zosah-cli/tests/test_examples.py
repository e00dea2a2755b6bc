"""The examples under their real simulators. It needs `zosah`, `ngspice` and `gfortran`."""

import json
import shutil
import subprocess
from pathlib import Path

EXAMPLES = Path(__file__).parents[3] / "examples"


def copy_of(name, tmp_path):
    return shutil.copytree(EXAMPLES / name, tmp_path / name, ignore=shutil.ignore_patterns("*.run"))


def run(folder, *flags):
    command = ["zosah", "run", "problem.toml", "--workers", "8", "--json", "--quiet", *flags]
    result = json.loads(subprocess.check_output(command, cwd=folder))
    print(folder.name, *flags, {key: value for key, value in result.items() if key != "x"})
    return result


def test_lc_filter(tmp_path):
    folder = copy_of("lc-filter", tmp_path)
    assert run(folder, "--max-evaluations", "480")["f"] < 0.00759
    # Going on from the journal ends where an unbroken run does.
    assert run(folder)["stop"] in ("converged", "stalled")


def test_heat_inverse(tmp_path):
    folder = copy_of("heat-inverse", tmp_path)
    build = ["gfortran", "-O2", "-ffp-contract=off", "-o", "heat", "heat.f90"]
    subprocess.check_call(build, cwd=folder)
    assert run(folder, "--max-evaluations", "680")["f"] < 0.00565
    result = run(folder)
    assert result["stop"] == "converged"
    assert result["f"] < 0.00265

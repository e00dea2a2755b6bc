"""Installs as a user would, outside the checkout. These build the package: pytest -m install"""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

pytestmark = pytest.mark.install

CHECKOUT = Path(__file__).parents[3]
PROGRAM = """
import os, zosah
assert zosah.__file__.startswith(os.getcwd())
assert {"py.typed", "_native.pyi"} <= set(os.listdir(zosah.__path__[0]))
assert abs(zosah.minimize(lambda x: (x[0] - 3) ** 2, [0], workers=2).x[0] - 3) < 1e-3
"""
# The fit of examples/cooling/fit.toml, with the same simulator.
FIT = """
import json, subprocess, numpy as np, zosah
minutes, measured = np.loadtxt("cooling/measured.csv", delimiter=",", skiprows=1).T
names = "convection", "evaporation", "steepness", "room"

def simulate(minutes, *constants):
    deck = "".join(f"{name} = {value}\\n" for name, value in zip(names, constants))
    table = subprocess.check_output(["awk", "-f", "cooling/tea.awk"], input=deck, text=True)
    return np.interp(minutes, *np.loadtxt(table.splitlines()[1:], delimiter=",").T)

bounds = [0.001, 0, 5, 5], [0.2, 0.2, 40, 35]
x, covariance = zosah.curve_fit(
    simulate, minutes, measured, [0.05, 0.01, 20, 15], 0.2, True, bounds=bounds, workers=2, width=5
)
errors = np.sqrt(np.diag(covariance))
print(json.dumps({"x": dict(zip(names, x)), "standard_errors": dict(zip(names, errors))}))
"""


def run(*command, cwd):
    # An unoptimised build beside the checkout's own spares compiling the dependencies again.
    unoptimised = "--profile dev --config profile.dev.package.zosah-core.opt-level=0"
    quick = {"CARGO_TARGET_DIR": str(CHECKOUT / "target"), "MATURIN_PEP517_ARGS": unoptimised}
    environment = os.environ | quick | {"PYTHONPATH": ""}
    return subprocess.check_output(command, cwd=cwd, env=environment, text=True)


def install_and_minimise(requirement, folder):
    python = folder / "venv" / "bin" / "python"
    run(sys.executable, "-m", "venv", "--without-pip", "venv", cwd=folder)
    pip = (sys.executable, "-m", "pip", "--python", python)
    run(*pip, "install", "--quiet", "--no-compile", requirement, cwd=folder)
    run(python, "-c", PROGRAM, cwd=folder)
    assert run(python.with_name("zosah"), "--version", cwd=folder).startswith("zosah ")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    portable = "--zig", "--compatibility", "manylinux_2_28"
    run("maturin", "build", "--quiet", *portable, "--out", folder, cwd=CHECKOUT)
    (built,) = folder.glob("zosah-*-abi3-manylinux_2_28_*.whl")
    return built


def test_the_wheel_needs_no_more_than_glibc_2_28(wheel, tmp_path):
    with zipfile.ZipFile(wheel) as archive:
        library = archive.extract("zosah/_native.abi3.so", tmp_path)
    symbols = run("nm", "--dynamic", "--undefined-only", library, cwd=tmp_path)
    assert max(map(int, re.findall(r"@GLIBC_2\.(\d+)", symbols))) <= 28
    # What that glibc lacks would be left without a version, as Python's own symbols are.
    assert re.findall(r" U (?!_?Py)([^@\s]+)$", symbols, re.MULTILINE) == []


def test_the_wheel_has_its_licences_and_a_description_that_stands_alone(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = {Path(name).name: name for name in archive.namelist()}
        description = archive.read(names["METADATA"]).decode()
    assert {"LICENSE-APACHE", "LICENSE-MIT"} <= set(names)
    assert "zosah.least_squares" in description
    assert re.findall(r"\]\((?!https://).*?\)", description) == []


def test_from_a_wheel(wheel, tmp_path):
    install_and_minimise(wheel, tmp_path)
    shutil.copytree(
        CHECKOUT / "examples/cooling", tmp_path / "cooling", ignore=shutil.ignore_patterns("*.run")
    )
    for command in ["python", "-c", FIT], ["zosah", "run", "cooling/fit.toml", "-j", "5", "--json"]:
        fit = json.loads(run(tmp_path / "venv/bin" / command[0], *command[1:], cwd=tmp_path))
        for name, value, error in ("convection", 0.0197, 0.0018), ("room", 20.4, 1.6):
            assert fit["x"][name] == pytest.approx(value, abs=error / 10)
            assert fit["standard_errors"][name] == pytest.approx(error, rel=0.1)


def test_from_a_git_url(tmp_path):
    install_and_minimise(f"git+{CHECKOUT.as_uri()}", tmp_path)

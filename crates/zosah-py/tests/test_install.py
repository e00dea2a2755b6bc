"""Installs as a user would, outside the checkout. These build the package: pytest -m install"""

import os
import subprocess
import sys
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


def run(*command, cwd):
    # An unoptimised build beside the checkout's own spares compiling the dependencies again.
    quick = {"CARGO_TARGET_DIR": str(CHECKOUT / "target"), "MATURIN_PEP517_ARGS": "--profile dev"}
    subprocess.run(command, cwd=cwd, env=os.environ | quick | {"PYTHONPATH": ""}, check=True)


def install_and_minimise(requirement, folder):
    python = folder / "venv" / "bin" / "python"
    run(sys.executable, "-m", "venv", "--without-pip", "venv", cwd=folder)
    pip = (sys.executable, "-m", "pip", "--python", python)
    run(*pip, "install", "--quiet", "--no-compile", requirement, cwd=folder)
    run(python, "-c", PROGRAM, cwd=folder)


def test_from_a_wheel(tmp_path):
    run(sys.executable, "-m", "maturin", "build", "--quiet", "--out", tmp_path, cwd=CHECKOUT)
    (wheel,) = tmp_path.glob("zosah-*-abi3-*.whl")
    install_and_minimise(wheel, tmp_path)


def test_from_a_git_url(tmp_path):
    install_and_minimise(f"git+{CHECKOUT.as_uri()}", tmp_path)

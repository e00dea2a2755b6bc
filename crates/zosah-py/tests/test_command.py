"""The command that the package carries must act as the compiled one does."""

import json
import os
import signal
import subprocess
import sysconfig
from pathlib import Path

import psutil
import pytest

ZOSAH = Path(sysconfig.get_path("scripts")) / "zosah"


@pytest.fixture
def problem(tmp_path):
    def write(command):
        text = f"command = {json.dumps(command + ' # {{a}}')}\n[parameters]\na = {{ start = 2 }}\n"
        (tmp_path / "problem.toml").write_text(text)
        return [ZOSAH, "run", tmp_path / "problem.toml", "--json", "--max-evaluations", "1"]

    return write


@pytest.fixture
def hanging(problem, tmp_path, wait_until):
    """A run, and the id of a process that its simulator has started."""
    log = tmp_path / "log"
    for name in ("signal", "runpy"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('this file is the user\\'s')")
    command = problem(f"sleep 300 & echo $! > '{log}'; wait")
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as run:
        try:
            wait_until(lambda: log.exists() and log.read_text().strip())
            yield run, int(log.read_text())
        finally:
            run.kill()


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGUSR1])
def test_a_signal_stops_the_run_cleanly(hanging, is_gone, wait_until, sent):
    run, simulator = hanging
    run.send_signal(sent)
    assert json.loads(run.communicate()[0])["stop"] == "interrupted"
    assert run.returncode == 75
    wait_until(lambda: is_gone(simulator))


def test_no_simulator_outlives_a_kill(hanging, is_gone, wait_until):
    run, simulator = hanging
    children = psutil.Process(run.pid).children()
    (watcher,) = (child for child in children if "simulator-watcher" in child.cmdline())
    assert "zosah" not in " ".join([watcher.name(), *watcher.cmdline()[1:]])
    run.kill()
    wait_until(lambda: is_gone(simulator) and is_gone(watcher.pid))


@pytest.mark.parametrize("locale", [{}, {"LC_CTYPE": "POSIX"}])
def test_a_simulator_inherits_nothing_from_python(problem, tmp_path, locale):
    show = 'echo "${LC_CTYPE-unset} ${ZOSAH_COMMAND-unset}"; grep SigIgn /proc/self/status'
    environment = {"PATH": os.environ["PATH"]} | locale
    subprocess.run(problem(f"({show}) > '{tmp_path}/seen'; echo 1"), env=environment, check=True)
    *variables, _, ignored = (tmp_path / "seen").read_text().split()
    assert variables == [locale.get("LC_CTYPE", "unset"), "unset"]
    assert not int(ignored, 16) & (1 << signal.SIGXFSZ - 1 | 1 << signal.SIGPIPE - 1)


def test_closed_streams_leave_the_run_folder_whole(problem):
    command = problem("echo 5")
    subprocess.run(["sh", "-c", '"$@" <&- >&- 2>&-', "sh", *command], check=True)
    again = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert (again["f"], again["evaluations"]) == (5, 1)


@pytest.mark.parametrize(("arguments", "status"), [("--version", 0), ("run none", 2), ("fly", 2)])
def test_exit_statuses_without_an_import_of_numpy(arguments, status):
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    done = subprocess.run([ZOSAH, *arguments.split()], capture_output=True, env=environment)
    assert done.returncode == status
    assert b"_zosah_command" in done.stderr and b"numpy" not in done.stderr

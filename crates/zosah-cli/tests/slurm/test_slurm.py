"""The recipes of docs/cluster.md, word for word, on a real Slurm. `.ci/slurm` runs them."""

import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ROOT = HERE.parents[3]
PAGE = (ROOT / "docs/cluster.md").read_text()
SCRIPTS = ["requeue.sbatch", "ranks.sbatch", "sbatch-wait", "solver.sbatch"]

PLAIN = 'command = "./solver input.txt"'
MPIRUN = 'command = "mpirun -n 4 ./solver input.txt"'
STEP = 'command = "srun --nodes=1 --ntasks=1 --exact ./solver input.txt"'
MPI_STEP = 'command = "srun --nodes=1 --ntasks=4 --exact --mpi=pmix ./solver input.txt"'
SBATCH = 'command = "./sbatch-wait solver.sbatch"'

ONE_NODE = "sbatch requeue.sbatch problem.toml"
STEPS = "sbatch --nodes=4 --ntasks=128 --cpus-per-task=1 requeue.sbatch problem.toml --workers"
RANKS = "sbatch ranks.sbatch problem.toml --workers"
LOGIN = "zosah run problem.toml --workers 20"

# How zosah is started, the problem's command, and the simulator's ranks: 0 if it has no MPI.
IN_A_JOB = {
    "one node": (ONE_NODE, PLAIN, 0),
    "one node, mpirun": (f"{ONE_NODE} --workers 8", MPIRUN, 4),
    "steps": (f"{STEPS} 128", STEP, 0),
    "steps, MPI": (f"{STEPS} 32", MPI_STEP, 4),
    "ranks": (f"{RANKS} 32", PLAIN, 0),
    "ranks, MPI alone": (f"{RANKS} 32", PLAIN, 1),
    "ranks, mpirun": (f"{RANKS} 8", MPIRUN, 4),
}
ON_THE_LOGIN_NODE = {"jobs": (LOGIN, SBATCH, 0), "jobs, MPI": (LOGIN, SBATCH, 4)}
FLAGS = ["--width", "4", "--max-evaluations", "16", "--json"]
REST = """
link = ["solver", "solver.sbatch"]
templates = { "input.txt" = "input.tmpl" }
objective = { label = "cost =" }
parameters = { a = { start = 1 }, b = { start = 1 } }
"""


def test_the_manual_shows_these_scripts_and_recipes_and_no_others():
    assert re.findall(r"\.\./examples/([\w.-]*sbatch[\w-]*)", PAGE) == SCRIPTS
    recipes = (IN_A_JOB | ON_THE_LOGIN_NODE).values()
    lines = re.findall(r"^(?:command =|sbatch|zosah run problem.toml) .*", PAGE, re.MULTILINE)
    assert set(lines) == {line for recipe in recipes for line in recipe[:2]}


def run(*command, **keywords):
    return subprocess.check_output(command, text=True, **keywords).strip()


def wait_until(condition):
    deadline = time.monotonic() + 240
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.3)


@pytest.fixture(scope="module")
def slurm():
    # The path of a socket must be short.
    with tempfile.TemporaryDirectory() as state, pytest.MonkeyPatch.context() as patch:
        patch.setenv("SLURM_CONF", f"{state}/slurm.conf")
        patch.setenv("OMPI_ALLOW_RUN_AS_ROOT", "1")
        patch.setenv("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1")
        patch.setenv("OMPI_MCA_btl_tcp_if_include", "lo")
        try:
            subprocess.run([HERE / "cluster", "start", state], check=True)
            wait_until(lambda: run("sinfo", "--noheader", "--format=%D %T") == "4 idle")
            yield
        finally:
            subprocess.run([HERE / "cluster", "stop", state], check=True)


class Study:
    """A user's folder, set up by one recipe."""

    def __init__(self, folder, start, command, ranks):
        self.folder, self.start, self.ranks = folder, [*shlex.split(start), *FLAGS], ranks
        self.place = {"cwd": folder, "env": os.environ | {"FOLDER": str(folder)}}
        for name in SCRIPTS:
            shutil.copy(ROOT / "examples" / name, folder)
        (folder / "held").mkdir()
        (folder / "input.tmpl").write_text("{{a}} {{b}}\n")
        (folder / "problem.toml").write_text(PLAIN + REST)
        run("cc", HERE / "solver.c", "-o", folder / "solver")
        self.unbroken = json.loads(
            run("zosah", "run", "problem.toml", "--quiet", "--out", "local", *FLAGS, **self.place)
        )
        assert self.unbroken["f"] < 9, "no better than the start"
        (folder / "log").unlink()
        (folder / "problem.toml").write_text(command + REST)
        if ranks:
            run("mpicc", "-DWITH_MPI", HERE / "solver.c", "-o", folder / "solver")

    def submit(self):
        self.job = run(*self.start, **self.place).split()[-1]

    def field(self, name):
        return re.search(rf"\b{name}=(\S+)", run("scontrol", "show", "job", self.job))[1]

    def ending(self):
        wait_until(lambda: not run("squeue", "--noheader", "--job", self.job))
        print(self.output())
        return self.field("JobState"), self.field("ExitCode"), self.field("Restarts")

    def output(self):
        return (self.folder / f"slurm-{self.job}.out").read_text()

    def result(self):
        return json.loads(re.findall(r"^\{.*", self.output(), re.MULTILINE)[-1])

    def log(self):
        return [line.split() for line in (self.folder / "log").read_text().splitlines()]

    def hold(self, start):
        """Starts the run, and returns once two simulators hang at the same time."""
        (self.folder / "hold").touch()
        started = start()
        wait_until(lambda: len(self.held()) >= 2)
        return started

    def held(self):
        return [path.name for path in (self.folder / "held").iterdir()]

    def wait_for_the_held_to_end(self):
        wait_until(lambda: not any(Path("/proc", pid, "cwd").exists() for pid in self.held()))
        (self.folder / "hold").unlink()


@pytest.fixture
def study(slurm, tmp_path, request):
    yield Study(tmp_path, *(IN_A_JOB | ON_THE_LOGIN_NODE)[request.param])
    run("scancel", "--partition=all")


def recipes(names):
    parametrize = pytest.mark.parametrize("study", names, indirect=True)
    return lambda test: pytest.mark.slurm(parametrize(test))


@recipes(IN_A_JOB)
def test_a_finished_job_reports_success(study):
    study.submit()
    assert study.ending() == ("COMPLETED", "0:0", "0")
    assert study.result() == study.unbroken
    assert {int(size) for _, size in study.log()} == {max(study.ranks, 1)}


@recipes(IN_A_JOB)
def test_a_failed_job_reports_failure(study):
    (study.folder / "broken").touch()
    study.submit()
    assert study.ending() == ("FAILED", "1:0", "0")
    assert "no licence" in study.output()


@recipes(IN_A_JOB)
def test_a_job_that_nears_its_limit_is_requeued_and_ends_with_the_same_bits(study):
    study.hold(study.submit)
    # Less than the script's 120 s are then left, so Slurm sends its warning.
    run("scontrol", "update", f"JobId={study.job}", "TimeLimit=2")
    study.wait_for_the_held_to_end()
    wait_until(lambda: study.field("Restarts") == "1")
    run("scontrol", "update", f"JobId={study.job}", "TimeLimit=60")
    assert study.ending() == ("COMPLETED", "0:0", "1")
    assert study.result() == study.unbroken
    # A resume evaluates the best point once more.
    assert len(study.log()) == study.unbroken["evaluations"] + 1


@recipes(["one node", "steps", "ranks"])
def test_a_job_that_slurm_requeues_ends_with_the_same_bits(study):
    study.hold(study.submit)
    run("scontrol", "requeue", study.job)
    study.wait_for_the_held_to_end()
    assert study.ending() == ("COMPLETED", "0:0", "1")
    assert study.result() == study.unbroken


@recipes(["one node", "steps", "ranks"])
def test_a_cancelled_job_stays_cancelled_and_resumes_when_submitted_again(study):
    study.hold(study.submit)
    run("scancel", study.job)
    study.wait_for_the_held_to_end()
    state, _, restarts = study.ending()
    assert (state, restarts) == ("CANCELLED", "0")
    study.submit()
    assert study.ending()[0] == "COMPLETED" and study.result() == study.unbroken


@recipes(["ranks"])
def test_a_lost_rank_fails_the_job(study):
    study.hold(study.submit)
    rank = Path("/proc", study.held()[0])
    while (rank / "comm").read_text() != "zosah\n":
        rank = Path("/proc", re.search(r"PPid:\s*(\d+)", (rank / "status").read_text())[1])
    os.kill(int(rank.name), 9)
    assert study.ending()[::2] == ("FAILED", "0")


@recipes(["one node"])
def test_an_mpi_program_runs_alone_when_srun_starts_zosah(study):
    run("mpicc", "-DWITH_MPI", HERE / "solver.c", "-o", study.folder / "solver")
    for mpi in ("none", "pmix"):
        zosah = ["zosah", "run", "problem.toml", "--out", mpi, *FLAGS]
        assert json.loads(run("srun", f"--mpi={mpi}", *zosah, **study.place)) == study.unbroken


def queue():
    return run("squeue", "--noheader", "--format=%T").split()


@recipes(ON_THE_LOGIN_NODE)
def test_a_job_for_each_evaluation(study):
    if not study.ranks:
        script = study.folder / "solver.sbatch"
        script.write_text(script.read_text().replace("--ntasks=4", "--ntasks=1"))

    def start():
        return subprocess.Popen(study.start, stdout=subprocess.PIPE, **study.place)

    (study.folder / "broken").touch()
    assert start().wait() == 1
    (study.folder / "broken").unlink()

    zosah = study.hold(start)
    zosah.terminate()
    assert zosah.wait() == 75
    wait_until(lambda: not queue())
    study.wait_for_the_held_to_end()

    assert json.loads(run(*study.start, **study.place)) == study.unbroken
    assert {int(size) for _, size in study.log()} == {max(study.ranks, 1)}


@pytest.mark.parametrize("stop", ["terminate", "kill"])
@recipes(["jobs"])
def test_stopping_zosah_cancels_its_queued_jobs_and_no_others(study, stop):
    other = run("sbatch", "--parsable", "--hold", "--wrap", "true", **study.place)
    with open(study.folder / "solver.sbatch", "w") as script:
        script.write("#!/bin/sh\n#SBATCH --begin=now+1hour\ntrue\n")
    zosah = subprocess.Popen(study.start, **study.place)
    wait_until(lambda: queue().count("PENDING") >= 2)
    getattr(zosah, stop)()
    zosah.wait()
    wait_until(lambda: run("squeue", "--noheader", "--format=%i") == other)

import signal
import subprocess
import sys
import textwrap
import time

import psutil
import pytest


@pytest.fixture
def wait_until():
    def wait(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, "waited in vain"
            time.sleep(0.02)

    return wait


@pytest.fixture
def is_gone():
    def gone(pid):
        try:
            return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return gone


def heed_interrupts():
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@pytest.fixture
def script(tmp_path):
    """Starts a program in `tmp_path`, in a process group of its own."""
    started = []

    def start(source):
        (tmp_path / "main.py").write_text(textwrap.dedent(source))
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        command = [sys.executable, "main.py"]
        # Tests that run as a background job would pass on that they ignore Ctrl-C.
        own = {"start_new_session": True, "preexec_fn": heed_interrupts}
        started.append(subprocess.Popen(command, cwd=tmp_path, **own, **pipes))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture
def failing_once():
    """Makes a bowl around (2, 2) that calls `fail` at one point."""

    def make(marker, fail):
        def fun(x):
            if x.any() and not marker.exists():
                try:
                    marker.touch(exist_ok=False)
                except FileExistsError:
                    pass  # Another worker was first.
                else:
                    fail()
            return ((x - 2) ** 2).sum()

        return fun

    return make

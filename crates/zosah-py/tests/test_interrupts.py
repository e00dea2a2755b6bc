import os
import signal

import pytest

import zosah

# It has no `if __name__ == "__main__"`, which workers must not need.
PROGRAM = """
    import os, subprocess, zosah

    def fun(x):
        if x.any():
            with subprocess.Popen(["sleep", "300"]) as simulator:
                open(f"{{simulator.pid}}.pid", "w").close()
                open(f"{{os.getpid()}}.pid", "w").close()
                simulator.wait()
            return float("nan")
        return (x[0] - 2) ** 2 + (x[1] - 2) ** 2

    try:
        zosah.minimize(fun, [0, 0], workers={workers}, journal="run.journal")
    except KeyboardInterrupt as interrupt:
        print(interrupt.result.stop, interrupt.result.fun)
"""


@pytest.mark.parametrize(
    ("workers", "send", "number"),
    [
        (3, os.kill, signal.SIGINT),
        (3, os.killpg, signal.SIGINT),
        (1, os.killpg, signal.SIGINT),
        (3, os.killpg, signal.SIGTERM),
        (3, os.kill, signal.SIGKILL),
    ],
)
def test_a_signal_loses_nothing_and_leaves_no_process(
    tmp_path, script, wait_until, is_gone, workers, send, number
):
    def pids():
        return [int(path.stem) for path in tmp_path.glob("*.pid")]

    journal = tmp_path / "run.journal"
    program = script(PROGRAM.format(workers=workers))
    wait_until(lambda: len(pids()) >= 2 and '"value":8.0' in journal.read_text())
    send(program.pid, number)
    output, errors = program.communicate(timeout=60)
    if number == signal.SIGINT:
        assert (output, errors) == ("interrupted 8.0\n", "")
    wait_until(lambda: all(map(is_gone, pids())))
    with zosah.Solver([0, 0], journal=journal) as resumed:
        assert resumed.result().history.fun.tolist() == [8]


# Holds up each worker process that imports it, until the file `go` appears.
PAUSE = """
import os, sys, time

if "--process-name" in sys.orig_argv:
    open(f"{os.getpid()}.pid", "w").close()
    while not os.path.exists("go"):
        time.sleep(0.01)

def fun(x):
    time.sleep(300)
"""


@pytest.mark.parametrize("module", ["sitecustomize", "model"], ids=["starting", "loading"])
def test_ctrl_c_is_quiet_while_workers_are_not_yet_ready(
    tmp_path, monkeypatch, script, wait_until, is_gone, module
):
    (tmp_path / f"{module}.py").write_text(PAUSE)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    program = script(f"""
        import zosah
        from {module} import fun

        try:
            zosah.minimize(fun, [0, 0], workers=2)
        except KeyboardInterrupt as interrupt:
            print(interrupt.result.stop, interrupt.result.nfev)
    """)
    wait_until(lambda: len(list(tmp_path.glob("*.pid"))) == 2)
    os.killpg(program.pid, signal.SIGINT)
    (tmp_path / "go").touch()
    assert program.communicate(timeout=60) == ("interrupted 0\n", "")
    wait_until(lambda: all(is_gone(int(path.stem)) for path in tmp_path.glob("*.pid")))


def test_ctrl_c_is_raised_while_the_workers_close(tmp_path, script, wait_until):
    program = script("""
        import atexit, os, time, zosah

        def linger():
            open("closing", "w").close()
            time.sleep(1.5)

        def fun(x):
            atexit.register(linger)
            return x @ x

        try:
            zosah.minimize(fun, [1, 1], workers=2, max_evaluations=1)
        except KeyboardInterrupt as interrupt:
            print("raised after", interrupt.result.nfev)
    """)
    wait_until((tmp_path / "closing").exists)
    os.killpg(program.pid, signal.SIGINT)
    assert program.communicate(timeout=60) == ("raised after 1\n", "")


def test_a_worker_that_holds_the_interpreter_ends_with_a_killed_caller(
    tmp_path, script, wait_until, is_gone
):
    program = script("""
        import ctypes, os, zosah

        def fun(x):
            open(f"{os.getpid()}.pid", "w").close()
            ctypes.PyDLL(None).sleep(100)

        zosah.minimize(fun, [0], workers=2, width=1)
    """)
    wait_until(lambda: any(tmp_path.glob("*.pid")))
    program.kill()
    wait_until(lambda: all(is_gone(int(path.stem)) for path in tmp_path.glob("*.pid")))

"""The `zosah` command, which is compiled into `zosah._native`.

This is no part of the package `zosah`, whose import of NumPy would slow every call of the command.
"""

import os
import signal
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec

# The path goes by the environment, so that the watcher of the simulators survives `pkill -f zosah`.
AGAIN = "import os, runpy; runpy.run_path(os.environ['ZOSAH_COMMAND'], run_name='__main__')"


def main() -> int:
    undo_start_of_python()
    return run(sys.argv)


def run(arguments: list[str]) -> int:
    package = os.path.join(os.path.dirname(os.path.dirname(__file__)), "zosah")
    if (spec := PathFinder.find_spec("zosah._native", [package])) is None or spec.loader is None:
        raise ImportError(f"{package} lacks its compiled part: install zosah again")
    native = module_from_spec(spec)
    spec.loader.exec_module(native)
    python = os.path.realpath(sys.executable)
    status: int = native.command(
        arguments, python, ["-S", "-c", AGAIN], [("ZOSAH_COMMAND", __file__)]
    )
    return status


def undo_start_of_python() -> None:
    """Leaves the process as a compiled program would find it, since simulators inherit all this."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    # A closed standard stream would hand its number to the journal, and messages would go there.
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)
    # In the C locale, Python sets LC_CTYPE. Linux still has the environment as it was given.
    if os.path.exists("/proc/self/environ"):
        with open("/proc/self/environ", "rb") as file:
            given = [entry for entry in file.read().split(b"\0") if entry.startswith(b"LC_CTYPE=")]
        os.environb.pop(b"LC_CTYPE", None)
        os.environb.update(entry.partition(b"=")[::2] for entry in given)


if __name__ == "__main__":
    sys.exit(run(sys.argv[1:]))

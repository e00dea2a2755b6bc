"""Installs libzosah, then builds and runs programs against it, all outside the checkout.

`.ci/tools` installs the compilers, `.ci/embedding` builds the Rust programs, and `.ci/python` the
package.
"""

import json
import math
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

CRATE = Path(__file__).parents[1]
ROOT = CRATE.parents[1]
ZOSAH = ROOT / "target/debug/zosah"
COMMON_FLAGS = "-Wall -Wextra -Werror -pedantic -ffp-contract=off -g"
COMPILERS = {
    ".c": "cc -std=c99 -Wno-unused-parameter",
    ".cpp": "c++ -std=c++20",
    ".f90": "gfortran -std=f2008 -Wno-unused-dummy-argument -Wno-compare-reals -Wno-uninitialized "
    "-fcheck=bounds,pointer -fopenmp -fstack-arrays -ffpe-trap=invalid,zero,overflow",
}
VALGRIND = shlex.split(
    "valgrind -q --error-exitcode=9 --leak-check=full --errors-for-leak-kinds=definite"
)
MPIRUN = shlex.split("mpirun --allow-run-as-root --oversubscribe --timeout 120")


def run(*command, **keywords):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **keywords)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """It is moved after the install, to a path with a space."""
    folder = tmp_path_factory.mktemp("prefix")
    run(CRATE / "install", "--debug", "first", cwd=folder)
    return (folder / "first").rename(folder / "my libraries")


def pkg_config(prefix, *arguments):
    environment = os.environ | {"PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}
    return shlex.split(run("pkg-config", *arguments, "zosah", env=environment))


@pytest.fixture
def build(prefix, tmp_path):
    """Builds one of the test programs, by pkg-config."""

    def build(name, *extra_flags, text=None):
        source = tmp_path / name
        source.write_text(text or (CRATE / "tests/programs" / name).read_text())
        module = pkg_config(prefix, "--variable=fortran_source") if source.suffix == ".f90" else []
        program = tmp_path / name.replace(".", "_")
        flags = pkg_config(prefix, "--cflags", "--libs")
        compiler = f"{COMPILERS[source.suffix]} {COMMON_FLAGS}".split() + list(extra_flags)
        run(*compiler, *module, source, "-o", program, *flags, "-lm", cwd=tmp_path)
        return program

    return build


@pytest.fixture
def example(prefix, tmp_path):
    """Builds a folder of examples, by find_package."""

    def example(name):
        source = shutil.copytree(ROOT / "examples" / name, tmp_path / name)
        settings = [f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_BUILD_TYPE=RelWithDebInfo"]
        run("cmake", "-S", source, "-B", source / "build", *settings)
        run("cmake", "--build", source / "build")
        return source / "build"

    return example


def test_the_c_interface(build, prefix, tmp_path):
    program = build("interface.c")
    assert run(program, cwd=tmp_path).split() == pkg_config(prefix, "--modversion")
    spans = json.loads((tmp_path / "trace.json").read_text())
    assert {"run", "batch", "evaluation"} <= {span["name"] for span in spans}
    (tmp_path / "run.journal").unlink()
    run(*VALGRIND, program, cwd=tmp_path)


def test_the_cpp_interface(build, tmp_path):
    run(*VALGRIND, build("interface.cpp"), cwd=tmp_path)


@pytest.mark.parametrize("flags", ["-O0", "-O2 -fdefault-integer-8"])
def test_the_fortran_interface(build, tmp_path, flags):
    program = build("interface.f90", *flags.split())
    run(program, cwd=tmp_path)
    without_stat = subprocess.run([program, "fail"], capture_output=True, text=True, check=False)
    assert without_stat.returncode == 1
    assert without_stat.stderr.startswith("zosah: ")


@pytest.mark.parametrize("name", ["straggler.c", "straggler.f90"])
def test_the_report_tells_of_a_slow_evaluation(build, name):
    numbers = [float(word) for word in run(build(name)).split()]
    (late, abandoned, waited), (eager_late, _, eager_waited) = numbers[:3], numbers[3:]
    assert late == abandoned == 0 and waited > 0.5
    assert eager_late >= 1 and eager_waited == 0


@pytest.mark.parametrize("suffix", COMPILERS)
def test_only_a_good_run_says_what_is_left_to_gain(build, suffix):
    (early_stop, _, unknown), (stop, x, left) = map(
        str.split, run(build("rough" + suffix)).splitlines()
    )
    assert early_stop == "budget" and math.isnan(float(unknown))
    assert stop == "good" and (float(x) - 3) ** 2 <= float(left) < 1


@pytest.mark.parametrize(("page", "suffix"), [("c", "c"), ("cpp", "cpp"), ("fortran", "f90")])
def test_the_programs_of_each_page(build, page, suffix):
    text = (ROOT / f"docs/{page}.md").read_text()
    programs = re.findall(rf"```{page}\n((?:#include|module).*?)```", text, re.DOTALL)
    printed = ["converged", "slope 1.970 +- 0.055", "13.57 by 54.29, feasible"]
    for i, (program, words) in enumerate(zip(programs, printed, strict=True)):
        assert words in run(build(f"program_{i}.{suffix}", text=program))


@pytest.mark.parametrize("suffix", COMPILERS)
@pytest.mark.parametrize("name", ["fit", "design"])
def test_fits_and_designs(build, name, suffix):
    run(*([] if suffix == ".f90" else VALGRIND), build(name + suffix))


def test_the_c_examples(example):
    programs = example("c")
    assert re.search(
        r"damping 0\.(7000|6999)\d \+- 0\.0000[1-9]", run(*VALGRIND, programs / "fit_decay")
    )
    two_threads = os.environ | {"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"}
    assert "converged" in run(*VALGRIND, programs / "ask_tell", env=two_threads)
    assert "libzosah" in run("ldd", programs / "fit_decay")
    assert "libzosah" not in run("ldd", programs / "ask_tell")


def test_the_cpp_example(example):
    printed = run(*VALGRIND, example("cpp") / "launch")
    assert "a wrong start: " in printed
    assert "own exception: no air" in printed


def test_the_fortran_example(example):
    assert run(example("fortran") / "calibrate").startswith("converged")


def test_the_example_with_groups_of_ranks(example):
    assert "rounds of 2 groups" in run(*MPIRUN, "-n", "4", example("mpi") / "groups")


def same_bits(build, name, from_python, from_the_command=None):
    """The numbers that the programs of this name print, which all front ends must share."""
    programs = {"Rust": ROOT / "target/debug/examples" / name}
    programs |= {suffix: build(name + suffix) for suffix in COMPILERS}
    results = {key: run(program).split() for key, program in programs.items()}
    results["Python"] = from_python()
    if from_the_command:
        results["the command"] = from_the_command(programs[".c"])
    # As text, so that NaN equals NaN.
    bits = {key: [float(number).hex() for number in result] for key, result in results.items()}
    assert bits == dict.fromkeys(bits, bits["Rust"])
    return list(map(float, results["Rust"]))


def polynomial_from_python():
    import zosah

    def polynomial(x):
        coupling = x[0] * x[1] - 1
        f = coupling * coupling + 0.5
        for i, value in enumerate(x, 1):
            f += i * ((value - 1) * (value - 1))
        return f

    result = zosah.minimize(polynomial, [0.0] * 4, seed=11, width=6)
    return [result.nfev, result.fun, *result.x]


def polynomial_from_the_command(simulator):
    problem = simulator.with_name("problem.toml")
    command = [str(simulator), "{{a}}", "{{b}}", "{{c}}", "{{d}}"]
    parameters = "".join(f"{name} = {{ start = 0 }}\n" for name in "abcd")
    problem.write_text(f"command = {json.dumps(command)}\n[parameters]\n{parameters}")
    arguments = ["--seed", "11", "--width", "6", "--json", "--out", simulator.with_name("out")]
    result = json.loads(run(ZOSAH, "run", problem, *arguments))
    return [result["evaluations"], result["f"], *(result["x"][name] for name in "abcd")]


def test_every_front_end_gives_the_same_bits(build):
    agreed = same_bits(build, "polynomial", polynomial_from_python, polynomial_from_the_command)
    assert agreed[1:] == pytest.approx([0.5, 1, 1, 1, 1], rel=1e-3)


def rational_from_python():
    import numpy as np

    import zosah

    def rational(t, a, b, c):
        return a / (1 + b * t) + c

    measured = [4.1, 2.9, 2.5, 2.2, 2.0, 1.8]
    fit = zosah.curve_fit(rational, np.arange(6), measured, seed=11, width=6, full_output=True)[2]
    return [fit.nfev, 2 * fit.cost, *fit.x, *fit.standard_errors]


def rational_from_the_command(simulator):
    problem = simulator.with_name("problem.toml")
    command = json.dumps(shlex.quote(str(simulator)) + " {{a}} {{b}} {{c}} > r.txt")
    parameters = "".join(f"{name} = {{ start = 1 }}\n" for name in "abc")
    outputs = 'r = { file = "r.txt", target = 0 }'
    problem.write_text(f"command = {command}\n[parameters]\n{parameters}[outputs]\n{outputs}")
    arguments = ["--seed", "11", "--width", "6", "--json", "--out", simulator.with_name("out")]
    fit = json.loads(run(ZOSAH, "run", problem, *arguments))
    by_name = (fit[key][name] for key in ("x", "standard_errors") for name in "abc")
    return [fit["evaluations"], fit["f"], *by_name]


def test_every_front_end_fits_to_the_same_bits(build):
    agreed = same_bits(build, "rational", rational_from_python, rational_from_the_command)
    assert len(agreed) == 8 and agreed[1] < 0.02


def forecast_from_python():
    import numpy as np

    import zosah

    def rational(x):
        curve = x[0] / (1 + x[1] * np.arange(13)) + x[2]
        return curve[:12] - [4.1, 2.9, 2.5, 2.2, 2.0, 1.8, 1.9, 1.6, 1.7, 1.5, 1.6, 1.4], curve[12:]

    options = {"prior": zosah.Prior([0, 1, 1], [np.inf, 0.5, 0.3], log=[False, True, False])}
    options |= {"noise_groups": [7] * 6 + [2] * 6, "predictions": 1, "intervals": 0.9}
    fit = zosah.least_squares(rational, [1, 1, 1], seed=11, width=6, **options)
    fit.noise_levels = [fit.noise_levels[2], fit.noise_levels[7]]
    names = "predictions prediction_errors intervals prediction_intervals unsure_ends noise_levels "
    names += "misfit negative_log_likelihood"
    return [fit.nfev, *fit.x, *(number for name in names.split() for number in np.ravel(fit[name]))]


def test_every_front_end_forecasts_to_the_same_bits(build):
    agreed = same_bits(build, "forecast", forecast_from_python)
    assert len(agreed) == 26 and agreed[12] < agreed[4] < agreed[13]


def field_from_python():
    import numpy as np

    import zosah

    places, draws = [[0, 0], [1, 0], [0, 3]], [[1, 2], [-1, 0], [0, 1], [2, -1]]
    priors = [
        zosah.Prior(0, 1, coordinates=places, length=[2, 4], kernel="gaussian", variables=range(3)),
        zosah.Prior(0, [2, 0.5], covariance=[[4, 1], [1, 2]], variables=[6, 3]),
        zosah.Prior(0, ensemble=draws, variables=[4, 5]),
    ]
    options = {"prior": priors, "absolute_sigma": True, "predictions": 1, "samples": 8}
    fit = zosah.least_squares(
        lambda x: (x[:3] + x[4:] - [1, 2, 3], [x[3] + x[6]]), [0] * 7, seed=11, width=6, **options
    )
    names = "x samples samples_sound sample_misfits sample_predictions prediction_quantiles "
    names += "prior_predictions prior_quantiles"
    return [fit.nfev, *(number for name in names.split() for number in np.ravel(fit[name]))]


def test_every_front_end_draws_fields_to_the_same_bits(build):
    agreed = same_bits(build, "field", field_from_python)
    samples, is_sound, predictions = agreed[8:64], agreed[64], agreed[73:81]
    assert is_sound and predictions == [
        a + b for a, b in zip(samples[3::7], samples[6::7], strict=True)
    ]


def test_a_large_field_stays_off_fortrans_stack(build):
    run("prlimit", "--stack=1000000", build("large_field.f90"))


def experiments_from_python():
    import numpy as np

    import zosah

    def rational(x, measured):
        return x[0] / (1 + x[2] * np.arange(len(measured))) + x[1] - measured

    cold, warm = [4.1, 2.9, 2.5, 2.2, 2.0, 1.8], [4.0, 2.2, 1.9, 1.7]
    cases = [zosah.Case((cold,), [0, 1, 2], "cold"), zosah.Case((warm,), [0, 1, 3], "warm")]
    fit = zosah.least_squares(rational, [1, 1, 1, 1], cases=cases, seed=11, width=6)
    return [fit.nfev, fit.points, 2 * fit.cost, *fit.x, *fit.standard_errors]


def experiments_from_the_command(simulator):
    problem = simulator.with_name("problem.toml")
    problem.with_name("cases.csv").write_text("case,index\ncold,0\nwarm,1\n")
    command = json.dumps(shlex.quote(str(simulator)) + " {{index}} {{a}} {{c}} {{b}} > r.txt")
    problem.write_text(f"""
        command = {command}
        cases = "cases.csv"
        [parameters]
        a = {{ start = 1 }}
        c = {{ start = 1 }}
        b = {{ start = 1, each_case = true }}
        [outputs]
        r = {{ file = "r.txt", target = 0 }}
    """)

    def numbers(out, launcher=(), flags=()):
        arguments = ["--seed", "11", "--width", "6", "--json", "--out", problem.with_name(out)]
        fit = json.loads(run(*launcher, ZOSAH, "run", problem, *arguments, *flags))
        names = "a", "c", "b[cold]", "b[warm]"
        by_name = (fit[key][name] for key in ("x", "standard_errors") for name in names)
        return [fit["evaluations"], fit["points"], fit["f"], *by_name]

    on_ranks = numbers("ranks", [*MPIRUN, "-n", "3"], ["--mpi"])
    assert on_ranks == numbers("threads")
    return on_ranks


def test_every_front_end_fits_cases_to_the_same_bits(build):
    agreed = same_bits(build, "experiments", experiments_from_python, experiments_from_the_command)
    assert len(agreed) == 11 and agreed[2] < 0.1


def beams_from_python():
    import zosah

    def beam(x):
        return x[0] * x[1], [6e6 / (x[0] * (x[1] * x[1])), x[1] / x[0]]

    free = {"bounds": [(5, 100), (5, 200)], "limits": [(None, 150), (1, 4)], "seed": 11, "width": 6}
    stock = free | {"values": [[30, 10, 12, 15, 20], None], "integrality": [False, True]}
    results = (zosah.minimize(beam, [20, 20], **options) for options in (free, stock))
    return [number for r in results for number in (r.nfev, r.fun, *r.x, *r.multipliers)]


def test_every_front_end_designs_to_the_same_bits(build):
    agreed = same_bits(build, "beam", beams_from_python)
    width = 2500 ** (1 / 3)
    assert agreed[2:4] == pytest.approx([width, 4 * width], rel=1e-5)
    assert agreed[7:10] == [780, 15, 52]


def wells_from_python():
    import zosah

    def wells(x):
        a, b = x * x - 1
        return (a * a + b * b) + (0.25 * x[0] + 0.125 * x[1])

    result = zosah.minimize(wells, [1.5, 1.5], bounds=[(-2, 2)], starts=9, width=6)
    minima = [number for m in result.minima for number in (m.fun, *m.x, m.count, m.checked)]
    return [result.starts, result.may_have_missed, *minima]


def test_every_front_end_finds_the_same_minima(build):
    agreed = same_bits(build, "wells", wells_from_python)
    assert len(agreed) == 2 + 4 * 5 and agreed[3:5] == pytest.approx([-1.03, -1.015], abs=1e-3)

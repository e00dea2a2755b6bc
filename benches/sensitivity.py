"""Halves and doubles each tuned number of the core: python benches/sensitivity.py PART [NAME ...]

PART is numbers, fits, designs, discrete or starts. A NAME is a constant, or a piece of its file's
path. It builds a copy of the workspace that reads its numbers from the environment. A number that
moves nothing either way, on any part, is a candidate for deletion.
"""

import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
COPY = ROOT / "target" / "sensitivity"
CORE = COPY / "crates" / "zosah-core" / "src"
NUMBER = re.compile(r"^(pub )?const (\w+): (f64|usize|u64) = (.+);", re.MULTILINE)


def vary(path: Path, shared: list[str]) -> list[str]:
    """Makes the file read its numbers from the environment, and returns their keys."""
    text, stem = path.read_text(), path.relative_to(CORE).with_suffix("")
    own = [name for _, name, _, _ in NUMBER.findall(text)]
    uses = re.compile(
        rf"^(?:pub )?use [^;]+;|const \w+:|\b({'|'.join(own + shared)})\b", re.MULTILINE
    )
    text = uses.sub(lambda found: f"(*{found[1]})" if found[1] else found[0], text)
    factor = rf'std::env::var("{stem}:\2").map_or(1.0, |factor| factor.parse().unwrap())'
    value = rf"((\4 as \3) as f64 * {factor}) as \3"
    lazy = rf"std::sync::LazyLock<\3> = std::sync::LazyLock::new(|| {value})"
    path.write_text(NUMBER.sub(rf"\1static \2: {lazy};", text))
    return [f"{stem}:{name}" for name in own]


def build() -> list[str]:
    """Builds the copy, and returns the keys of its numbers."""
    for folder in ("crates", "benches", "examples", "docs"):
        shutil.copytree(ROOT / folder, COPY / folder, dirs_exist_ok=True)
    for file in ("Cargo.toml", "Cargo.lock", "README.md"):
        shutil.copy(ROOT / file, COPY)
    # The numbers of `problem` are limits that users see.
    files = [path for path in sorted(CORE.glob("*/**/*.rs")) if path.parent.name != "problem"]
    shared = [name for path in files for pub, name, _, _ in NUMBER.findall(path.read_text()) if pub]
    keys = [key for path in files for key in vary(path, shared)]
    library = CORE / "lib.rs"
    library.write_text("#![allow(unused_parens)]\n" + library.read_text())
    command = "cargo build --quiet --release -p zosah-suites --example figures"
    subprocess.run(command.split(), cwd=COPY, check=True)
    return keys


def figures(part: str, factors: dict[str, str]) -> list[float]:
    """The rounds to the answer and to the stop, and the runs that solved, succeeded, and lied."""
    command = [str(COPY / "target/release/examples/figures"), part]
    run = subprocess.run(command, env=os.environ | factors, text=True, capture_output=True)
    return [float(word) for word in run.stdout.split()] or [float("nan")] * 5


def main() -> None:
    part, *wanted = sys.argv[1:]
    keys = [key for key in build() if not wanted or any(name in key for name in wanted)]
    base = figures(part, {})

    def change(key: str, factor: str) -> str:
        pairs = list(zip(figures(part, {key: factor}), base, strict=True))
        rounds = [f"{new / old - 1:+6.1%}" for new, old in pairs[:2]]
        return " ".join(rounds + [f"{new - old:+4.0f}" for new, old in pairs[2:]])

    print(f"{'':52}halved, then doubled: answer, stop, solved, succeeded, false")
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for line in pool.map(
            lambda key: f"{key:52}{change(key, '0.5')}   {change(key, '2')}", keys
        ):
            print(line, flush=True)


if __name__ == "__main__":
    main()

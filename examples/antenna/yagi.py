"""Runs nec2c on the antenna whose lengths are on standard input. Each output goes to a file."""

import re
import subprocess
from itertools import accumulate
from pathlib import Path

MEGAHERTZ = (144, 146, 148)
ELEMENTS = 6
OHMS = 50


def deck(half_lengths: list[float], places: list[float]) -> str:
    """Wires of nine segments and 3 mm radius. The second is fed at its middle."""
    cards = ["CM yagi", "CE"]
    for tag, (half, x) in enumerate(zip(half_lengths, places, strict=True), 1):
        cards.append(f"GW {tag} 9 {x:.8f} {-half:.8f} 0 {x:.8f} {half:.8f} 0 0.003")
    cards += ["GE 0", "EX 0 2 5 0 1 0"]
    for frequency in MEGAHERTZ:
        # The pattern has two directions: ahead and behind.
        cards += [f"FR 0 1 0 0 {frequency} 0", "RP 0 1 2 1000 90 0 0 180"]
    return "\n".join([*cards, "EN\n"])


def gains(lines: list[str], azimuth: int) -> list[float]:
    """In dBi, at each frequency. nec2c prints only two decimals."""
    row = re.compile(rf"\s+90\.00\s+{azimuth}\.00\s")
    return [float(line.split()[4]) for line in lines if row.match(line)]


def impedances(lines: list[str]) -> list[complex]:
    rows = [lines[at + 3].split() for at, line in enumerate(lines) if "ANTENNA INPUT" in line]
    return [complex(float(row[6]), float(row[7])) for row in rows]


def standing_wave_ratio(impedance: complex) -> float:
    reflection = abs((impedance - OHMS) / (impedance + OHMS))
    return (1 + reflection) / (1 - reflection)


def main() -> None:
    lengths = [float(word) for word in input().split()]
    places = list(accumulate(lengths[ELEMENTS:], initial=0.0))
    Path("yagi.nec").write_text(deck(lengths[:ELEMENTS], places))
    subprocess.run(["nec2c", "-i", "yagi.nec", "-o", "yagi.out"], check=True)

    lines = Path("yagi.out").read_text().splitlines()
    ahead, behind = gains(lines, 0), gains(lines, 180)
    outputs = {
        "loss": [-gain for gain in ahead],
        "front_to_back": [front - back for front, back in zip(ahead, behind, strict=True)],
        "swr": [standing_wave_ratio(impedance) for impedance in impedances(lines)],
        "boom": places[-1:],
    }
    for name, values in outputs.items():
        Path(f"{name}.txt").write_text(" ".join(f"{value:.8g}" for value in values) + "\n")


if __name__ == "__main__":
    main()

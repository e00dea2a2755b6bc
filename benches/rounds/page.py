"""Markdown tables, and their places in docs/benchmarks.md."""

from collections.abc import Iterable, Sequence
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "benchmarks.md"


def table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def publish(section: str, text: str) -> None:
    """Replaces what stands between a section's markers."""
    opening, closing = f"<!-- {section} -->\n", f"\n<!-- /{section} -->"
    before, rest = PAGE.read_text(encoding="utf-8").split(opening)
    _, after = rest.split(closing)
    PAGE.write_text(before + opening + text + closing + after, encoding="utf-8")

from collections.abc import Callable
from os import PathLike
from typing import Any, final

from ._numbers import Array
from ._objective import Outcome, Scoring
from ._progress import OnEvaluation
from ._workers import Worker

__all__ = [
    "VERSION",
    "Field",
    "JournalError",
    "Run",
    "Table",
    "command",
    "default_workers",
    "option_names",
]

VERSION: str

class JournalError(RuntimeError): ...

def command(
    arguments: list[str], python: str, first: list[str], environment: list[tuple[str, str]]
) -> int: ...
def default_workers() -> int: ...
def option_names() -> list[str]: ...

@final
class Field:
    @staticmethod
    def kernel(variables: list[int], coordinates: Array, lengths: Array, kernel: str) -> Field: ...
    @staticmethod
    def covariance(variables: list[int], matrix: Array) -> Field: ...
    @staticmethod
    def ensemble(variables: list[int], draws: Array) -> Field: ...
    def sigmas(self) -> Array: ...

@final
class Table:
    def fields(self) -> dict[str, Any]: ...
    def effects(self) -> dict[str, Any]: ...

@final
class Run:
    def __new__(
        cls,
        start: list[float],
        keywords: dict[str, Any],
        trace: str | PathLike[str] | None,
        default_workers: int,
        scoring: Scoring,
        known: list[tuple[list[float], Outcome]],
    ) -> Run: ...
    @property
    def scoring(self) -> Scoring: ...
    def ask(self, most: int | None) -> tuple[list[int], Array, list[int]] | None: ...
    def tell(self, answers: list[tuple[int, Outcome]]) -> None: ...
    def drive(
        self,
        open: Callable[[], Worker],
        inline: bool,
        on_evaluation: OnEvaluation | None,
        on_step: Callable[[dict[str, Any]], bool] | None,
    ) -> None: ...
    def patience(self) -> float | None: ...
    def advice(self) -> str | None: ...
    def close(self) -> None: ...
    def progress(self) -> dict[str, Any]: ...
    def sample(self) -> Table: ...
    def report(self) -> dict[str, Any]: ...

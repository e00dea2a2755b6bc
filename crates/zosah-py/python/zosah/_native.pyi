from collections.abc import Callable
from typing import Any, final

from ._objective import Array
from ._workers import Worker

__all__ = ["VERSION", "JournalError", "Run", "default_workers"]

VERSION: str

class JournalError(RuntimeError): ...

def default_workers() -> int: ...

@final
class Run:
    def __new__(cls, start: list[float], keywords: dict[str, Any]) -> Run: ...
    def ask(self) -> tuple[list[int], Array] | None: ...
    def tell(self, values: list[tuple[int, float]]) -> None: ...
    def drive(
        self,
        open: Callable[[], Worker],
        inline: bool,
        on_evaluation: Callable[[int, float], None] | None,
        on_step: Callable[[dict[str, Any]], bool] | None,
    ) -> None: ...
    def close(self) -> None: ...
    def report(self) -> dict[str, Any]: ...

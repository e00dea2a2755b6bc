"""The progress bar."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(done: int, total: float | None) -> Iterator[Callable[[int, float, float], None]]:
    """Yields a function that takes the evaluations so far, and the best value and violation."""
    # Every worker process imports this package, and none of them draws a bar.
    from tqdm.auto import tqdm

    total = None if total == math.inf else total
    with tqdm(initial=done, total=total, desc="zosah", unit=" evaluations", miniters=0) as bar:

        def show(evaluations: int, best: float, violation: float) -> None:
            missed = f", a limit missed by {violation:.3g}" if 0 < violation < math.inf else ""
            bar.set_postfix_str(f"f = {best:.8g}{missed}", refresh=False)
            bar.update(evaluations - bar.n)

        yield show

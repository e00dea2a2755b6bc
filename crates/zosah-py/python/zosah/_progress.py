"""The progress bar."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Takes the evaluations so far, the best value and violation, and a sentence on what is overdue.
OnEvaluation = Callable[[int, float, float, str | None], None]


@contextmanager
def progress_bar(done: int, total: float | None) -> Iterator[OnEvaluation]:
    # Every worker process imports this package, and none of them draws a bar.
    from tqdm.auto import tqdm

    total = None if total == math.inf else total
    with tqdm(initial=done, total=total, desc="zosah", unit=" evaluations", miniters=0) as bar:

        def show(evaluations: int, best: float, violation: float, overdue: str | None) -> None:
            missed = f", a limit missed by {violation:.3g}" if 0 < violation < math.inf else ""
            slow = f", {overdue}" if overdue else ""
            bar.set_postfix_str(f"f = {best:.8g}{missed}{slow}", refresh=False)
            bar.update(evaluations - bar.n)

        yield show

"""A run's progress on standard error: a bar in a terminal, and now and then a line anywhere else."""

import logging
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_LINES = 60


@contextmanager
def progress_bar(first: int, steps: int, shown: bool) -> Iterator[Callable[[int, Mapping[str, float]], None]]:
    """Yield a function to call after each update, with the update's number and its loss terms."""
    console = Console(stderr=True)
    columns = BarColumn(), MofNCompleteColumn(), TextColumn("{task.description}")
    bar = Progress(
        *columns, console=console, disable=not (shown and console.is_terminal), redirect_stdout=False
    )
    task = bar.add_task("", total=steps, completed=first)
    started, next_line = time.monotonic(), 0.0
    smooth: dict[str, float] = {}

    def advance(step: int, terms: Mapping[str, float]) -> None:
        nonlocal next_line
        smooth.update({name: 0.9 * smooth.get(name, value) + 0.1 * value for name, value in terms.items()})
        elapsed = time.monotonic() - started
        left = timedelta(seconds=round(elapsed / (step - first) * (steps - step)))
        text = "  ".join([*(f"{name} {value:.3f}" for name, value in smooth.items()), f"{left} left"])
        bar.update(task, completed=step, description=text)
        if shown and bar.disable and elapsed >= next_line:
            log.info("%d/%d  %s", step, steps, text)
            next_line = elapsed + _SECONDS_BETWEEN_LINES

    if bar.disable:
        yield advance
    else:
        with bar:
            yield advance

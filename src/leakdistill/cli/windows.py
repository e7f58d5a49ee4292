"""Gathering input into batches, without keeping a pipe waiting."""

import threading
from collections.abc import Iterator
from queue import Empty, Queue
from typing import TypeVar

T = TypeVar("T")

_PATIENCE = 0.02  # Seconds to wait for one more line from a pipe.


def windows(items: Iterator[T], size: int, live: bool) -> Iterator[list[T]]:
    """Yield up to `size` items at a time; if `live`, just those that have arrived.

    If reading fails, the items before the failure are yielded first.
    """
    queue: Queue[T | Exception] = Queue(size)

    def read() -> None:
        try:
            for item in items:
                queue.put(item)
            queue.put(StopIteration())
        except Exception as error:
            queue.put(error)

    threading.Thread(target=read, daemon=True).start()
    window: list[T] = []
    while True:
        try:
            item = queue.get(timeout=_PATIENCE if live and window else None)
        except Empty:
            yield window
            window = []
            continue
        if isinstance(item, Exception):
            yield from [window] if window else []
            if isinstance(item, StopIteration):
                return
            raise item
        window.append(item)
        if len(window) == size:
            yield window
            window = []

"""Writing files so that a crash leaves the old version or the new one, never half of either."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO


@contextmanager
def naming(path: Path | None) -> Iterator[None]:
    """Make a failure to write, such as a full disk, name this file."""
    try:
        yield
    except OSError as error:
        error.filename = str(path) if path else "<stdout>"
        raise


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path, which takes the place of `path` if the block succeeds."""
    if path.exists() and not path.is_file():  # A device or a pipe cannot be swapped.
        with naming(path):
            yield path
        return
    scratch = path.resolve().with_name(f".{path.name}.partial")
    try:
        with naming(path):
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            scratch.replace(path.resolve())
    finally:
        scratch.unlink(missing_ok=True)


def open_output(path: Path, mode: str = "w") -> TextIO:
    """Open a UTF-8 text file for writing. A lone surrogate, which UTF-8 cannot hold, is escaped."""
    file: TextIO = path.open(mode, encoding="utf-8", errors="backslashreplace", newline="\n")  # type: ignore[assignment]
    return file


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch, open_output(scratch) as file:
        file.write(text)

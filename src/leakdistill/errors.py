"""Our exceptions. Each message is written for the user: the place, the cause and the remedy."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager


class LeakDistillError(Exception):
    """The base of every error that the user can put right."""


class InputError(LeakDistillError):
    """A file, or one line of it, cannot be used.

    >>> print(InputError("the graph is never closed", "train.txt", 12))
    train.txt:12: the graph is never closed
    """

    def __init__(self, cause: str, path: str | None = None, line: int | None = None) -> None:
        super().__init__(cause, path, line)
        self.cause, self.path, self.line = cause, path, line

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.path, self.line) if part is not None)
        return f"{place}: {self.cause}" if place else self.cause


class ModelError(LeakDistillError):
    """A model cannot be found, fetched or loaded."""


class SettingError(LeakDistillError):
    """A recipe, an option or an argument has a value that cannot be used."""


class TrainingError(LeakDistillError):
    """A run cannot start or go on."""


class MissingExtraError(LeakDistillError):
    """A feature needs packages that a plain install leaves out."""


_EXTRAS = {
    "torch": "train", "transformers": "train", "accelerate": "train", "matplotlib": "train",
    "fastapi": "serve", "fastapi_offline": "serve", "starlette": "serve", "uvicorn": "serve",
}  # fmt: skip


@contextmanager
def needs_extra(feature: str) -> Iterator[None]:
    """Turn a failed import of an extra's package into advice."""
    try:
        yield
    except ModuleNotFoundError as error:
        if not (extra := _EXTRAS.get((error.name or "").partition(".")[0])):
            raise
        raise MissingExtraError(
            f"{feature} needs {error.name}, which is not installed. "
            f"In the leakdistill checkout, run: pip install '.[{extra}]'"
        ) from error


def first_few(items: Sequence[object], separator: str = ", ") -> str:
    """List up to ten items in a message.

    >>> first_few(range(12))
    '0, 1, 2, 3, 4, 5, 6, 7, 8, 9, ...'
    """
    return separator.join([*map(str, items[:10]), *["..."] * (len(items) > 10)])

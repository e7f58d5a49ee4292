"""Parse English into Abstract Meaning Representation graphs, and train such parsers.

What `__all__` lists is public and stays working. Each name is imported when it is first used, so that a
command pays only for the libraries that it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from leakdistill.errors import LeakDistillError
from leakdistill.version import __version__

if TYPE_CHECKING:
    from leakdistill.corpus import Example, read_corpus
    from leakdistill.parsing import Parse, Parser
    from leakdistill.scoring import compare, score
    from leakdistill.training import train

__all__ = [
    "Example",
    "LeakDistillError",
    "Parse",
    "Parser",
    "__version__",
    "compare",
    "read_corpus",
    "score",
    "train",
]

_HOMES = {
    "Example": "corpus",
    "read_corpus": "corpus",
    "Parse": "parsing",
    "Parser": "parsing",
    "compare": "scoring",
    "score": "scoring",
    "train": "training",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})

"""Files to examples, and back."""

from leakdistill.corpus.amr import Amr, Kind, Unit, parse_amr
from leakdistill.corpus.example import Alignment, Example
from leakdistill.corpus.lines import Paths, StrPath
from leakdistill.corpus.reader import Broken, Entry, read_corpus, read_entries
from leakdistill.corpus.writer import format_entry, format_example

__all__ = [
    "Alignment",
    "Amr",
    "Broken",
    "Entry",
    "Example",
    "Kind",
    "Paths",
    "StrPath",
    "Unit",
    "format_entry",
    "format_example",
    "parse_amr",
    "read_corpus",
    "read_entries",
]

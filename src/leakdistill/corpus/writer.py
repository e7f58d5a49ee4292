"""Writing corpus entries that read back whole, whatever their text holds."""

import re
from collections.abc import Mapping

from leakdistill.corpus.example import Example, to_markers
from leakdistill.text import split_words

_LINE_BREAK = re.compile("[\0\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")
_ALIGNMENT_KEYS = {"alignments", "node", "edge", "root"}


def one_line(text: str) -> str:
    """Put a space for each line break, so that offsets into the text still hold."""
    return _LINE_BREAK.sub(" ", text)


def format_entry(metadata: Mapping[str, str], graph: str) -> str:
    """A line for each key, the graph, and a blank line."""
    keys = list(metadata)
    if "::id" in metadata.get("snt", ""):
        keys.sort(key=lambda key: key == "id")  # Other readers see an id there, and keep the last they see.
    return "".join(f"# ::{key} {one_line(metadata[key])}".rstrip() + "\n" for key in keys) + graph + "\n\n"


def without_alignments(metadata: Mapping[str, str]) -> dict[str, str]:
    return {key: value for key, value in metadata.items() if key not in _ALIGNMENT_KEYS}


def format_example(example: Example) -> str:
    """An example, with a `::tok` line and inline markers if it has an alignment (even an empty one)."""
    metadata = without_alignments(example.metadata)
    if example.alignment is None:
        return format_entry(metadata, example.amr.format())
    tokens = example.tokens or split_words(example.text)
    metadata["tok"] = " ".join(token.text for token in tokens)
    return format_entry(metadata, example.amr.format(to_markers(example.alignment, tokens)))

"""Alignments that lie outside the corpus file, and match its graphs by id.

LEAMR   corpus.txt                          corpus.subgraph_alignments.json, and two more
LDC     data/amrs/split/dev/x-amrs-y.txt    data/alignments/split/dev/x-alignments-y.txt
"""

import json
from pathlib import Path
from typing import Any

from leakdistill.corpus.lines import read_lines
from leakdistill.errors import InputError

LEAMR_SUFFIXES = tuple(f".{layer}_alignments.json" for layer in ("subgraph", "relation", "reentrancy"))

LeamrFile = dict[str, list[dict[str, Any]]]


def leamr_files(corpus: str) -> dict[str, LeamrFile]:
    """The contents of the LEAMR files that share the corpus's name, less any of its suffixes."""
    parts = Path(corpus).name.split(".")
    for length in range(len(parts), 0, -1):
        paths = [Path(corpus).parent / (".".join(parts[:length]) + suffix) for suffix in LEAMR_SUFFIXES]
        if found := [str(path) for path in paths if path.is_file()]:
            return {path: _read_leamr(path) for path in found}
    return {}


def _read_leamr(path: str) -> LeamrFile:
    try:
        content = json.loads("\n".join(line for _, line in read_lines(path, max_line=2**31)))
    except json.JSONDecodeError as error:
        raise InputError(f"not valid JSON: {error.msg}", path, error.lineno) from error
    if not isinstance(content, dict):
        raise InputError("expected LEAMR's alignments: an object with a list for each graph's id", path)
    return content


def aligned_copies(corpus: str) -> list[str]:
    """The files of an LDC release that hold aligned copies of this file's graphs."""
    path = Path(corpus).absolute()
    for folder in path.parents:
        if folder.name == "amrs":
            parallel = folder.with_name("alignments") / path.parent.relative_to(folder)
            twin = parallel / path.name.replace("-amrs-", "-alignments-")
            return [str(twin)] if twin.is_file() else sorted(map(str, parallel.glob("*.txt")))
    return []

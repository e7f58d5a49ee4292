"""Going on with an interrupted `parse`. The output file is the only record of how far it got."""

import os
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from leakdistill.cli.output import json_line
from leakdistill.corpus.sentences import Sentence
from leakdistill.corpus.writer import format_entry
from leakdistill.errors import InputError


def skip_written(
    output: Path, sentences: Iterator[Sentence], jsonl: bool, align: bool, leak: bool
) -> tuple[int, Iterator[Sentence]]:
    """Count the whole records, and cut off a half-written one. Returns the count and the sentences left."""
    count = end = 0
    line = 1
    for record, whole in _records(output, jsonl):
        sentence = next(sentences, None)
        if sentence is None or not _is_for(record, whole, sentence, jsonl, align, leak):
            raise InputError(
                f"record {count + 1} is not for the input's sentence at that place, or not in this format. "
                "Resume with the same input and options, or leave out --resume to start again",
                str(output),
                line,
            )
        if not whole:
            os.truncate(output, end)
            return count, chain([sentence], sentences)
        count, end, line = count + 1, end + len(record), line + record.count(b"\n")
    return count, sentences


def _records(output: Path, jsonl: bool) -> Iterator[tuple[bytes, bool]]:
    lines: list[bytes] = []
    with output.open("rb") as file:
        for line in file:
            lines.append(line)
            if line.endswith(b"\n") if jsonl else line == b"\n":
                yield b"".join(lines), True
                lines = []
    if lines:
        yield b"".join(lines), False


def _is_for(record: bytes, whole: bool, sentence: Sentence, jsonl: bool, align: bool, leak: bool) -> bool:
    if jsonl:
        head = json_line({"id": sentence.id, "text": sentence.text}).removesuffix("}\n")
    else:
        head = format_entry({"id": sentence.id, "snt": sentence.text}, "").removesuffix("\n\n")
    expected = head.encode(errors="backslashreplace")
    parts = [expected] if jsonl else expected.splitlines(keepends=True)
    if not whole:
        return record.startswith(parts[0][: len(record)])
    aligned = (b', "alignment": [' if jsonl else b"\n# ::tok") in record
    leaked = (b', "leaked": true' if jsonl else b"\n# ::leaked") in record
    same_options = (aligned, leaked) == (align, leak)
    return record.startswith(parts[0]) and all(part in record for part in parts) and same_options

"""Going on with an interrupted `parse`. The output file is the only record of how far it got."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from leakdistill.corpus.sentences import Sentence
from leakdistill.corpus.writer import format_entry
from leakdistill.errors import InputError


def skip_written(output: Path, sentences: Iterator[Sentence], jsonl: bool) -> int:
    """Pass over the sentences that have a whole record, cut off a half-written one, and return the count."""
    count = end = lines = 0
    record: list[bytes] = []

    def mismatch(what: str) -> InputError:
        remedy = "Resume with the same input and options, or leave out --resume to start again"
        return InputError(f"record {count + 1} {what}. {remedy}", str(output), lines - len(record) + 1)

    with output.open("rb") as file:
        for line in file:
            lines += 1
            record.append(line)
            if not record[0].startswith(b'{"id": '[: len(line)] if jsonl else b"# ::"[: len(record[0])]):
                raise mismatch(f"is not in the {'jsonl' if jsonl else 'penman'} format")
            if line.endswith(b"\n") if jsonl else line == b"\n":
                sentence = next(sentences, None)
                if sentence is None or not _is_for(record, sentence, jsonl):
                    raise mismatch("is not for the input's sentence at that place")
                count, end, record = count + 1, end + sum(map(len, record)), []
    os.truncate(output, end)
    return count


def _is_for(record: list[bytes], sentence: Sentence, jsonl: bool) -> bool:
    if not jsonl:
        header = format_entry({"id": sentence.id, "snt": sentence.text}, "").encode(errors="backslashreplace")
        return set(header.splitlines(keepends=True)) <= set(record)
    try:
        written = json.loads(record[0])
    except ValueError:
        return False
    return (written.get("id"), written.get("text")) == (sentence.id, sentence.text)

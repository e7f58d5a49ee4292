"""JSON Lines: the input of `parse`, and its output, which can stand in for a corpus."""

import json
import re
from collections.abc import Iterator
from typing import Any

from leakdistill.corpus.blocks import Block, Field, read_blocks
from leakdistill.corpus.lines import Lines
from leakdistill.errors import InputError

JSON_START = re.compile(r'\s*(?:\[\s*$|\[?\s*\{\s*")')


def read_records(lines: Lines, name: str, key: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object with its line. It must have a string under `key`; its `id` is made a string, or empty."""
    for number, line in lines:
        if not line.strip():
            continue
        try:
            record = None if line.lstrip().startswith("[") else json.loads(line)
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"not valid JSON ({error}). Each line must be a whole object", name, number
            ) from error
        if not isinstance(record, dict) or not isinstance(record.get(key), str):
            raise InputError(f'expected an object with a string "{key}", one on each line', name, number)
        if not isinstance(identifier := record.get("id"), str | int | float | None):
            raise InputError('"id" must be a string or a number', name, number)
        yield number, record | {"id": "" if identifier is None else str(identifier)}


def single_block(text: str, name: str) -> Block:
    """The one graph that a string should hold."""
    blocks = list(read_blocks(enumerate(re.split(r"\r\n?|\n", text), 1), name))
    if len(blocks) == 1:
        return blocks[0]
    return Block(name, 1, [], fault=InputError(f"expected one graph, and found {len(blocks)}", name, 1))


def record_blocks(lines: Lines, name: str) -> Iterator[Block]:
    for number, record in read_records(lines, name, "amr"):
        found = single_block(record["amr"], name)
        keys = {"id": "id", "text": "snt", "status": "status", "leaked": "leaked"}
        fields = [
            Field(ours, str(record[theirs]), number) for theirs, ours in keys.items() if record.get(theirs)
        ]
        fault = found.fault and InputError(found.fault.cause, name, number)
        yield Block(name, number, found.fields + fields, [" ".join(found.graph)], fault)

"""Which prediction belongs to which gold graph. Files that do not belong together are refused."""

import os
import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Protocol

import penman
from penman.models.amr import model as amr_model

from leakdistill.corpus import Broken, Entry, Example, StrPath, read_entries
from leakdistill.corpus.reader import entry_from_text
from leakdistill.errors import InputError
from leakdistill.text import plain_forms, split_words


class HasExample(Protocol):
    def to_example(self) -> Example: ...


Graphs = StrPath | Iterable[Example | HasExample | penman.Graph | str | os.PathLike[str]]
"""A file, folder or glob; or examples, parse results, `penman` graphs, PENMAN strings or `Path`s."""


def collect(graphs: Graphs, name: str) -> list[Entry]:
    if isinstance(graphs, penman.Graph) or (
        isinstance(graphs, str) and re.match(r"\s*(# ::|\(\S+ /)", graphs)
    ):
        raise TypeError(f"{name} must be a path or many graphs. Put a single graph in a list")
    if isinstance(graphs, str | os.PathLike):
        return list(read_entries(graphs, alignments=False))
    entries: list[Entry] = []
    for number, item in enumerate(graphs, 1):
        if isinstance(item, penman.Graph):
            item = penman.encode(item, model=amr_model)
        if isinstance(item, os.PathLike):
            entries += read_entries(item, alignments=False)
        elif isinstance(item, str):
            entries.append(entry_from_text(item, f"{name} graph {number}"))
        else:
            entries.append(item if isinstance(item, Example) else item.to_example())
    if not entries:
        raise InputError(f"there are no {name} graphs to score")
    return entries


def collect_gold(graphs: Graphs) -> list[Example]:
    examples = []
    for entry in collect(graphs, "gold"):
        if isinstance(entry, Broken):
            raise InputError(
                f"unreadable gold graph: {entry.error.cause}", entry.error.path, entry.error.line
            )
        examples.append(entry)
    return examples


def in_gold_order(predicted: Sequence[Entry], gold: Sequence[Example]) -> list[Entry]:
    """One prediction for each gold graph."""
    ours, theirs = [entry.id for entry in predicted], [example.id for example in gold]
    running = [str(n) for n in range(1, len(ours) + 1)]
    if ours != running and set(ours) == set(running) != set(theirs):  # Joined shards of plain text.
        predicted, ours = sorted(predicted, key=lambda entry: int(entry.id or 0)), list(running)
    if ours == running != theirs and set(theirs) == set(running):
        # These numbers may be parse's or the corpus's own. Only the sentences can show that they are parse's.
        in_order = all(a.text and _letters(a) == _letters(b) for a, b in zip(predicted, gold, strict=False))
        return _by_position(predicted, gold, compare_ids=False) if in_order else _by_id(predicted, gold)
    if ours in (running, theirs) or not (all(ours) and all(theirs)):
        return _by_position(predicted, gold, compare_ids=_has_own_ids(ours) and _has_own_ids(theirs))
    if not _has_own_ids(theirs) and set(ours) != set(theirs):
        return _by_position(predicted, gold, compare_ids=False)
    return _by_id(predicted, gold)


def _has_own_ids(ids: Sequence[str | None]) -> bool:
    return any(identifier not in (None, str(n)) for n, identifier in enumerate(ids, 1))


def _by_position(predicted: Sequence[Entry], gold: Sequence[Example], compare_ids: bool) -> list[Entry]:
    counts = _counts(predicted, gold)
    for n, (ours, theirs) in enumerate(zip_longest(predicted, gold), 1):
        if ours is None or theirs is None:
            raise _error(ours or theirs, f"graph {n} has no counterpart.{counts}")
        if compare_ids and ours.id and theirs.id and ours.id != theirs.id:
            raise _error(
                ours, f"graph {n} has the id {ours.id}, but {_place(theirs)} has {theirs.id}.{counts}"
            )
        _check_sentences(ours, theirs, counts, same_id=compare_ids and bool(ours.id and theirs.id))
    return list(predicted)


def _by_id(predicted: Sequence[Entry], gold: Sequence[Example]) -> list[Entry]:
    ours, theirs, counts = _index(predicted), _index(gold), _counts(predicted, gold)
    for example in gold:
        if example.id not in ours:
            raise _error(example, f"no prediction has the id {example.id}.{counts}")
        _check_sentences(ours[example.id], example, counts, same_id=True)
    for entry in predicted:
        if entry.id not in theirs:
            raise _error(entry, f"no gold graph has the id {entry.id}.{counts}")
    return [ours[example.id] for example in gold]


def _index(entries: Sequence[Entry]) -> dict[str | None, Entry]:
    index: dict[str | None, Entry] = {}
    for entry in entries:
        if (first := index.setdefault(entry.id, entry)) is not entry:
            raise _error(
                entry,
                f"the id {entry.id} is used twice (first at {_place(first)}), so graphs cannot pair by id",
            )
    return index


def _check_sentences(ours: Entry, theirs: Example, counts: str, same_id: bool) -> None:
    """Tokenisation, case and punctuation may differ. With the same id, so may a corrected word or two."""
    if not ours.text or not theirs.text or ours.text == theirs.text:
        return
    a, b = _letters(ours), _letters(theirs)
    if a != b and not (same_id and SequenceMatcher(None, a[:1000], b[:1000], autojunk=False).ratio() > 0.8):
        raise _error(
            ours,
            f"the sentence is {ours.text!r:.120}, but {_place(theirs)} has {theirs.text!r:.120}.{counts}",
        )


def _letters(entry: Entry) -> str:
    return "".join(char for char in "".join(plain_forms(split_words(entry.text))).lower() if char.isalnum())


def _counts(predicted: Sequence[Entry], gold: Sequence[Example]) -> str:
    advice = " Check that the files belong together"
    if len(predicted) == len(gold):
        return advice
    if broken := next((entry for entry in predicted if isinstance(entry, Broken)), None):
        advice += f", and mend {broken.error}"
    return f" There are {len(predicted)} predictions and {len(gold)} gold graphs.{advice}"


def _place(entry: Entry) -> str:
    return f"{entry.path}:{entry.line}" if entry.path else "the gold graph"


def _error(entry: Entry, cause: str) -> InputError:
    return InputError(cause, entry.path, entry.line)

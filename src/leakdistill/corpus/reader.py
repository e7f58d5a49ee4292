"""The one reader of AMR corpora."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, dropwhile
from pathlib import Path

from leakdistill.corpus import dialects
from leakdistill.corpus.amr import Amr, Markers, parse_amr, unquote
from leakdistill.corpus.blocks import Block, read_blocks
from leakdistill.corpus.example import Example, to_markers, to_spans
from leakdistill.corpus.lines import STDIN, Paths, display_name, find_files, read_lines
from leakdistill.corpus.records import JSON_START, record_blocks, single_block
from leakdistill.corpus.sidecars import LEAMR_SUFFIXES, LeamrFile, aligned_copies, leamr_files
from leakdistill.corpus.tokens import detokenize, locate_tokens, split_tokens
from leakdistill.errors import InputError
from leakdistill.text import Word, split_words

log = logging.getLogger(__name__)

NO_SENTENCE = "the graph has no sentence. Add a line above it: # ::snt ..."


@dataclass(frozen=True)
class Broken:
    """An entry whose graph or alignment cannot be read. It keeps its place among the others."""

    error: InputError
    text: str
    id: str | None
    path: str
    line: int


Entry = Example | Broken


def read_corpus(paths: Paths, *, skip_bad: bool = False) -> list[Example]:
    """Read the sentences, graphs and alignments in files, folders or globs.

    A broken graph raises an `InputError` that names its file and line. With `skip_bad` it is logged
    and left out.
    """
    examples = []
    for entry in read_entries(paths):
        if isinstance(entry, Example):
            examples.append(entry)
        elif skip_bad:
            log.warning("skipped %s", entry.error)
        else:
            raise entry.error
    return examples


def read_entries(paths: Paths, *, alignments: bool = True) -> Iterator[Entry]:
    """Stream every entry, sound or broken. Without `alignments`, faults in those are no concern."""
    files, empty = corpus_files(paths), []
    for path in files:
        entries = _read_file(path, alignments)
        if alignments and path != STDIN and (copies := aligned_copies(path)):
            entries = _with_copies(entries, copies)
        if first := next(entries, None):
            yield from chain([first], entries)
        else:
            empty.append(display_name(path))
    if len(empty) == len(files):
        cause = "no AMR graphs here. Expected PENMAN notation, such as (s / sleep-01 :ARG0 (i / i))"
        raise InputError(cause, ", ".join(empty) or None)
    for name in empty:
        log.warning("%s: no AMR graphs in this file", name)


def read_pairs(paths: Paths, *, alignments: bool) -> tuple[list[Example], list[InputError]]:
    return sort_out(read_entries(paths, alignments=alignments))


def sort_out(entries: Iterable[Entry]) -> tuple[list[Example], list[InputError]]:
    """The examples that have both a sentence and a graph, and what is wrong with each of the others."""
    examples, faults = [], []
    for entry in entries:
        if isinstance(entry, Broken):
            faults.append(entry.error)
        elif not split_words(entry.text):
            faults.append(InputError(NO_SENTENCE, entry.path, entry.line))
        else:
            examples.append(entry)
    return examples, faults


def entry_from_text(text: str, name: str, alignments: bool = False) -> Entry:
    """Read a string that should hold one graph. `name` stands for a file's in errors."""
    return _entry(single_block(text, name), {}, alignments)


def corpus_files(paths: Paths) -> list[str]:
    """The files, less those that only hold alignments for others among them."""
    files = find_files(paths)
    copies = {copy for file in files for copy in aligned_copies(file)}
    kept = [
        file
        for file in files
        if not file.endswith(LEAMR_SUFFIXES) and str(Path(file).absolute()) not in copies
    ]
    return kept or files


def sentence_of(block: Block) -> str:
    metadata = block.metadata
    return metadata.get("snt") or detokenize(metadata.get("tok", ""))[0]


def _read_file(path: str, alignments: bool) -> Iterator[Entry]:
    leamr = leamr_files(path) if alignments and path != STDIN else {}
    lines, name = dropwhile(lambda numbered: not numbered[1].strip(), read_lines(path)), display_name(path)
    if first := next(lines, None):
        reader = record_blocks if JSON_START.match(first[1]) else read_blocks
        for block in reader(chain([first], lines), name):
            yield _entry(block, leamr, alignments)


def _entry(block: Block, leamr: dict[str, LeamrFile], alignments: bool) -> Entry:
    try:
        return _example(block, leamr, alignments)
    except InputError as error:
        placed = InputError(error.cause, block.path, error.line or block.line)
        return Broken(placed, sentence_of(block), block.metadata.get("id") or None, block.path, block.line)


def _example(block: Block, leamr: dict[str, LeamrFile], alignments: bool) -> Example:
    if block.fault:
        raise block.fault
    try:
        amr, inline = parse_amr("\n".join(block.graph))
    except InputError as error:
        raise InputError(error.cause, line=block.line + (error.line or 1) - 1) from error
    metadata, text = block.metadata, sentence_of(block)
    tokens = locate_tokens(metadata["tok"], text) if metadata.get("tok") else None
    alignment = None
    if alignments and text:
        counted = tokens or split_tokens(text)
        alignment = to_spans(_markers(block, amr, inline, leamr, counted), counted) or None
    return Example(text, amr, metadata, tokens, alignment, block.path, block.line)


def _markers(
    block: Block, amr: Amr, inline: Markers, leamr: dict[str, LeamrFile], tokens: Sequence[Word]
) -> Markers:
    """The first notation that has any: inline markers, comment lines, LEAMR's files."""
    for position in (n for positions in inline.values() for n in positions if n >= len(tokens)):
        marker = re.compile(rf"~[a-z.\d,]*?(?<!\d)0*{position}\b")
        offset = next((i for i, line in enumerate(block.graph) if marker.search(line)), 0)
        dialects.check_range([position], len(tokens), block.line + offset)
    commented = dialects.read_comments(amr, block.fields, len(tokens))
    if inline or commented:
        return inline or commented
    markers: Markers = {}
    for path, content in leamr.items():
        try:
            markers = (
                dialects.read_leamr(amr, content.get(block.metadata.get("id", ""), ()), len(tokens)) | markers
            )
        except InputError as error:
            raise InputError(f"{error.cause}, in {path}") from error
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"this graph's entry in {path} is not in LEAMR's format") from error
    return markers


def _with_copies(entries: Iterator[Entry], files: list[str]) -> Iterator[Entry]:
    copies = {copy.id: copy for file in files for copy in _read_file(file, alignments=True) if copy.id}
    for entry in entries:
        copy = copies.get(entry.id or "")
        if isinstance(entry, Broken) or entry.alignment or copy is None:
            yield entry
        elif isinstance(copy, Broken):
            yield replace(copy, text=entry.text)
        else:
            yield _adopt(entry, copy)


def _adopt(example: Example, copy: Example) -> Example:
    """Carry the alignment of a copy over to the original, whose branches may be in another order."""
    if not copy.alignment:
        return example
    counted = copy.tokens or split_tokens(copy.text)
    tokens = locate_tokens(" ".join(token.text for token in counted), example.text)
    ours = {key: unit for unit, key in enumerate(_identities(example.amr))}
    theirs = _identities(copy.amr)
    markers = to_markers(copy.alignment, counted)
    shared = {ours[theirs[unit]]: found for unit, found in markers.items() if theirs[unit] in ours}
    if len(shared) < len(markers):
        lost = len(markers) - len(shared)
        log.warning("%s:%s: %d alignments name units that the original lacks", copy.path, copy.line, lost)
    return replace(example, tokens=tokens, alignment=to_spans(shared, tokens) or None)


def _identities(amr: Amr) -> list[tuple[str, ...]]:
    """A name for each unit that does not depend on the order of branches."""
    names: list[tuple[str, ...]] = [(unit.variable, unit.label) for unit in amr.units]
    for source, relation, target in amr.edges():
        value = amr.units[target]
        names[relation] = (
            amr.units[source].variable,
            amr.units[relation].label,
            value.variable or unquote(value.label),
        )
        if not amr.units[relation + 1].variable:
            names[relation + 1] = (*names[relation], "value")
    return names

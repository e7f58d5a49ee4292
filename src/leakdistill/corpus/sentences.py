"""The input of `parse`: a sentence a line, JSON Lines, an AMR corpus, or running text."""

import logging
import re
from collections.abc import Iterable, Iterator
from itertools import chain, count
from pathlib import Path
from typing import Literal, NamedTuple

from leakdistill.corpus.blocks import read_blocks
from leakdistill.corpus.example import Example
from leakdistill.corpus.lines import MAX_LINE, Lines, Paths, display_name, read_lines
from leakdistill.corpus.reader import NO_SENTENCE, corpus_files, sentence_of
from leakdistill.corpus.records import JSON_START, read_records
from leakdistill.errors import InputError

log = logging.getLogger(__name__)

InputFormat = Literal["auto", "text", "jsonl", "amr"]

_CORPUS_LINE = re.compile(r"\s*#+\s*::(?:id|snt|tok)(?:\s|$)")
_GRAPH_LINE = re.compile(r"\s*\([a-z]\w* / [\w-]+(?:\)?\s*$|\s+:)")
_LOOK_AHEAD = 200


class Sentence(NamedTuple):
    id: str
    text: str
    offsets: tuple[int, int] | None = None  # In the text that it was cut from.
    gold: Example | None = None  # For leaked decoding alone.


def read_sentences(
    paths: Paths, input_format: InputFormat = "auto", *, split: bool = False, keep_blank: bool = False
) -> Iterator[Sentence]:
    """Stream sentences. One that has no id of its own gets its running number, from 1."""
    files = corpus_files(paths)
    return numbered(chain.from_iterable(_read_file(path, input_format, split, keep_blank) for path in files))


def numbered(sentences: Iterable[Sentence]) -> Iterator[Sentence]:
    for number, sentence in enumerate(sentences, 1):
        yield sentence if sentence.id else sentence._replace(id=str(number))


def with_gold(examples: Iterable[Example]) -> Iterator[Sentence]:
    return numbered(Sentence(example.id or "", example.text, gold=example) for example in examples)


def split_sentences(whole: Sentence, offset: int = 0) -> Iterator[Sentence]:
    """Cut running text into sentences. Those of a text with the id `a` are `a.1`, `a.2` and so on.

    >>> [sentence[:3] for sentence in split_sentences(Sentence("a", "Dr. Lee left. Why?"))]
    [('a.1', 'Dr. Lee left.', (0, 13)), ('a.2', 'Why?', (14, 18))]
    """
    import sentencex

    numbers = count(1)
    encodable = whole.text.encode(errors="replace").decode()  # The same length, without lone surrogates.
    ends = [piece["end_index"] for piece in sentencex.get_sentence_boundaries("en", encodable)]
    # Cut at the ends only, so that no character can fall between two sentences.
    for start, end in zip([0, *ends], [*ends, len(whole.text)], strict=True):
        piece = whole.text[start:end]
        if text := piece.strip():
            first = offset + start + len(piece) - len(piece.lstrip())
            yield Sentence(whole.id and f"{whole.id}.{next(numbers)}", text, (first, first + len(text)))


def split_record(record: Sentence) -> list[Sentence]:
    """A record's sentences. A blank record stays, so that none goes missing."""
    return list(split_sentences(record)) or [record._replace(offsets=(0, len(record.text)))]


def _read_file(path: str, input_format: InputFormat, split: bool, keep_blank: bool) -> Iterator[Sentence]:
    lines, name = read_lines(path), display_name(path)
    if input_format == "auto":
        input_format, lines = _detect(lines, patient=Path(path).is_file())
        lines = _plain_lines(lines, name) if input_format == "text" else lines
    if input_format == "text" and split:
        yield from _running_text(lines, name)
    elif input_format == "text":
        yield from (Sentence("", line) for _, line in lines if keep_blank or line.strip())
    else:
        for record in _json_lines(lines, name) if input_format == "jsonl" else _corpus(lines, name):
            yield from split_record(record) if split else [record]


def _detect(lines: Lines, patient: bool) -> tuple[InputFormat, Lines]:
    """Tell the format from the first lines. A pipe is judged by its first line that is not a comment."""
    seen: list[tuple[int, str]] = []
    found: InputFormat = "text"
    plain = 0
    for number, line in lines:
        seen.append((number, line))
        if _CORPUS_LINE.match(line) or (not plain and _GRAPH_LINE.match(line)):
            found = "amr"
        elif not plain and JSON_START.match(line):
            found = "jsonl"
        plain += bool(line.strip()) and not re.match(r"\s*#", line)
        if found != "text" or plain > (3 if patient else 0) or len(seen) > _LOOK_AHEAD:
            break
    return found, chain(seen, lines)


def _running_text(lines: Lines, name: str) -> Iterator[Sentence]:
    """Blank lines end paragraphs; other line breaks are spaces. Each counts as one character."""
    pending, offset = "", 0
    for number, line in lines:
        pending += line + "\n"
        if line.strip() and len(pending) < 20_000:
            continue
        sentences = list(split_sentences(Sentence("", pending), offset))
        # In a long paragraph, the last sentence so far may not be over yet.
        unfinished = sentences.pop().offsets if line.strip() else None
        yield from sentences
        done = unfinished[0] - offset if unfinished else len(pending)
        pending, offset = pending[done:], offset + done
        if len(pending) > MAX_LINE:
            raise InputError(
                f"no sentence ends within {MAX_LINE:,} characters. Leave out --split", name, number
            )
    yield from split_sentences(Sentence("", pending), offset)


def _plain_lines(lines: Lines, name: str) -> Lines:
    """Pass lines on, with a warning if they turn out to be a corpus after all."""
    warned = False
    for number, line in lines:
        if not warned and _CORPUS_LINE.match(line):
            log.warning("%s:%d: read as a sentence. For an AMR corpus, add --input-format amr", name, number)
            warned = True
        yield number, line


def _json_lines(lines: Lines, name: str) -> Iterator[Sentence]:
    return (Sentence(record["id"], record["text"]) for _, record in read_records(lines, name, "text"))


def _corpus(lines: Lines, name: str) -> Iterator[Sentence]:
    """The graphs are not needed, so a broken or missing one is no concern here."""
    for block in read_blocks(lines, name):
        if not block.metadata.keys() & {"snt", "tok"}:
            raise block.fault or InputError(NO_SENTENCE, name, block.line)
        yield Sentence(block.metadata.get("id", ""), sentence_of(block))

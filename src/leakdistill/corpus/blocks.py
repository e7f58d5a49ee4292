"""Cutting a corpus file into blocks: a graph's text and the `# ::key value` lines above it.

Brackets mark where a graph ends, so blank lines do not matter. Damage stays inside its block: the block
gets a fault, and reading picks up at the next graph.

>>> lines = ["# ::snt Hi", "(h / hi", "# ::snt Bye", "(b / bye)"]
>>> [(block.metadata["snt"], block.fault) for block in read_blocks(enumerate(lines, 1), "a.txt")]
[('Hi', InputError('the graph is never closed: it lacks 1 ")"', 'a.txt', 2)), ('Bye', None)]
"""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from leakdistill.corpus.amr import MAX_DEPTH, MAX_RELATIONS
from leakdistill.corpus.lines import Lines
from leakdistill.errors import InputError

log = logging.getLogger(__name__)

_METADATA = re.compile(r"#+\s*::\w")
_KEY = re.compile(r"(?<![^\s#])::([\w-]+)(?:\s|$)")
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|["()]|#.*|[^\s"():][^\s"():]*|:[^\s"():]*')
_GRAPH_PART = re.compile(r"\(\s*\w+\s+/\s|^[(:)]|\s:[A-Za-z]")
_TO_END_OF_LINE = ("snt", "tok")  # Their values are the user's text, which may hold `::`.
_TITLE_LINES = 3
_ONCE = {"id", "snt", "tok"}  # A second one of these belongs to the next graph.


@dataclass
class Field:
    key: str
    value: str
    line: int


@dataclass
class Block:
    path: str
    line: int  # Where the graph starts, or should have.
    fields: list[Field]
    graph: list[str] = field(default_factory=list)
    fault: InputError | None = None

    @property
    def metadata(self) -> dict[str, str]:
        return {field.key: field.value for field in self.fields}

    def fail(self, cause: str, line: int) -> None:
        self.fault = self.fault or InputError(cause, self.path, line)


def read_blocks(lines: Lines, path: str) -> Iterator[Block]:
    scanner = _Scanner(path)
    for number, line in lines:
        scanner.feed(number, line)
        yield from scanner.take()
    scanner.finish()
    yield from scanner.take()


def _fields(comment: str, line: int) -> Iterator[Field]:
    key = _KEY.search(comment)
    while key:
        following = None if key[1] in _TO_END_OF_LINE else _KEY.search(comment, key.end())
        yield Field(key[1], comment[key.end() : following.start() if following else None].strip(), line)
        key = following


class _Scanner:
    def __init__(self, path: str) -> None:
        self.path = path
        self.done: list[Block] = []
        self.fields: list[Field] = []  # Waiting for their graph.
        self.paragraph = 0  # The last blank line.
        self.block: Block | None = None  # Held even when closed: what follows may show that it is broken.
        self.depth = self.relations = self.indent = 0
        self.after_role = False
        self.titles = _TITLE_LINES  # How many more lines may pass for a title.

    def take(self) -> list[Block]:
        done, self.done = self.done, []
        return done

    def feed(self, number: int, line: str) -> None:
        text = line.strip()
        if not text:
            self._keep_trailing_fields()
            self.paragraph = number
        elif _METADATA.match(text):
            self._metadata(list(_fields(text, number)))
        elif not text.startswith("#"):
            self._graph_line(number, line)

    def finish(self) -> None:
        self._keep_trailing_fields()
        self._end_block()
        self._end_fields(len(self.fields))

    def _keep_trailing_fields(self) -> None:
        """Lines such as `::alignments` that end a graph's paragraph are that graph's."""
        if self.block and self.paragraph < self.block.line + len(self.block.graph):
            self.block.fields += self.fields
            self.fields = []

    def _metadata(self, fields: list[Field]) -> None:
        keys = _ONCE.intersection(field.key for field in fields)
        if keys:
            self._end_block()
            self.titles = 0
        elif self.depth:
            return  # A comment inside a graph.
        if earlier := [field.line for field in self.fields if field.key in keys]:
            above = sum(field.line < self.paragraph for field in self.fields)
            self._end_fields(above if max(earlier) < self.paragraph else len(self.fields))
        self.fields += fields

    def _end_fields(self, count: int) -> None:
        """Give up waiting for the graph of the first `count` fields."""
        fields, self.fields = self.fields[:count], self.fields[count:]
        if lines := [field.line for field in fields if field.key in _ONCE]:
            self.done.append(Block(self.path, lines[0], fields))
            self.done[-1].fail("this sentence has no graph", lines[0])

    def _end_block(self) -> None:
        if self.block:
            if self.depth:
                self.block.fail(f'the graph is never closed: it lacks {self.depth} ")"', self.block.line)
            self.done.append(self.block)
        self.block, self.depth, self.relations, self.after_role = None, 0, 0, False

    def _start_block(self, number: int) -> Block:
        self._end_block()
        self.block, self.fields, self.titles = Block(self.path, number, self.fields), [], 0
        return self.block

    def _graph_line(self, number: int, line: str) -> None:
        text, block = line.strip(), self.block
        if self.titles and not _GRAPH_PART.search(text):
            self.titles -= 1
            log.warning("%s:%d: taken for a title: %.60s", self.path, number, text)
            return
        if block is None or not self._continues(block, number, line):
            block = self._start_block(number)
            self.indent = len(line) - len(line.lstrip())
        if block.fault:
            self.after_role = text.split()[-1].startswith(":")
        else:
            self._scan(block, number, line)

    def _continues(self, block: Block, number: int, line: str) -> bool:
        """Whether a line belongs to the block in hand. In a sound graph, only a role comes before a node."""
        text = line.strip()
        adjoins = self.paragraph < number - 1 and not self.fields
        indented = len(line) - len(line.lstrip()) > self.indent
        # A graph with a sentence or an id of its own is followed by another's, and not by a bare graph.
        expected = adjoins and (indented or any(field.key in _ONCE for field in block.fields))
        if text.startswith("("):
            if self.after_role:
                return indented or expected
            return adjoins and indented and (self.depth > 0 or block.fault is not None)
        return self.depth > 0 or text.startswith((":", ")")) or expected or (adjoins and ")" in text)

    def _scan(self, block: Block, number: int, line: str) -> None:
        start = 0
        for match in _TOKEN.finditer(line):
            token = match[0]
            if token.startswith("#"):
                if self.depth:
                    block.fail(f"a comment or an unquoted # inside the graph: {token[:30]!r}", number)
                elif _METADATA.match(token):  # Two files were joined, and the first had no final newline.
                    self._metadata(list(_fields(token, number)))
                break
            if not self.depth and token != "(":
                closed = (
                    "after the graph's end. Check its brackets" if block.graph else "where a graph should be"
                )
                block.fail(f"unexpected {token[:30]!r} {closed}", number)
            elif token == '"':
                block.fail("a string has no closing quote", number)
            elif token == "(":
                if not self.depth and block.graph:
                    block, start = self._start_block(number), match.start()
                self.depth += 1
            elif token == ")":
                self.depth -= 1
                if not self.depth:
                    _append(block, number, line[start : match.end()])
            self.after_role = token.startswith(":")
            self.relations += self.after_role
            if self.depth > MAX_DEPTH:
                block.fail(f"the graph is nested more than {MAX_DEPTH} deep", number)
            if self.relations > MAX_RELATIONS:
                block.fail(f"the graph has more than {MAX_RELATIONS:,} relations. Split it", number)
            if block.fault:
                self.depth = 0
                self.after_role = line.split()[-1].startswith(":")
                return
        if self.depth:
            _append(block, number, line[start:])


def _append(block: Block, number: int, text: str) -> None:
    """Add a line, keeping the blank ones before it, so that errors can name their line."""
    block.graph += [""] * (number - block.line - len(block.graph)) + [text]

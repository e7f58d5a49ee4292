"""From token ids to a graph. Any sequence at all gives a valid, connected one.

Decoding has two steps: tokens are gathered into items (an opening, a role, a label and so on), and the
items are hung on a tree. What does not fit is mended if its intent is plain, and dropped if not:

    a node with no role before it       hangs from the open node by :mod
    a node with no concept              is a `thing`
    a label that PENMAN cannot hold     becomes a string, or has hyphens put in if it is a concept
    a role with no value, a stray label or a pointer to no node     is dropped
    brackets that do not balance        are balanced; the root stays open to the end
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from leakdistill.corpus.amr import MAX_DEPTH, MAX_RELATIONS, Amr, Kind, Unit, quote
from leakdistill.corpus.writer import one_line
from leakdistill.linearization.vocabulary import (
    BACK,
    CARRY,
    CLOSE,
    CLOSE_ALL,
    INVERSE,
    ROLE_END,
    ROLE_START,
    STRING,
    Sort,
    Vocabulary,
)

EMPTY = Amr((Unit(Kind.CONCEPT, "amr-empty", -1, "a"),))

_FORBIDDEN = re.compile(r'[\s\0"()/:~]+|^#+')
_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')


class Decoded(NamedTuple):
    amr: Amr
    repaired: bool


class _Is(Enum):
    OPEN = auto()
    CLOSE = auto()
    CLOSE_ALL = auto()
    BACK = auto()
    POINTER = auto()
    ROLE = auto()
    SPELT_ROLE = auto()  # Not yet ended.
    LABEL = auto()
    STRING = auto()
    STRAY = auto()


_MARKERS = {
    CLOSE: _Is.CLOSE,
    CLOSE_ALL: _Is.CLOSE_ALL,
    BACK: _Is.BACK,
    STRING: _Is.STRING,
    ROLE_START: _Is.SPELT_ROLE,
}


@dataclass
class _Item:
    sort: _Is
    text: str = ""
    number: int = 0
    end: int = 0  # Where the tokens after it begin.


def delinearize(ids: Sequence[int], vocabulary: Vocabulary) -> Decoded:
    """Read ids up to the end token. A sequence without one was cut short, and counts as repaired."""
    tree = _Tree(repaired=vocabulary.eos not in ids)
    for item in _items(ids, vocabulary):
        tree.add(item)
    return Decoded(tree.finish(), tree.repaired)


def first_fault(ids: Sequence[int], vocabulary: Vocabulary) -> slice:
    """The tokens that lead up to a sequence's first fault, and end with it. A cut is no such fault.

    They start at the opening of a node, whose number ties them to one place in a graph.
    """
    items = list(_items(ids, vocabulary))
    opened = {item.number for item in items if item.sort is _Is.OPEN}
    tree, start = _Tree(repaired=False), 0
    for item in items:
        tree.add(item)
        dangling = item.sort is _Is.POINTER and item.number not in opened
        if tree.repaired or dangling or (tree.closed and item is not items[-1]):
            return slice(start, item.end)
        if item.sort is _Is.OPEN:
            start = item.end - 1
    ended_open = vocabulary.eos in ids and not tree.closed
    return slice(start, ids.index(vocabulary.eos) + 1) if ended_open else slice(0, 0)


def _items(ids: Sequence[int], vocabulary: Vocabulary) -> Iterator[_Item]:
    """Gather tokens into items. The last item stays in hand, since later tokens may add to it."""
    item: _Item | None = None
    subwords: list[int] = []
    carried = 0
    body = ids[: ids.index(vocabulary.eos)] if vocabulary.eos in ids else ids
    for at, token in enumerate([*body, vocabulary.eos]):
        if 0 <= token < vocabulary.first_symbol and token not in vocabulary.specials:
            subwords.append(token)
            continue
        if subwords:
            if item is None or item.sort not in (_Is.LABEL, _Is.STRING, _Is.SPELT_ROLE):
                yield from [item] if item else []
                item = _Item(_Is.LABEL)
            text, subwords = vocabulary.text(subwords), []
            item.text += text if item.text else text.removeprefix(" ")
            item.end = at
        symbol = vocabulary.symbol(token)
        sort, text = symbol or (None, "")
        numbered = sort in (Sort.OPEN, Sort.POINTER)
        if carried and not numbered and symbol != CARRY:
            yield _Item(_Is.STRAY, end=at + 1)
            carried = 0
        if symbol == CARRY:
            carried += vocabulary.pointers
            continue
        if item and symbol == ROLE_END and item.sort is _Is.SPELT_ROLE:
            item.sort, item.text = _Is.ROLE, ":" + item.text
        elif (item and (item.sort, symbol) == (_Is.ROLE, INVERSE)) or (
            item and (item.sort, sort) == (_Is.LABEL, Sort.SENSE)
        ):
            item.text += text
        else:
            yield from [item] if item else []
            if numbered:
                item = _Item(_Is.OPEN if sort is Sort.OPEN else _Is.POINTER, number=carried + int(text))
                carried = 0
            elif sort in (Sort.ROLE, Sort.CONCEPT):
                item = _Item(_Is.ROLE if sort is Sort.ROLE else _Is.LABEL, text)
            else:
                item = _Item(_MARKERS.get(symbol, _Is.STRAY) if symbol else _Is.STRAY)
        item.end = at + 1


class _Tree:
    def __init__(self, repaired: bool) -> None:
        self.repaired = repaired
        self.units: list[Unit] = []  # Until `finish`, a reference's label is the number that it points at.
        self.open: list[int] = []
        self.numbers: dict[int, int] = {}
        self.role: str | None = None  # Waiting for its value.
        self.unnamed = False  # The last node still waits for its concept.
        self.returning = False  # A `^` still waits for its pointer.
        self.closed = False  # The root has been closed.

    def add(self, item: _Item) -> None:
        is_label = item.sort in (_Is.LABEL, _Is.STRING)
        self.repaired |= self.closed or (self.unnamed and not is_label)
        self.repaired |= self.returning and item.sort is not _Is.POINTER
        returning, self.returning = self.returning, False
        if is_label and not self.units:
            self.repaired = True
            self._open(0)
        naming, self.unnamed = self.unnamed, False
        if is_label and naming:
            self.units[-1] = self.units[-1]._replace(label=self._label(item, concept=True))
        elif len(self.units) > 2 * MAX_RELATIONS:
            self.repaired = True
        elif item.sort is _Is.OPEN:
            self._open(item.number)
        elif item.sort is _Is.ROLE and self.open:
            self.repaired |= self.role is not None
            self.role = ":" + self._mend(item.text[1:], "mod") if item.text != ":" else ":"
        elif item.sort in (_Is.CLOSE, _Is.CLOSE_ALL) and self.open:
            self.repaired |= self.role is not None
            self.role = None
            remaining = len(self.open) - 1 if item.sort is _Is.CLOSE else 0
            self.closed |= not remaining
            del self.open[max(1, remaining) :]
        elif item.sort is _Is.BACK:
            self.repaired |= self.role is not None
            self.role, self.returning = None, True
        elif item.sort is _Is.POINTER and returning and item.number in self.numbers:
            self.open = self._path(self.numbers[item.number])[::2]
        elif is_label and self.role:
            self._hang(Kind.CONSTANT, self._label(item, concept=False))
        elif item.sort is _Is.POINTER and self.role:
            self._hang(Kind.REFERENCE, str(item.number))
        else:
            self.repaired = True

    def _open(self, number: int) -> None:
        self.repaired |= number in self.numbers or len(self.open) == MAX_DEPTH
        del self.open[MAX_DEPTH - 1 :]
        self._hang(Kind.CONCEPT, "thing")
        self.numbers.setdefault(number, len(self.units) - 1)
        self.open.append(len(self.units) - 1)
        self.unnamed = True

    def _path(self, unit: int) -> list[int]:
        """The nodes and relations from the root down to a unit."""
        path = [unit]
        while (parent := self.units[path[-1]].parent) >= 0:
            path.append(parent)
        return path[::-1]

    def _hang(self, kind: Kind, label: str) -> None:
        if self.open:
            self.repaired |= self.role is None
            self.units.append(Unit(Kind.RELATION, self.role or ":mod", self.open[-1]))
        self.units.append(Unit(kind, label, len(self.units) - 1))
        self.role = None

    def _label(self, item: _Item, concept: bool) -> str:
        text = one_line(item.text)
        self.repaired |= text != item.text
        if item.sort is _Is.STRING:
            return quote(text)
        if _STRING.fullmatch(text):
            return text
        mended = self._mend(text, "thing")
        return mended if concept or mended == text else quote(text.strip())

    def _mend(self, text: str, fallback: str) -> str:
        if text and not _FORBIDDEN.search(text):
            return text
        self.repaired = True
        return _FORBIDDEN.sub("-", text).strip("-#") or fallback

    def finish(self) -> Amr:
        self.repaired |= not self.closed
        if not self.units:
            return EMPTY
        names = self._name_variables()
        units: list[Unit] = []
        moved = {-1: -1}
        # A `^` may have gone back to an earlier branch, and a graph's units lie in depth-first order.
        for i in sorted(range(len(self.units)), key=self._path):
            unit = self.units[i]
            label = unit.label
            if unit.kind is Kind.REFERENCE:
                if int(label) not in self.numbers:
                    self.repaired = True
                    units.pop()  # Its relation.
                    continue
                label = names[self.numbers[int(label)]]
            moved[i] = len(units)
            units.append(Unit(unit.kind, label, moved[unit.parent], names.get(i, "")))
        return Amr(tuple(units))

    def _name_variables(self) -> dict[int, str]:
        """Name each node by its initial. A variable must not share the name of a bare constant."""
        constants = {unit.label for unit in self.units if unit.kind is Kind.CONSTANT}
        names: dict[int, str] = {}
        counts = Counter[str]()
        for i, unit in enumerate(self.units):
            if unit.kind is Kind.CONCEPT:
                initial = unit.label[0].lower() if re.match("[a-zA-Z]", unit.label) else "x"
                while i not in names or names[i] in constants:
                    counts[initial] += 1
                    names[i] = f"{initial}{counts[initial]}" if counts[initial] > 1 else initial
        return names

"""A graph as it was written: a flat list of units.

    (w / want-01          0 concept want-01
       :ARG0 (b / boy)    1 relation :ARG0      2 concept boy
       :ARG1 (g / go-02   3 relation :ARG1      4 concept go-02
          :polarity -     5 relation :polarity  6 constant -
          :ARG0 b))       7 relation :ARG0      8 reference b

A relation's value is always the next unit. Positions in this list are what alignments, the WAG and the
linearisation refer to.

>>> amr, markers = parse_amr("(s / sleep-01~e.1 :ARG0 (i / i~e.0))")
>>> [unit.label for unit in amr.units], markers
(['sleep-01', ':ARG0', 'i'], {0: [1], 2: [0]})
"""

import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import Any, NamedTuple

import penman
from penman.models.amr import model as amr_model

from leakdistill.errors import InputError

MAX_DEPTH = 200
MAX_RELATIONS = 2_000

Markers = dict[int, list[int]]
"""For each aligned unit, the positions of its tokens."""

NOT_INVERSES = {":consist-of", ":prep-on-behalf-of", ":prep-out-of"}
SENSE = re.compile(r"(?<=.)-\d\d+$")
_MARKER = re.compile(r"~(?:[a-z]\.?)?(\d+(?:,\d+)*)$")
_ESCAPE = re.compile(r'\\(["\\])')

# What penman only logs, such as a missing concept, we raise.
logging.getLogger("penman").addHandler(logging.NullHandler())


class Kind(Enum):
    CONCEPT = "concept"
    RELATION = "relation"
    CONSTANT = "constant"
    REFERENCE = "reference"


class Unit(NamedTuple):
    kind: Kind
    label: str
    parent: int  # The unit above this one as written; -1 for the root.
    variable: str = ""  # Of a concept.


class Edge(NamedTuple):
    """Three positions, in the written direction. A re-entrancy's target is the concept that it names."""

    source: int
    relation: int
    target: int


@dataclass(frozen=True)
class Amr:
    units: tuple[Unit, ...]

    @cached_property
    def variables(self) -> dict[str, int]:
        """Where each variable is defined, in order of definition."""
        return {unit.variable: i for i, unit in enumerate(self.units) if unit.kind is Kind.CONCEPT}

    @property
    def nodes(self) -> list[int]:
        """The positions of the concepts and constants."""
        return [i for i, unit in enumerate(self.units) if unit.kind in (Kind.CONCEPT, Kind.CONSTANT)]

    def edges(self) -> Iterator[Edge]:
        for i, unit in enumerate(self.units):
            if unit.kind is Kind.RELATION:
                value = self.units[i + 1]
                target = self.variables[value.label] if value.kind is Kind.REFERENCE else i + 1
                yield Edge(unit.parent, i, target)

    def format(self, markers: Mapping[int, Sequence[int]] | None = None) -> str:
        """The graph in PENMAN notation, with `~e.N` after each unit that has markers."""
        branches: dict[int, list[Any]] = {}
        role = ""
        for i, unit in enumerate(self.units):
            label = unit.label
            if markers and markers.get(i):
                label += "~e." + ",".join(map(str, markers[i]))
            if unit.kind is Kind.RELATION:
                role = label
                continue
            value: Any = label
            if unit.kind is Kind.CONCEPT:
                branches[i] = [("/", label)]
                value = (unit.variable, branches[i])
            if i:
                branches[self.units[i - 1].parent].append((role, value))
        return str(penman.format(penman.Tree((self.units[0].variable, branches[0])), indent=4))

    def to_graph(self) -> penman.Graph:
        return penman.decode(self.format(), model=amr_model)


def parse_amr(text: str) -> tuple[Amr, Markers]:
    """Read one graph and its inline markers. An error's `line` counts from the graph's first line."""
    try:
        tree = penman.parse(text)
    except penman.DecodeError as error:
        found = re.match(r"\S{1,30}", (error.text or "")[error.offset or 0 :])
        cause = f"unexpected {found[0]!r} in the graph" if found else "the graph ends too early"
        raise InputError(f"{cause} ({error.message})", line=error.lineno) from error
    units: list[Unit] = []
    markers: Markers = {}

    def add(kind: Kind, label: str, parent: int, variable: str = "") -> int:
        if "~" in label and (marker := _MARKER.search(label)):
            label, markers[len(units)] = label[: marker.start()], [int(n) for n in marker[1].split(",")]
        units.append(Unit(kind, label, parent, variable))
        return len(units) - 1

    def fault(cause: str, pattern: str, nth: int = 0) -> InputError:
        places = [match.start() for match in re.finditer(pattern, text)][nth:]
        return InputError(cause, line=text.count("\n", 0, places[0]) + 1 if places else 1)

    def visit(node: Any, parent: int) -> None:
        variable, branches = node
        if not branches or branches[0][0] != "/" or branches[0][1] is None:
            cause = f"the node ({variable or ''} ...) has no concept. Write it as (variable / concept)"
            raise fault(cause, _opening(variable or ""))
        if variable in defined:
            raise fault(f"the variable {variable} is defined twice. Rename one", _opening(variable), nth=1)
        defined.add(variable)
        here = add(Kind.CONCEPT, branches[0][1], parent, variable)
        for role, value in branches[1:]:
            if value is None:
                raise fault(f"the role {role} has no value", re.escape(role) + r"(?=\s*\)|\s+:)")
            relation = add(Kind.RELATION, role, here)
            if isinstance(value, str):
                add(Kind.CONSTANT, value, relation)
            else:
                visit(value, relation)

    defined: set[str] = set()
    visit(tree.node, -1)
    for i, unit in enumerate(units):
        if unit.kind is Kind.CONSTANT and unit.label in defined:
            units[i] = unit._replace(kind=Kind.REFERENCE)
    return Amr(tuple(units)), markers


def _opening(variable: str) -> str:
    return rf"\(\s*{re.escape(variable)}(?![^\s/):])"


def quote(text: str) -> str:
    r"""Write text as a PENMAN string.

    >>> print(quote('6" nail'), unquote(quote('6" nail')))
    "6\" nail" 6" nail
    """
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def unquote(label: str) -> str:
    """The text of a PENMAN string. Any other label is returned as it is."""
    return _ESCAPE.sub(r"\1", label[1:-1]) if label.startswith('"') else label


def without_sense(concept: str) -> str:
    return SENSE.sub("", concept)

"""What a picture shows, before it has a layout or a file format."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from leakdistill.corpus import Example, Kind
from leakdistill.corpus.example import to_markers
from leakdistill.text import Word, split_words
from leakdistill.wag import Wag, WagKind, build_wag

View = Literal["amr", "full", "contracted"]
Mark = Literal["", "unaligned", "wrong", "missing"]

TOP = -1
"""Stands among a graph's units for Smatch's TOP triple."""


class Node(NamedTuple):
    label: str
    shape: Literal["concept", "constant", "role", "word"]
    group: int | None = None  # A word and the nodes that it stands for share one, and with it a colour.
    mark: Mark = ""


class Link(NamedTuple):
    source: int
    target: int
    role: Node | None = None
    in_tree: bool = True  # The layout follows these links. The others are drawn across it.


@dataclass(frozen=True)
class Diagram:
    words: Sequence[Node]  # The sentence, above the graph.
    nodes: Sequence[Node]
    links: Sequence[Link]
    directed: bool = True

    def to_dict(self) -> dict[str, Any]:
        """The record of `draw --format json`. An edge from a node to itself is listed apart."""
        edges = [link for link in self.links if link.source != link.target]
        record: dict[str, Any] = {"nodes": [node.label for node in self.nodes]}
        record["edges"] = sorted(sorted(link[:2]) for link in edges)
        if self.directed:
            record["edges"] = [[link.source, link.target] for link in edges]
            record["roles"] = [link.role.label for link in edges if link.role]
            record["loops"] = [[s, role.label] for s, t, role, _ in self.links if s == t and role]
        return record


class Grouping:
    """Which words and units of an example belong together."""

    def __init__(self, example: Example, words: Sequence[Word] | None = None) -> None:
        self.words = words or example.tokens or split_words(example.text)
        self.markers = to_markers(example.alignment or {}, self.words)
        self.of_word: dict[int, int] = {}
        groups = 0
        for positions in sorted(self.markers.values(), key=lambda found: (found[0], -len(found))):
            group = next((self.of_word[i] for i in positions if i in self.of_word), groups)
            groups += group == groups
            self.of_word = dict.fromkeys(positions, group) | self.of_word
        self.of_unit = {unit: self.of_word[positions[0]] for unit, positions in self.markers.items()}

    def sentence(self) -> list[Node]:
        return [Node(word.text, "word", self.of_word.get(i)) for i, word in enumerate(self.words)]


def diagram_of(example: Example, view: View) -> Diagram:
    """A WAG is drawn on the sentence's words, since only a model has subwords."""
    return amr_diagram(example) if view == "amr" else _on_words(example, view)


def amr_diagram(
    example: Example, marks: Mapping[int, Mark] | None = None, grouping: Grouping | None = None
) -> Diagram:
    amr, grouping, marks = example.amr, grouping or Grouping(example), marks or {}
    drawn = _units(example, grouping, marks)
    place = {unit: i for i, unit in enumerate(amr.nodes)}
    nodes = [drawn[unit] for unit in amr.nodes]
    links = [Link(place[s], place[t], drawn[r], in_tree=t == r + 1) for s, r, t in amr.edges()]
    if TOP in marks:
        nodes.append(Node("TOP", "role", mark=marks[TOP]))
        links.append(Link(len(nodes) - 1, 0))
    return Diagram(grouping.sentence(), nodes, links)


def unit_diagram(example: Example, grouping: Grouping) -> Diagram:
    """The step between an AMR and its WAG: each relation is a node, linked to both its ends."""
    amr = example.amr
    units = [i for i, unit in enumerate(amr.units) if unit.kind is not Kind.REFERENCE]
    drawn = _units(example, grouping, dict.fromkeys(set(units) - grouping.of_unit.keys(), "unaligned"))
    place = {unit: i for i, unit in enumerate(units)}
    links = []
    for s, r, t in amr.edges():
        links += [Link(place[s], place[r]), Link(place[r], place[t], in_tree=t == r + 1)]
    return Diagram(grouping.sentence(), [drawn[unit] for unit in units], links, directed=False)


def wag_diagram(example: Example, wag: Wag, tokens: Sequence[Node]) -> Diagram:
    """`tokens` are the WAG's first nodes."""
    drawn = _units(example, Grouping(example), dict.fromkeys(wag.extras, "unaligned"))
    neighbours = defaultdict(list)
    for u, v in wag.edges:
        neighbours[u].append(v)
        neighbours[v].append(u)
    order, links, crossed = [wag.root] if wag.root is not None else [], [], set()
    for u in order:  # Breadth first, so that the tree is shallow.
        for v in neighbours[u]:
            if (v, u) not in crossed:
                crossed.add((u, v))
                links.append(Link(u, v, in_tree=v not in order))
                order += [v] * (v not in order)
    return Diagram(tokens, [*tokens, *(drawn[unit] for unit in wag.extras)], links, directed=False)


def _on_words(example: Example, kind: WagKind) -> Diagram:
    grouping = Grouping(example)
    wag = build_wag(example.amr, grouping.markers, len(grouping.words), kind)
    return wag_diagram(example, wag, grouping.sentence())


def _units(example: Example, grouping: Grouping, marks: Mapping[int, Mark]) -> list[Node]:
    return [
        Node(
            unit.label,
            "role" if unit.kind is Kind.RELATION else "concept" if unit.variable else "constant",
            grouping.of_unit.get(i),
            marks.get(i, ""),
        )
        for i, unit in enumerate(example.amr.units)
    ]

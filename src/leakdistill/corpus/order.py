"""One way to write each graph, whoever wrote it first.

A graph can be written as many trees, and a model that must guess which one wastes its training. Here,

    (w / want-01                                    (w / want-01
       :ARG1 (g / go-02             becomes            :ARG0 (b / boy)
          :ARG0 (b / boy                               :ARG1 (g / go-02
             :ARG0-of w)))                                :ARG0 b))

since branches follow the words of "The boy wants to go", a node is defined where it is first named, and an
edge stays inverted only where that is needed to reach a node. The root and the triples do not change.
"""

from dataclasses import replace
from typing import NamedTuple

from leakdistill.corpus.amr import NOT_INVERSES, Amr, Kind, Unit
from leakdistill.corpus.example import Example


class _Branch(NamedTuple):
    role: str
    relation: int  # These two are positions in the graph as it was.
    target: int


def in_sentence_order(example: Example) -> Example:
    """Rewrite an aligned example's graph. Its alignment follows."""
    old, alignment = example.amr.units, example.alignment or {}
    branches, places = _branches(example.amr), _places(example)
    units: list[Unit] = []
    moved: dict[int, int] = {}
    pending: list[tuple[int, _Branch]] = []

    def define(node: int) -> None:
        moved[node] = len(units)
        units.append(old[node]._replace(parent=len(units) - 1))
        pending.extend((moved[node], branch) for branch in reversed(_sorted(branches.get(node, []), places)))

    define(0)
    while pending:
        parent, (role, relation, target) = pending.pop()
        moved[relation] = len(units)
        units.append(Unit(Kind.RELATION, role, parent))
        if target in moved:
            units.append(Unit(Kind.REFERENCE, old[target].variable, len(units) - 1))
        else:
            define(target)
    kept = {moved[unit]: spans for unit, spans in alignment.items() if unit in moved}
    return replace(example, amr=Amr(tuple(units)), alignment=dict(sorted(kept.items())))


def _branches(amr: Amr) -> dict[int, list[_Branch]]:
    """The edges to write under each concept."""
    branches: dict[int, list[_Branch]] = {node: [] for node in amr.variables.values()}
    inverted = []
    for source, relation, target in amr.edges():
        role = amr.units[relation].label
        if role.endswith("-of") and role not in NOT_INVERSES and target in branches:
            inverted.append((source, _Branch(role, relation, target)))
        else:
            branches[source].append(_Branch(role, relation, target))
    targets = {branch.target for found in branches.values() for branch in found}
    inverted.sort(key=lambda edge: edge[1].target in targets)  # Nodes that need their inverse go first.

    reached: set[int] = set()
    _reach(0, branches, reached)
    while edge := next((e for e in inverted if e[0] in reached and e[1].target not in reached), None):
        inverted.remove(edge)
        branches[edge[0]].append(edge[1])
        _reach(edge[1].target, branches, reached)
    for source, (role, relation, target) in inverted:
        branches[target].append(_Branch(role.removesuffix("-of"), relation, source))
    return branches


def _reach(node: int, branches: dict[int, list[_Branch]], reached: set[int]) -> None:
    """Add a node, and all that it leads to."""
    pending = [node]
    while pending:
        if (node := pending.pop()) not in reached:
            reached.add(node)
            pending += (branch.target for branch in branches.get(node, []))


def _places(example: Example) -> list[int]:
    """Where each unit's words start. One without any takes the first below it, or else its parent's."""
    units, alignment = example.amr.units, example.alignment or {}
    own = {i: min(spans)[0] for i, spans in alignment.items() if spans}
    found = dict(own)
    for i in range(len(units) - 1, 0, -1):
        if i in found and (parent := units[i].parent) not in own:
            found[parent] = min(found[i], found.get(parent, found[i]))
    places: list[int] = []
    for i, unit in enumerate(units):
        places.append(found.get(i, places[unit.parent] if i else 0))
    return places


def _sorted(branches: list[_Branch], places: list[int]) -> list[_Branch]:
    """By their words, with a node's name first and numbered operands in their own order."""
    order = sorted(branches, key=lambda b: (b.role not in (":wiki", ":name"), places[b.target], b.role))
    listed = [b for b in order if b.role.rstrip("0123456789") in (":op", ":snt")]
    numbered = iter(sorted(listed, key=lambda b: (len(b.role), b.role)))
    return [next(numbered) if branch in listed else branch for branch in order]

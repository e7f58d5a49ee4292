"""A graph as the set of triples that Smatch compares.

>>> from leakdistill.corpus import parse_amr
>>> triples = smatch_triples(parse_amr('(d / Dog :ARG0-of (b / bark-01) :quant "2")')[0])
>>> sorted(triples.labels), set(triples.edges)
([('/ bark-01', 1), ('/ dog', 0), (':quant 2', 0), ('TOP', 0)], {(':arg0', 1, 0)})
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from leakdistill.corpus.amr import NOT_INVERSES, Amr, Kind, unquote

Convention = Literal["smatch", "amr-evaluation"]


class Relation(NamedTuple):
    role: str
    source: int  # Variables are numbered in order of definition.
    target: int | str  # A variable, or a constant.


@dataclass(frozen=True)
class Triples:
    labels: frozenset[tuple[str, int]] = frozenset()  # Triples of one variable: its concept, attributes, TOP.
    edges: frozenset[tuple[str, int, int]] = frozenset()  # Triples of two.

    @classmethod
    def of(cls, concepts: dict[int, str], relations: Iterable[Relation], top: str | None) -> "Triples":
        labels = {(f"/ {concept}", variable) for variable, concept in concepts.items()}
        labels |= {(top, 0)} if top else set()
        edges = set()
        for role, source, target in relations:
            if isinstance(target, str):
                labels.add((f"{role} {target}", source))
            elif source == target:
                labels.add((role, source))
            else:
                edges.add((role, source, target))
        return cls(frozenset(labels), frozenset(edges))

    def __len__(self) -> int:
        return len(self.labels) + len(self.edges)


def concepts_of(amr: Amr) -> dict[int, str]:
    return {i: unquote(amr.units[unit].label).lower() for i, unit in enumerate(amr.variables.values())}


def written_relations(amr: Amr, ignore_wiki: bool = False) -> Iterator[Relation]:
    """Relations in lower case and without quotes, in their written direction."""
    numbers = {unit: i for i, unit in enumerate(amr.variables.values())}
    for source, relation, target in amr.edges():
        role, value = amr.units[relation].label.lower(), amr.units[target]
        if not (ignore_wiki and role == ":wiki"):
            is_constant = value.kind is Kind.CONSTANT
            yield Relation(
                role, numbers[source], unquote(value.label).lower() if is_constant else numbers[target]
            )


def uninverted(relation: Relation, convention: Convention) -> Relation:
    """Undo inversions. A relation to a constant has no other direction, and stays as it is."""
    role, source, target = relation
    if isinstance(target, str):
        return relation
    while role.endswith("-of") and not (convention == "smatch" and role in NOT_INVERSES):
        role, source, target = role.removesuffix("-of"), target, source
    return Relation(role, source, target)


def canonical(relation: Relation, convention: Convention) -> Relation:
    """The one form of a relation that a convention compares."""
    role, source, target = relation = uninverted(relation, convention)
    if convention == "smatch" and role == ":mod" and isinstance(target, int):
        return Relation(":domain", target, source)
    return relation


def top_label(concepts: dict[int, str], convention: Convention) -> str:
    return "TOP" if convention == "smatch" else f"TOP {concepts[0]}"


def smatch_triples(amr: Amr, convention: Convention = "smatch", ignore_wiki: bool = False) -> Triples:
    concepts = concepts_of(amr)
    relations = (canonical(relation, convention) for relation in written_relations(amr, ignore_wiki))
    return Triples.of(concepts, relations, top_label(concepts, convention))

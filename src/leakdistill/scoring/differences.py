"""Which parts of two graphs Smatch leaves unmatched."""

from collections.abc import Mapping
from typing import NamedTuple

from leakdistill.corpus import Amr
from leakdistill.scoring.matching import best_mapping
from leakdistill.scoring.triples import (
    Convention,
    Triples,
    canonical,
    concepts_of,
    smatch_triples,
    top_label,
    written_relations,
)


class Unmatched(NamedTuple):
    units: set[int]  # Concepts and relations.
    top: bool


def differences(
    predicted: Amr, gold: Amr, convention: Convention, ignore_wiki: bool, node_limit: int
) -> tuple[Unmatched, Unmatched]:
    """What is wrong in the prediction, and what is missing from it."""
    ours, theirs = (smatch_triples(amr, convention, ignore_wiki) for amr in (predicted, gold))
    mapping = best_mapping(ours, theirs, node_limit)
    return (
        _unmatched(predicted, theirs, mapping, convention, ignore_wiki),
        _unmatched(gold, ours, {v: k for k, v in mapping.items()}, convention, ignore_wiki),
    )


def _unmatched(
    amr: Amr, other: Triples, mapping: Mapping[int, int], convention: Convention, ignore_wiki: bool
) -> Unmatched:
    def lacks(triple: Triples) -> bool:
        labels = {(label, mapping.get(variable)) for label, variable in triple.labels}
        edges = {(role, mapping.get(source), mapping.get(target)) for role, source, target in triple.edges}
        return not (labels <= other.labels and edges <= other.edges)

    concepts = concepts_of(amr)
    triples = {unit: Triples.of({i: concepts[i]}, [], None) for i, unit in enumerate(amr.variables.values())}
    for edge, relation in zip(amr.edges(), written_relations(amr), strict=True):
        if not (ignore_wiki and relation.role == ":wiki"):
            triples[edge.relation] = Triples.of({}, [canonical(relation, convention)], None)
    top = Triples.of({}, [], top_label(concepts, convention))
    return Unmatched({unit for unit, triple in triples.items() if lacks(triple)}, lacks(top))

"""The eight finer scores of Damonte, Cohen and Satta (2017)."""

import re
from collections import Counter
from collections.abc import Sequence

from leakdistill.corpus.amr import SENSE, Amr
from leakdistill.scoring.counts import Counts
from leakdistill.scoring.matching import match
from leakdistill.scoring.triples import (
    Convention,
    Relation,
    Triples,
    canonical,
    concepts_of,
    top_label,
    uninverted,
    written_relations,
)

TITLES = {
    "unlabeled": "Unlabeled",
    "no_wsd": "No WSD",
    "concepts": "Concepts",
    "named_entities": "Named entities",
    "negations": "Negations",
    "wikification": "Wikification",
    "reentrancies": "Reentrancies",
    "srl": "SRL",
}

_View = Triples | Counter[str]


def breakdown(
    predicted: Amr | None, gold: Amr, convention: Convention, ignore_wiki: bool, node_limit: int
) -> dict[str, Counts]:
    ours = _views(predicted, convention, ignore_wiki) if predicted else {}
    scores = {}
    for name, theirs in _views(gold, convention, ignore_wiki).items():
        view = ours.get(name)
        if isinstance(theirs, Triples):
            scores[name] = match(view if isinstance(view, Triples) else Triples(), theirs, node_limit)
        else:
            scores[name] = Counts.of_multisets(view if isinstance(view, Counter) else Counter(), theirs)
    return scores


def _views(amr: Amr, convention: Convention, ignore_wiki: bool) -> dict[str, _View]:
    """What each score sees of a graph."""
    concepts = concepts_of(amr)
    senseless = {variable: SENSE.sub("-01", concept) for variable, concept in concepts.items()}
    written = list(written_relations(amr, ignore_wiki))
    # `:mod` is not yet turned into `:domain` here, or a noun with two adjectives would have two parents.
    relations = list({uninverted(relation, convention) for relation in written})
    parents = Counter(relation.target for relation in relations if isinstance(relation.target, int))

    def having(role: str) -> Counter[str]:
        return Counter(concepts[variable] for variable in {r.source for r in relations if r.role == role})

    def subgraph(kept: Sequence[Relation]) -> Triples:
        ends = {end: concepts[end] for _, *pair in kept for end in pair if isinstance(end, int)}
        return Triples.of(ends, (canonical(relation, convention) for relation in kept), top=None)

    return {
        "unlabeled": Triples.of(
            concepts, (r._replace(role=":") for r in written), top_label(concepts, convention)
        ),
        "no_wsd": Triples.of(
            senseless, (canonical(r, convention) for r in written), top_label(senseless, convention)
        ),
        "concepts": Counter(concepts.values()),
        "named_entities": having(":name"),
        "negations": having(":polarity"),
        "wikification": Counter(
            r.target for r in relations if r.role == ":wiki" and isinstance(r.target, str)
        ),
        "reentrancies": subgraph(
            [r for r in relations if isinstance(r.target, int) and parents[r.target] > 1]
        ),
        "srl": subgraph([r for r in relations if re.fullmatch(r":arg\d+", r.role)]),
    }

"""How well one alignment agrees with another."""

from collections.abc import Iterable
from typing import NamedTuple

from leakdistill.corpus import Example, Kind
from leakdistill.corpus.example import to_markers
from leakdistill.corpus.tokens import split_tokens


class Agreement(NamedTuple):
    precision: float
    recall: float
    f1: float
    shared: float  # The share that is right, of the units that both align.


def agreement(ours: Iterable[Example], reference: Iterable[Example], relations: bool = False) -> Agreement:
    """Score nodes, or relations. One is right if its first token is among the reference's."""
    kinds = (Kind.RELATION,) if relations else (Kind.CONCEPT, Kind.CONSTANT)
    right = given = wanted = both = 0
    for example, gold in zip(ours, reference, strict=True):
        tokens = gold.tokens or split_tokens(gold.text)
        a, b = (
            {
                unit: at
                for unit, at in to_markers(e.alignment or {}, tokens).items()
                if gold.amr.units[unit].kind in kinds
            }
            for e in (example, gold)
        )
        right += sum(at[0] in b.get(unit, ()) for unit, at in a.items())
        given, wanted, both = given + len(a), wanted + len(b), both + len(a.keys() & b.keys())
    return Agreement(
        right / max(given, 1),
        right / max(wanted, 1),
        2 * right / max(given + wanted, 1),
        right / max(both, 1),
    )

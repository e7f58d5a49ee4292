"""From a graph to token ids: a depth-first walk in which one token opens a node and numbers it.

    (w / want-01 :ARG0 (b / boy) :ARG1 (g / go-02 :ARG0 b :destination "Oslo"))

    (0 want -01 :ARG0 (1 boy ) :ARG1 (2 go -02 :ARG0 *1 :destination " Oslo ) ) </s>

A label that has no symbol is spelt in subwords, after a space, as it would be in a sentence. The model
can then copy it.
"""

from typing import NamedTuple

from leakdistill.corpus.amr import SENSE, Amr, Kind, Unit, quote, unquote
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
    Symbol,
    Vocabulary,
)


class Target(NamedTuple):
    """A graph as the decoder writes it."""

    ids: list[int]
    positions: list[range]  # For each unit, where its label lies in `ids`.


def linearize(amr: Amr, vocabulary: Vocabulary) -> Target:
    numbers = {variable: number for number, variable in enumerate(amr.variables)}
    ids: list[int] = []
    positions = []
    open_nodes: list[int] = []
    for i, unit in enumerate(amr.units):
        if unit.kind is Kind.CONCEPT:
            open_nodes.append(i)
            ids += _number(Sort.OPEN, numbers[unit.variable], vocabulary)
        if unit.kind is Kind.RELATION:
            brackets = len(open_nodes) - 1 - open_nodes.index(unit.parent)
            del open_nodes[len(open_nodes) - brackets :]
            if brackets > 1 and BACK in vocabulary.ids:
                owner = numbers[amr.units[unit.parent].variable]
                ids += [vocabulary.ids[BACK], *_number(Sort.POINTER, owner, vocabulary)]
            else:
                ids += [vocabulary.ids[CLOSE]] * brackets
        if unit.kind is Kind.REFERENCE:
            label = _number(Sort.POINTER, numbers[unit.label], vocabulary)
        else:
            label = _label(unit, vocabulary)
        positions.append(range(len(ids), len(ids) + len(label)))
        ids += label
    last = [CLOSE_ALL] if CLOSE_ALL in vocabulary.ids else [CLOSE] * len(open_nodes)
    return Target([*ids, *(vocabulary.ids[symbol] for symbol in last), vocabulary.eos], positions)


def _number(sort: Sort, number: int, vocabulary: Vocabulary) -> list[int]:
    carries, rest = divmod(number, vocabulary.pointers)
    return [vocabulary.ids[CARRY]] * carries + [vocabulary.ids[Symbol(sort, str(rest))]]


def _label(unit: Unit, vocabulary: Vocabulary) -> list[int]:
    ids, subwords, label = vocabulary.ids, vocabulary.subwords, unit.label
    if unit.kind is Kind.RELATION:
        if role := ids.get(Symbol(Sort.ROLE, label.removesuffix("-of"))):
            return [role, ids[INVERSE]] if label.endswith("-of") else [role]
        return [ids[ROLE_START], *subwords(" " + label[1:]), ids[ROLE_END]]
    # A string with an unusual escape would not come back the same, so it is spelt out, quotes and all.
    if quote(unquote(label)) == label:
        return [ids[STRING], *subwords(" " + unquote(label))]
    if unit.kind is Kind.CONSTANT:
        return list(subwords(" " + label))
    sense = []
    if (suffix := SENSE.search(label)) and (known := ids.get(Symbol(Sort.SENSE, suffix[0]))):
        label, sense = label[: suffix.start()], [known]
    concept = ids.get(Symbol(Sort.CONCEPT, label))
    return [concept, *sense] if concept else [*subwords(" " + label), *sense]

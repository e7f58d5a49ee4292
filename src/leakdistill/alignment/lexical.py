"""The default aligner. It needs no model and no download.

1. Rules list the words that each node could stand for.
2. Nodes and words are paired one to one, for the best total of match and of nearness to the words of a
   node's neighbours. Nearness is what chooses among repeated words.
3. Nodes with no word of their own follow another, as `person` follows `teach-01` to "teacher".
4. What is left is matched by statistics: concepts and words that the corpus leaves over together.
5. Relations go to their preposition or copula.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from leakdistill.alignment import lexicon
from leakdistill.alignment.matching import SURE, Match, Sentence, number_of, stem
from leakdistill.alignment.structure import Shape, align_relations
from leakdistill.corpus.amr import Amr, Markers, unquote
from leakdistill.corpus.example import Alignment, Example, to_spans
from leakdistill.errors import InputError
from leakdistill.text import split_words

MAX_WORDS = 2_000

_NEARNESS = 0.3  # The most that nearness can add to a match's score.
_THRESHOLD = 0.42  # What a match and its nearness must add up to.
_ROUNDS = 3
_MIN_TOGETHER = 3  # Sentences in which a concept and a word must both be left over,
_MIN_DICE = 0.15  # and how large a share of their sentences that must be.


def align_corpus(examples: Iterable[Example]) -> list[Example]:
    """Give every example a new alignment, with statistics learnt from these same examples."""
    examples = list(examples)
    for example in examples:
        if len(example.text) > MAX_WORDS and len(split_words(example.text)) > MAX_WORDS:
            cause = f"the sentence has more than {MAX_WORDS:,} words, too many to align. Split it"
            raise InputError(cause, example.path, example.line)
    drafts = [_Draft(example.text, example.amr) for example in examples]
    statistics = _Statistics(drafts)
    return [replace(e, alignment=draft.finish(statistics)) for e, draft in zip(examples, drafts, strict=True)]


def with_alignments(
    examples: Sequence[Example], aligner: Callable[[list[Example]], Iterable[Example]] = align_corpus
) -> list[Example]:
    """Keep the corpus's own alignments, and make those that it lacks."""
    made = iter(aligner([example for example in examples if not example.alignment]))
    return [example if example.alignment else next(made) for example in examples]


def align_graph(text: str, amr: Amr) -> Alignment:
    """Align one graph, by rules alone."""
    return _Draft(text, amr).finish(_Statistics([]))


class _Draft:
    """One sentence's alignment: by rules at first, then completed."""

    def __init__(self, text: str, amr: Amr) -> None:
        self.words, self.shape = split_words(text), Shape(amr)
        self.sentence = Sentence(self.words)
        self.markers: Markers = {}
        matches = {node: found for node in amr.nodes if (found := self._matches(node))}
        self._choose(matches, share=True)
        self._share_compounds(matches)
        self.shape.follow(self.markers)

    def _matches(self, node: int) -> list[Match]:
        shape, sentence = self.shape, self.sentence
        label, role = unquote(shape.amr.units[node].label), shape.role(node)
        if parts := shape.name_parts(node):
            return sentence.name([unquote(shape.amr.units[part].label) for part in parts])
        if role == ":wiki" or shape.bound_to(node) or node in shape.name_parts(max(shape.parent(node), 0)):
            return []
        if number_of(label) is not None:
            return sentence.number(label, role)
        if shape.amr.units[node].label.startswith('"'):
            # A time such as "8:00" may be written "eight".
            return sentence.string(label) or (
                sentence.number(label[:-3], role) if label.endswith(":00") else []
            )
        return sentence.concept(shape.lemmas[node])

    def _choose(self, matches: Mapping[int, list[Match]], share: bool) -> None:
        """Pair nodes with words. Each round measures nearness against the choices of the last."""
        places = {node: words[:1] for node, words in self.markers.items()}
        for node, found in matches.items():
            best = max(match.score for match in found)
            places[node] = [match.words[0] for match in found if match.score > best - 0.2]
        chosen: dict[int, Match] = {}
        for _ in range(_ROUNDS if matches else 0):
            covered = {word: node for node, match in chosen.items() for word in match.words[1:]}
            options: dict[int, dict[int, _Option]] = {}
            for node, found in matches.items():
                if (
                    self.shape.lemmas[node] == "-"
                    and (head := chosen.get(self.shape.parent(node)))
                    and head.negated
                ):
                    continue  # The negation is inside its head's word.
                near = [places[n] for n in self._anchors(node, places)]
                for match in found:
                    first = match.words[0]
                    # The last term breaks ties, for nodes and words in the same order.
                    value = (
                        match.score
                        + _NEARNESS * _nearness(first, near)
                        - 1e-5 * (first - node / 2) ** 2 / len(self.words)
                    )
                    if covered.get(first, node) != node:
                        value -= 0.5
                    if value > options.setdefault(node, {}).get(first, _NO_OPTION).value:
                        options[node][first] = _Option(value, match)
            previous, chosen = chosen, _assign(options, len(self.words), share)
            places |= {node: [match.words[0]] for node, match in chosen.items()}
            if chosen == previous:
                break
        for node, match in chosen.items():
            self.markers[node] = list(match.words)
            self._share_name(node)

    def _anchors(self, node: int, places: Mapping[int, Sequence[int]]) -> list[int]:
        """A node's neighbours that have a place, looking past those that have none."""
        neighbours = self.shape.neighbours
        return [
            anchor
            for first in neighbours[node]
            for anchor in ([first] if first in places else neighbours[first])
            if anchor in places and anchor != node
        ]

    def _share_name(self, name: int) -> None:
        """Give each string of a name its own words among the name's."""
        words = rest = self.markers[name]
        for part in self.shape.name_parts(name):
            size = len(split_words(unquote(self.shape.amr.units[part].label)))
            self.markers[part], rest = rest[:size] or words[-1:], rest[size:]

    def _share_compounds(self, matches: Mapping[int, list[Match]]) -> None:
        """A node that lost its word to a neighbour shares it: `lamp` and `light` in "lamplighter"."""
        for node, found in matches.items():
            taken = {word for other in self.shape.neighbours[node] for word in self.markers.get(other, ())}
            shared = [match for match in found if match.score >= 0.5 and match.words[0] in taken]
            if shared and node not in self.markers:
                self.markers[node] = list(max(shared).words)

    def leftovers(self) -> tuple[list[int], list[int]]:
        """The nodes and the words that are still unaligned."""
        shape, taken = self.shape, {word for words in self.markers.values() for word in words}
        nodes = [
            node
            for node in shape.amr.nodes
            if node not in self.markers and shape.role(node) != ":wiki" and not shape.bound_to(node)
        ]
        return nodes, [
            i for i, form in enumerate(self.sentence.forms) if i not in taken and form[0].isalnum()
        ]

    def finish(self, statistics: "_Statistics") -> Alignment:
        forms = self.sentence.forms
        nodes, words = self.leftovers()
        matches = {}
        for node in nodes:
            found = []
            for word in words:
                if dice := statistics.dice(self.shape.lemmas[node], stem(forms[word])):
                    found.append(Match(_THRESHOLD + dice / 2, (word,)))
                elif forms[word] not in lexicon.FUNCTION_WORDS and not self.shape.is_constant(node):
                    found.append(Match(0.3, (word,)))  # Good enough only right beside the node's neighbours.
            if found:
                matches[node] = found
        self._choose(matches, share=False)
        self.shape.follow(self.markers)
        align_relations(self.shape, forms, self.markers)
        return to_spans(self.markers, self.words)


@dataclass(frozen=True)
class _Option:
    value: float
    match: Match


_NO_OPTION = _Option(_THRESHOLD, Match(0, ()))


def _nearness(word: int, neighbours: Sequence[Sequence[int]]) -> float:
    """From 0 to 1. The closest neighbour counts for half, and all of them together for the rest."""
    each = [1 / max(1, min(abs(word - place) for place in places)) ** 0.5 for places in neighbours]
    return (max(each) + sum(each) / len(each)) / 2 if each else 0.5


def _assign(options: Mapping[int, Mapping[int, _Option]], words: int, share: bool) -> dict[int, Match]:
    nodes = list(options)
    gains = np.zeros((len(nodes), words))
    for row, node in enumerate(nodes):
        for word, option in options[node].items():
            # Squared, so that one sure match outweighs two doubtful ones.
            gains[row, word] = option.value**2
    pairs = zip(*linear_sum_assignment(gains, maximize=True), strict=True)
    chosen = {nodes[row]: options[nodes[row]][word].match for row, word in pairs if gains[row, word]}
    for node in nodes:
        best = max(options[node].values(), key=lambda option: option.value, default=_NO_OPTION)
        if share and best.match.score >= SURE and (node not in chosen or chosen[node].score < 0.55):
            chosen[node] = best.match
    return chosen


class _Statistics:
    """How often each concept and each word stem are left over by the rules, alone and together."""

    def __init__(self, drafts: Iterable[_Draft]) -> None:
        self.concepts, self.stems, self.pairs = Counter[str](), Counter[str](), Counter[tuple[str, str]]()
        for draft in drafts:
            nodes, words = draft.leftovers()
            concepts = {draft.shape.lemmas[node] for node in nodes}
            stems = {stem(draft.sentence.forms[word]) for word in words}
            self.concepts.update(concepts)
            self.stems.update(stems)
            self.pairs.update((concept, word) for concept in concepts for word in stems)

    def dice(self, concept: str, word: str) -> float:
        together = self.pairs[concept, word]
        if together < _MIN_TOGETHER:
            return 0.0
        dice = 2 * together / (self.concepts[concept] + self.stems[word])
        return dice if dice >= _MIN_DICE else 0.0

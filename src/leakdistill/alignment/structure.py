"""What a graph's shape says about its alignment: nodes that follow others, and relations."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from leakdistill.alignment import lexicon
from leakdistill.corpus.amr import Amr, Kind, Markers, without_sense

# Frames with no word of their own, and the roles to follow, best first.
_FRAME_HEADS = {
    "have-degree": (":ARG3", ":ARG2"),
    "have-quant": (":ARG3", ":ARG2"),
    "have-org-role": (":ARG2", ":ARG3"),
    "have-rel-role": (":ARG2", ":ARG3"),
    "have-polarity": (":ARG2",),
    "be-located-at": (":ARG2",),
    "rate-entity": (":ARG3", ":ARG2", ":ARG4"),
    "relative-position": (":direction",),
}
_ROLE_WORDS = {
    ":condition": {"if", "unless", "when"},
    ":concession": {"although", "though", "despite"},
    ":time": {"when", "while", "as"},
}


class Shape:
    """A graph's nodes with their neighbours."""

    def __init__(self, amr: Amr) -> None:
        self.amr = amr
        self.lemmas = [without_sense(unit.label) for unit in amr.units]
        self.children: dict[int, list[tuple[str, int]]] = defaultdict(list)
        self.neighbours: dict[int, list[int]] = defaultdict(list)
        for source, relation, target in amr.edges():
            if (role := amr.units[relation].label) != ":wiki":
                self.children[source].append((role, target))
                self.neighbours[source].append(target)
                self.neighbours[target].append(source)

    def role(self, node: int) -> str:
        """The role under which a node is written."""
        return self.amr.units[node - 1].label if node else ""

    def parent(self, node: int) -> int:
        return self.amr.units[node - 1].parent if node else -1

    def below(self, node: int, *roles: str) -> list[int]:
        return [child for role in roles for found, child in self.children[node] if found == role]

    def name_parts(self, node: int) -> list[int]:
        """The strings of a `name` node."""
        if self.lemmas[node] != "name":
            return []
        return [c for role, c in self.children[node] if role.startswith(":op") and self.is_constant(c)]

    def is_constant(self, node: int) -> bool:
        return self.amr.units[node].kind is Kind.CONSTANT

    def bound_to(self, node: int) -> list[int]:
        """The nodes whose words this one always takes: a named entity's name, a role frame's role."""
        lemma = self.lemmas[node]
        if self.role(node) == ":mode":
            return [self.parent(node)]
        if lemma in ("have-degree", "have-org-role", "have-rel-role"):
            return self.below(node, *_FRAME_HEADS[lemma])
        return self.below(node, ":name") or self.name_parts(node)

    def leans_on(self, node: int) -> list[int]:
        """The nodes whose words this one takes if it has none: "teacher" is a `person` as well."""
        lemma, parent, children = self.lemmas[node], self.parent(node), self.children[node]
        if lemma in _FRAME_HEADS:
            return self.below(node, *_FRAME_HEADS[lemma])
        if lemma.endswith("-quantity"):
            return self.below(node, ":unit", ":quant", ":scale")
        if lemma.endswith("-entity"):
            return sorted((child for _, child in children), key=lambda child: not self.is_constant(child))
        if lemma in ("more", "most", "less", "least", "equal") and parent >= 0:
            return [*self.below(parent, ":ARG2"), parent]
        if lemma == "you" and self.below(parent, ":mode"):
            return [parent]
        if lemma == "-" or (lemma in ("amr-unknown", "ever") and parent >= 0):
            return [*(self.below(parent, ":polarity") if lemma == "ever" else []), parent]
        if lemma == "cause" and (questions := [c for _, c in children if self.lemmas[c] == "amr-unknown"]):
            return questions
        if lemma == "possible":
            return self.below(node, ":ARG1")
        if lemma in ("person", "thing"):
            described = [
                child for role, child in children if role.startswith(":ARG") and role.endswith("-of")
            ]
            return described + self.below(node, ":mod", ":source", ":quant")
        return []

    def follow(self, markers: Markers) -> None:
        """Give nodes that have no words those of the nodes that they are bound to or lean on."""
        waiting = [node for node in reversed(self.amr.nodes) if node not in markers]
        heads = {
            node: self.bound_to(node) + self.leans_on(node) for node in waiting if self.role(node) != ":wiki"
        }
        # Best choices first: a node waits a few rounds for its first head before it takes a later one.
        for choices in (1, 1, 2, 2, None, None):
            for node, candidates in heads.items():
                if node not in markers and (found := [c for c in candidates[:choices] if c in markers]):
                    sources = self.name_parts(node) or found[:1]
                    markers[node] = sorted({word for head in sources for word in markers.get(head, ())})


def align_relations(shape: Shape, forms: Sequence[str], markers: Markers) -> None:
    """Put each relation on its preposition or copula, if one is free. Outer relations choose first."""
    owners: dict[int, list[int]] = defaultdict(list)
    for node, words in markers.items():
        for word in words:
            owners[word].append(node)
    ends = _subtree_ends(shape.amr)
    for source, relation, target in shape.amr.edges():
        role = shape.amr.units[relation].label
        if source not in markers or target not in markers:
            continue
        if role == ":polarity" or markers[target][0] in markers[source]:
            markers[relation] = markers[target][:1]
        elif target == relation + 1 or role == ":domain":
            inside = {
                word for word, nodes in owners.items() if any(target <= n < ends[target] for n in nodes)
            }
            options = _relation_words(role, markers[source][0], markers[target], inside, forms)
            if free := [word for word in options if word not in owners]:
                markers[relation] = free[:1]
                owners[free[0]] = [relation]


def _relation_words(
    role: str, head: int, value: list[int], phrase: set[int], forms: Sequence[str]
) -> Iterator[int]:
    if role == ":domain":
        copulas = [i for i, form in enumerate(forms) if form in lexicon.COPULAS]
        between = [i for i in copulas if min(head, value[0]) - 2 <= i <= max(head, value[0]) + 1]
        yield from sorted(between, key=lambda i: (not value[0] < i < head, abs(i - head)))
        return
    if role.startswith((":op", ":snt")) or (
        0 < head - value[-1] <= 2 and role in (":mod", ":ARG1-of", ":quant")
    ):
        return  # A list item, or a modifier before its noun: a preposition before it is the noun's.
    if forms[value[-1] + 1 : value[-1] + 2] == ["'s"] and head > value[-1]:
        yield value[-1] + 1
    for i in reversed(range(value[0])):  # Walk left to the start of the value's phrase.
        if i in phrase:
            continue
        if forms[i] in lexicon.PREPOSITIONS:
            yield i
            return
        if forms[i] not in lexicon.DETERMINERS and forms[i] != "-":
            break
    for i in reversed(range(value[0])):  # A clause's conjunction may stand well before its verb.
        if forms[i] in _ROLE_WORDS.get(role, ()) and i >= min(phrase, default=i) - 3:
            yield i


def _subtree_ends(amr: Amr) -> list[int]:
    """For each unit, the position just past the last unit written inside it."""
    ends = list(range(1, len(amr.units) + 1))
    for i in reversed(range(1, len(amr.units))):
        ends[amr.units[i].parent] = max(ends[amr.units[i].parent], ends[i])
    return ends

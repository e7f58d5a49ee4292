"""The word-aligned graph (WAG): an AMR redrawn on the tokens of its sentence.

The encoder has a state for each token and none for concepts. So each concept, constant and relation is
put on the first subword of its first word, and its other subwords hang from that one:

    (c / country~e.5                    Here --- [:location] --- country --- is --- it
       :location (h / here~e.0)                                     |
       :domain~e.3 (i / it~e.2)                                    with --- free --- of --- speech
       :ARG1-of~e.6 (f / free-04~e.7                                          |
          :ARG3~e.8 (s / speak-01~e.9)))                                     dom

In the Full WAG an unaligned unit, such as `:location` here, is an extra node. In the Contracted WAG it
merges into its closest aligned parent, which puts `Here` next to `country`.

The paper's authors ran a directed variant: edges go from parent to child, and from each token to the next.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from leakdistill.corpus import Alignment, Amr, Kind
from leakdistill.text import Word, words_in

WagKind = Literal["full", "contracted"]


@dataclass(frozen=True)
class Wag:
    """Nodes `0 .. tokens - 1` are the sentence's tokens, and the extra nodes follow."""

    tokens: int
    extras: tuple[int, ...]  # The unit that each extra node stands for.
    edges: tuple[tuple[int, int], ...]  # Without self-loops. If undirected, the lower node comes first.
    directed: bool = False
    root: int | None = None  # The node that the graph's root is on.

    def __len__(self) -> int:
        return self.tokens + len(self.extras)

    def adjacency(self) -> NDArray[np.float32]:
        """Â[v][u] = 1 / sqrt(d_u · d_v) for an edge from u to v. `d` counts the edges in, and a self-loop."""
        links = np.eye(len(self), dtype=np.float32)
        for u, v in self.edges:
            links[v, u] = 1
        if not self.directed:
            links = np.maximum(links, links.T)
        degrees = links.sum(axis=1)
        normalized: NDArray[np.float32] = links / np.sqrt(np.outer(degrees, degrees))
        return normalized


def build_wag(
    amr: Amr,
    subwords: Mapping[int, Sequence[int]],
    tokens: int,
    kind: WagKind = "full",
    directed: bool = False,
) -> Wag:
    """Redraw a graph on `tokens` tokens, given the positions of each aligned unit's subwords."""
    units = [i for i, unit in enumerate(amr.units) if unit.kind is not Kind.REFERENCE]
    nodes = {unit: subwords[unit][0] for unit in units if subwords.get(unit)}
    links = [(head, rest) for unit, head in nodes.items() for rest in subwords[unit]]
    extras: tuple[int, ...] = ()
    if kind == "full":
        extras = tuple(unit for unit in units if unit not in nodes)
        nodes |= {unit: tokens + i for i, unit in enumerate(extras)}
    elif nodes:
        _contract(amr, units, nodes)
    if nodes:
        for source, relation, target in amr.edges():
            links += [(nodes[source], nodes[relation]), (nodes[relation], nodes[target])]
    if directed:
        links += pairwise(range(tokens))
    edges = {(u, v) if directed or u < v else (v, u) for u, v in links if u != v}
    return Wag(tokens, extras, tuple(sorted(edges)), directed, nodes.get(0))


def aligned_tokens(
    alignment: Alignment | None, words: Sequence[Word], positions: Sequence[range]
) -> dict[int, list[int]]:
    """The tokens of each aligned unit, given those of each word."""
    return {
        unit: [position for word in words_in(spans, words) for position in positions[word]]
        for unit, spans in (alignment or {}).items()
    }


def _contract(amr: Amr, units: list[int], nodes: dict[int, int]) -> None:
    """Put every unaligned unit on a token."""
    aligned = list(nodes)
    for unit in units:  # Parents come first, so a token passes all the way down.
        if unit not in nodes and amr.units[unit].parent in nodes:
            nodes[unit] = nodes[amr.units[unit].parent]
    # What is left has no token above it. It joins its first child that has, or leads to, one.
    for unit in aligned:
        above = amr.units[unit].parent
        while above >= 0 and above not in nodes:
            nodes[above] = nodes[unit]
            above = amr.units[above].parent
    for unit in units:  # A branch with no token on it at all goes where its parent went.
        if unit not in nodes:
            nodes[unit] = nodes[amr.units[unit].parent]

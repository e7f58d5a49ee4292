"""WWLK (Opitz, Daza and Frank 2021): how far one graph's nodes must move to become the other's.

Unlike Smatch, it gives partial credit to `kitten` for `cat`. Each node gets a vector that mixes its label
with those of the nodes up to three steps away.
"""

import hashlib
import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import LinearConstraint, milp
from scipy.sparse import eye, kron, vstack
from scipy.spatial.distance import cdist

from leakdistill.corpus.amr import Amr, without_sense
from leakdistill.scoring.triples import concepts_of, uninverted, written_relations
from leakdistill.scoring.vectors import Vectors

MAX_UNITS = 1_000  # Exact transport between two larger graphs would take minutes.

_ROUNDS = 3


class LabelledGraph(NamedTuple):
    """Concepts, constants and relations are all nodes."""

    labels: list[str]
    links: list[tuple[int, int]]

    @classmethod
    def of(cls, amr: Amr, ignore_wiki: bool) -> "LabelledGraph":
        labels, links = list(concepts_of(amr).values()), []
        for role, source, target in dict.fromkeys(
            uninverted(r, "smatch") for r in written_relations(amr, ignore_wiki)
        ):
            if isinstance(target, str):
                labels.append(target)
            links += [
                (source, len(labels)),
                (len(labels), len(labels) - 1 if isinstance(target, str) else target),
            ]
            labels.append(role)
        return cls(labels, links)


def label_words(label: str) -> list[str]:
    """The words whose vectors make up a label's.

    >>> label_words("give-up-07"), label_words(":arg0"), label_words("-"), label_words("-12")
    (['give', 'up'], ['arg0'], ['false', 'not', 'untrue'], ['12'])
    """
    if label == "-":
        return ["false", "not", "untrue"]
    return [part for part in re.split(r"[-_\s]+", without_sense(label).removeprefix(":")) if part]


def words_needed(graphs: Iterable[Amr]) -> set[str]:
    labels = {label for amr in graphs for label in LabelledGraph.of(amr, ignore_wiki=False).labels}
    return {word for label in labels for word in label_words(label)}


def wwlk(predicted: Amr, gold: Amr, vectors: Vectors, ignore_wiki: bool = False) -> float:
    ours, theirs = (_states(LabelledGraph.of(amr, ignore_wiki), vectors) for amr in (predicted, gold))
    return 1 - transport_cost(cdist(ours, theirs))


def _vector(label: str, vectors: Vectors) -> NDArray[np.float64]:
    if known := [vectors.words[word] for word in label_words(label) if word in vectors.words]:
        mean: NDArray[np.float64] = np.mean(known, axis=0)
        return mean
    # Drawn from a hash of the label, so that it is the same in every graph, run and version of NumPy.
    noise = hashlib.shake_128(label.encode(errors="replace")).digest(2 * vectors.width)
    return np.array((np.frombuffer(noise, dtype="<u2") / 2**16 - 0.5) / 10)


def _states(graph: LabelledGraph, vectors: Vectors) -> NDArray[np.float64]:
    neighbours = np.zeros((len(graph.labels), len(graph.labels)))
    for u, v in graph.links:
        neighbours[u, v] = neighbours[v, u] = 1
    neighbours /= neighbours.sum(axis=1, keepdims=True).clip(min=1)
    states = [np.array([_vector(label, vectors) for label in graph.labels])]
    for _ in range(_ROUNDS):
        states.append(states[-1] + neighbours @ states[-1])
    joined = np.concatenate(states, axis=1)
    unit: NDArray[np.float64] = joined / np.linalg.norm(joined, axis=1, keepdims=True).clip(min=1e-12)
    return unit


def transport_cost(distances: NDArray[np.float64]) -> float:
    """The exact cost of moving uniform mass on the rows to uniform mass on the columns."""
    n, m = distances.shape
    sums = vstack([kron(eye(n), np.ones((1, m))), kron(np.ones((1, n)), eye(m))])
    masses = np.concatenate([np.full(n, m), np.full(m, n)])  # Whole numbers, which add up without rounding.
    result = milp(
        distances.ravel(), constraints=LinearConstraint(sums, masses, masses), options={"presolve": False}
    )
    return float(result.fun / (n * m))

"""What the parser asks of an engine, and the batching that both engines share."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

LENGTH_PENALTY = 1.0

Plan = list[tuple[int, list[int]]]
"""Batches: the output limit of each, and the positions of its sources."""


class Detour(NamedTuple):
    """Limits on a search of one source."""

    prefix: list[int]  # How every hypothesis starts.
    banned: list[list[int]]  # Runs of tokens that none may complete after that.


class Hypothesis(NamedTuple):
    ids: list[int]  # With the end token, unless the limit came first.
    log_probability: float  # The mean over its tokens.


class Engine(Protocol):
    def search(
        self, sources: Sequence[list[int]], beam: int, detour: Detour | None = None
    ) -> list[list[Hypothesis]]:
        """For each source, its hypotheses from best to worst."""

    def attention(
        self, sources: Sequence[list[int]], targets: Sequence[list[int]]
    ) -> list[NDArray[np.float32]]:
        """Force-decode each target. Row t is the cross-attention at the step that has token t as input."""


def output_limit(source_tokens: int, max_tokens: int) -> int:
    """The most tokens to write for a sentence. It follows from the sentence alone, never from its batch.

    Limits come in a few sizes, because an engine takes one for a whole batch.

    >>> [output_limit(tokens, 1024) for tokens in (5, 16, 17, 60, 500)]
    [128, 128, 256, 512, 1024]
    """
    return min(max_tokens, max(128, 1 << (6 * source_tokens + 31).bit_length()))


def plan_batches(sources: Sequence[list[int]], max_tokens: int, budget: int, mixed: bool = False) -> Plan:
    """Group sources of like length, the longest first, up to `budget` padded tokens. Each has its limit.

    If `mixed`, a batch may hold sources of several limits, and has the highest.
    """
    order = sorted(range(len(sources)), key=lambda i: -len(sources[i]))
    batches = []
    limits = [output_limit(len(source), max_tokens) for source in sources]
    for _, group in groupby(order, key=lambda i: mixed or limits[i]):
        rest = list(group)
        while rest:
            size = max(1, budget // len(sources[rest[0]]))
            batches.append((limits[rest[0]], rest[:size]))
            rest = rest[size:]
    return batches


def attention_layer(decoder_layers: int) -> int:
    """The decoder layer whose cross-attention aligns best: the last of the first third."""
    return max(1, decoder_layers // 3) - 1

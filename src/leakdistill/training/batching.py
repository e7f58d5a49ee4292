"""Which sentences make each update.

The plan follows from the seed and the data alone. A run can therefore resume at any update, and any number
of processes can share an update without exchanging a word about it.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from leakdistill.network.batch import Encoded
from leakdistill.training.recipe import Recipe

Update = list[list[int]]
"""Batches, each a list of positions in the corpus."""

_BAND = 4  # Batches that are sorted together by target length, and then among themselves by source length.


def plan_updates(examples: Sequence[Encoded], recipe: Recipe) -> list[Update]:
    batches: list[list[int]] = []
    for epoch in count():
        if len(batches) >= recipe.steps * recipe.accumulate if recipe.steps else epoch == recipe.epochs:
            break
        batches += epoch_batches(examples, recipe.batch_tokens, np.random.default_rng([recipe.seed, epoch]))
    updates = [batches[i : i + recipe.accumulate] for i in range(0, len(batches), recipe.accumulate)]
    return updates[: recipe.steps]


def epoch_batches(examples: Sequence[Encoded], tokens: int, rng: np.random.Generator) -> list[list[int]]:
    """Every example once, in shuffled batches of about `tokens` tokens and of similar lengths."""
    sizes = np.array([len(example) for example in examples])
    sources, targets = np.array([(len(e.source), len(e.target)) for e in examples]).T
    # A little noise in the lengths gives a sentence new neighbours in each epoch.
    by_target = np.argsort(targets * rng.uniform(0.97, 1.03, len(examples)))
    batches = []
    for band in _cut(by_target, sizes, _BAND * tokens):
        batches += _cut(band[np.argsort(sources[band] + rng.random(len(band)))], sizes, tokens)
    return [batches[i].tolist() for i in rng.permutation(len(batches))]


def _cut(order: np.ndarray, sizes: np.ndarray, tokens: int) -> list[np.ndarray]:
    """Cut into runs of nearly equal token counts, as close to `tokens` as may be."""
    ends = np.cumsum(sizes[order])
    parts = max(1, round(ends[-1] / tokens))
    part = (ends - sizes[order] / 2) * parts // ends[-1]
    return np.split(order, np.flatnonzero(np.diff(part)) + 1)


def share_of(update: Update, rank: int, processes: int) -> Update:
    """One process's batches. All get the same number, so batches are split if need be; some may be empty."""
    pieces = processes // math.gcd(len(update), processes)
    return [batch[i::pieces] for batch in update for i in range(pieces)][rank::processes]


def masked(example: Encoded, mask: int, most: float, rng: np.random.Generator) -> Encoded:
    """Draw a rate up to `most`, and hide the sentence's subwords at that rate."""
    source = np.array(example.source)
    source[1:-1][rng.random(len(source) - 2) < rng.uniform(0, most)] = mask
    return replace(example, source=source.tolist(), unmasked=example.source)

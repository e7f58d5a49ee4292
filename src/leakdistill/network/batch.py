"""Examples as token ids, made once, and as padded tensors, made for each update."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from leakdistill.corpus import Example
from leakdistill.linearization import Vocabulary, linearize
from leakdistill.text import split_words
from leakdistill.wag import WagKind, aligned_tokens, build_wag


class SparseWag(NamedTuple):
    rows: Tensor  # Â[rows, columns] = values
    columns: Tensor
    values: Tensor
    labels: list[list[int]]  # The tokens of each extra node's label.


@dataclass(frozen=True)
class Encoded:
    source: list[int]
    target: list[int]
    wag: SparseWag | None = None
    unmasked: list[int] | None = None  # If `source` has been masked.

    def __len__(self) -> int:
        return len(self.source) + len(self.target)


def encode(example: Example, vocabulary: Vocabulary, kind: WagKind | None, directed: bool = False) -> Encoded:
    words = split_words(example.text)
    source, target = vocabulary.encode_words(words), linearize(example.amr, vocabulary)
    if kind is None:
        return Encoded(source.ids, target.ids)
    subwords = aligned_tokens(example.alignment, words, source.positions)
    wag = build_wag(example.amr, subwords, len(source.ids), kind, directed)
    adjacency = wag.adjacency()
    rows, columns = np.nonzero(adjacency)
    labels = [[target.ids[i] for i in target.positions[unit]] for unit in wag.extras]
    rows_, columns_, values = map(torch.from_numpy, (rows, columns, adjacency[rows, columns]))
    return Encoded(source.ids, target.ids, SparseWag(rows_, columns_, values, labels))


class WagBatch(NamedTuple):
    """The nodes of each row are its padded tokens, then its padded extra nodes."""

    adjacency: Tensor  # (batch, tokens + extras, tokens + extras)
    labels: Tensor  # (batch, extras, label tokens)
    shares: Tensor  # The same shape: 1/n for each of a label's n tokens, and 0 for padding.


class Batch(NamedTuple):
    source: Tensor  # (batch, source tokens)
    unmasked: Tensor  # The same, with no subword replaced by `<mask>`.
    source_mask: Tensor
    previous: Tensor  # (batch, target tokens): the decoder's input.
    written: Tensor  # Where the real target tokens lie in `previous.flatten()`.
    labels: Tensor  # (real target tokens,), as columns of the output layer.
    wag: WagBatch | None


def collate(examples: Sequence[Encoded], vocabulary: Vocabulary, columns: Tensor | None = None) -> Batch:
    """Pad a batch. `columns` are the sorted ids that the output layer is cut to, if it is."""

    def padded(rows: list[list[int]]) -> tuple[Tensor, Tensor]:
        ids = pad_sequence(
            [torch.tensor(row) for row in rows], batch_first=True, padding_value=vocabulary.pad
        )
        return ids, torch.arange(ids.size(1)) < torch.tensor([len(row) for row in rows])[:, None]

    source, source_mask = padded([example.source for example in examples])
    unmasked, _ = padded([example.unmasked or example.source for example in examples])
    previous, real = padded([[vocabulary.eos, *example.target[:-1]] for example in examples])
    labels = torch.tensor([token for example in examples for token in example.target])
    if columns is not None:
        labels = torch.searchsorted(columns, labels)
    written = real.flatten().nonzero()[:, 0]
    wags = _collate_wags(examples, source.size(1))
    return Batch(source, unmasked, source_mask, previous, written, labels, wags)


def _collate_wags(examples: Sequence[Encoded], tokens: int) -> WagBatch | None:
    wags = [example.wag for example in examples if example.wag]
    if not wags:
        return None
    extras = max(len(wag.labels) for wag in wags)
    width = max((len(label) for wag in wags for label in wag.labels), default=1)
    adjacency = torch.zeros(len(wags), tokens + extras, tokens + extras)
    labels = np.zeros((len(wags), extras, width), dtype=np.int64)
    shares = np.zeros(labels.shape, dtype=np.float32)
    for i, (example, wag) in enumerate(zip(examples, wags, strict=True)):
        length = len(example.source)
        rows, columns = (nodes + (nodes >= length) * (tokens - length) for nodes in (wag.rows, wag.columns))
        adjacency[i, rows, columns] = wag.values
        for j, label in enumerate(wag.labels):
            labels[i, j, : len(label)], shares[i, j, : len(label)] = label, 1 / len(label)
    return WagBatch(adjacency, torch.from_numpy(labels), torch.from_numpy(shares))

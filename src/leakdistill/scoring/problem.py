"""Smatch as a problem over *cells*: a cell is one predicted variable mapped to one gold variable.

A mapping takes at most one cell from each row and each column. It earns each cell's `gain`, for the labels
that the two variables share, and 1 for each *link* whose two cells it takes. A link is a predicted edge
and a gold edge with the same role: one cell pairs their sources, the other their targets.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from leakdistill.scoring.triples import Triples

Ints = NDArray[np.intp]


@dataclass(frozen=True)
class Problem:
    gain: NDArray[np.float64]  # (predicted variables, gold variables)
    cells: Ints  # (2, links): each link's source cell and target cell, as positions in `gain.flat`.
    edges: Ints  # (2, links): each link's predicted edge and gold edge.

    @classmethod
    def of(cls, predicted: Triples, gold: Triples) -> "Problem":
        rows, columns = (1 + max(variable for _, variable in side.labels) for side in (predicted, gold))
        holders = defaultdict(list)
        for label, column in gold.labels:
            holders[label].append(column)
        shared = [
            row * columns + column for label, row in predicted.labels for column in holders.get(label, ())
        ]
        gain = np.bincount(np.array(shared, dtype=np.intp), minlength=rows * columns).astype(np.float64)
        # Sorted, because the order of a set differs from run to run, and a limited search must repeat.
        ours, theirs = sorted(predicted.edges), sorted(gold.edges)
        roles = {role: i for i, (role, _, _) in enumerate(ours)}
        a, b = (
            np.array([(roles.get(role, -1), s, t) for role, s, t in edges], dtype=np.intp).reshape(-1, 3).T
            for edges in (ours, theirs)
        )
        i, j = np.nonzero(a[0][:, None] == b[0])
        return cls(gain.reshape(rows, columns), a[1:, i] * columns + b[1:, j], np.array([i, j]))

    @property
    def links(self) -> int:
        return int(self.cells.shape[1])

    def value(self, taken: NDArray[np.bool_]) -> int:
        """The triples that a mapping matches, given which cells it takes."""
        return int(self.gain.ravel() @ taken) + int(
            np.count_nonzero(taken[self.cells[0]] & taken[self.cells[1]])
        )

"""Intervals and p-values, by resampling sentences. The same seed draws the same samples for every system."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from leakdistill.scoring.counts import Counts

SAMPLES = 2_000


def resampled_f1(series: Sequence[Sequence[Counts]], seed: int) -> NDArray[np.float64]:
    """The F1 of each series of per-sentence counts, on each sample: (series, samples)."""
    matched = np.array([[2 * counts.matched for counts in row] for row in series], dtype=np.float64)
    sizes = np.array([[counts.predicted + counts.gold for counts in row] for row in series], dtype=np.float64)
    # The legacy generator, because NumPy promises never to change its stream.
    rng, sentences = np.random.RandomState(seed), matched.shape[1]
    scores = np.empty((len(series), SAMPLES))
    for sample in range(SAMPLES):
        times = np.bincount(rng.randint(sentences, size=sentences), minlength=sentences)
        scores[:, sample] = matched @ times / (sizes @ times).clip(min=1)
    return scores


def interval(samples: NDArray[np.float64]) -> tuple[float, float]:
    """The central 95%."""
    low, high = np.quantile(samples, [0.025, 0.975])
    return float(low), float(high)


def p_value(differences: NDArray[np.float64], observed: float) -> float:
    """Two-sided: how often a sample strays from the observed difference by as much as that is from zero."""
    strays = np.count_nonzero(np.abs(differences - observed) >= abs(observed) - 1e-12)
    return float(strays + 1) / (len(differences) + 1)

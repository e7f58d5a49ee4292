"""Graphs to token ids, and back."""

from leakdistill.linearization.decode import EMPTY, Decoded, delinearize
from leakdistill.linearization.encode import Target, linearize
from leakdistill.linearization.vocabulary import Sort, Source, Symbol, Vocabulary

__all__ = ["EMPTY", "Decoded", "Sort", "Source", "Symbol", "Target", "Vocabulary", "delinearize", "linearize"]

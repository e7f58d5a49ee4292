"""Graphs to token ids, and back."""

from leakdistill.linearization.decode import EMPTY, Decoded, delinearize, first_fault
from leakdistill.linearization.encode import Target, linearize
from leakdistill.linearization.vocabulary import Sort, Source, Symbol, Vocabulary

__all__ = [
    "EMPTY",
    "Decoded",
    "Sort",
    "Source",
    "Symbol",
    "Target",
    "Vocabulary",
    "delinearize",
    "first_fault",
    "linearize",
]

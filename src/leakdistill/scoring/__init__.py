"""Smatch, its breakdown, WWLK and significance."""

from leakdistill.scoring.comparison import Comparison, compare
from leakdistill.scoring.counts import Counts
from leakdistill.scoring.evaluate import score
from leakdistill.scoring.report import Report

__all__ = ["Comparison", "Counts", "Report", "compare", "score"]

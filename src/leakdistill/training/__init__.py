"""Recipes, objectives, the loop and its checkpoints."""

from leakdistill.training.entry import Trained, train

__all__ = ["Trained", "train"]

"""Recipes, objectives, the loop and its checkpoints."""

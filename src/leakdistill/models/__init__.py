"""The model folder: its format, where it is found, and its conversions."""

from leakdistill.models.folder import Model, Weights, load_model, save_model
from leakdistill.models.manifest import Lora, Manifest
from leakdistill.models.merge import merged_weights

__all__ = ["Lora", "Manifest", "Model", "Weights", "load_model", "merged_weights", "save_model"]

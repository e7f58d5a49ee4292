"""From what training changed to the complete weights of a plain BART, with NumPy alone."""

from pathlib import Path

import numpy as np

from leakdistill.errors import ModelError
from leakdistill.hub import BASE_WEIGHTS, find_pretrained, sha256
from leakdistill.models.folder import Model, Weights, read_weights
from leakdistill.models.manifest import Lora

EMBEDDINGS = "shared.weight"
SYMBOLS = "symbols"  # The embeddings of the graph symbols, which follow BART's own.
LORA_A, LORA_B = ".lora_A", ".lora_B"


def merged_weights(model: Model) -> Weights:
    """Every weight in float32, under `BartModel`'s names, with one embedding for each token."""
    weights = complete_weights(model)
    subwords = weights[EMBEDDINGS][: model.vocabulary.first_symbol]
    weights[EMBEDDINGS] = np.concatenate([subwords, weights.pop(SYMBOLS)])
    return weights


def complete_weights(model: Model) -> Weights:
    """Every weight in float32, with the symbols' embeddings apart."""
    weights = {name: array.astype(np.float32, copy=False) for name, array in model.weights().items()}
    if SYMBOLS not in weights or len(weights[SYMBOLS]) != len(model.vocabulary.symbols):
        raise ModelError(f"{model.weights_file} belongs to another model. Copy the whole folder again")
    lora = model.manifest.lora
    return fold_lora(_base_weights(lora) | weights, lora.scale) if lora else weights


def fold_lora(weights: Weights, scale: float) -> Weights:
    """Add each low-rank update to the weight that it belongs to."""
    for layer in [name.removesuffix(LORA_A) for name in weights if name.endswith(LORA_A)]:
        update = (scale * weights.pop(layer + LORA_B)) @ weights.pop(layer + LORA_A)
        weights[layer + ".weight"] = weights[layer + ".weight"] + update
    return weights


def checked_base(lora: Lora) -> Path:
    try:
        path = find_pretrained(lora.base, BASE_WEIGHTS)
    except ModelError as error:
        raise ModelError(f"this model is an update to {lora.base}, and needs its weights: {error}") from error
    if sha256(path) != lora.base_sha256:
        raise ModelError(
            f"{path} is not the {lora.base} that this model was trained on. "
            "If its download was cut short, delete it and try again"
        )
    return path


def _base_weights(lora: Lora) -> Weights:
    weights = {name.removeprefix("model."): array for name, array in read_weights(checked_base(lora)).items()}
    tied = [EMBEDDINGS, "encoder.embed_tokens.weight", "decoder.embed_tokens.weight", "lm_head.weight"]
    embeddings = next(weights[name] for name in tied if name in weights)
    layers = {name: array for name, array in weights.items() if name.startswith(("encoder.", "decoder."))}
    kept = {name: array for name, array in layers.items() if name not in tied} | {EMBEDDINGS: embeddings}
    return {name: array.astype(np.float32, copy=False) for name, array in kept.items()}

"""The int8 CTranslate2 copy of a model: built on first use with NumPy alone, and cached."""

import hashlib
import json
import logging
import os
import shutil
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from leakdistill.errors import ModelError
from leakdistill.models.folder import Model, Weights
from leakdistill.models.merge import EMBEDDINGS, merged_weights

log = logging.getLogger(__name__)

_BUILD = 1  # Raise this whenever the conversion changes, so that older copies are not used.
_POSITION_OFFSET = 2  # BART leaves the first two rows of its position table unused.
# Without VNNI, x86 adds pairs of products in 16 bits, which overflow if the weights use all 8 of theirs.
_LEVELS = 64
_SIZES = "sizes.json"


def cache_folder() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "leakdistill"
    return Path(os.environ.get("LEAKDISTILL_CACHE") or default)


def cached_int8(model: Model, weights_file: Path, attention_layer: int) -> Path:
    """The folder of the model's int8 copy. Of several processes, one builds it and the rest wait."""
    # The file is known by its place, size and times, since reading it all would slow every start.
    stat = weights_file.stat()
    identity = (
        _BUILD,
        attention_layer,
        stat.st_size,
        stat.st_mtime_ns,
        stat.st_ctime_ns,
        model.manifest,
        model.config,
    )
    place, version = (
        hashlib.sha256(ascii(key).encode()).hexdigest()[:16] for key in (weights_file.resolve(), identity)
    )
    folder = cache_folder() / f"{place}-{version}"
    if _is_whole(folder):
        return folder
    scratch = folder.with_name(f"{place}.partial")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_name(f"{place}.lock")):
            if not _is_whole(folder):
                log.info("Building this model's int8 copy, once, in %s", folder.parent)
                for outdated in [scratch, *folder.parent.glob(f"{place}-*")]:
                    shutil.rmtree(outdated, ignore_errors=True)
                try:
                    write_int8(model, scratch, attention_layer)
                    scratch.rename(folder)
                finally:
                    shutil.rmtree(scratch, ignore_errors=True)
    except OSError as error:
        raise ModelError(
            f"cannot build the model's int8 copy in {folder.parent}: {error.strerror or error}. "
            "Make room there, or set LEAKDISTILL_CACHE to another folder"
        ) from error
    return folder


def _is_whole(folder: Path) -> bool:
    try:
        sizes = json.loads((folder / _SIZES).read_bytes())
        return all((folder / name).stat().st_size == size for name, size in sizes.items())
    except (OSError, ValueError):
        return False


def write_int8(model: Model, folder: Path, attention_layer: int) -> None:
    """Convert a model. Its tokens are named by their ids, as in "2" for the end token."""
    specs, config, vocabulary = ctranslate2.specs, model.config, model.vocabulary
    activations = {"gelu": "GELU", "gelu_new": "GELUTanh", "relu": "RELU"}
    activation = config.get("activation_function", "gelu")
    if (
        activation not in activations
        or config["encoder_attention_heads"] != config["decoder_attention_heads"]
    ):
        raise ModelError("the int8 engine cannot run this variant of BART. Use --engine torch")
    spec = specs.TransformerSpec.from_config(
        (config["encoder_layers"], config["decoder_layers"]),
        config["encoder_attention_heads"],
        pre_norm=False,
        activation=specs.Activation[activations[activation]],
        layernorm_embedding=True,
        alignment_layer=attention_layer,
        alignment_heads=config["decoder_attention_heads"],
    )
    _fill(spec, merged_weights(model), config["d_model"] ** 0.5 if config.get("scale_embedding") else 1.0)
    tokens = [str(i) for i in range(len(vocabulary))]
    spec.register_source_vocabulary(tokens)
    spec.register_target_vocabulary(tokens)
    spec.config.bos_token, spec.config.unk_token = str(vocabulary.bos), str(vocabulary.unk)
    spec.config.eos_token = spec.config.decoder_start_token = str(vocabulary.eos)
    spec.validate()
    spec.optimize()
    folder.mkdir(parents=True, exist_ok=True)
    spec.save(str(folder))
    (folder / _SIZES).write_text(json.dumps({file.name: file.stat().st_size for file in folder.iterdir()}))


def _quantize(matrix: NDArray[np.float32]) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Round each row to whole numbers, and give the factor that it was scaled by."""
    scale = _LEVELS / np.abs(matrix).max(axis=1).clip(min=1e-12)
    return np.rint(matrix * scale[:, None]).astype(np.int8), scale


def _fill(spec: Any, weights: Weights, scale: float) -> None:
    def linear(target: Any, *names: str) -> None:
        matrix = np.concatenate([weights.pop(f"{name}.weight") for name in names])
        target.weight, target.weight_scale = _quantize(matrix)
        target.bias = np.concatenate([weights.pop(f"{name}.bias") for name in names])

    def norm(target: Any, name: str) -> None:
        target.gamma, target.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]

    def attention(target: Any, name: str, fused: list[str]) -> None:
        for layer, group in zip(target.linear, [*fused, "out"], strict=True):
            linear(layer, *(f"{name}.{part}_proj" for part in group.split()))
        norm(target.layer_norm, f"{name}_layer_norm")

    embeddings = _quantize(weights.pop(EMBEDDINGS))  # Equal arrays are stored once.
    for target in (spec.encoder.embeddings[0], spec.decoder.embeddings, spec.decoder.projection):
        target.weight, target.weight_scale = embeddings
    for side, stack in (("encoder", spec.encoder), ("decoder", spec.decoder)):
        stack.scale_embeddings = scale
        stack.position_encodings.encodings = weights[f"{side}.embed_positions.weight"][_POSITION_OFFSET:]
        norm(stack.layernorm_embedding, f"{side}.layernorm_embedding")
        for i, layer in enumerate(stack.layer):
            name = f"{side}.layers.{i}"
            attention(layer.self_attention, f"{name}.self_attn", ["q k v"])
            if side == "decoder":
                attention(layer.attention, f"{name}.encoder_attn", ["q", "k v"])
            linear(layer.ffn.linear_0, f"{name}.fc1")
            linear(layer.ffn.linear_1, f"{name}.fc2")
            norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")

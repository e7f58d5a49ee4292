"""The model folder. It holds JSON and safetensors only, so loading one runs no code.

model.json              the manifest
config.json             BART's shape
tokenizer.json          BART's subwords
weights.safetensors     what training changed: everything, or a LoRA update
adapters.safetensors    the structural adapters, which parsing never opens
"""

import json
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError
from safetensors.numpy import load_file, save

from leakdistill.corpus import StrPath
from leakdistill.errors import ModelError
from leakdistill.files import replacing, write_text
from leakdistill.hub import damaged, find_file, intact, read_json, read_tokenizer
from leakdistill.linearization import Vocabulary
from leakdistill.models.manifest import FORMAT, Manifest

MANIFEST = "model.json"
CONFIG = "config.json"
TOKENIZER = "tokenizer.json"
WEIGHTS = "weights.safetensors"
ADAPTERS = "adapters.safetensors"
FILES = (CONFIG, TOKENIZER, ADAPTERS, WEIGHTS, MANIFEST)
BUNDLED = Path(__file__).parent / "default"

Weights = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Model:
    """A parser's model, on disk or in memory."""

    manifest: Manifest
    config: Mapping[str, Any]
    vocabulary: Vocabulary
    weights: Callable[[], Weights]  # Reads the trained weights.
    adapters: Callable[[], Weights] = dict
    weights_file: Path | None = None

    @property
    def max_tokens(self) -> int:
        """The most tokens that the encoder can read, or the decoder write."""
        return int(self.config["max_position_embeddings"])

    def check_parses(self) -> None:
        if self.manifest.objective == "leakage":
            raise ModelError(
                "this is a leakage model: it reads the gold graph beside each sentence, so it measures an "
                "upper bound and cannot parse plain text. Give it a gold corpus with `parse --leak -i FILE`, "
                "or train a parser from it: `train distill-small --set teacher=DIR`"
            )


def load_model(model: StrPath) -> Model:
    """Open a run's folder, a Hub name or "default". The weights are read only when they are asked for."""
    name = os.fspath(BUNDLED if model == "default" else model)
    manifest = _read_manifest(find_file(name, MANIFEST))
    vocabulary = Vocabulary(read_tokenizer(find_file(name, TOKENIZER)), manifest.symbols)
    weights = find_file(name, WEIGHTS)
    return Model(
        manifest,
        read_json(find_file(name, CONFIG)),
        vocabulary,
        weights=lambda: read_weights(weights),
        adapters=lambda: read_weights(find_file(name, ADAPTERS)) if manifest.wag else {},
        weights_file=weights,
    )


def save_model(model: Model, folder: Path) -> None:
    """Write each file atomically, and the manifest last: a folder that has one is whole."""
    write_text(folder / CONFIG, json.dumps(dict(model.config), indent=1))
    write_text(folder / TOKENIZER, model.vocabulary.tokenizer.to_str())
    if adapters := model.adapters():
        write_weights(folder / ADAPTERS, adapters)
    write_weights(folder / WEIGHTS, model.weights())
    write_text(folder / MANIFEST, model.manifest.model_dump_json())


def read_weights(path: Path) -> Weights:
    with intact(path):
        return load_file(path)


def write_weights(path: Path, weights: Weights) -> None:
    with replacing(path) as scratch:
        arrays = {name: np.ascontiguousarray(array) for name, array in weights.items()}
        scratch.write_bytes(save(arrays, metadata={"format": "pt"}))


def check_format(content: Mapping[str, Any], newest: int, path: Path) -> None:
    version = content.get("format")
    if isinstance(version, int) and version > newest:
        raise ModelError(
            f"{path} has format {version}, and this leakdistill reads up to {newest}. Upgrade leakdistill"
        )


def _read_manifest(path: Path) -> Manifest:
    content = read_json(path)
    check_format(content, FORMAT, path)
    try:
        return Manifest.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        raise damaged(path, f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from error

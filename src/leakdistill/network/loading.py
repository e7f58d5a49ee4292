"""PyTorch modules from a pretrained base, or from a model folder."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import safe_open
from transformers import BartConfig, BartForConditionalGeneration, BartModel

from leakdistill.errors import ModelError
from leakdistill.hub import BASE_WEIGHTS, find_pretrained, intact
from leakdistill.models import Model
from leakdistill.models.export import bart_config, bart_weights
from leakdistill.models.merge import SYMBOLS
from leakdistill.network.network import Network


def base_weights_file(base: str) -> Path:
    """Some bases come in PyTorch's own format alone. transformers reads that without running code."""
    try:
        return find_pretrained(base, BASE_WEIGHTS)
    except ModelError as error:
        try:
            return find_pretrained(base, "pytorch_model.bin")
        except ModelError:
            raise error from None


def load_bart(base: str | None, config: Mapping[str, Any], **dropout: float) -> BartModel:
    """A pretrained BART, or with no base a random one."""
    settings = BartConfig.from_dict(dict(config), **dropout, encoder_layerdrop=0.0, decoder_layerdrop=0.0)
    if base is None:
        return BartModel(settings)
    weights = base_weights_file(base)
    if weights.name == BASE_WEIGHTS:
        with intact(weights), safe_open(weights, "pt"):
            pass
    transformers.logging.disable_progress_bar()
    bart: BartModel = BartModel.from_pretrained(weights.parent, config=settings, dtype=torch.float32)
    return bart


def build_bart(model: Model) -> Any:
    """A model as the plain BART that parses."""
    weights = {name: torch.from_numpy(array) for name, array in bart_weights(model).items()}
    with torch.device("meta"):
        bart = BartForConditionalGeneration(BartConfig(**bart_config(model)))
    for tied in ("model.encoder.embed_tokens.weight", "model.decoder.embed_tokens.weight", "lm_head.weight"):
        weights[tied] = weights["model.shared.weight"]
    bart.load_state_dict(weights, assign=True)
    bart.tie_weights()
    return bart.eval()


def with_adapters(bart: Any, model: Model, columns: Sequence[int] | None = None) -> Network:
    """Attach a model's adapters to its `build_bart`. The result is frozen, and has no dropout."""
    network = Network(
        bart.model,
        model.vocabulary,
        adapters=True,
        columns=columns,
        normed_extras=model.manifest.normed_extras,
    )
    symbols = bart.model.shared.weight[model.vocabulary.first_symbol :].detach().cpu().numpy()
    network.adopt(model.adapters() | {SYMBOLS: symbols})
    return network.to(bart.device).requires_grad_(False).eval()

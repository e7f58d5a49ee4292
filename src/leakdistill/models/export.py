"""A model as a plain BART, for `transformers` alone."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import AddedToken, Tokenizer

from leakdistill.errors import InputError
from leakdistill.files import write_text
from leakdistill.hub import BASE_WEIGHTS
from leakdistill.models.folder import CONFIG, TOKENIZER, Model, Weights, write_weights
from leakdistill.models.merge import merged_weights

# A base model's own decoding options, such as a ban on repeated trigrams, would ruin graphs.
SHAPE = (
    "activation_function", "d_model", "max_position_embeddings", "scale_embedding",
    "encoder_layers", "encoder_attention_heads", "encoder_ffn_dim",
    "decoder_layers", "decoder_attention_heads", "decoder_ffn_dim",
)  # fmt: skip


def token_ids(model: Model) -> dict[str, Any]:
    vocabulary = model.vocabulary
    ids = {"bos_token_id": vocabulary.bos, "pad_token_id": vocabulary.pad, "eos_token_id": vocabulary.eos}
    return ids | {"decoder_start_token_id": vocabulary.eos, "forced_eos_token_id": None}


def bart_config(model: Model) -> dict[str, Any]:
    shape = {key: model.config[key] for key in SHAPE if key in model.config}
    kind = {
        "model_type": "bart",
        "architectures": ["BartForConditionalGeneration"],
        "is_encoder_decoder": True,
    }
    return kind | shape | token_ids(model) | {"vocab_size": len(model.vocabulary)}


def bart_weights(model: Model) -> Weights:
    """The weights of `BartForConditionalGeneration`, less those that are tied to the embeddings."""
    weights = {f"model.{name}": array for name, array in merged_weights(model).items()}
    return weights | {"final_logits_bias": np.zeros((1, len(model.vocabulary)), dtype=np.float32)}


def export(model: Model, folder: Path) -> None:
    """Write a folder for `from_pretrained`. Its tokenizer names symbols like `<role::ARG0>`."""
    model.check_parses()
    if folder.is_file() or any(folder.glob("*")):
        raise InputError("this exists and is not an empty folder. Export to a new one", str(folder))
    weights = bart_weights(model)
    tokenizer = Tokenizer.from_str(model.vocabulary.tokenizer.to_str())
    tokenizer.add_tokens(
        [AddedToken(f"<{sort}:{text}>", normalized=False) for sort, text in model.vocabulary.symbols]
    )
    folder.mkdir(parents=True, exist_ok=True)
    write_weights(folder / BASE_WEIGHTS, weights)
    write_text(folder / TOKENIZER, tokenizer.to_str())
    settings = {
        "tokenizer_config.json": {"add_prefix_space": True, "model_max_length": model.max_tokens},
        "generation_config.json": token_ids(model) | {"max_length": model.max_tokens},
        CONFIG: bart_config(model),
    }
    for name, content in settings.items():
        write_text(folder / name, json.dumps(content, indent=1))

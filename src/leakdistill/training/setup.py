"""From a recipe and a corpus to a trainer that is ready to run."""

import logging
import os
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

import torch
import transformers
from accelerate import Accelerator, InitProcessGroupKwargs
from safetensors import safe_open
from transformers import BartConfig, BartModel

from leakdistill.corpus import Example
from leakdistill.errors import InputError, ModelError
from leakdistill.hub import BASE_WEIGHTS, find_file, intact, read_json, read_tokenizer, sha256
from leakdistill.linearization import Vocabulary
from leakdistill.models import Lora, Manifest, Model
from leakdistill.models.folder import CONFIG, TOKENIZER
from leakdistill.network.batch import Encoded, encode
from leakdistill.network.lora import add_lora
from leakdistill.network.network import Network
from leakdistill.training.data import with_alignments
from leakdistill.training.loop import Trainer
from leakdistill.training.objectives import Baseline, LeakDistill
from leakdistill.training.recipe import Recipe

log = logging.getLogger(__name__)


def make_accelerator(recipe: Recipe) -> Accelerator:
    """bfloat16 where a GPU has it natively. Emulated, it is far slower than float32."""
    native = torch.cuda.is_available() and torch.cuda.is_bf16_supported(including_emulation=False)
    precision = "bf16" if native and recipe.precision == "auto" else "no"
    several_cpus = int(os.environ.get("WORLD_SIZE", "1")) > 1 and not torch.accelerator.is_available()
    # The other processes wait while the main one scores the dev set.
    patience = InitProcessGroupKwargs(backend="gloo" if several_cpus else "nccl", timeout=timedelta(hours=4))
    return Accelerator(cpu=several_cpus, mixed_precision=precision, kwargs_handlers=[patience])


def prepare(
    recipe: Recipe, examples: Sequence[Example], accelerator: Accelerator
) -> tuple[Trainer, Network, Model]:
    """Returns the trainer, its network, and a model that shows the network's weights as they are."""
    config = read_json(find_file(recipe.base, CONFIG))
    if config.get("model_type") != "bart":
        raise ModelError(f"{recipe.base} is not a BART model. Set base to one, such as facebook/bart-base")
    tokenizer = read_tokenizer(find_file(recipe.base, TOKENIZER))
    vocabulary = Vocabulary.build(tokenizer, (example.amr for example in examples), recipe.concept_min_count)
    wag = recipe.wag if recipe.leaks else None
    examples = _that_fit(examples, vocabulary, config["max_position_embeddings"])
    encoded = [
        encode(example, vocabulary, wag) for example in (with_alignments(examples) if wag else examples)
    ]
    columns = (
        softmax_columns(encoded, vocabulary, recipe.softmax_subwords) if recipe.softmax_subwords else None
    )

    torch.manual_seed(recipe.seed)
    network = Network(load_bart(recipe), vocabulary, adapters=recipe.leaks, columns=columns)
    lora = None
    if recipe.lora_rank:
        add_lora(network.bart, recipe.lora_rank, recipe.lora_scale)
        base = str(Path(recipe.base).resolve()) if Path(recipe.base).is_dir() else recipe.base
        checksum = sha256(find_file(base, BASE_WEIGHTS))
        lora = Lora(base=base, base_sha256=checksum, rank=recipe.lora_rank, scale=recipe.lora_scale)
    if recipe.gradient_checkpointing:
        network.bart.activation_checkpointing_enable()
    objective = LeakDistill(network, recipe.alpha) if recipe.leaks else Baseline(network)

    manifest = Manifest(objective=recipe.objective, wag=wag, lora=lora, symbols=vocabulary.symbols)
    model = Model(manifest, config, vocabulary, weights=lambda: network.snapshot()[0])
    return Trainer(recipe, objective, encoded, vocabulary, columns, accelerator), network, model


def load_bart(recipe: Recipe) -> BartModel:
    config = BartConfig.from_dict(
        read_json(find_file(recipe.base, CONFIG)),
        **recipe.model_dump(include={"dropout", "attention_dropout", "activation_dropout"}),
        encoder_layerdrop=0.0,
        decoder_layerdrop=0.0,
    )
    weights = find_file(recipe.base, BASE_WEIGHTS)
    with intact(weights), safe_open(weights, "pt"):
        transformers.logging.disable_progress_bar()
        bart: BartModel = BartModel.from_pretrained(weights.parent, config=config, dtype=torch.float32)
    return bart


def softmax_columns(examples: Sequence[Encoded], vocabulary: Vocabulary, common: int) -> list[int]:
    """BART's commonest subwords (it numbers them by frequency), the corpus's, and all the symbols."""
    used = {token for example in examples for token in (*example.source, *example.target)}
    symbols = range(vocabulary.first_symbol, len(vocabulary))
    return sorted(used.union(range(min(common, vocabulary.first_symbol)), symbols))


def _that_fit(examples: Sequence[Example], vocabulary: Vocabulary, limit: int) -> list[Example]:
    plain = (encode(example, vocabulary, None) for example in examples)
    fits = [max(len(example.source), len(example.target)) <= limit for example in plain]
    if not all(fits):
        places = [
            f"{example.path}:{example.line}" for example, ok in zip(examples, fits, strict=True) if not ok
        ]
        log.warning(
            "left out %d of %d graphs as too long to train on (over %d tokens): %s",
            *(len(places), len(fits), limit, ", ".join(places[:10]) + ", ..." * (len(places) > 10)),
        )
    if not any(fits):
        raise InputError(f"every training example is longer than the model's {limit} tokens")
    return [example for example, ok in zip(examples, fits, strict=True) if ok]

"""From a recipe and a corpus to a trainer that is ready to run."""

import logging
import os
from collections.abc import Sequence
from datetime import timedelta

import torch
from accelerate import Accelerator, InitProcessGroupKwargs

from leakdistill.corpus import Example
from leakdistill.errors import InputError, first_few
from leakdistill.linearization import Vocabulary, linearize
from leakdistill.models import Model
from leakdistill.network.batch import Encoded, encode
from leakdistill.network.loading import build_bart, with_adapters
from leakdistill.network.network import Network
from leakdistill.text import split_words
from leakdistill.training.loop import Trainer, in_bfloat16
from leakdistill.training.objectives import Baseline, Distill, Leakage, LeakDistill, Objective
from leakdistill.training.origin import Origin
from leakdistill.training.rewriting import rewritten

log = logging.getLogger(__name__)


def make_accelerator() -> Accelerator:
    """The trainer casts for itself, since an `Accelerator` fixes the precision for the whole process."""
    several_cpus = int(os.environ.get("WORLD_SIZE", "1")) > 1 and not torch.accelerator.is_available()
    # The other processes wait while the main one scores the dev set.
    patience = InitProcessGroupKwargs(backend="gloo" if several_cpus else "nccl", timeout=timedelta(hours=4))
    return Accelerator(cpu=several_cpus, mixed_precision="no", kwargs_handlers=[patience])


def prepare(
    origin: Origin, examples: Sequence[Example], accelerator: Accelerator, later: Sequence[Example] = ()
) -> tuple[Trainer, Network, Model]:
    """Returns the trainer, its network, and a model that shows the network's weights as they are.

    The vocabulary also takes in the symbols of the examples of a `later` stage.
    """
    recipe, teacher = origin.recipe, origin.teacher
    limit = origin.config()["max_position_embeddings"]
    wag, directed = (
        (teacher.manifest.wag, teacher.manifest.directed) if teacher else (recipe.leak, recipe.directed)
    )
    vocabulary = origin.vocabulary(example.amr for example in (*examples, *later))
    examples = rewritten(_that_fit(examples, vocabulary, limit), recipe, aligned=bool(wag))
    if recipe.casual or recipe.branch_order != "written":  # Either can add a few tokens.
        examples = _that_fit(examples, vocabulary, limit)
    encoded = [encode(example, vocabulary, wag, directed) for example in examples]
    columns = (
        softmax_columns(encoded, vocabulary, recipe.softmax_subwords) if recipe.softmax_subwords else None
    )

    torch.manual_seed(recipe.seed)
    network, model = origin.build(vocabulary, columns)
    if recipe.gradient_checkpointing:
        network.bart.activation_checkpointing_enable()
    if accelerator.device.type == "cpu" and in_bfloat16(recipe, accelerator.device):
        network.bart.set_attn_implementation("eager")  # The fused kernel's backward pass is slow there.
    objective: Objective
    if teacher:
        objective = Distill(network, with_adapters(build_bart(teacher), teacher, columns))
    elif recipe.objective == "leakdistill":
        objective = LeakDistill(network, recipe.alpha, recipe.terms)
    else:
        objective = Leakage(network) if recipe.objective == "leakage" else Baseline(network)
    return Trainer(recipe, objective, encoded, vocabulary, columns, accelerator), network, model


def softmax_columns(examples: Sequence[Encoded], vocabulary: Vocabulary, common: int) -> list[int]:
    """BART's commonest subwords (it numbers them by frequency), the corpus's, and all the symbols."""
    used = {token for example in examples for token in (*example.source, *example.target)}
    symbols = range(vocabulary.first_symbol, len(vocabulary))
    return sorted(used.union(range(min(common, vocabulary.first_symbol)), symbols))


def _that_fit(examples: Sequence[Example], vocabulary: Vocabulary, limit: int) -> list[Example]:
    sources = (vocabulary.encode_words(split_words(example.text)).ids for example in examples)
    targets = (linearize(example.amr, vocabulary).ids for example in examples)
    fits = [max(map(len, pair)) <= limit for pair in zip(sources, targets, strict=True)]
    if places := [f"{e.path}:{e.line}" for e, ok in zip(examples, fits, strict=True) if not ok]:
        log.warning(
            "left out %d of %d graphs as too long to train on (over %d tokens): %s",
            *(len(places), len(fits), limit, first_few(places)),
        )
    if not any(fits):
        raise InputError(f"every training example is longer than the model's {limit} tokens")
    return [example for example, ok in zip(examples, fits, strict=True) if ok]

"""Where a run's weights come from: a pretrained base, an earlier model, a teacher."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from leakdistill.corpus import Amr
from leakdistill.errors import ModelError
from leakdistill.hub import BASE_WEIGHTS, find_pretrained, read_json, read_tokenizer, sha256
from leakdistill.linearization import Vocabulary
from leakdistill.models import Lora, Manifest, Model, Weights
from leakdistill.models.export import SHAPE
from leakdistill.models.folder import CONFIG, TOKENIZER
from leakdistill.models.merge import checked_base, complete_weights, fold_lora
from leakdistill.network.loading import base_weights_file, load_bart
from leakdistill.network.lora import add_lora
from leakdistill.network.network import Network
from leakdistill.training.recipe import Recipe
from leakdistill.training.run_folder import RunFolder

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Origin:
    """`start` gives the first weights. A `teacher` gives all but the encoder's, and those stay frozen."""

    recipe: Recipe
    start: Model | None = None
    teacher: Model | None = None

    @property
    def models(self) -> list[Model]:
        return [model for model in (self.start, self.teacher) if model]

    def check(self, silver: bool) -> None:
        """Warn of a doubtful model to start from, and refuse an encoder that would not fit the teacher."""
        for folder in (model.weights_file.parent for model in self.models if model.weights_file):
            if (run := RunFolder(folder)).record.exists() and not run.result():
                log.warning("the run in %s is not finished. If it goes on, this one cannot resume", folder)
        first, recipe = self.start and self.start.manifest, self.recipe
        if first and first.wag and recipe.leak and first.normed_extras != recipe.normed_extras:
            log.warning(
                "the model's adapters were trained with the other value of normed_extras, and must relearn"
            )
        if self.teacher and (self.start or silver or not self.teacher.manifest.lora):
            ours, theirs = replace(self, teacher=None).config(), self.teacher.config
            if key := next((key for key in ("vocab_size", *SHAPE) if ours.get(key) != theirs.get(key)), None):
                raise ModelError(
                    f"the teacher has {key} {theirs.get(key)}, and the student {ours.get(key)}. "
                    "Start the student from the base that the teacher was trained on: --set base=NAME"
                )

    def fingerprint(self) -> str:
        return "".join(f"+{sha256(model.weights_file)}" for model in self.models if model.weights_file)

    def config(self) -> dict[str, Any]:
        if self.models:
            return dict(self.models[0].config)
        config = read_json(find_pretrained(self.recipe.base, CONFIG))
        if config.get("model_type") != "bart":
            raise ModelError(
                f"{self.recipe.base} is not a BART model. Set base to one, such as facebook/bart-base"
            )
        return config

    def vocabulary(self, graphs: Iterable[Amr]) -> Vocabulary:
        if self.teacher:
            return self.teacher.vocabulary
        if self.start:
            vocabulary = self.start.vocabulary.extended(graphs, self.recipe.concept_min_count)
        else:
            tokenizer = read_tokenizer(find_pretrained(self.recipe.base, TOKENIZER))
            vocabulary = Vocabulary.build(tokenizer, graphs, self.recipe.concept_min_count)
        vocabulary = vocabulary.with_close_all() if self.recipe.close_all else vocabulary
        return vocabulary.with_named_returns() if self.recipe.named_returns else vocabulary

    def build(self, vocabulary: Vocabulary, columns: Sequence[int] | None) -> tuple[Network, Model]:
        """The network to train, and a model that shows its weights as they are at any time."""
        recipe, config, lora = self.recipe, self.config(), self._lora()
        inherited = self.models[0].manifest.lora if self.models else None
        base = None if self.start and not lora else inherited.base if inherited else recipe.base
        dropout = recipe.model_dump(include={"dropout", "attention_dropout", "activation_dropout"})
        bart = load_bart(base, config, **dropout)
        network = Network(bart, vocabulary, bool(recipe.leak), columns, recipe.normed_extras)
        if recipe.lora_rank:
            add_lora(
                network.bart, *((lora.rank, lora.scale) if lora else (recipe.lora_rank, recipe.lora_scale))
            )
        stored = list(network.trained() if lora else network.weights())
        self._inherit(network, (lambda model: model.weights()) if lora else complete_weights)
        adapters = [name for name in stored if name.startswith("adapters.")]

        def weights() -> Weights:
            arrays = network.snapshot(name for name in stored if name not in adapters)
            return arrays if lora else fold_lora(arrays, recipe.lora_scale)

        manifest = Manifest(
            objective=recipe.objective,
            wag=recipe.leak,
            directed=recipe.directed and bool(recipe.leak),
            normed_extras=recipe.normed_extras and bool(recipe.leak),
            lora=lora,
            symbols=vocabulary.symbols,
        )
        return network, Model(manifest, config, vocabulary, weights, lambda: network.snapshot(adapters))

    def _lora(self) -> Lora | None:
        """The update that the result can be stored as. Without one, it is stored in full."""
        recipe = self.recipe
        if not recipe.lora_rank:
            return None
        if not self.models:
            base = str(Path(recipe.base).resolve()) if Path(recipe.base).is_dir() else recipe.base
            if (file := base_weights_file(base)).name != BASE_WEIGHTS:
                return None  # Only PyTorch could merge the update into this base.
            return Lora(base=base, base_sha256=sha256(file), rank=recipe.lora_rank, scale=recipe.lora_scale)
        lora, *others = {model.manifest.lora for model in self.models}
        if others or not lora:
            return None
        checked_base(lora)
        if (lora.rank, lora.scale) != (recipe.lora_rank, recipe.lora_scale):
            log.info(
                "Going on with the model's own LoRA update, of rank %d and scale %g", lora.rank, lora.scale
            )
        return lora

    def _inherit(self, network: Network, read: Callable[[Model], Weights]) -> None:
        if self.start:
            arrays = read(self.start) | (self.start.adapters() if network.adapters else {})
            network.adopt({k: v for k, v in arrays.items() if not self.teacher or _in_encoder(k)})
        if self.teacher:
            network.adopt({k: v for k, v in read(self.teacher).items() if not _in_encoder(k)})
            for name, weight in network.weights().items():
                weight.requires_grad &= _in_encoder(name)


def _in_encoder(name: str) -> bool:
    return name.startswith("encoder.")

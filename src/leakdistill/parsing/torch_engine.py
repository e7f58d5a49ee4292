"""The PyTorch engine, in float32. It is the one for a GPU."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.utils.rnn import pad_sequence
from transformers import GenerationConfig
from transformers.modeling_outputs import BaseModelOutput

from leakdistill.errors import SettingError
from leakdistill.models import Model
from leakdistill.models.export import token_ids
from leakdistill.network.loading import build_bart
from leakdistill.parsing.engine import LENGTH_PENALTY, Detour, Hypothesis, attention_layer, plan_batches

_BATCH_TOKENS = {"cpu": 1024, "other": 8192}  # Source tokens times the beam.


class TorchEngine:
    def __init__(self, model: Model, device: str, threads: int | None) -> None:
        try:
            self.device = torch.empty(0, device=device).device
        except (RuntimeError, AssertionError, ImportError) as error:
            cause = str(error).splitlines()[0][:200]
            raise SettingError(
                f"PyTorch cannot use the device {device!r} ({cause}). Try --device cpu"
            ) from error
        if threads:
            torch.set_num_threads(threads)
        self.model, self.bart = model, build_bart(model).to(self.device)
        self.budget = _BATCH_TOKENS["cpu" if self.device.type == "cpu" else "other"]

    @torch.inference_mode()
    def search(
        self,
        sources: Sequence[list[int]],
        beam: int,
        detour: Detour | None = None,
        encoder: Callable[[list[int]], Any] | None = None,
    ) -> list[list[Hypothesis]]:
        """`encoder` may stand in for BART's: given positions in `sources`, it returns padded states."""
        found: dict[int, list[Hypothesis]] = {}
        prefix, banned = detour or ([], [])
        # Stopping early would let a few short, poor graphs end the search before the best one is finished.
        beams = {"num_return_sequences": beam, "length_penalty": LENGTH_PENALTY, "early_stopping": False}
        for limit, batch in plan_batches(sources, self.model.max_tokens, self.budget // beam):
            options = GenerationConfig(
                **token_ids(self.model),
                **(beams if beam > 1 else {}),
                num_beams=beam,
                do_sample=False,
                bad_words_ids=banned or None,
                max_length=min(limit + 1, self.model.max_tokens),  # The start token takes a place.
            )
            ids, mask = self._padded([sources[i] for i in batch])
            states = encoder(batch) if encoder else self.bart.model.encoder(ids, mask).last_hidden_state
            rows = self.bart.generate(
                encoder_outputs=BaseModelOutput(states),
                attention_mask=mask,
                decoder_input_ids=self._padded([[self.model.vocabulary.eos, *prefix]] * len(batch))[0],
                generation_config=options,
            )
            for i, own, outputs in zip(batch, states, rows.view(len(batch), beam, -1)[..., 1:], strict=True):
                found[i] = self._scored(own[: len(sources[i])], list(map(self._up_to_end, outputs.tolist())))
        return [found[i] for i in range(len(sources))]

    def _up_to_end(self, ids: list[int]) -> list[int]:
        eos = self.model.vocabulary.eos
        return ids[: ids.index(eos) + 1] if eos in ids else ids

    def _scored(self, states: torch.Tensor, targets: list[list[int]]) -> list[Hypothesis]:
        """One more pass, because `generate` gives scores only by keeping every step's whole distribution."""
        labels, real = self._padded(targets)
        logits = self._force(states, targets).logits
        chosen = logits.log_softmax(dim=-1).gather(-1, labels[..., None])[..., 0]
        means = (chosen * real).sum(dim=1) / real.sum(dim=1)
        return list(map(Hypothesis, targets, means.tolist()))

    def attention(
        self, sources: Sequence[list[int]], targets: Sequence[list[int]]
    ) -> list[NDArray[np.float32]]:
        layer = attention_layer(self.bart.config.decoder_layers)
        return [self.layer_attention(*pair)[layer] for pair in zip(sources, targets, strict=True)]

    @torch.inference_mode()
    def layer_attention(self, source: list[int], target: list[int]) -> NDArray[np.float32]:
        """Cross-attention, its heads added up: (layers, target tokens but the last, source tokens)."""
        self.bart.set_attn_implementation("eager")  # No other returns its weights.
        try:
            states = self.bart.model.encoder(self._padded([source])[0]).last_hidden_state[0]
            layers = self._force(states, [target], output_attentions=True).cross_attentions
        finally:
            self.bart.set_attn_implementation("sdpa")
        return torch.cat(layers).sum(dim=1)[:, 1:].cpu().numpy()

    def _force(self, states: torch.Tensor, targets: list[list[int]], **options: bool) -> Any:
        previous, _ = self._padded([[self.model.vocabulary.eos, *target[:-1]] for target in targets])
        encoded = (states.expand(len(targets), -1, -1),)
        return self.bart(encoder_outputs=encoded, decoder_input_ids=previous, use_cache=False, **options)

    def _padded(self, rows: Sequence[list[int]]) -> tuple[torch.Tensor, torch.Tensor]:
        ids = pad_sequence([torch.tensor(row) for row in rows], True, self.model.vocabulary.pad)
        real = torch.arange(ids.size(1)) < torch.tensor([len(row) for row in rows])[:, None]
        return ids.to(self.device), real.to(self.device)

"""The network that is trained: BART, embeddings for the graph symbols, and the adapters."""

from collections.abc import Iterable, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from transformers import BartModel

from leakdistill.errors import ModelError
from leakdistill.linearization import Vocabulary
from leakdistill.models import Weights
from leakdistill.models.merge import SYMBOLS
from leakdistill.network.adapters import Adapter, Leak
from leakdistill.network.batch import Batch, WagBatch
from leakdistill.network.precision import for_product


class Network(nn.Module):
    """The symbols' embeddings are a tensor of their own, so that they can learn while BART's stay frozen.

    `columns` cuts the output layer, and so the softmax, to those sorted ids. It must hold every symbol.
    """

    subword_columns: Tensor

    def __init__(
        self,
        bart: BartModel,
        vocabulary: Vocabulary,
        adapters: bool,
        columns: Sequence[int] | None = None,
        normed_extras: bool = False,
    ) -> None:
        super().__init__()
        self.bart, self.normed_extras = bart, normed_extras
        self.first_symbol = vocabulary.first_symbol
        width = bart.shared.embedding_dim
        self.scale = width**0.5 if bart.config.scale_embedding else 1.0
        subwords = bart.shared.weight.detach()
        means = torch.stack([subwords[list(vocabulary.describe(s))].mean(dim=0) for s in vocabulary.symbols])
        self.symbols = nn.Parameter(means + 0.1 * subwords.std() * torch.randn_like(means))
        self.adapters = nn.ModuleList()
        for layer in bart.encoder.layers if adapters else ():
            adapter = Adapter(width)
            adapter.attach(layer)
            self.adapters.append(adapter)
        kept = [i for i in columns or range(self.first_symbol) if i < self.first_symbol]
        self.register_buffer("subword_columns", torch.tensor(kept), persistent=False)
        self._frozen_output: Tensor | None = None

    def forward(self, batch: Batch, wag: WagBatch | None = None) -> Tensor:
        """Log-probabilities, (real target tokens, output columns). With a WAG, this is the leaked pass."""
        states = self.bart.decoder(
            inputs_embeds=self.embed(batch.previous),  # Padding comes last, so the causal mask hides it.
            encoder_hidden_states=self.encode(batch, wag),
            encoder_attention_mask=batch.source_mask,
            use_cache=False,
        ).last_hidden_state
        real = states.flatten(0, 1)[batch.written]
        outputs = for_product(self._subword_output()), self.symbols
        logits = torch.cat([F.linear(real, output) for output in outputs], dim=-1)
        return logits.float().log_softmax(dim=-1)

    def encode(self, batch: Batch, wag: WagBatch | None = None) -> Tensor:
        leak = {}
        if wag is not None:
            extras = (self.embed(wag.labels) * wag.shares[..., None]).sum(dim=2)
            if self.normed_extras:  # A bare embedding is a tenth as long as the token states that it joins.
                extras = self.bart.encoder.layernorm_embedding(extras)
            leak["leak"] = Leak(wag.adjacency, extras)
        output = self.bart.encoder(
            inputs_embeds=self.embed(batch.source), attention_mask=batch.source_mask, **leak
        )
        states: Tensor = output.last_hidden_state
        return states[:, : batch.source.size(1)].contiguous()  # The decoder never sees the extra nodes.

    def embed(self, ids: Tensor) -> Tensor:
        subwords = F.embedding(ids.clamp(max=self.first_symbol - 1), self.bart.shared.weight)
        symbols = F.embedding((ids - self.first_symbol).clamp(min=0), self.symbols)
        embeddings: Tensor = torch.where((ids < self.first_symbol)[..., None], subwords, symbols) * self.scale
        return embeddings

    def _subword_output(self) -> Tensor:
        embeddings: Tensor = self.bart.shared.weight
        if len(self.subword_columns) == self.first_symbol:
            return embeddings[: self.first_symbol]
        if embeddings.requires_grad:
            return embeddings[self.subword_columns]
        if self._frozen_output is None or self._frozen_output.device != embeddings.device:
            self._frozen_output = embeddings[self.subword_columns]
        return self._frozen_output

    def weights(self) -> dict[str, nn.Parameter]:
        """By their names in a model folder."""
        return {name.removeprefix("bart."): weight for name, weight in self.named_parameters()}

    def trained(self) -> dict[str, nn.Parameter]:
        return {name: weight for name, weight in self.weights().items() if weight.requires_grad}

    def snapshot(self, names: Iterable[str]) -> Weights:
        weights = self.weights()
        return {name: weights[name].detach().cpu().numpy().copy() for name in names}

    @torch.no_grad()
    def adopt(self, arrays: Weights) -> None:
        """Take over another model's weights. Symbols that it lacked keep their new embeddings."""
        weights = self.weights()
        for name, array in arrays.items():
            place = weights[name][: len(array)] if name == SYMBOLS else weights.get(name)
            if place is None or place.shape != array.shape:
                raise ModelError(f"the models differ in shape, at {name}. They must have the same base")
            place.copy_(torch.from_numpy(array))

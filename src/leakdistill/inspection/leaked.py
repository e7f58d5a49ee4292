"""Decoding with the adapters on. The model sees the answer, so its scores are a bound and not a parser's."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from accelerate.utils import send_to_device
from torch import Tensor

from leakdistill.corpus import Example
from leakdistill.corpus.sentences import Sentence
from leakdistill.errors import ModelError, SettingError
from leakdistill.network.batch import Batch, Encoded, collate, encode
from leakdistill.network.loading import with_adapters
from leakdistill.parsing import Parse, Parser
from leakdistill.parsing.engine import Detour, Engine, Hypothesis
from leakdistill.parsing.parser import make_engine
from leakdistill.parsing.torch_engine import TorchEngine


class LeakedParser(Parser):
    """Parses `Sentence`s that carry their aligned gold example."""

    engine: TorchEngine

    def _start(self, device: str, threads: int | None, engine: str) -> Engine:
        if not self.model.manifest.wag:
            raise ModelError(
                "this model has no adapters, so it cannot be shown a graph. "
                "Use one that was trained with a leakage or a LeakDistill recipe"
            )
        if engine == "int8":
            raise SettingError("the int8 engine has no adapters. With --leak, leave out --engine")
        started = cast(TorchEngine, make_engine(self.model, device, threads, "torch"))
        self.network = with_adapters(started.bart, self.model)
        return started

    def encode(self, example: Example) -> Encoded:
        return encode(example, self.model.vocabulary, self.model.manifest.wag, self.model.manifest.directed)

    def batch(self, examples: Sequence[Encoded]) -> Batch:
        return cast(Batch, send_to_device(collate(examples, self.model.vocabulary), self.engine.device))

    def _parse_window(self, sentences: Sequence[Sentence], beam: int) -> list[Parse]:
        return [replace(result, leaked=True) for result in super()._parse_window(sentences, beam)]

    def _search(
        self, sentences: list[Sentence], sources: list[list[int]], beam: int, detour: Detour | None = None
    ) -> list[list[Hypothesis]]:
        examples = [self.encode(sentence.gold) for sentence in sentences if sentence.gold]
        if len(examples) < len(sentences):
            raise SettingError("leaked decoding needs each sentence's gold graph")

        def encoder(members: list[int]) -> Tensor:
            batch = self.batch([examples[i] for i in members])
            return self.network.encode(batch, batch.wag)

        return self.engine.search(sources, beam, detour, encoder)

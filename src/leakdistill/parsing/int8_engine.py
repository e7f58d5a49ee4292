"""The CPU engine: CTranslate2, in int8."""

import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import Any

import ctranslate2
import numpy as np
from numpy.typing import NDArray

from leakdistill.models import Model
from leakdistill.models.int8 import cached_int8, write_int8
from leakdistill.parsing.engine import (
    LENGTH_PENALTY,
    Detour,
    Hypothesis,
    Plan,
    attention_layer,
    output_limit,
    plan_batches,
)

_BATCH_TOKENS = 2048  # Source tokens times the beam. More is a little faster, and takes much more memory.
# A search ends once a beamful has finished. A retry waits for more, since the first to finish may stop short.
_RETRY_PATIENCE = 2


class Int8Engine:
    def __init__(self, model: Model, threads: int) -> None:
        # Workers of two threads answer a lone sentence sooner, and hold fewer batches at once.
        self.max_tokens, self.workers = model.max_tokens, threads // 2 if threads % 2 == 0 else threads
        self.eos = model.vocabulary.eos
        layer = attention_layer(model.config["decoder_layers"])
        if model.weights_file:
            self._load(cached_int8(model, model.weights_file, layer), threads)
        else:
            with tempfile.TemporaryDirectory() as folder:
                write_int8(model, Path(folder), layer)
                self._load(Path(folder), threads)

    def _load(self, folder: Path, threads: int) -> None:
        options = {
            "inter_threads": self.workers,
            "intra_threads": threads // self.workers,
            "max_queued_batches": -1,
        }
        # Loading sets OpenMP's thread count for the calling thread, and PyTorch would be left with that.
        with ThreadPoolExecutor(1) as aside:
            self.translator = aside.submit(
                ctranslate2.Translator, str(folder), compute_type="int8", **options
            ).result()

    def search(
        self, sources: Sequence[list[int]], beam: int, detour: Detour | None = None
    ) -> list[list[Hypothesis]]:
        # Each worker takes whole batches, so there must be enough to go round.
        budget = min(_BATCH_TOKENS // beam, 2 * sum(map(len, sources)) // self.workers)
        # Each step of a batch reads all the weights, so a few full batches beat one for each limit. A search
        # that ended within its own limit was not changed by a higher one. The rare others are made again.
        plan = plan_batches(sources, self.max_tokens, budget, mixed=True)
        found = self._search(sources, plan, beam, detour)
        over = [
            i
            for limit, batch in plan
            for i in batch
            if limit > output_limit(len(sources[i]), self.max_tokens) <= max(len(ids) for ids, _ in found[i])
        ]
        again = [sources[i] for i in over]
        plan = plan_batches(again, self.max_tokens, budget)
        for i, hypotheses in zip(over, self._search(again, plan, beam, detour), strict=True):
            found[i] = hypotheses
        return [self._rescored(sources[0], found[0])] if detour else found

    def _rescored(self, source: list[int], found: list[Hypothesis]) -> list[Hypothesis]:
        """The search's own scores take a prefix to be certain, and a banned token to be impossible."""
        # Scoring adds an end token. In a hypothesis that was cut, it takes the last place and is not counted.
        targets = [_tokens(ids[:-1]) for ids, _ in found]
        results = self.translator.score_batch([_tokens(source)] * len(found), targets, max_input_length=0)
        scored = [
            Hypothesis(ids, fmean(result.log_probs if ids[-1] == self.eos else result.log_probs[:-1]))
            for (ids, _), result in zip(found, results, strict=True)
        ]
        return sorted(scored, key=lambda hypothesis: -hypothesis.log_probability)

    def _search(
        self, sources: Sequence[list[int]], plan: Plan, beam: int, detour: Detour | None
    ) -> list[list[Hypothesis]]:
        pending: dict[int, Any] = {}
        for limit, batch in plan:
            results = self.translator.translate_batch(
                [_tokens(sources[i]) for i in batch],
                beam_size=beam,
                num_hypotheses=beam,
                patience=_RETRY_PATIENCE if detour else 1,
                length_penalty=LENGTH_PENALTY,
                max_input_length=0,  # The defaults of these two cut silently.
                max_decoding_length=limit,
                target_prefix=[_tokens(detour.prefix)] if detour else None,
                suppress_sequences=list(map(_tokens, detour.banned)) if detour else None,
                return_end_token=True,
                return_scores=True,
                asynchronous=True,
            )
            pending.update(zip(batch, results, strict=True))
        return [_hypotheses(pending[i].result()) for i in range(len(sources))]

    def attention(
        self, sources: Sequence[list[int]], targets: Sequence[list[int]]
    ) -> list[NDArray[np.float32]]:
        batches = [batch for _, batch in plan_batches(sources, self.max_tokens, _BATCH_TOKENS)]
        pending = [
            self.translator.translate_batch(
                [_tokens(sources[i]) for i in batch],
                target_prefix=[_tokens(targets[i][:-1]) for i in batch],
                beam_size=1,
                max_input_length=0,
                max_decoding_length=max(len(targets[i]) for i in batch),
                return_attention=True,
                return_end_token=True,
                asynchronous=True,
            )
            for batch in batches
        ]
        results = dict(zip(chain(*batches), chain(*pending), strict=True))
        return [
            np.array(results[i].result().attention[0], dtype=np.float32)[1 : len(target)]
            for i, target in enumerate(targets)
        ]


def _tokens(ids: Sequence[int]) -> list[str]:
    return list(map(str, ids))


def _hypotheses(result: Any) -> list[Hypothesis]:
    return [
        Hypothesis(list(map(int, tokens)), score * len(tokens) ** (LENGTH_PENALTY - 1))
        for tokens, score in zip(result.hypotheses, result.scores, strict=True)
    ]

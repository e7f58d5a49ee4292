"""The CPU engine: CTranslate2, in int8."""

import shutil
import tempfile
import threading
import weakref
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
from numpy.typing import NDArray

from leakdistill.models import Model
from leakdistill.models.int8 import cached_int8, write_int8
from leakdistill.parsing.engine import LENGTH_PENALTY, Hypothesis, attention_layer, plan_batches

_BATCH_TOKENS = 2048  # Source tokens times the beam.
_CROWD = 16  # Sentences that repay loading the model again.


class Int8Engine:
    """A few sentences are answered soonest by all threads together, and many by a worker on each thread."""

    def __init__(self, model: Model, threads: int) -> None:
        self.max_tokens, self.threads = model.max_tokens, threads
        layer = attention_layer(model.config["decoder_layers"])
        if model.weights_file:
            self.folder = cached_int8(model, model.weights_file, layer)
        else:
            self.folder = Path(tempfile.mkdtemp())
            weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)
            write_int8(model, self.folder, layer)
        self._changing = threading.Lock()
        self._load(workers=threads // 2 if threads % 2 == 0 else threads)

    def _load(self, workers: int) -> None:
        options = {
            "inter_threads": workers,
            "intra_threads": self.threads // workers,
            "max_queued_batches": -1,
        }
        # Loading sets OpenMP's thread count for the calling thread, and PyTorch would be left with that.
        with ThreadPoolExecutor(1) as aside:
            self.translator = aside.submit(
                ctranslate2.Translator, str(self.folder), compute_type="int8", **options
            ).result()

    def spread_out(self) -> None:
        """Change to a worker on each thread, for good. A newer model may have replaced the folder by now."""
        with self._changing:
            if self.translator.num_translators < self.threads and self.folder.exists():
                self._load(workers=self.threads)

    def _plan(self, sources: Sequence[list[int]], beam: int) -> list[tuple[int, list[int]]]:
        if len(sources) >= _CROWD:
            self.spread_out()
        # Each worker takes whole batches, so there must be enough to go round.
        share = -(-sum(map(len, sources)) // self.translator.num_translators)
        return plan_batches(sources, self.max_tokens, min(_BATCH_TOKENS // beam, 2 * share))

    def search(self, sources: Sequence[list[int]], beam: int) -> list[list[Hypothesis]]:
        pending: dict[int, Any] = {}
        for limit, batch in self._plan(sources, beam):
            results = self.translator.translate_batch(
                [_tokens(sources[i]) for i in batch],
                beam_size=beam,
                num_hypotheses=beam,
                length_penalty=LENGTH_PENALTY,
                max_input_length=0,  # The defaults of these two cut silently.
                max_decoding_length=limit,
                return_end_token=True,
                return_scores=True,
                asynchronous=True,
            )
            pending.update(zip(batch, results, strict=True))
        return [_hypotheses(pending[i].result()) for i in range(len(sources))]

    def attention(
        self, sources: Sequence[list[int]], targets: Sequence[list[int]]
    ) -> list[NDArray[np.float32]]:
        batches = [batch for _, batch in self._plan(sources, 1)]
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

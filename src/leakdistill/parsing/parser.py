"""Sentences in, graphs out."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Literal, Self

from leakdistill.corpus import StrPath
from leakdistill.corpus.sentences import Sentence
from leakdistill.errors import SettingError, needs_extra
from leakdistill.linearization import EMPTY, delinearize
from leakdistill.machine import cores, has_gpu
from leakdistill.models import Model, load_model
from leakdistill.parsing.engine import Detour, Engine, Hypothesis
from leakdistill.parsing.result import Parse
from leakdistill.parsing.retry import retry
from leakdistill.text import split_words

EngineName = Literal["auto", "int8", "torch"]

DEFAULT_BEAM = 5
MAX_BEAM = 64
DEFAULT_RETRIES = 5
WINDOW = 256
"""Sentences that are read ahead and sorted by length. It bounds memory and the wait for a first result."""


class Parser:
    """An AMR parser. `Parser.load` makes one."""

    def __init__(
        self,
        model: Model,
        *,
        beam: int = DEFAULT_BEAM,
        device: str = "auto",
        threads: int | None = None,
        engine: EngineName = "auto",
        retries: int = DEFAULT_RETRIES,
    ) -> None:
        if retries < 0:
            raise SettingError(f"retries must be 0 or more, not {retries}")
        self.model, self.beam, self.retries = model, _checked_beam(beam), retries
        self.engine = self._start(device, threads, engine)

    def _start(self, device: str, threads: int | None, engine: str) -> Engine:
        self.model.check_parses()
        return make_engine(self.model, device, threads, engine)

    @classmethod
    def load(
        cls,
        model: StrPath = "default",
        *,
        beam: int = DEFAULT_BEAM,
        device: str = "auto",
        threads: int | None = None,
        engine: EngineName = "auto",
        retries: int = DEFAULT_RETRIES,
    ) -> Self:
        """Load the bundled model, or else a run's folder or a Hugging Face Hub name.

        `device` is `auto`, `cpu` or a PyTorch device such as `cuda:1`. `engine` is by default int8 on a
        CPU and PyTorch anywhere else. `threads` is by default every core. A sentence with no well-formed
        beam is searched again, `retries` times at most.
        """
        return cls(
            load_model(model), beam=beam, device=device, threads=threads, engine=engine, retries=retries
        )

    def parse(self, text: str, *, beam: int | None = None, align: bool = False) -> Parse:
        """Parse one sentence. With `align`, the result says which characters each node came from."""
        return next(self.parse_many([text], beam=beam, align=align))

    def parse_many(
        self, texts: Iterable[str | Sentence], *, beam: int | None = None, align: bool = False
    ) -> Iterator[Parse]:
        """Parse lazily and in batches. There is one result for each sentence, in order."""
        if isinstance(texts, str):
            raise TypeError("parse_many takes many sentences. For a single one, call parse")
        return self._stream(texts, self.beam if beam is None else _checked_beam(beam), align)

    def _stream(self, texts: Iterable[str | Sentence], beam: int, align: bool) -> Iterator[Parse]:
        sentences = (_as_sentence(text, number) for number, text in enumerate(texts, 1))
        while window := list(islice(sentences, WINDOW)):
            results = self._parse_window(window, beam)
            yield from map(with_alignment, results) if align else results

    def _parse_window(self, sentences: Sequence[Sentence], beam: int) -> list[Parse]:
        results, sources, limit = [], {}, self.model.max_tokens
        for i, (identifier, text, offsets, _) in enumerate(sentences):
            words = split_words(text)
            results.append(
                Parse(identifier, text, "too-long" if words else "empty", 0.0, EMPTY, offsets=offsets)
            )
            if 0 < len(words) <= limit and len(ids := self.model.vocabulary.encode_words(words).ids) <= limit:
                sources[i] = ids
        found = self._search([sentences[i] for i in sources], list(sources.values()), beam)
        for i, hypotheses in zip(sources, found, strict=True):
            results[i] = self._choose(results[i], hypotheses)
            if results[i].status == "repaired" and (
                better := self._retry(sentences[i], sources[i], beam, hypotheses)
            ):
                results[i] = self._choose(results[i], better)
        return results

    def _search(
        self, sentences: list[Sentence], sources: list[list[int]], beam: int, detour: Detour | None = None
    ) -> list[list[Hypothesis]]:
        return self.engine.search(sources, beam, detour)

    def _retry(
        self, sentence: Sentence, source: list[int], beam: int, found: list[Hypothesis]
    ) -> list[Hypothesis]:
        def search(detour: Detour) -> list[Hypothesis]:
            return self._search([sentence], [source], beam, detour)[0]

        return retry(search, found, self.model.vocabulary, self.retries)

    def _choose(self, blank: Parse, hypotheses: Sequence[Hypothesis]) -> Parse:
        """The best hypothesis that is well-formed, or else the best one, repaired."""
        repaired = []
        for ids, log_probability in hypotheses:
            decoded = delinearize(ids, self.model.vocabulary)
            result = replace(blank, tree=decoded.amr, confidence=min(1.0, math.exp(log_probability)))
            if not decoded.repaired:
                return replace(result, status="ok")
            repaired.append(result)
        return replace(repaired[0], status="repaired")


def _as_sentence(text: object, number: int) -> Sentence:
    if isinstance(text, Sentence):
        return text
    if not isinstance(text, str):
        raise TypeError(f"sentence {number} is a {type(text).__name__}, not a str")
    return Sentence(str(number), text)


def with_alignment(result: Parse) -> Parse:
    from leakdistill.alignment.lexical import align_graph  # It loads SciPy, which would slow every start.

    return replace(result, aligned={} if result.tree is EMPTY else align_graph(result.text, result.tree))


def _checked_beam(beam: int) -> int:
    if not 1 <= beam <= MAX_BEAM:
        raise SettingError(f"the beam must be from 1 to {MAX_BEAM}, not {beam}")
    return beam


def make_engine(model: Model, device: str, threads: int | None, engine: str) -> Engine:
    if threads is not None and threads < 1:
        raise SettingError(f"threads must be 1 or more, not {threads}")
    if engine not in ("auto", "int8", "torch"):
        raise SettingError(f"there is no engine {engine!r}. Choose auto, int8 or torch")
    if device == "auto":
        device = "cuda" if engine != "int8" and has_gpu() else "cpu"
    if engine == "torch" or (engine == "auto" and device != "cpu"):
        with needs_extra(f"parsing with PyTorch (on {device})"):
            from leakdistill.parsing.torch_engine import TorchEngine
        return TorchEngine(model, device, threads)
    if device != "cpu":
        raise SettingError(f"the int8 engine runs on a CPU, not on {device}")
    from leakdistill.parsing.int8_engine import Int8Engine

    return Int8Engine(model, threads or cores())

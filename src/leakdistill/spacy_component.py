"""`nlp.add_pipe("leakdistill")`. spaCy imports this whenever it starts, so the parser is imported late."""

import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import minibatch

if TYPE_CHECKING:
    import penman

    from leakdistill.parsing import Parser

_SOURCE = "copy-of.txt"
_FIELDS = {"amr": "amr", "amr_status": "status", "amr_confidence": "confidence"}


def _graph(sentence: Span) -> "penman.Graph | None":
    from leakdistill.corpus import parse_amr

    return parse_amr(sentence._.amr)[0].to_graph() if sentence._.amr else None


@Language.factory(
    "leakdistill",
    default_config={"model": "default", "beam": None, "device": "auto", "threads": None},
    assigns=[f"span._.{name}" for name in _FIELDS],
)
class AmrComponent:
    """Sets `amr`, `amr_graph`, `amr_status` and `amr_confidence` under each sentence's `._`."""

    def __init__(
        self, nlp: Language, name: str, model: str, beam: int | None, device: str, threads: int | None
    ) -> None:
        self.name, self.model, self.location = name, model, model
        self.options: dict[str, Any] = {"device": device, "threads": threads}
        self.options |= {} if beam is None else {"beam": beam}
        self._parsers: dict[int, Parser] = {}  # By process, since an engine's threads do not survive a fork.

    @property
    def parser(self) -> "Parser":
        """Loaded at first use: when a pipeline is read from disk, `from_disk` must come first."""
        from leakdistill.parsing import Parser

        if os.getpid() not in self._parsers:
            self._parsers[os.getpid()] = Parser.load(self.location, **self.options)
        return self._parsers[os.getpid()]

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 256) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            sentences = [sentence for doc in batch for sentence in _sentences(doc)]
            results = self.parser.parse_many(sentence.text for sentence in sentences)
            for sentence, result in zip(sentences, results, strict=True):
                for name, field in _FIELDS.items():
                    sentence._.set(name, getattr(result, field))
            yield from batch

    def to_disk(self, path: str | Path, exclude: Iterable[str] = ()) -> None:
        """A model that is a folder is copied, so that the pipeline does not depend on it."""
        from leakdistill.hub import find_file
        from leakdistill.models.folder import FILES, MANIFEST

        source, folder = Path(self.location).expanduser(), Path(path)
        if self.location == "default" or source.resolve() == folder.resolve():
            return
        if not source.is_dir():
            find_file(self.location, MANIFEST)  # This fails for a lost folder, and passes for a Hub name.
            return
        folder.mkdir(parents=True, exist_ok=True)
        for file in filter(Path.exists, (source / name for name in FILES)):
            shutil.copyfile(file, folder / file.name)
        (folder / _SOURCE).write_text(self.model, encoding="utf-8")

    def from_disk(self, path: str | Path, exclude: Iterable[str] = ()) -> Self:
        """Use the copy, unless the config now names another model."""
        if (note := Path(path, _SOURCE)).exists() and note.read_text(encoding="utf-8") == self.model:
            self.location, self._parsers = str(Path(path).resolve()), {}
        return self

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_parsers": {}}


def _sentences(doc: Doc) -> Iterable[Span]:
    """The pipeline's sentences. If it found none, they are set as `parse --split` would."""
    from leakdistill.corpus.sentences import Sentence, split_sentences

    if not doc.has_annotation("SENT_START"):
        later = {s.offsets[0] for s in list(split_sentences(Sentence("", doc.text)))[1:] if s.offsets}
        for token in doc:
            token.is_sent_start = token.i == 0 or token.idx in later
    return doc.sents if len(doc) else ()


# What is stored is text and numbers, so a Doc can be saved, or sent between processes.
for _name in _FIELDS:
    Span.set_extension(_name, default=None, force=True)
Span.set_extension("amr_graph", getter=_graph, force=True)

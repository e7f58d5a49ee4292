"""What a corpus holds, and all that is wrong with it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from leakdistill.corpus import Amr, Broken, Example, Kind, Paths, StrPath, format_entry, read_entries
from leakdistill.corpus.reader import corpus_files
from leakdistill.corpus.writer import without_alignments
from leakdistill.errors import InputError
from leakdistill.hub import find_pretrained, read_tokenizer
from leakdistill.linearization import Vocabulary, delinearize, linearize
from leakdistill.models import load_model
from leakdistill.models.folder import TOKENIZER
from leakdistill.text import split_words

_BASE, _BASE_TOKENS, _MIN_COUNT = "facebook/bart-base", 1024, 5  # As in the built-in recipes.


class Coverage(NamedTuple):
    aligned: int
    total: int


class Encoding(NamedTuple):
    vocabulary: Vocabulary
    max_tokens: int


@dataclass
class Findings:
    examples: list[Example] = field(default_factory=list)
    faults: list[InputError] = field(default_factory=list)

    @classmethod
    def read(cls, paths: Paths) -> "Findings":
        findings = cls()
        for path in corpus_files(paths):
            try:
                for entry in read_entries(path):
                    if isinstance(entry, Broken):
                        findings.faults.append(entry.error)
                        continue
                    findings.examples.append(entry)
            except InputError as error:  # This file cannot be read any further, but the others can.
                findings.faults.append(error)
        return findings

    def without_sentence(self) -> list[str]:
        """The places of the graphs that can be scored, but not trained on or aligned."""
        return [f"{e.path}:{e.line}" for e in self.examples if not split_words(e.text)]

    def encoding(self, model: StrPath | None) -> Encoding:
        """A model's vocabulary, or the one that training on this corpus would build."""
        if model is not None:
            loaded = load_model(model)
            return Encoding(loaded.vocabulary, loaded.max_tokens)
        tokenizer = read_tokenizer(find_pretrained(_BASE, TOKENIZER))
        return Encoding(Vocabulary.build(tokenizer, (e.amr for e in self.examples), _MIN_COUNT), _BASE_TOKENS)

    def lengths(self, encoding: Encoding | None) -> dict[str, list[int]]:
        words = [split_words(example.text) for example in self.examples]
        lengths = {"words": list(map(len, words)), "nodes": [len(e.amr.variables) for e in self.examples]}
        if encoding:
            lengths["source tokens"] = [len(encoding.vocabulary.encode_words(found).ids) for found in words]
            lengths["target tokens"] = [len(linearize(e.amr, encoding.vocabulary).ids) for e in self.examples]
        return lengths

    def too_long(self, lengths: dict[str, list[int]], limit: int) -> list[str]:
        """The places of the examples that training would leave out."""
        sizes = map(max, lengths["source tokens"], lengths["target tokens"])
        return [f"{e.path}:{e.line}" for e, size in zip(self.examples, sizes, strict=True) if size > limit]

    def coverage(self) -> dict[str, Coverage]:
        def units(*kinds: Kind) -> Coverage:
            flags = [
                i in (example.alignment or ())
                for example in self.examples
                for i, unit in enumerate(example.amr.units)
                if unit.kind in kinds
            ]
            return Coverage(sum(flags), len(flags))

        graphs = Coverage(sum(bool(example.alignment) for example in self.examples), len(self.examples))
        return {
            "graphs": graphs,
            "nodes": units(Kind.CONCEPT, Kind.CONSTANT),
            "relations": units(Kind.RELATION),
        }

    def round_trip(self, vocabulary: Vocabulary) -> Iterator[str]:
        """Each entry as it comes back from token ids. One that comes back changed is noted as a fault."""
        for example in self.examples:
            back = delinearize(linearize(example.amr, vocabulary).ids, vocabulary).amr
            if nameless(back) != nameless(example.amr):
                self.faults.append(
                    InputError(
                        "the graph changes on the way to token ids and back", example.path, example.line
                    )
                )
            yield format_entry(without_alignments(example.metadata), back.format())


def nameless(amr: Amr) -> list[tuple[Kind, str | int, int]]:
    """A graph as written, with positions in place of its variables' names."""
    return [
        (u.kind, amr.variables[u.label] if u.kind is Kind.REFERENCE else u.label, u.parent) for u in amr.units
    ]

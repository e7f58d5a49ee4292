"""Aligning given graphs by running them through a trained parser."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from leakdistill.alignment.attention import align_by_attention
from leakdistill.corpus import Example
from leakdistill.errors import InputError
from leakdistill.linearization import linearize
from leakdistill.parsing.parser import WINDOW, Parser
from leakdistill.text import split_words


def align_with_model(parser: Parser, examples: Sequence[Example]) -> Iterator[Example]:
    vocabulary, limit = parser.model.vocabulary, parser.model.max_tokens
    for start in range(0, len(examples), WINDOW):
        window = examples[start : start + WINDOW]
        words = [split_words(example.text) for example in window]
        sources = [vocabulary.encode_words(found) for found in words]
        targets = [linearize(example.amr, vocabulary) for example in window]
        for example, source, target in zip(window, sources, targets, strict=True):
            if max(len(source.ids), len(target.ids)) > limit:
                cause = (
                    f"the sentence or its graph is over the model's {limit} tokens. Align it without --model"
                )
                raise InputError(cause, example.path, example.line)
        matrices = parser.engine.attention(
            [source.ids for source in sources], [target.ids for target in targets]
        )
        for i, example in enumerate(window):
            alignment = align_by_attention(
                example.amr, words[i], matrices[i], targets[i].positions, sources[i].positions
            )
            yield replace(example, alignment=alignment)

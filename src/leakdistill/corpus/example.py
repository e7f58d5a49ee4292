"""One sentence with its graph."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import penman

from leakdistill.corpus.amr import Amr, Markers
from leakdistill.text import Span, Word, words_in

Alignment = Mapping[int, Sequence[Span]]
"""For each aligned unit of a graph, the spans of the sentence that it stands for."""


@dataclass(frozen=True)
class Example:
    """A corpus entry. `text` is empty where the corpus gives no sentence."""

    text: str
    amr: Amr
    metadata: Mapping[str, str] = field(default_factory=dict)
    tokens: Sequence[Word] | None = None  # Of the `::tok` line, with their spans in `text`.
    alignment: Alignment | None = None
    path: str | None = None
    line: int | None = None

    @property
    def id(self) -> str | None:
        return self.metadata.get("id") or None

    @property
    def graph(self) -> penman.Graph:
        graph = self.amr.to_graph()
        graph.metadata.update(self.metadata)
        return graph


def to_spans(markers: Markers, tokens: Sequence[Word]) -> Alignment:
    spans = {
        unit: tuple((tokens[i].start, tokens[i].end) for i in sorted(set(positions)) if tokens[i].end)
        for unit, positions in sorted(markers.items())
    }
    return {unit: found for unit, found in spans.items() if found}


def to_markers(alignment: Alignment, tokens: Sequence[Word]) -> Markers:
    markers = {unit: words_in(spans, tokens) for unit, spans in alignment.items()}
    return {unit: found for unit, found in markers.items() if found}

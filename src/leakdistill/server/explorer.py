"""What the explorer's page shows of one sentence. The WAGs are on the model's own subwords."""

import re
import threading
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from leakdistill.alignment.lexical import with_alignments
from leakdistill.corpus import Broken, Example, format_example
from leakdistill.corpus.reader import NO_SENTENCE, entry_from_text
from leakdistill.drawing.adjacency import arcs_svg, matrix_svg
from leakdistill.drawing.canvas import COLOURS
from leakdistill.drawing.diagram import Grouping, Node, amr_diagram, unit_diagram, wag_diagram
from leakdistill.drawing.svg import to_svg
from leakdistill.errors import InputError, ModelError, needs_extra
from leakdistill.linearization import linearize
from leakdistill.models import Model
from leakdistill.parsing import Parse
from leakdistill.server.limits import MAX_EXPLORED
from leakdistill.text import split_words
from leakdistill.wag import WagKind, aligned_tokens, build_wag

if TYPE_CHECKING:
    from leakdistill.inspection.leaked import LeakedParser

_PASTED = "the pasted graph"


def is_graph(text: str) -> bool:
    return bool(re.search(r"(?m)^\s*(?:#\s*::\w|\(\w+\s+/\s+[^\s)]+(?:\s+:|\)?\s*$))", text))


class Explorer:
    def __init__(self, model: Model, device: str, threads: int | None) -> None:
        self.model, self.device, self.threads = model, device, threads
        self._tracing = threading.Lock()

    def views(self, given: str | Parse) -> dict[str, Any]:
        """The first three panels, for a pasted graph or a parse."""
        example, vocabulary = self._example(given), self.model.vocabulary
        grouping = Grouping(example, split_words(example.text))
        target = linearize(example.amr, vocabulary)
        groups = {i: grouping.of_unit.get(unit) for unit, found in enumerate(target.positions) for i in found}
        return {
            "entry": format_example(example),
            "status": given.status if isinstance(given, Parse) else "pasted",
            "colours": COLOURS,
            "graph": to_svg([amr_diagram(example, grouping=grouping)], focusable=True),
            "linearization": [(token, groups.get(i)) for i, token in enumerate(vocabulary.show(target.ids))],
            "units": to_svg([unit_diagram(example, grouping)]),
            "full": self._wag(example, grouping, "full"),
            "contracted": self._wag(example, grouping, "contracted"),
        }

    def trace(self, entry: str) -> dict[str, Any]:
        """The fourth panel. PyTorch and the adapters are loaded when it is first asked for."""
        example = self._example(entry)
        if not self.model.manifest.wag:
            raise ModelError("this model has no adapters, so it has no leaked pass to show")
        with needs_extra("this panel"):
            from leakdistill.inspection.trace import trace
        with self._tracing:
            found = trace(self._leaked, example)
        steps = [step._asdict() for step in found.steps]
        return found._asdict() | {"steps": steps, "wag": self.model.manifest.wag}

    @cached_property
    def _leaked(self) -> "LeakedParser":
        from leakdistill.inspection.leaked import LeakedParser

        return LeakedParser(self.model, device=self.device, threads=self.threads)

    def _example(self, given: str | Parse) -> Example:
        if isinstance(given, Parse) and given.status in ("empty", "too-long"):
            raise InputError(f"the text is {given.status.replace('-', ' ')}. Type one sentence")
        entry = given.to_example() if isinstance(given, Parse) else entry_from_text(given, _PASTED, True)
        if isinstance(entry, Broken):
            raise entry.error
        if not (words := split_words(entry.text)):
            raise InputError(NO_SENTENCE, _PASTED)
        source = len(self.model.vocabulary.encode_words(words).ids)
        target = len(linearize(entry.amr, self.model.vocabulary).ids)
        if max(source, target) > self.model.max_tokens:
            raise InputError(f"the sentence or its graph is over the model's {self.model.max_tokens} tokens")
        if source + len(entry.amr.units) > MAX_EXPLORED:
            raise InputError(
                f"this is too large to explore (the limit is {MAX_EXPLORED} tokens, nodes and relations). "
                "`leakdistill draw` takes any size"
            )
        return with_alignments([replace(entry, metadata={"snt": entry.text})])[0]

    def _wag(self, example: Example, grouping: Grouping, kind: WagKind) -> dict[str, Any]:
        source = self.model.vocabulary.encode_words(grouping.words)
        groups = {i: grouping.of_word.get(word) for word, found in enumerate(source.positions) for i in found}
        labels = self.model.vocabulary.show(source.ids)
        tokens = [Node(label, "word", groups.get(i)) for i, label in enumerate(labels)]
        subwords = aligned_tokens(example.alignment, grouping.words, source.positions)
        wag = build_wag(example.amr, subwords, len(tokens), kind)
        diagram = wag_diagram(example, wag, tokens)
        if self.model.manifest.directed:  # The matrix must be the one that this model is fed.
            wag = build_wag(example.amr, subwords, len(tokens), kind, directed=True)
        return {
            "graph": to_svg([diagram]),
            "arcs": arcs_svg(wag, diagram.nodes),
            "matrix": matrix_svg(wag, diagram.nodes),
            "labels": [node.label for node in diagram.nodes],
            "neighbours": [[(int(u), float(row[u])) for u in np.flatnonzero(row)] for row in wag.adjacency()],
        }
